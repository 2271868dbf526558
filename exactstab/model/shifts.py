"""The closed forms of the divergences between two continuous outputs whose coordinates agree in family and scale.

`beta` and `delta` are exact, but undecided past about 10 distinct distances of Laplace coordinates, or 58 equal ones.
`ratio_at(d)` is exact where one Laplace coordinate moves, and else an enclosure of about 30 digits. Where both families
move, `beta` and `delta` are undefined, and so is `ratio_at(d)` unless d is 0 or 1.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from exactstab.errors import Undecided, Undefined
from exactstab.exact.reals import (
    Number,
    Phi,
    enclose,
    exp,
    formula,
    log,
    magnitude,
    maximum,
    power,
    ratio,
    sign,
    sqrt,
    total,
)
from exactstab.exact.values import INF, Bounds, Extended
from exactstab.model.continuous import CUT_HINT, Continuous, Independent, LocationScale, Normal

_MOST_STEPS = 200_000
_LARGEST_LOG = 2**14
_STEP = Fraction(1, 2**120)


class Shift(ABC):
    """Two continuous outputs, as far as a divergence can tell. None depends on which of the two comes first."""

    @abstractmethod
    def hockey_stick(self, r: Number) -> Number: ...

    @abstractmethod
    def largest_ratio(self) -> Extended: ...

    def least_ratio(self, d: Number) -> Extended | Bounds:
        if d == 0:
            return self.largest_ratio()
        return 1 if d == 1 or d >= self.hockey_stick(1) else _enclosed_ratio(self, d)

    @abstractmethod
    def renyi(self, alpha: Number) -> Extended: ...

    def hellinger(self) -> Number:
        return 1 if isinstance(half := self.renyi(Fraction(1, 2)), float) else 1 - exp(ratio(half, -2))


@lru_cache(maxsize=1024)
def _enclosed_ratio(shift: Shift, d: Number) -> Bounds:
    """delta falls through d just once. Bisect the logarithm of r, and leave room for a checker's own enclosure."""
    low, high = Fraction(0), Fraction(1)
    while shift.hockey_stick(exp(high)) > d:
        low, high = high, 2 * high
        if high > _LARGEST_LOG:
            raise Undecided(f"ratio_at({formula(d)}) is above exp({_LARGEST_LOG:,}), too long to write. Use delta(r).")
    while high - low > _STEP:
        middle = (low + high) / 2
        low, high = (middle, high) if shift.hockey_stick(exp(middle)) > d else (low, middle)
    return Bounds(max(Fraction(1), enclose(exp(low - _STEP))[0]), enclose(exp(high + _STEP))[1])


@dataclass(frozen=True)
class _NoShift(Shift):
    def hockey_stick(self, r: Number) -> Number:
        return maximum([0, 1 - r])

    def largest_ratio(self) -> Extended:
        return 1

    def least_ratio(self, d: Number) -> Extended:
        return 1

    def renyi(self, alpha: Number) -> Number:
        return 0


@dataclass(frozen=True)
class _Apart(Shift):
    """The two differ in their shape or in a plain number, so no output can come from both."""

    def hockey_stick(self, r: Number) -> Number:
        return 1

    def largest_ratio(self) -> Extended:
        return INF

    def least_ratio(self, d: Number) -> Extended:
        return 1 if d == 1 else INF

    def renyi(self, alpha: Number) -> Extended:
        return INF


@dataclass(frozen=True)
class _NormalShift(Shift):
    """Two laws of scale 1 whose means are `distance` apart. A vector is turned so that one coordinate moves."""

    distance: Number

    def hockey_stick(self, r: Number) -> Number:
        """The densities are in the ratio r at one point, so the worst event is a half-line."""
        if sign(r) == 0:
            return 1
        half, point = ratio(self.distance, 2), ratio(log(r), self.distance)
        return Phi(half - point) - r * Phi(-half - point)

    def largest_ratio(self) -> Extended:
        return INF

    def renyi(self, alpha: Number) -> Number:
        return ratio(alpha * self.distance * self.distance, 2)


