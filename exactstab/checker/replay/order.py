"""Finding datasets by their ranks in a table."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement, islice, product

from exactstab.model.datasets import Dataset


def some_ranks(count: int, most: int | None) -> list[int]:
    """`most` ranks below `count`, rising, the first and the last among them, and the same on every run."""
    if most is None or count <= most:
        return list(range(count))
    return sorted([0, count - 1, *random.Random(count).sample(range(1, count - 1), max(most - 2, 0))][:most])


@dataclass(frozen=True)
class DatasetOrder:
    """The tuples of `size` places below m, or just the sorted ones, in lexicographic order."""

    m: int
    size: int
    ordered: bool

    def at(self, rank: int) -> Dataset:
        if self.ordered:
            return tuple(rank // self.m**power % self.m for power in reversed(range(self.size)))
        sample, z = list[int](), 0
        while (left := self.size - len(sample)) and z < self.m - 1:
            # Among the sorted tuples of `left` places from z on, those that start with z come first.
            if rank < (starting := math.comb(left - 1 + self.m - 1 - z, left - 1)):
                sample.append(z)
            else:
                rank, z = rank - starting, z + 1
        return (*sample, *[z] * left)

    def between(self, start: int, stop: int) -> Iterator[Dataset]:
        """A later dataset agrees with the first up to some place, and is larger there."""
        first = self.at(start)
        later = (self._after(first[:i], z) for i in reversed(range(self.size)) for z in range(first[i] + 1, self.m))
        return islice(chain([first], chain.from_iterable(later)), stop - start)

    def _after(self, head: Dataset, z: int) -> Iterator[Dataset]:
        left = self.size - len(head) - 1
        tails = (
            product(range(self.m), repeat=left)
            if self.ordered
            else combinations_with_replacement(range(z, self.m), left)
        )
        return map((*head, z).__add__, tails)
