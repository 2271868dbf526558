"""A claim on the real learner, at one place in the scope. Nothing else can refute it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactstab.analysis.assumptions import ASSUMPTION, SCOPE
from exactstab.analysis.evaluator import Evaluator
from exactstab.engine.form import Context
from exactstab.errors import Fault, NoValue, TooLarge
from exactstab.exact.reals import log, ratio
from exactstab.exact.values import Extended, best_of
from exactstab.expressions import Expression, Query
from exactstab.expressions.arithmetic import compare
from exactstab.limits import Limits
from exactstab.messages import count_text
from exactstab.model.neighbors import Move
from exactstab.model.partitioned import Partitioned
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Witness, witness_of
from exactstab.parallel.execution import Execution
from exactstab.parallel.memory import memory_capped
from exactstab.prover.clauses import MeasureBound
from exactstab.prover.places import in_scope, names_at, problem_at, value_of
from exactstab.prover.question import ProofQuestion, Suspect, Unproved
from exactstab.prover.results import Counterexample
from exactstab.reference.pairs import Outcome, Output, divergence
from exactstab.running.outputs import Outputs

_Sides = Sequence[Sequence[int]]
_LONGEST_LISTED = 1000
_MOST_BYTES = 10**9
"""For one run of the learner. One that lists its sample would else fill the machine at n = 10**12."""


def evaluator_at(question: ProofQuestion, place: Suspect, problem: Problem, context: Context) -> Evaluator:
    evaluator = Evaluator(problem, place.n, context, cross_check=False)
    evaluator.scope = replace(evaluator.scope, parameters=names_at(question, place))
    return evaluator


def failure_at(evaluator: Evaluator, place: Suspect, claim: Expression) -> Counterexample | None:
    """By the engine, on every dataset. It raises if the claim has no value there."""
    evaluator.admit([claim])
    result = evaluator.result(claim)
    if result.reason is not None:
        raise result.reason
    if result.value:
        return None
    sides = [side for side in evaluator.explain(result) if side.value is not None]
    return Counterexample(
        n=place.n,
        parameters=dict(evaluator.problem.parameters),
        distribution=place.distribution,
        values={side.expression.text: side.value for side in sides if side.value is not None},
        witness=next((side.witness for side in sides if side.witness), None),
        notes=tuple(note for note in evaluator.assumptions if note not in (SCOPE, ASSUMPTION)),
    )


def replayed(
    question: ProofQuestion, suspect: Suspect, claim: Expression, bound: MeasureBound | None, limits: Limits
) -> Counterexample:
    """What a method suspects, as the real learner shows it. One pair of neighbours will do against an upper bound."""
    where = f"n = {count_text(suspect.n)}"
    chances = suspect.distribution or (1,)
    if not in_scope(question, suspect) or sum(chances) != 1 or min(chances) < 0:
        raise Unproved(f"the claim may fail at {where}, but no rational values were found that show it")
    try:
        if bound and suspect.counts and (found := _on_pair(question, suspect, bound, limits)):
            return found
        if bound and suspect.samples and (found := _on_samples(question, suspect, bound, limits)):
            return found
        with memory_capped(2 * limits.table_bytes):
            context = Context(limits, execution=Execution(jobs=1))
            evaluator = evaluator_at(question, suspect, problem_at(question, suspect), context)
            found = failure_at(evaluator, suspect, claim)
    except (TooLarge, NoValue, MemoryError) as error:
        raise Unproved(f"the claim seems to fail at {where}, but that could not be replayed. {error}") from None
    if found is None:
        raise Unproved(f"the prover's formulas fail at {where}, where the real learner keeps the claim")
    return found


def _on_pair(question: ProofQuestion, suspect: Suspect, bound: MeasureBound, limits: Limits) -> Counterexample | None:
    assert suspect.counts is not None
    problem, (first, second) = problem_at(question, suspect), suspect.counts
    moved = sum(abs(a - b) for a, b in zip(first, second, strict=True))
    if moved not in (0, 2) or min(*first, *second) < 0 or {sum(first), sum(second)} != {suspect.n}:
        raise Fault(f"The prover took {first} and {second} for neighbours of {suspect.n} points.")
    if bound.side in (">", ">=") or bound.measure == "gap" or not moved:
        return None
    changes = []
    for part, domain, sides in _parts(problem, suspect.counts):
        with memory_capped(_MOST_BYTES):
            p, q = _outputs(part, [side[: part.m] for side in sides], limits)
        for ordered, outputs in ((sides, (p, q)), (sides[::-1], (q, p))):
            changes += [(x, (domain, ordered, z)) for x, z in _changes(bound.measure, *outputs)]
    value, best = best_of(changes)
    assert best is not None
    domain, sides, z = best
    witness = _witness(domain, sides[0], sides[1], z)
    if isinstance(problem, Partitioned) and z is not None:
        witness = replace(witness, point_index=problem.layout.place(domain[z][:2], z))
    counts = tuple(tuple((domain[i], k) for i, k in enumerate(side) if k) for side in sides)
    found = _past_bound(question, suspect, problem, bound, value, witness)
    return found and replace(found, counts=counts)


def _parts(problem: Problem, sides: _Sides) -> Iterator[tuple[Problem, Sequence[Any], _Sides]]:
    """What to run, with the points that the counts are of. A cell's other points all go to one point of another."""
    if not isinstance(problem, Partitioned):
        yield problem, problem.domain, sides
        return
    for kind, cell in enumerate(problem.cells):
        other, m = (kind, 1) if cell.copies > 1 else (int(kind == 0), 0), cell.problem.m
        domain = [*((kind, 0, z) for z in cell.problem.domain), (*other, problem.cells[other[0]].problem.domain[0])]
        yield cell.problem, domain, [(*side[:m], sum(side[m:])) for side in sides]


