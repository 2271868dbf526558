"""Run the benchmarks in cases/. Exits with 1 if a target is missed or two answers differ.

To add one, put a file in cases/ with a docstring and a function `run(bench)`, which is given a `harness.Bench`. Its
baseline is a script in baselines/. Bytecode is compiled beforehand, as it is in an installed package.
"""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module

from tests.benchmarks import cases
from tests.benchmarks.harness import Bench, Failed, Skipped, warm_up


def main():
    known = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each process, for a median (default: 3)")
    parser.add_argument("--problem", help="for workers: gibbs, mode or running_mean alone (default: all three)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(known)}.")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    if pinned := hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Child processes inherit it.
    print(f"Python {platform.python_version()}, {platform.machine()}, {'one core' if pinned else 'NOT pinned'}.")
    print("Ratios are of CPU time.")
    with tempfile.TemporaryDirectory() as cache:
        # An installed package has its bytecode, so no process should be timed while it compiles its imports.
        os.environ["PYTHONPYCACHEPREFIX"] = cache
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        warm_up()
        return run_all(options.names or known, Bench(options.repeats, options.problem))


def run_all(names, bench):
    for name in names:
        case = import_module(f"{cases.__name__}.{name}")
        print(f"\n{name}: {case.__doc__.splitlines()[0]}", flush=True)
        try:
            case.run(bench)
        except Skipped as reason:
            print(f"  skipped: {reason}")
        except Failed as reason:
            bench.missed += 1
            print(f"  FAILED  {reason}")
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
