"""The largest expected gap, as a linear program over count vectors.

Points of equal probability can be renamed without changing the program, so the mean of an optimum over all renamings
is an optimum too. The program that is solved has one variable and one row for each orbit; both the learner and the
dual are then spread back over the orbits. Under gamma the orbits are larger: the losses at different points do not
constrain each other, and the loss at z need depend on the count of z alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from flint import fmpq

from exactstab.exact.rationals import to_fmpq
from exactstab.worst_case.elimination import SparseVector
from exactstab.worst_case.linear import ONE, ZERO, LinearProgram, solve
from exactstab.worst_case.task import Datasets, Task, TaskAnswer


def largest_gap(task: Task, deadline: float) -> TaskAnswer:
    model = _Model(task)
    solution = solve(model.program, deadline)
    learner = [[solution.x.get(j, ZERO) for j in row] for row in model.variables]
    if not solution.optimal:
        learner = model.repaired(learner)
    lower = sum((c * x for rows in zip(model.gains, learner, strict=True) for c, x in zip(*rows, strict=True)), ZERO)
    upper = model.program.bound(solution.y)
    if upper > 1:  # With no multipliers at all, the bound is 1 or less.
        return TaskAnswer(learner, lower, ONE, {"dual": []})
    return TaskAnswer(learner, lower, upper, {"dual": model.spread(solution.y)})


class _Model:
    def __init__(self, task: Task) -> None:
        self.task, self.datasets, self.columns = task, Datasets(task), task.columns()
        self.bound = to_fmpq(task.bound)
        self.kinds = [task.distribution.index(p) for p in task.distribution]
        self.program = LinearProgram()
        self.gains = [
            [chance * sum((s for s, loss in zip(slopes, column, strict=True) if loss), ZERO) for column in self.columns]
            for chance, slopes in zip(self.datasets.chances, self.datasets.slopes, strict=True)
        ]
        self.variables = self._add_variables()
        self.moves: dict[int, Hashable] = {}
        """For each row of the program that compares two datasets, the orbit of (dataset, neighbour, column)."""
        self._compared: set[tuple[int, int]] = set()
        counts, seen = self.datasets.counts, set[Hashable]()
        for i, j in self.datasets.edges:
            if (orbit := self._orbit(counts[i], counts[j])) not in seen:
                seen |= {orbit, self._orbit(counts[j], counts[i])}
                self._add_edge(i, j)

    def _orbit(self, *vectors: Sequence[int]) -> Hashable:
        """Equal for two lists of vectors just if a renaming takes one to the other."""
        return tuple(sorted(zip(self.kinds, *vectors, strict=True)))

    def _entry(self, column: tuple[int, ...], *counts: Sequence[int]) -> Hashable:
        """The orbit of a column on one dataset, or on two neighbours."""
        if self.task.of_laws:
            return self._orbit(column, *counts)
        z = column.index(1)
        return self.kinds[z], *(vector[z] for vector in counts)

    def _add_variables(self) -> list[list[int]]:
        program, table, numbers = self.program, [], dict[Hashable, int]()
        for counts, gains in zip(self.datasets.counts, self.gains, strict=True):
            known, row = len(numbers), []
            for column, gain in zip(self.columns, gains, strict=True):
                if (orbit := self._entry(column, counts)) not in numbers:
                    numbers[orbit] = program.variable()
                    if not self.task.of_laws:
                        program.require([(numbers[orbit], ONE)], ONE)
                row.append(numbers[orbit])
                program.costs[row[-1]] += gain
            if self.task.of_laws and len(numbers) > known:
                program.require([(j, ONE) for j in row], ONE, equal=True)
            table.append(row)
        return table

    def _add_edge(self, i: int, j: int) -> None:
        program, counts, constraint = self.program, self.datasets.counts, self.task.constraint
        # Two laws have the same mass, so the excess of either over the other is their total variation.
        excess = []
        for first, second in [(i, j)] if constraint == "beta" else [(i, j), (j, i)]:
            for a, b, column in zip(self.variables[first], self.variables[second], self.columns, strict=True):
                if a == b or (constraint != "beta" and (a, b) in self._compared):
                    continue
                self._compared.add((a, b))
                if constraint == "beta":
                    excess.append(program.variable())
                    row = program.require([(a, ONE), (b, -ONE), (excess[-1], -ONE)], ZERO)
                elif constraint == "gamma":
                    row = program.require([(a, ONE), (b, -ONE)], self.bound)
                else:
                    row = program.require([(a, ONE), (b, -self.bound)], ZERO)
                self.moves[row] = self._entry(column, counts[first], counts[second])
        if excess:
            program.require([(u, ONE) for u in excess], self.bound)

    def spread(self, y: SparseVector) -> list[list[Any]]:
        """The dual of the whole program: each orbit shares out its multiplier by the weights of its edges."""
        totals, weights = defaultdict[Hashable, fmpq](fmpq), defaultdict[Hashable, fmpq](fmpq)
        for row in y.keys() & self.moves.keys():
            totals[self.moves[row]] += y[row]
        counts, moves = self.datasets.counts, []
        for edge in self.datasets.edges:
            weight = ONE if self.task.of_laws else self._chance_of_edge(*edge)
            for i, j in (edge, edge[::-1]) if weight else ():
                for k, column in enumerate(self.columns):
                    if (orbit := self._entry(column, counts[i], counts[j])) in totals:
                        moves.append((i, j, k, orbit, weight))
                        weights[orbit] += weight
        return sorted([i, j, k, str(totals[orbit] * weight / weights[orbit])] for i, j, k, orbit, weight in moves)

    def _chance_of_edge(self, i: int, j: int) -> fmpq:
        """n times the chance of drawing dataset i, and then dataset j by redrawing one point."""
        here, p = self.datasets.counts[i], self.task.distribution
        changes = [b - a for a, b in zip(here, self.datasets.counts[j], strict=True)]
        return self.datasets.chances[i] * here[changes.index(-1)] * to_fmpq(p[changes.index(1)])

    def repaired(self, learner: list[list[fmpq]]) -> list[list[fmpq]]:
        """A learner that meets the constraint: this one, mixed with as little of a constant one as will do."""
        even, constraint = fmpq(1, len(self.columns)), self.task.constraint
        rows = [[min(max(x, ZERO), ONE) for x in row] for row in learner]
        if self.task.of_laws:
            rows = [[x / mass for x in row] if (mass := sum(row)) else [even] * len(row) for row in rows]
        room = (self.bound - 1) * even if constraint == "dp_ratio" else self.bound
        ratio, used = self.bound if constraint == "dp_ratio" else ONE, ZERO
        for edge in self.datasets.edges:
            for i, j in (edge, edge[::-1]):
                over = [max(a - ratio * b, ZERO) for a, b in zip(rows[i], rows[j], strict=True)]
                used = max(used, sum(over, ZERO) if constraint == "beta" else max(over))
        allowed = ZERO if constraint == "dp_ratio" else room
        kept = ONE if used <= allowed else room / (room + used - allowed)
        return [[kept * x + (1 - kept) * even for x in row] for row in rows]
