"""Real noise for the second opinion, from NumPy's generator, and the test of a continuous output against samples."""

from __future__ import annotations

import math
import random
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np

from exactstab.exact.reals import Real
from exactstab.model.continuous import Continuous, Independent, LocationScale, Normal

_nearest = lru_cache(maxsize=256)(float)


def _floats(x: Any) -> Any:
    return _nearest(x) if type(x) is Real else np.asarray(x, dtype=float)[()]


class RealNoise(random.Random):
    """`gauss`, `normalvariate` and `expovariate` are Python's own."""

    @cached_property
    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(128))

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        return super().random() if size is None else self.generator.random(size)

    def getrandbits(self, k: int) -> int:
        """With `random` alone overridden, `random.Random` would make its integers from floats."""
        return super().getrandbits(k)

    def uniform(self, low: Any = 0, high: Any = 1, size: Any = None) -> Any:
        ends = _floats(low), _floats(high)
        return self.generator.uniform(np.minimum(*ends), np.maximum(*ends), size)

    def laplace(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Any:
        return self.generator.laplace(_floats(loc), _floats(scale), size)

    def exponential(self, scale: Any = 1, size: Any = None) -> Any:
        return self.generator.exponential(_floats(scale), size)

    def normal(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Any:
        return self.generator.normal(_floats(loc), _floats(scale), size)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return self.generator.standard_normal(size)

    def standard_exponential(self, size: Any = None, dtype: Any = float) -> Any:
        return self.generator.standard_exponential(size)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self.generator.geometric(_floats(p), size)

    def discrete_laplace(self, r: Any, size: Any = None) -> Any:
        p = 1 - _floats(r)
        return self.generator.geometric(p, size) - self.generator.geometric(p, size)


def _levels(law: LocationScale, values: Any) -> Any:
    """The law's distribution function at each value. These are uniform if the values follow it."""
    x = (np.array(values, dtype=float) - float(law.mean)) / float(law.scale)
    if isinstance(law, Normal):
        return np.array(list(map(NormalDist().cdf, x)))
    return (1 - np.sign(x) * np.expm1(-abs(x))) / 2


def continuous_surprise(output: Continuous, answers: list[Any]) -> float:
    """The largest s of fewer than 2 tests a coordinate, each of which a true output fails with chance 2 exp(-s).

    A coordinate's distribution is tested by the inequality of Dvoretzky, Kiefer and Wolfowitz, and its independence of
    the next by Hoeffding's.
    """
    expected, seen, runs = Independent(output), list(map(Independent, answers)), len(answers)
    if any(vector.shape != expected.shape for vector in seen):
        return math.inf
    levels = []
    for law, values in zip(expected.parts, zip(*(vector.parts for vector in seen), strict=True), strict=True):
        if laws := [x.key for x in values if isinstance(x, LocationScale)]:  # The learner named this law itself.
            if not isinstance(law, LocationScale) or laws != [law.key] * runs:
                return math.inf
        elif isinstance(law, LocationScale):
            levels.append(_levels(law, values))
        elif not np.allclose(np.array(values, dtype=float), float(law)):
            return math.inf
    gaps = [abs(np.sort(u) - np.arange(runs) / runs).max() - 1 / runs for u in levels]
    gaps += [np.mean((u < 1 / 2) == (v < 1 / 2)) - 1 / 2 for u, v in pairwise(levels)]
    return float(2 * runs * max((gap**2 for gap in gaps), default=0))
