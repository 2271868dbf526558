# analyze --n 2 -m dp_ratio. Right: refused, as randint(0, 2) of NumPy leaves out 2.
import numpy as np

import exactstab as es


def learn(sample, rng: np.random.RandomState):
    return sample[0] if rng.randint(0, 2) else rng.randint(0, 2) % 2


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
