"""Report noisy max: add Laplace noise of scale 2/eps to each point's count, and name the largest.

The domain is 0..points-1 and the loss is zero-one. A tie has probability 0, and on no points the noise alone decides.
epsilon <= eps. Compare `noisy_max`, whose noise is an integer. The cost doubles with each of the `points`.

Topic: Privacy mechanisms.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(eps: int | Fraction | es.Real = 1, points: int = 3) -> es.Problem:
    if not isinstance(eps, int | Fraction | es.Real) or eps <= 0:
        raise es.InputError(f"eps is {eps}. Give a positive exact number, such as 1/2 or log(2).")
    if not isinstance(points, int) or points < 1:
        raise es.InputError(f"points is {points}. Give a whole number, 1 or more.")
    scale = Fraction(2) / eps

    @es.on_counts
    def learn(counts: Counter[int], rng: es.Rng) -> int:
        return es.argmax(counts[h] + rng.laplace(0, scale) for h in range(points))

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: h != z)
