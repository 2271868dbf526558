"""Which datasets are neighbours."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, NamedTuple

from exactstab.model.datasets import Dataset


class Move(NamedTuple):
    """From a dataset to a neighbour, by a change at `index`. It has a direction: one side is called the larger."""

    sample: Dataset
    neighbor: Dataset
    index: int  # type: ignore[assignment]
    larger: Literal["sample", "neighbor"] | None = None
    """Named where the two sides cannot change places. Otherwise `sample` is the larger side."""

    @property
    def sides(self) -> tuple[Dataset, Dataset]:
        """The larger side first."""
        return (self.neighbor, self.sample) if self.larger == "neighbor" else (self.sample, self.neighbor)

    def reversed(self) -> Move:
        if self.larger is None:
            return Move(self.neighbor, self.sample, self.index)
        return self._replace(larger="neighbor" if self.larger == "sample" else "sample")


class Relation(ABC):
    """A maximum over neighbours takes each of its moves in both directions."""

    dropped: ClassVar[int]
    """How many points fewer a neighbour has."""

    def sizes(self, n: int) -> range:
        """The sizes of the datasets that it joins, from n down."""
        return range(n, n - self.dropped - 1, -1)

    @abstractmethod
    def moves(self, sample: Dataset, index: int, m: int) -> Iterator[Move]:
        """The moves that change this place. Over all datasets, each pair of neighbours comes in one direction."""


class _Replace(Relation):
    dropped = 0

    def moves(self, sample: Dataset, index: int, m: int) -> Iterator[Move]:
        before, after = sample[:index], sample[index + 1 :]
        return (Move(sample, (*before, z, *after), index) for z in range(sample[index] + 1, m))


class _Remove(Relation):
    dropped = 1

    def moves(self, sample: Dataset, index: int, m: int) -> Iterator[Move]:
        yield removal(sample, index)


REPLACE: Relation = _Replace()
REMOVE: Relation = _Remove()


def removal(sample: Dataset, index: int) -> Move:
    return Move(sample, sample[:index] + sample[index + 1 :], index, "sample")


def widest(relations: Iterable[Relation]) -> Relation:
    """The one whose sizes include those of all the others."""
    return max(relations, key=lambda relation: relation.dropped, default=REPLACE)
