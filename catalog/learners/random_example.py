"""Release one point of the sample, chosen uniformly.

The domain is 0..points-1 and the loss is zero-one. beta = 1/n, yet dp_ratio is infinite: it is stable, and gives a
point away. The gap is (1 - collision)/n. On no points it gives `empty`.

Proof: exactstab prove random_example "beta == 1/n and dp_ratio == inf"
Topic: Baselines.
"""

from collections import Counter

import exactstab as es


def problem(points: int = 3, empty: int = 0) -> es.Problem:
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    if empty not in range(points):
        raise es.InputError(f"empty is {empty}. Give a point of the domain, from 0 to {points - 1}.")

    @es.on_counts
    def learn(counts: Counter[int]) -> int | es.Law[int]:
        return es.Law.weighted(counts) if counts else empty

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: h != z)