def _outputs(problem: Problem, sides: _Sides, limits: Limits) -> list[Output]:
    registry = Outputs(problem, limits)
    # An `on_counts` learner's view counts the places that it is given, and a mapping is counted already.
    counted: list[Any] = [{i: k for i, k in enumerate(side) if k} for side in sides]
    laws = [registry.laws[registry.run(x)] for x in (counted if problem.learner.order_invariant else sides)]
    outcomes = [Outcome(h.shown, [h.loss(z) for z in range(len(h.losses))]) for h in registry.hypotheses]
    return [Output({outcomes[h]: ratio(w, sum(law.weights)) for h, w in zip(*law, strict=True)}) for law in laws]


def _on_samples(
    question: ProofQuestion, suspect: Suspect, bound: MeasureBound, limits: Limits
) -> Counterexample | None:
    assert suspect.samples is not None
    problem, (first, second) = problem_at(question, suspect), suspect.samples
    moved = [i for i, (y, z) in enumerate(zip(first, second, strict=True)) if y != z]
    if len(moved) != 1 or len(first) != suspect.n:
        raise Fault(f"The prover took two samples that differ in {len(moved)} places for neighbours.")
    p, q = _outputs(problem, suspect.samples, limits)
    orders = (((first, second), (p, q)), ((second, first), (q, p)))
    value, best = best_of((x, (sides, z)) for sides, outputs in orders for x, z in _changes(bound.measure, *outputs))
    assert best is not None
    witness = witness_of(Move(*best[0], moved[0]), problem.domain, best[1])
    return _past_bound(question, suspect, problem, bound, value, witness)


def _past_bound(
    question: ProofQuestion, suspect: Suspect, problem: Problem, bound: MeasureBound, value: Extended, witness: Witness
) -> Counterexample | None:
    """None unless the value on one pair of neighbours breaks the bound."""
    given = {"m": Fraction(problem.m), "collision": problem.collision}
    height: Any = value_of(bound.height, suspect.n, names_at(question, suspect), given)
    if not compare(">=" if bound.side == "<" else ">", value, height):
        return None
    heights = {} if bound.height.kind == "number" else {bound.height.source or "the bound": height}
    return Counterexample(
        n=suspect.n,
        parameters=dict(problem.parameters),
        distribution=suspect.distribution,
        values={bound.measure: Fraction(value) if type(value) is int else value, **heights},
        witness=witness,
        at_least=bound.measure,
    )


def _changes(measure: str, p: Output, q: Output) -> list[tuple[Extended, int | None]]:
    """What the measure takes of an ordered pair, each with its point if it has one."""
    if measure == "gamma":
        return [(x - y, z) for z, (x, y) in enumerate(zip(p.losses, q.losses, strict=True))]
    value = divergence(Query("beta" if measure == "beta" else "dp_ratio"), p, q)
    return [(log(value) if measure == "epsilon" and not isinstance(value, float) else value, None)]


def _witness(domain: Sequence[Any], first: Sequence[int], second: Sequence[int], z: int | None) -> Witness:
    witness = Witness(point=None if z is None else domain[z], point_index=z)
    if sum(first) > _LONGEST_LISTED:
        return witness
    places = range(len(domain))
    shared = [domain[i] for i in places for _ in range(min(first[i], second[i]))]
    lost, gained = ([domain[i] for i in places if a[i] > b[i]] for a, b in ((first, second), (second, first)))
    return replace(witness, sample=(*shared, *lost), neighbor=(*shared, *gained), index=len(shared))
