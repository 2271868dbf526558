"""Datasets as places in the domain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement, product
from operator import itemgetter
from typing import Any

from exactstab.exact.combinatorics import count_compositions

Dataset = tuple[int, ...]


def every_dataset(m: int, size: int, *, ordered: bool) -> Iterator[Dataset]:
    """In lexicographic order. For a learner that cannot see the order, the sorted ones stand for all."""
    return product(range(m), repeat=size) if ordered else combinations_with_replacement(range(m), size)


def are_counts(given: Mapping[Any, Any]) -> bool:
    """Whether a user's mapping has whole numbers, 0 or more. A `Counter` passes over a negative one in silence."""
    return all(hasattr(count, "__index__") and count >= 0 for count in given.values())


def count_datasets(m: int, size: int, *, ordered: bool) -> int:
    return int(m**size) if ordered else count_compositions(size, m)


def points_at(domain: Sequence[Any], places: Dataset) -> tuple[Any, ...]:
    """A dataset in the user's own points."""
    return itemgetter(*places)(domain) if len(places) > 1 else tuple([domain[i] for i in places])
