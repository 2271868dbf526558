"""Mutual information and conditional mutual information, in nats."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np

from exactstab.engine.arrays import sum_of_ratios
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.form import Needs
from exactstab.engine.laws import LawTable
from exactstab.engine.shortcuts import as_enumerated
from exactstab.errors import TooLarge
from exactstab.exact.combinatorics import count_compositions, multinomial
from exactstab.exact.reals import Number, log, ratio, total
from exactstab.limits import what_fits
from exactstab.measures.record import Exact, Measure, Measured, Slower
from exactstab.messages import count_text
from exactstab.model.witnesses import Finding

_NEEDS = Needs.EQUALITY | Needs.P | Needs.MASSES | Needs.EVERY_DATASET
Mixture = Mapping[int, int]
"""Law ids with whole weights."""


def _mean_entropy(table: LawTable, mixtures: Iterable[tuple[Mixture, Number]]) -> Number:
    """The weighted sum of the entropies of the mixtures. Each distinct probability has its logarithm taken once."""
    chances: dict[Number, list[Number]] = {}
    for mixture, chance in mixtures:
        parts: dict[int, list[tuple[Number, Number]]] = {}
        for law, weight in mixture.items():
            for h, w in zip(*table.laws[law], strict=True):
                parts.setdefault(h, []).append((weight * w, table.total[law]))
        mass = sum(mixture.values())
        for terms in parts.values():
            chances.setdefault(ratio(sum_of_ratios(*zip(*terms, strict=True)), mass), []).append(chance)
    return -total(total(weights) * p * log(p) for p, weights in chances.items())


def _masses(form: Enumerated) -> dict[int, int]:
    return {law: mass for law, mass in enumerate(form.expected_counts.sum(axis=1)) if mass}


def _entropy_given_sample(form: Enumerated) -> Number:
    masses = _masses(form)
    everything = sum(masses.values())
    return _mean_entropy(form.table.laws, (({law: 1}, Fraction(mass, everything)) for law, mass in masses.items()))


def _mutual_information(form: Enumerated) -> Number:
    """I(S; H) = H(H) - H(H | S)."""
    return _mean_entropy(form.table.laws, [(_masses(form), 1)]) - _entropy_given_sample(form)


def _kinds(form: Enumerated) -> list[tuple[int, int]]:
    """The unordered pairs of points that can be drawn. The order within a pair does not change the mixture."""
    return list(combinations_with_replacement([z for z, weight in enumerate(form.weights) if weight], 2))


def _admit_cmi(form: Enumerated) -> None:
    kinds, limits = math.comb(sum(map(bool, form.weights)) + 1, 2), form.context.limits

    def steps(n: int) -> int:
        if not isinstance(form.space, CountsSpace):
            return int((2 * kinds) ** min(n, 64))
        return count_compositions(n, kinds) * min(2 ** min(n, 64), CountsSpace(form.problem.m, n).count) * n

    if steps(form.n) > limits.steps:
        raise TooLarge(
            f"cmi at n = {form.n:,} takes {count_text(steps(form.n))} steps, as it weighs 2n points. "
            f"{limits.how_to_raise('steps')} {what_fits(lambda n: steps(n) <= limits.steps, form.n)}"
        )


def _supersamples(form: Enumerated) -> Iterator[tuple[tuple[tuple[int, int], ...], int, Mixture]]:
    """Each draw of n pairs, the orderings that it stands for, and the laws of the 2**n datasets picked from it."""
    ids, m = form.table.ids, form.problem.m
    if not isinstance(form.space, CountsSpace):
        for pairs in product(_kinds(form), repeat=form.n):
            ranks = [0]
            for pair in pairs:
                ranks = [rank * m + z for rank in ranks for z in pair]
            yield pairs, 1, Counter(ids[ranks].tolist())
        return
    for pairs in combinations_with_replacement(_kinds(form), form.n):
        picks = Counter({(0,) * m: 1})
        for pair in pairs:
            before, picks = picks, Counter()
            for counts, ways in before.items():
                for z in pair:
                    picks[(*counts[:z], counts[z] + 1, *counts[z + 1 :])] += ways
        mixture: Counter[int] = Counter()
        for law, ways in zip(
            ids[form.space.ranks(np.array(list(picks), np.int64))].tolist(), picks.values(), strict=True
        ):
            mixture[law] += ways
        yield pairs, multinomial(Counter(pairs).values()), mixture


def _cmi(form: Enumerated) -> Number:
    """I(H; U | pairs) = H(H | pairs) - H(H | S), since the pairs and U together give S, which is a draw from P."""
    masses: Counter[frozenset[tuple[int, int]]] = Counter()
    weights, kinds = form.weights, len(_kinds(form))
    count = count_compositions(form.n, kinds) if isinstance(form.space, CountsSpace) else kinds**form.n
    for done, (pairs, ways, mixture) in enumerate(_supersamples(form), 1):
        masses[frozenset(mixture.items())] += ways * math.prod(
            weights[a] * weights[b] * (1 + (a != b)) for a, b in pairs
        )
        form.context.progress("Weighing pairs of points", done, count)
    everything = sum(weights) ** (2 * form.n)
    mixtures = ((dict(sorted(mixture)), Fraction(mass, everything)) for mixture, mass in masses.items())
    return _mean_entropy(form.table.laws, mixtures) - _entropy_given_sample(form)


class InformationMeasures(Measured):
    mutual_information: Measure[Exact] = Measure(
        "I(S;H) under P, in nats",
        lambda job: Finding(_mutual_information(as_enumerated(job.form))),
        _NEEDS,
        slower=Slower(2, 10),
    )
    """What the hypothesis tells of the sample, in nats."""
    cmi: Measure[Exact] = Measure(
        "I(H;U | 2n points drawn from P), where U picks one point of each pair, in nats",
        lambda job: Finding(_cmi(as_enumerated(job.form))),
        _NEEDS | Needs.SUPERSAMPLE,
        slower=Slower(1, 30),
        own_limit=lambda form: _admit_cmi(as_enumerated(form)),
    )
    """Conditional mutual information, in nats. U is n fair bits, and the points that they pick are the sample."""
