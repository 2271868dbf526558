"""Where the shards of a run are computed, and where they are saved. Nothing here changes a result."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from exactstab.errors import InputError
from exactstab.files import PathLike

_MOST_JOBS = 1024


@dataclass(frozen=True)
class Execution:
    """The keywords `jobs`, `scheduler` and `checkpoint`, checked."""

    jobs: int | None = None
    """Local worker processes. 1 is this process alone; None uses the cores once a run is long enough to gain."""
    scheduler: Any = None
    """The address of a Dask scheduler, or a `distributed.Client`."""
    checkpoint: PathLike | None = None
    """A folder for finished shards."""

    def __post_init__(self) -> None:
        if self.jobs is not None and (type(self.jobs) is not int or not 1 <= self.jobs <= _MOST_JOBS):
            raise InputError(f"jobs is {self.jobs!r}. Give a whole number of processes, from 1 to {_MOST_JOBS:,}.")
        if self.scheduler is not None:
            if not (self.scheduler.strip() if isinstance(self.scheduler, str) else hasattr(self.scheduler, "nthreads")):
                raise InputError(
                    f"The scheduler is {self.scheduler!r}. Give an address, as in tcp://127.0.0.1:8786, or a Client."
                )
            if self.jobs is not None:
                raise InputError("Give jobs or a scheduler, not both: a cluster has its own workers.")
        if self.checkpoint is not None:
            if not isinstance(self.checkpoint, str | os.PathLike) or not os.fspath(self.checkpoint):
                raise InputError(f"The checkpoint is {self.checkpoint!r}. Give the name of a folder.")
            if os.path.exists(self.checkpoint) and not os.path.isdir(self.checkpoint):
                raise InputError(f"The checkpoint {self.checkpoint} is a file. Give the name of a folder.")

    @property
    def wants_workers(self) -> bool:
        """Whether workers were asked for, so that doing without them is an error."""
        return self.scheduler is not None or (self.jobs or 1) > 1


DEFAULT_EXECUTION = Execution()
