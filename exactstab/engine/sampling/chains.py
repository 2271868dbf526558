"""`iterate`: the weight of each state on all count vectors at once. It knows states and points by their numbers.

Sampled, a step multiplies a weight by the count of its point. Shuffled, every arrangement of a count vector is equally
likely, so a pass counts the arrangements that lead from state to state. Those of u + z that end in z are those of u,
so all datasets share one walk up the lattice of count vectors. A partial pass is a whole one whose last steps do
nothing. A step is asked for only where some dataset takes it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, reduce
from itertools import starmap
from operator import add
from typing import NamedTuple

import numpy as np

from exactstab.engine.arrays import Array
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.form import Context
from exactstab.errors import TooLarge
from exactstab.exact.reals import Number, Real
from exactstab.limits import Limits, what_fits
from exactstab.messages import count_text
from exactstab.model.iterate import MERGE_STATES, Iterate
from exactstab.model.online import Chances
from exactstab.running.growth import admit_memory

Advance = Callable[[int, int, int], Chances]
"""From a state, a point and t, to the law of the next state."""

StateWeights = dict[tuple[int, int], Array]
"""By the state in which the pass began and the present one: a weight for each count vector."""

_A_MOVE = 100
"""The runs of a quick learner that a move costs, apart from its arithmetic."""
_SUMS_A_RUN = 2
_MANY_STATES, _DOUBLINGS, _MOST_GROWTH = 1000, 3, 4
"""So many states, which nearly doubled in each of so many steps, are taken to grow by this much more.

