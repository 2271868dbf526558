"""True certificates pass, and a certificate passes with a target only if it is true of that target."""

from fractions import Fraction

import pytest
from hypothesis import given, settings

import exactstab as es
from tests.checker.learners import EVERY_MEASURE, LEARNERS, document, exit_code, on_bits, ordered
from tests.strategies import problems
from tests.support import DATA, run

SAMPLES = DATA / "certificates"


@pytest.mark.parametrize("name", LEARNERS)
def test_a_certificate_of_every_measure_verifies(name):
    certificate = document(LEARNERS[name], measures=EVERY_MEASURE)
    for found in (es.verify(certificate), es.verify(certificate, LEARNERS[name])):
        assert found.status == "valid", found.summary


@settings(max_examples=settings().max_examples // 2)
@given(problems(most_datasets=9, hard=False))
def test_certificates_of_generated_learners_verify(case):
    problem, n = case
    measures = [text for text in EVERY_MEASURE if text != "worst_gap" or problem.m == 2]
    found = es.verify(document(problem, n, measures=measures), problem)
    assert found.valid, found.summary


@pytest.mark.parametrize("name", ["counts", "ordered", "reals", "continuous"])
def test_stored_samples_of_format_1_verify(name):
    result = run("verify", SAMPLES / f"{name}.json", SAMPLES / "target.py", "--json")
    assert (result.code, result.json["valid"]) == (0, True)
    assert result.json["replayed"] > 0


def test_no_other_learner_passes():
    for name, problem in LEARNERS.items():
        certificate = document(problem)
        assert [other for other in LEARNERS if exit_code(certificate, LEARNERS[other]) != 1] == [name]


@pytest.mark.parametrize("odd", [(0, 0, 0), (1, 0, 1), (1, 1, 1)])
def test_a_learner_that_differs_on_one_dataset_fails(odd):
    found = es.verify(document(on_bits(max), 3), on_bits(lambda s: 1 - max(s) if s == odd else max(s)))
    assert found.status == "invalid"
    assert str(odd) in found.summary


def test_equal_hypotheses_of_different_types_match_in_any_order():
    def learner(spellings):
        return on_bits(lambda s: spellings[s[0]], lambda h, z: z)

    spellings = [{1: (0, 1)}, {True: (Fraction(0), 1.0)}]
    assert es.verify(document(learner(spellings)), learner(spellings[::-1])).valid


def test_hypotheses_cannot_be_merged_or_split():
    apart, together = on_bits(max, lambda h, z: z), on_bits(lambda s: 0, lambda h, z: z)
    split = document(apart)
    split["evidence"]["hypotheses"] = [0, 0]
    split["witnesses"]["beta"]["event"] = [0]
    assert exit_code(split, together) == exit_code(document(together), apart) == 1


def test_a_real_that_is_only_nearly_the_targets_never_passes():
    root = es.sqrt(2) + es.exp(1)
    near = on_bits(max, lambda h, z: (root - es.exp(-5000) + es.exp(-5001)) * (h != z))
    close = on_bits(max, lambda h, z: es.exp(1 - Fraction(1, 10**2000)) * (h != z))
    assert exit_code(document(near), on_bits(max, lambda h, z: root * (h != z))) in (1, 3)
    assert exit_code(document(close), on_bits(max, lambda h, z: es.exp(1) * (h != z))) in (1, 3)


def test_a_value_cannot_be_hidden_by_dropping_the_smaller_table():
    certificate = document(ordered)
    certificate["values"]["gamma_loo"] = None
    assert (exit_code(certificate), exit_code(certificate, ordered)) == (0, 1)


@pytest.mark.parametrize("sample", [None, 4, 100])
def test_a_value_cannot_be_hidden_by_calling_hypotheses_incomparable(sample):
    certificate = document(ordered)
    certificate["evidence"]["comparable"], certificate["values"]["beta"] = False, None
    del certificate["witnesses"]["beta"]
    assert (exit_code(certificate), exit_code(certificate, ordered, sample=sample)) == (0, 1)


def test_a_float_cannot_be_hidden():
    certificate = document(LEARNERS["array"])
    assert exit_code({**certificate, "floats": False}, LEARNERS["array"]) == 1


def test_settings_are_replayed_and_said():
    problem = es.load(ordered, parameters={"scale": Fraction(1, 7)}, distribution=["1/4", "3/4"])
    certificate = document(problem)
    found = es.verify(certificate, ordered)
    assert found.valid
    assert 'sets scale = 1/7 and its own distribution, ["1/4", "3/4"]' in found.summary
    for hidden in ({"parameters": [], "distribution": True}, {"parameters": ["scale"], "distribution": False}):
        assert exit_code({**certificate, "overrides": hidden}, ordered) == 1


def test_a_parameter_cannot_stand_in_for_a_measure_or_make_a_claim_true():
    certificate = document(ordered, claims="beta <= scale")
    certificate["claims"], certificate["parameters"]["scale"] = ["beta <= scale/100"], 100
    assert (exit_code(certificate), exit_code(certificate, ordered)) == (0, 1)
    certificate["claims"], certificate["parameters"]["beta"] = ["beta == 0"], 0
    assert exit_code(certificate) == 2


def test_a_sampled_replay_is_partial():
    certificate = document(ordered, 4)
    found = es.verify(certificate, ordered, sample=5)
    assert (found.status, found.replayed, bool(found)) == ("partial", 5, False)
    assert exit_code(certificate, ordered, sample=16) == 0
    assert exit_code(certificate, sample=5) == exit_code(certificate, ordered, sample=0) == 2


@pytest.mark.parametrize("name", ["ordered", "counts"])
def test_cmi_past_the_limit_is_partial(name):
    found = es.verify(document(LEARNERS[name], measures="cmi"), limits=es.Limits(steps=10))
    assert found.status == "partial"
    assert "--max-steps" in found.summary


def test_a_false_claim_has_no_certificate():
    with pytest.raises(es.Refuted) as caught:
        es.certify(on_bits(max), 2, claims=["gap <= 1", "beta < 1"])
    assert caught.value.claim == "beta < 1"
    witness = caught.value.witnesses["beta"]
    assert max(witness.sample) != max(witness.neighbor)
