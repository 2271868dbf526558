from fractions import Fraction as F

import exactstab as es


def problem(q=F(1, 4)):
    return es.Problem(domain=[0, 1], learner=lambda S, rng: sum(z ^ rng.binomial(1, q) for z in S))
