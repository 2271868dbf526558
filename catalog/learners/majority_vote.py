"""Predict the more frequent of two labels.

On a tie, and on no points, it predicts 1 with probability `tie`: 0 and 1 are the two fixed rules, and 1/2 is a coin.
With a fixed rule gamma = beta = 1 at every n, although the gap falls like 1/sqrt(n).

Proof: exactstab prove majority_vote "gamma == 1 and beta == 1"
Topic: Baselines.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(tie: Fraction = Fraction(0)) -> es.Problem:
    if not isinstance(tie, int | Fraction | es.Real) or not 0 <= tie <= 1:
        raise es.InputError(f"tie is {tie}. Give an exact probability from 0 to 1, such as 1/4.")

    @es.on_counts
    def learn(counts: Counter[int]) -> int | es.Law[int]:
        return es.bernoulli(tie) if counts[0] == counts[1] else int(counts[1] > counts[0])

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
