from fractions import Fraction

import pytest

import exactstab as es
from tests.support import both_engines


def on_bits(learner):
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: 0)


@pytest.mark.parametrize(
    ("learner", "value"),
    [
        (lambda s: es.bernoulli(Fraction(1 + 2 * s[0], 4)), 1 - es.sqrt(3) / 2),
        (lambda s: es.bernoulli(Fraction(sum(s), 2)), 1 - es.sqrt(Fraction(1, 2))),
        (max, 1),
        (len, 0),
        (lambda s: es.Normal(sum(s), 2), 1 - es.exp(Fraction(-1, 32))),
        (lambda s: es.Laplace(sum(s), 1), 1 - Fraction(3, 2) * es.exp(Fraction(-1, 2))),
    ],
)
def test_values_worked_by_hand(learner, value):
    assert [analysis.hellinger for analysis in both_engines(on_bits(learner), 2)] == [value, value]
    certificate = es.certify(on_bits(learner), 2, claims=["hellinger <= beta"])
    assert es.verify(certificate, on_bits(learner)).valid


def test_a_parameter_of_that_name_keeps_its_meaning():
    problem = es.load(lambda hellinger=7: on_bits(max))
    assert es.analyze(problem, 1).measure("hellinger") == 7
    assert es.verify(es.certify(problem, 1, claims=["hellinger == 7"])).valid
