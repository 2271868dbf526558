"""Predict 1 with probability k/n, where k of the n points are ones.

gamma = beta = 1/n, and the gap is 2p(1 - p)/n when P(1) = p. The example is from the note "Distributional Stability
for Randomized Learners". On no points, which remove-one measures reach at n = 1, it predicts 1 with
probability `empty`.

Proof: exactstab prove count_classifier "gamma == 1/n and beta == 1/n and gap == 2*p0*p1/n" --for p
Topic: Baselines.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(empty: Fraction = Fraction(1, 2)) -> es.Problem:
    if not isinstance(empty, int | Fraction | es.Real) or not 0 <= empty <= 1:
        raise es.InputError(f"empty is {empty}. Give an exact probability from 0 to 1, such as 1/4.")

    @es.on_counts
    def learn(counts: Counter[int]) -> es.Law[int]:
        return es.bernoulli(Fraction(counts[1], counts.total()) if counts else empty)

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
