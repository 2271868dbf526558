"""Stopping a walk of n steps whose size cannot be known before it starts."""

from __future__ import annotations

import math

from exactstab.errors import TooLarge
from exactstab.limits import Limits, what_fits
from exactstab.messages import count_text

# A small walk is never judged by its trend: many grow fast at first, and then fill a finite grid.
_PATIENCE = 400_000


def admit_memory(what: str, size: float, limits: Limits, advice: str) -> None:
    """Refuse to hold `size` bytes at once. One step can be too large, however short the walk."""
    if size > limits.table_bytes:
        raise TooLarge(
            f"{what} would take {count_text(math.ceil(size / 10**6))} MB or more. "
            f"{limits.how_to_raise('table_mb')} {advice}"
        )


class Growth:
    """Told the size of each layer before it is worked on, it refuses a walk that is, or will be, past a limit.

    The forecast is the power of t that fits the later half of the layers so far. An exponential only outgrows it.
    """

    def __init__(self, what: str, n: int, limits: Limits, *, cost: float, memory: float, advice: str) -> None:
        """Each item of a layer costs `cost` runs of a learner, and keeps `memory` bytes."""
        self.what, self.n, self.limits, self.cost, self.memory, self.advice = what, n, limits, cost, memory, advice
        self.sizes: list[int] = []
        self.total = 0

    def add(self, size: int) -> None:
        self.sizes.append(size)
        self.total += size
        t = len(self.sizes)
        degree = 0.0
        if t > 1 and size > self.sizes[-2]:
            degree = max(0.0, math.log(size / max(1, self.sizes[t // 2 - 1])) / math.log(t / (t // 2)))
        patient = self.total * self.cost < _PATIENCE

        def items(n: int) -> float:
            if n <= t or patient:
                return sum(self.sizes[:n]) if n < t else self.total
            return self.total + size * t * math.expm1(min(600, (degree + 1) * math.log(n / t))) / (degree + 1)

        costs = {"datasets": self.cost, "table_mb": self.memory / 10**6}

        def fits(n: int) -> bool:
            most = max(items(n), self._doubling(n))
            return all(most * each <= getattr(self.limits, name) for name, each in costs.items())

        for (name, each), unit in zip(costs.items(), ("runs", "MB"), strict=True):
            if (needed := items(self.n) * each) > getattr(self.limits, name):
                raise TooLarge(
                    f"At step {t:,} of {self.n:,} there are {size:,} {self.what}, and at this growth the walk would "
                    f"take {count_text(math.ceil(needed))} {unit} or more. {self.limits.how_to_raise(name)} "
                    f"{what_fits(fits, self.n)} {self.advice}"
                )

    def _doubling(self, n: int) -> float:
        """The items of n layers, if the layers still grow by a half or more and go on so. Otherwise 0.

        This is too harsh to refuse by, but a size that is said to fit must allow for it.
        """
        t, last = len(self.sizes), self.sizes[-1]
        if n <= t or t < 2 or (ratio := last / max(1, self.sizes[-2])) < 1.5:
            return 0
        return self.total + last * ratio * math.expm1(min(600, (n - t) * math.log(ratio))) / (ratio - 1)
