"""The paths of a computation on unknown numbers. It is run again for each, and a comparison picks a side."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from exactstab.prover.formulas import Fact, Premise, Ring, negation
from exactstab.prover.question import Unproved
from exactstab.prover.solver import QUICK, possible

T = TypeVar("T")

_MOST_PATHS = 5000
_MOST_FORKS = 100
_MOST_STEPS = 1_000_000
_NOT_OWN = "it changes or uses up what this call did not make, and so may keep state. Change a copy"
STRAYED = "two runs along one path wrote a formula in different ways"
LOOP_ADVICE = "Write a formula in the counts in place of a loop over each example"

_CURRENT: ContextVar[Route] = ContextVar("route")


class _Decision(NamedTuple):
    asked: Fact
    answer: bool
    forks: bool
    """False where the earlier facts left no choice."""


@dataclass
class Ground:
    """What all paths share."""

    ring: Ring
    given: Sequence[Premise]
    copies: dict[Hashable, Any] = field(default_factory=dict)
    """What was read from outside, with our copy of it."""
    on_fork: str | None = None
    """The refusal, where there must be one path only."""
    grows: bool = False
    """Whether the time of a real run may grow with the counts."""


class Route:
    """One run, along one path."""

    def __init__(self, ground: Ground, script: list[_Decision]) -> None:
        self.ground, self.ring, self._script = ground, ground.ring, script
        self.facts: list[Premise] = []
        self.owned: dict[int, object] = {}
        """By id, what the running callback has made. It may change nothing else."""
        self._answers: dict[Premise, bool] = {}
        self._place = self._steps = 0

    def decide(self, asked: Fact | bool) -> bool:
        if isinstance(asked, bool):
            return asked
        if asked not in self._answers:
            opposite = negation(asked)
            if self._place == len(self._script):
                self._script.append(self._first_answer(asked, opposite))
            decision = self._script[self._place]
            if decision.asked != asked:
                raise Unproved(STRAYED)
            self._place += 1
            self._answers |= {asked: decision.answer, opposite: not decision.answer}
            if decision.forks:
                self.facts.append(asked if decision.answer else opposite)
        return self._answers[asked]

    def _first_answer(self, asked: Fact, opposite: Premise) -> _Decision:
        known = [*self.ground.given, *self.facts]
        sides = ((True, asked, opposite), (False, opposite, asked))
        for answer, side, _ in sides:
            if any(_plainly_implies(premise, side) for premise in known):
                return _Decision(asked, answer, False)
        for answer, _, other in sides:
            if not possible([*known, other], QUICK):
                return _Decision(asked, answer, False)
        if self.ground.on_fork:
            raise Unproved(self.ground.on_fork)
        if len(self.facts) == _MOST_FORKS:
            raise Unproved(f"one path branches over {_MOST_FORKS} times. {LOOP_ADVICE}")
        return _Decision(asked, True, True)

    @property
    def strayed(self) -> bool:
        return self._place < len(self._script)

    def tick(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unproved(f"one path takes over {_MOST_STEPS:,} steps. Try a smaller domain, or shorter loops")


def _plainly_implies(a: Premise, b: Premise) -> bool:
    """Whether the signs of coefficients show it, which spares most learners the solver."""
    if not isinstance(a, Fact) or not isinstance(b, Fact) or a.side not in (">=", ">") or b.side == "==":
        return a == b
    sign, strictly = a.polynomial.ring.evident_sign((b.polynomial - a.polynomial).top)
    return sign > 0 and (strictly or a.side == ">" or b.side == ">=")


def route() -> Route:
    return _CURRENT.get()


def explore(ground: Ground, compute: Callable[[], T]) -> list[tuple[tuple[Premise, ...], T]]:
    """The facts and the result of each path. Every point that meets `given` meets the facts of exactly one."""
    found: list[tuple[tuple[Premise, ...], T]] = []
    script: list[_Decision] = []
    for _ in range(_MOST_PATHS):
        token = _CURRENT.set(here := Route(ground, script))
        try:
            result = compute()
            found.append((tuple(here.facts), result))
        except Unproved:
            if not here.facts or possible([*ground.given, *here.facts]):
                raise
        finally:
            _CURRENT.reset(token)
        if here.strayed:
            raise Unproved(STRAYED)
        while script and not (script[-1].forks and script[-1].answer):
            script.pop()
        if not script:
            return found
        script[-1] = script[-1]._replace(answer=False)
    raise Unproved(f"the code has over {_MOST_PATHS:,} paths. Try a smaller domain")


def rehearse(compute: Callable[[], object]) -> None:
    """Follow a computation from here on each of its paths, only to see that it can be. This path does not part."""
    here = route()
    ground = replace(here.ground, given=[*here.ground.given, *here.facts])
    explore(ground, compute)
    here.ground.grows |= ground.grows


@contextmanager
def callback() -> Iterator[None]:
    """Inside, nothing that exists already may change. So it cannot matter how often, or when, the callback is run."""
    here = route()
    outer, here.owned = here.owned, {}
    try:
        yield
    finally:
        here.owned = outer


def own(made: T) -> T:
    route().owned[id(made)] = made
    return made


def changing(item: T, fault: str = _NOT_OWN) -> T:
    if id(item) not in route().owned:
        raise Unproved(fault)
    return item
