"""Whether one stable learner can have Gbar >= t on all of some datasets, and if not, a small proof of that."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from flint import fmpq

from exactstab.exact.rationals import to_fmpq
from exactstab.worst_case.floating import INFINITY, OutOfTime, Solver
from exactstab.worst_case.linear import ONE, ZERO, LinearProgram, solve
from exactstab.worst_case.task import Datasets, Task

_NOISE = 1e-7
_MOST_IMAGES = 2000


class Conflict(NamedTuple):
    """Datasets, with weights under which the mean of Gbar stays below t, by the dual."""

    weights: dict[int, fmpq]
    dual: list[tuple[int, int, int, fmpq]]

    def renamed(self, datasets: Sequence[int], points: Sequence[int]) -> Conflict:
        dual = [(datasets[i], datasets[j], points[z], y) for i, j, z, y in self.dual]
        return Conflict({datasets[i]: weight for i, weight in self.weights.items()}, dual)

    def json(self) -> dict[str, Any]:
        return {
            "weights": [[i, str(weight)] for i, weight in sorted(self.weights.items())],
            "dual": [[i, j, z, str(y)] for i, j, z, y in sorted(self.dual)],
        }


class _Margin:
    """The program that maximizes 1 plus the least Gbar on `members`, over the losses on the datasets of `pairs`."""

    def __init__(
        self, datasets: Datasets, gamma: fmpq, members: Iterable[int], pairs: Collection[tuple[int, int]]
    ) -> None:
        self.program = program = LinearProgram()
        least, members = program.variable(ONE), list(members)
        program.require([(least, ONE)], fmpq(3))
        self.losses = {i: [program.variable() for _ in datasets.slopes[i]] for i in sorted(set(members).union(*pairs))}
        self.rows: dict[int, int] = {}
        for i in members:
            terms = [(x, -slope) for x, slope in zip(self.losses[i], datasets.slopes[i], strict=True)]
            self.rows[i] = program.require([(least, ONE), *terms], ONE)
        for row in self.losses.values():
            for x in row:
                program.require([(x, ONE)], ONE)
        self.moves: dict[int, tuple[int, int, int]] = {}
        for pair in pairs:
            if (reach := gamma * datasets.distance(*pair)) < 1:
                for i, j in (pair, pair[::-1]):
                    for z, (a, b) in enumerate(zip(self.losses[i], self.losses[j], strict=True)):
                        self.moves[program.require([(a, ONE), (b, -ONE)], reach)] = i, j, z


class Oracle:
    def __init__(self, task: Task, threshold: fmpq, datasets: Datasets, deadline: float) -> None:
        self.datasets, self.threshold, self.deadline = datasets, threshold, deadline
        self.gamma, self.m = min(to_fmpq(task.bound), ONE), task.m
        self._symmetries = _symmetries(task, datasets)
        whole = _Margin(datasets, self.gamma, range(len(datasets)), datasets.edges)
        program, self._rows = whole.program, whole.rows
        self._solver, self._held = Solver(len(program.costs), deadline), set(range(len(datasets)))
        self._solver.add_rows(program.rows, [-INFINITY] * len(program.rows), list(map(float, program.limits)))
        self._solver.set_costs(list(map(float, program.costs)))

    def suspects(self, members: Sequence[int]) -> list[int]:
        """By floats: a few of the datasets that seem to be in conflict, or none."""
        changed, self._held = self._held.symmetric_difference(members), set(members)
        self._solver.set_rows((self._rows[i], -INFINITY, 1 if i in self._held else INFINITY) for i in sorted(changed))
        if not self._solver.run() or self._solver.value() - 1 >= float(self.threshold) - _NOISE:
            return []
        multipliers = self._solver.solution()[1]
        return [i for i in members if multipliers[self._rows[i]] > 1e-9]

    def fewest_suspects(self, members: Sequence[int]) -> list[int]:
        """Suspects of which none can be spared, early members first. A smaller conflict is a stronger cut."""
        found, needed = self.suspects(members), set[int]()
        while spare := [i for i in found if i not in needed]:
            needed.add(spare[-1])
            found = self.suspects([i for i in found if i != spare[-1]]) or found
        return found

    def decide(self, members: Collection[int]) -> Conflict | dict[int, list[fmpq]]:
        """Exactly: a conflict among the datasets, or losses on them that reach the threshold and can be extended."""
        few = len(members) * (len(members) - 1) <= 2 * len(self.datasets.edges)
        pairs = list(combinations(sorted(members), 2)) if few else self.datasets.edges
        margin = _Margin(self.datasets, self.gamma, sorted(members), pairs)
        x, y, optimal = solve(margin.program, self.deadline)
        if not optimal:
            raise OutOfTime
        if x.get(0, ZERO) - 1 >= self.threshold:
            return {i: [x.get(j, ZERO) for j in margin.losses[i]] for i in members}
        weights = {i: y[row] for i, row in margin.rows.items() if row in y}
        return Conflict(weights, [(*move, y[row]) for row, move in margin.moves.items() if row in y])

    def extended(self, losses: dict[int, list[fmpq]]) -> list[list[fmpq]]:
        """The lowest losses that extend these: each falls by gamma with every step away, down to 0."""
        rows = []
        for i in range(len(self.datasets)):
            falls = [(row, self.gamma * self.datasets.distance(i, j)) for j, row in losses.items()]
            rows.append([max([ZERO, *(row[z] - fall for row, fall in falls)]) for z in range(self.m)])
        return rows

    def images(self, conflict: Conflict) -> dict[frozenset[int], Conflict]:
        """The conflict, and its copies under reordering the sample and renaming points of equal probability."""
        found, waiting = {frozenset(conflict.weights): conflict}, [conflict]
        for known in waiting:
            for datasets, points in self._symmetries:
                image = frozenset(datasets[i] for i in known.weights)
                if image not in found and len(found) < _MOST_IMAGES:
                    found[image] = known.renamed(datasets, points)
                    waiting.append(found[image])
        return found


def _symmetries(task: Task, datasets: Datasets) -> list[tuple[list[int], list[int]]]:
    """Swaps that generate the symmetries, each as what it does to the datasets and to the points."""
    p, points, items = task.distribution, list(range(task.m)), datasets.items
    swaps = []
    for a in points:
        if (b := p.index(p[a])) != a:
            to = [b if z == a else a if z == b else z for z in points]
            moved = [tuple(to[z] for z in s) if datasets.ordered else tuple(s[z] for z in to) for s in items]
            swaps.append(([datasets.place[s] for s in moved], to))
    for k in range(task.n - 1 if datasets.ordered and task.m > 1 else 0):
        swaps.append(([datasets.place[(*s[:k], s[k + 1], s[k], *s[k + 2 :])] for s in items], points))
    return swaps
