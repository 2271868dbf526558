"""Continuous outputs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from exactstab.errors import BadValue, MathError
from exactstab.exact.rationals import is_float
from exactstab.exact.reals import Number, Phi, as_number, exp, formula, ratio, sign
from exactstab.model.equality import NotAValue
from exactstab.model.law import Law, from_pairs

CUT_HINT = "Cut the output into intervals with .cut(points), and every measure works on the interval's index."


class Continuous(NotAValue, ABC):
    """A location-scale law on the line."""

    __slots__ = ("floats", "mean", "scale")

    def __init__(self, mean: Any, scale: Any) -> None:
        self.mean, self.scale = as_number(mean, "a mean"), as_number(scale, "a scale")
        self.floats = is_float(mean) or is_float(scale)
        if sign(self.scale) <= 0:
            raise MathError(f"{formula(self.scale)} as the scale of {type(self).__name__}", "It must be positive.")

    def cut(self, points: Iterable[Any]) -> Law[int]:
        """The law of the number of cut points below the draw: 0 for the left tail, len(points) for the right."""
        given = list(points)
        cuts = [as_number(point, "a cut point") for point in given]
        if any(a >= b for a, b in pairwise(cuts)):
            raise BadValue("cut points that do not rise", "Sort them, and give each once.")
        below = [0, *(self._cdf(ratio(x - self.mean, self.scale)) for x in cuts), 1]
        return from_pairs(enumerate(b - a for a, b in pairwise(below)), self.floats or any(map(is_float, given)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({formula(self.mean)}, {formula(self.scale)})"

    @abstractmethod
    def _cdf(self, x: Number) -> Number:
        """The distribution function at mean 0 and scale 1."""


class Normal(Continuous):
    """A normal output with this mean and standard deviation."""

    __slots__ = ()

    def __init__(self, mean: Any, sigma: Any) -> None:
        super().__init__(mean, sigma)

    def _cdf(self, x: Number) -> Number:
        return Phi(x)


class Laplace(Continuous):
    """A Laplace output: its density is proportional to exp(-abs(x - mean) / scale)."""

    __slots__ = ()

    def _cdf(self, x: Number) -> Number:
        return ratio(exp(x), 2) if sign(x) < 0 else 1 - ratio(exp(-x), 2)
