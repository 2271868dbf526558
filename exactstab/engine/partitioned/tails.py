"""A lower bound on the law of the gap, from the counts that a cell is likely to hold.

Let each point z of the whole domain come a Poisson number of times, with mean n P(z). The cells are then independent,
and given that there are n points in all, the sample has its true law. So the probability of a gap is that of the gap
together with n points, over the known chance of n points. Whatever is left out or rounded off only lowers the first.
Nothing is assumed of the learner on counts that were not run: their mass is missing, and may lie anywhere.

The cost grows slowly with n if most cells are empty, and like n or faster if they hold many points.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

import numpy as np
from flint import arb, ctx

from exactstab.engine.arrays import BLOCK, Array, objects, spans
from exactstab.engine.enclosing import LowerLaw
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.enumerated.tabulation import tabulate
from exactstab.engine.form import Context
from exactstab.engine.laws import LawTable
from exactstab.engine.lower_laws import rounded_down, rounded_laws
from exactstab.engine.partitioned.cells import cell_laws, gap_parts
from exactstab.engine.partitioned.clouds import Cloud, convolve, forecast
from exactstab.engine.partitioned.series import NoSeries, whole_losses
from exactstab.engine.weighted import drawn, whole_weights
from exactstab.errors import TooLarge
from exactstab.exact.rationals import to_fmpq
from exactstab.exact.reals import enclose
from exactstab.limits import Limits, largest_fitting
from exactstab.messages import count_text
from exactstab.model.layout import Layout
from exactstab.model.partitioned import Partitioned
from exactstab.model.problem import Problem
from exactstab.parallel import Pace
from exactstab.progress import silent
from exactstab.running.outputs import Outputs

_RUNS_A_TABLE = 2000
_RUNS_A_PRODUCT = 1000


def likely_counts(mean: Fraction, n: int, bits: int) -> range:
    """The counts up to n whose Poisson probability is over about 2**-bits. Any other range would be as sound."""
    if not mean:
        return range(1)
    mode, log_mean = int(mean), math.log(mean.numerator) - math.log(mean.denominator)

    def likely(k: int) -> bool:
        return k * log_mean - float(mean) - math.lgamma(k + 1) > -bits * math.log(2)

    below = largest_fitting(lambda j: likely(mode - j), mode + 1)
    return range(mode - below, mode + 1 + largest_fitting(lambda j: likely(mode + j), n - mode + 1))


def _poisson(mean: Fraction, k: int) -> arb:
    rate = arb(to_fmpq(mean))
    return (-rate).exp() * rate**k / arb.fac_ui(k)


def working_bits(layout: Layout, n: int, bits: int) -> int:
    """What one cell loses, all its copies lose; and each entry of each product loses a little."""
    return bits + max(layout.copies.bit_length() + n.bit_length() // 2, 2 * n.bit_length()) + 5


class TailCost:
    """The work of one enclosure, in runs of a quick learner."""

    def __init__(self, n: int, bits: int, limits: Limits) -> None:
        self.n, self.bits, self.limits, self.spent = n, bits, limits, 0
        self._term_bytes = 200 + 2 * bits
        self.largest = 0
        """The terms of the largest product so far."""

    def _admit(self, runs: int, size: int, what: str, advice: str) -> None:
        if size > self.limits.table_bytes or self.spent + runs > self.limits.datasets:
            limit = "table_mb" if size > self.limits.table_bytes else "datasets"
            raise TooLarge(
                f"An enclosure of the gap's tail at n = {self.n:,} needs {what}. {self.limits.how_to_raise(limit)} "
                f"Or lower n. {advice}".rstrip()
            )

    def cells(self, layout: Layout) -> None:
        for kind, share in zip(layout.kinds, layout.shares, strict=True):
            m, totals = len(kind.domain), likely_counts(min(self.n, 10**15) * share, self.n, self.bits)
            count = math.comb(totals[-1] + m, m) - math.comb(totals[0] + m - 1, m)
            runs = count * (4 + m) + (_RUNS_A_TABLE + totals[-1]) * len(totals)
            what = f"{count_text(count)} count vectors of a cell, of up to {totals[-1]:,} points"
            self._admit(runs, count * 60 + 8 * m * totals[-1], what, "More cells, or smaller ones, reach further.")
            self.spent += runs

    def follow(self, earlier: TailCost) -> None:
        """The work and the memory grow like the square of the bits: both the terms and their length do."""
        runs = earlier.spent * self.bits**2 // earlier.bits**2 - self.spent
        size = earlier.largest * self.bits // earlier.bits * self._term_bytes
        self._admit(runs, size, f"weights of {self.bits:,} bits, as the probability is so small", "")

    def foresee(self, largest: int, slots: int, products: int) -> int:
        """Gives the runs of so many products, with so many slots in all."""
        runs = _RUNS_A_PRODUCT * products + slots * (3 + self.bits // 60)
        what = f"polynomials of {count_text(largest)} terms or more"
        self._admit(runs, largest * self._term_bytes, what, "Losses on a coarser grid need fewer.")
        return runs

    def spend(self, slots: int) -> None:
        self.spent += self.foresee(slots, slots, 1)
        self.largest = max(self.largest, slots)


class LazyCell:
    """The law of one kind of cell on every count vector of the totals that were asked for."""

    def __init__(self, problem: Problem, context: Context) -> None:
        self.problem, self.context, self.outputs = problem, context, Outputs(problem, context.limits)
        self._ids: dict[int, Array] = {}

    def _run(self, totals: range) -> LawTable:
        quiet, pace = replace(self.context, progress=silent), Pace()
        for done, k in enumerate(totals, 1):
            if k not in self._ids:
                rechecks = None if k in (*totals[:2], totals[-1]) else 2
                self._ids[k] = tabulate(self.outputs, CountsSpace(self.problem.m, k), quiet, rechecks, pace)
            self.context.progress("Running a cell's learner", done, len(totals))
        return cell_laws(self.outputs)

    def _likely(self, totals: range, mean: Fraction, bits: int) -> tuple[Array, Array, Array]:
        """The law, the count vector and the weight of each dataset whose weight is not 0."""
        with ctx.workprec(bits + 128):
            chances = [
                objects(rounded_down(_poisson(mean * p, k), bits) for k in range(totals.stop))
                for p in self.problem.distribution
            ]
        blocks, possible = [], np.array(chances, object) != 0
        for k in totals:
            space = CountsSpace(self.problem.m, k)
            for start, stop in spans(space.count, BLOCK // space.m):
                vectors = space.vectors(np.arange(start, stop, dtype=np.int64))
                rows = np.flatnonzero(possible[np.arange(space.m, dtype=np.int64), vectors].all(axis=1))
                factors = (chance[column] for chance, column in zip(chances, vectors[rows].T, strict=True))
                weights = reduce(lambda a, b: a * b >> bits, factors)
                rows = rows[kept := np.flatnonzero(weights)]
                blocks.append((self._ids[k][start + rows].astype(np.int64), vectors[rows], weights[kept]))
        laws, vectors, weights = map(np.concatenate, zip(*blocks, strict=True))
        return laws, vectors, weights

    def cloud(self, share: Fraction, n: int, averaged: bool, bits: int) -> tuple[Cloud, int]:
        """One copy. Its share of the gap is the sum of the parts over the number that comes with it."""
        laws = self._run(totals := likely_counts(n * share, n, bits))
        tops, scale = whole_losses(laws, averaged)
        source, counts, weights = self._likely(totals, n * share, bits)
        if not averaged:
            rows, source, chances, _ = drawn(rounded_laws(laws, bits), source, averaged)
            counts, weights = counts[rows], weights[rows] * chances >> bits
        points = whole_weights(self.problem.distribution)
        population, empirical, divisor = gap_parts(tops, source, counts, points, share, n)
        cloud = Cloud(counts.sum(axis=1), (population, -empirical), weights)
        return cloud.at(np.flatnonzero(weights)), scale * divisor


class Tails:
    def __init__(self, whole: Partitioned, n: int, context: Context) -> None:
        self.layout, self.n, self.context = whole.layout, n, context
        made = {cell.problem: LazyCell(cell.problem, context) for cell in whole.cells}
        self.cells = [made[cell.problem] for cell in whole.cells]
        self._last: dict[bool, TailCost] = {}

    def admit(self, bits: int, limits: Limits) -> TailCost:
        budget = TailCost(self.n, working_bits(self.layout, self.n, bits), limits)
        budget.cells(self.layout)
        return budget

    def _largest_loss(self) -> Fraction:
        """In absolute value, of the hypotheses that were met."""
        met = (h for cell in self.cells for h in cell.outputs.hypotheses)
        return max(abs(end) for h in met for z in range(len(h.losses)) for end in enclose(h.loss(z)))

    def _kinds(self, averaged: bool, bits: int) -> tuple[list[tuple[Cloud, int]], int]:
        """One copy of each kind with the number of copies, on one scale. A cell of weight 0 adds nothing to the gap."""
        kinds = [
            (*cell.cloud(share, self.n, averaged, bits), kind.copies)
            for cell, share, kind in zip(self.cells, self.layout.shares, self.layout.kinds, strict=True)
            if share
        ]
        if not all(len(cloud.counts) for cloud, _, _ in kinds):
            raise NoSeries
        common = math.lcm(*(scale for _, scale, _ in kinds))
        return [
            (cloud._replace(parts=tuple(part * (common // scale) for part in cloud.parts)), copies)
            for cloud, scale, copies in kinds
        ], common

    def _halves(self, kinds: Sequence[tuple[Cloud, int]], budget: TailCost) -> tuple[Cloud, Cloud]:
        """Two clouds that hold all cells between them. Of their product only one count is needed."""
        done, steps = 0, sum(copies.bit_length() + copies.bit_count() - 1 for _, copies in kinds)

        def times(a: Cloud, b: Cloud) -> Cloud:
            nonlocal done
            self.context.progress("Multiplying the cells", done := done + 1, steps)
            return convolve(a, b, self.n, budget.bits, budget.spend)

        def power(cell: Cloud, copies: int) -> Cloud:
            found = cell
            for digit in f"{copies:b}"[1:]:
                found = times(found, found)
                found = times(found, cell) if digit == "1" else found
            return found

        rows, slots = zip(
            *(forecast(cell, c if len(kinds) > 1 else -(-c // 2), self.n, budget.bits) for cell, c in kinds),
            strict=True,
        )
        # A product has twice the slots that it keeps, and those before it as many again. The last goes row by row.
        budget.foresee(2 * max(slots), 5 * sum(slots), min(rows))
        if len(kinds) == 1:
            cell, copies = kinds[0]
            if copies == 1:
                return cell, Cloud(np.zeros(1, np.int64), (objects([0]),), objects([2**budget.bits]))
            half = power(cell, copies // 2)
            return half, times(half, cell) if copies % 2 else half
        powers = [power(*kind) for kind in kinds]
        return reduce(times, powers[: len(kinds) // 2]), reduce(times, powers[len(kinds) // 2 :])

    def lower_law(self, averaged: bool, bits: int, limits: Limits) -> LowerLaw:
        """It misses about 2**-bits of the mass."""
        budget = self.admit(bits, limits)
        if averaged in self._last:
            budget.follow(self._last[averaged])
        kinds, scale = self._kinds(averaged, bits := budget.bits)
        left, right = (dict(half.rows()) for half in self._halves(kinds, budget))
        law: Counter[int] = Counter()
        for done, (k, row) in enumerate(left.items(), 1):
            if self.n - k in right:
                both = convolve(row, right[self.n - k], self.n, bits, budget.spend).joined()
                for gap, weight in zip(both.parts[0], both.weights, strict=True):
                    law[gap] += weight
            self.context.progress("Adding up the tail", done, len(left))
        self._last[averaged] = budget
        with ctx.workprec(bits + 128):
            whole = int((_poisson(Fraction(self.n), self.n) * 2**bits).upper().ceil().fmpz())
        return LowerLaw({Fraction(gap, scale): weight for gap, weight in law.items()}, whole, self._largest_loss())
