"""A bug that is planted in the engine gives a false certificate. `verify` rejects it with the bug still in place."""

from fractions import Fraction

import pytest

import exactstab as es
from exactstab.checker.replay import branches
from exactstab.exact import polynomials
from exactstab.exact.reals import Phi
from exactstab.model import online, rng, shifts, states
from tests.checker.learners import document, on_bits


def rejected(monkeypatch, problem, n, measure, *plants):
    """The summary, once the plants have changed the value."""
    honest = document(problem, n, measures=measure)
    assert es.verify(honest, problem).valid
    for plant in plants:
        monkeypatch.setattr(*plant)
    false = document(problem, n, measures=measure)
    assert false["values"][measure] != honest["values"][measure]
    found = es.verify(false, problem)
    assert found.status == "invalid", found.summary
    return found.summary


def without_repeats(items):
    places = [items.index(item) for item in dict.fromkeys(items)]
    return places, [1] * len(places)


def test_in_the_enumeration_of_rng(monkeypatch):
    problem = on_bits(lambda sample, rng: rng.choice(sample))
    assert "not what the certificate lists" in rejected(
        monkeypatch, problem, 3, "beta", (rng, "_tally", without_repeats)
    )


@pytest.mark.parametrize(
    ("engine", "replay", "said"),
    [
        (
            without_repeats,
            lambda self, items: items.index(self.choice(range(2)) if len({*items}) > 1 else items[0]),
            "freq",
        ),
        (lambda items: ([0], [1]), lambda self, items: 0, "an outcome"),
    ],
)
def test_in_both_enumerations_alike(monkeypatch, engine, replay, said):
    monkeypatch.setattr("exactstab.checker.replay.second_opinion._EFFORT", (500, 500, 0))
    problem = on_bits(es.on_counts(lambda counts, rng: rng.choice(sorted(counts.elements()))))
    summary = rejected(monkeypatch, problem, 12, "beta", (rng, "_tally", engine), (branches.Scripted, "_place", replay))
    assert "With a seeded random.Random" in summary
    assert said in summary


@pytest.mark.parametrize(("m", "method"), [(2, "_on_a_segment"), (3, "_by_subdivision")])
def test_in_worst_gap(monkeypatch, m, method):
    def at_the_centre(polynomial, *_):
        point = (Fraction(1, m),) * m
        return point, *[polynomials.value_at(polynomial, point)] * 2

    problem = es.Problem(domain=range(m), learner=max, loss=lambda h, z: h != z)
    assert "worst_gap" in rejected(monkeypatch, problem, 2, "worst_gap", (polynomials, method, at_the_centre))


@pytest.mark.parametrize(
    ("family", "measure", "plant"),
    [
        (es.Normal, "delta(2)", (shifts._NormalShift, "hockey_stick", lambda s, r: 2 * Phi(s.distance / 2) - 1)),
        (es.Normal, "renyi(2)", (shifts._NormalShift, "renyi", lambda s, alpha: alpha * s.distance / 2)),
        (es.Laplace, "dp_ratio", (shifts._LaplaceShift, "largest_ratio", lambda s: es.exp(s.distance / 2))),
    ],
)
def test_in_a_closed_form(monkeypatch, family, measure, plant):
    problem = on_bits(lambda sample: family(sum(sample), 2))
    assert "the table gives" in rejected(monkeypatch, problem, 2, measure, plant)


ADVANCE = online.Online.advance


@pytest.mark.parametrize(
    "plant",
    [
        (states, "identity_key", lambda state: tuple(sorted(state))),
        (online.Online, "advance", lambda self, kept, k, z, t, limits: ADVANCE(self, kept, k, z, t - 1, limits)),
        (online.Online, "first", lambda self, kept: {kept.number((3, 1)): 1}),
    ],
    ids=["states merge too soon", "steps count from 0", "another start"],
)
def test_in_the_walk_over_states(monkeypatch, plant):
    learner = es.online((0, 0), lambda w, z, t: (w[1], w[0] + t * z), lambda w: w[1])
    assert "step" in rejected(monkeypatch, on_bits(learner, lambda h, z: abs(h - z)), 4, "risk", plant)
