"""Quantities of the problem, which need no run of the learner."""

from __future__ import annotations

from fractions import Fraction

from exactstab.engine.form import Needs
from exactstab.measures.record import Measure, Measured
from exactstab.model.witnesses import Finding


class ProblemMeasures(Measured):
    n: Measure[int] = Measure("the sample size", lambda job: Finding(Fraction(job.form.n)), Needs.NOTHING)
    """The sample size."""
    m: Measure[int] = Measure(
        "the number of points in the domain", lambda job: Finding(Fraction(job.form.problem.m)), Needs.NOTHING
    )
    """The number of points in the domain."""
    collision: Measure[Fraction] = Measure("sum of P(z)^2", lambda job: Finding(job.form.problem.collision), Needs.P)
    """The chance that two draws are the same point."""
