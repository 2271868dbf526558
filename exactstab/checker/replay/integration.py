"""A second integration of noise over a tree of inequalities. A function is a plain sum of terms, each on an interval.

At the key (low, high, k, a) stands the c of c x**k exp(a x) on low < x <= high. For integers the term is c x**k a**x.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import comb, inf
from typing import Any

from exactstab.exact.reals import exp, power, ratio
from exactstab.exact.reals.expanding import sum_of, times

TermSum = dict[tuple[Any, Any, int, Any], Any]


def _summed(terms: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    parts: dict[Any, list[Any]] = {}
    for key, c in terms:
        parts.setdefault(key, []).append(c)
    return {key: c for key, cs in parts.items() if not (isinstance(c := sum_of(cs), int | Fraction) and c == 0)}


def _density(family: str, r: Any) -> TermSum:
    if r is None:
        half = Fraction(1, 2)
        return {
            "uniform": TermSum({(0, 1, 0, 0): 1}),
            "exponential": TermSum({(0, inf, 0, -1): 1}),
            "laplace": TermSum({(-inf, 0, 0, 1): half, (0, inf, 0, -1): half}),
        }[family]
    if family == "geometric":
        return {(0, inf, 0, r): ratio(1, r) - 1}
    return dict.fromkeys([(-inf, -1, 0, ratio(1, r)), (-1, inf, 0, r)], ratio(1 - r, 1 + r))


def _product(f: TermSum, g: TermSum, whole: bool) -> TermSum:
    return _summed(
        ((low, high, k + j, times(a, b) if whole else a + b), times(c, d))
        for (x0, x1, k, a), c in f.items()
        for (y0, y1, j, b), d in g.items()
        if (low := max(x0, y0)) < (high := min(x1, y1))
    )


@lru_cache(maxsize=4096)
def _primitive(k: int, a: Any, whole: bool) -> dict[int, Any]:
    """By powers of x. The derivative, or difference, of the highest power is the term and some lower ones."""
    top = k + (a == int(whole))
    if whole:
        image = {j: (j == top) - ratio(comb(top, j) * (-1) ** (top - j), a) for j in range(k + 1)}
    else:
        image = {j: a if j == top else top for j in (top, top - 1) if 0 <= j <= k}
    scale = ratio(1, image.pop(k))
    lower = ((i, times(-c, d)) for j, c in image.items() for i, d in _primitive(j, a, whole).items())
    return {i: times(c, scale) for i, c in _summed([(top, 1), *lower]).items()}


def _primitive_at(k: int, a: Any, x: Any, whole: bool) -> Any:
    """A density is a factor of every term, so it is 0 at an infinite end."""
    if isinstance(x, float):
        return 0
    return times(sum_of([c * x**i for i, c in _primitive(k, a, whole).items()]), power(a, x) if whole else exp(a * x))


def _total(f: TermSum, whole: bool) -> Any:
    ends = ((c, _primitive_at(k, a, x1, whole), _primitive_at(k, a, x0, whole)) for (x0, x1, k, a), c in f.items())
    return sum_of([times(c, upper - lower) for c, upper, lower in ends])


def _up_to(f: TermSum, slope: Any, shift: Any, whole: bool) -> Iterator[tuple[Any, Any]]:
    """The terms of y -> the integral of f up to slope * y + shift."""

    def where(*ends: Any) -> list[Any]:
        way = 1 if slope > 0 else -1
        return [x * way if isinstance(x, float) else ratio(x - shift, slope) - (whole and way < 0) for x in ends[::way]]

    for (low, high, k, a), c in f.items():
        start, end = (times(c, _primitive_at(k, a, x, whole)) for x in (low, high))
        yield (*where(low, high), 0, int(whole)), -start
        if high != inf:
            yield (*where(high, inf), 0, int(whole)), end - start
        rate, factor = (power(a, slope), power(a, shift)) if whole else (a * slope, exp(a * shift))
        for i, d in _primitive(k, a, whole).items():
            for j in range(i + 1):
                binomial = comb(i, j) * slope**j * shift ** (i - j)
                yield (*where(low, high), j, rate), times(times(c, d), times(factor, binomial))


@lru_cache(maxsize=20_000)
def _function(tree: Any) -> TermSum:
    """A tree is (family, r, low, high, *branches), for a draw x with low < x <= high.

    A branch is (slope, low, high, tree), whose draw y has low < y + slope * x <= high.
    """
    family, r, low, high, *branches = tree
    whole = r is not None
    if not branches:
        return _product(_density(family, r), {(low, high, 0, int(whole)): 1}, whole)
    slope, low, high, child = branches[-1]
    f = _function(child)
    terms = [((-inf, inf, 0, int(whole)), _total(f, whole))] if high == inf else list(_up_to(f, -slope, high, whole))
    if low != -inf:
        terms += [(key, -c) for key, c in _up_to(f, -slope, low, whole)]
    return _product(_function(tree[:-1]), _summed(terms), whole)


@lru_cache(maxsize=20_000)
def mass_of(tree: Any) -> Any:
    return _total(_function(tree), tree[1] is not None)
