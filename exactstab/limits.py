"""How much work a run may take before it is refused."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

from exactstab.errors import InputError

MOST_VALUES = 100_000
"""Of n, or of a parameter, in one request."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each field has a flag of the same name: `datasets` is `--max-datasets`.

    Other work counts towards `datasets` by the time that it takes, in runs of a quick learner: a wide domain, the
    states of an online learner, polynomials, and the pairs and values in the law of a random variable. So does a sum
    of fractions with long, unrelated denominators. Its estimate is good to a factor of about two. One within the
    default can take minutes, which `enclose` may avoid.

    The estimate of memory leaves out your hypothesis objects. One with its own `__eq__` and no `__hash__` is compared
    with every earlier one, which no limit stops, so give it a `__hash__` or the problem an `identify`.

    >>> Limits(datasets=10**9).datasets
    1000000000
    """

    datasets: int = 500_000_000
    """Runs of the learner: the datasets, times the random branches of each."""
    table_mb: int = 4_000
    """Megabytes of tables: ids, laws, losses and exact probabilities."""
    branches: int = 1_000_000
    """Leaves of the tree of `rng` choices on one dataset. Its depth is limited to the square root."""
    edges: int = 2_000_000
    """Edges of a networkx graph. The default engine builds only a small one, for its cross-check."""
    digits: int = 2_000_000
    """Digits of a number that an expression makes, and its characters. A measure's value may be of any length."""
    steps: int = 20_000_000
    """Exact steps of `cmi`, `worst_gap`, `worst` and own measures, whose cost the number of datasets does not tell.

    `cmi` takes (m(m + 1))**n on ordered datasets. `worst_gap` counts as it runs, and is undecided when they run out.
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not int or value < 1:
                raise InputError(f"The limit {field.name} is {value!r}. Give a whole number, 1 or more.")

    @property
    def table_bytes(self) -> int:
        return self.table_mb * 10**6

    def how_to_raise(self, name: str) -> str:
        """The sentence that ends a refusal."""
        flag = "--max-" + name.replace("_", "-")
        return f"The limit is {getattr(self, name):,}; raise it with {flag}, or Limits({name}=...) in Python."


class FixedLimits(Limits):
    """For work that no option reaches: a learner that is called directly, or a number in a table or a parameter."""

    def how_to_raise(self, name: str) -> str:
        return f"The limit is {getattr(self, name):,}, and is fixed here: ask for less."


DEFAULT_LIMITS, FIXED_LIMITS = Limits(), FixedLimits()


def largest_fitting(fits: Callable[[int], bool], below: int) -> int:
    """The largest n < below for which the monotone `fits` holds, or 0."""
    low, high = 0, 1
    while high < below and fits(high):
        low, high = high, 2 * high
    high = min(high, below)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def what_fits(fits: Callable[[int], bool], below: int) -> str:
    n = largest_fitting(fits, below)
    return f"Sizes up to n = {n:,} fit." if n else "No size fits."
