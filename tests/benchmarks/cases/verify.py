"""`verify` with a replay, against the `certify` that wrote the file."""

import tempfile
from pathlib import Path

from tests.benchmarks.harness import PROBLEMS


def run(bench):
    for name, n in ("mode", 30), ("gibbs", 40):
        with tempfile.TemporaryDirectory() as folder:
            file, target = Path(folder) / "c.json", PROBLEMS / f"{name}.py"
            certify, verify = bench.medians(
                {
                    f"certify {name} {n}": ["certify", target, "--n", n, "-o", file, "--jobs", 1],
                    f"verify {name} {n}": ["verify", file, target, "--jobs", 1],
                }
            )
        bench.at_most(f"verify over certify, {name}", verify / certify, 3)
