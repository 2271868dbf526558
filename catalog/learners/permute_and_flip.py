"""Permute and flip: visit the points in a random order, and stop at one with a chance that rises with its count.

The domain is 0..points-1 and the loss is zero-one. It stops at h with probability exp(eps (count - largest count)/2),
so at a most frequent point at the latest. The order breaks ties, and no points give the uniform law. epsilon <= eps,
and its empirical risk is at most that of `gibbs`. The default eps = log(4) makes every probability rational.

Proof: exactstab prove permute_and_flip "epsilon <= eps" --set points=2
Topic: Privacy mechanisms.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es

LOG_4 = es.log(4)


def problem(eps: int | Fraction | es.Real = LOG_4, points: int = 3) -> es.Problem:
    if not isinstance(eps, int | Fraction | es.Real) or eps <= 0:
        raise es.InputError(f"eps is {eps}. Give a positive exact number, such as 1/2 or log(2).")
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    decay = es.exp(eps * Fraction(-1, 2))

    @es.on_counts
    def learn(counts: Counter[int], rng: es.Rng) -> int:
        largest, left = max(counts.values(), default=0), list(range(points))
        while True:
            h = left.pop(rng.randrange(len(left)))
            if rng.flip(decay ** (largest - counts[h])):
                return h

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: h != z)
