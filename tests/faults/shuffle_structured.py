# analyze --n 3. Right: gamma = beta = 1/3.
import numpy as np

import exactstab as es


def learn(sample, rng):
    rows = np.array(list(sample), dtype=[("x", int), ("y", int)])
    rng.shuffle(rows)
    return int(rows["y"][-1])


problem = es.Problem(domain=[(0, 0), (1, 1)], learner=learn, loss=lambda h, z: h != z[1])
