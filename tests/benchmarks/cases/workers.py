"""The driver of a loopback cluster, and two local workers, against one process. It needs two idle cores."""

import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.cases.jobs import unpinned
from tests.benchmarks.harness import HERE, PROBLEMS, Failed, within
from tests.parallel.support import loopback_cluster

CASES = {"gibbs": (89, 130), "mode": (50,), "ridge_in_floats": (80,), "running_mean": (10,)}


def run(bench):
    if bench.problem not in (None, *CASES):
        raise Failed(f"there is no problem {bench.problem}. Choose from {', '.join(CASES)}.")
    bench.needs("distributed")
    with unpinned():
        for problem in [bench.problem] if bench.problem else CASES:
            for n in CASES[problem]:
                compare(bench, problem, n)


def compare(bench, problem, n):
    """Even an idle cluster uses the cores, so it starts after the local runs."""

    def runs_with(*ways):
        command = ("analyze", PROBLEMS / f"{problem}.py", "--json")
        within(None, *command, "--n", 2, *ways[-1])  # This compiles what workers import.
        return bench.turns([(*command, "--n", n, *options) for options in ways])

    turns = runs_with(("--jobs", 1), ("--jobs", 2))
    with tempfile.TemporaryDirectory() as folder, loopback_cluster(Path(folder), threads=1) as address:
        turns += runs_with(("--scheduler", address))
        floor = bench.python("Dask alone, with one empty task", HERE / "baselines" / "dask_floor.py", address)
    walls, cpus = ([median(getattr(run, clock) for run in runs) for runs in turns] for clock in ("wall", "cpu"))
    for way, wall, cpu in zip(("one process", "two workers", "the driver"), walls, cpus, strict=True):
        print(f"  {f'{problem} {n}, {way}':<44}{wall:8.2f} s wall{cpu:8.2f} s CPU, medians of {bench.repeats}")
    print(f"  CPU time, Dask alone / one process: {floor.cpu / cpus[0]:.2f}")
    bench.agree("the output", {run.out for runs in turns for run in runs}, {turns[0][0].out})
    bench.at_most("CPU time, the driver / one process", cpus[2] / cpus[0], 0.15)
    bench.at_least("wall time, one process / two workers", walls[0] / walls[1], 1.7)
