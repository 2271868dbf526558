"""A problem: a finite domain, a distribution on it, a learner and a loss."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from enum import Enum
from fractions import Fraction
from itertools import islice
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from exactstab.errors import BadValue, InputError, TooLarge
from exactstab.exact.floats import Floats, checked_floats, floats_as, floats_in_force, rescaling_hint, sums_to_one
from exactstab.exact.rationals import as_rational, is_float, is_numpy_bool, is_rational, parse_rational, rational_text
from exactstab.messages import brief, shorten
from exactstab.model.anatomy import blank, dissect, fill
from exactstab.model.equality import freeze
from exactstab.model.law import Law, parts_of
from exactstab.model.learners import Learner, can_take, takes_rng
from exactstab.model.neighbors import Neighbors, checked_neighbors
from exactstab.model.own_measures import OwnMeasure
from exactstab.model.parts import PLAIN
from exactstab.model.points import PointArray, as_point

_MOST_POINTS = 1_000_000

Weights = Iterable[Any] | Mapping[Any, Any] | Law[Any]


def no_loss(h: Any, z: Any) -> int:
    """Stands in for a loss that was not given, so that tables keep their shape. No measure reads it."""
    return 0


class Problem:
    """What is analyzed. Every argument is given by keyword.

    - `domain`: distinct points. Each is hashable, or a NumPy array, or a tuple of these.
    - `learner`: a function of the ordered sample, or a learner of another form such as `on_counts`.
    - `loss`: `loss(h, z)`, an exact number. Without it, only the measures of the law are defined.
    - `distribution`: uniform by default, else a sequence in domain order, or a mapping or a Series from points.
      A Series is read in order if its labels are the row numbers, or those of a Series given as `domain`.
      A point that a mapping leaves out has probability 0.
    - `identify`: gives a key to hypotheses that do not compare by value, such as functions.
    - `floats`: "approx" accepts floats everywhere, and leaves undecided what rounding could decide. "binary" accepts
      them as losses alone. By default an inexact one is refused. A `floats` given to a command or a call overrides
      this, and also applies while the problem file runs.
    - `neighbors`: "replace", "replace:k", "remove", "shift:d", or a function that yields the neighbours of a sample.

    Exact numbers are int, bool, Fraction, Decimal, `Real`, and the rationals of NumPy, SymPy, gmpy2 and FLINT. The
    floats of SymPy, gmpy2 and mpmath count as floats, at their full precision. A loss may be negative.
    Outside a callback, `problem.learner(sample)` gives the law of a learner that takes `rng`.

    An array given as `domain` has its rows as points. Arrays in points are read-only and hash by value, and `==`
    between two of them is true if all entries agree, so `z in sample` works. The loss may change its copy of a
    hypothesis, except for parts with no value, which are shared. A real that takes more than square roots and
    exponentials of rationals has no value as a hypothesis, and needs `identify`.

    Under "approx", probabilities that sum to 1 within 1e-9 are rescaled, and --set and --vary give a float where the
    default is one. Tables show decimals, with 17 digits in CSV, while JSON and Python keep the rationals. A comparison,
    even inside P(...), is undecided in two cases. One is that its sides agree to 1e-9 of the larger, or one is 0 and
    the other within 1e-9 of it. The other is that it could change if each measure were off by 1e-9 of itself, and by
    1e-12 of its scale. That scale is the largest absolute loss, or 1 for a measure of the law.

    >>> Problem(domain=[0, 1], learner=max, loss=lambda h, z: h != z).distribution
    (Fraction(1, 2), Fraction(1, 2))
    """

    domain: Sequence[Any]
    distribution: Sequence[Fraction]
    assumptions: tuple[str, ...] = ()
    """Rules that exactstab added to the learner. Every result states them."""
    long_decimals = False
    """Whether it was read from a table with decimals so long that they were likely rounded."""
    neighbors: Neighbors = "replace"
    replaced_neighbors: str | None = None
    """The name of the relation that it had, if `--neighbors` or `neighbors=` overrode that."""
    defined: Mapping[str, OwnMeasure] = MappingProxyType({})
    """The user's own measures, by name."""

    def __init__(
        self,
        *,
        domain: Iterable[Any],
        learner: Callable[..., Any],
        loss: Callable[[Any, Any], Any] | None = None,
        distribution: Weights | None = None,
        identify: Callable[[Any], Any] | None = None,
        floats: Floats = "exact",
        neighbors: Neighbors = "replace",
    ) -> None:
        floats = floats_in_force() or checked_floats(floats)
        loss = no_loss if loss is None else loss
        if takes_rng(loss, "loss", ["h", "z"]) or (identify is not None and takes_rng(identify, "identify", ["h"])):
            raise InputError("Only the learner may take rng. Move the randomness into the hypothesis.")
        if isinstance(domain, Set) and not isinstance(distribution, Mapping | Law | None):
            raise InputError("The domain is a set, which has no order. Give a list, or the distribution as a mapping.")
        self.domain = _read_domain(domain)
        if _is_labelled(domain) and _is_labelled(distribution):
            distribution = _by_label(self.domain, distribution, rows=_labels(domain))
        self.learner = (learner if isinstance(learner, Learner) else Learner(learner)).with_floats(floats)
        self.loss, self.identify, self.floats = loss, identify, floats
        with floats_as(floats):
            self.distribution, floats_in_p = _read_distribution(self.domain, distribution)
        self.met_float = floats_in_p or any(freeze(point).floats for point in self.domain)
        self.parameters: Mapping[str, Any] = {}
        """The arguments that a problem file's function was called with, defaults included."""
        self.settings: Mapping[str, Any] = {}
        """Those of them that the user set."""
        self.distribution_replaced = False
        neighbors = _read_neighbors(neighbors)
        if neighbors != self.neighbors:  # The default is no part of a checkpoint's name.
            self.neighbors = neighbors

    @property
    def m(self) -> int:
        return len(self.domain)

    @property
    def has_loss(self) -> bool:
        return self.loss is not no_loss

    @property
    def known_to_round(self) -> bool:
        """Whether its numbers count as rounded before any callback has given a float."""
        return self.floats == "approx" or self.long_decimals

    @property
    def merges_rounding(self) -> bool:
        """Whether `identify` may join hypotheses whose losses differ by rounding. The first stands for all."""
        return self.floats == "approx" and self.identify is not None

    @property
    def collision(self) -> Fraction:
        """The chance that two draws are the same point."""
        return sum((p * p for p in self.distribution), Fraction(0))

    def with_distribution(self, distribution: Weights) -> Self:
        """The same problem under another distribution."""
        other = copy.copy(self)
        with floats_as(self.floats):
            other.distribution, floats = _read_distribution(self.domain, distribution)
        other.met_float |= floats
        other.distribution_replaced = True
        return other

    def with_neighbors(self, neighbors: Neighbors) -> Self:
        """The same problem under another relation."""
        other = copy.copy(self)
        if (neighbors := _read_neighbors(neighbors)) != self.neighbors:
            other.neighbors, other.replaced_neighbors = neighbors, None
        return other

    def with_measures(self, defined: Mapping[str, OwnMeasure]) -> Self:
        """The same problem with these measures too. They replace any that it has under their names."""
        if not defined:  # None are no part of a checkpoint's name.
            return self
        other = copy.copy(self)
        other.defined = {**self.defined, **defined}
        return other

    def with_floats(self, floats: Floats) -> Self:
        """The same problem under another setting of `floats`."""
        other = copy.copy(self)
        other.floats, other.learner = checked_floats(floats), self.learner.with_floats(floats)
        return other

    def __repr__(self) -> str:
        return f"<Problem: {self.learner.name}, {self.learner.form} form, on {self.m:,} points>"


