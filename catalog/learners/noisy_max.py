"""Report noisy max: add two-sided geometric noise to each point's count, and name the largest.

The domain is 0..points-1 and the loss is zero-one. Each noise is k with probability proportional to
exp(-eps abs(k)/2). Among equal noisy counts `tie` takes the "first" or the "last" point. On no points the noise alone
decides. epsilon <= eps, and the default log(4) keeps the law rational. The cost doubles with each of the `points`.

Topic: Privacy mechanisms.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es

LOG_4 = es.log(4)


def problem(eps: int | Fraction | es.Real = LOG_4, points: int = 3, tie: str = "first") -> es.Problem:
    if not isinstance(eps, int | Fraction | es.Real) or eps <= 0:
        raise es.InputError(f"eps is {eps}. Give a positive exact number, such as 1/2 or log(2).")
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    if tie not in ("first", "last"):
        raise es.InputError(f"tie is {tie!r}. Give first or last.")
    decay = es.exp(eps * Fraction(-1, 2))
    order = range(points) if tie == "first" else range(points)[::-1]

    @es.on_counts
    def learn(counts: Counter[int], rng: es.Rng) -> int:
        return order[es.argmax(counts[h] + rng.discrete_laplace(decay) for h in order)]

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: h != z)
