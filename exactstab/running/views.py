"""What a user's own measure is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from exactstab.messages import did_you_mean
from exactstab.model.law import Law
from exactstab.running.view_reading import Reading
from exactstab.running.view_sources import ViewSource


class Members(ABC):
    """What a view and an `Analysis` both have. A dataset S is a tuple or a list of n or n - 1 points of the domain, or
    their counts if the learner cannot see the order."""

    @property
    @abstractmethod
    def _reading(self) -> Reading: ...

    @property
    def domain(self) -> tuple[Any, ...]:
        """The points."""
        return tuple(self._reading.source.domain)

    @property
    def distribution(self) -> tuple[Fraction, ...]:
        """The probability of each point, in domain order."""
        return tuple(self._reading.source.distribution)

    @property
    def hypotheses(self) -> tuple[Any, ...]:
        """Each that the learner can give on n points. Under `identify`, their keys.

        Numbers come in rising order, then texts by code point, then tuples, lists and arrays part by part. The order
        of anything else means nothing. The items of `law(S)` are in the same order.
        """
        return self._reading.hypotheses()

    def law(self, S: Any) -> Law[Any]:
        """The law of the learner's output on S, a tuple or list of n or n - 1 points.

        Arrays in the law are read-only and hashable.
        """
        return self._reading.law(S)

    def loss(self, S: Any, z: Any) -> Any:
        """l(S, z): the loss at the point z, averaged over the learner's randomness."""
        return self._reading.loss(S, z)

    def risk_of(self, S: Any) -> Any:
        """The mean of l(S, z), with z drawn from P."""
        return self._reading.risk(S)

    def E(self, f: Callable[[Any], Any]) -> Any:
        """The mean of f(S), with n points drawn from P. Under `es.on_counts`, f is given their counts."""
        return self._reading.mean(f)

    def max(self, f: Callable[[Any, Any], Any]) -> Any:
        """The largest f(S, T) over the problem's neighbours, in both directions. `es.on_counts` is as for `E`."""
        return self._reading.maximum(f)[0]


class View(Members):
    """The learner at one sample size, as a measure of your own is given it. See `measure`."""

    def __init__(self, reading: Reading) -> None:
        self._held = reading

    @property
    def _reading(self) -> Reading:
        return self._held

    @property
    def n(self) -> int:
        """The sample size."""
        return self._held.source.n

    def __getattr__(self, name: str) -> Any:
        members = [member for member in dir(View) if not member.startswith("_")]
        hint = (
            f"{did_you_mean(name, members)} It has {', '.join(members)}. To use a measure, name it in the expression."
        )
        raise AttributeError(f"The view has no {name}. {hint.lstrip()}")


def reading_of(source: ViewSource) -> Reading:
    """A reading that gives each measure a `View`."""
    return Reading(source, View)
