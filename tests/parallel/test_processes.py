"""Local worker processes."""

import json
import os
import random
import signal
import sys
import threading
import time
from contextlib import closing
from unittest.mock import ANY

import pytest
from hypothesis import given, settings

import exactstab as es
from exactstab.parallel import run_shards, runner
from exactstab.parallel.execution import Execution
from tests.parallel.support import PROBLEMS, certificate_text, finished, is_gone, started, wait_until
from tests.strategies import problems

SLOW = """
import os, time
import exactstab as es

def learn(sample):
    open(f"pid-{os.getpid()}", "w").close()
    if sample[0] == 1 and sample[-3:] == (1, 0, 2) and os.path.exists("hold") and os.getppid() != TEST:
        open("held", "w").close()
        time.sleep(100)
    return sample[0] + max(sample)

problem = es.Problem(domain=range(3), learner=learn, loss=lambda h, z: h * z)
""".replace("TEST", str(os.getpid()))


def problem_of(learner, domain=range(3)):
    return es.Problem(domain=domain, learner=learner, loss=lambda h, z: h == z)


@pytest.fixture
def eager(monkeypatch):
    """By default, every run counts as long enough for workers."""
    monkeypatch.setattr(runner._Run, "_gains", lambda self, spent: spent > 0)
    monkeypatch.setattr("exactstab.parallel.processes.useful_jobs", lambda seconds: 2)


@pytest.mark.parametrize("name", PROBLEMS)
def test_certificates_are_identical_and_replay(name):
    text = certificate_text(PROBLEMS[name])
    assert certificate_text(PROBLEMS[name], jobs=2) == text
    assert es.verify(json.loads(text), PROBLEMS[name], jobs=2).valid


@settings(max_examples=15)
@given(problems())
def test_workers_agree_with_the_graph(case):
    ours, graph = es.analyze(*case, jobs=2, cross_check=False), es.analyze(*case, engine="graph")
    assert (ours.gamma, ours.beta, ours.gap, ours.gamma_loo) == (graph.gamma, graph.beta, graph.gap, graph.gamma_loo)


def test_a_file_with_a_neighbour(with_neighbour):
    assert certificate_text(with_neighbour, jobs=2) == certificate_text(with_neighbour)


def test_replay_finds_one_changed_dataset():
    certificate = es.certify(problem_of(max), 7)
    other = problem_of(lambda s: 0 if s == (2, 0, 1, 1, 0, 2, 1) else max(s))
    found = es.verify(certificate, other, jobs=2)
    assert found.status == "invalid"
    assert found == es.verify(certificate, other)


def test_the_default_uses_workers_only_for_a_long_run(monkeypatch):
    def pids(count):
        def work(start, stop):
            time.sleep(0.01 * (stop - start))
            return os.getpid()

        with closing(run_shards(work, count, Execution())) as shards:
            return any(shard.result != os.getpid() for shard in shards)

    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    assert not pids(40)
    assert pids(10**6)


def test_what_cannot_be_pickled(eager):
    lock = threading.Lock()
    problem = problem_of(lambda s: max(s) + lock.locked())
    assert certificate_text(problem) == certificate_text(problem, jobs=1)
    with pytest.raises(es.ExactstabError, match=r"cannot be sent to workers.*--jobs 1"):
        certificate_text(problem, jobs=2)


