# analyze --n 3. Right: the refusal of the float weight.
import exactstab as es


def learn(sample, rng):
    weights = [sample.count(z) / len(sample) for z in (0, 1)]
    try:
        return rng.choices([0, 1], weights)[0]
    except ValueError:  # What random.choices raises when all weights are zero.
        return 0


problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
