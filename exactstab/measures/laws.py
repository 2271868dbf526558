"""Maxima over the output laws of neighbours: screen the distinct pairs in floats, then decide the rest exactly."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from exactstab.engine.arrays import Array, ranges
from exactstab.engine.cliques import distinct_pairs
from exactstab.engine.form import Cliques, Form
from exactstab.engine.laws import LawTable
from exactstab.exact.reals import Number, Real, sqrt
from exactstab.exact.values import INF, Bounds, Extended, best_enclosed, best_of, near_best
from exactstab.measures.spots import Spot, witness_at
from exactstab.model.applicability import as_vectors
from exactstab.model.continuous import Continuous, Independent
from exactstab.model.neighbors import Relation
from exactstab.model.shifts import Shift, distance_between, shift_between
from exactstab.model.witnesses import Finding

_REMEMBERED = 200_000


def absent(q: Number) -> bool:
    """Whether a weight stands for a hypothesis that the law never gives. It asks for no proof about a real."""
    return type(q) is int and q == 0


class Aligned(NamedTuple):
    """One pair, exactly: on the first law's support, p / p_total against q / q_total. An absent q is 0."""

    p: tuple[Number, ...]
    q: tuple[Number, ...]
    p_total: Number
    q_total: Number

    @property
    def irrational(self) -> bool:
        return Real in map(type, (*self.p, *self.q))

    def unordered(self) -> Hashable:
        """All that a divergence depends on. A symmetric learner gives the same weights in many orders."""
        return frozenset(Counter(zip(self.p, self.q, strict=True)).items()), self.p_total, self.q_total

    def cross(self) -> list[tuple[Number, Number]]:
        """Both probabilities over the one denominator p_total * q_total. An absent q stays the int 0."""
        return [(p * self.q_total, 0 if absent(q) else q * self.p_total) for p, q in zip(self.p, self.q, strict=True)]


class Batch(NamedTuple):
    """Many pairs in floats, end to end: pair i begins at `starts[i]`. An absent q is 0, with the logarithm -inf."""

    p: Array
    q: Array
    log_p: Array
    log_q: Array
    starts: Array
    widest: int
    magnitude: float
    """At least 1, and at least the size of every finite logarithm."""


class Divergence(ABC):
    symmetric = False
    ceiling: Extended = INF

    @abstractmethod
    def exact(self, pair: Aligned) -> Extended: ...

    @abstractmethod
    def closed_form(self, shift: Shift) -> Extended | Bounds:
        """For two continuous outputs."""

    def bounds(self, batch: Batch) -> tuple[Array, Array] | None:
        """Bounds on a rising function of the divergence that is at most 0 only where it takes its least value."""
        return None

    def event(self, pair: Aligned, value: Extended) -> list[int] | None:
        """The places in the first law's support that show the value."""
        return None


def _align(table: LawTable, first: int, second: int) -> Aligned:
    law, other = table.laws[first], dict(zip(*table.laws[second], strict=True))
    return Aligned(
        law.weights, tuple([other.get(h, 0) for h in law.hypotheses]), table.total[first], table.total[second]
    )


def _batch(table: LawTable, first: Array, second: Array) -> Batch | None:
    if table.chances is None:
        return None
    chances, logs = table.chances
    sizes = table.size[first]
    entries, starts = ranges(table.start[first], sizes)
    others = table.entry_of(np.repeat(second, sizes), table.hypothesis[entries])
    q, log_q = np.where(others < 0, 0, chances[others]), np.where(others < 0, -math.inf, logs[others])
    magnitude = 1 + max(np.abs(logs[entries]).max(), np.abs(logs[others]).max())
    return Batch(chances[entries], q, logs[entries], log_q, starts, int(sizes.max()), float(magnitude))


def _with_first(blocks: Iterable[Cliques]) -> tuple[list[Spot], Iterator[Cliques]]:
    """The very first pair, which is the witness if no pair differs; and the blocks, none of them used up."""
    rest = (block for block in blocks if len(block.ids) > 1)
    first = next(rest, None)
    return ([], rest) if first is None else ([Spot(first, 0, 0, 1)], chain([first], rest))


