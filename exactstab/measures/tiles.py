"""A worker's part in a tiled run: it runs the learner on a tile, sweeps that, and reports what the driver needs.

A tile is a set of cliques, with every dataset in them: a stretch of count vectors, or a cross of ordered samples. Each
clique lies in one tile.

Among reals, the formula of a result must not show where the cuts fell. A tie that cannot be proven stays in it as
max(...), so a tile reports all its near ties. A quotient of sums may cancel, so a tile adds the numerators of each
denominator, and the driver divides.

In a checkpoint, a tile's START and STOP count cliques, or for an ordered learner the ways to fill the first n // 2
places. A clique is the m datasets that share n - 1 points. The result is null if the tile needs a table. Otherwise it
has the keys that `running.merging` lists, with these differences:

- `ranks` and `ids`: the datasets that it reports, and for each its place in `laws`, which has their laws alone.
- `roster`: all its hypotheses, as `running.roster` describes; and `comparable`, whether each has a value.
- `checked`: the reported datasets that the driver runs again.
- `cliques`: those that lead a maximum, each as the rank of its n - 1 shared points, plus i * m**(n - 1) for ordered
  samples that differ at index i.
- `sums`: its part of each sum, by the measure's name, as a numerator and a denominator.
- `quotients`: with reals, in place of the sums, pairs (numerator, denominator) for the risk and for the empirical risk.
  Their totals are still to be divided by D**(n + 1), where D is the common denominator of P, and for ordered samples by
  n.
- `scale`: the largest mean loss in size, times their common denominator, and that denominator. It is null if either is
  long or irrational.
- `bytes`: about how much memory its laws took.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactstab.engine import weighted
from exactstab.engine.arrays import Array, by_denominator, objects, spans
from exactstab.engine.cliques import FEW_LAWS, distinct_pairs
from exactstab.engine.enumerated.boxes import stretch
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.enumerated.excerpt import cliques_at
from exactstab.engine.enumerated.ordered import OrderedSpace
from exactstab.engine.enumerated.space import Space
from exactstab.engine.enumerated.tabulation import run_watched
from exactstab.engine.form import Cliques
from exactstab.engine.laws import LawTable
from exactstab.exact.reals import Real
from exactstab.exact.reals.signs import is_canonical
from exactstab.exact.reals.terms import terms_of
from exactstab.exact.sums import LongSum, sums_within
from exactstab.limits import Limits
from exactstab.measures.divergences import HockeyStick
from exactstab.measures.laws import leading_pairs
from exactstab.measures.losses import leading_changes, leading_hypotheses
from exactstab.measures.spots import Spot
from exactstab.model.problem import Problem
from exactstab.running.folds import distinct_rows
from exactstab.running.merging import is_plain, record_laws, spot_checks
from exactstab.running.outputs import Outputs
from exactstab.running.portable import encode
from exactstab.running.purity import spread
from exactstab.running.reach import RecentReach
from exactstab.running.roster import roster_of

FORMAT = 1
"""Raise it if the keys of a report change, so that tiles which were saved before are not read."""
SUMS = ("gap", "risk", "empirical_risk")
PAIRS = "pairs"
"""Every distinct pair of laws. Ties in `dp_ratio` and `delta` are broken in an order that depends on them all."""
SWEPT = ("gamma", "beta", *SUMS)
"""The measures for which a tile is swept."""
_RUN = 2**16
_MOST_SPOT_CHECKS = 64
_FEW_HYPOTHESES = 1000
"""A tile with no more sends their numbers though it met no float, in case another tile did."""


def suits_tiles(outputs: Outputs, sweeps: Sequence[str]) -> bool:
    """Whether the order in which these outputs are met can show in nothing but their numbering.

    An `==` of the user's need not be transitive, and then which hypotheses count as one depends on which came first.
    A product of long sums is left in brackets, and so the parts of such a product do not add up to its formula. That
    cannot befall a weight of one term, such as exp(1/2). A continuous output is measured by its pairs alone.
    """
    by_pairs = set(sweeps) - {"beta"} == {PAIRS}
    reals = (weight for law in outputs.laws for weight in law.weights if type(weight) is Real)
    plain = all((h.losses or by_pairs) and is_plain(h.key) for h in outputs.hypotheses)
    return plain and all(len(terms_of(weight)) == 1 and is_canonical(weight) for weight in reals)


@dataclass(frozen=True)
class TileWork:
    problem: Problem
    n: int
    limits: Limits
    sweeps: Sequence[str]
    rechecks: int
    kind: type[CountsSpace | OrderedSpace]

    def __call__(self, start: int, stop: int) -> dict[str, Any] | None:
        """The report that this module's docstring describes. None if only the whole table can serve."""
        space, outputs = self.kind(self.problem.m, self.n), Outputs(self.problem, self.limits)
        keys = stretch(space.fewer, start, stop) if isinstance(space, CountsSpace) else space.cross(start, stop)
        ranks, members = _members(space, keys)
        ids, reach = np.zeros(len(ranks), np.uint32), RecentReach(self.problem, None)
        for first, last in spans(len(ranks), _RUN):
            ids[first:last] = run_watched(space.picked(ranks), outputs, first, last, reach.before(first))
            if outputs.bytes > self.limits.table_bytes:
                return None
        if not suits_tiles(outputs, self.sweeps) or (PAIRS in self.sweeps and len(outputs.laws) > FEW_LAWS):
            return None
        laws, grid = LawTable(outputs), ids[members]
        distinct, kinds = distinct_rows(grid.T)
        grid = grid[:, distinct]
        blocks = list(cliques_at(space, laws, keys[distinct], grid))
        try:
            with sums_within(self.limits, len(keys) / (len(space.indices) * space.fewer.count)):
                sums = self._sums(space, keys, kinds, laws, grid)
        except LongSum:
            return None
        leaders = {_key(space, spot) for spot in self._leading(blocks)}
        leaders |= {0} if keys[0] == 0 else set()  # It has the witness if nothing ever changes.
        checked = [*ranks[spot_checks(len(ranks), _MOST_SPOT_CHECKS)].tolist(), *spread(space.count, self.rechecks)]
        sides = space.cliques(np.fromiter(leaders, np.int64)).ravel()
        leading = {h for law in set(ids[ranks.searchsorted(sides)].tolist()) for h in laws.laws[law].hypotheses}
        leading.update(leading_hypotheses(laws) if all(h.losses for h in laws.hypotheses) else ())
        debuts = ranks[np.maximum.accumulate(ids).searchsorted(_first_laws(laws).astype(ids.dtype))]
        shown = np.concatenate([np.array(checked, np.int64), sides, debuts[list(leading)]])
        places = np.minimum(np.searchsorted(ranks, shown), len(ranks) - 1)
        # NumPy's union1d and intersect1d would make each worker import numpy.ma.
        places = np.array(sorted(set(places[ranks[places] == shown].tolist())), np.int64)
        kept, local = np.unique(ids[places], return_inverse=True)
        reported = ranks[places].tolist()
        return {
            **record_laws(outputs, [outputs.laws[law] for law in kept.tolist()]),
            "ranks": reported,
            "ids": local.tolist(),
            "roster": roster_of(outputs, debuts.tolist(), leading, with_numbers=self._may_split(outputs)),
            "comparable": outputs.comparable,
            "checked": sorted(set(reported).intersection(checked)),
            "cliques": sorted(leaders),
            "scale": _scale(laws) if "gamma" in self.sweeps else None,
            **sums,
            "bytes": outputs.bytes,
        }

    def _may_split(self, outputs: Outputs) -> bool:
        """Whether the note on hypotheses that rounding tells apart is likely to be looked into."""
        rounded = outputs.floats or self.problem.known_to_round
        return bool({"beta", PAIRS} & {*self.sweeps}) and (rounded or len(outputs.hypotheses) <= _FEW_HYPOTHESES)

    def _leading(self, blocks: list[Cliques]) -> Iterator[Spot]:
        if "gamma" in self.sweeps:
            yield from leading_changes(blocks)
        if PAIRS in self.sweeps:
            for block, columns, _, _ in distinct_pairs(blocks):
                yield from (Spot(block, column, 0, 1) for column in set(columns.tolist()))
        elif "beta" in self.sweeps:
            yield from leading_pairs(blocks, HockeyStick(1))

    def _sums(self, space: Space, keys: Array, kinds: Array, laws: LawTable, grid: Array) -> dict[str, Any]:
        """The tile's part of each sum. Clique i has the laws of column `kinds[i]` of `grid`.

        To draw a dataset and one of its places is to draw a clique and a row.
        """
        if not (names := [name for name in SUMS if name in self.sweeps]):
            return {"sums": {}}
        weights = weighted.whole_weights(self.problem.distribution)
        masses, pulls = np.zeros(grid.shape[1], object), np.zeros((len(laws), len(weights)), object)
        rests = space.fewer.picked(keys % space.fewer.count)
        for first, last in spans(len(kinds), space.slab_size // (1 + self.n // 256)):
            np.add.at(masses, kinds[first:last], rests.masses(weights, first, last))
        for z, row in enumerate(grid):
            np.add.at(pulls[:, z], row, masses if weights[z] == 1 else masses * weights[z])
        if laws.has_reals():
            factors = pulls.sum(axis=1)[:, None] * objects(weights), pulls * sum(weights)
            return {"sums": {}, "quotients": [encode(by_denominator(*laws.summed_losses(k))) for k in factors]}
        parts, whole = dict[str, Any](), len(space.indices) * sum(weights) ** self.n
        if names != ["gap"]:
            parts["risk"], parts["empirical_risk"] = weighted.risks(laws, pulls, weights, whole)
        if "gap" in names:
            parts["gap"] = weighted.gap(laws, pulls, weights, whole)
        # Reading a long fraction as such would reduce it again, in quadratic time.
        return {"sums": {name: encode(parts[name].as_integer_ratio()) for name in names}}


def _members(space: Space, keys: Array) -> tuple[Array, Array]:
    """The rising ranks of the datasets in these cliques, and the cliques as places among those."""
    cliques = np.empty((space.m, len(keys)), np.min_scalar_type(space.count))
    for first, last in spans(len(keys), _RUN // space.m):
        cliques[:, first:last] = space.cliques(keys[first:last])
    if space.count <= cliques.size:  # Marking every dataset is then quicker than sorting, and no larger.
        places = np.zeros(space.count, cliques.dtype)
        for row in cliques:
            places[row] = 1
        ranks = np.flatnonzero(places)
        places[ranks] = np.arange(len(ranks), dtype=places.dtype)
        for row in cliques:
            row[:] = places[row]
        return ranks, cliques
    ranks = np.sort(cliques, axis=None)
    ranks = ranks[np.append(True, ranks[1:] != ranks[:-1])]
    for first, last in spans(len(keys), _RUN // space.m):
        for row in cliques[:, first:last]:  # Most pieces of a row lie in a short stretch of the ranks.
            low, high = ranks.searchsorted(row[[row.argmin(), row.argmax()]])
            row[:] = low + ranks[low:high].searchsorted(row)
    return ranks.astype(np.int64), cliques


def _key(space: Space, spot: Spot) -> int:
    """That of its clique."""
    move = spot.block.locate(spot.column, spot.a, spot.b)
    index = move.index or 0
    return index * space.fewer.count + space.fewer.rank(move.sample[:index] + move.sample[index + 1 :])


def _first_laws(laws: LawTable) -> Array:
    """The law in which each hypothesis first appears."""
    entries = np.maximum.accumulate(laws.hypothesis).searchsorted(np.arange(len(laws.hypotheses), dtype=np.int64))
    return np.searchsorted(laws.start, entries, side="right") - 1


def _scale(laws: LawTable) -> list[int] | None:
    """If the screen of the mean losses is exact: its largest entry in size, and its common denominator."""
    values, error = laws.loss_screen
    return None if error else [int(np.abs(values).max()), math.lcm(*set(laws.mean_losses.bottoms))]
