# analyze --n 2 -m dp_ratio. Right: 3, with a note that equal hypotheses differ in key order and that `identify` tells
# them apart (which gives inf).
from fractions import Fraction as F

import exactstab as es


def learn(sample, rng):
    seen = {}
    for z in sample:
        seen[z] = 1
    for z in "ab":
        seen.setdefault(z, 0)
    return {z: bit ^ rng.flip(F(1, 4)) for z, bit in seen.items()}  # the first key is the first record


problem = es.Problem(domain="ab", learner=learn, loss=lambda h, z: 1 - h[z])
