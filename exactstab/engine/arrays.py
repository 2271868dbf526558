"""Exact arithmetic on arrays: int64 where a bound proves it safe, Python's own numbers otherwise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactstab.exact.reals import Number, ratio, total
from exactstab.exact.sums import balanced_sum

Array = NDArray[Any]

SAFE = 2**62
BLOCK = 2**20
"""The entries that one step of a sweep works on."""


def objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, dtype=object)


def exact_dtype(bound: int) -> Any:
    """The dtype for whole numbers that never pass `bound` in size."""
    return np.int64 if bound < SAFE else object


def narrowed(values: Array, headroom: int = 1) -> Array:
    """The same numbers as int64, if they are whole and `headroom` times the largest still fits."""
    if values.dtype != object or not set(map(type, values.flat)) <= {int}:
        return values
    return values.astype(np.int64) if max(1, max(map(abs, values.flat), default=0)) * headroom < SAFE else values


def spans(count: int, size: int) -> Iterator[tuple[int, int]]:
    size = max(1, size)
    return ((start, min(start + size, count)) for start in range(0, count, size))


def tally(keys: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The distinct keys, rising, and the exact sum of the weights of each (1 by default). Sums of 0 may be left out."""
    if weights is None:
        if len(keys) and keys.max() < 4 * BLOCK:
            sums = np.bincount(keys)
            return (found := np.flatnonzero(sums)), sums[found]
        return np.unique(keys, return_counts=True)
    distinct, places = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(distinct), dtype=weights.dtype)
    np.add.at(sums, places, weights)
    return distinct, sums


def tally_all(batches: Iterable[tuple[Array, Array]], admit: Callable[[int], None]) -> tuple[Array, Array]:
    """`tally` of keys and weights that come in batches. `admit` is told how many distinct keys there are so far."""

    def merged(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        return tally(np.concatenate([keys for keys, _ in parts]), np.concatenate([sums for _, sums in parts]))

    parts, waiting = [(np.zeros(0, np.int64), np.zeros(0, np.int64))], 0
    for batch in batches:
        parts.append(tally(*batch))
        if (waiting := waiting + len(parts[-1][0])) > max(BLOCK, len(parts[0][0])):
            parts, waiting = [merged(parts)], 0
            admit(len(parts[0][0]))
    return merged(parts)


def by_denominator(tops: Iterable[Number], bottoms: Iterable[Number]) -> list[tuple[Any, Any]]:
    """Each distinct bottom, after the sum of its tops."""
    groups: dict[Number, list[Number]] = {}
    for top, bottom in zip(tops, bottoms, strict=True):
        groups.setdefault(bottom, []).append(top)
    return [(add_up(parts), bottom) for bottom, parts in groups.items()]


def sum_of_ratios(tops: Iterable[Number], bottoms: Iterable[Number], *, scale: Number = 1) -> Number:
    """The sum over `scale`. Terms with one denominator are added first, so only distinct ones meet the balanced sum."""
    sums = by_denominator(tops, bottoms)
    if isinstance(scale, int) and all(type(top) is type(bottom) is int for top, bottom in sums):
        return balanced_sum([fmpq(*pair) for pair in sums], scale)  # FLINT would reduce a long Fraction again.
    return ratio(total(ratio(*pair) for pair in sums), scale)


def add_up(values: list[Number]) -> Number:
    return sum(values) if set(map(type, values)) <= {int} else total(values)


def ranges(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """The runs start, start + 1, ... of these lengths, end to end, and the place where each run begins."""
    offsets = np.cumsum(lengths) - lengths
    return np.repeat(starts - offsets, lengths) + np.arange(lengths.sum(), dtype=np.int64), offsets
