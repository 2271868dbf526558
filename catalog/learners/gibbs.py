"""The Gibbs learner, or exponential mechanism: favour the hypotheses that make few errors.

Source: Xu and Raginsky (2017), Theorem 5, via Prove2me. Their (28) gives abs(gap) <= eps/4.

Points and hypotheses are 0..points-1, under the zero-one loss. The weight of h is exp(-eps errors/2), where errors is
its summed loss, not its mean. So epsilon <= eps, ties need no rule, and no points give the uniform law. The default
eps = log(4) makes every probability rational; any other, such as --set eps=1, gives proven enclosures.

Proof: exactstab prove gibbs "epsilon <= eps" --for "eps > 0"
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
    base = es.exp(eps * Fraction(1, 2))

    @es.on_counts
    def learn(counts: Counter[int]) -> es.Law[int]:
        # h errs on all but counts[h] points, and the factor that all weights share cancels.
        return es.Law.weighted({h: base ** counts[h] for h in range(points)})

    return es.Problem(domain=range(points), learner=learn, loss=lambda h, z: h != z)
