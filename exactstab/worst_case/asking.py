"""From what a user gives to a checked task, or a refusal."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactstab.errors import InputError, NoValue, TooLarge
from exactstab.exact.rationals import as_rational, rational_text
from exactstab.expressions import Expression, Query, Scope, evaluate
from exactstab.inputs.loader import check_size
from exactstab.limits import Limits, what_fits
from exactstab.measures.registry import parse
from exactstab.messages import brief, count_text, shorten
from exactstab.model.problem import Problem, Weights
from exactstab.worst_case.task import Task

_WORD = 64
"""A number of fewer bits costs as much as one of this many."""


def points(m: int, limits: Limits, distribution: Weights | None = None) -> Problem:
    """The domain and its distribution, checked as those of any problem are. The learner and the loss go unused."""
    if isinstance(m, bool) or not hasattr(m, "__index__") or m < 1:
        raise InputError(f"m is {brief(m)}. The number of points must be a whole number, 1 or more.")
    if int(m) ** 2 > limits.steps:  # Even n = 1 takes more, so spare the work of listing the points.
        raise TooLarge(f"No size fits on {count_text(int(m))} points. {limits.how_to_raise('steps')}")
    return Problem(domain=range(m), distribution=distribution, learner=max, loss=max)


def ask(
    m: int,
    n: int,
    constraints: Mapping[str, Any],
    distribution: Weights | None,
    maximize: str,
    order_invariant: bool,
    limits: Limits,
) -> Task:
    given = {name: value for name, value in constraints.items() if value is not None}
    if len(given) != 1:
        raise InputError(
            f"worst takes one constraint, and got {' and '.join(given) or 'none'}. "
            "Give one of --gamma, --beta and --dp-ratio, or gamma=, beta= or dp_ratio= in Python."
        )
    ((constraint, value),) = given.items()
    problem = points(m, limits, distribution)
    names = {"n": Fraction(n := check_size(n)), "m": Fraction(problem.m), "collision": problem.collision}
    if isinstance(value, str):
        bound = _rational(parse(value, (), limits), constraint, names, limits)
    else:
        bound = Fraction(as_rational(value, constraint))
    if bound < (least := int(constraint == "dp_ratio")):
        hint = " It is e^epsilon, not epsilon." if least else ""
        raise InputError(f"{constraint} is {shorten(rational_text(bound))} at n = {n}. Give {least} or more.{hint}")
    threshold = _threshold(maximize, constraint, {**names, constraint: bound}, limits)
    ordered = threshold is not None and not order_invariant
    task = Task(n, tuple(problem.distribution), constraint, bound, threshold, ordered)
    _admit(task, limits)
    return task


def _rational(expression: Expression, role: str, names: Mapping[str, Fraction], limits: Limits) -> Fraction:
    def lookup(measure: Query) -> Fraction:
        if measure.name not in names:
            raise InputError(f"{role} cannot depend on {measure}. It may name {', '.join(names)}.")
        return names[measure.name]

    try:
        value = evaluate(expression, Scope(lookup, limits=limits))
    except NoValue as error:
        raise InputError(f"{role} has no value at n = {names['n']}. {error}") from None
    if not isinstance(value, Fraction):
        raise InputError(
            f"{role} is {brief(expression.text)}, which is not a rational number at n = {names['n']}. Give one such "
            "as 2/5 or 1/n. The optimum is monotone, so a rational on each side of an irrational encloses it."
        )
    return value


def _threshold(maximize: str, constraint: str, names: Mapping[str, Fraction], limits: Limits) -> Fraction | None:
    root = parse(maximize, (), limits).root
    if (root.kind, root.name) == ("measure", "gap") or (root.kind == "E" and root.children[0].kind == "variable"):
        return None
    if root.kind == "P" and (event := root.children[0]).kind in (">=", "<="):
        larger, smaller = event.children if event.kind == ">=" else event.children[::-1]
        if (larger.kind, larger.name) == ("variable", "Gbar") and not smaller.variable:
            if constraint != "gamma":
                raise InputError(f"A tail is maximized under gamma alone. Give --gamma in place of {constraint}.")
            return _rational(Expression(smaller.source, smaller), "The threshold", names, limits)
    raise InputError(f'Cannot maximize {brief(maximize)}. Give "gap", or a tail such as "P(Gbar >= 1/3)".')


def steps(task: Task) -> int:
    """The comparisons between neighbours, times the bits of a number, or for a tail times the datasets if more."""
    n, m = task.n, task.m
    if task.ordered:
        datasets, pairs = m**n, m**n * n * (m - 1)
    else:
        datasets, pairs = math.comb(n + m - 1, n), math.comb(n + m - 2, n - 1) * m * (m - 1)
    bits = n * math.log2(math.lcm(*(p.denominator for p in task.distribution)))
    if task.constraint == "dp_ratio":
        bits += n * math.log2(task.bound.numerator)
    each = max(_WORD, math.ceil(bits), 0 if task.threshold is None else datasets)
    return int(max(pairs, n) * (2**m if task.of_laws else m) * each)


def _admit(task: Task, limits: Limits) -> None:
    def cost(n: int) -> int | None:
        """None stands for a count that is too long to be worth working out."""
        exponent = n if task.ordered else min(n, task.m)
        return None if n > limits.steps or (task.m > 1 and exponent > 1000) else steps(replace(task, n=n))

    def fits(n: int) -> bool:
        return (found := cost(n)) is not None and found <= limits.steps

    if not fits(task.n):
        size = "too many" if (found := cost(task.n)) is None else count_text(found)
        hint = " With --order-invariant there are fewer datasets." if task.ordered else ""
        raise TooLarge(
            f"The program for m = {task.m:,} and n = {task.n:,} takes {size} steps. "
            f"{what_fits(fits, task.n)}{hint} {limits.how_to_raise('steps')}"
        )
