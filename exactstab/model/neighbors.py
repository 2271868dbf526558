"""Which datasets are neighbours.

Under shift:d a float counts as the decimal that it prints as, and the datasets of an `on_counts` learner are compared
in rising order. Under it and replace:k, each pair counts towards --max-datasets.

A user's function is called on every ordered dataset, and its datasets and pairs count towards --max-edges. If a
neighbour has n - 1 points, the learner must answer on every dataset of that size.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, groupby, product
from typing import Any, Literal, NamedTuple

from exactstab.errors import InputError
from exactstab.exact.rationals import parse_rational, rational_text
from exactstab.messages import brief, did_you_mean
from exactstab.model.datasets import Dataset, count_datasets, every_dataset

Neighbors = str | Callable[[Any], Iterable[Any]]
"""A relation as users give it: a name such as "replace:2", or a function that yields the neighbours of a sample."""

CHOSEN = None
"""In the record of a measure: it follows the problem's own relation."""


class Move(NamedTuple):
    """From a dataset to a neighbour. It has a direction: one side is called the larger."""

    sample: Dataset
    neighbor: Dataset
    index: int | None = None  # type: ignore[assignment]
    """The place that changes, under `replace` and `remove`."""
    larger: Literal["sample", "neighbor"] | None = None
    """Named where `neighbor` has a point fewer. Otherwise `sample` is the larger side."""

    @property
    def sides(self) -> tuple[Dataset, Dataset]:
        """The larger side first."""
        return (self.neighbor, self.sample) if self.larger == "neighbor" else (self.sample, self.neighbor)

    def reversed(self) -> Move:
        if self.larger is None:
            return Move(self.neighbor, self.sample, self.index)
        return self._replace(larger="neighbor" if self.larger == "sample" else "sample")


def move_between(sample: Dataset, neighbor: Dataset, index: int | None = None) -> Move:
    return Move(sample, neighbor, index, None if len(sample) == len(neighbor) else "sample")


def removal(sample: Dataset, index: int) -> Move:
    return move_between(sample, sample[:index] + sample[index + 1 :], index)


class Relation(ABC):
    """A maximum over neighbours takes each of its moves in both directions."""

    @property
    @abstractmethod
    def name(self) -> str:
        """As `--neighbors` takes it."""

    @property
    @abstractmethod
    def meaning(self) -> str:
        """It ends the sentence "Two datasets are neighbours if"."""

    @property
    def label(self) -> str:
        """The word for it in the convention of a measure."""
        return self.name

    @property
    def dropped(self) -> int:
        """How many points fewer a neighbour can have: 0 or 1."""
        return 0

    def sizes(self, n: int) -> range:
        """The sizes of the datasets that it joins, from n down."""
        return range(n, n - self.dropped - 1, -1)

    @abstractmethod
    def moves(self, m: int, n: int, *, ordered: bool) -> Iterator[Move]:
        """Each pair of different neighbours, in one direction. Unless `ordered`, a pair may stand for all that have
        the same counts, and its datasets need not be sorted."""

    @abstractmethod
    def count(self, m: int, n: int, *, ordered: bool) -> int:
        """At least the number of moves, and not far above. The datasets must be few enough to count."""


def _runs(sample: Dataset, ordered: bool) -> list[list[int]]:
    """The places, with those that the learner cannot tell apart together."""
    places = range(len(sample))
    return [[i] for i in places] if ordered else [list(run) for _, run in groupby(places, sample.__getitem__)]


