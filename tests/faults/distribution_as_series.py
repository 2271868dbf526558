# analyze --n 1 -m risk. Right: 3/4.
import pandas as pd

import exactstab as es

p = pd.Series([1, 1, 1, 0]).value_counts(normalize=True)  # {1: 0.75, 0: 0.25}
problem = es.Problem(domain=[0, 1], learner=lambda sample: 0, loss=lambda h, z: h != z, distribution=p)
