# analyze --n 3. Right: gamma = beta = 1/3.
import pandas as pd

import exactstab as es


def learn(sample, rng):
    return int(rng.choice(pd.Series(sample).sort_values()))


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
