"""Learners that take one point at a time."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import islice
from numbers import Integral
from typing import Any

from exactstab.errors import BadValue, InputError
from exactstab.exact.reals import Number, ratio
from exactstab.limits import FIXED_LIMITS, Limits
from exactstab.messages import brief
from exactstab.model.branches import branches
from exactstab.model.continuous import CUT_HINT, Continuous
from exactstab.model.declared import as_declared
from exactstab.model.law import Law, from_pairs, parts_of
from exactstab.model.learners import Learner, law_of_branches, name_of, takes_rng
from exactstab.model.noise.audit import NoiseAudit
from exactstab.model.states import States

Chances = dict[int, Number]
"""The numbers of states, with their probabilities."""

_OWN_COPIES = frozenset({int, bool, str, Fraction, type(None)})
"""Certain states that cannot change and hold no float, so that one run need not number them."""


def _identity(state: Any) -> Any:
    return state


def _may_count_steps(default: Any) -> bool:
    whole = isinstance(default, Integral) and not isinstance(default, bool)
    return whole or default is None or default is inspect.Parameter.empty


def _leaves_out_t(step: Callable[..., Any]) -> bool:
    """Whether it has no place for t. One with no signature, such as `max`, is given t.

    A place whose default could be no step's number is an option, such as a rate, and is refused.
    """
    try:
        signature = inspect.signature(step)
    except (TypeError, ValueError):
        return False
    try:
        bound = signature.bind_partial("state", "z", "t", **({"rng": None} if "rng" in signature.parameters else {}))
    except TypeError:
        return True
    for name, given in bound.arguments.items():
        default = signature.parameters[name].default
        if given == "t" != name and not _may_count_steps(default):
            raise InputError(
                f"The third parameter of a step is given the step's number, so {name} would be 1, 2, ... and never its "
                f"default, {brief(default)}. Make it keyword-only, as in step(state, z, *, {name}=...), or name it t."
            )
    return False


def _dropping_t(step: Callable[..., Any]) -> Callable[..., Any]:
    def timeless(state: Any, z: Any, t: int, **rng: Any) -> Any:
        return step(state, z, **rng)

    return timeless


class Online(Learner):
    """Its `step` always takes t."""

    form = "online"
    timeless: Callable[..., Any] | None = None
    """The step as the user wrote it, if that takes no t. The default is no part of a checkpoint's name."""

    def __init__(self, start: Any, step: Callable[..., Any], finish: Callable[..., Any]) -> None:
        self.start, self.step, self.finish = start, as_declared(step), as_declared(finish)
        if _leaves_out_t(step):
            self.timeless, self.step = self.step, _dropping_t(self.step)
        self.random_step = takes_rng(step, "step", ["state", "z", "t"] if self.timeless is None else ["state", "z"])
        self.random_finish = takes_rng(finish, "finish", ["state"])
        super().__init__(self._run)
        self.name, self.step_name, self.finish_name = "learn", name_of(step, "step"), name_of(finish, "finish")

    def step_text(self, state: Any, z: Any, t: int) -> str:
        """A call of the step, for a message."""
        return f"{self.step_name}({brief(state)}, {brief(z)}{f', {t}' if self.timeless is None else ''})"

    def first(self, states: States) -> Chances:
        return _chances(states, [(self.start, 1, 1, False)])

    def advance(self, states: States, number: int, z: Any, t: int, limits: Limits) -> Chances:
        """The law of the next state."""
        if self.random_step:
            audit = NoiseAudit(of_states=True)
            return _chances(states, branches(lambda rng: self.step(states.state(number), z, t, rng=rng), limits, audit))
        return _law_of(states, self.step(states.state(number), z, t))

    def branch(self, states: States, number: int, z: Any, t: int, limits: Limits, k: int) -> Chances:
        """The answer of a step that takes `rng` on its k-th branch, or on its last. No later branch is run."""
        run = branches(lambda rng: self.step(states.state(number), z, t, rng=rng), limits, NoiseAudit(of_states=True))
        return _chances(states, list(islice(run, k))[-1:])

    def _run(self, sample: Sequence[Any]) -> Any:
        """The output on one ordered sample."""
        states, points = States(sample), enumerate(sample, 1)
        answer, step = self.start, self.step
        if not self.random_step and type(answer) in _OWN_COPIES:
            for t, z in points:
                if type(answer := step(answer, z, t)) not in _OWN_COPIES:
                    break
            law = _law_of(states, answer)
        else:
            law = self.first(states)
        for t, z in points:
            after: Chances = {}
            for number, p in law.items():
                for following, q in self.advance(states, number, z, t, FIXED_LIMITS).items():
                    after[following] = after.get(following, 0) + p * q
            law = after if len(after) > 1 else dict.fromkeys(after, 1)

        def finish(number: int) -> Any:
            if self.random_finish:
                answer = law_of_branches(lambda rng: self.finish(states.state(number), rng=rng))
            else:
                answer = self.finish(states.state(number))
            if isinstance(answer, Continuous) and len(law) > 1:
                raise BadValue("a continuous output after a random step", f"A mixture has no closed form. {CUT_HINT}")
            return answer

        return finish(*law) if len(law) == 1 else from_pairs(law.items(), states.floats).then(finish)


def _law_of(states: States, answer: Any) -> Chances:
    return _chances(states, [(answer, 1, 1, False)]) if isinstance(answer, Law) else {states.number(answer): 1}


def _chances(states: States, answers: Iterable[tuple[Any, Number, Number, bool]]) -> Chances:
    chances: Chances = {}
    for answer, top, bottom, floats in answers:
        outcomes, weights, inner = parts_of(answer) if isinstance(answer, Law) else ((answer,), (1,), False)
        states.floats |= floats or inner
        mass = bottom * sum(weights)
        for state, weight in zip(outcomes, weights, strict=True):
            number = states.number(state)
            chances[number] = chances.get(number, 0) + ratio(top * weight, mass)
    return chances if len(chances) > 1 else dict.fromkeys(chances, 1)


def online(start: Any, step: Callable[..., Any], finish: Callable[..., Any] = _identity) -> Online:
    """A learner that begins in the state `start`, moves by `step(state, z, t)` for t = 1..n, and gives `finish(state)`.

    The step may leave out t. Each of the three may give a `Law`, and the two functions may take `rng`. Every call gets
    its own copy of the state. Only functions, classes, enums, sentinels and the domain's own objects are shared.
    States that no code could tell apart merge. The cost grows with n and with the pairs of reachable states.

    For remove-one measures, t ends at n - 1. A range of sizes shares one walk, unless the problem is a function of n.

    A third parameter whose default is neither a whole number nor None, such as `lr=0.1`, is refused unless it is named
    t. `max` would be given t too, so write `lambda w, z: max(w, z)`. Step 1 is called on every state, then step 2, and
    only a few whole runs are checked. The number of states is forecast from the first steps. If a walk is refused and
    its states would level off later, raise the limit.

    - Always quick: `gap`, the risks, the loss bounds, the law of `Risk`, and the mean of a quadratic in `G`, such as
      `Var(G)`. The law of `G` grows with the count vectors, and a comparison of `Var(G)` under floats needs it.
    - Quick if no step is random: `gamma`, the divergences, their remove-one forms, `argument_stability`, and quadratics
      in `Gbar`. The law of `Gbar` is then like that of `G`.
    - Exponential in n: all the rest. So is everything under a function of neighbours or a combinator, so post-process
      in `finish`.

    >>> online(0, lambda w, z: (w + z + 1) // 2)((5, 5, 0))
    2
    """
    return Online(start, step, finish)