A grid may stop them at once, so the factor is small: even then, what it refuses would take a quarter of the limit.
"""


class Arrows(NamedTuple):
    """Drawing one point takes the count vectors at `sources` to those at `targets`."""

    sources: Array
    targets: Array
    ways: Array | None = None
    """Where a draw leaves each vector as it is: in how many ways, for all of them."""

    def carry(self, weights: Array, size: int) -> Array:
        if self.ways is not None:
            return np.asarray(weights * self.ways)
        moved = np.zeros(size, object)
        moved[self.targets] = weights[self.sources]
        return moved


def scaled(weights: Array, factor: Number) -> Array:
    return weights if type(factor) is int and factor == 1 else weights * np.array(factor, object)


def admit_chain(learner: Iterate, space: CountsSpace, limits: Limits) -> None:
    """Refuse what would be too much even with a single state."""

    def fits(n: int) -> bool:
        lattice = CountsSpace(space.m + learner.shuffled, n).count
        rounds = -(-learner.steps // max(1, n)) if learner.shuffled else learner.steps
        work = space.m * (lattice * rounds // _SUMS_A_RUN + _A_MOVE * learner.steps)
        return work <= limits.datasets and 40 * space.m * lattice <= limits.table_bytes

    if not fits(space.n):
        raise TooLarge(
            f"At n = {space.n:,}, {learner.steps:,} steps on {count_text(space.count)} datasets are past the limit on "
            f"runs or on megabytes. {limits.how_to_raise('datasets')} {limits.how_to_raise('table_mb')} "
            f"{what_fits(fits, space.n)} Fewer steps or a smaller domain reach further."
        )


class Chain:
    def __init__(self, learner: Iterate, vectors: Array, advance: Advance, context: Context) -> None:
        self.steps, self.shuffled, self.vectors, self.advance = learner.steps, learner.shuffled, vectors, advance
        self.limits, self.progress, self.n = context.limits, context.progress, int(vectors[0].sum())
        self.work = self.moves = 0
        self._bits, self._states, self._doublings = 0.0, 1, 0

    def final(self, start: Chances) -> dict[int, Array]:
        """For each last state, its weight on each count vector. A vector's weights are proportional to its law."""
        size = len(self.vectors)
        weights: StateWeights = {(0, state): np.full(size, p, object) for state, p in _whole([start])[0].items()}
        if self.shuffled and self.steps:
            lattice = _lattice(self.vectors)
            for done in range(0, self.steps, self.n):
                weights = self._pass(weights, lattice, done)
        elif self.steps:
            rows = map(np.flatnonzero, self.vectors.T)
            arrows = [Arrows(r, r, self.vectors[:, z].astype(object)) for z, r in enumerate(rows)]
            for t in range(1, self.steps + 1):
                weights = self._step(weights, {0: arrows}, size, t)
        return {state: vector for (_, state), vector in weights.items()}

    def _pass(self, before: StateWeights, lattice: list[tuple[int, list[Arrows]]], done: int) -> StateWeights:
        wanted = {state: _below(lattice, vector.astype(bool)) for (_, state), vector in before.items()}
        weights: StateWeights = {(state, state): np.ones(1, object) for state in wanted}
        for j, (size, arrows) in enumerate(lattice):
            useful = {origin: [_into(arrow, masks[j]) for arrow in arrows] for origin, masks in wanted.items()}
            weights = self._step(weights, useful, size, done + j + 1)
        after: StateWeights = {}
        for (origin, state), vector in weights.items():
            after[0, state] = after.get((0, state), 0) + before[0, origin] * vector
        return after

    def _step(self, weights: StateWeights, arrows: dict[int, list[Arrows]], size: int, t: int) -> StateWeights:
        self._admit(weights, size, t)
        live = {key: vector.astype(bool) for key, vector in weights.items()}
        taken = [(key, z) for key in weights for z, a in enumerate(arrows[key[0]]) if live[key][a.sources].any()]
        advance = cache(lambda state, z: self.advance(state, z, t) if t <= self.steps else Chances({state: 1}))
        laws = _whole([advance(state, z) for (_, state), z in taken])
        keys = {(origin, state): None for ((origin, _), _), law in zip(taken, laws, strict=True) for state in law}
        self._bits += math.log2(self.vectors.shape[1] if self.shuffled else self.n)
        held = (len(keys) + len(weights)) * (400 + size * (40 + self._bits / 8))
        shown = min(t, self.steps)  # A shuffled pass runs to its end, even after the last step.
        admit_memory(f"The weights of {len(keys):,} states at step {shown:,}", held, self.limits, MERGE_STATES)
        arriving = defaultdict[tuple[int, int, int], list[tuple[Array, Number]]](list)
        for (key, z), law in zip(taken, laws, strict=True):
            for state, p in law.items():
                arriving[key[0], state, z].append((weights[key], p))
        after: StateWeights = {}
        for (origin, state, z), parts in arriving.items():
            moved = arrows[origin][z].carry(reduce(add, starmap(scaled, parts)), size)
            after[origin, state] = after[origin, state] + moved if (origin, state) in after else moved
        self.moves += sum(map(len, laws))
        self.progress("Walking the states", shown, self.steps)
        return after

    def _admit(self, weights: StateWeights, size: int, t: int) -> None:
        """The steps to come are taken to cost as much as this one, unless the states hardly merge."""
        states, left = len({state for _, state in weights}), max(0, self.steps - t)
        growth, self._states = states / self._states, states
        self._doublings = self._doublings + 1 if growth > 1.8 else 0
        rising = states >= _MANY_STATES and self._doublings >= _DOUBLINGS
        work = len(weights) * self.vectors.shape[1] * (_A_MOVE + size // _SUMS_A_RUN)
        self.work += work
        ahead = min(growth, _MOST_GROWTH) + (left - 1) * _MOST_GROWTH if rising and left else left
        if (total := self.work + int(work * ahead)) > self.limits.datasets:
            smaller = "Or lower n." if size // _SUMS_A_RUN > _A_MOVE and not rising else "Or take fewer steps."
            raise TooLarge(
                f"At step {min(t, self.steps):,} of {self.steps:,} there are {states:,} states, on "
                f"{count_text(len(self.vectors))} datasets, so {'at this growth ' * rising}the walk would count as "
                f"{count_text(total)} runs or more. {self.limits.how_to_raise('datasets')} {MERGE_STATES} {smaller}"
            )


def _whole(laws: list[Chances]) -> list[Chances]:
    """All times one number, so that no fraction is left."""
    scale = math.lcm(*{p.denominator for law in laws for p in law.values() if not isinstance(p, Real)})
    if scale == 1:
        return laws
    return [{s: p * scale if isinstance(p, Real) else int(p * scale) for s, p in law.items()} for law in laws]


def _lattice(vectors: Array) -> list[tuple[int, list[Arrows]]]:
    """For j = 1..n: how many count vectors of j points lie below the given ones, and the arrows into them."""
    layers, m = [], vectors.shape[1]
    space = CountsSpace(m, int(vectors[0].sum()))
    for _ in range(space.n):
        targets = [np.flatnonzero(column) for column in vectors.T]
        ranks = [space.ranks(vectors[rows] - (np.arange(m, dtype=np.int64) == z)) for z, rows in enumerate(targets)]
        lower = np.unique(np.concatenate(ranks))
        layers.append((len(vectors), [Arrows(lower.searchsorted(r), t) for r, t in zip(ranks, targets, strict=True)]))
        space = CountsSpace(m, space.n - 1)
        vectors = space.vectors(lower)
    return layers[::-1]


def _below(lattice: list[tuple[int, list[Arrows]]], top: Array) -> list[Array]:
    """For each layer, which of its count vectors lie below those that are marked in the last."""
    masks = [top]
    for (_, arrows), (size, _) in zip(lattice[:0:-1], lattice[-2::-1], strict=True):
        masks.append(_marked(size, (arrow.sources[masks[-1][arrow.targets]] for arrow in arrows)))
    return masks[::-1]


def _marked(size: int, places: Iterable[Array]) -> Array:
    mask = np.zeros(size, bool)
    mask[np.concatenate(list(places))] = True
    return mask


def _into(arrow: Arrows, wanted: Array) -> Arrows:
    kept = wanted[arrow.targets]
    return Arrows(arrow.sources[kept], arrow.targets[kept])
