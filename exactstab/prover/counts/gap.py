"""The gap of a learner whose loss is a polynomial in the counts.

The gap is the mean of sum_z (P(z) - c_z/n) l(c, z). The counts c are multinomial, so the mean of a product of falling
powers (c_0)_j (c_1)_k ... is (n)_(j + k + ...) P(0)**j P(1)**k ..., and Stirling's numbers turn powers into those.
"""

from __future__ import annotations

import math
from itertools import product

from flint import fmpz

from exactstab.prover.counts.branches import moved
from exactstab.prover.counts.region import Region
from exactstab.prover.formulas import Quotient, fact, negation
from exactstab.prover.question import Suspect, Unproved


def gap_formula(region: Region) -> Quotient:
    ring, n = region.ring, region.n
    *others, last = region.counts
    last_by_n = {last.symbol: n - sum(others)}
    change = ring.of(0)
    for count, chance, losses in zip(region.counts, region.distribution, region.losses(), strict=True):
        branches = moved(region.branches(losses), last_by_n)
        if len(branches) != 1:
            raise Unproved(
                "the loss is given by cases, and the gap has a formula only if it is one polynomial. If the cases are "
                "ranges of n, as below the number of shuffled steps, keep to one with --for"
            )
        loss = branches[0].observed
        assert isinstance(loss, Quotient)
        change += (chance - count.substitute(last_by_n) / n) * loss
    chances = {count.symbol: chance for count, chance in zip(others, region.distribution, strict=False)}
    opaque = [ring.of(change.bottom), *(ring.of(s) for s in change.symbols if s.definition)]
    if any(x.free_symbols & chances.keys() for x in opaque):
        raise Unproved("the loss is no polynomial in the counts, and the gap has a formula only if it is one")
    mean = ring.of(0)
    for c, powers in ring.terms(change.top):
        drawn = [(chance, powers.pop(s)) for s, chance in chances.items() if s in powers]
        mean += _moment(n, drawn) * c * ring.monomial(powers)
    return mean / ring.of(change.bottom)


def gap_breach(region: Region, side: str, height: Quotient | None) -> Suspect | None:
    """None if `gap side height` holds on the whole scope."""
    gap = gap_formula(region)
    claim = side in ("<", "<=") if height is None else fact(gap, side, height)
    place = region.example([negation(claim), region.scope], region.n)
    return None if place is None else region.suspect(place)


def gap_text(region: Region) -> str:
    """Free chances sum to 1, so a formula in them has many spellings. Take the shorter of two: p*(1 - p) or p*q."""
    ring, gap = region.ring, gap_formula(region)
    if not region.question.any_distribution:  # Then p1 is no chance, and may be a parameter.
        return str(gap)
    *others, _ = region.distribution
    free = {s for chance in others for s in chance.symbols}
    whole = sum(others, ring.new(f"p{len(others)}"))
    degrees = [sum(k for s, k in powers.items() if s in free) for _, powers in ring.terms(gap.top)]
    spellings = [gap]
    if any(degrees) and not free & ring.of(gap.bottom).free_symbols:
        terms = (
            whole ** (max(degrees) - degree) * c * ring.monomial(powers)
            for (c, powers), degree in zip(ring.terms(gap.top), degrees, strict=True)
        )
        spellings.insert(0, sum(terms, ring.of(0)) / ring.of(gap.bottom))
    return min(map(str, spellings), key=len)


def _moment(n: Quotient, drawn: list[tuple[Quotient, int]]) -> Quotient:
    """The mean of a product of counts, given the chance and the power of each."""
    total = n * 0
    for falling in product(*(range(1, k + 1) for _, k in drawn)):
        factors = [p**j * int(fmpz.stirling_s2(k, j)) for (p, k), j in zip(drawn, falling, strict=True)]
        total += math.prod([*factors, *(n - i for i in range(sum(falling)))])
    return total