def as_given_point(point: Any) -> Any:
    """NumPy's integers wrap around inside callbacks, so a point holds Python's. Its arrays are made read-only."""
    kind = type(point)
    if kind is Fraction or (kind.__module__ == "numpy" and is_rational(point)):
        return bool(point) if is_numpy_bool(point) else as_rational(point, "a point")
    if kind is np.ndarray or kind is PointArray:
        return as_point(point) if point.ndim else as_given_point(point[()])
    if kind in PLAIN or not isinstance(point, tuple | frozenset) or isinstance(point, Enum):
        return point
    anatomy = dissect(point)
    given = anatomy.fixed[0] if anatomy else point
    parts = [part if type(part) is int else as_given_point(part) for part in given]
    if all(map(operator.is_, parts, given)):
        return point
    if anatomy:
        return fill(blank(kind, (parts,)), anatomy[1:])
    return kind(parts) if kind in (tuple, frozenset) else point


def _read_neighbors(given: Neighbors) -> Neighbors:
    if callable(given) and not can_take(getattr(given, "function", given), 1):
        raise InputError(
            "The function of neighbours must take one sample, and yield all of its neighbours. For a test near(S, T), "
            "yield each T of itertools.product(domain, repeat=len(S)) that passes it."
        )
    return checked_neighbors(given)


