"""A search on a Dask cluster, on loopback."""

import pytest

from tests.support import run

distributed = pytest.importorskip("distributed")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["E(abs(G)) <= beta", "--n", 1, "--m", 2, "--grid", 200], 1),
        (["beta <= 1/n", "count_classifier", "--n", "1..3", "--vary", "p"], 0),
    ],
)
def test_the_workers_find_what_one_process_does(cluster, arguments, code):
    with distributed.Client(cluster, set_as_default=False) as client:

        def tasks_done():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        before = tasks_done()
        shared = run("search", *arguments, "--json", "--scheduler", cluster)
        assert tasks_done() > before
    assert shared.code == code
    assert shared.json == run("search", *arguments, "--json", "--jobs", 1).json
