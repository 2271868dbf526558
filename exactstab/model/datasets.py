"""Datasets as places in the domain."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement, product

from exactstab.exact.combinatorics import count_compositions

Dataset = tuple[int, ...]


def every_dataset(m: int, size: int, *, ordered: bool) -> Iterator[Dataset]:
    """In lexicographic order. For a learner that cannot see the order, the sorted ones stand for all."""
    return product(range(m), repeat=size) if ordered else combinations_with_replacement(range(m), size)


def count_datasets(m: int, size: int, *, ordered: bool) -> int:
    return int(m**size) if ordered else count_compositions(size, m)