def _survivors(blocks: Iterable[Cliques], divergence: Divergence | None = None) -> Iterator[Spot]:
    """The pairs that may attain the maximum. With no divergence, each distinct pair once."""
    first, blocks = _with_first(blocks)
    yield from first
    floor = 0.0
    for block, columns, a, b in distinct_pairs(blocks):
        kept: Array | slice = slice(None)
        if divergence is not None:
            if not divergence.symmetric:
                columns, a, b = np.tile(columns, 2), np.concatenate([a, b]), np.concatenate([b, a])
            batch = _batch(block.laws, block.ids[a, columns].astype(np.int64), block.ids[b, columns].astype(np.int64))
            with np.errstate(under="ignore"):
                bounds = batch and divergence.bounds(batch)
            if bounds:
                floor = max(floor, float(bounds[0].max()))
                kept = np.flatnonzero(~((bounds[1] < floor) | (bounds[1] <= 0)))
        for column, row_a, row_b in zip(columns[kept].tolist(), a[kept].tolist(), b[kept].tolist(), strict=True):
            yield Spot(block, column, row_a, row_b)


def _candidates(blocks: Iterable[Cliques], divergence: Divergence) -> Iterator[tuple[Extended, Spot]]:
    decided: set[Hashable] = set()
    for spot in _survivors(blocks, divergence):
        pair = _align(spot.block.laws, *spot.laws())
        if (key := pair.unordered() if pair.irrational else pair) not in decided:
            if len(decided) < _REMEMBERED:
                decided.add(key)
            yield divergence.exact(pair), spot


def worst_pair(blocks: Iterable[Cliques], divergence: Divergence) -> tuple[Extended, Spot | None]:
    return best_of(_candidates(blocks, divergence), divergence.ceiling)


def leading_pairs(blocks: list[Cliques], divergence: Divergence) -> list[Spot]:
    """The pairs that may have a part in a symmetric divergence's maximum, if these are columns of a larger table."""
    if blocks[0].laws.irrational:
        return near_best(_candidates(blocks, divergence), divergence.ceiling)
    return [spot] if (spot := worst_pair(blocks, divergence)[1]) else []


def worst_divergence(form: Form, relation: Relation, divergence: Divergence) -> Finding:
    some = form.tables(relation)[0]
    if isinstance(alone := some.hypotheses[0].shown, Continuous):
        return _worst_shift(form, relation, divergence, alone)
    value, spot = worst_pair(form.law_cliques(relation), divergence)
    if spot is None:  # A domain of one point: a dataset is its own only neighbour.
        return Finding(divergence.exact(_align(some, 0, 0)))
    table, (first, second) = spot.block.laws, spot.laws()
    places = divergence.event(_align(table, first, second), value)
    event = None if places is None else [table.hypotheses[table.laws[first].hypotheses[i]].shown for i in places]
    return Finding(value, witness_at(form, spot, event=event))


def _certain(spot: Spot) -> tuple[int, int]:
    """The two hypotheses of a pair of laws that have one each."""
    first, second = (spot.block.laws.laws[law].hypotheses[0] for law in spot.laws())
    return first, second


def _worst_shift(form: Form, relation: Relation, divergence: Divergence, alone: Continuous) -> Finding:
    """On the line, the furthest pair is the worst. Vectors have no such order, so each distinct shift is measured."""

    def outputs(spot: Spot) -> list[Any]:
        return [spot.block.laws.hypotheses[h].shown for h in _certain(spot)]

    spots: Iterable[Spot] = _survivors(form.law_cliques(relation))
    if not any(isinstance(h.shown, Independent) for table in form.tables(relation) for h in table.hypotheses):
        _, furthest = best_of((distance_between(*outputs(spot)), spot) for spot in spots)
        spots = [] if furthest is None else [furthest]
    shifts: dict[Shift, Spot] = {}
    for each in spots:
        shifts.setdefault(shift_between(*outputs(each)), each)
    value, spot = best_enclosed([(divergence.closed_form(shift), spot) for shift, spot in shifts.items()])
    if spot is None:
        return Finding(divergence.closed_form(shift_between(alone, alone)))
    return Finding(value, witness_at(form, spot))


def argument_stability(form: Form, relation: Relation) -> Finding:
    (table,) = form.tables(relation)
    vectors = as_vectors(
        (h.shown for h in table.hypotheses),
        deterministic=len(table.hypothesis) == len(table),
        identified=form.problem.identify is not None,
    )

    def squared(spot: Spot) -> Number:
        first, second = _certain(spot)
        return sum((x - y) * (x - y) for x, y in zip(vectors[first], vectors[second], strict=True) if x is not y)

    value, spot = best_of((squared(spot), spot) for spot in _survivors(form.law_cliques(relation)))
    return Finding(Fraction(0)) if spot is None else Finding(sqrt(value), witness_at(form, spot))
