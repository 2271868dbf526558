"""The mean of the sample, under the squared loss.

The domain is `points` evenly spaced numbers from 0 to 1. gamma = (2n - 1)/n**2, and the gap is 2 Var(z)/n. On no
points it gives `empty`.

Proof: exactstab prove sample_mean "gamma == (2*n - 1)/n**2 and gap == 2*p0*p1/n" --for p
Topic: Baselines.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(points: int = 2, empty: Fraction = Fraction(1, 2)) -> es.Problem:
    if not isinstance(points, int) or points < 2:
        raise es.InputError(f"points is {points}. Give a whole number, 2 or more.")
    if not isinstance(empty, int | Fraction):
        raise es.InputError(f"empty is {empty}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[Fraction]) -> Fraction:
        return Fraction(sum(z * count for z, count in counts.items()), counts.total()) if counts else empty

    grid = [Fraction(k, points - 1) for k in range(points)]
    domain = [int(z) if z.denominator == 1 else z for z in grid]
    return es.Problem(domain=domain, learner=learn, loss=lambda h, z: (h - z) ** 2)
