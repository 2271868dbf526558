"""The order of a proof: the engine at small sizes, then a method for the learner's form, then a replay of any doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from exactstab.analysis.evaluator import Evaluator
from exactstab.display.text import named_text
from exactstab.engine.form import cheap_context
from exactstab.errors import Fault, InputError, NoValue, TooLarge, Undecided
from exactstab.expressions import Expression, Node, Query
from exactstab.expressions.syntax import is_reserved
from exactstab.limits import Limits
from exactstab.messages import brief, count_text
from exactstab.model.applicability import NO_LOSS
from exactstab.model.iterate import Iterate
from exactstab.parallel.deadline import Announce
from exactstab.prover import arithmetic
from exactstab.prover.cells import decide_cells
from exactstab.prover.clauses import GIVEN, MeasureBound, conjuncts, inequalities, measures_of, rewritten_measures
from exactstab.prover.counts.claims import decide_counts, formula_counts
from exactstab.prover.guessing import guesses, guesses_inside
from exactstab.prover.online.claims import decide_online, formula_online
from exactstab.prover.places import check_chances, first_sizes, places, problem_at
from exactstab.prover.question import METHODS, Recurrence, Ruling, Suspect, Unproved
from exactstab.prover.replay import evaluator_at, failure_at, replayed
from exactstab.prover.results import Counterexample
from exactstab.prover.scope import ProofRequest


class _Effort(NamedTuple):
    sizes: int
    varied: int
    """At so many sizes the freed parameters take several values, and at the others one."""
    runs: int
    """Of the learner, at each size but the first. Work is counted and not timed, so that every machine agrees."""


_BEFORE_A_PROOF, _WITH_NO_PROOF = _Effort(6, 2, 200), _Effort(12, 12, 5_000)
_MOST_RUNS = 30_000
_RUNS_OF_A_WALK = 10_000
"""The engine counts each step of `es.iterate`, from one state on one point, as a hundred runs."""
_DECIDE = {"counts": decide_counts, "online": decide_online, "partitioned": decide_cells}


class Prover:
    """One claim, or one measure alone. Each method raises `Unproved` where it cannot decide."""

    def __init__(self, request: ProofRequest, limits: Limits, announce: Announce) -> None:
        self.request, self.limits, self.announce = request, limits, announce
        self.question = request.question()
        self.checked: list[int] = []
        self.solver_used = False
        self._kept: dict[tuple[object, ...], Evaluator] = {}

    def counterexample(self, claim: Expression) -> Counterexample | None:
        """None if the claim is proved."""
        if found := self._at_small_sizes(claim):
            return found
        doubt = None
        for part in conjuncts(claim.root):
            try:
                for suspect, bound in self._suspects(part):
                    self.announce(f"replaying a counterexample at n = {count_text(suspect.n)}")
                    return replayed(self.question, suspect, claim, bound, self.limits)
            except Unproved as error:  # A later part may still refute the whole.
                doubt = doubt or error
        if doubt and not (found := self._at_small_sizes(claim, _WITH_NO_PROOF)):
            raise doubt
        return found

    def formula(self, measure: str) -> Ruling:
        """Proved, and checked on the engine. It has a formula for the whole scope, or a recurrence, or both."""
        self._admit(measure)
        self._at_small_sizes(_comparison(measure, "==", Node("measure", name=measure)))  # It must have values.
        answer = self._formula(measure)
        formula, rule = answer.formula, answer.recurrence
        if formula and self._at_small_sizes(_comparison(measure, "==", self._parsed(formula))):
            raise Fault(f"The prover found {measure} == {formula}, and the engine disagrees.")
        if rule and any(self._measured("gap", Suspect(n)) * n != _term(rule, n) for n in self.checked):
            raise Fault("The prover found a recurrence for the gap, and the engine disagrees.")
        return answer

    def _evaluator(self, place: Suspect, runs: int) -> Evaluator:
        """One that has measured the learner is kept, with its table."""
        key = place.n, *place.parameters.values(), place.distribution
        if key not in self._kept or all(query.name in GIVEN for query in self._kept[key].found):
            problem = problem_at(self.question, place)
            runs = max(runs, _RUNS_OF_A_WALK) if isinstance(problem.learner, Iterate) else runs
            self._kept[key] = evaluator_at(self.question, place, problem, cheap_context(self.limits, runs))
        return self._kept[key]

    def _at_small_sizes(self, claim: Expression, effort: _Effort = _BEFORE_A_PROOF) -> Counterexample | None:
        doubt, self.checked, without_value = None, [], []
        for step, n in enumerate(islice(first_sizes(self.question), effort.sizes)):
            self.announce(f"running the learner at n = {count_text(n)}")
            agreed = []
            try:
                for place in islice(places(self.question, [n]), None if step < effort.varied else 1):
                    evaluator = self._evaluator(place, effort.runs if step else _MOST_RUNS)
                    check_chances(self.question, [claim.root], evaluator.problem.m)
                    try:
                        if found := failure_at(evaluator, place, claim):
                            return found
                        agreed.append(True)
                    except Undecided:
                        agreed.append(False)
                    except NoValue as error:
                        agreed.append(False)
                        without_value.append((place, error))
                    if evaluator.engines.met_float:
                        doubt = doubt or Unproved("a float was met, and a proof needs exact numbers. Use Fractions")
            except TooLarge:
                break
            self.checked += [n] * (any(agreed) and all(agreed))
        if without_value:
            raise self._no_value(without_value)
        if doubt:
            raise doubt
        return None

    def _no_value(self, failures: Sequence[tuple[Suspect, NoValue]]) -> Unproved:
        """A later start is advised only where the claim was seen to have values from there on."""
        (place, error), last = failures[0], failures[-1][0].n
        later = f' Narrow the scope, as with --for "n >= {last + 1}".' * any(n > last for n in self.checked)
        return Unproved(f"there is no value at {_where(place)}. {error}{later}")

    @cached_property
    def _form(self) -> str:
        problem = problem_at(self.question, Suspect(self.question.example_size, self.question.freed))
        if problem.learner.form not in METHODS:
            raise Unproved(
                f"the learner {problem.learner.name} sees the ordered sample. Write it with @es.on_counts if it "
                "ignores the order, or with es.online if it reads each point once"
            )
        if problem.neighbors != "replace":
            raise Unproved("the problem has neighbours of its own, and proofs are for replacing one point")
        if problem.floats != "exact":
            raise Unproved(f'the problem has floats="{problem.floats}", and a proof needs exact numbers. Use Fractions')
        return problem.learner.form

    def _admit(self, measure: str) -> None:
        problem, known = self.question.example(), METHODS[self._form]
        if measure not in known:
            raise Unproved(
                f"the prover has no method for {measure}. For a learner of the {self._form} form it has "
                f"{', '.join(known)}. `exactstab certify` checks any claim at one size"
            )
        if measure in ("gamma", "gap") and not problem.has_loss:
            raise Unproved(NO_LOSS)

    def _noted(self, answer: Ruling) -> Ruling:
        self.solver_used |= answer.solver_used
        return answer

    def _decide(self, bound: MeasureBound) -> Suspect | None:
        self._admit(bound.measure)
        self.announce(f"following the learner and solving for {bound.measure}")
        return self._noted(_DECIDE[self._form](self.question, *bound)).suspect

    def _suspects(self, part: Node) -> Iterator[tuple[Suspect, MeasureBound | None]]:
        """Where a measure does not stand alone against a formula, its own formula is proved and put in its place."""
        for measure in measures_of(part):
            self._admit(measure)
        if (bounds := inequalities(part)) is None:
            formulas = {measure: self._whole_formula(measure) for measure in measures_of(part)}
            self.announce("solving the claim")
            answer = arithmetic.decide_arithmetic(self.question, rewritten_measures(part, formulas.__getitem__))
            if suspect := self._noted(answer).suspect:
                yield suspect, None
        for bound in bounds or ():
            if suspect := self._decide(bound):
                yield suspect, bound

    def _whole_formula(self, measure: str) -> Node:
        try:
            if (formula := self._formula(measure).formula) is None:
                raise Unproved(f"{measure} has no closed form")
        except Unproved as error:
            raise Unproved(
                f"{measure} does not stand alone against a formula, as in {measure} <= 1/n, so its own formula is "
                f"needed, and {error}"
            ) from None
        return self._parsed(formula)

    def _parsed(self, formula: str) -> Node:
        try:
            return self.request.parse(formula).root
        except InputError:
            raise Unproved(f"the formula {brief(formula)} has no spelling in the language of expressions") from None

    def _spelt(self, formula: str) -> str:
        """A parameter with the name of a measure is written param.name."""
        reserved = set(filter(is_reserved, self.question.freed))
        return re.sub(r"\w+(?![\w(])", lambda word: "param." * (word[0] in reserved) + word[0], formula)

    def _formula(self, measure: str) -> Ruling:
        self._admit(measure)
        if self._form != "online" and measure != "gap":
            return Ruling(formula=self._guessed(measure))
        self.announce(f"following the learner to a formula for {measure}")
        answer = self._noted((formula_online if self._form == "online" else formula_counts)(self.question, measure))
        if answer.formula and not answer.formula_from:
            return replace(answer, formula=self._spelt(answer.formula))
        if answer.formula:
            raise _starts_later(measure, answer.formula, answer.formula_from or 0)
        if not answer.recurrence:
            raise Unproved(f"{measure} has no formula in the language of expressions. State a bound on it")
        return answer

    def _measured(self, measure: str, place: Suspect) -> Any:
        self.announce(f"running the learner at n = {count_text(place.n)}")
        return self._evaluator(place, _MOST_RUNS).find(Query(measure)).value

    def _guesses(self, measure: str) -> Iterator[tuple[str, int]]:
        def of(name: str) -> Iterator[tuple[str, int]]:
            return guesses(self.question, partial(self._measured, name))

        yield from of(measure)
        with suppress(TooLarge):
            yield from guesses_inside(self.question, partial(self._measured, measure))
        yield from ((f"log({ratio})", start) for ratio, start in (of("dp_ratio") if measure == "epsilon" else ()))

    def _guessed(self, measure: str) -> str:
        doubt = Unproved(f"no formula fits the values of {measure} that are cheap to compute. State a bound on it")
        for guess, start in self._guesses(measure):
            formula = self._spelt(guess)
            if start > self.question.example_size:
                raise _starts_later(measure, formula, start)
            seems = f"the first values suggest {measure} == {formula}"
            try:
                suspect = self._decide(MeasureBound(measure, "==", self._parsed(formula)))
            except Unproved as error:
                raise Unproved(f"{seems}, but {error}") from None
            if suspect is None:
                return formula
            doubt = Unproved(f"{seems}, but that seems to fail at {_where(suspect)}. State a bound")
        raise doubt


def _where(place: Suspect) -> str:
    return ", ".join(filter(None, [f"n = {count_text(place.n)}", named_text(place.parameters)]))


def _starts_later(measure: str, formula: str, start: int) -> Unproved:
    return Unproved(f'{measure} == {formula} fits only from n = {start} on. To prove that, add --for "n >= {start}"')


def _comparison(measure: str, side: str, height: Node) -> Expression:
    return Expression(measure, Node(side, (Node("measure", name=measure), height)))


def _term(rule: Recurrence, n: int) -> Fraction:
    terms = list(rule.terms)
    while len(terms) <= n - rule.start:
        terms.append(sum((c * x for c, x in zip(rule.coefficients, reversed(terms), strict=False)), Fraction(0)))
    return terms[n - rule.start]
