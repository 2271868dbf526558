"""HiGHS, whose floating-point answers guide the work and prove nothing."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import highspy
import numpy as np

from exactstab.errors import Fault

INFINITY = float("inf")
LARGE = 2000
"""Past this many rows, one solve can take seconds."""


class OutOfTime(Exception):
    """The deadline has passed."""


def check_time(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise OutOfTime


def _accepted(status: Any, what: str) -> None:
    """HiGHS reports a bad call by its status alone, and carries on without it."""
    if status == highspy.HighsStatus.kError:
        raise Fault(f"HiGHS refused {what}.")


class Solver:
    """Maximizes, each time from the last basis. A variable is 0 or more until its bounds are set."""

    def __init__(self, variables: int, deadline: float) -> None:
        self._highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._all, self.deadline = np.arange(variables, dtype=np.int32), deadline
        self.set(output_flag=False)
        _accepted(self._highs.addVars(variables, np.zeros(variables), np.full(variables, INFINITY)), "the variables")
        self._highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def set(self, **options: Any) -> None:
        for name, value in options.items():
            _accepted(self._highs.setOptionValue(name, value), f"the option {name} = {value}")

    def add_rows(self, rows: Sequence[Mapping[int, Any]], lower: Sequence[float], upper: Sequence[float]) -> None:
        starts = np.array([0, *accumulate(map(len, rows))], dtype=np.int32)
        indices = np.array([j for row in rows for j in row], dtype=np.int32)
        values = np.array([float(value) for row in rows for value in row.values()])
        bounds = np.array(lower, dtype=float), np.array(upper, dtype=float)
        _accepted(self._highs.addRows(len(rows), *bounds, len(values), starts[:-1], indices, values), "the rows")

    def set_costs(self, costs: Sequence[float]) -> None:
        _accepted(self._highs.changeColsCost(len(self._all), self._all, np.array(costs, dtype=float)), "the costs")

    def set_bounds(self, lower: Sequence[float], upper: Sequence[float]) -> None:
        bounds = np.array(lower, dtype=float), np.array(upper, dtype=float)
        _accepted(self._highs.changeColsBounds(len(self._all), self._all, *bounds), "the bounds")

    def set_rows(self, rows: Iterable[tuple[int, float, float]]) -> None:
        for row in rows:
            _accepted(self._highs.changeRowBounds(*row), "the bounds of a row")

    def run(self) -> bool:
        """Whether HiGHS believes that it is at an optimum."""
        check_time(self.deadline)
        # Its clock runs on from one solve to the next.
        self.set(time_limit=self._highs.getRunTime() + max(self.deadline - time.monotonic(), 1e-3))
        if self._highs.getNumRow() > LARGE:
            self._run_beside()
        else:
            self._highs.run()
        status = self._highs.getModelStatus()
        if status == highspy.HighsModelStatus.kTimeLimit:
            raise OutOfTime
        return bool(status == highspy.HighsModelStatus.kOptimal)

    def start(self) -> None:
        """Find a first basis of a large program.

        Where few constraints bind, the simplex method is far the quicker. Where it takes many steps, it is lost among
        degenerate bases, and the interior point method does better.
        """
        self.set(simplex_iteration_limit=self._highs.getNumRow() // 2)
        solved = self.run()
        self.set(simplex_iteration_limit=highspy.kHighsIInf)
        if not solved:
            self.set(solver="ipm")
            self.run()
            self.set(solver="simplex")

    def _run_beside(self) -> None:
        """In a thread, since Python sees no Ctrl-C while its own thread is inside HiGHS."""
        highs = self._highs
        if not highs.HandleUserInterrupt:
            highs.HandleUserInterrupt = True
        with ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(highs.run).result()
            except KeyboardInterrupt:
                highs.cancelSolve()
                raise

    def value(self) -> float:
        return float(self._highs.getObjectiveValue())

    def solution(self) -> tuple[list[float], list[float]]:
        """The variables, and the multiplier of each row: 0 or more for a row at its upper bound."""
        solution = self._highs.getSolution()
        return solution.col_value, solution.row_dual

    def basis(self) -> list[int] | None:
        """The basic variables. That of row i comes i places after the last true variable."""
        basis = self._highs.getBasis()
        basic = highspy.HighsBasisStatus.kBasic
        statuses = (*basis.col_status, *basis.row_status)
        return [j for j, status in enumerate(statuses) if status == basic] if basis.valid else None
