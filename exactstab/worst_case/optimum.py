"""`worst` and its result."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactstab.certificates.issuing import Certificate
from exactstab.checker.extended.arithmetic import RealArithmetic
from exactstab.checker.kernel.arithmetic import Invalid
from exactstab.checker.kernel.document import FORMAT, Document
from exactstab.checker.kernel.worst import Program
from exactstab.errors import Fault, InputError
from exactstab.exact.floats import Floats, floats_as
from exactstab.exact.rationals import from_fmpq, parse_rational, rational_text, to_fmpq
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.messages import brief, shorten
from exactstab.model.law import Law
from exactstab.model.learners import on_counts
from exactstab.model.problem import Problem, Weights
from exactstab.progress import Progress, silent
from exactstab.worst_case.asking import ask
from exactstab.worst_case.gap import largest_gap
from exactstab.worst_case.tail import largest_tail
from exactstab.worst_case.task import Datasets, Task

DEFAULT_BUDGET = 120


class _WorstCertificate(Certificate):
    def __repr__(self) -> str:
        return f"<Certificate: worst, n={self['n']}, certified={self['certified']}>"


@dataclass(frozen=True, repr=False, eq=False)
class Worst:
    """No learner passes `upper`, and the one in `problem` attains `lower`.

    In `worst --json`, each of the `results` has `optimum`, `certified`, `lower`, `upper`, the known `bounds`, and the
    keys of the question as a certificate has them. For one n, these also stand at the top. For several, only
    `certified` does.
    """

    _task: Task
    lower: Fraction
    upper: Fraction
    certificate: Certificate = field(kw_only=True)

    @property
    def n(self) -> int:
        return self._task.n

    @property
    def certified(self) -> bool:
        return self.lower == self.upper

    @property
    def optimum(self) -> Fraction | None:
        """None if the budget ended before the bounds met."""
        return self.lower if self.certified else None

    @cached_property
    def problem(self) -> Problem:
        """The learner, on the points 0 to m - 1. A hypothesis is the tuple of its losses."""
        # The names that `learn` closes over are a part of a checkpoint's name.
        question, table = self._task, dict[tuple[int, ...], Any]()
        columns, points = question.columns(), range(question.m)
        for dataset, row in zip(Datasets(question).items, self.certificate["learner"], strict=True):
            entries = [x.numerator if x.denominator == 1 else x for x in map(parse_rational, row)]
            table[dataset] = Law(dict(zip(columns, entries, strict=True))) if question.of_laws else tuple(entries)

        def learn(sample: Any) -> Any:
            key = tuple(sample[z] for z in points) if isinstance(sample, Counter) else tuple(sample)
            if key not in table:
                raise ValueError(f"This learner is a table for samples of {question.n} points.")
            return table[key]

        learner = learn if question.ordered else on_counts(learn)
        return Problem(domain=points, distribution=question.distribution, learner=learner, loss=lambda h, z: h[z])

    def __repr__(self) -> str:
        lower, upper = (shorten(rational_text(x), 60) for x in (self.lower, self.upper))
        found = f"optimum={lower}" if self.certified else f"from {lower} to {upper}, not certified"
        return f"<Worst: n={self.n}, {found}>"


def worst(
    *,
    m: int,
    n: int,
    gamma: Any = None,
    beta: Any = None,
    dp_ratio: Any = None,
    distribution: Weights | None = None,
    maximize: str = "gap",
    order_invariant: bool = False,
    floats: Floats | None = None,
    budget: float = DEFAULT_BUDGET,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> Worst:
    """The largest gap of any learner on m points with losses in [0, 1], under one of `gamma`, `beta` and `dp_ratio`.

    The constraint is a rational, or text such as "1/n". Under `gamma`, `maximize` may be "P(Gbar >= t)", which ranges
    over learners that see the order unless `order_invariant` is set. After `budget` seconds, the result is two proven
    bounds, and its `optimum` is None. `floats="approx"` reads a float in the constraint or in the distribution as the
    decimal that it prints as; the optimum is exact for those. Neighbours are always replace-one.

    The threshold t is rational, and may name `gamma`. Building the program and checking the result are outside the
    budget. Against a target, `verify` matches points by their place in the domain, and hypotheses by their losses.

    The constraint may name n, m and `collision`. A point of probability zero still counts when neighbours are compared.
    A skewed P makes the program larger, and a `dp_ratio` within about 1e-9 of 1 can use up the budget.

    >>> worst(m=3, n=3, beta="2/5").optimum
    Fraction(32, 135)
    """
    constraints = {"gamma": gamma, "beta": beta, "dp_ratio": dp_ratio}
    with floats_as(floats):
        task = ask(m, n, constraints, distribution, maximize, order_invariant, limits)
    return answer(task, budget, limits, progress)


def answer(task: Task, budget: float, limits: Limits, progress: Progress) -> Worst:
    """Solve, and hand the result to the independent checker before anyone sees it."""
    if isinstance(budget, bool) or not isinstance(budget, int | float | Fraction) or not budget >= 0:
        raise InputError(f"The budget is {brief(budget)}. Give a number of seconds, 0 or more.")
    deadline = time.monotonic() + min(budget, 10**9)
    if task.threshold is None:
        found = largest_gap(task, deadline)
    else:
        found = largest_tail(task, to_fmpq(task.threshold), deadline, progress)
    document = {
        "format": FORMAT,
        "kind": "worst",
        "optimum": str(found.lower) if found.lower == found.upper else None,
        "certified": found.lower == found.upper,
        "lower": str(found.lower),
        "upper": str(found.upper),
        "n": task.n,
        "m": task.m,
        "distribution": list(map(rational_text, task.distribution)),
        "constraint": task.constraint,
        "bound": rational_text(task.bound),
        "objective": "gap" if task.threshold is None else "tail",
        **({} if task.threshold is None else {"threshold": rational_text(task.threshold)}),
        "form": "ordered" if task.ordered else "counts",
        "learner": [list(map(str, row)) for row in found.learner],
        **found.evidence,
    }
    try:
        Program(Document(document, RealArithmetic(limits))).check()
    except Invalid as error:
        raise Fault(f"The checker rejects what worst found. {error} Please report this.") from None
    return Worst(task, from_fmpq(found.lower), from_fmpq(found.upper), certificate=_WorstCertificate(document))