def _read_domain(domain: Iterable[Any]) -> tuple[Any, ...]:
    if not isinstance(domain, Iterable):
        raise InputError(f"The domain is {brief(domain)}. Give its points, as in [0, 1] or range(6).")
    if hasattr(domain, "columns"):  # It iterates over its columns, whose names would pass for points.
        raise InputError("The domain is a data frame. Give its rows, as with pandas' frame.itertuples(index=False).")
    if isinstance(domain, set | frozenset):
        try:
            domain = sorted(domain)
        except TypeError:
            domain = sorted(domain, key=brief)
    points = tuple(map(as_given_point, islice(domain, _MOST_POINTS + 1)))
    if not points:
        raise InputError("The domain is empty. Give at least one point.")
    if len(points) > _MOST_POINTS:
        raise TooLarge(f"The domain has more than {_MOST_POINTS:,} points. Use a coarser grid.")
    places: dict[Any, int] = {}
    for place, point in enumerate(points):
        try:
            first = places.setdefault(point, place)
            freeze(point)
        except TypeError:
            raise InputError(f"The domain's point {brief(point)} is not hashable. Write it as a tuple.") from None
        except BadValue:
            raise InputError(f"The domain's point {brief(point)} holds NaN or a law. Give plain values.") from None
        if first != place:
            raise InputError(
                f"The domain repeats the point {brief(point)}, at places {first} and {place}. "
                "List it once, and give it more probability in `distribution`."
            )
    return points


def _is_labelled(given: object) -> bool:
    """Whether it has keys as a mapping does, yet iterates over its values: a pandas Series."""
    return hasattr(given, "keys") and getattr(given, "ndim", None) == 1


def _labels(given: Any) -> list[Any]:
    return list(map(as_given_point, given.keys()))


def _by_label(domain: Sequence[Any], given: Any, rows: list[Any] | None = None) -> Weights:
    """A Series as a mapping from its labels, or as a sequence where they are row numbers or the domain's `rows`."""
    labels, values = _labels(given), list(given)
    mapping = dict(zip(labels, values, strict=True))
    named = len(mapping) == len(labels) and mapping.keys() <= set(domain)
    numbered = labels == rows or (labels == list(range(len(domain))) and all(type(label) is int for label in labels))
    if named and (not numbered or [mapping.get(point) for point in domain] == values):
        return mapping
    if numbered and not named:
        return values
    raise InputError(
        f"The distribution's labels {brief(labels, 80)} "
        f"{'may be row numbers or points' if named else 'are not distinct points of the domain'}. "
        "Give list(p) to read it in domain order, or dict(p) to read it by label."
    )


def _read_distribution(domain: Sequence[Any], given: Weights | None) -> tuple[tuple[Fraction, ...], bool]:
    if given is None:
        return (Fraction(1, len(domain)),) * len(domain), False
    if isinstance(given, Law):
        exact_law, floats = _read_distribution(domain, {as_given_point(point): p for point, p in given.items()})
        return exact_law, floats or parts_of(given)[2]
    if _is_labelled(given):
        given = _by_label(domain, given)
    if isinstance(given, Mapping):
        known = set(domain)
        for point in given:
            if point not in known:
                raise InputError(
                    f"The distribution names {brief(point)}, which is not in the domain. Add it or drop it."
                )
        values = [given.get(point, 0) for point in domain]
    elif isinstance(given, Iterable) and not isinstance(given, str | Set) and not hasattr(given, "keys"):
        values = list(islice(given, _MOST_POINTS + 1))
    else:
        raise InputError(f"The distribution is {brief(given)}. Give a sequence in domain order, or a mapping.")
    if len(values) != len(domain):
        raise InputError(f"The distribution has {len(values)} entries for {len(domain)} points. Give one for each.")
    try:
        exact = [Fraction(parse_rational(p) if isinstance(p, str) else as_rational(p, "a probability")) for p in values]
    except BadValue as error:
        raise error.given_by("The distribution") from None
    for point, p in zip(domain, exact, strict=True):
        if p < 0:
            raise InputError(f"The distribution gives {rational_text(p)} to {brief(point)}. It must be 0 or more.")
    if not sums_to_one(mass := sum(exact)):
        raise InputError(
            f"The distribution sums to {shorten(rational_text(mass))}, not 1. "
            f"Give exact probabilities, such as 1/3 in place of 0.333.{rescaling_hint(mass)}"
        )
    return tuple(exact if mass == 1 else [p / mass for p in exact]), any(map(is_float, values))
