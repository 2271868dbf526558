"""Count vectors, and the orderings of each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from flint import fmpz


def compositions(degree: int, parts: int) -> Iterator[tuple[int, ...]]:
    """The count vectors of this total, from (degree, 0, ...) down in lexicographic order."""
    counts = [degree] + [0] * (parts - 1)
    while True:
        yield tuple(counts)
        last, counts[-1] = counts[-1], 0
        j = parts - 2
        while j >= 0 and not counts[j]:
            j -= 1
        if j < 0:
            return
        counts[j] -= 1
        counts[j + 1] = last + 1


def multinomial(counts: Iterable[int]) -> int:
    ways, seen = 1, 0
    for c in counts:
        seen += c
        ways *= math.comb(seen, c) if seen < 200 else int(fmpz.bin_uiui(seen, c))
    return ways


def count_compositions(total: int, parts: int) -> int:
    """The number of ways to write `total` as a sum of `parts` whole numbers from 0 up."""
    return math.comb(total + parts - 1, total)


def composition(total: int, parts: int, rank: int) -> tuple[int, ...]:
    """The one of `compositions` that has this rank."""
    found = []
    for left in range(parts - 1, 0, -1):
        rest = 0
        while rank >= (ways := count_compositions(rest, left)):
            rank, rest = rank - ways, rest + 1
        found.append(total - rest)
        total = rest
    return (*found, total)
