"""A real Dask scheduler and workers, on loopback."""

import json
import random
import socket

import pytest

import exactstab as es
from exactstab.parallel import cluster as module
from tests.analysis.tiled import assert_same, tiny
from tests.parallel.support import PROBLEMS, certificate_text
from tests.support import TESTS

distributed = pytest.importorskip("distributed")


def test_a_client_gives_identical_certificates(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        for name in ("dataclass", "reals", "rng", "cached"):
            assert certificate_text(PROBLEMS[name], scheduler=client) == certificate_text(PROBLEMS[name])
        assert client.status == "running"


def test_tiles_and_diagrams(cluster):
    with tiny(9, inline=False):
        assert_same(es.load(TESTS / "problems" / "gibbs.py"), 5, scheduler=cluster)
        assert_same(PROBLEMS["dataclass"], 4, scheduler=cluster)


def test_dask_leaves_the_global_generator_alone(cluster):
    """A draw of its own could fall between a callback's seed and its draws, and change the answer."""
    seeding = es.Problem(domain=range(3), learner=lambda s: random.seed(hash(s)) or random.randrange(50), loss=max)
    with distributed.Client(cluster, set_as_default=False) as client:
        assert certificate_text(seeding, 5, scheduler=client) == certificate_text(seeding, 5)
        before = random.getstate(), client.run(lambda: random.getstate())
        certificate_text(es.Problem(domain=range(3), learner=hash, loss=max), 5, scheduler=client)
        assert (random.getstate(), client.run(lambda: random.getstate())) == before


def test_workers_need_no_copy_of_the_files(cluster, with_neighbour):
    text = certificate_text(with_neighbour, scheduler=cluster)
    assert text == certificate_text(with_neighbour)
    assert es.verify(json.loads(text), with_neighbour, scheduler=cluster).valid


def test_an_error_reads_as_it_does_locally(cluster):
    problem = es.Problem(domain=range(3), learner=lambda s: 1 // (s != (1, 2, 0, 1, 1, 2, 0)), loss=max)
    messages = set()
    for scheduler in (None, cluster):
        with pytest.raises(es.InputError, match="ZeroDivisionError") as caught:
            es.analyze(problem, 7, scheduler=scheduler).measure("gamma")
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_killing_one_worker_changes_nothing_and_killing_the_last_is_an_error(cluster, dying, monkeypatch):
    problem, mark = dying
    assert certificate_text(problem, 5, scheduler=cluster) == certificate_text(problem, 5)
    mark.unlink()
    monkeypatch.setattr(module, "_POLL_SECONDS", 0.2)
    monkeypatch.setattr(module, "_EMPTY_SECONDS", 2)
    with pytest.raises(es.ExactstabError, match="no worker"):
        certificate_text(problem, 5, scheduler=cluster)


def test_an_unreachable_scheduler(monkeypatch):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
    monkeypatch.setattr(module, "_CONNECT_SECONDS", 1)
    with pytest.raises(es.ExactstabError, match=f"Cannot reach a Dask scheduler at {address}"):
        es.analyze("count_classifier", 3, scheduler=address).measure("gamma")
