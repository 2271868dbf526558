"""Tables whose ids outgrow a byte, screens at the edge of float precision, and refusals."""

from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.engine.enumerated.ordered import OrderedSpace
from exactstab.engine.enumerated.tabulation import tabulate
from exactstab.engine.form import Context
from exactstab.running.outputs import Outputs
from tests.support import PROBLEMS, both_engines

MEASURES = ["gamma", "beta", "gap", "Gbar", "gamma_loo", "on_average", "pointwise_stability", "argument_stability"]


def number(sample):
    return int("".join(map(str, sample)), 7)


@pytest.mark.parametrize("laws", [255, 256, 257, 343])
def test_ids_on_both_sides_of_a_byte(laws):
    problem = es.Problem(domain=range(7), learner=lambda s: number(s) % laws, loss=lambda h, z: (h * h + z) % 401)
    engine, reference = both_engines(problem, 3)
    assert [engine.measure(name) for name in MEASURES] == [reference.measure(name) for name in MEASURES]


def test_many_laws_with_their_own_denominators():
    @es.on_counts
    def learn(counts):
        return es.Law.weighted({h: 11 ** counts[h] * 10 ** (5 - counts[h]) + h for h in range(3)})

    ordered = es.Problem(domain=range(3), learner=lambda s: es.bernoulli(Fraction(1, 2 + number(s))), loss=max)
    for problem, n in [(ordered, 6), (es.Problem(domain=range(3), learner=learn, loss=max), 5)]:
        engine, reference = both_engines(problem, n)
        for name in ("gamma", "beta", "gap", "dp_ratio"):
            assert engine.measure(name) == reference.measure(name), name


@settings(max_examples=settings().max_examples // 4)
@given(st.randoms(use_true_random=True), st.lists(st.integers(1, 3), min_size=7, max_size=7))
def test_few_laws_on_many_count_vectors(source, weights):
    """Two laws on 84 count vectors are few enough for `expected_counts` to group the masses."""
    table = {sample: source.randrange(2) for sample in combinations_with_replacement(range(7), 3)}
    problem = es.Problem(
        domain=range(7),
        learner=es.on_counts(lambda counts: table[tuple(counts.elements())]),
        loss=lambda h, z: (h + z) % 3,
        distribution=[Fraction(w, sum(weights)) for w in weights],
    )
    engine, reference = both_engines(problem, 3)
    assert (engine.risk, engine.empirical_risk) == (reference.risk, reference.empirical_risk)


def test_ids_past_two_bytes():
    problem = es.Problem(domain=range(2), learner=lambda s: min(int("".join(map(str, s)), 2), 2**16), loss=max)
    ids = tabulate(Outputs(problem), OrderedSpace(2, 17), Context())
    assert np.array_equal(ids, np.minimum(np.arange(2**17), 2**16))


@pytest.mark.parametrize("seed", range(12))
def test_screens_keep_the_best_among_pairs_that_floats_put_in_another_order(seed):
    """Steps of about 1/10 that differ by 1e-30, so that the rounding of their ends decides their order as floats."""
    chances = [Fraction(1, 13 + seed) + Fraction(k, 10) + Fraction((k * k + seed * k) % 11, 10**30) for k in range(9)]
    learner = es.on_counts(lambda counts: es.bernoulli(chances[counts[1]]))
    a = es.analyze(es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: h), 8, cross_check=False)
    assert a.gamma == a.beta == max(np.diff(chances))


@pytest.mark.parametrize("seed", range(12))
def test_the_ratio_screen_keeps_the_best_among_near_ties(seed):
    chances = [Fraction(3**k, 10**5 + seed) + Fraction((k * k + seed * k) % 11, 10 ** (40 - k)) for k in range(9)]
    learner = es.on_counts(lambda counts: es.bernoulli(chances[counts[1]]))
    a = es.analyze(es.Problem(domain=[0, 1], learner=learner, loss=max), 8, cross_check=False)
    assert a.dp_ratio == max(chances[k + 1] / chances[k] for k in range(8))


def test_the_limit_on_datasets_is_exact_and_needs_no_run():
    calls = []
    problem = es.Problem(domain=[0, 1], learner=lambda s: calls.append(s) or s[0], loss=max)
    with pytest.raises(es.TooLarge, match=r"--max-datasets.*up to n = 4 fit"):
        es.analyze(problem, 5, limits=es.Limits(datasets=31)).measure("gamma")
    assert not calls
    assert es.analyze(problem, 5, limits=es.Limits(datasets=32)).gamma == 1


def test_distinct_outputs_are_refused_from_a_sample():
    calls = []
    problem = es.Problem(domain=range(6), learner=lambda s: calls.append(s) or s, loss=lambda h, z: h.count(z))
    with pytest.raises(es.TooLarge, match="--max-table-mb"):
        es.analyze(problem, 10).measure("gamma")
    assert len(calls) < 20_000


def test_cmi_has_its_own_limit():
    with pytest.raises(es.TooLarge, match="--max-steps"):
        es.analyze(PROBLEMS / "running_mean.py", 8).measure("cmi")
