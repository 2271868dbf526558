"""Learners as NumPy's users first write them, with values that were computed independently."""

from fractions import Fraction

import pytest

import exactstab as es
from tests.support import TESTS, run

VALUES = {
    "softmax_gibbs": {"gamma": 0.4205124847200242, "gap": 0.19183671448758782},
    "sgd_least_squares": {"gamma": 0.23732252302863266, "gap": 0.07033046861568931},
    "sgd_logistic": {"gamma": 0.09143288203952182, "gap": 0.028604956128773663},
}


@pytest.mark.parametrize("name", VALUES)
def test_a_draft_runs_unchanged(name):
    values = run("analyze", TESTS / "drafts" / f"{name}.py", "--n", 3, "--floats", "approx", "--json").json
    found = {key: float(Fraction(values["results"][0]["values"][key])) for key in VALUES[name]}
    assert found == pytest.approx(VALUES[name], rel=1e-9)


@pytest.mark.parametrize("name", ["softmax_gibbs", "sgd_logistic"])
def test_a_draft_is_certified_and_replayed(name, folder):
    draft = TESTS / "drafts" / f"{name}.py"
    assert run("certify", draft, "--n", 1, "--floats", "approx", "-o", "c.json").code == 0
    assert run("verify", "c.json", draft, "--floats", "approx").code == 0


def test_the_catalogs_logistic_sgd():
    analysis = es.analyze("logistic_sgd", 3, cross_check=False)
    assert {"gamma": float(analysis.gamma), "gap": float(analysis.gap)} == pytest.approx(VALUES["sgd_logistic"])
    for eta, epochs in ((1, 2), (8, 1)):
        problem = es.load("logistic_sgd", parameters={"eta": eta, "epochs": epochs})
        assert es.analyze(problem, 2, cross_check=False).gamma <= 2 * eta * epochs


def test_rounded_probabilities_give_no_chance_to_an_outcome_of_weight_zero():
    def learn(sample, rng):
        return rng.multinomial(1, [1 / 3, 1 / 3, 1 / 3, 0.0])[3]

    problem = es.Problem(domain=[0], learner=learn, loss=lambda h, z: h, floats="approx")
    certificate = es.certify(problem, 1, measures="loss_max")
    assert certificate["values"]["loss_max"] == "0"
    assert es.verify(certificate, problem).valid


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.choice(2, p=[2 / 3, 1 / 3]),
        lambda rng: rng.binomial(1, 1 / 3),
        lambda rng: rng.multinomial(1, [1 / 3, 2 / 3])[0],
    ],
)
def test_a_rounded_probability_needs_the_switch(draw):
    def risk(floats):
        problem = es.Problem(domain=[0], learner=lambda s, rng: draw(rng), loss=lambda h, z: h, floats=floats)
        return es.analyze(problem, 1).risk

    with pytest.raises(es.InputError, match="--floats approx"):
        risk("exact")
    assert float(risk("approx")) == pytest.approx(1 / 3)
