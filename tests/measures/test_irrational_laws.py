"""Enclosures may only rule out pairs and outcomes that do not matter, also among ties and near ties."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.exact.reals import largest_quotients, ratio, surely_below

MEASURES = ["beta", "dp_ratio", "delta(9/8)", "delta(exp(1/3))", "delta_loo(1)", "dp_ratio_loo"]
HAIR = es.exp(-200)
SMALL = [es.exp(-2), es.exp(-2) + HAIR, es.exp(-3) + Fraction(1, 9), es.exp(-1) / 2 - es.exp(-4), Fraction(1, 4), 0]


@st.composite
def learners(draw):
    """Few weights in many orders. The last outcome takes the rest of 1, or the weights are divided by their sum."""
    pool = draw(st.lists(st.sampled_from(SMALL), min_size=2, max_size=3))
    normalized = draw(st.booleans())

    def law():
        weights = [draw(st.sampled_from(pool)) for _ in range(2)]
        return es.Law.weighted(dict(enumerate([*weights, 1 - sum(weights) if normalized else 1])))

    table = {key: law() for key in [(0,), (1,), (0, 0), (0, 1), (1, 0), (1, 1)]}
    return table.__getitem__


@settings(max_examples=8)
@given(learners())
def test_the_engine_the_reference_and_the_checker_agree(learner):
    problem = es.Problem(domain=[0, 1], learner=lambda sample: learner(sample))
    table, graph = es.analyze(problem, 2, cross_check=False), es.analyze(problem, 2, engine="graph")
    assert [table.measure(text) for text in MEASURES] == [graph.measure(text) for text in MEASURES]
    assert es.verify(es.certify(problem, 2, measures=MEASURES))


@pytest.mark.parametrize("place", range(3))
def test_a_difference_below_the_first_enclosure_decides(place):
    def learn(sample):
        p = es.exp(-1) + (HAIR if sample[0] == place + 1 else 0) if sample[0] else es.exp(-2)
        return es.Law({0: p, 1: es.exp(-1) if sample[0] else es.exp(-2), 2: 1 - p - es.exp(-1 if sample[0] else -2)})

    problem = es.Problem(domain=range(4), learner=learn)
    claims = ["beta == 2*exp(-1) - 2*exp(-2) + exp(-200)", "dp_ratio == (1 - 2*exp(-2))/(1 - 2*exp(-1) - exp(-200))"]
    assert es.verify(es.certify(problem, 1, claims=claims))


def test_enclosures_keep_what_they_cannot_tell_apart():
    e = es.exp(1)
    assert (surely_below(e, 3), surely_below(e, e + HAIR), surely_below(3, e)) == (True, False, False)
    assert largest_quotients([(e + HAIR, 1), (1, e), (e * e, e), (1, 1)]) == [0, 2]
    lost = es.sqrt(1 + HAIR) - 1
    assert largest_quotients([(1, 1), (e, 1), (1, lost)]) == [1, 2]


def test_a_long_sum_divides_its_multiple():
    long = sum(k * es.exp(Fraction(k, 7)) for k in range(1, 30))
    assert (repr(ratio(long * es.exp(1) / 3, long)), ratio(2 * long, long)) == ("1/3*exp(1)", 2)
