"""One kind of cell in a partitioned certificate, and the law of the gap of all cells together."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactstab.checker.extended.budget import Budget
from exactstab.checker.extended.information import chances_of
from exactstab.checker.kernel.arithmetic import Doubt, dot, ratio, require
from exactstab.checker.kernel.datasets import counts_of, orderings
from exactstab.checker.kernel.document import Document, fields
from exactstab.checker.kernel.evidence import Evidence, ListedLaw

_TERM_PRODUCTS_A_RUN = 20
_PRIME, _PROBE = 2**127 - 1, 3**79

PlainSeries = list[dict[int, Fraction]]
"""For each power of t from 0 to n, a polynomial in x."""


class CellEvidence(Evidence):
    """`by_counts` has the law on every count vector of 0 to n points."""

    def __init__(self, document: Document, n: int, description: Any, data: Any) -> None:
        domain, p, *sizes = fields(description, domain=list, distribution=list, copies=str, weight=str)
        self.copies, self.weight = document.number(sizes[0]), Fraction(document.number(sizes[1]))
        require(
            type(self.copies) is int and self.copies >= 1 and self.weight >= 0, "A cell's copies or weight is wrong."
        )
        (self.totals,) = fields(data, "identified hypotheses losses laws comparable", tables=list)
        require(len(self.totals) == n + 1, f"A kind of cell lacks one table for each total from 0 to {n}.")
        listing = {key: value for key, value in data.items() if key != "tables"}
        super().__init__(document, n, False, domain, p, {**listing, "table": list(chain(*self.totals))})

    def read(self, data: Any) -> None:
        require(all(h.losses for h in self.hypotheses), "A cell has a continuous output.")
        self.counts = {k: counts_of(self.m, k, False, len(table), self.a.steps) for k, table in enumerate(self.totals)}
        self.by_counts = dict(zip(chain(*self.counts.values()), self.tables[self.n], strict=True))

    @cached_property
    def gains(self) -> dict[tuple[tuple[ListedLaw, ...], ListedLaw], set[int]]:
        """For under n points: the laws with each point put in and the law without, and the totals that show them."""
        found = defaultdict[tuple[tuple[ListedLaw, ...], ListedLaw], set[int]](set)
        for counts, law in self.by_counts.items():
            if sum(counts) < self.n:
                after = tuple(self.by_counts[*counts[:z], c + 1, *counts[z + 1 :]] for z, c in enumerate(counts))
                found[after, law].add(sum(counts))
        return found

    def parts_of_gap(self, share: Fraction, averaged: bool) -> Iterator[tuple[int, Any, Any, Any]]:
        """What one copy adds: its total, its parts of the two risks, and their probability given that total."""
        for counts, law in self.by_counts.items():
            ways, k = orderings(counts) * math.prod(map(pow, self.shares, counts)), sum(counts)
            rows = [(law.losses, 1)] if averaged else [(h.losses, p) for h, p in chances_of(law).items()]
            for losses, p in rows if ways and (share or not k) else ():
                yield k, share * dot(self.p, losses), ratio(dot(counts, losses), self.n), ratio(ways, self.unit**k) * p


def law_of_gap(cells: Sequence[CellEvidence], shares: Sequence[Fraction], averaged: bool) -> Any:
    """The coefficient of t**n in the product over all cells of E[x**gap | k points] (share * t)**k / k!, times n!.

    None where a number is irrational.
    """
    n, copies = cells[0].n, [cell.copies for cell in cells]
    kinds = [
        [(k, a - b, p * q**k / math.factorial(k)) for k, a, b, p in cell.parts_of_gap(q, averaged)]
        for cell, q in zip(cells, shares, strict=True)
    ]
    if not all(isinstance(number, int | Fraction) for kind in kinds for atom in kind for number in atom):
        return None
    scale, origin, factors = math.lcm(*{x.denominator for kind in kinds for _, x, _ in kind}), 0, list[PlainSeries]()
    for kind, c in zip(kinds, copies, strict=True):
        lowest = min(x for _, x, _ in kind)
        origin += c * lowest
        factors.append([defaultdict(Fraction) for _ in range(n + 1)])
        for k, x, p in kind:
            factors[-1][k][int((x - lowest) * scale)] += p
    found = _by_flint(factors, copies, Budget(cells[0].a, "The steps to the law of the gap"))
    require(_probe(found) == _probe_of_product(factors, copies), "FLINT's product fails its check.", Doubt)
    return [(origin + Fraction(power, scale), found[power] * math.factorial(n)) for power in sorted(found)]


def _by_flint(factors: list[PlainSeries], copies: list[int], budget: Budget) -> dict[int, Fraction]:
    def times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
        budget.spend(1 + min(len(a) * len(b), 50 * int(a.total_degree() + b.total_degree())) // _TERM_PRODUCTS_A_RUN)
        return a * b

    ring, n = fmpq_mpoly_ctx.get(("x",)), len(factors[0]) - 1
    zero = ring.from_dict({})
    product = [zero + 1] + [zero] * n
    for done, (factor, c) in enumerate(zip(factors, copies, strict=True), 1):
        series = [ring.from_dict({(e,): fmpq(*p.as_integer_ratio()) for e, p in part.items()}) for part in factor]
        budget.spend(c * c * (len(series[0]) > 1))
        power = [series[0] ** c]  # P = F**c satisfies F P' = c F' P.
        for k in range(1, n + 1):
            parts = (times(series[j] * (c * j - k + j), power[k - j]) for j in range(1, k + 1))
            power.append(sum(parts, zero) / (series[0] * k))
        wanted = range(n + 1) if done < len(factors) else [n]
        product = [sum((times(product[i], power[k - i]) for i in range(k + 1)), zero) for k in wanted]
    return {int(e[0]): Fraction(int(p.p), int(p.q)) for e, p in product[0].terms()}


def _probe(polynomial: dict[int, Fraction]) -> int:
    """Its value at one x, modulo a prime. Two polynomials of degree d agree at no more than d of the 2**127 places."""
    terms = (p.numerator * pow(p.denominator, -1, _PRIME) * pow(_PROBE, e, _PRIME) for e, p in polynomial.items())
    return sum(terms) % _PRIME


def _probe_of_product(factors: list[PlainSeries], copies: list[int]) -> int:
    """The same of the coefficient of t**n, by squaring, in plain integers."""

    def times(a: list[int], b: list[int]) -> list[int]:
        return [dot(a, b[k::-1]) % _PRIME for k in range(len(a))]

    product = [1] + [0] * (len(factors[0]) - 1)
    for factor, c in zip(factors, copies, strict=True):
        square = list(map(_probe, factor))
        for bit in reversed(f"{c:b}"):
            product, square = times(product, square) if bit == "1" else product, times(square, square)
    return product[-1]
