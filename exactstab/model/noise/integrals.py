"""The probability of a tree of comparisons, by passing functions from its leaves to its root.

Each function is piecewise a sum of c x**k exp(a x), or for integers of c x**k a**x. Such sums are closed under
products, shifts, and integration or summation, so nothing is cut off or rounded.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import comb
from typing import Any, NamedTuple

from exactstab.exact.reals import Number, exp, power, ratio
from exactstab.exact.reals.expanding import sum_of, times
from exactstab.model.noise.values import NoiseKind

Interval = tuple[Any, Any]
"""A closed one. None is an end at infinity."""
Piece = dict[tuple[int, Number], Number]
"""For each (k, a), its c."""
PieceTerm = tuple[tuple[int, Number], Number]

_HALF = Fraction(1, 2)
_REMEMBERED = 20_000
_exp = lru_cache(maxsize=_REMEMBERED)(exp)


class Piecewise(NamedTuple):
    """Piece i holds where cuts[i - 1] < x <= cuts[i]."""

    cuts: list[Any]
    pieces: list[Piece]


class Subtree(NamedTuple):
    """A draw x within an interval. For each (slope, interval, y) below it, y + slope * x is within that interval."""

    family: NoiseKind
    decay: Number | None
    within: Interval
    below: tuple[tuple[Number, Interval, Subtree], ...]


def _gather(terms: Iterable[PieceTerm]) -> Piece:
    parts: dict[tuple[int, Number], list[Number]] = {}
    for key, c in terms:
        parts.setdefault(key, []).append(c)
    sums = ((key, sum_of(cs)) for key, cs in parts.items())
    return {key: c for key, c in sums if not isinstance(c, int | Fraction) or c}


def _minus(f: Piece, g: Piece) -> Piece:
    return _gather([*f.items(), *((key, -c) for key, c in g.items())])


def _pointwise(operation: Callable[[Piece, Piece], Piece], f: Piecewise, g: Piecewise) -> Piecewise:
    cuts = sorted(dict.fromkeys([*f.cuts, *g.cuts]))
    pairs = [(f.pieces[bisect_left(f.cuts, x)], g.pieces[bisect_left(g.cuts, x)]) for x in cuts]
    return Piecewise(cuts, [operation(*pair) for pair in [*pairs, (f.pieces[-1], g.pieces[-1])]])


class _Calculus(ABC):
    flat: int
    """The a of a polynomial."""
    step: int
    """How far below its lower end an interval begins."""

    @abstractmethod
    def joined(self, a: Number, b: Number) -> Number:
        """The a of a product."""

    @abstractmethod
    def stretched(self, a: Number, slope: Number) -> Number:
        """The a of x -> f(slope * x)."""

    @abstractmethod
    def growth(self, a: Number, x: Number) -> Number: ...

    @abstractmethod
    def primitive(self, k: int, a: Number) -> Iterator[tuple[int, Number]]:
        """The powers and coefficients, with the same a, of a function whose derivative or difference is the term."""

    def constant(self, c: Number) -> Piece:
        return _gather([((0, self.flat), c)])

    def product(self, f: Piece, g: Piece) -> Piece:
        return _gather(((k + j, self.joined(a, b)), times(c, d)) for (k, a), c in f.items() for (j, b), d in g.items())

    def at(self, f: Piece, x: Any) -> Number:
        return sum_of([times(c, times(x**k, self.growth(a, x))) for (k, a), c in f.items()])

    def cumulative(self, f: Piecewise) -> Piecewise:
        """A density is a factor of f, so the first piece's primitive is 0 at minus infinity."""
        pieces = [
            _gather(((j, a), times(c, d)) for (k, a), c in piece.items() for j, d in self.primitive(k, a))
            for piece in f.pieces
        ]
        for i, x in enumerate(f.cuts):
            pieces[i + 1] = _minus(pieces[i + 1], self.constant(self.at(_minus(pieces[i + 1], pieces[i]), x)))
        return Piecewise(f.cuts, pieces)

    def moved(self, f: Piecewise, slope: Any, shift: Any) -> Piecewise:
        """x -> f(slope * x + shift), for a cumulative f. Its pieces agree at the cuts, so they may be turned round."""
        pieces = [
            _gather(
                (
                    (j, self.stretched(a, slope)),
                    times(c, times(comb(k, j) * slope**j * shift ** (k - j), self.growth(a, shift))),
                )
                for (k, a), c in piece.items()
                for j in range(k + 1)
            )
            for piece in f.pieces
        ]
        way = 1 if slope > 0 else -1
        return Piecewise([ratio(x - shift, slope) for x in f.cuts[::way]], pieces[::way])

    def total(self, cumulative: Piecewise) -> Number:
        """Every other term of the last piece decays."""
        return cumulative.pieces[-1].get((0, self.flat), 0)