@dataclass(frozen=True)
class _LaplaceShift(Shift):
    distance: Number

    def hockey_stick(self, r: Number) -> Number:
        if sign(r) == 0 or log(r) <= -self.distance:
            return 1 - r
        return maximum([0, 1 - r, 1 - exp(ratio(log(r) - self.distance, 2))])

    def largest_ratio(self) -> Extended:
        return exp(self.distance)

    def least_ratio(self, d: Number) -> Extended:
        return maximum([1, exp(self.distance) * (1 - d) * (1 - d)])

    def renyi(self, alpha: Number) -> Number:
        shift = self.distance
        if alpha == 1:
            return shift + exp(-shift) - 1
        if alpha == Fraction(1, 2):
            return shift - 2 * log(1 + ratio(shift, 2))
        moment = alpha * exp((alpha - 1) * shift) + (alpha - 1) * exp(-alpha * shift)
        return ratio(log(ratio(moment, 2 * alpha - 1)), alpha - 1)


@dataclass(frozen=True)
class _Product(Shift):
    """Several coordinates move: Laplace ones by `distances`, and normal ones by the length `normal`, which may be 0."""

    distances: tuple[Number, ...]
    normal: Number

    def hockey_stick(self, r: Number) -> Number:
        """Let u be how far a Laplace draw lies along the way between its means. Its law is exp(-u) times the measure
        (1 + S + J - J S) / 2, where S shifts a unit mass by the distance and J integrates. The log of the ratio of the
        densities is log r where the u sum to `end`, so the rest is to integrate 2 exp(-end) sinh(end - u) up to there.
        """
        if sign(r) == 0:
            return 1
        if sign(self.normal):
            why = "beta, delta and ratio_at have no closed form where Normal and Laplace coordinates both move."
            raise Undefined(f"{why} {Independent.cut_hint}")
        if log(r) <= -total(self.distances):
            return 1 - r
        end = ratio(total(self.distances) - log(r), 2)
        if math.prod(k + 1 for k in Counter(self.distances).values()) * len(self.distances) ** 2 > _MOST_STEPS:
            raise Undecided(
                f"The formula of beta or delta is too long where {len(self.distances)} Laplace coordinates move so. "
                "Ask for epsilon, kl or renyi."
            )
        terms: dict[tuple[Number, int], int] = {(0, 0): 1}
        for distance in self.distances:
            before, terms = terms, defaultdict(int)
            for (start, k), c in before.items():
                for step, more, side in (0, 0, 1), (distance, 0, 1), (0, 1, 1), (distance, 1, -1):
                    terms[start + step, k + more] += side * c
            terms = {(start, k): c for (start, k), c in terms.items() if c and start < end}
        integral = total(c * _sinh_integral(end - start, k) for (start, k), c in terms.items())
        return integral * ratio(exp(-end), 2 ** len(self.distances))

    def largest_ratio(self) -> Extended:
        return INF if sign(self.normal) else exp(total(self.distances))

    def renyi(self, alpha: Number) -> Number:
        parts = (_LaplaceShift(distance).renyi(alpha) for distance in self.distances)
        return total(parts) + ratio(alpha * self.normal * self.normal, 2)


def _sinh_integral(x: Number, k: int) -> Number:
    """2 sinh, integrated k times from 0: its series, or that of 2 cosh, less the terms of degree under k."""
    first_terms = (ratio(2 * power(x, j), math.factorial(j)) for j in range(k - 1, -1, -2))
    return exp(x) + (exp(-x) if k % 2 else -exp(-x)) - total(first_terms)


def distance_between(a: LocationScale, b: LocationScale, hint: str = CUT_HINT) -> Number:
    """The distance between the means, in units of the scale. Every divergence rises with it."""
    if type(a) is not type(b) or a.scale != b.scale:
        raise Undefined(f"Neighbours give {a} and {b}; closed forms are built in for one family and scale. {hint}")
    return magnitude(ratio(a.mean - b.mean, a.scale))


def shift_between(a: Continuous, b: Continuous) -> Shift:
    u, v = (x if isinstance(x, Independent) else Independent(x) for x in (a, b))
    if u.shape != v.shape:
        return _Apart()
    noisy = []
    for x, y in zip(u.parts, v.parts, strict=True):
        if isinstance(x, LocationScale) and isinstance(y, LocationScale):
            noisy.append((x, y))
        elif isinstance(x, LocationScale) or isinstance(y, LocationScale) or x != y:
            return _Apart()
    moved = [(type(x), d) for x, y in noisy if x.key != y.key and sign(d := distance_between(x, y, a.cut_hint))]
    normals, laplaces = ([d for kind, d in moved if (kind is Normal) is normal] for normal in (True, False))
    length = normals[0] if len(normals) == 1 else sqrt(total(d * d for d in normals))
    if not laplaces:
        return _NormalShift(length) if normals else _NoShift()
    return _LaplaceShift(*laplaces) if len(moved) == 1 else _Product(tuple(sorted(laplaces, key=formula)), length)
