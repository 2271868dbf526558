"""Whether tiles would serve in place of a table, and how to cut them.

A tile of count vectors is a box, whose borders are run twice. Ordered samples with up to 8,192 laws come back as a
decision diagram. With more, a tile fixes each half of the places in turn, which up to doubles the runs. Such tiles can
finish where one process would pass its limit on memory.

The driver tries a spread of datasets first. It fills a table in place of tiles if:

- there are under 20,000 datasets, or the domain has over 16 n points, or the form is `iterate` or `on_draws`;
- a plot or an enclosure is asked for, or a privacy measure of over 8,192 distinct laws;
- running datasets twice would cost more, as with a slow learner, unless an ordered table would go to a file;
- the laws would come near the limit on memory;
- an irrational weight is not one term of the form 3 * sqrt(2) * exp(1/2), or equal hypotheses spell a loss in two ways;
- a sum is asked for, and irrational weights have a different total on over a third of the datasets;
- the output is continuous, unless the measures are `epsilon`, `dp_ratio` or `delta`, with or without `beta`;
- hypotheses have an `==` of their own, or `identify` merges them under approximate floats.

If a tile meets such an output later, or an error, or a sum that may pass its limit, the run starts again with a table.
So it does, for the note on rounding, if one tile meets a float and another has over 1,000 hypotheses but no float.

`es.analyze` cannot know which measures will follow. It tries tiles only if the first is a default measure and there is
no checkpoint: with `scheduler`, or for an ordered learner with `jobs`. They then serve the default measures and the
loss bounds. Any other, such as `risk`, may run the learner again, so ask for it first.
"""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import closing
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from exactstab.analysis.joining import joined
from exactstab.engine.arrays import Array
from exactstab.engine.cliques import FEW_LAWS
from exactstab.engine.enumerated.boxes import ORDER, overlap
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.enumerated.excerpt import Excerpt
from exactstab.engine.enumerated.folded import folded
from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.enumerated.ordered import OrderedSpace
from exactstab.engine.enumerated.storage import is_large
from exactstab.engine.enumerated.tabulation import kinds_in_all, run_shard, run_watched, table_name
from exactstab.engine.form import Form, Needs
from exactstab.engine.laws import LawTable
from exactstab.errors import InputError, TooLarge, Undecided
from exactstab.exact.reals import Number, total
from exactstab.measures.tiles import FORMAT, PAIRS, SUMS, SWEPT, TileWork, suits_tiles
from exactstab.model.neighbors import REPLACE
from exactstab.parallel import Pace, Saving, Shard, fingerprint, run_shards
from exactstab.parallel.runner import settled
from exactstab.parallel.worker import NoWorkers
from exactstab.running.outputs import Outputs
from exactstab.running.portable import fingerprint_of
from exactstab.running.purity import FirstAnswers, preflight, spread, watching_runs
from exactstab.running.roster import ENTRY_BYTES, bytes_of

OF_HYPOTHESES = ("loss_min", "loss_max", "loss_range")
"""Every excerpt serves these."""
_OF_PAIRS = ("epsilon", "dp_ratio", "delta")
_FEWEST_DATASETS = 20_000
_DRIVER_SHARE, _DRIVER_SECONDS = 0.2, 5e-5
"""About what a table costs the driver for each dataset: this share of a quick run, and these seconds of a slow one."""
_CLUSTER_WORKERS = 8
"""The choice of tiles is made before a cluster is asked for its size."""
_PROBE_SECONDS, _PROBE_RUNS, _PROBE_REPEATS, _PROBE_SHARE = 0.01, 64, 16, 1 / 256
_WAITING = 1e-3
"""A learner that always takes this long is timed by the clock, since it may be waiting for another program."""
_TILE_SECONDS = 0.25, 30
_TILE_CELLS = 2**24
_STAGE = "Running the learner"


def excerpt_for(form: Form, names: Collection[str]) -> Excerpt | None:
    """What serves these measures in place of the form's table, if workers can make it and would gain."""
    problem, execution = form.problem, form.context.execution
    if type(form) is not Enumerated or form.neighbors != REPLACE or (execution.jobs == 1 and not execution.checkpoint):
        return None
    form.admit("gamma", Needs.LOSS)
    if form.space.count < _FEWEST_DATASETS or form.space.wide or problem.m == 1 or "table" in vars(form):
        return None
    if not set(names) <= {*SWEPT, *OF_HYPOTHESES, *_OF_PAIRS}:
        return None
    sweeps = [name for name in SWEPT if name in names] + [PAIRS] * any(name in names for name in _OF_PAIRS)
    if isinstance(form.space, CountsSpace):
        return None if problem.merges_rounding else _Stretches(form, sweeps).excerpt()
    crossed = None if problem.merges_rounding or PAIRS in sweeps else _Crosses(form, sweeps).excerpt()
    return crossed or folded(form)


def worth_a_guess(form: Form) -> bool:
    """Whether an excerpt is worth making though a table may be asked for next.

    A diagram is then unfolded, but tiles must be run again, which only a cluster makes up for. Those of ordered
    samples are the exception: they are chosen where the table would cost at least as much.
    """
    execution = form.context.execution
    if not isinstance(form, Enumerated) or execution.checkpoint:
        return False
    return execution.scheduler is not None if isinstance(form.space, CountsSpace) else execution.wants_workers


