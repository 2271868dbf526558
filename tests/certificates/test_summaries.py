"""A forged certificate is rejected, or its summary shows the truth as plain text."""

import hashlib
import json
from fractions import Fraction

import pytest

import exactstab as es
from tests.checker.learners import document, exit_code
from tests.checker.test_damage import changed, places
from tests.support import PROBLEMS, run

ITEMS = {"parameters", "hypotheses", "domain", "event", "sample", "neighbor", "point"}


@pytest.fixture
def verify(tmp_path):
    def command(certificate, *target):
        (tmp_path / "c.json").write_text(json.dumps(certificate))
        return run("verify", tmp_path / "c.json", *target)

    return command


def test_a_fraction_cannot_be_called_an_integer():
    honest = document("ridge_regression", 3, measures="argument_stability")
    forged = json.loads(json.dumps(honest).replace('{"fraction"', '{"integer"')) | {"parameters": honest["parameters"]}
    forged["values"]["argument_stability"] = "0"
    assert exit_code(forged) == exit_code(forged, "ridge_regression") == 1


def test_cells_take_no_distribution():
    honest = document("histogram_classifier", 3)
    overrides = {"overrides": {"parameters": [], "distribution": True}}
    for lie in overrides, overrides | {"distribution": ["97/100", "1/100", "1/100", "1/100"]}:
        assert exit_code(honest | lie, "histogram_classifier") == 1


def test_claims_cannot_ride_on_a_certificate_of_worst():
    worst = dict(es.worst(m=2, n=6, beta=Fraction(1, 6)).certificate)
    assert (exit_code(worst), exit_code(worst | {"claims": ["beta <= 1/1000"]})) == (0, 1)


@pytest.mark.parametrize("name", ["count_classifier", "histogram_classifier", "fixed_point_sgd"])
def test_no_object_takes_a_key_that_goes_unchecked(name):
    honest = document(name, measures=["gamma_loo", "loss_max", "G", "sqrt(2)"])
    for path, node in [((), honest), *places(honest)]:
        if isinstance(node, dict) and not ITEMS & set(path):
            assert exit_code(changed(honest, (*path, "proved"), "1")) in (1, 2), path


def test_a_terminal_shows_the_whole_claim(verify):
    done = verify(document("count_classifier") | {"claims": ["0 == 0 or\r beta <= 1/1000"]}, "count_classifier")
    assert r"0 == 0 or\r beta <= 1/1000" in done.out


def test_every_parameter_is_shown(verify):
    parameters = {"eps": 100, "inf": 0, "b\u0435ta": 0, "\u03bb": {"fraction": "1/2"}}
    done = verify(
        document("count_classifier") | {"parameters": parameters, "claims": ["beta <= eps", "b\u0435ta == 0"]}
    )
    assert "It holds for eps = 100; inf = 0; b\\u0435ta = 0; \u03bb = 1/2; the uniform distribution" in done.out
    assert "\u0435" not in done.out


@pytest.mark.parametrize("place", ["parameters", "values", "claims", "form", "key"])
def test_no_control_character_reaches_the_terminal(verify, place):
    honest, text = document("count_classifier"), "x\x1b[2K\r\u202eValid."
    lies = {
        "parameters": {"parameters": {text: text}, "overrides": {"parameters": [text], "distribution": False}},
        "values": {"values": {**honest["values"], text: "1"}},
        "claims": {"claims": [text]},
        "form": {"form": text},
        "key": {text: 1},
    }
    done = verify(honest | lies[place])
    assert "Valid." in done.out + done.err
    assert (done.out + done.err).replace("\n", "").isprintable()


def test_a_float_among_the_weights_of_cells_cannot_be_hidden():
    problem = es.partitioned([es.Cell(es.load("majority_vote"), copies=2, weight=0.5)])
    assert (exit_code(document(problem), problem), exit_code(document(problem) | {"floats": False}, problem)) == (0, 1)


def test_the_release_and_the_hash_of_the_file_are_recorded():
    path = PROBLEMS / "mode.py"
    certificate = document(path)
    assert certificate["release"] == es.__version__
    assert certificate["source_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert exit_code(certificate | {"source_sha256": "0" * 64, "release": "0.0"}, path) == 0


def test_a_note_cannot_excuse_a_missing_value():
    forged = document("count_classifier")
    forged["values"]["gamma"], forged["notes"] = None, {"gamma": {"status": "undecided", "reason": ""}}
    del forged["witnesses"]["gamma"]
    assert exit_code(forged) == 1


def test_a_value_that_is_undecided_in_truth_verifies():
    limits, problem = es.Limits(steps=2000), es.load("threshold_erm")
    certificate = document(problem, measures="worst_gap", limits=limits)
    assert certificate["notes"]["worst_gap"]["status"] == "undecided"
    assert exit_code(certificate, problem, limits=limits) == 0


def test_only_the_forms_of_the_format_are_read():
    honest = document("count_classifier", measures=["min(beta < 1, 2)", "max(beta < 1, 1/sqrt(2))"])
    assert exit_code(honest) == 0
    assert exit_code(changed(honest, ("evidence", "losses", 0), {"0": "gamma = 0", "1": "epsilon = 0"})) == 1
    assert exit_code(changed(honest, ("values", "min(beta < 1, 2)"), "1 < 2")) == 2
    assert exit_code(changed(honest, ("values", "P(1/3)"), "1")) == 2
