from collections import Counter
from fractions import Fraction as F
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstab as es
from exactstab.model.learners import Learner
from exactstab.running.outputs import Outputs
from tests.strategies import laws, problems
from tests.support import both_engines

DOMAIN = "cab"  # Not sorted, so that domain order differs from every other order.
SAMPLES = ["bac", "aab", "bcb"]


def problem_of(learner, domain=DOMAIN):
    return es.Problem(domain=domain, learner=learner, loss=lambda h, z: h != z)


def law_of(learner, sample):
    outputs = Outputs(problem_of(learner))
    return {h.shown: p for p, h in outputs.describe(outputs.run([DOMAIN.index(z) for z in sample])).values()}


def merged(pairs):
    law = Counter()
    for h, p in pairs:
        law[h] += p
    return dict(law)


def uniform(items):
    return merged((item, F(1, len(items))) for item in items)


class OtherForm(Learner):
    form = "other"


# Each form, with its law written out on the ordered sample.
FORMS = {
    "plain": ("".join, lambda s: {"".join(s): 1}),
    "law": (lambda s: es.Law.uniform([s[0], s[-1], "x"]), lambda s: uniform([s[0], s[-1], "x"])),
    "rng": (lambda s, rng: rng.choice([*s, s[0]]), lambda s: uniform([*s, s[0]])),
    "counts": (es.on_counts(lambda c: "".join(c.elements())), lambda s: {"".join(sorted(s, key=DOMAIN.index)): 1}),
    "counts law": (es.on_counts(es.Law.weighted), uniform),
    "counts rng": (es.on_counts(lambda c, rng: rng.choice(list(c.elements()))), uniform),
}
each_form = pytest.mark.parametrize("form", FORMS)
each_pair = pytest.mark.parametrize(("first", "second"), list(product(FORMS, repeat=2)))


def form_of(*names):
    return "counts" if all(name.startswith("counts") for name in names) else "ordered"


@each_form
@pytest.mark.parametrize(("k", "replace"), [(1, False), (2, False), (3, False), (2, True), (4, True)])
def test_subsample(form, k, replace):
    learner, law = FORMS[form]
    combined = es.subsample(learner, k, replace=replace)
    assert combined.form == form_of(form)
    for sample in SAMPLES:
        bags = list(product(sample, repeat=k) if replace else combinations(sample, k))
        assert law_of(combined, sample) == merged((h, F(p, len(bags))) for bag in bags for h, p in law(bag).items())


@each_form
def test_postprocess(form):
    learner, law = FORMS[form]
    for sample in SAMPLES:
        assert law_of(es.postprocess(learner, max), sample) == merged((max(h), p) for h, p in law(sample).items())
        erased = merged((x, F(p, 2)) for h, p in law(sample).items() for x in (h, None))
        for function in (lambda h: es.Law.uniform([h, None]), lambda h, rng: h if rng.flip() else None):
            assert law_of(es.postprocess(learner, function), sample) == erased
            assert es.postprocess(learner, function).form == form_of(form)


@each_pair
def test_compose_and_mix(first, second):
    (a, law_a), (b, law_b) = FORMS[first], FORMS[second]
    composed, mixed = es.compose(a, b), es.mix(a, b, weights=[1, 2])
    assert composed.form == mixed.form == form_of(first, second)
    for sample in SAMPLES:
        left, right = law_a(sample).items(), law_b(sample).items()
        assert law_of(composed, sample) == {(g, h): p * q for g, p in left for h, q in right}
        assert law_of(mixed, sample) == merged([(h, F(p, 3)) for h, p in left] + [(h, F(2 * p, 3)) for h, p in right])


def test_a_counts_part_sees_domain_order_through_nesting_in_both_engines():
    first_key = es.on_counts(lambda counts: next(iter(counts)))
    nested = es.subsample(es.postprocess(es.compose(first_key, lambda s: s[0]), lambda pair: pair[0]), 2)
    assert law_of(nested, "bac") == {"a": F(1, 3), "c": F(2, 3)}
    expected = es.analyze(problem_of(es.subsample(first_key, 2)), 3)
    for a in both_engines(problem_of(nested), 3):
        assert (a.beta, a.gamma_loo, a.G) == (expected.beta, expected.gamma_loo, expected.G)
    with pytest.raises(es.InputError, match="needs the order of the domain"):
        _ = es.analyze(problem_of(lambda sample, rng: nested(sample, rng)), 3).beta


