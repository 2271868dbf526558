# analyze --n 1 -m risk. Right: 2.
import math

import exactstab as es

problem = es.Problem(domain=[0], learner=lambda sample: math.ceil(1 + es.exp(-40)), loss=lambda h, z: h)
