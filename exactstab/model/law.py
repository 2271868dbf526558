"""Finite probability laws with exact weights.

A long `then` inside a callback shows its progress, unless a worker process runs it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from itertools import product
from typing import Any, Generic, TypeVar, overload

from exactstab.display.html import notebook_table
from exactstab.display.text import PROSE, item_text
from exactstab.errors import BadValue, MathError
from exactstab.exact.floats import rescaling_hint, sums_to_one
from exactstab.exact.rationals import is_float
from exactstab.exact.reals import Number, Real, agree, as_number, formula, ratio, sign, total
from exactstab.messages import brief
from exactstab.model.copies import is_immutable, snapshot
from exactstab.model.equality import NotAValue, freeze
from exactstab.model.identity import identity_key
from exactstab.model.parts import PLAIN
from exactstab.progress import counted

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

_INTEGERS = {int}
_MOST_OUTCOMES = 10_000_000


class Density(NotAValue, ABC):
    """What finite laws know of continuous ones."""

    __slots__ = ()
    advice = (
        "Return it alone, or in a tuple, list, array or dict. After a random choice it is a mixture, which has no "
        "closed form: make it finite with .cut(points), and go on with .then(...) or rng.draw(...)."
    )

    @staticmethod
    @abstractmethod
    def product(laws: Sequence[Any]) -> Density: ...


class Law(NotAValue, Generic[T_co]):
    """An immutable law on finitely many outcomes. `Law({h: p})` takes probabilities that sum to exactly 1.

    Two formulas for one real number stay two outcomes, but `probability` adds them up.

    >>> from fractions import Fraction
    >>> coin = Law({"heads": Fraction(1, 3), "tails": Fraction(2, 3)})
    >>> Law.product(coin, coin).map(lambda pair: pair.count("heads"))
    Law({2: 1/9, 1: 4/9, 0: 4/9})
    """

    # Outcomes are merged here only when no code could tell them apart; `items` merges them by value.
    __slots__ = ("_floats", "_outcomes", "_weights")
    _outcomes: tuple[T_co, ...]
    _weights: tuple[Number, ...]
    _floats: bool

    def __init__(self, probabilities: Mapping[T_co, Any]) -> None:
        pairs, floats = _read(probabilities, "a probability", "Law")
        mass = sum(p for _, p in pairs)
        if not sums_to_one(mass):
            raise BadValue(
                f"a law whose probabilities sum to {formula(mass)}, not 1",
                f"Correct them, or use Law.weighted(...) to divide weights by their total.{rescaling_hint(mass)}",
            )
        self._fill(pairs, floats)

    def _fill(self, pairs: Iterable[tuple[Any, Number]], floats: bool) -> None:
        outcomes: dict[Hashable, Any] = {}
        weights: dict[Hashable, Number] = {}
        for outcome, weight in pairs:
            key = outcome if type(outcome) in PLAIN else (identity_key(outcome) or object())
            if key in weights:
                weights[key] += weight
                continue
            if type(outcome) not in PLAIN:
                freeze(outcome)
            outcomes[key], weights[key] = snapshot(outcome), weight
        self._outcomes, self._weights, self._floats = tuple(outcomes.values()), whole(weights.values()), floats

    @staticmethod
    def weighted(weights: Mapping[T, Any]) -> Law[T]:
        """The law proportional to these weights."""
        if type(weights) is dict and set(map(type, weights.values())) == _INTEGERS:
            values = tuple(weights.values())
            if min(values) > 0 and PLAIN.issuperset(map(type, weights)):
                law: Law[T] = object.__new__(Law)
                law._outcomes, law._weights, law._floats = tuple(weights), values, False
                return law
        return from_pairs(*_read(weights, "a weight", "Law.weighted"))

    @staticmethod
    def uniform(items: Iterable[T]) -> Law[T]:
        """Each item with equal probability. Repeats add up."""
        if isinstance(items, Mapping):
            raise BadValue(
                "a mapping in Law.uniform",
                "Write Law.weighted(counts) to follow its values, or Law.uniform(list(counts)) for its keys alone.",
            )
        return from_pairs((item, 1) for item in (sorted(items, key=brief) if isinstance(items, Set) else items))

    @overload
    @staticmethod
    def product(*laws: Law[T]) -> Law[tuple[T, ...]]: ...
    @overload
    @staticmethod
    def product(*laws: Any) -> Any: ...
    @staticmethod
    def product(*laws: Any) -> Any:
        """The law of the tuple of independent draws, one from each law. Continuous ones give a continuous vector."""
        if dense := [law for law in laws if type(law) is not Law and isinstance(law, Density)]:
            return dense[0].product(laws)
        for law in laws:
            if not isinstance(law, Law):
                raise BadValue(f"{brief(law)} in Law.product", "Give laws, each as its own argument: product(*laws).")
        if math.prod(len(law._outcomes) for law in laws) > _MOST_OUTCOMES:
            raise BadValue(
                f"a product law with more than {_MOST_OUTCOMES:,} outcomes",
                "Draw one part at a time with .then(...), which merges equal outcomes as it goes.",
            )
        weights: list[Number] = [1]
        for law in laws:  # Many outcomes have one weight, and a product of reals is slow.
            rows = {w: [w * other for other in law._weights] for w in set(weights)}
            weights = [each for w in weights for each in rows[w]]
        outcomes, floats = product(*(law._outcomes for law in laws)), any(law._floats for law in laws)
        if not all(is_immutable(law._outcomes) for law in laws):
            apart = (tuple(map(snapshot, draws)) for draws in outcomes)  # Two draws from one law are two objects.
            return from_pairs(zip(apart, weights, strict=True), floats)
        joint: Law[Any] = object.__new__(Law)  # The tuples are distinct, and need no copies.
        joint._outcomes, joint._weights, joint._floats = tuple(outcomes), whole(weights), floats
        return joint

    def map(self, function: Callable[[T_co], T]) -> Law[T]:
        """The law of `function(outcome)`."""
        return from_pairs(((function(snapshot(x)), w) for x, w in weighted_outcomes(self)), self._floats)

    @overload
    def then(self, function: Callable[[T_co], Law[T]]) -> Law[T]: ...
    @overload
    def then(self, function: Callable[[T_co], T]) -> Law[T]: ...
    def then(self, function: Callable[[T_co], Any]) -> Law[Any]:
        """Draw an outcome, then draw from `function(outcome)`, which may be a value or a law."""
        laws = [as_law(function(snapshot(x))) for x in counted("Following the outcomes of a law", self._outcomes)]
        shares = whole(ratio(w, sum(law._weights)) for w, law in zip(self._weights, laws, strict=True))
        pairs = ((x, share * w) for share, law in zip(shares, laws, strict=True) for x, w in weighted_outcomes(law))
        return from_pairs(pairs, self._floats or any(law._floats for law in laws))

    def items(self) -> list[tuple[T_co, Number]]:
        """Each outcome with its probability, which is never zero."""
        return list(self._by_value().values())

    def probability(self, outcome: Any) -> Number:
        """The chance of an outcome equal to this one, or 0. It need not be hashable.

        >>> Law.uniform([[0], [1], [1]]).probability([1])
        Fraction(2, 3)
        """
        wanted = freeze(outcome)

        def matches(x: Any) -> bool:
            found = freeze(x)  # Two formulas for one real have two keys, so only `==` can tell there.
            return found.key == wanted.key or ((found.opaque or wanted.opaque) and bool(x == outcome))

        return ratio(total([w for x, w in weighted_outcomes(self) if matches(x)]), total(self._weights))

    def _by_value(self) -> dict[Hashable, tuple[T_co, Number]]:
        merged: dict[Hashable, tuple[T_co, Number]] = {}
        for outcome, weight in weighted_outcomes(self):
            key = freeze(outcome).key
            merged[key] = (merged[key][0], merged[key][1] + weight) if key in merged else (snapshot(outcome), weight)
        mass = total(self._weights)
        return {key: (outcome, ratio(weight, mass)) for key, (outcome, weight) in merged.items()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Law):
            return NotImplemented
        mine, theirs = self._by_value(), other._by_value()
        return mine.keys() == theirs.keys() and all(agree(p, theirs[key][1]) for key, (_, p) in mine.items())

    def __hash__(self) -> int:
        return hash(frozenset(self._by_value()))

    def __bool__(self) -> bool:
        raise BadValue("a law where a truth value is needed", "Branch with law.then(...), or with rng.draw(law).")

    def __repr__(self) -> str:
        return "Law({" + ", ".join(f"{brief(x)}: {formula(p)}" for x, p in self.items()) + "})"

    def _repr_html_(self) -> str:
        rows = [(item_text(x, PROSE), item_text(p, PROSE), f"{float(p):.6g}") for x, p in self.items()]
        return notebook_table("Law", ("outcome", "probability", "rounded"), rows)


class OftenRead(Law[T_co]):
    """A law that merges its outcomes once. A user's own measure asks for the items of a few laws many times."""

    __slots__ = ("_merged",)

    def __init__(self, pairs: Iterable[tuple[T_co, Number]]) -> None:
        self._fill(pairs, False)
        self._merged = super()._by_value()

    def items(self) -> list[tuple[T_co, Number]]:
        return [(snapshot(outcome), p) for outcome, p in self._merged.values()]

    def _by_value(self) -> dict[Hashable, tuple[T_co, Number]]:
        return self._merged