def test_another_form_is_run_on_the_ordered_sample():
    combined = es.compose(OtherForm("".join), FORMS["counts"][0])
    assert (combined.form, law_of(combined, "bac")) == ("ordered", {("bac", "cab"): 1})


def test_parts_cannot_damage_what_they_share():
    kept = [1]
    assert law_of(es.compose(es.on_counts(lambda c: c.clear()), es.on_counts(len)), "bac") == {(None, 3): 1}
    assert law_of(es.postprocess(lambda sample: kept, lambda h: h.pop()), "bac") == {1: 1}
    assert kept == [1]


def test_output_noise_on_a_deterministic_learner():
    noisy = es.postprocess(es.load("sample_mean").learner, lambda mean: es.Laplace(mean, 1))
    assert es.analyze(problem_of(noisy, [0, 1]), 4).epsilon == F(1, 4)


@given(problems(hard=False), st.lists(laws(3) | st.integers(0, 2), min_size=4, max_size=4))
def test_postprocessing_never_raises_beta_or_dp_ratio(case, channel):
    problem, n = case
    before = es.analyze(problem, n)
    after, graph = both_engines(problem_of(es.postprocess(problem.learner, channel.__getitem__), problem.domain), n)
    assert after.beta == graph.beta <= before.beta
    assert after.dp_ratio == graph.dp_ratio <= before.dp_ratio


@given(problems(hard=False, most_datasets=9), st.integers(0, 2))
def test_subsampling_amplifies(case, more):
    problem, k = case
    before, share = es.analyze(problem, k), F(k, k + more)
    after = es.analyze(problem_of(es.subsample(problem.learner, k), problem.domain), k + more)
    assert after.beta <= share * before.beta
    assert after.dp_ratio <= 1 + share * (before.dp_ratio - 1)


@given(problems(hard=False, most_datasets=9))
def test_two_runs_square_the_ratio_and_a_constant_dilutes_beta(case):
    problem, n = case
    learner, one = problem.learner, es.analyze(problem, n)
    assert es.analyze(problem_of(es.compose(learner, learner), problem.domain), n).dp_ratio == one.dp_ratio**2
    assert es.analyze(problem_of(es.mix(learner, lambda sample: 0), problem.domain), n).beta == one.beta / 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: es.subsample(max, 0), "k is 0"),
        (lambda: es.subsample(max, F(1, 2)), "number of points"),
        (lambda: es.subsample(max, 4), "cannot draw 4 points from 3"),
        (es.compose, "no learners"),
        (lambda: es.compose([min, max]), "Give a function"),
        (lambda: es.postprocess(max, 3), "Give a function"),
        (lambda: es.mix(min, max, weights=[1]), "one for each learner"),
        (lambda: es.mix(min, max, weights={0: 1, 1: 2}), "one for each learner"),
        (lambda: es.mix(min, max, weights=[1, -1]), "negative"),
        (lambda: es.mix(min, max, weights=[0, 0]), "positive weight"),
        (lambda: es.mix(min, max, weights=[0.1, 0.9]), "float"),
        (lambda: es.subsample(lambda sample: es.Normal(0, 1), 2), r"\.cut"),
        (lambda: es.postprocess(lambda sample: es.Normal(0, 1), abs), r"\.cut"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(es.InputError, match=message):
        _ = es.analyze(problem_of(build()), 3).beta


def test_too_few_points_after_a_removal_leave_the_measure_undefined():
    with pytest.raises(es.Undefined, match="cannot draw 2 points from 1"):
        _ = es.analyze(problem_of(es.subsample(max, 2)), 2).gamma_loo


def test_too_many_subsamples_are_refused_at_once():
    with pytest.raises(es.TooLarge, match="subsamples"):
        es.subsample(max, 20)(tuple(range(40)))
    with pytest.raises(es.TooLarge, match="subsamples"):
        es.subsample(es.on_counts(max), 20)(Counter(range(40)))