class _Trial(NamedTuple):
    """The learner on a spread of datasets, which took `seconds` each."""

    outputs: Outputs
    ids: list[int]
    seconds: float


class _Tiling(ABC):
    kind: type[CountsSpace | OrderedSpace]

    def __init__(self, form: Enumerated, sweeps: list[str], units: int, runs: int) -> None:
        """A tile is a range of `units`. All tiles together take about so many `runs` of the learner."""
        self.form, self.space, self.sweeps, self.units, self._runs = form, form.space, sweeps, units, runs
        self.problem, self.limits, self.execution = form.problem, form.context.limits, form.context.execution

    def excerpt(self) -> Excerpt | None:
        """A checkpoint resumes the way that it began. A table serves every measure, so it goes first."""
        name, key = table_name(self.problem, self.space), cache(partial(fingerprint_of, self.problem))
        weights = self.form.weights if set(SUMS) & set(self.sweeps) else None
        parts = FORMAT, ORDER, self.sweeps, self.space.slab_size, weights
        saving = Saving(f"tiles-{name}", lambda: fingerprint(key(), *parts), reruns=0)
        resumes = saving.has_shards(self.execution.checkpoint)
        if Saving(name, key).has_shards(self.execution.checkpoint) or (self.execution.jobs == 1 and not resumes):
            return None
        first = self.form.first = FirstAnswers(self.problem, self.limits)
        rechecks = preflight(first, self.space.count, self.space.dataset)
        try:
            trial = self._probe()
            execution = settled(self.execution, trial.seconds * self.space.count)
            workers = execution.jobs or _CLUSTER_WORKERS
            if not (resumes or (execution.wants_workers and self._worthwhile(trial, workers))):
                return None
            work = TileWork(self.problem, self.space.n, self.limits, self.sweeps, rechecks, self.kind)
            pace = Pace(planned=partial(self._tile_size, trial.seconds))
            with closing(run_shards(work, self.units, execution, saving=saving, pace=pace)) as tiles:
                reports = self._gather(tiles)
            excerpt = joined(self.form, self.sweeps, reports) if reports else None
        except NoWorkers:
            if self.execution.wants_workers:
                raise
            return None
        except (InputError, TooLarge, Undecided):
            _ = self.form.table  # A run in rank order may meet another fault first, and that is the one to show.
            raise
        if excerpt:
            datasets = list(map(self.space.dataset, spread(self.space.count, rechecks)))
            first.check(excerpt.table.laws.outputs, excerpt.recheck, datasets)
        return excerpt

    def _probe(self) -> _Trial:
        """Larger and larger spreads of datasets, until one says enough."""
        size, least = 1, math.inf
        while True:
            size, outputs = min(4 * size, self.space.count), Outputs(self.problem, self.limits)
            picked = self.space.picked(ranks := self._spread(size))
            with watching_runs(outputs, map(picked.dataset, range(len(ranks)))):
                began, used = time.perf_counter(), time.thread_time()
                ids = run_shard(outputs, picked, 0, len(ranks))
                least, seconds = min(least, (time.perf_counter() - began) / len(ranks)), time.thread_time() - used
            trial = _Trial(outputs, ids, least if least > _WAITING or not seconds else seconds / size)
            if size == self.space.count or least * size >= 1 or (size >= _PROBE_RUNS and self._says_enough(trial)):
                return trial

    def _worthwhile(self, trial: _Trial, workers: int) -> bool:
        return self._suits(trial) and self._gains(trial, workers) and self._sums_are_short(trial)

    def _sums_are_short(self, trial: _Trial) -> bool:
        """A sum's formula has a part for each distinct total of irrational weights, and the driver builds them all.

        With one for most datasets, that costs as much as the table. Repeats in a spread tell how many there are.
        """
        if not (set(SUMS) & set(self.sweeps) and LawTable(trial.outputs).irrational):
            return True
        outputs, count, totals = Outputs(self.problem, self.limits), self.space.count, dict[Number, int]()
        ranks = np.array(spread(count, 3 * math.isqrt(count)), np.int64)
        laws = [outputs.laws[law] for law in run_watched(self.space.picked(ranks), outputs, 0, len(ranks))]
        return 3 * kinds_in_all([totals.setdefault(total(law.weights), len(totals)) for law in laws]) <= count

    @abstractmethod
    def _spread(self, size: int) -> Array: ...

    @abstractmethod
    def _says_enough(self, trial: _Trial) -> bool: ...

    @abstractmethod
    def _suits(self, trial: _Trial) -> bool:
        """Whether tiles can serve such outputs, and a table would not be refused for their size."""

    @abstractmethod
    def _gains(self, trial: _Trial, workers: int) -> bool:
        """Whether the datasets that are run twice cost the workers less than a table costs the driver."""

    @abstractmethod
    def _bytes(self, report: dict[str, Any]) -> int:
        """What a tile counts against the budget."""

    def _tile_size(self, seconds: float, workers: int) -> int:
        """Each cut adds datasets that are run twice. So tiles are large, and each worker gets as many."""
        (shortest, longest), work = _TILE_SECONDS, seconds * self._runs
        cells = self.space.m * self.space.fewer.count * len(self.space.indices)
        rounds = math.ceil(max(work / longest, cells / _TILE_CELLS) / workers)
        return max(-(-self.units // (workers * rounds)), min(int(self.units * shortest / work), self.units // 2), 1)

    def _gather(self, tiles: Iterable[Shard]) -> list[Shard] | None:
        """None if a table is needed after all, as where its laws might not fit beside its ids."""
        reports, size = [], 0
        self.form.context.progress(_STAGE, 0, count := self.space.count)
        for tile in tiles:
            if tile.result is None or 4 * (size := size + self._bytes(tile.result)) > 3 * self.limits.table_bytes:
                return None
            reports.append(tile)
            self.form.context.progress(_STAGE, count * tile.stop // self.units, count)
        return reports


class _Stretches(_Tiling):
    """Of count vectors. A unit is a clique."""

    kind = CountsSpace

    def __init__(self, form: Enumerated, sweeps: list[str]) -> None:
        super().__init__(form, sweeps, form.fewer.count, form.fewer.count)

    def _spread(self, size: int) -> Array:
        """A large one has runs of consecutive ranks, which share work as those of a tile do."""
        run = max(1, size // _PROBE_RUNS)
        starts = np.array(spread(self.space.count // run, size // run), np.int64) * run
        return np.add.outer(starts, np.arange(run, dtype=np.int64)).ravel()

    def _says_enough(self, trial: _Trial) -> bool:
        """A few hundred laws all look new in a small spread, so that one grows while it is cheap."""
        size = len(trial.ids)
        return trial.seconds * size >= _PROBE_SECONDS and (self._fits(trial) or size >= _PROBE_SHARE * self.space.count)

    def _fits(self, trial: _Trial) -> bool:
        outputs, size = trial.outputs, len(trial.ids)
        fits = PAIRS not in self.sweeps and 2 * outputs.bytes * self.space.count <= self.limits.table_bytes * size
        return fits or 2 * len(outputs.laws) <= size

    def _suits(self, trial: _Trial) -> bool:
        return self._fits(trial) and suits_tiles(trial.outputs, self.sweeps)

    def _gains(self, trial: _Trial, workers: int) -> bool:
        space, share = CountsSpace(self.space.m, self.space.n), min(_DRIVER_SHARE, _DRIVER_SECONDS / trial.seconds)
        return overlap(space, self._tile_size(trial.seconds, workers)) <= 1 + share * workers

    def _bytes(self, report: dict[str, Any]) -> int:
        return int(report["bytes"])


class _Crosses(_Tiling):
    """Of ordered samples, whose laws are too many for a diagram. A unit is a way to fill half of the places."""

    kind = OrderedSpace

    def __init__(self, form: Enumerated, sweeps: list[str]) -> None:
        super().__init__(form, sweeps, form.problem.m ** (form.n // 2), 2 * form.space.count)

    def _spread(self, size: int) -> Array:
        return np.array(spread(self.space.count, size), np.int64)

    def _says_enough(self, trial: _Trial) -> bool:
        """Repeats tell how many laws there are. With none by the birthday bound, most datasets have their own."""
        size, count = len(trial.ids), self.space.count
        told = size - len(trial.outputs.laws) >= _PROBE_REPEATS or size**2 > 4 * count
        return told or not settled(self.execution, trial.seconds * count).wants_workers

    def _laws(self, trial: _Trial) -> int:
        return min(self.space.count, kinds_in_all(trial.ids))

    def _suits(self, trial: _Trial) -> bool:
        outputs, laws = trial.outputs, self._laws(trial)
        fits = 2 * outputs.bytes * laws <= self.limits.table_bytes * len(outputs.laws)
        return laws > FEW_LAWS and fits and suits_tiles(outputs, self.sweeps)

    def _gains(self, trial: _Trial, workers: int) -> bool:
        outputs, count = trial.outputs, self.space.count
        share = self._tile_size(trial.seconds, workers) / self.units
        supports = [outputs.laws[law].hypotheses for law in trial.ids]
        hypotheses = kinds_in_all(list(chain.from_iterable(supports)))
        if 2 * ENTRY_BYTES * min(hypotheses / share, 2 * count * max(map(len, supports))) > self.limits.table_bytes:
            return False
        laws = self._laws(trial)
        adopted = min(1, laws / min(count, 1 / trial.seconds))  # Anew from each shard of a table, a second long.
        driver = min(_DRIVER_SHARE * trial.seconds, _DRIVER_SECONDS) + _DRIVER_SECONDS * adopted
        large = is_large(count * np.min_scalar_type(laws).itemsize, self.form.context)
        return large or (1 - share) * trial.seconds <= driver * (workers - 1)

    def _bytes(self, report: dict[str, Any]) -> int:
        """Most tiles may have most laws, so only what the driver keeps of them counts."""
        return bytes_of(report["roster"])
