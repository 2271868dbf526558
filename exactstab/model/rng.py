"""The `rng` that a callback draws from. It follows one path of choices; `branches` walks them all."""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import pairwise, takewhile
from numbers import Integral
from typing import Any, NoReturn, TypeVar, overload

import numpy as np

from exactstab.errors import BadValue, TooLarge, call_strictly
from exactstab.exact.rationals import is_float, is_numpy_bool
from exactstab.exact.reals import Number, sign
from exactstab.limits import Limits
from exactstab.messages import brief, count_text
from exactstab.model.copies import snapshot
from exactstab.model.law import Law, as_probability, as_weight, parts_of, whole
from exactstab.model.noise.answers import settled
from exactstab.model.noise.draws import NoiseMethods
from exactstab.model.noise.forest import Forest
from exactstab.model.numpy_draws import NumpyDraws

T = TypeVar("T")

_PLAIN_SEQUENCES = (list, tuple, deque, str, bytes, bytearray)
"""These very types give the same items by index as by iteration."""
_TALLIED = (*_PLAIN_SEQUENCES, np.ndarray)
_HALF = Fraction(1, 2)
SIDES = range(2)
"""The options of a fork on noise, and of no other."""
_FORCED_PER_SPLIT = 50
"""With the choices that have one option, a path may be so many times the limit on depth."""
_ALTERNATIVES = {
    "getrandbits": "Write rng.randrange(2**k).",
    "capsule": "For np.random.default_rng(rng), declare the learner's parameter as `rng: np.random.Generator`.",
    "gumbel": "The argmax of x plus Gumbel noise of scale b is i with weight es.exp(x[i] / b): use rng.choices.",
    "spawn": "Use rng itself, whose draws are all independent.",
    "seed": "Leave it out: every branch is enumerated, so there is no seed.",
}


@dataclass(slots=True)
class Fork:
    """One choice on the current path: the options with their weights, and which one is being explored."""

    request: object
    options: Sequence[int]
    weights: Sequence[Number] | None
    mass: Number
    splits: int
    """The choices with more than one option, from the root to here."""
    taken: int


