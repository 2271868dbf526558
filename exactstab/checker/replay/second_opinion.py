"""Running a learner with a real, seeded generator, which shares no code with either enumeration of `rng`."""

from __future__ import annotations

import math
import operator
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from exactstab.checker.kernel.arithmetic import Invalid
from exactstab.checker.replay.observer import LawSeen, Observer, failure
from exactstab.exact.rationals import is_float
from exactstab.exact.reals import as_number, ratio
from exactstab.model.equality import snapshot
from exactstab.model.law import Law, parts_of
from exactstab.running.callbacks import FAILURES

DATASETS = 4
_FEWEST_RUNS, _MOST_RUNS, _SECONDS = 30, 500, 0.1
_FALSE_ALARM = 1e-12


def _as_floats(weights: Any) -> list[float]:
    given = list(weights)
    if all(map(is_float, given)):
        return given
    exact = [as_number(weight, "a weight") for weight in given]
    largest = max(exact, default=0)
    return [float(ratio(weight, largest or 1)) for weight in exact]


class Seeded(random.Random):
    """Python's own generator. It also takes exact weights and NumPy's arrays, and has `flip` and `draw`."""

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        weights, cum_weights = (None if given is None else _as_floats(given) for given in (weights, cum_weights))
        return super().choices(population, weights, cum_weights=cum_weights, k=k)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        return super().randrange(0, start, step) if stop is None else super().randrange(start, stop, step)

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        items = list(population) if hasattr(population, "tolist") else population
        return super().sample(items, k, counts=None if counts is None or k == 0 else list(map(operator.index, counts)))

    def shuffle(self, x: Any) -> None:
        if isinstance(x, np.ndarray):
            np.random.default_rng(self.getrandbits(64)).shuffle(x)
        else:
            super().shuffle(x)

    def flip(self, p: Any = 0.5) -> bool:
        return self.random() < float(p)

    def draw(self, law: Any) -> Any:
        return snapshot(self.choices(*parts_of(law)[:2])[0])

    def settled(self, answer: Any) -> Any:
        return self.draw(answer) if isinstance(answer, Law) else answer


def _surprise(seen: int, runs: int, p: Any) -> float:
    """By Chernoff's bound, a count this far from runs * p has a probability of at most 2 exp(-surprise)."""
    sides = ((seen, float(p)), (runs - seen, float(1 - p)))
    return sum(count * math.log(count / runs / max(chance, 1e-30)) for count, chance in sides if count)


def second_opinion(observer: Observer, run: Callable[[Seeded], Any], law: LawSeen, call: str) -> None:
    """Raise `Invalid` if seeded runs give an outcome outside the law, or frequencies that it would hardly give."""
    rng, seen, mass, end = Seeded(call), Counter[int](), sum(law.values()), time.process_time() + _SECONDS
    for runs in range(1, _MOST_RUNS + 1):
        try:
            seen[observer.number(rng.settled(run(rng)))] += 1
        except FAILURES as error:
            raise failure(error, f"{call}, with a seeded random.Random,") from error
        if runs >= _FEWEST_RUNS and time.process_time() > end:
            break
    if not seen.keys() <= law.keys():
        raise Invalid(f"With a seeded random.Random, {call} gives an outcome that the certificate does not list.")
    # The bound is shared among the outcomes, the datasets, the tables, and the times at which the runs may stop.
    tests = 2 * len(law) * DATASETS * 1000 * _MOST_RUNS
    if any(_surprise(seen[k], runs, ratio(w, mass)) > math.log(tests / _FALSE_ALARM) for k, w in law.items()):
        raise Invalid(f"With a seeded random.Random, {call} gives frequencies that the listed law would not.")
