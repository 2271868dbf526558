"""The median of the sample, under the absolute loss.

The domain is 0..points-1. Of the two middle points of an even sample, `tie` takes the "low" one, the "high" one or
their "mean". One point can move the median across the domain, so gamma = points - 1 at every n; the mean halves that
at even n. On no points it gives `empty`.

Proof: exactstab prove median "gamma == points - 1"
Topic: Baselines.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(points: int = 3, tie: str = "low", empty: Fraction = Fraction(0)) -> es.Problem:
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    if tie not in ("low", "high", "mean"):
        raise es.InputError(f"tie is {tie!r}. Give low, high or mean.")
    if not isinstance(empty, int | Fraction):
        raise es.InputError(f"empty is {empty}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[int]) -> int | Fraction:
        if not counts:
            return empty
        ordered = sorted(counts.elements())
        low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
        return Fraction(low + high, 2) if tie == "mean" else low if tie == "low" else high

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: abs(h - z))
