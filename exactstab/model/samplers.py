"""Learners that reach their sample only by drawing from it, so that their law depends on the counts alone."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NoReturn, overload

from exactstab.errors import BadValue, InputError
from exactstab.messages import brief
from exactstab.model.declared import as_declared
from exactstab.model.learners import Learner, OnCounts, name_of, takes_rng


class Sampler(OnCounts):
    """`function` takes the counts. A shared seed needs the places too, and runs the learner on the ordered sample."""

    takes_rng: bool
    """Whether the user's own code does."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if arguments and isinstance(arguments[0], Draw):
            raise BadValue(
                f"draw to the learner {self.name}, which takes a sample",
                "To share code between learners, call a plain function of draw, with no es.on_draws on it.",
            )
        if arguments and not isinstance(arguments[0], Mapping):
            arguments = (Counter(arguments[0]), *arguments[1:])
        return super().__call__(*arguments, **options)


def check_draws(k: int, size: int, replace: bool) -> None:
    if k and not size:
        raise InputError("There is no point to draw from an empty sample. Give a larger n.")
    if k > size and not replace:
        raise InputError(f"{k} distinct places cannot be drawn from {size}. Draw fewer, or give a larger n.")


class Draw(ABC):
    """What an `on_draws` learner is given. It does not tell the size of the sample."""

    def __init__(self, size: int) -> None:
        self._size, self._over = size, False

    @overload
    def __call__(self) -> Any: ...
    @overload
    def __call__(self, k: int, replace: bool = True) -> list[Any]: ...
    def __call__(self, k: int | None = None, replace: bool = True) -> Any:
        """A uniform point of the sample, or a list of k. With `replace=False`, those k are at distinct places."""
        if self._over:
            raise BadValue(
                "a call of draw after the learner had returned",
                "Draw before returning, and keep the points in the hypothesis in place of draw.",
            )
        if replace not in (True, False):
            raise BadValue(f"{brief(replace)} as the replace of draw(k, replace)", "Give True or False.")
        if k is None:
            return self(1)[0]
        if isinstance(k, bool) or not hasattr(k, "__index__") or k < 0:
            raise BadValue(f"{brief(k)} as the k of draw(k)", "Give the number of points to draw, 0 or more.")
        check_draws(k := operator.index(k), self._size, replace)
        return self._points(k, replace)

    @abstractmethod
    def _points(self, k: int, replace: bool) -> list[Any]: ...

    def __len__(self) -> NoReturn:
        raise BadValue(
            "draw where the sample is meant",
            "For its size, build the learner inside `def problem(n)`. For k points, call draw(k).",
        )

    def __iter__(self) -> NoReturn:
        raise BadValue("draw where the sample is meant", "Call it: draw() is a point, and draw(k) a list of k.")

    def __getitem__(self, place: object) -> NoReturn:
        self.__iter__()

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> Any:
        raise BadValue("a copy of draw, whose draws could not be followed", "Pass draw itself.")

    def __repr__(self) -> str:
        return "draw"


class _FromCounts(Draw):
    def __init__(self, counts: Mapping[Hashable, int], rng: Any) -> None:
        super().__init__(sum(counts.values()))
        self._counts, self._rng = counts, rng

    def _points(self, k: int, replace: bool) -> list[Any]:
        points, left = list(self._counts), list(self._counts.values())
        if replace:
            return list(self._rng.choices(points, left, k=k)) if k else []
        drawn = []
        for _ in range(k):
            (z,) = self._rng.choices(range(len(points)), left)
            left[z] -= 1
            drawn.append(points[z])
        return drawn


class _FromPlaces(Draw):
    def __init__(self, sample: Sequence[Any], rng: Any) -> None:
        super().__init__(len(sample))
        self._sample, self._rng = sample, rng

    def _points(self, k: int, replace: bool) -> list[Any]:
        places = range(self._size)
        chosen = [self._rng.choice(places) for _ in range(k)] if replace else self._rng.sample(places, k)
        return [self._sample[i] for i in chosen]


class OnDraws(Sampler):
    def __init__(self, learn: Callable[..., Any]) -> None:
        self.takes_rng = takes_rng(learn, "learner", ["draw"])
        self.learn = as_declared(learn)
        super().__init__(self._on_counts)
        self.name, self.__doc__ = name_of(learn, "learn"), learn.__doc__

    def given(self, draw: Draw, rng: Any) -> Any:
        try:
            return self.learn(draw, rng=rng) if self.takes_rng else self.learn(draw)
        finally:
            draw._over = True

    def _on_counts(self, counts: Mapping[Hashable, int], rng: Any) -> Any:
        return self.given(_FromCounts(counts, rng), rng)

    def on_places(self, sample: Sequence[Any], rng: Any) -> Any:
        return self.given(_FromPlaces(sample, rng), rng)


def on_draws(learn: Callable[..., Any]) -> OnDraws:
    """Mark a learner `learn(draw)` that sees only the points that it draws from its sample. It may take `rng` too.

    `draw()` is a uniform point of the sample, `draw(k)` a list of k, and `draw(k, replace=False)` the points at k
    distinct places, in random order. Calls are independent. The learner may choose its calls by what it has seen. If
    it cannot draw from n - 1 points, the remove-one measures are undefined.

    One tree of draws, with m**k branches for k draws, serves every dataset. The cost then follows the count vectors.

    >>> on_draws(lambda draw: max(draw(2)))((0, 0, 1))
    Law({0: 4/9, 1: 5/9})
    """
    if isinstance(learn, Learner):
        raise InputError(f"The learner {learn.name} has a form already. Give es.on_draws a plain function of (draw).")
    return OnDraws(learn)
