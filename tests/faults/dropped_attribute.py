# analyze --n 2. Right: refused, as equal hypotheses have different losses. With `identify`, gamma = 1 and gap = 1/4.
from collections import namedtuple

import exactstab as es


class Line(namedtuple("Line", "slope")):
    bias = 0


def learn(sample):
    h = Line(1)
    h.bias = sample[0]
    return h


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: abs(h.bias - z))