class _Integration(_Calculus):
    flat = step = 0

    def joined(self, a: Number, b: Number) -> Number:
        return a + b

    def stretched(self, a: Number, slope: Number) -> Number:
        return a * slope

    def growth(self, a: Number, x: Number) -> Number:
        return _exp(a * x) if a and x else 1

    def primitive(self, k: int, a: Number) -> Iterator[tuple[int, Number]]:
        if not a:
            yield k + 1, Fraction(1, k + 1)
            return
        c = inverse = ratio(1, a)
        for j in range(k, -1, -1):
            yield j, c
            c = times(c, -j * inverse)


class _Summation(_Calculus):
    flat = step = 1

    def joined(self, a: Number, b: Number) -> Number:
        return times(a, b)

    def stretched(self, a: Number, slope: Number) -> Number:
        return power(a, slope)

    def growth(self, a: Number, x: Number) -> Number:
        return power(a, x)

    def primitive(self, k: int, a: Number) -> Iterator[tuple[int, Number]]:
        """Solves P(x) - P(x - 1) / a = x**k, from the highest power down."""
        found: dict[int, Number] = {}
        back = ratio(1, a)
        for j in range(k, -1, -1):
            rest = sum_of([times(c, back * (comb(i, j) * (-1) ** (i - j))) for i, c in found.items()]) + (j == k)
            if a == 1:
                found[j + 1] = ratio(rest, j + 1)
            else:  # Either way the divisor is 1 less a number below 1, so that equal divisors have one formula.
                found[j] = times(rest, ratio(1, 1 - back) if a > 1 else ratio(-a, 1 - a))
        yield from found.items()


_INTEGRATION, _SUMMATION = _Integration(), _Summation()


def _calculus(tree: Subtree) -> _Calculus:
    return _INTEGRATION if tree.decay is None else _SUMMATION


def _density(family: NoiseKind, r: Any) -> Piecewise:
    if family == "uniform":
        return Piecewise([0, 1], [{}, {(0, 0): 1}, {}])
    if family == "exponential":
        return Piecewise([0], [{}, {(0, -1): 1}])
    if family == "laplace":
        return Piecewise([0], [{(0, 1): _HALF}, {(0, -1): _HALF}])
    if family == "geometric":
        return Piecewise([0], [{}, {(0, r): ratio(1 - r, r)}])
    peak = ratio(1 - r, 1 + r)
    return Piecewise([0], [{(0, ratio(1, r)): peak}, {(0, r): peak}])


@lru_cache(maxsize=_REMEMBERED)
def _joint(tree: Subtree) -> Piecewise:
    """The density of the root, times the chance that every comparison in the tree holds."""
    calculus, (low, high) = _calculus(tree), tree.within
    if tree.below:
        return _pointwise(calculus.product, _joint(tree._replace(below=tree.below[:-1])), _message(*tree.below[-1]))
    cuts = ([] if low is None else [low - calculus.step]) + ([] if high is None else [high])
    pieces = [Piece()] * (low is not None) + [calculus.constant(1)] + [Piece()] * (high is not None)
    return _pointwise(calculus.product, _density(tree.family, tree.decay), Piecewise(cuts, pieces))


@lru_cache(maxsize=_REMEMBERED)
def _message(slope: Number, within: Interval, tree: Subtree) -> Piecewise:
    """As a function of x: the chance that the tree holds, and that its root plus slope * x is within the interval."""
    calculus, (low, high) = _calculus(tree), within
    f = calculus.cumulative(_joint(tree))
    upper = Piecewise([], [calculus.constant(calculus.total(f))]) if high is None else calculus.moved(f, -slope, high)
    return upper if low is None else _pointwise(_minus, upper, calculus.moved(f, -slope, low - calculus.step))


@lru_cache(maxsize=_REMEMBERED)
def chance_of(tree: Subtree) -> Number:
    calculus = _calculus(tree)
    return calculus.total(calculus.cumulative(_joint(tree)))
