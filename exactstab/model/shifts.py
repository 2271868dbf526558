"""The closed forms of the divergences between two continuous outputs of one family and scale."""

from __future__ import annotations

from abc import ABC, abstractmethod
from fractions import Fraction

from exactstab.errors import Undefined
from exactstab.exact.reals import Number, Phi, exp, formula, log, magnitude, maximum, ratio, sign
from exactstab.exact.values import INF, Extended
from exactstab.model.continuous import CUT_HINT, Continuous, Normal


class Shift(ABC):
    """Two laws of scale 1 whose means are `distance` apart. Every divergence rises with that."""

    def __init__(self, distance: Number) -> None:
        self.distance = distance

    @abstractmethod
    def hockey_stick(self, r: Number) -> Number: ...

    @abstractmethod
    def largest_ratio(self) -> Extended: ...

    @abstractmethod
    def least_ratio(self, d: Number) -> Extended: ...

    @abstractmethod
    def renyi(self, alpha: Number) -> Number: ...


class _NoShift(Shift):
    def hockey_stick(self, r: Number) -> Number:
        return maximum([0, 1 - r])

    def largest_ratio(self) -> Extended:
        return 1

    def least_ratio(self, d: Number) -> Extended:
        return 1

    def renyi(self, alpha: Number) -> Number:
        return 0


class _NormalShift(Shift):
    def hockey_stick(self, r: Number) -> Number:
        """The densities are in the ratio r at one point, so the worst event is a half-line."""
        if sign(r) == 0:
            return 1
        half, point = ratio(self.distance, 2), ratio(log(r), self.distance)
        return Phi(half - point) - r * Phi(-half - point)

    def largest_ratio(self) -> Extended:
        return INF

    def least_ratio(self, d: Number) -> Extended:
        if d == 0:
            return INF
        if d >= 2 * Phi(ratio(self.distance, 2)) - 1:
            return 1
        raise Undefined(f"ratio_at({formula(d)}) has no closed form for Normal outputs. Use delta(r). {CUT_HINT}")

    def renyi(self, alpha: Number) -> Number:
        return ratio(alpha * self.distance * self.distance, 2)


class _LaplaceShift(Shift):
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


def distance_between(a: Continuous, b: Continuous) -> Number:
    """The distance between the means, in units of the scale."""
    if type(a) is not type(b) or a.scale != b.scale:
        raise Undefined(f"Neighbours give {a} and {b}; closed forms are built in for one family and scale. {CUT_HINT}")
    return magnitude(ratio(a.mean - b.mean, a.scale))


def shift_between(a: Continuous, b: Continuous) -> Shift:
    if sign(distance := distance_between(a, b)) == 0:
        return _NoShift(0)
    return _NormalShift(distance) if isinstance(a, Normal) else _LaplaceShift(distance)