OftenRead.__name__ = Law.__name__  # Python's own errors print it, and users know only `Law`.


def _read(weights: Mapping[Any, Any], role: str, name: str) -> tuple[list[tuple[Any, Number]], bool]:
    """The positive entries of a user's mapping, and whether any number in it was a float."""
    if not isinstance(weights, Mapping):
        raise BadValue(f"{brief(weights)} in {name}", "Give a mapping {outcome: number}, or use Law.uniform(items).")
    pairs = [(outcome, w) for outcome, value in weights.items() if sign(w := as_weight(value, role))]
    return pairs, any(map(is_float, weights.values()))


def as_weight(value: object, role: str) -> Number:
    weight = as_number(value, role)
    if sign(weight) < 0:
        raise BadValue(f"the negative number {formula(weight)} as {role}", "It must be 0 or more.")
    return weight


def as_probability(value: object) -> Number:
    p = as_weight(value, "a probability")
    if p > 1:
        raise BadValue(f"{formula(p)} as a probability", "It must be at most 1.")
    return p


def whole(weights: Iterable[Number]) -> tuple[Number, ...]:
    """The same proportions with no fractions among them."""
    values = tuple(weights)
    scale = math.lcm(*(w.denominator for w in values if not isinstance(w, Real)))
    return tuple([w * scale if isinstance(w, Real) else w.numerator * (scale // w.denominator) for w in values])


def from_pairs(pairs: Iterable[tuple[T, Number]], floats: bool = False) -> Law[T]:
    """The law proportional to positive, exact weights."""
    law: Law[T] = object.__new__(Law)
    law._fill(pairs, floats)
    if not law._outcomes:
        raise MathError("a law with no outcome of positive weight", "Give at least one.")
    return law


class ReturnedLaw(Law[T_co]):
    """What a part of a learner returned, as a combinator hands it to `rng.draw`. The user wrote no such draw, so the
    order of its outcomes is no seed."""

    __slots__ = ()

    def __init__(self, law: Law[T_co]) -> None:
        self._outcomes, self._weights, self._floats = parts_of(law)


def as_law(answer: Any) -> Law[Any]:
    """A callback's answer as a law: a plain value is certain."""
    return answer if isinstance(answer, Law) else from_pairs([(answer, 1)])


def weighted_outcomes(law: Law[T]) -> Iterable[tuple[T, Number]]:
    """The law's own outcomes, which must not be changed, with weights that are proportional to the probabilities."""
    return zip(law._outcomes, law._weights, strict=True)


def parts_of(law: Law[T]) -> tuple[tuple[T, ...], tuple[Number, ...], bool]:
    """The same as two tuples, and whether a float went into the law."""
    return law._outcomes, law._weights, law._floats


def bernoulli(p: Any) -> Law[int]:
    """1 with probability p, else 0.

    >>> from fractions import Fraction
    >>> bernoulli(Fraction(1, 4))
    Law({0: 3/4, 1: 1/4})
    """
    chance = as_probability(p)
    return from_pairs([(x, w) for x, w in ((0, 1 - chance), (1, chance)) if sign(w)], is_float(p))
