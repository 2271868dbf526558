"""Empirical risk minimization over thresholds on a line, under the zero-one loss.

A point is (x, y), with x in 0..points-1 and y in {0, 1}. The threshold t in 0..points predicts 1 where x >= t. Among
minimizers `tie` takes the "first" (lowest), the "last" or a "random" one. On no points every threshold is a minimizer.
The gap depends on the tie rule.

Topic: Empirical risk minimization.
"""

from collections import Counter
from itertools import product

import exactstab as es


def problem(points: int = 3, tie: str = "first") -> es.Problem:
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    if tie not in ("first", "last", "random"):
        raise es.InputError(f"tie is {tie!r}. Give first, last or random.")

    def loss(t: int, z: tuple[int, int]) -> bool:
        return (z[0] >= t) != z[1]

    @es.on_counts
    def learn(counts: Counter[tuple[int, int]]) -> int | es.Law[int]:
        errors = [sum(count for z, count in counts.items() if loss(t, z)) for t in range(points + 1)]
        fewest = min(errors)
        best = [t for t, count in enumerate(errors) if count == fewest]
        return es.Law.uniform(best) if tie == "random" else best[0 if tie == "first" else -1]

    return es.Problem(domain=product(range(points), (0, 1)), learner=learn, loss=loss)
