"""New learners from old ones: subsample, post-process, compose and mix.

A result is `on_counts` when all of its inputs are, and otherwise sees the ordered sample. It takes `rng` when one of
its inputs does and hands that on, so the user's limit on branches covers the whole tree.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import lru_cache, partial
from itertools import accumulate, combinations, product
from typing import Any

from exactstab.errors import BadValue, InputError, TooLarge
from exactstab.exact.rationals import Pending
from exactstab.limits import DEFAULT_LIMITS
from exactstab.messages import brief
from exactstab.model.continuous import Continuous, as_output
from exactstab.model.copies import snapshot
from exactstab.model.declared import as_declared
from exactstab.model.law import Law, ReturnedLaw, as_law, from_pairs, parts_of
from exactstab.model.learners import Learner, OnCounts, takes_rng
from exactstab.model.noise.draws import has_drawn_noise
from exactstab.model.rng import Rng
from exactstab.model.shapes import holds

_MOST_SUBSAMPLES = DEFAULT_LIMITS.branches


class _Placed(tuple[Any, ...]):
    """An ordered sample that knows its domain."""

    domain: Sequence[Hashable]
    places: tuple[int, ...]


def _placed(domain: Sequence[Hashable], indices: Iterable[int]) -> _Placed:
    places = tuple(indices)
    sample = _Placed(domain[i] for i in places)
    sample.domain, sample.places = domain, places
    return sample


class _OfMixedForms(Learner):
    """An ordered learner with an `on_counts` part, whose Counter must come in domain order and not in the sample's.

    It always takes `rng`, because only then is its sample sure to be built by `view`.
    """

    @staticmethod
    def view(domain: Sequence[Hashable], indices: Iterable[int]) -> _Placed:
        return _placed(domain, indices)


def _needs_domain(learner: Learner) -> bool:
    return isinstance(learner, OnCounts | _OfMixedForms)


def _combined(
    name: str, parts: Sequence[Learner], body: Callable[[Any, Rng | None], Any], *, random: bool = False
) -> Learner:
    def with_rng(data: Any, rng: Rng) -> Any:
        return body(data, rng)

    def without_rng(data: Any) -> Any:
        return body(data, None)

    with_rng.__name__ = without_rng.__name__ = name
    function = with_rng if random or any(part.random for part in parts) else without_rng
    if all(isinstance(part, OnCounts) for part in parts):
        return OnCounts(function)
    return _OfMixedForms(with_rng) if any(map(_needs_domain, parts)) else Learner(function)


def _learners(name: str, given: Sequence[Callable[..., Any]]) -> list[Learner]:
    if not given:
        raise InputError(f"{name} got no learners. Give each as its own argument: {name}(first, second).")
    return [learner if isinstance(learner, Learner) else Learner(learner) for learner in given]


def _run(learner: Learner, data: Any, rng: Rng | None) -> Any:
    """The answer of one part, on its own copy of the data in the form that it takes."""
    if isinstance(data, Counter):
        view: Any = data.copy()
    elif not _needs_domain(learner):
        view = tuple(data)
    elif isinstance(data, _Placed):
        view = learner.view(data.domain, data.places)
    else:
        raise InputError(
            "A combination of on_counts and ordered learners needs the order of the domain. "
            "Give it to es.Problem or to another combinator, without wrapping it in a function."
        )
    return learner.function(view, rng=rng) if learner.random else learner.function(view)


def _finite(answer: Any) -> Any:
    if isinstance(output := as_output(answer), Continuous):
        raise BadValue("a continuous output inside a combinator", output.cut_hint)
    return answer


def _then(law: Law[Any], step: Callable[[Any], Any], rng: Rng | None) -> Any:
    """Draw from the law, then take the step. A step that may use `rng` is run on one outcome in each branch."""
    return law.then(lambda x: _finite(step(x))) if rng is None else _finite(step(rng.draw(law)))


def _check_subsamples(count: int) -> None:
    if count > _MOST_SUBSAMPLES:
        raise TooLarge(
            f"There are more than {_MOST_SUBSAMPLES:,} subsamples of one dataset. "
            "Use a smaller k or n, or an on_counts learner on few points."
        )


# A learner with `rng` asks for the same law once in every branch, hence the caches.
@lru_cache(maxsize=4)
def _positions(size: int, k: int, replace: bool) -> Law[tuple[int, ...]]:
    """Where in the sample the k draws fall."""
    _check_subsamples(size ** min(k, 64) if replace else math.comb(size, k))
    return Law.uniform(product(range(size), repeat=k) if replace else combinations(range(size), k))


@lru_cache(maxsize=4)
def _shares(counts: tuple[int, ...], k: int, replace: bool) -> Law[tuple[int, ...]]:
    """How many of k draws fall on each point: the multinomial law with replacement, else the hypergeometric."""
    ways = [1] + [0] * k  # By total, the count vectors on the points so far.
    for count in counts:
        below = [0, *accumulate(ways)]
        ways = [below[j + 1] - below[0 if replace else max(0, j - count)] for j in range(k + 1)]
    _check_subsamples(ways[k])
    draws: list[tuple[tuple[int, ...], int, int]] = [((), k, 1)]
    later = sum(counts)
    for count in counts:
        later -= count
        room = k if replace and later else later
        draws = [
            ((*taken, j), left - j, weight * (math.comb(left, j) * count**j if replace else math.comb(count, j)))
            for taken, left, weight in draws
            for j in range(max(0, left - room), (left if replace else min(left, count)) + 1)
        ]
    return from_pairs((taken, weight) for taken, _, weight in draws)


def subsample(learner: Callable[..., Any], k: int, *, replace: bool = False) -> Learner:
    """Run the learner on k points of the sample, chosen uniformly.

    Without replacement the points keep their order, and a sample of fewer than k is an error. With replacement they
    come in the order drawn.

    Without replacement, a `dp_ratio` of r at size k becomes at most 1 + (k/n)(r - 1).

    >>> subsample(max, 2)((0, 0, 1))
    Law({0: 1/3, 1: 2/3})
    """
    (part,) = _learners("subsample", [learner])
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise InputError(f"In subsample, k is {brief(k)}. Give the number of points to draw, 1 or more.")
    k = int(k)
    if k > _MOST_SUBSAMPLES:
        raise TooLarge(f"In subsample, k is {brief(k)}. Up to {_MOST_SUBSAMPLES:,} points can be drawn.")

    def body(data: Any, rng: Rng | None) -> Any:
        size = data.total() if isinstance(data, Counter) else len(data)
        if size < (1 if replace else k):
            raise InputError(f"subsample cannot draw {k} points from {size}. Give a smaller k or a larger n.")

        def on_shares(shares: tuple[int, ...]) -> Any:
            return _run(part, Counter({z: j for z, j in zip(+data, shares, strict=True) if j}), rng)

        def on_positions(positions: tuple[int, ...]) -> Any:
            if isinstance(data, _Placed):
                return _run(part, _placed(data.domain, (data.places[i] for i in positions)), rng)
            return _run(part, tuple(data[i] for i in positions), rng)

        if isinstance(data, Counter):
            return _then(_shares(tuple((+data).values()), k, replace), on_shares, rng)
        return _then(_positions(size, k, replace), on_positions, rng)

    return _combined("subsampled", [part], body)


def postprocess(learner: Callable[..., Any], function: Callable[..., Any]) -> Learner:
    """Release `function(h)` in place of the hypothesis h. The function may return a law, or take `rng`.

    The learner's output cannot be continuous. If the learner is deterministic, the function's may be, as in
    `postprocess(mean, lambda h: Laplace(h, 1))`. `beta` and `dp_ratio` never rise.

    >>> postprocess(Law.uniform, lambda h: h % 2)((1, 2, 3))
    Law({1: 2/3, 0: 1/3})
    """
    (part,) = _learners("postprocess", [learner])
    random = takes_rng(function, "post-processing", ["h"])
    function = as_declared(function)

    def body(data: Any, rng: Rng | None) -> Any:
        answer = _finite(_run(part, data, rng))
        step: Callable[[Any], Any] = partial(function, rng=rng) if random else function
        if not isinstance(answer, Law):
            return step(snapshot(answer))
        return _finite(step(_outcome(answer, rng))) if random and rng is not None else _then(answer, step, None)

    return _combined("postprocessed", [part], body, random=random)


def _outcome(law: Law[Any], rng: Rng) -> Any:
    """Of a law that a part returned."""
    outcomes, _, floats = parts_of(law)
    return rng.draw(ReturnedLaw(law)) if len(outcomes) > 1 or floats else snapshot(outcomes[0])


def compose(*learners: Callable[..., Any]) -> Learner:
    """Run every learner on the same sample, with independent randomness, and release the tuple of hypotheses.

    `dp_ratio` is at most the product of theirs.

    >>> compose(max, Law.uniform)((0, 1))
    Law({(1, 0): 1/2, (1, 1): 1/2})
    """
    parts = _learners("compose", learners)

    def body(data: Any, rng: Rng | None) -> Any:
        answers = (as_output(_run(part, data, rng)) for part in parts)
        laws = [x if isinstance(x, Continuous) or holds([x], Pending) else as_law(x) for x in answers]
        # Drawn noise is read once the whole learner has returned, and its rehearsal must go the same way.
        if rng is not None and (has_drawn_noise(rng) or holds(laws, Pending)):
            return tuple(_outcome(x, rng) if isinstance(x, Law) else x for x in laws)
        return Law.product(*laws)

    return _combined("composed", parts, body)


def mix(*learners: Callable[..., Any], weights: Iterable[Any] | None = None) -> Learner:
    """Run one of the learners, chosen in proportion to `weights` (equal by default). The choice is not released.

    `beta` is at most the weighted mean of theirs.

    >>> mix(min, max, weights=[1, 3])((0, 1))
    Law({0: 1/4, 1: 3/4})
    """
    parts = _learners("mix", learners)
    if weights is None:
        weights = [1] * len(parts)
    given = list(weights) if isinstance(weights, Iterable) and not isinstance(weights, Mapping | Set) else []
    if len(given) != len(parts):
        raise InputError(f"In mix, weights is {brief(weights)}. Give a list of {len(parts)}, one for each learner.")
    try:
        choice = Law.weighted(dict(enumerate(given)))
    except BadValue as error:
        raise error.given_by("The weights of mix") from None

    def body(data: Any, rng: Rng | None) -> Any:
        return _then(choice, lambda i: _run(parts[i], data, rng), rng)

    return _combined("mixed", parts, body)
