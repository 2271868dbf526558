"""Neighbours in a partitioned problem. Replacing a point changes one cell or two; the rest is a shared factor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from exactstab.engine.arrays import Array, spans
from exactstab.engine.cliques import distinct_cliques
from exactstab.engine.form import Cliques, Context
from exactstab.engine.laws import LawTable
from exactstab.engine.partitioned.cells import CellTable
from exactstab.errors import TooLarge
from exactstab.messages import count_text
from exactstab.model.datasets import Dataset
from exactstab.model.layout import Layout, Where
from exactstab.model.neighbors import Move, removal
from exactstab.running.outputs import Hypothesis, Outputs

_COST_AN_OUTCOME = 10
"""One outcome of a product law costs as much as this many runs of a quick learner."""


class Gains(NamedTuple):
    """The distinct ways in which a cell's law changes as it gains a point, by rising total."""

    after: Array
    before: Array
    total: Array
    column: Array
    point: Array


class Moves:
    def __init__(self, layout: Layout, tables: Sequence[CellTable], n: int, context: Context) -> None:
        self.layout, self.tables, self.n, self.context = layout, tables, n, context

    def elsewhere(self, *taken: Where) -> int:
        """A point in some cell other than these."""
        return self.layout.place(next(where for where in self.layout.cells() if where not in taken), 0)

    def padded(self, parts: dict[Where, Dataset], size: int) -> Dataset:
        points = [self.layout.place(where, z) for where, part in parts.items() for z in part]
        return (*points, *((self.elsewhere(*parts),) * (size - len(points)) if size > len(points) else ()))

    def within(self, kind: int, *, leaving: bool) -> Iterator[Cliques]:
        """A point changes within the cell; with `leaving`, it may also move to another cell."""
        table, where = self.tables[kind], (kind, 0)

        def locate(column: int, a: int, b: int) -> Move:
            rest = self.padded({where: table.shared(column)}, self.n - 1)
            first, second = (self.elsewhere(where) if z == table.m else self.layout.place(where, z) for z in (a, b))
            return Move((first, *rest), (second, *rest), 0)

        ids = table.cliques if leaving else table.cliques[:-1]
        return distinct_cliques([Cliques(table.laws, ids, locate, lambda z: self.layout.place(where, z))])

    def removals(self, kind: int) -> Iterator[Cliques]:
        table, where = self.tables[kind], (kind, 0)
        gains = self._gains(table, by_total=False)

        def locate(column: int, a: int, b: int) -> Move:
            rest = self.padded({where: table.shared(int(gains.column[column]))}, self.n - 1)
            move = removal((self.layout.place(where, int(gains.point[column])), *rest), 0)
            return move.reversed() if a else move

        yield Cliques(table.laws, np.stack([gains.after, gains.before]), locate, lambda z: self.layout.place(where, z))

    def _gains(self, table: CellTable, *, by_total: bool) -> Gains:
        after, before = table.cliques[:-1].T.ravel().astype(np.int64), np.repeat(table.cliques[-1], table.m)
        totals = np.repeat(table.totals, table.m)
        codes = np.unique(after * len(table.laws) + before, return_inverse=True)[1] * self.n + totals * by_total
        first = np.sort(np.unique(codes, return_index=True)[1])
        return Gains(after[first], before[first], totals[first], *np.divmod(first, table.m))

    def between(self) -> Iterator[Cliques]:
        """A point moves from one cell to another, whose shared points total at most n - 1.

        With two copies in all there is no third cell for the rest, so they total exactly n - 1.
        """
        exact = self.layout.copies == 2
        gains = [self._gains(table, by_total=exact) for table in self.tables]
        plans, work = [], 0
        for a, b in combinations_with_replacement(range(len(gains)), 2):
            if a != b or self.layout.kinds[a].copies > 1:
                room = self.n - 1 - gains[a].total
                low = np.searchsorted(gains[b].total, room) if exact else np.zeros(len(room), np.int64)
                if a == b:  # Swapping the two cells swaps the two sides, and both directions are compared anyway.
                    low = np.maximum(low, np.arange(len(room), dtype=np.int64))
                counts = np.maximum(0, np.searchsorted(gains[b].total, room, side="right") - low)
                widest = int(self.tables[a].laws.size.max() * self.tables[b].laws.size.max())
                plans.append((a, b, low, np.cumsum(counts), widest))
                work += int(counts.sum()) * (2 + widest) * _COST_AN_OUTCOME
        done = 0
        for a, b, low, ends, widest in plans:
            for start, stop in spans(int(ends[-1]), 20_000 // widest):
                if done and work > self.context.limits.datasets:  # The first block may already hold a beta of 1.
                    raise TooLarge(
                        f"Comparing the laws of every two cells at n = {self.n:,} costs as much as {count_text(work)} "
                        f"runs of a learner. {self.context.limits.how_to_raise('datasets')} Lower n, or ask with "
                        "--measure for gamma, gap or the remove-one measures, which look at one cell at a time."
                    )
                first = np.searchsorted(ends, np.arange(start, stop, dtype=np.int64), side="right")
                second = low[first] + np.arange(start, stop, dtype=np.int64) - np.concatenate([[0], ends])[first]
                yield self._products(
                    (a, 0), (b, int(a == b)), *(Gains(*(x[i] for x in gains[k])) for k, i in ((a, first), (b, second)))
                )
                done += (stop - start) * (2 + widest) * _COST_AN_OUTCOME
                self.context.progress("Comparing pairs of cells", done, work)

    def _products(self, here: Where, there: Where, ours: Gains, theirs: Gains) -> Cliques:
        """Row 0 has the point in the first cell, and row 1 has it in the second."""
        left, right = self.tables[here[0]], self.tables[there[0]]
        outputs = Outputs(left.laws.outputs.problem)
        pairs: dict[tuple[int, int], int] = {}

        def product(a: int, b: int) -> int:
            return outputs.law_id(
                (pairs.setdefault((g, h), len(pairs)), v * w)
                for g, v in zip(*left.laws.laws[a], strict=True)
                for h, w in zip(*right.laws.laws[b], strict=True)
            )

        sides = (ours.after, theirs.before), (ours.before, theirs.after)
        ids = np.array([list(map(product, a.tolist(), b.tolist())) for a, b in sides], np.int64)
        for g, h in pairs:
            outputs.adopt(Hypothesis((g, h), (left.laws.hypotheses[g].shown, right.laws.hypotheses[h].shown), (), 1))

        def locate(column: int, a: int, b: int) -> Move:
            parts = {here: left.shared(int(ours.column[column])), there: right.shared(int(theirs.column[column]))}
            rest = self.padded(parts, self.n - 1)
            points = (
                self.layout.place(here, int(ours.point[column])),
                self.layout.place(there, int(theirs.point[column])),
            )
            return Move((points[a], *rest), (points[b], *rest), 0)

        return Cliques(LawTable(outputs), ids, locate)
