"""What runs in a worker, and what the runner asks of a pool of workers."""

from __future__ import annotations

import pickle
import threading
import time
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from exactstab.errors import ExactstabError

Work = Callable[[int, int], Any]
"""From the first rank of a shard, and the rank past its last, to its result."""

_one_at_a_time = threading.Lock()
"""Callbacks may seed a global generator or fill a cache, so the threads of a Dask worker take turns."""


class NoWorkers(ExactstabError):
    """The work cannot be done by workers. It is never a verdict on the learner."""


class Answer(NamedTuple):
    result: Any
    seconds: float


class Failure(NamedTuple):
    text: str


class Pool(Protocol):
    workers: int

    def submit(self, start: int, stop: int) -> Any:
        """Start a shard, and give a ticket for it."""

    def result(self, ticket: Any) -> Answer | Failure:
        """Wait for a shard. One whose worker dies is started again."""

    def close(self) -> None:
        """Give up the shards that are under way. A second call does nothing."""


def is_busy() -> bool:
    """Whether this process is a worker in the midst of a shard."""
    return _one_at_a_time.locked()


@lru_cache(maxsize=2)
def _unpack(parcel: bytes) -> Work:
    work: Work = pickle.loads(parcel)
    return work


def perform(parcel: bytes, start: int, stop: int) -> Answer | Failure:
    with _one_at_a_time:
        try:
            work = _unpack(parcel)
            began = time.perf_counter()
            return Answer(work(start, stop), time.perf_counter() - began)
        except BaseException as error:  # noqa: BLE001 - the driver runs the shard again, and raises what it meets
            ours = isinstance(error, ExactstabError)
            return Failure(str(error) if ours else "".join(traceback.format_exception_only(error)).rstrip())
