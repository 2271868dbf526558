"""Stand-ins for `es.iterate` and `es.on_draws`. Each is followed as a learner of the counts.

Draws at distinct places have falling factorials of the counts as their chances. Such a product is 0 as soon as a point
is used up, so the paths need not part on that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from exactstab.model.iterate import Iterate, iterate
from exactstab.model.learners import takes_rng
from exactstab.prover.question import Unproved
from exactstab.prover.tracing.containers import Lookup, snapshot
from exactstab.prover.tracing.laws import Dice, Lottery, mixed, output_of
from exactstab.prover.tracing.numbers import Traced, exact, require
from exactstab.prover.tracing.paths import own
from exactstab.prover.tracing.problems import CountsModel, OnlineModel, online_model
from exactstab.prover.tracing.stand_ins import Routine

_Taken = tuple[int, ...]
"""For each point, how many of its places may not be drawn again."""


class SamplerModel(CountsModel):
    """The user's code may not call it, since a mapping of its own need not hold counts."""

    described = "a learner that draws from its sample"

    def __call__(self, counts: Any, /, **options: Any) -> Any:
        self.refuse()


def _draw_one(counts: Sequence[Any], taken: _Taken, rng: Dice) -> tuple[int, _Taken]:
    left = [exact(count - k, "a count") for count, k in zip(counts, taken, strict=True)]
    size = sum(left)
    require(size > 0, "the sample may have too few points to draw")
    i = rng.pick([(i, count / size) for i, count in enumerate(left)])
    return i, (*taken[:i], taken[i] + 1, *taken[i + 1 :])


def _fixed(number: Any, what: str) -> None:
    if isinstance(number, Traced):
        raise Unproved(f"the number of {what} depends on n or a freed parameter. Give a fixed one")


def draws_model(learn: Any, random: bool) -> SamplerModel:
    def run(given: Lookup, rng: Dice) -> Any:
        points, counts = zip(*given.weights(), strict=True)
        fresh = (0,) * len(points)

        def draw(k: Any = None, replace: Any = True) -> Any:
            _fixed(k, "draws")
            if type(replace) is not bool or not (k is None or (type(k) is int and k >= 0)):
                raise TypeError
            drawn, taken = [], fresh
            for _ in range(1 if k is None else k):
                i, taken = _draw_one(counts, fresh if replace else taken, rng)
                drawn.append(points[i])
            return drawn[0] if k is None else own(drawn)

        return learn(Routine(draw), **({"rng": rng} if random else {}))

    return SamplerModel(run, True)


def on_draws(learn: Any) -> SamplerModel:
    if isinstance(learn, CountsModel | OnlineModel):
        raise TypeError
    return draws_model(learn, takes_rng(learn, "learner", ["draw"]))


def iterate_model(learner: Iterate, read: Callable[[Any], Any]) -> SamplerModel:
    online = online_model(learner.online, read)

    def run(given: Lookup) -> Lottery:
        points, counts = zip(*given.weights(), strict=True)
        fresh = (0,) * len(points)

        def advance(t: int, taken: _Taken, state: Any, rng: Dice) -> Lottery:
            i, taken = _draw_one(counts, fresh if sum(taken) == sum(counts) else taken, rng)
            options = {"rng": rng} if online.random_step else {}
            answer = online.step(state, points[i], *[t] * (not online.timeless), **options)
            return mixed([(answer, 1)]).map(lambda after: (taken if learner.shuffled else fresh, after))

        def then(law: Lottery, function: Callable[..., Any], random: bool) -> Lottery:
            return law.then(lambda place: output_of(function, partial(snapshot, place), random))

        law = mixed([(online.start, 1)]).map(lambda state: (fresh, state))
        for t in range(1, learner.steps + 1):
            law = then(law, partial(advance, t), True)
        return then(law.map(lambda place: place[1:]), online.finish, online.random_finish)

    return SamplerModel(run, False)


def on_iterations(start: Any, step: Any, steps: Any, *others: Any, **options: Any) -> SamplerModel:
    """`es.iterate`. The real one only reads the signatures of the functions that it is given."""
    _fixed(steps, "steps")
    return iterate_model(iterate(start, step, steps, *others, **options), lambda part: part)
