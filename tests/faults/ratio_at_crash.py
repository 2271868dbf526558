# analyze --n 1 -m "ratio_at(1/2)". Right: 1.
import exactstab as es

problem = es.Problem(domain=[0, 1], learner=lambda s: es.Law.weighted({s[0]: 1, 2: es.exp(1)}), loss=lambda h, z: 0)
