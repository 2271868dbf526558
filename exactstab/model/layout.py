"""How the points and the hypothesis of a partitioned problem are laid out. Nothing here grows with `copies`."""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar, overload

from exactstab.errors import TooLarge
from exactstab.messages import count_text

T = TypeVar("T")

Where = tuple[int, int]
"""One cell: its kind and its copy."""

_MOST_LISTED = 200_000


class CellKind(NamedTuple):
    domain: Sequence[Any]
    distribution: Sequence[Fraction]
    copies: int
    weight: Fraction


def too_many_points(m: int) -> TooLarge:
    return TooLarge(f"All cells together have {count_text(m)} points, too many to list. Use fewer copies.")


class Lazy(Sequence[T]):
    def __init__(self, size: int, item: Callable[[int], T]) -> None:
        self.size, self.item = size, item

    def __len__(self) -> int:
        if self.size > sys.maxsize:
            raise too_many_points(self.size)
        return self.size

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[T]: ...
    def __getitem__(self, place: int | slice) -> T | Sequence[T]:
        found = range(self.size)[place]
        return self.item(found) if isinstance(found, int) else tuple(map(self.item, found))


class Layout:
    """Points run by kind, then copy, then the cell's own order. The hypothesis runs by kind, then copy."""

    def __init__(self, kinds: Sequence[CellKind]) -> None:
        self.kinds = kinds
        *self._first_point, self.m = accumulate((k.copies * len(k.domain) for k in kinds), initial=0)
        *self._first_slot, self.copies = accumulate((k.copies for k in kinds), initial=0)
        everything = sum(k.copies * k.weight for k in kinds)
        self.shares = [k.weight / everything for k in kinds]
        """The probability that a point falls in one given copy of each kind."""
        self.domain: Sequence[Any] = Lazy(self.m, self._point)
        self.distribution: Sequence[Fraction] = Lazy(self.m, self._probability)

    def _point(self, place: int) -> tuple[int, int, Any]:
        (kind, copy), z = self.locate(place)
        return kind, copy, self.kinds[kind].domain[z]

    def _probability(self, place: int) -> Fraction:
        (kind, _), z = self.locate(place)
        return self.shares[kind] * self.kinds[kind].distribution[z]

    @property
    def collision(self) -> Fraction:
        squares = (
            k.copies * (q * p) ** 2 for k, q in zip(self.kinds, self.shares, strict=True) for p in k.distribution
        )
        return sum(squares, Fraction(0))

    def locate(self, place: int) -> tuple[Where, int]:
        """The cell of a place in the whole domain, and the place within that cell's domain."""
        kind = bisect_right(self._first_point, place) - 1
        copy, z = divmod(place - self._first_point[kind], len(self.kinds[kind].domain))
        return (kind, copy), z

    def place(self, where: Where, z: int) -> int:
        return self._first_point[where[0]] + where[1] * len(self.kinds[where[0]].domain) + z

    def slot(self, where: Where) -> int:
        """The place of a cell's hypothesis in the whole one."""
        return self._first_slot[where[0]] + where[1]

    def cells(self) -> Iterable[Where]:
        return ((number, copy) for number, kind in enumerate(self.kinds) for copy in range(kind.copies))

    def split(self, sample: Iterable[int]) -> dict[Where, list[int]]:
        """The points of a dataset in each cell that holds any."""
        parts: dict[Where, list[int]] = {}
        for where, z in map(self.locate, sample):
            parts.setdefault(where, []).append(z)
        return parts

    def lists_whole(self, sides: Iterable[Mapping[Where, int]], empty: Sequence[int]) -> bool:
        """Whether a witness's event is small enough to list whole hypotheses, and not just the cells that matter.

        A side has the number of outcomes of each cell that holds points; `empty` has it for an empty cell of each kind.
        """
        for sizes in sides:
            vacant = [k.copies - sum(kind == number for kind, _ in sizes) for number, k in enumerate(self.kinds)]
            outcomes = math.prod(sizes.values()) * math.prod(
                e ** min(v, 64) for e, v in zip(empty, vacant, strict=True)
            )
            if outcomes * self.copies > _MOST_LISTED:
                return False
        return True
