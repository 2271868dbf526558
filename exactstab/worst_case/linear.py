"""Linear programs, solved exactly.

HiGHS proposes a basis, which is solved in rationals. Whatever it still violates is magnified and handed back, from the
same basis (iterative refinement). If that stalls, exact pivots finish the work.
"""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpq

from exactstab.errors import Fault
from exactstab.worst_case.elimination import Factors, Singular, SparseVector, subtract_from
from exactstab.worst_case.floating import INFINITY, LARGE, OutOfTime, Solver, check_time

ZERO, ONE = fmpq(0), fmpq(1)

_TOLERANCE = 1e-9
_FAR = fmpq(10**7)
"""Magnified numbers are cut off here. Beyond it, only their sign matters."""
_SPARE_ROUNDS = 60
_REPEATS = 6
"""Refinement has stalled when it meets one basis this often."""


@dataclass
class LinearProgram:
    """Maximize costs . x over x >= 0, where each row . x is at most its limit, or equal to it. It has an optimum."""

    costs: list[fmpq] = field(default_factory=list)
    rows: list[SparseVector] = field(default_factory=list)
    limits: list[fmpq] = field(default_factory=list)
    equalities: set[int] = field(default_factory=set)

    def variable(self, cost: fmpq = ZERO) -> int:
        self.costs.append(cost)
        return len(self.costs) - 1

    def require(self, terms: list[tuple[int, fmpq]], limit: fmpq, *, equal: bool = False) -> int:
        row = SparseVector()
        for j, value in terms:
            row[j] = row[j] + value if j in row else value
        if equal:
            self.equalities.add(len(self.rows))
        self.rows.append({j: value for j, value in row.items() if value})
        self.limits.append(limit)
        return len(self.rows) - 1

    def bound(self, y: SparseVector) -> fmpq:
        """What the multipliers y prove about the optimum, if no variable needs to pass 1."""
        reduced = dict(enumerate(self.costs))
        for i, value in y.items():
            subtract_from(reduced, value, self.rows[i])
        return sum((d for d in reduced.values() if d > 0), sum((v * self.limits[i] for i, v in y.items()), ZERO))


class Solution(NamedTuple):
    x: SparseVector
    y: SparseVector
    """A multiplier for each row, with the sign that the row allows."""
    optimal: bool
    """If not, the time ran out, and x may break any constraint."""


def solve(program: LinearProgram, deadline: float) -> Solution:
    state = _State(program)
    with suppress(OutOfTime):
        state.refine(deadline)
        state.pivot(deadline)
    x = {j: value for j, value in state.x.items() if j < len(program.costs)}
    y = {i: value for i, value in state.y.items() if value > 0 or (value and i in program.equalities)}
    return Solution(x, y, state.optimal)


def _clipped(value: fmpq) -> float:
    return float(max(-_FAR, min(_FAR, value)))


