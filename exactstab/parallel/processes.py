"""Workers on this machine. They talk through pipes, so no port is opened."""

from __future__ import annotations

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Hashable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

import loky

from exactstab.errors import ExactstabError
from exactstab.parallel.worker import Answer, Failure, NoWorkers, perform

_IDLE_SECONDS = 10
"""Workers wait this long for the next table of the same run."""
_RESTARTS = 2
_forked: dict[Hashable, Any] = {}
"""The executor of the forked workers, under what they inherited."""


def useful_jobs(seconds: float) -> int:
    """The cores that this process may use, but no more than have a second of work each."""
    jobs = min(int(loky.cpu_count()), int(seconds))
    if jobs < 2 or multiprocessing.parent_process() is not None:  # Another pool's worker has its core already.
        raise NoWorkers("There is no core to spare.")
    return jobs


def _begin(driver: int, folder: str, thresholds: tuple[int, ...]) -> None:
    """The driver handles Ctrl-C, and a worker ends when the driver does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(gc.freeze)  # The driver waits for its workers to end, so they skip the last collection.
    gc.set_threshold(*thresholds)
    os.chdir(folder)

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.25)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _beginning() -> dict[str, Any]:
    return {"initializer": _begin, "initargs": (os.getpid(), os.getcwd(), gc.get_threshold())}


def _inherited(workers: int) -> Hashable:
    return workers, os.getcwd(), frozenset(os.environ.items())


def _executor(workers: int) -> Any:
    """Earlier workers serve as long as their number, folder and environment are right. loky checks its own."""
    if forked := _forked.get(_inherited(workers)):
        return forked
    _drop_forked()
    environment = {"OPENBLAS_THREAD_TIMEOUT": "4", **os.environ}  # Idle BLAS threads would spin on a worker's core.
    return loky.get_reusable_executor(workers, timeout=_IDLE_SECONDS, env=environment, **_beginning())


def fork_early(workers: int) -> None:
    """Make workers that share this process's imports. A run reports whatever goes wrong here.

    A fork is safe only before any thread or code of the user's has run. So these workers wait until the program ends,
    and fresh ones replace them if need be.
    """
    with suppress(OSError, RuntimeError, AssertionError):
        if workers <= loky.cpu_count():
            executor = loky.ProcessPoolExecutor(workers, context=multiprocessing.get_context("fork"), **_beginning())
            executor.submit(int)
            _forked[_inherited(workers)] = executor


def _drop_forked() -> None:
    while _forked:
        _forked.popitem()[1].shutdown(kill_workers=True)


def _perform_with(path: list[str], parcel: bytes, start: int, stop: int) -> Answer | Failure:
    sys.path[:] = path
    return perform(parcel, start, stop)


class Processes:
    def __init__(self, parcel: bytes, workers: int) -> None:
        self.parcel, self.workers = parcel, workers
        self._futures: dict[tuple[int, int], Future[Answer | Failure]] = {}
        self._executor: Any = None

    def submit(self, start: int, stop: int) -> tuple[int, int]:
        try:
            self._executor = self._executor or _executor(self.workers)
            future = self._executor.submit(_perform_with, list(sys.path), self.parcel, start, stop)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        except (OSError, RuntimeError, AssertionError) as error:
            raise NoWorkers(f"Cannot start {self.workers} worker processes: {error}. Run with --jobs 1.") from error
        self._futures[start, stop] = future
        return start, stop

    def result(self, ticket: tuple[int, int]) -> Answer | Failure:
        for restarts_left in reversed(range(_RESTARTS + 1)):
            try:
                answer = self._futures[ticket].result()
            except BrokenExecutor:
                self._executor = None
                _drop_forked()
                for other, future in list(self._futures.items()) if restarts_left else ():
                    if future.exception() is not None:
                        self.submit(*other)
            else:
                del self._futures[ticket]
                return answer
        # Whatever ends a worker might end this process too, so the work is not tried here.
        raise ExactstabError(
            f"Worker processes died {_RESTARTS + 1} times in a row. The learner may crash the interpreter, or the "
            "machine may be short of memory. Try fewer --jobs; --jobs 1 runs the learner in this process. "
            "For a command that has no --jobs, set the environment variable LOKY_MAX_CPU_COUNT=1."
        )

    def close(self) -> None:
        if self._futures and self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            _drop_forked()
        self._futures, self._executor = {}, None
