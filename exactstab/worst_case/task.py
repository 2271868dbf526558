"""What is asked of `worst`, and the datasets that it ranges over."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any, NamedTuple

from flint import fmpq

from exactstab.exact.combinatorics import compositions, multinomial
from exactstab.exact.rationals import to_fmpq


@dataclass(frozen=True)
class Task:
    n: int
    distribution: tuple[Fraction, ...]
    constraint: str
    """gamma, beta or dp_ratio, which is at most `bound`."""
    bound: Fraction
    threshold: Fraction | None = None
    """The t of P(Gbar >= t). None asks for the gap."""
    ordered: bool = False

    @property
    def m(self) -> int:
        return len(self.distribution)

    @property
    def of_laws(self) -> bool:
        """Whether a learner's row is a law on the zero-one loss vectors. Otherwise it is one loss for each point."""
        return self.constraint != "gamma"

    def columns(self) -> list[tuple[int, ...]]:
        """The loss vector that each entry of a row multiplies."""
        points = range(self.m)
        masks = range(2**self.m) if self.of_laws else (1 << z for z in points)
        return [tuple(mask >> z & 1 for z in points) for mask in masks]


class TaskAnswer(NamedTuple):
    learner: list[list[fmpq]]
    lower: fmpq
    upper: fmpq
    evidence: dict[str, Any]
    """The certificate's proof of `upper`."""


class Datasets:
    """Ordered samples or count vectors, numbered as a certificate numbers them."""

    def __init__(self, task: Task) -> None:
        n, m, p = task.n, task.m, list(map(to_fmpq, task.distribution))
        self.ordered = task.ordered
        self.items = list(product(range(m), repeat=n) if self.ordered else compositions(n, m))
        self.place = {item: i for i, item in enumerate(self.items)}
        self.counts = [tuple(map(item.count, range(m))) for item in self.items] if self.ordered else self.items
        self.chances = [
            math.prod(map(pow, p, counts), start=fmpq(1 if self.ordered else multinomial(counts)))
            for counts in self.counts
        ]
        self.slopes = [[p[z] - fmpq(counts[z], n) for z in range(m)] for counts in self.counts]
        """Gbar is the sum of these times the losses."""
        self.edges = [(i, self.place[other]) for i, item in enumerate(self.items) for other in self._later(item, m)]
        """Each pair of neighbours, once."""

    def __len__(self) -> int:
        return len(self.items)

    def _later(self, item: tuple[int, ...], m: int) -> list[tuple[int, ...]]:
        """The neighbours that replace a point with a later one."""
        if self.ordered:
            return [(*item[:k], z, *item[k + 1 :]) for k, old in enumerate(item) for z in range(old + 1, m)]
        moves = ((old, new) for old, new in combinations(range(m), 2) if item[old])
        return [tuple(c - (z == old) + (z == new) for z, c in enumerate(item)) for old, new in moves]

    def distance(self, i: int, j: int) -> int:
        differences = [a - b for a, b in zip(self.items[i], self.items[j], strict=True) if a != b]
        return len(differences) if self.ordered else sum(map(abs, differences)) // 2
