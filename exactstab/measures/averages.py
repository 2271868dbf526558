"""Expectations of the loss: the gap, its law and its polynomial in P, and those that follow one place of a dataset."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from exactstab.engine.arrays import objects, sum_of_ratios
from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.form import Needs
from exactstab.engine.shortcuts import as_enumerated
from exactstab.exact.polynomials import maximize
from exactstab.exact.reals import Number, ratio
from exactstab.exact.values import Bounds, best_of
from exactstab.measures.record import Exact, Job, Measure, Measured, Slower, Variable, WitnessKind
from exactstab.model.neighbors import REMOVE, REPLACE
from exactstab.model.witnesses import Finding, Witness

_MEAN = Needs.LOSS | Needs.P | Needs.MASSES


def _removal_stability(form: Enumerated, *, pointwise: bool) -> Finding:
    """`pointwise_stability`, or `hypothesis_stability`."""
    tops, bottoms = form.smaller.laws.mean_losses
    common = sum(form.weights)

    def at(index: int) -> Number:
        sums: list[Number] = []
        divisors: list[Number] = []
        for z, full, less, masses in form.around(index, REMOVE):
            points, weights = ([z], [common]) if pointwise else (list(range(len(form.weights))), form.weights)
            changes = tops[full][:, points] * bottoms[less, None] - tops[less][:, points] * bottoms[full, None]
            sums.extend(masses * np.abs(changes).dot(objects(weights)))
            divisors.extend(bottoms[full] * bottoms[less])
        return ratio(sum_of_ratios(sums, divisors), common ** (form.n + 1))

    value, index = best_of((at(i), i) for i in form.space.indices)
    return Finding(value, Witness(index=index))


def _on_average(form: Enumerated) -> Number:
    """Swapping the names of z_i and its redraw turns each term into R(S) - l(S, z_i), where S holds z_i."""
    tops, bottoms = form.table.laws.mean_losses
    common = sum(form.weights)
    chances = np.zeros(tops.shape, object)
    for index in form.space.indices:
        for z, laws, _, masses in form.around(index, REPLACE):
            chances[laws, z] += masses
    changes = tops.dot(objects(form.weights))[:, None] - common * tops
    return ratio(
        sum_of_ratios((chances * changes).sum(axis=1), bottoms), len(form.space.indices) * common ** (form.n + 1)
    )


def gap_polynomial(form: Enumerated) -> dict[tuple[int, ...], Number]:
    """A dataset with counts c adds l(S, z) less its empirical risk to the coefficient of P**c * P(z), for each z."""
    tops, bottoms = form.table.laws.mean_losses
    terms: dict[tuple[int, ...], tuple[list[Number], list[Number]]] = {}
    for laws, counts, ways in form.rows():
        losses = tops[laws]
        shares = ways[:, None] * (form.n * losses - (counts.astype(object) * losses).sum(axis=1)[:, None])
        for vector, row, bottom in zip(counts.tolist(), shares, bottoms[laws], strict=True):
            for z, share in enumerate(row):
                found = terms.setdefault((*vector[:z], vector[z] + 1, *vector[z + 1 :]), ([], []))
                found[0].append(share)
                found[1].append(bottom)
    return {exponents: ratio(sum_of_ratios(*found), form.n) for exponents, found in terms.items()}


def _worst_gap(job: Job) -> Finding:
    form = job.form
    value, point = maximize(gap_polynomial(as_enumerated(form)), form.problem.m, form.context.limits)
    return Finding(value, Witness(distribution=point))


class AverageMeasures(Measured):
    gap: Measure[Exact] = Measure(
        "E(G): expected population risk minus expected empirical risk, signed",
        lambda job: Finding(job.form.gap()),
        _MEAN,
    )
    """The expected generalization gap, signed."""
    risk: Measure[Exact] = Measure("expected population risk", lambda job: Finding(job.form.risks()[0]), _MEAN)
    """The expected population risk."""
    empirical_risk: Measure[Exact] = Measure(
        "expected mean loss on the sample", lambda job: Finding(job.form.risks()[1]), _MEAN
    )
    """The expected mean loss on the sample."""
    G: Variable = Variable(
        "population risk minus empirical risk of the drawn hypothesis",
        lambda job: Finding(job.form.gap_law(averaged=False)),
        _MEAN | Needs.GAP_LAW,
        numbers=("gap", "worst_gap"),
    )
    """The law of the generalization gap of the hypothesis that was drawn."""
    Gbar: Variable = Variable(
        "G averaged over the learner's randomness, given S",
        lambda job: Finding(job.form.gap_law(averaged=True)),
        _MEAN | Needs.GAP_LAW,
    )
    """The law of the generalization gap, averaged over the learner's randomness."""
    worst_gap: Measure[Fraction | Bounds] = Measure(
        "max of the signed gap over all distributions P on the domain",
        _worst_gap,
        Needs.LOSS | Needs.EVERY_P | Needs.MASSES | Needs.EVERY_DATASET,
        WitnessKind.DISTRIBUTION,
        slower=Slower(10, 40),
    )
    """The largest gap under any distribution, exactly or within 1e-9. It maximizes `gap_polynomial()`."""
    hypothesis_stability: Measure[Exact] = Measure(
        "max over i of E|l(S,z) - l(S\\i,z)|, for a fresh z",
        lambda job: _removal_stability(as_enumerated(job.form), pointwise=False),
        _MEAN | Needs.EVERY_DATASET,
        WitnessKind.INDEX,
        REMOVE,
    )
    """The mean change of the loss at a fresh point, when one point is removed."""
    pointwise_stability: Measure[Exact] = Measure(
        "max over i of E|l(S,z_i) - l(S\\i,z_i)|",
        lambda job: _removal_stability(as_enumerated(job.form), pointwise=True),
        _MEAN | Needs.EVERY_DATASET,
        WitnessKind.INDEX,
        REMOVE,
    )
    """The mean change of the loss at the point that is removed."""
    on_average: Measure[Exact] = Measure(
        "mean over i of E[l(S with z_i redrawn, z_i) - l(S, z_i)], signed",
        lambda job: Finding(_on_average(as_enumerated(job.form))),
        _MEAN | Needs.EVERY_DATASET,
        slower=Slower(1, 5),
    )
    """On-average stability, signed. It equals the gap."""