class Rng(NoiseMethods, NumpyDraws):
    """The exact counterpart of `random.Random` and of NumPy's `Generator`, with `flip` and `draw` besides.

    Where the two differ it follows Python, unless the callback declares `rng` as NumPy's: by the annotation
    `np.random.Generator`, by a default that is one, or by calling `np.random.default_rng(rng)`. It then has NumPy's
    methods with `spawn`, and keeps `flip`, `draw` and `discrete_laplace`.

    NumPy's methods keep their broadcasting, result types and errors, but `multinomial` rescales floats that sum to 1
    within 1e-9. Noise is no `int` or `float`, and may have irrational parameters. Given `size` or an array, it is an
    array of objects.

    A probability may be a `Fraction` or a `Real`. Python's `choice` gives one of the items, and reads a Series by
    label. NumPy's first makes an array, so a tuple comes back as a row.

    Exact noise gives Python's numbers where a sampler may give NumPy's, and `~True` is -2 in Python but False in NumPy.
    So on comparisons, write `not`, `or` and `int(...)` in place of `~`, `+` and `is True`, and write `int(...)` before
    `str`. A learner is refused if the types are seen to matter, but each branch is tried at only one or two points.
    """

    def __init__(self, limits: Limits, pick: Callable[[int], int] | None = None) -> None:
        self._limits, self._pick = limits, pick
        self._path: list[Fork] = []
        self._depth = 0
        self._floats = self._running = False
        self._noise: Forest | None = None

    def _fork(self, request: object, build: Callable[[], tuple[Sequence[int], Sequence[Number] | None]]) -> int:
        if not self._running:
            raise _too_late()
        if self._depth == len(self._path):
            options, weights = build()
            size = len(options)
            splits = (self._path[-1].splits if self._path else 0) + (size > 1)
            deepest = math.isqrt(self._limits.branches)
            if splits > deepest or self._depth > _FORCED_PER_SPLIT * deepest:
                raise _too_deep(self._depth, self._limits)
            mass: Number = size
            if weights is not None and size > 1:
                mass = sum(weights)
            taken = self._pick(size) if self._pick else 0
            self._path.append(Fork(request, options, weights if size > 1 else None, mass, splits, taken))
        fork = self._path[self._depth]
        if fork.request != request:
            raise _two_ways()
        self._depth += 1
        return fork.options[fork.taken]

    def _noisy_run(self) -> Forest:
        if not self._running:
            raise _too_late()
        if self._noise is None:
            self._noise = Forest(lambda request: self._fork(request, lambda: (SIDES, None)) == 0)
        return self._noise

    def _weighted(self, weights: Sequence[Number]) -> int:
        def build() -> tuple[Sequence[int], Sequence[Number]]:
            options = [i for i, weight in enumerate(weights) if sign(weight)]
            return options, whole(weights[i] for i in options)

        return self._fork(weights, build)

    def _place(self, items: Sequence[Any]) -> int:
        """A uniform place in the sequence. In a plain one, places that hold the very same object are one branch."""
        if type(items) in _TALLIED:
            return self._fork(len(items), lambda: _tally(list(items)))
        size = max(0, -((items.start - items.stop) // items.step)) if isinstance(items, range) else len(items)
        self._check_pool(size)
        return self._fork(size, lambda: (range(size), None))

    @overload
    def choice(self, seq: Sequence[T]) -> T: ...

    @overload
    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any: ...

    def choice(self, *given: Any, **options: Any) -> Any:
        """A sequence alone gives one of its own items, as in Python. Any other call is NumPy's."""
        seq: Any = given[0] if given else options.get("seq")
        if len(given) + len(options) > 1 or not hasattr(seq, "__len__") or getattr(seq, "ndim", 1) == 0:
            return super().choice(*given, **options)
        if not _as_sequence(seq, "choice"):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._place(seq)]

    def choices(
        self,
        population: Sequence[T],
        weights: Sequence[Any] | None = None,
        *,
        cum_weights: Sequence[Any] | None = None,
        k: int = 1,
    ) -> list[T]:
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        _as_sequence(population, "choices")
        source: Any = cum_weights if weights is None else weights
        if isinstance(source, Mapping | Set):
            raise BadValue(
                f"a {type(source).__name__} as the weights of rng.choices",
                "Give them in the order of the population, as in rng.choices(list(counts), list(counts.values())).",
            )
        given = list(source)
        self._floats |= any(map(is_float, given))
        if any(is_float(w) and not math.isfinite(w) for w in (given if cum_weights is None else given[-1:])):
            raise ValueError("Total of weights must be finite")
        exact = [as_weight(weight, "a weight") for weight in given]
        if cum_weights is None:
            _check_sums(given)
        else:
            exact = [as_weight(b - a, "a weight") for a, b in pairwise([0, *exact])]
        if len(exact) != len(population):
            raise ValueError("The number of weights does not match the population")
        if not exact:
            raise IndexError("Cannot choose from an empty sequence")
        if not any(map(sign, exact)):
            raise ValueError("Total of weights must be greater than zero")
        return [population[self._weighted(exact)] for _ in range(k)]

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        values = range(0, start, step) if stop is None else range(start, stop, step)
        if not values:
            raise ValueError(f"empty range for randrange({start}, {stop}, {step})")
        return values[self._place(values)]

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def sample(self, population: Sequence[T], k: int, *, counts: Sequence[int] | None = None) -> list[T]:
        _as_sequence(population, "sample")
        if isinstance(population, range) and k > 0:
            self._check_pool(len(population))
        pool = _listed(population)
        if counts is not None:
            repeats = list(map(operator.index, counts))
            if min(repeats, default=0) < 0:
                raise BadValue(f"the count {min(repeats)} in rng.sample", "It must be 0 or more.")
            pool = [item for item, count in zip(pool, repeats, strict=True) for _ in range(count)]
        if not 0 <= operator.index(k) <= len(pool):
            raise ValueError("Sample larger than population or is negative")
        return [pool.pop(self._place(pool)) for _ in range(k)]

    def _check_pool(self, size: int) -> None:
        if size > self._limits.branches:
            raise too_many_branches(f"has a choice among {count_text(size)} options", self._limits)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        _as_sequence(x, "shuffle")
        if type(x) is np.ndarray or (isinstance(x, np.ndarray) and (axis or x.ndim > 1 or x.dtype.kind == "V")):
            super().shuffle(x, axis)
            return
        if axis:
            raise NotImplementedError("Axis argument is only supported on ndarray objects")
        if getattr(x, "ndim", 1) > 1:
            raise BadValue(
                "a table of rows in rng.shuffle, where random.Random would write some rows over others",
                "Shuffle its places: order = rng.sample(range(len(x)), len(x)), and then x.iloc[order].",
            )
        if type(x) in (list, deque, bytearray):
            for place, item in enumerate(self.sample(list(x), len(x))):
                x[place] = item
            return
        for i in reversed(range(1, len(x))):  # The very swaps of random.Random, whatever they do to this container.
            j = self._place(range(i + 1))
            x[i], x[j] = x[j], x[i]

    def flip(self, p: Any = _HALF) -> bool:
        """True with probability p."""
        if p is _HALF:
            return self._fork(2, lambda: (range(2), None)) == 0
        self._floats |= is_float(p)
        chance = as_probability(p)
        return self._weighted((chance, 1 - chance)) == 0

    def draw(self, law: Law[T]) -> T:
        """An outcome of the law."""
        if not isinstance(law, Law):
            raise BadValue(f"{brief(law)} in rng.draw", "Give a Law. Make a continuous one finite with .cut(points).")
        outcomes, weights, floats = parts_of(law)
        self._floats |= floats
        outcome: T = snapshot(outcomes[self._weighted(weights)])
        return outcome

    def __reduce__(self) -> NoReturn:
        raise BadValue("a copy of rng, whose draws could not be followed", "Pass rng itself.")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        fix = _ALTERNATIVES.get(name, f"Use one of {', '.join(x for x in dir(Rng) if not x.startswith('_'))}.")
        raise BadValue(f"a call of rng.{name}, whose branches cannot be enumerated", fix)

    def _run(self, callback: Callable[[Rng], T]) -> T:
        self._depth, self._running, self._noise, self._noisy = 0, True, None, False
        try:
            answer = call_strictly(callback, self)
            if self._noise:
                answer = settled(answer, self._noise)
                self._floats |= self._noise.floats
        finally:
            self._running = False
            if self._noise:
                self._noise.over = True
        if self._depth != len(self._path):
            raise _two_ways()
        return answer


def run_along(rng: Rng, callback: Callable[[Rng], T]) -> tuple[T, list[Fork], Forest | None, bool]:
    """One run: the answer, the path, what it told of its noise, and whether any run of this `rng` has met a float.

    The path is the rng's own. The next run follows whatever the caller leaves of it.
    """
    return rng._run(callback), rng._path, rng._noise, rng._floats


def _tally(items: list[Any]) -> tuple[list[int], list[int]]:
    """The first place of each distinct object, and how many places hold it."""
    first: dict[int, int] = {}
    weights: dict[int, int] = {}
    for i, item in enumerate(items):
        place = first.setdefault(id(item), i)
        weights[place] = weights.get(place, 0) + 1
    return list(weights), list(weights.values())


def _listed(population: Sequence[T]) -> list[T]:
    """`random.sample` iterates over some populations and indexes others, so the two ways must agree."""
    pool = list(population)
    if type(population) not in _PLAIN_SEQUENCES and (
        hasattr(population, "columns")
        or len(pool) != len(population)
        or (isinstance(population, list | tuple | deque) and any(population[i] is not x for i, x in enumerate(pool)))
    ):
        raise BadValue(
            f"a {type(population).__name__} in rng.sample, whose items are not those at its places",
            "Give a list of the items, or draw places with rng.sample(range(len(population)), k).",
        )
    return pool


def _check_sums(weights: list[Any]) -> None:
    """`random.choices` adds weights in their own arithmetic. In NumPy's, integers wrap and True + True is True."""
    whole_numbers = list(takewhile(lambda weight: isinstance(weight, Integral) or is_numpy_bool(weight), weights))
    if any(type(weight).__module__ == "numpy" for weight in whole_numbers):
        with np.errstate(over="ignore"):
            own = reduce(operator.add, whole_numbers)
        if int(own) != sum(map(int, whole_numbers)):
            raise BadValue(
                f"weights in rng.choices that random.Random would add up to {brief(own)}, as NumPy does",
                "Give Python's integers, as in [int(w) for w in weights].",
            )


def _as_sequence(items: Any, method: str) -> bool:
    """Whether the sequence has any item. A set or a mapping has no places to draw from."""
    if isinstance(items, Mapping | Set):
        refusal = BadValue(
            f"a {type(items).__name__} in rng.{method}",
            "Give a sequence: list(counts.elements()) repeats each point by its count, and sorted(...) has it once.",
        )
        # Where random.Random raises too, the learner may catch it.
        raise TypeError(str(refusal)) if method == "sample" or (items and isinstance(items, Set)) else refusal
    return bool(items) if isinstance(items, range) else len(items) > 0


def _too_late() -> BadValue:
    return BadValue(
        "a draw from rng after the learner had returned",
        "Draw before returning, and keep the outcome in the hypothesis in place of rng.",
    )


def _two_ways() -> BadValue:
    return BadValue(
        "different rng calls after the same choices", "Draw only from rng, and keep no state between calls."
    )


def too_many_branches(what: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"The tree of random choices {what}. {limits.how_to_raise('branches')} "
        "Or return an es.Law built with .then(...), which merges equal outcomes at each step."
    )


def _too_deep(depth: int, limits: Limits) -> TooLarge:
    return TooLarge(
        f"The tree of random choices is over {depth:,} choices deep, and may have no end. Bound the loop, or return "
        f"its law in closed form as an es.Law. The depth may be the square root of the limit on branches. "
        f"{limits.how_to_raise('branches')}"
    )
