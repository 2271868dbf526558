"""Continuous outputs.

Two that differ in a plain number, a key or a container can always be told apart, so beta is 1.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from exactstab.errors import BadValue, MathError
from exactstab.exact.rationals import is_float
from exactstab.exact.reals import Number, Phi, as_number, exp, formula, ratio, sign
from exactstab.messages import brief
from exactstab.model.law import Density, Law, from_pairs, parts_of
from exactstab.model.shapes import SLOT, holds, plain_number, take_apart

CUT_HINT = (
    "Cut the output into intervals with .cut(points), or np.digitize(x, points) for noise drawn from rng, and every "
    "measure works on the interval's index."
)


class Continuous(Density):
    """An output with noise in it. Two are the same law just if they have the same `key`."""

    __slots__ = ()
    floats: bool
    cut_hint = CUT_HINT

    @property
    @abstractmethod
    def key(self) -> tuple[Hashable, ...]: ...

    @abstractmethod
    def cut(self, points: Iterable[Any]) -> Law[Any]: ...

    @staticmethod
    def product(laws: Sequence[Any]) -> Independent:
        return Independent(tuple(laws))


class LocationScale(Continuous):
    """A location-scale law on the line."""

    __slots__ = ("floats", "mean", "scale")

    def __init__(self, mean: Any, scale: Any) -> None:
        self.mean, self.scale = as_number(mean, "a mean"), as_number(scale, "a scale")
        self.floats = is_float(mean) or is_float(scale)
        if sign(self.scale) <= 0:
            raise MathError(f"{formula(self.scale)} as the scale of {type(self).__name__}", "It must be positive.")

    @property
    def key(self) -> tuple[Hashable, ...]:
        return type(self), self.mean, self.scale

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


class Normal(LocationScale):
    """A normal output with this mean and standard deviation."""

    __slots__ = ()

    def __init__(self, mean: Any, sigma: Any) -> None:
        super().__init__(mean, sigma)

    def _cdf(self, x: Number) -> Number:
        return Phi(x)


class Laplace(LocationScale):
    """A Laplace output: its density is proportional to exp(-abs(x - mean) / scale)."""

    __slots__ = ()

    def _cdf(self, x: Number) -> Number:
        return ratio(exp(x), 2) if sign(x) < 0 else 1 - ratio(exp(-x), 2)


class Independent(Continuous):
    """A vector of independent `Normal` and `Laplace` coordinates, with plain numbers among them.

    `parts` is a tuple, list, array or dict, which may nest. It is kept as flat `parts`, and the `shape` around them.
    The plain parts may also be text or None, and the order of a dict's keys does not count.

    >>> Independent([Laplace(0, 1), (2, Normal(3, 1))])
    [Laplace(0, 1), (2, Normal(3, 1))]
    """

    __slots__ = ("floats", "parts", "shape")
    cut_hint = (
        "Write the vector as es.Law.product(es.Laplace(x, scale), ...).cut(points), or so with es.Normal, and every "
        "measure works on the tuple of the intervals' indices. Cut noise drawn from rng with np.digitize(x, points)."
    )

    def __init__(self, parts: Any) -> None:
        found: list[LocationScale | Number] = []
        self.floats = False

        def read(part: Any) -> str:
            if isinstance(part, Independent):
                self.floats |= part.floats
                found.extend(part.parts)
                return part.shape
            if isinstance(part, Law):
                outcomes, _, floats = parts_of(part)
                if len(outcomes) > 1:
                    raise BadValue(
                        f"the finite law {brief(part, 80)} beside a continuous output",
                        "Make each continuous part finite with .cut(points), and join the laws with Law.product(...).",
                    )
                self.floats |= floats
                return take_apart(outcomes[0], read)
            noisy = isinstance(part, LocationScale)
            self.floats |= part.floats if noisy else is_float(part)
            found.append(part if noisy else plain_number(part))
            return SLOT

        self.shape, self.parts = take_apart(parts, read), tuple(found)

    @staticmethod
    def shaped(shape: str, *parts: LocationScale | Number) -> Independent:
        """The vector with this `shape` and these `parts`."""
        vector = Independent(parts)
        vector.shape = shape
        return vector

    @property
    def key(self) -> tuple[Hashable, ...]:
        return Independent, self.shape, *(x.key if isinstance(x, LocationScale) else x for x in self.parts)

    def cut(self, points: Iterable[Any]) -> Law[tuple[Any, ...]]:
        """The law of the flat tuple of coordinates, with each noisy one cut at these points."""
        cuts = list(points)
        laws = (x.cut(cuts) if isinstance(x, LocationScale) else from_pairs([(x, 1)], self.floats) for x in self.parts)
        return Law.product(*laws)

    def __repr__(self) -> str:
        return self.shape.format(*(x if isinstance(x, LocationScale) else formula(x) for x in self.parts))


def as_output(answer: Any) -> Any:
    """A callback's answer, with a container that holds a continuous output read as one vector."""
    return Independent(answer) if holds(answer, Continuous) else answer
