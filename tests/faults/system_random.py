# analyze --n 2 -m dp_ratio. Right: refused, on every run.
import secrets

import exactstab as es

gen = secrets.SystemRandom()


def learn(sample):
    return sample[0] ^ (gen.random() < 1 / 256)


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
