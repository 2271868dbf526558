"""The largest P(Gbar >= t) under uniform stability, by branch and cut.

The event is a set of datasets that holds no conflict whole. Each node relaxes that to a linear program over the
conflicts met so far. Floats choose the cuts and the splits; a conflict, a learner and the bound of a leaf are exact.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

from flint import fmpq

from exactstab.progress import Progress
from exactstab.worst_case.conflicts import Conflict, Oracle
from exactstab.worst_case.elimination import SparseVector
from exactstab.worst_case.floating import INFINITY, OutOfTime, Solver, check_time
from exactstab.worst_case.linear import ONE, ZERO, LinearProgram, solve
from exactstab.worst_case.pool import ConflictPool
from exactstab.worst_case.task import Datasets, Task, TaskAnswer

_NOISE = 1e-6
_GRID = 720720 * 10**4
"""Multipliers are rounded to this denominator, which keeps simple fractions as they are."""
_CUTS_A_ROUND = 60

Decided = dict[int, bool]
"""For some datasets, whether they are in the event."""


def largest_tail(task: Task, threshold: fmpq, deadline: float, progress: Progress) -> TaskAnswer:
    if not 0 < threshold <= 1:  # Gbar is at most 1, and the zero loss has Gbar = 0.
        count = len(Datasets(task))
        missed = [Conflict({i: ONE}, []).json() for i in range(count) if threshold > 1]
        tree, value = [{"leaf": [[k, "1"] for k in range(len(missed))]}], fmpq(int(threshold <= 0))
        return TaskAnswer([[ZERO] * task.m] * count, value, value, {"conflicts": missed, "tree": tree})
    return _Search(task, threshold, deadline).run(progress)


class _Search:
    def __init__(self, task: Task, threshold: fmpq, deadline: float) -> None:
        datasets = Datasets(task)
        self.oracle, self.deadline = Oracle(task, threshold, datasets, deadline), deadline
        self.chances, self.floats = datasets.chances, list(map(float, datasets.chances))
        scale = math.lcm(*(int(chance.q) for chance in self.chances))
        self.unit = fmpq(math.gcd(*(int((chance * scale).p) for chance in self.chances)), scale)
        self.best, self.losses = ZERO, dict[int, list[fmpq]]()
        self.pool, self.dived = ConflictPool(len(datasets)), False
        self.cuts: list[frozenset[int]] = []
        """The conflicts that are rows of the relaxation."""
        self.relaxation = Solver(len(datasets), deadline)
        self.relaxation.set_costs(self.floats)
        self.multipliers = SparseVector()
        """The best so far at the node in hand."""

    def run(self, progress: Progress) -> TaskAnswer:
        waiting: list[tuple[Decided, SparseVector]] = [({}, {})]
        tree: list[int | SparseVector] = []
        upper, covered = ZERO, 0.0
        while waiting:
            decided, self.multipliers = waiting.pop()
            try:
                split = self._visit(decided)
            except OutOfTime:
                split = None
            if split is None:
                tree.append(self.multipliers)
                upper = max(upper, self._bound(decided, self.multipliers))
                covered += 0.5 ** len(decided)
                progress("Branch and bound, in thousandths of the tree", int(1000 * covered) if waiting else 1000, 1000)
            else:
                tree.append(split)
                waiting += [({**decided, split: side}, self.multipliers) for side in (False, True)]
        learner = self.oracle.extended(self.losses)
        lower = self._chance(self._event(learner))
        return TaskAnswer(learner, lower, max(upper, lower), self._evidence(tree))

    def _evidence(self, tree: list[int | SparseVector]) -> dict[str, Any]:
        used = sorted({k for node in tree if isinstance(node, dict) for k in node})
        place = {k: new for new, k in enumerate(used)}
        nodes = [
            {"split": node} if isinstance(node, int) else {"leaf": [[place[k], str(y)] for k, y in node.items()]}
            for node in tree
        ]
        return {"conflicts": [self.pool.conflicts[self.cuts[k]].json() for k in used], "tree": nodes}

    def _event(self, learner: list[list[fmpq]]) -> list[int]:
        rows = enumerate(zip(self.oracle.datasets.slopes, learner, strict=True))
        return [i for i, pair in rows if sum(s * x for s, x in zip(*pair, strict=True)) >= self.oracle.threshold]

    def _chance(self, members: Collection[int]) -> fmpq:
        return sum((self.chances[i] for i in members), ZERO)

    def _bound(self, decided: Decided, multipliers: SparseVector) -> fmpq:
        """The most that an event of this node can weigh, rounded down to a weight that an event can have."""
        left, bound = list(self.chances), ZERO
        for k, y in multipliers.items():
            bound += (len(self.cuts[k]) - 1) * y
            for i in self.cuts[k]:
                left[i] -= y
        bound += sum(value for i, value in enumerate(left) if decided.get(i, value > 0))
        return (bound / self.unit).floor() * self.unit

    def _visit(self, decided: Decided) -> int | None:
        """The dataset to split on, or None if the multipliers close the node."""
        bound, exact = self._bound(decided, self.multipliers), False
        inside = {i for i, side in decided.items() if side}
        while bound > self.best:
            check_time(self.deadline)
            if (broken := next((k for k, cut in enumerate(self.cuts) if cut <= inside), None)) is not None:
                self.multipliers = {broken: ONE}
                break
            shares, multipliers = self._relax_exactly(decided) if exact else self._relax(decided)
            if (found := self._bound(decided, multipliers)) <= bound:
                bound, self.multipliers = found, multipliers
            if bound <= self.best or self._cut(shares):
                continue
            self._round(shares, decided)
            if bound <= self.best or self._cut(shares):
                continue
            noise = 0 if exact else _NOISE
            if open_ := [i for i, share in enumerate(shares) if noise < share < 1 - noise and i not in decided]:
                return max(open_, key=lambda i: self.floats[i] * float(min(shares[i], 1 - shares[i])))
            if exact:  # The optimum is a whole event: either it is attained, or it holds a new conflict.
                self._try([i for i, share in enumerate(shares) if share])
                self._cut(shares)
            exact = True
        return None

    def _relax(self, decided: Decided) -> tuple[Sequence[Any], SparseVector]:
        everything = range(len(self.chances))
        self.relaxation.set_bounds(*([decided.get(i, free) for i in everything] for free in (False, True)))
        if not self.relaxation.run():
            return self._relax_exactly(decided)
        shares, multipliers = self.relaxation.solution()
        return shares, {k: fmpq(round(y * _GRID), _GRID) for k, y in enumerate(multipliers) if y * _GRID >= 1}

    def _relax_exactly(self, decided: Decided) -> tuple[Sequence[Any], SparseVector]:
        program = LinearProgram(list(self.chances))
        for cut in self.cuts:
            room = len(cut) - 1 - sum(decided.get(i, False) for i in cut)
            program.require([(i, ONE) for i in cut if i not in decided], fmpq(room))
        for i in range(len(self.chances)):
            program.require([(i, ONE)], ONE)
        x, y, optimal = solve(program, self.deadline)
        if not optimal:
            raise OutOfTime
        shares = [fmpq(int(decided[i])) if i in decided else x.get(i, ZERO) for i in range(len(self.chances))]
        return shares, {k: value for k, value in y.items() if k < len(self.cuts)}

    def _cut(self, shares: Sequence[Any]) -> bool:
        """Add the known conflicts that these shares break most, and tell whether there were any."""
        cuts = self.pool.broken(list(map(float, shares)), _CUTS_A_ROUND)
        if cuts:
            rows = [dict.fromkeys(sorted(cut), 1) for cut in cuts]
            self.relaxation.add_rows(rows, [-INFINITY] * len(cuts), [len(cut) - 1 for cut in cuts])
            self.cuts += cuts
        return bool(cuts)

    def _round(self, shares: Sequence[Any], decided: Decided) -> None:
        """Build an event greedily, largest shares first. That finds learners, and the conflicts in their way."""
        order = sorted(range(len(shares)), key=lambda i: (i not in decided, -shares[i], -self.floats[i]))
        order = [i for i in order if self.chances[i] and decided.get(i, True)]
        while self._chance(chosen := self.pool.greedy(order)) > self.best:
            if not self.dived:
                self._dive(chosen)
            suspects = self.oracle.fewest_suspects(chosen)
            if not suspects or not self._try(suspects):
                self._try(chosen)
            elif sum(1 - shares[i] for i in suspects) < 1 / 2:
                return  # The relaxation is about to change.

    def _dive(self, order: list[int]) -> None:
        """A first learner, so that a short budget has something to show."""
        members, self.dived = list(order), True
        while suspects := self.oracle.suspects(members):
            dropped = set(suspects[len(suspects) // 2 :])
            members = [i for i in members if i not in dropped]
        if members:
            self._try(members)

    def _try(self, members: Collection[int]) -> bool:
        """Keep the conflict among these datasets, or else the learner that has them all. True for a conflict."""
        found = self.oracle.decide(members)
        if isinstance(found, Conflict):
            self.pool.add(self.oracle.images(found))
        elif self._chance(members) > self.best:
            self.best, self.losses = self._chance(members), found
        return isinstance(found, Conflict)