def test_a_failure_on_workers_alone(eager):
    driver = os.getpid()
    problem = problem_of(lambda s: max(s) // (os.getpid() == driver))
    assert certificate_text(problem) == certificate_text(problem, jobs=1)
    with pytest.raises(es.ExactstabError, match=r"(?s)succeeds in this process.*ZeroDivisionError"):
        certificate_text(problem, jobs=2)


@pytest.mark.parametrize(
    ("odd", "words"), [(lambda: 1 // 0, "ZeroDivisionError"), (lambda: int(random.random()), "global random")]
)
def test_an_error_reads_as_it_does_locally(odd, words):
    problem = problem_of(lambda s: odd() if s[:6] == (1, 2, 0, 1, 1, 2) else max(s))
    messages = []
    for jobs in (1, 2):
        with pytest.raises(es.InputError, match=words) as caught:
            es.analyze(problem, 7, jobs=jobs).measure("gamma")
        messages.append((type(caught.value), str(caught.value)))
    assert messages[0] == messages[1]


def test_a_learner_that_differs_between_processes_is_refused():
    with pytest.raises(es.InputError, match=r"two ways.*set of strings"):
        es.analyze(problem_of(lambda s: os.getpid()), 3, jobs=2).measure("gamma")


def test_a_killed_worker_is_replaced(dying):
    problem, mark = dying
    assert certificate_text(problem, 5, jobs=2) == certificate_text(problem, 5)
    assert mark.exists()


def test_a_learner_that_always_kills_its_worker():
    driver = os.getpid()
    with pytest.raises(es.ExactstabError, match="died 3 times"):
        es.analyze(problem_of(lambda s: os.getpid() == driver or os._exit(1)), 2, jobs=2).measure("gamma")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_driver_leaves_no_process_and_resumes(tmp_path, sent):
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "hold").touch()
    command = ("-m", "exactstab", "certify", "slow.py", "--n", 6, "-o", "c.json", "--checkpoint", "saved")
    with started(*command, "--jobs", 2, cwd=tmp_path) as driver:
        wait_until(lambda: (tmp_path / "held").exists() and list(tmp_path.glob("saved/*/*.shard")))
        children = driver.children(recursive=True)
        assert len(children) >= 2
        assert not any(process.net_connections() for process in (driver, *children))
        (os.killpg if sent == signal.SIGINT else os.kill)(driver.pid, sent)
        driver.communicate(timeout=30)
        assert driver.returncode == (130 if sent == signal.SIGINT else -sent)
        wait_until(lambda: all(map(is_gone, children)), 10)
    (tmp_path / "hold").unlink()
    before = {path: path.stat().st_ino for path in tmp_path.glob("saved/*/*.shard")}
    assert finished(*command, cwd=tmp_path)[0] == 0
    assert before == {path: path.stat().st_ino for path in before}
    expected = es.certify(es.Problem(domain=range(3), learner=lambda s: s[0] + max(s), loss=lambda h, z: h * z), 6)
    assert json.loads((tmp_path / "c.json").read_text()) == {**expected, "source_sha256": ANY}


def test_a_script_needs_no_guard_and_a_small_run_imports_no_pool(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, exactstab as es\n"
        "problem = es.Problem(domain=range(3), learner=lambda s: max(s), loss=lambda h, z: h * z)\n"
        "print(es.analyze(problem, 4).gamma, {'loky', 'cloudpickle', 'distributed'} & set(sys.modules))\n"
        "print(es.analyze(problem, 4, jobs=2).gamma)\n"
    )
    assert finished("script.py", cwd=tmp_path) == (0, "4 set()\n4\n", "")


@pytest.mark.parametrize(
    "options",
    [{"jobs": 0}, {"jobs": 1.5}, {"scheduler": 3}, {"scheduler": "a:1", "jobs": 2}, {"checkpoint": __file__}],
)
def test_bad_options_are_refused_before_any_work(options):
    with pytest.raises(es.InputError, match="Give"):
        es.analyze("count_classifier", 3, **options)


def test_workers_that_the_program_starts_early_follow_the_problem_file(tmp_path):
    """They start before it is read. They must find its folder, and keep off standard output."""
    (folder := tmp_path / "away").mkdir()
    (folder / "late.py").write_text("SCALE = 3\n")
    (folder / "p.py").write_text(
        "import exactstab as es\ndef learn(s):\n    print('noise', flush=True)\n"
        "    return __import__('late').SCALE * s[0]\n"
        "problem = es.Problem(domain=range(2), learner=learn, loss=lambda h, z: h)\n"
    )
    code, out, err = finished("-m", "exactstab", "analyze", "away/p.py", "--n", 2, "--json", "--jobs", 2, cwd=tmp_path)
    assert code == 0, err
    assert json.loads(out)["results"][0]["values"]["gamma"] == "3"


WHERE = """\
import os, pathlib, psutil
import exactstab as es

DRIVER, COMMAND, HOME = os.getpid(), psutil.Process().cmdline(), pathlib.Path.cwd()
{change}

def learn(s):
    if os.getpid() != DRIVER:
        (HOME / ("forked" if psutil.Process().cmdline() == COMMAND else "fresh")).touch()
        {in_worker}
    return int(os.environ.get("SCALE", 1)) * (1 + os.path.exists("here")) * s[0]

problem = es.Problem(domain=range(2), learner=learn, loss=lambda h, z: h)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked on Linux alone.")
@pytest.mark.parametrize(
    ("change", "in_worker", "gamma", "workers"),
    [
        ("", "", "1", {"forked"}),
        ("os.environ['SCALE'] = '3'", "", "3", {"fresh"}),
        ("os.chdir('inner')", "", "2", {"fresh"}),
        ("", "psutil.Process().cmdline() == COMMAND and os._exit(1)", "1", {"forked", "fresh"}),
    ],
    ids=["as started", "another environment", "another folder", "killed"],
)
def test_forked_workers_serve_while_they_are_like_the_driver(tmp_path, change, in_worker, gamma, workers):
    if pytest.importorskip("loky").cpu_count() < 2:
        pytest.skip("No more workers are forked than there are cores.")
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "here").touch()
    (tmp_path / "p.py").write_text(WHERE.format(change=change, in_worker=in_worker))
    code, out, err = finished("-m", "exactstab", "analyze", "p.py", "--n", 3, "--json", "--jobs", 2, cwd=tmp_path)
    assert (code, err) == (0, "")
    assert json.loads(out)["results"][0]["values"]["gamma"] == gamma
    assert {"forked", "fresh"} & set(os.listdir(tmp_path)) == workers


GROWS = """\
import functools, os, pathlib, time
import exactstab as es

DRIVER = os.getpid()
os.register_at_fork(before=pathlib.Path("forked late").touch)

@functools.cache
def table():
    time.sleep(1.1)
    return b"x" * 320_000_000

def learn(s):
    if os.getpid() != DRIVER and sum(s):
        table()
        time.sleep(0.02)
    return s[0]

problem = es.Problem(domain=range(2), learner=learn, loss=lambda h, z: h)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked on Linux alone.")
def test_a_worker_that_grows_is_not_replaced_by_a_fork_of_the_running_driver(tmp_path):
    (tmp_path / "p.py").write_text(GROWS)
    code, out, err = finished("-m", "exactstab", "analyze", "p.py", "--n", 6, "--json", "--jobs", 2, cwd=tmp_path)
    assert code == 0, err
    assert json.loads(out)["results"][0]["values"]["gamma"] == "1"
    assert not (tmp_path / "forked late").exists()
