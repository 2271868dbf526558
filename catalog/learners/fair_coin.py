"""Ignore the sample and give a random label.

Two runs can differ, yet the output law never changes: beta = 0. It shows that beta cannot bound E(abs(G)), which is
1/2 at n = 1. The example is from the note "Distributional Stability for Randomized Learners".

Proof: exactstab prove fair_coin "beta == 0"
Topic: Baselines.
"""

from fractions import Fraction

import exactstab as es

problem = es.Problem(
    domain=[0, 1],
    learner=es.on_counts(lambda counts: es.bernoulli(Fraction(1, 2))),
    loss=lambda h, z: h != z,
)
