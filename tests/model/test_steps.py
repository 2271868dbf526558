"""A step may leave out t, and one that has a place for it is given it."""

import functools
import operator
import random
from fractions import Fraction

import numpy as np
import pytest

import exactstab as es


def noisy(w, z, rng):
    return min(2, w + z) if rng.flip(Fraction(2, 3)) else 0


def declared(w, z, rng: np.random.Generator):
    assert isinstance(rng, np.random.Generator)
    return (w + z * int(rng.integers(1, 3))) % 3


def noisy_with_t(w, z, t, rng):
    return noisy(w, z, rng)


def declared_with_t(w, z, t, rng: np.random.Generator):
    return declared(w, z, rng)


def problem_of(learner):
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: abs(h - z))


FORMS = [es.online, functools.partial(es.iterate, steps=2)]
TWINS = [
    (lambda w, z: (2 * w + z) % 3, lambda w, z, t: (2 * w + z) % 3),
    (lambda w, z, *, cap=2: min(cap, w + z), lambda w, z, t: min(2, w + z)),
    (operator.add, lambda w, z, t: w + z),
    (noisy, noisy_with_t),
    (declared, declared_with_t),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("step", "twin"), TWINS)
def test_a_step_without_t_is_measured_certified_and_replayed_as_its_twin(form, step, twin):
    measures = ["gamma", "beta", "gap", "shared_gamma"]
    problem, expected = problem_of(form(0, step)), es.analyze(problem_of(form(0, twin)), 2, engine="graph")
    assert list(map(es.analyze(problem, 2).measure, measures)) == list(map(expected.measure, measures))
    certificate = es.certify(problem, 2, measures=measures)
    assert es.verify(certificate, problem)
    assert not es.verify(certificate, problem_of(form(0, lambda w, z: 1 - z)))


@pytest.mark.parametrize("step", [lambda w, z, t=0: w + t, lambda *a: a[0] + a[2], lambda w, z, *t: w + t[0]])
def test_a_step_with_a_place_for_t_is_given_it(step):
    assert es.online(0, step)((0, 0, 0)) == 6


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rate", [0.5, np.float32(0.5), Fraction(1, 2), es.sqrt(2), True, "hinge", (1, 2), abs])
def test_an_option_in_the_place_of_t_is_refused(form, rate):
    with pytest.raises(es.InputError, match=r"step\(state, z, \*, lr=\.\.\.\)"):
        form(0, lambda w, z, lr=rate: w - lr * (w - z))


@pytest.mark.parametrize("form", FORMS)
def test_an_option_elsewhere_keeps_its_default(form):
    def step(w, z, lr=Fraction(1, 2)):
        return w - lr * (w - z)

    for mended in (
        functools.partial(step, lr=Fraction(1, 2)),
        lambda w, z, *, lr=Fraction(1, 2): step(w, z, lr),
        lambda w, z, t=1.0, lr=Fraction(1, 2): step(w, z, lr),
    ):
        assert es.analyze(problem_of(form(0, mended)), 2).gap == Fraction(3, 16)


def test_a_checkpoint_follows_the_code_of_a_step_without_t(tmp_path):
    def value(step):
        return es.analyze(problem_of(es.online(0, step)), 3, checkpoint=tmp_path, jobs=2).hypothesis_stability

    def saved():
        return sorted(tmp_path.glob("*/*.shard"))

    assert value(operator.or_) == Fraction(1, 8)
    before = saved()
    assert (value(operator.or_), saved()) == (Fraction(1, 8), before)
    assert before
    assert value(lambda w, z: 0) == 0


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda w, z: 1 // z, r"step\(0, 0\) raised ZeroDivisionError"),
        (lambda w, z: z if random.random() < 0.999 else w, "global random generator"),
        (lambda w, z, *, calls=iter(range(10**6)): next(calls) % 3, "two ways|keep"),  # noqa: B008
        (lambda w: w, r"cannot be called with \(state, z\)"),
        (lambda w, z, t, rate: w, r"cannot be called with \(state, z, t\)"),
    ],
)
def test_a_bad_step_is_refused_with_the_arguments_that_it_takes(form, step, message):
    with pytest.raises(es.InputError, match=message):
        _ = es.analyze(problem_of(form(0, step)), 3).gamma
