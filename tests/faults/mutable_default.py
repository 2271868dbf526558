# certify --n 4 --claim "epsilon == 0". Right: refused, as it answers in two ways.
import exactstab as es


def learn(sample, seen=set()):  # noqa: B006
    seen.update(sample)
    return frozenset(seen)


problem = es.Problem(domain=range(3), learner=learn, loss=lambda h, z: z not in h)
