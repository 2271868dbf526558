"""The measures whose definitions take a logarithm or a root."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any

from exactstab.checker.kernel.arithmetic import Doubt
from exactstab.checker.kernel.datasets import orderings
from exactstab.checker.kernel.evidence import Evidence, Listed, ListedLaw
from exactstab.exact.reals import Number, log, power, ratio, sqrt, total

Picks = Iterable[tuple[Fraction, tuple[int, ...]]]


def chances_of(law: ListedLaw) -> dict[Listed, Number]:
    return {h: ratio(weight, law.mass) for h, weight in law.weights.items()}


def renyi(first: ListedLaw, second: ListedLaw, alpha: Number) -> Any:
    p, q = chances_of(first), chances_of(second)
    shared = [h for h in p if h in q]
    if not shared or (alpha >= 1 and len(shared) < len(p)):
        return math.inf
    if alpha == 1:
        return total(p[h] * log(ratio(p[h], q[h])) for h in shared)
    return ratio(log(total(p[h] * power(ratio(p[h], q[h]), alpha - 1) for h in shared)), alpha - 1)


def hellinger(first: ListedLaw, second: ListedLaw, _: Number) -> Number:
    p, q = chances_of(first), chances_of(second)
    return 1 - total(sqrt(p[h] * q[h]) for h in p if h in q)


def _entropy(chances: Iterable[Number]) -> Number:
    return -total(p * log(p) for p in chances)


def _information(draws: Iterable[tuple[Fraction, ListedLaw]]) -> Number:
    """I(X; H) = H(H) - H(H | X), where each value of X comes with its probability and the law of H."""
    laws, marginal = defaultdict[ListedLaw, Fraction](Fraction), defaultdict[Listed, list[Number]](list)
    for chance, law in draws:
        laws[law] += chance
    for law, chance in laws.items():
        for h, p in chances_of(law).items():
            marginal[h].append(chance * p)
    conditional = total(chance * _entropy(chances_of(law).values()) for law, chance in laws.items())
    return _entropy(map(total, marginal.values())) - conditional


def mutual_information(e: Evidence) -> Number:
    draws = ((ways * math.prod(map(pow, e.p, counts)), law) for ways, counts, law in e.groups())
    return _information(draw for draw in draws if draw[0])


def cmi(e: Evidence) -> Number:
    if ((2 * e.m**2) ** min(e.n, 64) if e.ordered else math.comb(e.n + e.m**2 - 1, e.n)) > e.a.steps:
        raise Doubt("cmi by its definition takes too many steps.", "steps")
    return total(
        chance * _information((p, e.output(sample)) for p, sample in picks)
        for ways, pairs, picks in _supersamples(e)
        if (chance := ways * math.prod(e.p[z] for pair in pairs for z in pair))
    )


def _supersamples(e: Evidence) -> Iterator[tuple[int, tuple[tuple[int, ...], ...], Picks]]:
    """Each draw of n pairs, the ordered draws that it stands for, and the law of one point from each pair."""
    if e.ordered:
        for pairs in product(product(range(e.m), repeat=2), repeat=e.n):
            yield 1, pairs, ((Fraction(1, 2**e.n), sample) for sample in product(*pairs))
        return
    for pairs in combinations_with_replacement(combinations_with_replacement(range(e.m), 2), e.n):
        kinds = Counter(pairs)
        splits = product(*(_splits(a, b, k) for (a, b), k in kinds.items()))
        picks = ((math.prod((p for p, _ in s), start=Fraction(1)), sum((d for _, d in s), ())) for s in splits)
        yield orderings([*kinds.values()]) * 2 ** sum(a != b for a, b in pairs), pairs, picks


def _splits(a: int, b: int, k: int) -> list[tuple[Fraction, tuple[int, ...]]]:
    """The law of the points that are picked from k pairs (a, b)."""
    if a == b:
        return [(Fraction(1), (a,) * k)]
    return [(Fraction(math.comb(k, j), 2**k), (a,) * j + (b,) * (k - j)) for j in range(k + 1)]
