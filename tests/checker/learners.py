"""Learners whose certificates between them use every part of the format."""

import json
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import exactstab as es
from exactstab.measures.registry import MEASURES

EVERY_MEASURE = [name if notion.argument is None else f"{name}(1/2)" for name, notion in MEASURES.items()]
EVERY_MEASURE += ["delta(3/2)", "renyi(2)", "ratio_at(1/10)", "delta(1 + beta)", "P(G >= 1/8)", "beta <= 1/n"]


def on_bits(learner, loss=lambda h, z: h != z, **more):
    return es.Problem(domain=[0, 1], learner=learner, loss=loss, **more)


def _recent(sample):
    return es.Law.weighted({0: 2, 1: 1 + sum(i * z for i, z in enumerate(sample, 1))})


def _threshold(sample):
    return lambda z: z < sum(sample)


@dataclass
class Weight:
    w: Fraction


@es.on_counts
def _gibbs(counts):
    return es.Law.weighted({h: es.exp(Fraction(counts[h], 2)) for h in (0, 1)})


def ordered(scale=Fraction(1, 3)):
    return on_bits(_recent, lambda h, z: scale * (h - 2 * z) ** 2, distribution=[Fraction(1, 3), Fraction(2, 3)])


LEARNERS = {
    "ordered": ordered,
    "counts": es.Problem(
        domain=["a", ("b", 1), Fraction(1, 2)],
        learner=es.on_counts(lambda c: es.Law.weighted({0: 1 + c["a"], 1: 2 + c["b", 1] ** 2})),
        loss=lambda h, z: h * len(str(z)) - (z == "a"),
    ),
    "reals": on_bits(_gibbs, lambda h, z: es.sqrt(2) * (h != z)),
    "normal": on_bits(es.on_counts(lambda c: es.Normal(Fraction(c[1], 2), 1))),
    "laplace": on_bits(lambda s: es.Laplace(sum(s), es.sqrt(2))),
    "cut": on_bits(es.on_counts(lambda c: es.Normal(c[1], 1).cut([1]))),
    "function": on_bits(_threshold, lambda h, z: h(z)),
    "identified": on_bits(_threshold, lambda h, z: h(z), identify=lambda h: (h(0), h(1))),
    "dict": on_bits(lambda s: {z: s.count(z) for z in s}, lambda h, z: h.get(z, 0)),
    "array": on_bits(lambda s: np.array([sum(s), 0.5]), lambda h, z: abs(h[0] - z)),
    "record": on_bits(lambda s: Weight(Fraction(sum(s), 3)), lambda h, z: abs(h.w - z)),
    "fails_on_fewer": on_bits(lambda s: s[1]),
    "one_point": es.Problem(domain=[None], learner=len, loss=lambda h, z: h),
}


def document(problem, n=2, **options):
    """A certificate as it comes back from a file."""
    return json.loads(json.dumps(dict(es.certify(problem, n, **options))))


def exit_code(certificate, problem=None, **options):
    """What the command would give. Any other exception is a crash, and fails the test."""
    try:
        return {"valid": 0, "invalid": 1, "partial": 3}[es.verify(certificate, problem, **options).status]
    except es.ExactstabError as error:
        return error.exit_code
