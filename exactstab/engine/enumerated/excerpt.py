"""A few datasets of a table, on which its replace-one maxima have the same values and witnesses.

A sweep gives the first of the largest, in an order that is fixed by the blocks, rows and ranks of the cliques. So it
gives the same on any set of cliques that holds the one it would end at, as long as each stays in its block.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NoReturn

import numpy as np

from exactstab.engine.arrays import Array
from exactstab.engine.enumerated.form import Enumerated, Table
from exactstab.engine.enumerated.space import Space
from exactstab.engine.form import Cliques
from exactstab.engine.laws import LawTable
from exactstab.exact.reals import Number
from exactstab.model.datasets import Dataset
from exactstab.model.neighbors import REPLACE, Move, Relation
from exactstab.running.roster import Roster


def cliques_at(space: Space, laws: LawTable, keys: Array, ids: Array) -> Iterator[Cliques]:
    """The cliques with these rising keys, which have these ids, in the blocks of the whole table."""

    def locate(index: int, rests: Array, column: int, a: int, b: int) -> Move:
        rest = space.fewer.dataset(int(rests[column]))
        return Move((*rest[:index], a, *rest[index:]), (*rest[:index], b, *rest[index:]), index)

    for index in space.indices:
        first, last = keys.searchsorted([index * space.fewer.count, (index + 1) * space.fewer.count])
        rests = keys[first:last] % space.fewer.count
        cuts = np.flatnonzero(np.diff(space.slab_starts(rests, index))) + 1
        for ranks, block in zip(np.split(rests, cuts), np.split(ids[:, first:last], cuts, axis=1), strict=True):
            if len(ranks):
                yield Cliques(laws, block, partial(locate, index, ranks))


class Excerpt(Enumerated):
    """It stands for a form whose table was never filled. It has no array of ids."""

    def __init__(self, whole: Enumerated, laws: LawTable, blocks: list[Cliques]) -> None:
        super().__init__(whole.problem, whole.n, whole.context, type(whole.space), whole.advice)
        self.table, self._kept = Table(laws, np.zeros(0, np.uint8)), blocks

    def loss_cliques(self, relation: Relation) -> Iterator[Cliques]:
        assert relation == REPLACE
        return iter(self._kept)

    def slabs(self, index: int) -> NoReturn:
        raise NotImplementedError("An excerpt has no entry for each dataset.")

    def rows(self) -> NoReturn:
        self.slabs(0)


class Reported(Excerpt):
    """What tiles reported: the cliques with these keys, and the first dataset of each hypothesis that may be shown."""

    def __init__(self, whole: Enumerated, laws: LawTable, ids: dict[int, int], keys: Array, roster: Roster) -> None:
        """`ids` has the law id of each dataset by its rank, rising."""
        grid = np.array([[ids[rank] for rank in row] for row in whole.space.cliques(keys).tolist()], np.int64)
        super().__init__(whole, laws, list(cliques_at(whole.space, laws, keys, grid)))
        self._ids, self._roster = ids, roster
        self.sums: dict[str, Number] = {}
        """The measures that workers have summed, by name."""

    @cached_property
    def split(self) -> bool | None:
        """Whether rounding alone may part two of all the hypotheses. None if only the table can tell."""
        return self._roster.any_split()

    def law_id(self, sample: Dataset) -> int:
        return self._ids[self.space.rank(sample)]

    def example(self, table: int, law: int, column: int) -> tuple[Dataset, int]:
        return self.space.dataset(next(rank for rank, found in self._ids.items() if found == law)), column
