"""Running a function over ranges of ranks: in this process, in local workers or on Dask, with checkpoints."""

from exactstab.parallel.fingerprints import fingerprint
from exactstab.parallel.runner import Shard, run_shards
from exactstab.parallel.store import Saving, StaleCheckpoint

__all__ = ["Saving", "Shard", "StaleCheckpoint", "fingerprint", "run_shards"]
