"""Every state that an online learner can reach in n steps, and every move between them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import product
from typing import Any

from exactstab.errors import CallbackError, TooLarge
from exactstab.exact.reals import Number, formula
from exactstab.limits import Limits
from exactstab.messages import brief
from exactstab.model.applicability import fails_on_fewer
from exactstab.model.online import Chances, Online
from exactstab.model.problem import Problem
from exactstab.model.states import States
from exactstab.progress import Progress
from exactstab.running.callbacks import FAILURES, explain
from exactstab.running.growth import Growth, admit_memory
from exactstab.running.outputs import Outputs
from exactstab.running.purity import FirstAnswers, watching_runs
from exactstab.running.sources import OneCall, Watch, calls_of, watching

Transition = int | tuple[tuple[int, Number], ...]
"""A place among the states of the next step: a certain one, or several with their probabilities."""

Layer = tuple[tuple[Transition, ...], ...]
"""The moves of one step: a row a state, a column a point."""

_ADVICE = "Round the state to a grid, or drop from it what `finish` does not need, so that more states merge."
_STATES_A_WATCH = 20_000
_BYTES_A_STATE = 250
_BYTES_A_MOVE = 300
"""While its step is being walked."""


def spread_of(target: Transition) -> tuple[tuple[int, Number], ...]:
    return ((target, 1),) if isinstance(target, int) else target


def encode_target(target: Transition) -> Any:
    return target if isinstance(target, int) else [[place, formula(p)] for place, p in target]


class Automaton:
    """Steps that have the same moves share one layer, so a long run on few states takes little memory."""

    def __init__(self, problem: Problem, n: int, limits: Limits, progress: Progress) -> None:
        assert isinstance(problem.learner, Online)
        self.problem, self.learner, self.limits = problem, problem.learner, limits
        self.states, self.first_answers = States(problem.domain), FirstAnswers(problem, limits)
        # The walk names a step that fails, and `finish` need not answer after one point.
        with (
            watching_runs(self.first_answers.outputs, [(0,)], self.first_answers.reach),
            suppress(CallbackError, TooLarge),
        ):
            self.first_answers.ask((0,))
        first = self._call(lambda: self.learner.first(self.states), lambda: "The start")
        self._now = self._before = sorted(first)
        self._reached = [(self._now, self.states.floats)]
        """After 0 to n steps: the numbers of the states, and whether a float was met by then."""
        self._last_final: dict[tuple[bool, tuple[int, ...]], tuple[Outputs, list[int]]] = {}
        self.start = _target(first, {number: place for place, number in enumerate(self._now)})
        self.layers: list[Layer] = []
        self.steps: list[int] = []
        """The layer of each step."""
        with watching(problem) as watch:
            self._walk(n, watch, progress)

    def prefix(self, n: int) -> Automaton:
        """What a walk of n steps would have given. A step does not know how many follow it."""
        other = copy.copy(self)
        for name in ("final", "smaller"):
            vars(other).pop(name, None)
        other.steps, other._reached = self.steps[:n], self._reached[: n + 1]
        other.layers = self.layers[: max(other.steps) + 1]
        (other._before, _), (other._now, _) = other._reached[-2:]
        return other

    def _walk(self, n: int, watch: Watch, progress: Progress) -> None:
        problem, limits = self.problem, self.limits
        known: dict[Layer, int] = {}
        walked: list[tuple[int, list[int]]] = []
        cost = problem.m * (20 if self.learner.random_step else 2)
        advice = f"gamma and beta go on to walk pairs of states, so they may need a smaller n still. {_ADVICE}"
        growth = Growth("states", n, limits, cost=cost, memory=0, advice=advice)
        fresh = Growth("new states", n, limits, cost=cost, memory=_BYTES_A_STATE + 40 * problem.m, advice=advice)
        for t in range(1, n + 1):
            growth.add(len(self._now))
            asked = self.states.asked
            layer = self._layer(t)
            answers = (self.states.asked - asked) / len(layer)
            if answers > problem.m:  # A random step costs by its branches, and keeps their outcomes.
                growth.cost = fresh.cost = max(cost, 5 * answers)
                moves = sum(len(spread_of(target)) for target in layer[-1])
                fresh.memory = _BYTES_A_STATE + 40 * problem.m + 150 * (moves - problem.m)
            is_new = known.setdefault(layer, len(self.layers)) == len(self.layers)
            if is_new:
                self.layers.append(layer)
            fresh.add(len(self._now) * is_new)
            self.steps.append(known[layer])
            last = self._reached[-1][0]
            self._reached.append((last if last == self._now else self._now, self.states.floats))
            walked.append((t, self._before))
            if t == n or len(walked) * len(self._before) > _STATES_A_WATCH:
                watch.settle(self._step_calls(walked))
                walked.clear()
            progress("Walking the states", t, n)

    def _step_text(self, number: int, z: Any, t: int) -> str:
        return self.learner.step_text(self.states.state(number), z, t)

    def _step_calls(self, walked: list[tuple[int, list[int]]]) -> Iterator[OneCall]:
        advance = partial(self.learner.advance, self.states, limits=self.limits)
        for t, numbers in walked:
            for number, z in product(numbers, self.problem.domain):
                yield self._step_text(number, z, t), partial(advance, number, z, t)

    def _call(self, function: Callable[[], Any], call: Callable[[], str]) -> Any:
        try:
            return function()
        except FAILURES as error:
            raise explain(error, call()) from error

    def _layer(self, t: int) -> Layer:
        advance, states, limits, rows = self.learner.advance, self.states, self.limits, []
        moves, most = len(self._now) * self.problem.m, limits.table_bytes
        for number in self._now:
            if (size := states.bytes + moves * _BYTES_A_MOVE) > most:
                admit_memory(f"The states and moves of step {t:,}", size, limits, _ADVICE)
            row, asked = [], states.asked
            try:
                for z in self.problem.domain:
                    row.append(advance(states, number, z, t, limits))
            except FAILURES as error:
                raise explain(error, self._step_text(number, z, t)) from error
            rows.append(row)
            if states.asked - asked > len(row):
                moves += sum(map(len, row)) - len(row)
        self._before, self._now = self._now, sorted({number for row in rows for law in row for number in law})
        places = {number: place for place, number in enumerate(self._now)}
        return tuple(tuple([_target(law, places) for law in row]) for row in rows)

    def _finish(self, outputs: Outputs, numbers: list[int]) -> list[int]:
        learner, name, state = self.learner, self.learner.finish_name, self.states.state

        def law(number: int) -> int:
            if learner.random_finish:
                return outputs.enumerate(lambda rng: learner.finish(state(number), rng=rng))
            return outputs.intern(learner.finish(state(number)))

        outputs.floats |= self._reached[-1][1]
        laws = []
        with watching(self.problem) as watch:
            for k in numbers:
                laws.append(self._call(lambda k=k: law(k), lambda k=k: f"{name}({brief(state(k))})"))  # type: ignore[misc]
                admit_memory("The laws and losses of the final states", outputs.bytes, self.limits, _ADVICE)
            states = (partial(state, k) for k in numbers)
            watch.settle(
                calls_of(self.problem, name, learner.finish, states, random=learner.random_finish, limits=self.limits)
            )
        return laws

    @cached_property
    def final(self) -> tuple[Outputs, list[int]]:
        """The law id of `finish` on each state after n steps. Prefixes that end in the same states share it."""
        if (key := (self._reached[-1][1], tuple(self._now))) not in self._last_final:
            self._last_final.clear()
            outputs = Outputs(self.problem, self.limits)
            self._last_final[key] = outputs, self._finish(outputs, self._now)
        return self._last_final[key]

    @cached_property
    def smaller(self) -> tuple[Outputs, list[int]]:
        """The same after n - 1 steps. Its laws continue the numbering of `final`."""
        outputs = self.final[0].fork()
        try:
            return outputs, self._finish(outputs, self._before)
        except CallbackError as error:
            raise fails_on_fewer(error) from error


def _target(law: Chances, places: dict[int, int]) -> Transition:
    if len(law) == 1:
        for number in law:
            return places[number]
    return tuple([(places[number], law[number]) for number in sorted(law)])
