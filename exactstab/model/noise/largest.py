"""The place of the largest of k noisy values, in k runs where comparing them one by one takes 2**(k - 1)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from exactstab.model.noise.values import Noisy


def argmax(values: Iterable[Any]) -> int:
    """The first place of the largest value, as `np.argmax` gives it, but in k runs for k noisy values, not 2**(k - 1).

    For that, each must be a number plus a fresh draw, and the draws all Laplace or exponential, or all integers.

    >>> argmax([1, 3, 3])
    1
    """
    items = list(values)
    if not _any_can_win(items):
        return max(range(len(items)), key=items.__getitem__)
    run = items[0].run
    winner = run.case(len(items))
    for place, rival in enumerate(items):
        if place != winner:  # It beats each earlier value, and no later one beats it.
            gap = items[winner] - rival if place < winner else rival - items[winner]
            run.assume(gap.terms, -gap.offset, above=place < winner)
    return int(winner)


def _any_can_win(items: list[Any]) -> bool:
    """Whether each is a number plus a draw of its own, not yet compared, that can be as large as need be."""
    if not items or not all(isinstance(x, Noisy) and len(x.terms) == 1 and x.recipe is None for x in items):
        return False
    run, factors = items[0].run, {i: c for x in items for i, c in x.terms.items()}
    if len(factors) < len(items) or any(x.run is not run or run.is_conditioned(x.terms) for x in items):
        return False
    families, first = {run.variates[i].family for i in factors}, next(iter(factors.values()))
    if families <= {"laplace", "exponential"}:
        return all(c > 0 for c in factors.values())
    return families <= {"discrete_laplace", "geometric"} and first > 0 and all(c == first for c in factors.values())
