"""One kind of cell in a partitioned certificate: its law on every count vector of 0 to n points."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactstab.checker.document import Document, Invalid, field, number, text_of
from exactstab.checker.laws import Listing, Matcher
from exactstab.checker.listed import match_floats, match_points
from exactstab.checker.replay import DatasetOrder, replay_table
from exactstab.errors import TooLarge
from exactstab.exact.combinatorics import compositions, multinomial
from exactstab.exact.rationals import from_fmpq, to_fmpq
from exactstab.exact.reals import Number, Real, ratio
from exactstab.exact.values import Distribution
from exactstab.limits import Limits
from exactstab.model.layout import CellKind
from exactstab.model.problem import Problem
from exactstab.parallel.execution import Execution
from exactstab.reference.pairs import Output, mean
from exactstab.running.outputs import Outputs
from exactstab.running.purity import spread

Counts = tuple[int, ...]

_TERM_PRODUCTS_A_RUN = 20


class CellEvidence:
    def __init__(self, description: Any, data: Any, document: Document) -> None:
        self.document, self.n = document, document.n
        self.domain, self.p = document.points(description)
        copies, weight = (
            number(field(description, "copies", str), document.limits),
            number(field(description, "weight", str), document.limits),
        )
        if (
            not isinstance(copies, Fraction)
            or not isinstance(weight, Fraction)
            or copies.denominator > 1
            or copies < 1
            or weight < 0
        ):
            raise Invalid("A kind of cell needs a whole number of copies, 1 or more, and a weight of 0 or more.")
        self.kind, self.m = CellKind(self.domain, self.p, int(copies), weight), len(self.domain)
        self.places = {text_of(point): z for z, point in enumerate(self.domain)}
        self.listing, self.comparable = Listing(data, self.m, document.limits), field(data, "comparable", bool)
        if not all(h.losses for h in self.listing.outcomes):
            raise Invalid("A cell has a continuous output.")
        tables = field(data, "tables", list)
        if len(tables) != self.n + 1:
            raise Invalid(f"A kind of cell has {len(tables)} tables, and needs one for each total from 0 to {self.n}.")
        self.ids: dict[Counts, int] = {}
        for k, table in enumerate(tables):
            laws = self.listing.ids(table, math.comb(k + self.m - 1, k), f"A cell's table for {k} points")
            self.ids.update(zip(compositions(k, self.m), laws, strict=True))

    def output(self, part: Iterable[int]) -> Output:
        counts = Counter(part)
        return self.listing.outputs[self.ids[tuple(counts[z] for z in range(self.m))]]

    @cached_property
    def outputs(self) -> list[Output]:
        return [self.listing.outputs[law] for law in sorted(set(self.ids.values()))]

    @cached_property
    def gains(self) -> dict[tuple[tuple[Output, ...], Output], set[int]]:
        """For under n points: the laws with each point put in and the law without, and the totals that show them."""
        found: dict[tuple[tuple[Output, ...], Output], set[int]] = {}
        laws = self.listing.outputs
        for counts, law in self.ids.items():
            if sum(counts) < self.n:
                after = tuple(laws[self.ids[(*counts[:z], c + 1, *counts[z + 1 :])]] for z, c in enumerate(counts))
                found.setdefault((after, laws[law]), set()).add(sum(counts))
        return found

    def shares_of_gap(self, share: Fraction, averaged: bool) -> Iterator[tuple[int, Number, Number, Number]]:
        """What one copy adds: its total, its parts of the two risks, and their probability given that total."""
        for counts, law in self.ids.items():
            chance = math.prod(
                (to_fmpq(p) ** c for p, c in zip(self.p, counts, strict=True)), start=fmpq(multinomial(counts))
            )
            output = self.listing.outputs[law]
            if chance and (share or not any(counts)):
                for losses, p in [(output.losses, 1)] if averaged else [(h.losses, p) for h, p in output.law.items()]:
                    yield (
                        sum(counts),
                        share * mean(self.p, losses),
                        ratio(mean(counts, losses), self.n),
                        from_fmpq(chance) * p,
                    )

    def replay(self, problem: Problem, most: int | None, execution: Execution) -> int:
        match_points(problem, self.domain, self.p, self.listing)
        outputs, entries = Outputs(problem, self.document.limits), self.ids
        matcher, ranks, first = Matcher(self.listing, outputs), spread(len(entries), most or len(entries)), 0
        for size in range(self.n + 1):
            table = [entries[counts] for counts in compositions(size, self.m)]
            chosen = ranks[bisect_left(ranks, first) : bisect_left(ranks, first + len(table))]
            sampled = None if len(ranks) == len(entries) else [rank - first for rank in chosen]
            replay_table(
                matcher, DatasetOrder(self.m, size, ordered=False), table, sampled, execution, lambda done: None
            )
            first += len(table)
        if outputs.comparable != self.comparable and (len(ranks) == len(entries) or self.comparable):
            raise Invalid("The target and the certificate differ on whether hypotheses compare by value.")
        match_floats(outputs, self.document)
        return len(ranks)


def gap_law(cells: list[CellEvidence], shares: list[Fraction], averaged: bool, limits: Limits) -> Distribution | None:
    """The coefficient of t**n in the product over all cells of E[x**gap | k points] (share * t)**k / k!, times n!.

    None where a number is irrational. The polynomials are sparse, so the exponents need no tuning.
    """
    n = cells[0].n
    atoms = [
        [(k, a - b, p) for k, a, b, p in cell.shares_of_gap(q, averaged)] for cell, q in zip(cells, shares, strict=True)
    ]
    exact = [[(k, x, p) for k, x, p in kind if not isinstance(x, Real) and not isinstance(p, Real)] for kind in atoms]
    if list(map(len, exact)) != list(map(len, atoms)):
        return None
    scale = math.lcm(*{x.denominator for kind in exact for _, x, _ in kind})
    ring, origin, work = fmpq_mpoly_ctx.get(("x",)), Fraction(0), 0

    def times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
        nonlocal work
        work += 1 + min(len(a) * len(b), 50 * (a.total_degree() + b.total_degree())) // _TERM_PRODUCTS_A_RUN
        if work > limits.datasets:
            raise TooLarge(f"The law of the gap takes too many steps. {limits.how_to_raise('datasets')}")
        return a * b

    zero = ring.from_dict({})
    product = [zero + 1] + [zero] * n
    for done, (cell, q, kind) in enumerate(zip(cells, shares, exact, strict=True), 1):
        c, lowest = cell.kind.copies, min(x for _, x, _ in kind)
        terms: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(n + 1)]
        for k, x, p in kind:
            key = (int((x - lowest) * scale),)
            terms[k][key] = terms[k].get(key, 0) + to_fmpq(p)
        series = [ring.from_dict(part) * to_fmpq(q**k / math.factorial(k)) for k, part in enumerate(terms)]
        if len(series[0]) > 1 and c * c > limits.datasets:
            raise TooLarge(f"The law of the gap takes too many steps. {limits.how_to_raise('datasets')}")
        power = [series[0] ** c]  # P = F**c satisfies F P' = c F' P.
        for k in range(1, n + 1):
            parts = (times(series[j] * (c * j - k + j), power[k - j]) for j in range(1, k + 1))
            power.append(sum(parts, zero) / (series[0] * k))
        wanted = range(n + 1) if done < len(cells) else [n]
        product = [sum((times(product[i], power[k - i]) for i in range(k + 1)), zero) for k in wanted]
        origin += c * lowest
    return Distribution.of(
        (origin + Fraction(int(e[0]), scale), from_fmpq(p) * math.factorial(n)) for e, p in product[0].terms()
    )
