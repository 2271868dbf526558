"""The distinct laws of a learner as arrays: integer weights with a total each, and their mean losses."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from exactstab.engine.arrays import SAFE, Array, narrowed, objects
from exactstab.errors import Undecided
from exactstab.exact.reals import Number, Real, approximate, ratio, total
from exactstab.running.outputs import Outputs


class Ratios(NamedTuple):
    """A matrix of exact numbers, as numerators with one denominator a row."""

    tops: Array
    bottoms: Array

    def at(self, row: int, column: int) -> Number:
        return ratio(self.tops[row, column], self.bottoms[row])


class Screen(NamedTuple):
    """A positive multiple of a matrix in machine numbers, a row for each column, each entry within `error`."""

    values: Array
    error: float


class LawTable:
    """Law k has the entries `start[k]` to `start[k] + size[k]` of `hypothesis` and `weight`."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs, self.hypotheses, self.laws = outputs, outputs.hypotheses, outputs.laws
        supports, weights = [law.hypotheses for law in self.laws], [law.weights for law in self.laws]
        self.size = np.fromiter(map(len, supports), np.int64)
        self.start = np.cumsum(self.size) - self.size
        self.hypothesis = np.fromiter(chain.from_iterable(supports), np.int64)
        self.weight = objects(chain.from_iterable(weights))
        self.total = objects(map(sum, weights))

    def __len__(self) -> int:
        return len(self.laws)

    @cached_property
    def losses(self) -> Ratios:
        """A row a hypothesis, a column a point."""
        tops = objects(chain.from_iterable(h.losses for h in self.hypotheses)).reshape(len(self.hypotheses), -1)
        return Ratios(tops, objects(h.scale for h in self.hypotheses))

    @cached_property
    def irrational(self) -> bool:
        """Whether a weight is. A formula is slow to build, so the rows of `mean_losses` are then made one by one."""
        return Real in set(map(type, self.weight))

    def has_reals(self) -> bool:
        """Whether a weight or a loss is irrational."""
        return self.irrational or any(isinstance(x, Real) for h in self.hypotheses for x in h.losses)

    def _averaged(self, columns: Iterable[Array]) -> Ratios:
        """The mean under each law of columns with a number an entry, each on the scale of its hypothesis."""
        scales = self.losses.bottoms[self.hypothesis]
        common, shares = scales[self.start], self.weight
        if len(set(self.losses.bottoms)) > 1:
            common = np.lcm.reduceat(scales, self.start)
            shares = shares * (np.repeat(common, self.size) // scales)
        sums = [np.add.reduceat(shares * column, self.start) for column in columns]
        return Ratios(np.stack(sums, axis=1), self.total * common)

    @cached_property
    def mean_losses(self) -> Ratios:
        """l(S, z): a row a law, a column a point."""
        if len(self.hypothesis) == len(self):
            return Ratios(self.losses.tops[self.hypothesis], self.losses.bottoms[self.hypothesis])
        return self._averaged(column[self.hypothesis] for column in self.losses.tops.T)

    def mean_loss(self, law: int, z: int) -> Number:
        if not self.irrational:
            return self.mean_losses.at(law, z)
        pairs = [(self.hypotheses[h], weight) for h, weight in zip(*self.laws[law], strict=True)]
        common = math.lcm(*(h.scale for h, _ in pairs))
        return ratio(total(w * (common // h.scale) * h.losses[z] for h, w in pairs), self.total[law] * common)

    def summed_losses(self, factors: Array) -> tuple[Array, Array]:
        """By law, the sum over z of its factor times l(S, z), as top and bottom. Real weights come in last."""
        if not self.irrational:
            return (self.mean_losses.tops * factors).sum(axis=1), self.mean_losses.bottoms
        columns = zip(self.losses.tops.T, factors.T, strict=True)
        by_entry = reduce(np.add, (x[self.hypothesis] * np.repeat(k, self.size) for x, k in columns))
        tops, bottoms = self._averaged([by_entry])
        return tops[:, 0], bottoms

    @cached_property
    def hypothesis_screen(self) -> Screen:
        return screen(self.losses)

    @cached_property
    def loss_screen(self) -> Screen:
        if not self.irrational or self.chances is None:
            return screen(self.mean_losses)
        (losses, error), chances = self.hypothesis_screen, self.chances[0]
        largest = float(np.abs(losses).max()) or 1.0
        with np.errstate(under="ignore"):
            means = [np.add.reduceat(row[self.hypothesis] / largest * chances, self.start) for row in losses]
        # The terms' sizes sum to at most 1. Each errs by a relative 2**-49 besides its loss, and an addition by 2**-53.
        return Screen(np.stack(means), 2 * error / largest + (int(self.size.max()) + 16) * 2.0**-52)

    @cached_property
    def chances(self) -> tuple[Array, Array] | None:
        """Each entry's probability within a relative 2**-50, and its log2, which cannot underflow. None if unknown."""
        parts = _quotients(self.weight, self.total, np.repeat(np.arange(len(self), dtype=np.int64), self.size))
        if parts is None:
            return None
        with np.errstate(under="ignore"):
            return np.ldexp(parts[0], np.maximum(parts[1], -2000)), np.log2(parts[0]) + parts[1]

    @cached_property
    def _keys(self) -> Array:
        keys: Array = (
            np.repeat(np.arange(len(self), dtype=np.int64), self.size) * len(self.hypotheses) + self.hypothesis
        )
        return keys

    def entry_of(self, laws: Array, hypotheses: Array) -> Array:
        """The entry of each hypothesis in each law, or -1 where the law never gives it."""
        keys: Array = laws * len(self.hypotheses) + hypotheses
        if len(self.hypothesis) == len(self) * len(self.hypotheses):  # Every law gives every hypothesis.
            return keys
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, places, -1)


def _split(values: Array) -> tuple[Array, Array]:
    """Floats f and whole e with f * 2**e within a relative 2**-52 of each value."""
    if set(map(type, values.flat)) <= {int}:
        try:
            fractions, exponents = np.frexp(values.astype(float))  # Python rounds an int to the nearest float.
            return fractions, exponents.astype(np.int64)
        except OverflowError:
            pass
    parts = [approximate(x) for x in values.flat]
    fractions, exponents = np.array([f for f, _ in parts], float), narrowed(objects(e for _, e in parts))
    return fractions.reshape(values.shape), exponents.reshape(values.shape)


def _quotients(tops: Array, bottoms: Array, rows: Array) -> tuple[Array, Array] | None:
    try:
        (top, top_exponent), (bottom, bottom_exponent) = _split(tops), _split(bottoms)
    except (Undecided, OverflowError):
        return None
    exponents = top_exponent - bottom_exponent[rows]
    return None if exponents.dtype == object else (top / bottom[rows], exponents)


def _common_multiple(values: Iterable[Number]) -> int | None:
    common = 1
    for value in set(values):
        if type(value) is not int or (common := math.lcm(common, value)) >= SAFE:
            return None
    return common


def on_one_scale(matrix: Ratios, headroom: int) -> tuple[Array, int]:
    """The matrix times a scale, and that scale: whole numbers if one is short, and else the numbers themselves."""
    if (common := _common_multiple(matrix.bottoms)) is None:
        return np.asarray(np.frompyfunc(ratio, 2, 1)(matrix.tops, matrix.bottoms[:, None])), 1
    return narrowed(matrix.tops * (common // matrix.bottoms)[:, None], headroom), common


def screen(matrix: Ratios) -> Screen:
    """Exact int64 over a common denominator where that fits. Else floats, scaled so that the largest is about 1."""
    if (common := _common_multiple(matrix.bottoms)) is not None:
        values = narrowed(matrix.tops * (common // matrix.bottoms)[:, None])
        if values.dtype != object:
            return Screen(np.ascontiguousarray(values.T), 0)
    parts = _quotients(matrix.tops, matrix.bottoms, np.arange(len(matrix.bottoms), dtype=np.int64)[:, None])
    if parts is None:
        return Screen(np.zeros(matrix.tops.T.shape), math.inf)
    fractions, exponents = parts
    largest = exponents[fractions != 0].max() if fractions.any() else 0
    with np.errstate(under="ignore"):
        values = np.ldexp(fractions, np.clip(exponents - largest, -2000, 0))
    # An entry is at most 4 in size and within a relative 2**-50; an underflow loses under 2**-1000.
    return Screen(np.ascontiguousarray(values.T), 2.0**-47)