@dataclass(frozen=True)
class Replacing(Relation):
    k: int

    @property
    def name(self) -> str:
        return "replace" if self.k == 1 else f"replace:{self.k}"

    @property
    def label(self) -> str:
        return "replace-one" if self.k == 1 else self.name

    @property
    def meaning(self) -> str:
        return f"they differ in at most {'one place' if self.k == 1 else f'{self.k} places'}"

    def moves(self, m: int, n: int, *, ordered: bool) -> Iterator[Move]:
        for sample in every_dataset(m, n, ordered=ordered):
            for places in self._places(sample, ordered):
                first = range(sample[places[0]] + 1, m)  # So that a pair comes in one direction.
                for points in product(first, *([z for z in range(m) if z != sample[i]] for i in places[1:])):
                    neighbor = list(sample)
                    for i, z in zip(places, points, strict=True):
                        neighbor[i] = z
                    yield Move(sample, tuple(neighbor), places[0] if self.k == 1 else None)

    def _places(self, sample: Dataset, ordered: bool) -> Iterator[Sequence[int]]:
        runs = _runs(sample, ordered)
        for size in range(1, min(self.k, len(sample)) + 1):
            for chosen in (combinations if ordered else combinations_with_replacement)(range(len(runs)), size):
                places = [i for run, count in Counter(chosen).items() for i in runs[run][:count]]
                if len(places) == size:
                    yield places

    def count(self, m: int, n: int, *, ordered: bool) -> int:
        sizes = range(1, min(self.k, n) + 1)
        if ordered:
            return int(sum(math.comb(n, j) * (m - 1) ** j for j in sizes) * m**n // 2)
        return int(sum(count_datasets(m, n - j, ordered=False) * math.comb(m + j - 1, j) * (m - 1) ** j for j in sizes))


class _Removing(Relation):
    name, label, dropped = "remove", "remove-one", 1
    meaning = "one is the other less a point"

    def moves(self, m: int, n: int, *, ordered: bool) -> Iterator[Move]:
        samples = every_dataset(m, n, ordered=ordered)
        return (removal(sample, run[0]) for sample in samples for run in _runs(sample, ordered))

    def count(self, m: int, n: int, *, ordered: bool) -> int:
        return (n if ordered else 1) * m * count_datasets(m, n - 1, ordered=ordered)

    def __reduce__(self) -> str:
        return "REMOVE"


@dataclass(frozen=True)
class Shifting(Relation):
    """`model/nearness.py` makes one for a domain."""

    d: Fraction
    rising: tuple[int, ...]
    """The places of the domain, from the least point to the largest."""
    ends: tuple[int, ...]
    """For each of those, the first position in `rising` that is more than d above it."""

    @property
    def name(self) -> str:
        return f"shift:{rational_text(self.d)}"

    @property
    def meaning(self) -> str:
        return f"every place moves by at most {rational_text(self.d)}"

    @property
    def near(self) -> list[list[int]]:
        """For each place of the domain, those within d of it, itself included."""
        near = [[z] for z in range(len(self.rising))]
        for position, (z, end) in enumerate(zip(self.rising, self.ends, strict=True)):
            for y in self.rising[position + 1 : end]:
                near[z].append(y)
                near[y].append(z)
        return list(map(sorted, near))

    def moves(self, m: int, n: int, *, ordered: bool) -> Iterator[Move]:
        near = self.near
        for sample in every_dataset(m, n, ordered=ordered):
            options = (combinations_with_replacement(near[sample[run[0]]], len(run)) for run in _runs(sample, ordered))
            for parts in product(*options):
                if (neighbor := tuple(chain.from_iterable(parts))) > sample:
                    yield Move(sample, neighbor)

    def count(self, m: int, n: int, *, ordered: bool) -> int:
        pairs = 2 * sum(end - position for position, end in enumerate(self.ends)) - m
        return (count_datasets(pairs, n, ordered=ordered) - count_datasets(m, n, ordered=ordered)) // (1 + ordered)


REPLACE: Relation = Replacing(1)
REMOVE: Relation = _Removing()
_CHOICES = "Give replace, replace:2, remove or shift:1; or in Python, a function that yields a sample's neighbours."


def checked_neighbors(given: Neighbors) -> Neighbors:
    """A function as it is, and a name in its one spelling.

    >>> checked_neighbors("shift:0.5"), checked_neighbors("replace:1")
    ('shift:1/2', 'replace')
    """
    if callable(given):
        return given
    kind, colon, text = (part.strip() for part in given.partition(":")) if isinstance(given, str) else ("", "", "")
    if (kind, colon) in (("replace", ""), ("remove", "")):
        return kind
    if kind not in ("replace", "shift") or not text:
        hint = did_you_mean(kind, ["replace", "remove"]) if not colon else ""
        raise InputError(f"The neighbours are {brief(given)}. {hint} {_CHOICES}".replace("  ", " "))
    number = parse_rational(text)
    if number <= 0 or (kind == "replace" and number.denominator != 1):
        wanted = "a whole number, 1 or more, as in replace:2" if kind == "replace" else "a positive one, as in shift:1"
        raise InputError(f"The number in {brief(given)} is out of range. Give {wanted}.")
    return Replacing(int(number)).name if kind == "replace" else f"shift:{rational_text(number)}"


def name_of_neighbors(neighbors: Neighbors) -> str:
    return neighbors if isinstance(neighbors, str) else "function"


def widest(relations: Iterable[Relation]) -> Relation:
    """`REMOVE` if one of them joins datasets of n - 1 points, else `REPLACE`."""
    return REMOVE if any(relation.dropped for relation in relations) else REPLACE
