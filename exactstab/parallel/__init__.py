"""Running a function over ranges of ranks: in this process, in local workers or on Dask, with checkpoints.

Online and drawing learners, the graph engine, `verify --sample` and certificates of `worst` stay in one process.

Workers do not run the user's file. They are sent its code, and take over the driver's environment and its common
settings, such as NumPy's error handling, but no compiled or private state. A problem that holds a lock, say, or depends
on a changed attribute of an installed module, cannot be sent. It stays in one process, or is an error under --jobs.
Outside the budget of memory, each worker holds one tile, or a shard of up to two million datasets.

The order of a set of strings differs between processes. On Linux and macOS the command line sets PYTHONHASHSEED=0
unless it is set; from Python and on a cluster, the user must. The driver runs some datasets again and refuses a learner
that disagrees, but it can miss a rare difference.

A local worker that dies is replaced, up to twice a shard, and Dask moves a lost worker's shards. On a cluster, an
environment variable that a callback names must have the driver's value. A scheduler that is silent for 4 seconds is an
error, and so is a cluster with no worker for 30.

In a checkpoint, a damaged file is computed again, and a full disk is an error that keeps what was saved. Runs with
another --p share a saved table. Saved tiles serve only the same measures, and for a sum the same distribution; to save
a table, begin with --jobs 1 or `certify`.
"""

from exactstab.parallel.fingerprints import fingerprint
from exactstab.parallel.runner import Pace, Shard, run_shards
from exactstab.parallel.store import Saving, StaleCheckpoint

__all__ = ["Pace", "Saving", "Shard", "StaleCheckpoint", "fingerprint", "run_shards"]