class _State:
    """A basis with its exact solution. Columns are the variables, the slacks, then one for each row that must be 0."""

    def __init__(self, program: LinearProgram) -> None:
        self.rows = [dict(row) for row in program.rows]
        self.count = len(program.costs)
        for i, row in enumerate(self.rows):
            if i not in program.equalities:
                row[self.count] = ONE
                self.count += 1
        self.columns = [SparseVector() for _ in range(self.count)] + [{i: ONE} for i in range(len(self.rows))]
        for i, row in enumerate(self.rows):
            for j, value in row.items():
                self.columns[j][i] = value
        self.limits = {i: limit for i, limit in enumerate(program.limits) if limit}
        self.y, self.reduced = SparseVector(), dict(enumerate(program.costs))
        self._shifted: list[int] = []
        """The rows whose right side HiGHS holds as other than 0."""
        self.move_to(list(range(self.count, len(self.columns))))

    def move_to(self, basis: list[int]) -> None:
        self.factors = Factors({j: self.columns[j] for j in basis})
        self.basis, self.x = basis, self.factors.solve(self.limits)
        change = self.factors.solve_transposed({j: self.reduced[j] for j in basis if j in self.reduced})
        for i, value in change.items():
            self.y[i] = self.y.get(i, ZERO) + value
            subtract_from(self.reduced, value, self.rows[i])
        self.reduced = {j: d for j, d in self.reduced.items() if d}
        self.infeasible = {j: abs(value) for j, value in self.x.items() if value < 0 or j >= self.count}
        self.improving = {j: d for j, d in self.reduced.items() if d > 0}

    @property
    def optimal(self) -> bool:
        return not self.infeasible and not self.improving

    def refine(self, deadline: float) -> None:
        """Each round solves for the correction to x and y, in units of the worst violation."""
        if any(abs(value) > _FAR**2 for row in self.rows for value in row.values()):
            return  # HiGHS takes no such matrix.
        solver = Solver(self.count, deadline)
        solver.set(primal_feasibility_tolerance=_TOLERANCE, dual_feasibility_tolerance=_TOLERANCE)
        solver.add_rows(self.rows, [0] * len(self.rows), [0] * len(self.rows))
        # A round gains about 30 bits, so this is many times what the smallest weight needs.
        rounds = _SPARE_ROUNDS + max((d.height_bits() for d in self.reduced.values()), default=0) // 2
        met, dual_unit, passes = Counter[int](), ONE, 0
        while not self.optimal and met.total() < rounds and max(met.values(), default=0) < _REPEATS:
            # To mend y, x may have to move far, and then it cannot be magnified too. But unmagnified, x loses what
            # earlier rounds gained. So each pass that ends with y feasible takes the other way than the last.
            passes += not self.improving
            magnify = not self.improving or passes % 2
            dual_unit = max(self.improving.values(), default=dual_unit)
            self._pose(solver, max(self.infeasible.values(), default=ONE) if magnify else ONE, dual_unit)
            if not met and len(self.rows) > LARGE:
                solver.start()
            else:
                solver.run()
            if (basis := solver.basis()) is not None:
                with suppress(Singular):
                    self.move_to(basis)
            met[hash(tuple(self.basis))] += 1

    def _pose(self, solver: Solver, primal_unit: fmpq, dual_unit: fmpq) -> None:
        costs, lower = [0.0] * self.count, [0.0] * self.count
        for j, d in self.reduced.items():
            costs[j] = _clipped(d / dual_unit)
        residuals = dict.fromkeys(self._shifted, 0.0)
        for j, value in self.x.items():
            if j < self.count:
                lower[j] = -_clipped(value / primal_unit)
            else:
                residuals[j - self.count] = _clipped(value / primal_unit)
        self._shifted = [i for i, residual in residuals.items() if residual]
        solver.set_rows((i, residual, residual) for i, residual in residuals.items())
        solver.set_costs(costs)
        solver.set_bounds(lower, [INFINITY] * self.count)

    def pivot(self, deadline: float) -> None:
        """The least-index criss-cross rule, which ends at an optimum from any basis."""
        while not self.optimal:
            check_time(deadline)
            j = min((*self.infeasible, *self.improving), key=lambda k: (k < self.count, k))
            if j in self.improving:
                column = self.factors.solve(self.columns[j])
                blocking = [k for k, value in column.items() if value > 0 or k >= self.count]
                entering, leaving = j, min(blocking, key=lambda k: (k < self.count, k), default=None)
            else:
                row = SparseVector()
                for i, value in self.factors.solve_transposed({j: ONE}).items():
                    subtract_from(row, -value, self.rows[i])
                helping = [k for k, value in row.items() if value * self.x[j] > 0 and k != j]
                entering, leaving = min(helping, default=-1), j
            if entering < 0 or leaving is None:
                raise Fault("A linear program that must have an optimum has none.")
            self.move_to([entering if k == leaving else k for k in self.basis])
