"""What a measure or an expression can come to."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from exactstab.errors import Undecided
from exactstab.exact.reals import Number, Real, agree, enclose, largest_quotients, total
from exactstab.exact.reals.real import contenders, maximum_of
from exactstab.progress import counted

T = TypeVar("T")

INF = math.inf
"""The one float among results."""

Extended: TypeAlias = Number | float


@dataclass(frozen=True)
class Bounds:
    """A number known only to lie in [lo, hi], as `worst_gap` and `ratio_at` may be.

    A comparison is decided if every number within gives the same answer.

    For an ordered or `on_counts` learner, `enclose` gives these for `gap`, the risks and P(...) of `G`. The learner
    still runs on every dataset, and a comparison that they cannot decide is computed exactly. The graph engine ignores
    it.

    For a partitioned problem it gives them for P(...) of `G` or `Gbar`. A cell's learner runs only on its likely
    counts, so an error or an undefined event on the others goes unseen. An impossible event can look like a very rare
    one, and take minutes. If it is never seen and cannot be ruled out, `lo` is 0 and a note says so.
    """

    lo: Fraction
    hi: Fraction

    def __float__(self) -> float:
        return float(self.lo)


@dataclass(frozen=True)
class Distribution:
    """The law of a numeric random variable: (value, probability) pairs, in rising order of value."""

    atoms: tuple[tuple[Number, Number], ...]

    @staticmethod
    def of(pairs: Iterable[tuple[Number, Number]]) -> Distribution:
        """Merge equal values. No probability may be zero."""
        parts: dict[Hashable, tuple[Number, list[Number]]] = {}
        for value, probability in pairs:
            x = Fraction(value) if isinstance(value, int) else value
            parts.setdefault(quick_key(x), (x, []))[1].append(probability)
        merged: list[tuple[Number, list[Number]]] = []
        reals = any(isinstance(value, Real) for value in parts)
        for value, masses in sorted(parts.values(), key=lambda part: _place(part[0])):
            if reals and merged and isinstance(value - merged[-1][0], Real) and _proven_equal(value, merged[-1][0]):
                merged[-1][1].extend(masses)
            else:
                merged.append((value, masses))
        return Distribution(tuple((value, total(masses)) for value, masses in counted("Merging values", merged)))

    @property
    def rational(self) -> bool:
        return not any(isinstance(x, Real) for atom in self.atoms for x in atom)


def quick_key(x: Number) -> Hashable:
    """It is equal where the numbers are. A `Fraction`'s own hash takes a modular inverse."""
    return x if isinstance(x, Real) else (x.numerator, x.denominator)


def _place(value: Number) -> tuple[int, Number]:
    """The integer rises with the value, and spares most comparisons of fractions.

    Reals go by their enclosures, which never fails. Whoever needs a proven order compares again.
    """
    x = value.lo if isinstance(value, Real) else value
    return (x.numerator << 128) // x.denominator, x


def _proven_equal(a: Number, b: Number) -> bool:
    try:
        return agree(a, b) and a == b
    except Undecided:
        return False


Value: TypeAlias = bool | Extended | Bounds | Distribution


def _at_ceiling(value: Extended, ceiling: Extended) -> bool:
    return not isinstance(value, Real) and not isinstance(ceiling, Real) and value >= ceiling


def best_of(candidates: Iterable[tuple[Extended, T]], ceiling: Extended = INF) -> tuple[Extended, T | None]:
    """The largest value and what came with its first attainment. Reading stops at a value that cannot be beaten."""
    unbeatable: list[tuple[Extended, T]] = []

    def finite() -> Iterator[tuple[Number, T]]:
        for value, source in candidates:
            if _at_ceiling(value, ceiling):
                unbeatable.append((value, source))
                return
            if not isinstance(value, float):
                yield value, source

    tied = contenders(finite())
    if unbeatable:
        return unbeatable[0]
    return (maximum_of([value for value, _ in tied]), tied[0][1]) if tied else (-INF, None)


def near_best(candidates: Iterable[tuple[Extended, T]], ceiling: Extended = INF) -> list[T]:
    """What came with each value that `best_of` reads, and that enclosures do not show to lie under another."""
    met: list[tuple[Any, T]] = []
    for value, source in candidates:
        met.append((value, source))
        if _at_ceiling(value, ceiling):
            break
    return [met[i][1] for i in largest_quotients([(value, 1) for value, _ in met])]


def best_enclosed(candidates: Sequence[tuple[Extended | Bounds, T]]) -> tuple[Extended | Bounds, T | None]:
    """`best_of`, where some values are known by enclosures alone. The best is the one with the highest lower end."""
    low, source = best_of((x.lo if isinstance(x, Bounds) else x, source) for x, source in candidates)
    high = max((x.hi for x, _ in candidates if isinstance(x, Bounds)), default=None)
    if high is None or isinstance(low, float) or low >= high:
        return low, source
    return Bounds(enclose(low)[0], high), source


def largest(values: Iterable[Extended]) -> Extended:
    """`maximum`, where a value may be infinite."""
    return best_of((value, None) for value in values)[0]


def exceeds(a: Number, b: Number, *, ties: bool = False) -> bool:
    """a > b, for choosing an event. Where the two are equal, or too close to tell, the answer is `ties`."""
    return ties if agree(a, b) else a > b


def same_value(a: Value, b: Value) -> bool:
    """Whether two computations of one measure match. Rationals must be equal; enclosures must meet."""
    if isinstance(a, Distribution) and isinstance(b, Distribution):
        return len(a.atoms) == len(b.atoms) and all(
            agree(x, y) and agree(p, q) for (x, p), (y, q) in zip(a.atoms, b.atoms, strict=True)
        )
    if isinstance(a, Distribution) or isinstance(b, Distribution):
        return False
    if isinstance(a, Bounds):
        return a.lo <= b.hi and b.lo <= a.hi if isinstance(b, Bounds) else a.lo <= b <= a.hi
    if isinstance(b, Bounds):
        return same_value(b, a)
    if isinstance(a, bool | float) or isinstance(b, bool | float):
        return type(a) is type(b) and a == b
    return agree(a, b)
