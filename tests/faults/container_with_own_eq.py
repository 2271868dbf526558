# analyze --n 2 -m beta. Right: 1.
import exactstab as es


class Model(dict):
    def __init__(self, bias):
        self.bias = bias

    def __eq__(self, other):
        return super().__eq__(other) and self.bias == other.bias


problem = es.Problem(domain=[0, 1], learner=lambda sample: Model(sample[0]), loss=lambda h, z: 0)
