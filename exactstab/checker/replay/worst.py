"""Whether a target is the learner that a certificate of `worst` lists."""

from __future__ import annotations

import math
from typing import Any

from exactstab.checker.kernel.arithmetic import Doubt, Invalid, require
from exactstab.checker.kernel.worst import Program
from exactstab.checker.replay.observer import LawSeen, Observer
from exactstab.checker.replay.order import DatasetOrder, some_ranks
from exactstab.checker.replay.second_opinion import DATASETS, second_opinion
from exactstab.checker.replay.tables import ReplayPlan
from exactstab.exact.reals import ratio
from exactstab.model.problem import Problem
from exactstab.running.sources import calls_on, watching


def replay_worst(program: Program, problem: Problem, plan: ReplayPlan) -> tuple[int, int]:
    """Points are matched by their place in the domain, and hypotheses one to one by their losses."""
    m, n = len(program.p), program.n
    require(problem.has_loss, "The target has no loss.")
    require(problem.m == m, f"The target has {problem.m:,} points, and the certificate {m:,}.")
    order = DatasetOrder(m, n, program.ordered or not problem.learner.order_invariant)
    if (everything := m**n if order.ordered else math.comb(n + m - 1, n)) > plan.limits.datasets:
        raise Doubt("The target has too many datasets.", "datasets")
    chosen = None if plan.most is None else list(map(order.at, some_ranks(everything, plan.most)))
    observer, rows = Observer(problem, plan.limits), dict(zip(program.datasets, program.learner, strict=True))
    named: dict[tuple[Any, ...], int] = {}

    def same(law: LawSeen, row: list[Any]) -> bool:
        vectors = {tuple(k >> z & 1 for z in range(m)): p for k, p in enumerate(row) if p}
        found = {observer.hypotheses[k].losses: ratio(w, sum(law.values())) for k, w in law.items()}
        one_each = all(named.setdefault(observer.hypotheses[k].losses, k) == k for k in law)
        return one_each and found == (vectors if program.of_laws else {tuple(row): 1})

    with watching(problem) as watch:
        for done, sample in enumerate(chosen or order.between(0, everything), 1):
            if not same(observer.run(sample), rows[sample if program.ordered else tuple(map(sample.count, range(m)))]):
                raise Invalid(f"{observer.call_text(sample)}, or its loss, is not what the certificate lists.")
            plan.progress("Replaying the learner", done, len(chosen) if chosen else everything)
        watch.settle(calls_on(problem, chosen or order.between(0, everything), plan.limits))
    require(observer.comparable or not program.of_laws, "The target's hypotheses do not compare by value.")
    for sample in map(order.at, some_ranks(everything, DATASETS)) if problem.learner.random else ():
        second_opinion(observer, observer.runner(sample), observer.run(sample), observer.call_text(sample))
    return done, everything
