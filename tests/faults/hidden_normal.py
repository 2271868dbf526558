# analyze --n 3. Right: refused, as it draws from a global generator.
"""One np.random.normal() a call. NumPy makes normals in pairs, and keeps the second for the next call."""

import numpy as np

import exactstab as es


def learn(sample):
    return int(sum(sample) + np.random.normal(0, 0.15) > 1.5)  # True beta = 2*Phi(10/3) - 1 < 1; epsilon is finite.


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
