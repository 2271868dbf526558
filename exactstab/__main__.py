"""The `exactstab` program, also as `python -m exactstab`."""

import atexit
import gc
import os
import re
import sys
from contextlib import suppress
from importlib import import_module

_THRESHOLDS = 10_000, 100
"""Of the garbage collector. At Python's own 700 and 10, it takes a tenth of the time of the imports."""


def _start_workers() -> None:
    """This is only a guess at the options: the run starts the workers that it needs."""
    asked = re.search(r" --jobs[ =]([2-9]|[1-9][0-9]{1,3}) ", f"{' '.join(sys.argv)} ")
    if asked and sys.platform == "linux":  # The system libraries of macOS do not survive a fork.
        # loky reads this as it loads. To replace a worker that has grown, it would fork in the midst of a run.
        os.environ["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"
        from exactstab.cli.streams import descriptor_to_stderr
        from exactstab.parallel.processes import fork_early

        import_module("exactstab.measures.tiles")
        gc.freeze()  # A collection in a worker would copy every page.
        with suppress(OSError), descriptor_to_stderr():
            fork_early(int(asked[1]))


def main() -> None:
    # The order of a set of strings follows the process's hash seed. With one seed, a learner that depends on that
    # order is the same function in every run, in every local worker and in the replay of its certificate.
    if os.name == "posix" and "PYTHONHASHSEED" not in os.environ and sys.executable:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, "PYTHONHASHSEED": "0"})
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle BLAS threads would spin as NumPy loads.
    atexit.register(gc.freeze)  # Collecting the imported modules would only delay the exit.
    gc.set_threshold(*_THRESHOLDS)
    _start_workers()
    from exactstab.cli import app

    app.main()


if __name__ == "__main__":
    main()
