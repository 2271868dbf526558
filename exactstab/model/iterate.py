"""Learners that take a number of steps, each on a point that is drawn from the sample."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal

from exactstab.errors import BadValue, InputError, TooLarge
from exactstab.limits import FIXED_LIMITS
from exactstab.messages import brief
from exactstab.model.continuous import CUT_HINT, Continuous, as_output
from exactstab.model.law import from_pairs
from exactstab.model.learners import law_of_branches
from exactstab.model.online import Chances, Online
from exactstab.model.samplers import Sampler, check_draws
from exactstab.model.states import States

MERGE_STATES = "Round the state to a grid, or drop from it what `finish` does not need, so that more states merge."


def drawn_mixture() -> BadValue:
    return BadValue("a continuous output that depends on the draws", f"A mixture has no closed form. {CUT_HINT}")


class Iterate(Sampler):
    """An online learner, `online`, that is fed `steps` drawn points."""

    def __init__(self, online: Online, steps: int, shuffled: bool) -> None:
        self.online, self.steps, self.shuffled = online, steps, shuffled
        self.takes_rng = online.random_step or online.random_finish
        super().__init__(self._law)
        self.name = "learn"

    def drawn(self, sample: Sequence[Any], rng: Any) -> Iterator[Any]:
        """The points of one run. A place is drawn just before its step."""
        check_draws(self.steps, len(sample), replace=True)
        left: list[Any] = []
        for _ in range(self.steps):
            left = left if left and self.shuffled else list(sample)
            yield left.pop(rng.randrange(len(left)))

    def finished(self, states: States, number: int) -> Any:
        if self.online.random_finish:
            return law_of_branches(lambda rng: self.online.finish(states.state(number), rng=rng))
        return self.online.finish(states.state(number))

    def _law(self, counts: Mapping[Hashable, int]) -> Any:
        """The output on one dataset. The walk keeps the weights of the states, by the counts that are left to draw."""
        points, whole, states = list(counts), tuple(counts.values()), States(counts)
        check_draws(self.steps, sum(whole), replace=True)
        layer = {whole: self.online.first(states)}
        for t in range(1, self.steps + 1):
            advance = partial(self.online.advance, states, t=t, limits=FIXED_LIMITS)
            layer = self._after(layer, whole, cache(lambda s, z: tuple(advance(s, points[z]).items())))  # noqa: B023
            if states.bytes > FIXED_LIMITS.table_bytes // 10:
                raise TooLarge(f"By step {t:,} there are {len(states):,} states. {MERGE_STATES}")
        law = from_pairs((pair for weights in layer.values() for pair in weights.items()), states.floats)
        answers = {number: self.finished(states, number) for number, _ in law.items()}
        for answer in answers.values():
            if isinstance(as_output(answer), Continuous):
                if len(answers) > 1:
                    raise drawn_mixture()
                return answer
        return law.then(answers.__getitem__)

    def _after(
        self, layer: dict[tuple[int, ...], Chances], whole: tuple[int, ...], advance: Callable[[int, int], Any]
    ) -> dict[tuple[int, ...], Chances]:
        after: dict[tuple[int, ...], Chances] = {}
        for left, weights in layer.items():
            for z, count in enumerate(left):
                if count:
                    rest = (*left[:z], count - 1, *left[z + 1 :]) if self.shuffled else whole
                    into = after.setdefault(rest if any(rest) else whole, {})
                    for number, weight in weights.items():
                        for following, p in advance(number, z):
                            into[following] = into.get(following, 0) + weight * (count * p)
        return after


def _itself(state: Any) -> Any:
    return state


def iterate(
    start: Any,
    step: Callable[..., Any],
    steps: int,
    finish: Callable[..., Any] = _itself,
    order: Literal["sampled", "shuffled"] = "sampled",
) -> Iterate:
    """A learner that begins in `start`, moves by `step(state, z, t)` for t = 1..steps, and gives `finish(state)`.

    Each z is a uniform point of the sample. With `order="shuffled"` it is the next of a random order of the sample,
    which is drawn afresh for each pass. The step, states, laws and `rng` are as for `online`.

    The cost grows with the count vectors, the steps and the states. The last pass may be partial, and each pass after
    the first is walked from every state, which costs more. The step may not overwrite a variable outside it, even as
    scratch space; a cache, a count of calls and a growing log are allowed.

    Like `on_draws`, it is not told n, so remove-one measures make the same draws from n - 1 points. Both are reported
    as the form `counts`, and run in one process with no checkpoint. Under a combinator they lose their shortcuts and
    their shared seed, so post-process inside the learner.

    >>> iterate(0, lambda w, z, t: w + z, steps=2, order="shuffled")((0, 0, 1))
    Law({0: 1/3, 1: 2/3})
    """
    if isinstance(steps, bool) or not hasattr(steps, "__index__") or steps < 0:
        raise InputError(
            f"In iterate, steps is {brief(steps)}. Give a whole number, 0 or more. For one that depends on the size of "
            "the sample, build the learner inside `def problem(n)`."
        )
    if order not in ("sampled", "shuffled"):
        raise InputError(
            f'In iterate, order is {brief(order)}. Give "sampled" or "shuffled". For the sample\'s own, use es.online.'
        )
    return Iterate(Online(start, step, finish), int(steps), order == "shuffled")
