"""Certificates of `worst`: the stored samples of format 1, whole and damaged."""

import json
import subprocess
import sys
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from tests.support import DATA, run

SAMPLES = DATA / "certificates" / "worst"
GAPS = ["gamma", "beta", "dp_ratio"]
TAILS = ["tail_ordered", "tail_counts"]


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


@pytest.fixture
def code(tmp_path):
    def verify(document):
        (path := tmp_path / "c.json").write_text(json.dumps(document))
        return run("verify", path).code

    return verify


@pytest.mark.parametrize("name", [*GAPS, *TAILS, "bounds"])
def test_the_samples_verify(code, name):
    assert code(sample(name)) == (3 if name == "bounds" else 0)


def test_no_solver_is_loaded():
    script = "import sys, exactstab as es; assert es.verify(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, SAMPLES / "beta.json"], capture_output=True, check=True)
    assert not [name for name in done.stdout.split() if name.startswith((b"highspy", b"z3", b"exactstab.worst_case"))]


@pytest.mark.parametrize("name", GAPS + TAILS)
@pytest.mark.parametrize("keys", ["optimum", "lower", "upper", "optimum lower upper"])
@pytest.mark.parametrize("step", [F(1, 10**40), F(-1, 10**40)])
def test_another_value(code, name, keys, step):
    document = sample(name)
    assert code(document | {key: str(F(document[key]) + step) for key in keys.split()}) == 1


@pytest.mark.parametrize("name", GAPS + TAILS)
def test_another_question(code, name):
    document = sample(name)
    changes = [{"bound": str(F(document["bound"]) * factor)} for factor in (F(1, 2), 2)]
    changes += [{"n": document["n"] + 1}, {"n": 10**30}, {"m": 2}, {"distribution": ["1/2", "1/4", "1/4"]}]
    changes += [{"form": "counts" if document["form"] == "ordered" else "ordered"}, {"certified": False}]
    changes += [{"threshold": "1/100"}, {"threshold": "9/10"}, {"constraint": "beta"}] if name in TAILS else []
    assert [code(document | change) for change in changes] == [1] * len(changes)


@pytest.mark.parametrize("name", GAPS + TAILS)
def test_another_learner_entry(name):
    for i, row in enumerate(sample(name)["learner"]):
        for k, entry in enumerate(row):
            for value in ["-1/1000", "1001/1000", *([str(F(entry) + F(1, 10**30))] if name in GAPS[1:] else [])]:
                document = sample(name)
                document["learner"][i][k] = value
                assert es.verify(document).status == "invalid"


@pytest.mark.parametrize("name", GAPS + TAILS)
def test_a_learner_that_is_not_stable_or_not_the_worst(name):
    document = sample(name)
    constant = [document["learner"][0]] * len(document["learner"])
    assert "is said to attain" in es.verify(document | {"learner": constant}).summary
    width = len(constant[0])
    jumping = [[str(int(k == i % width)) for k in range(width)] for i in range(len(constant))]
    assert "The learner breaks" in es.verify(document | {"learner": jumping}).summary


@pytest.mark.parametrize("name", GAPS)
def test_another_dual_entry(name):
    learner = sample(name)["learner"]
    for place, (i, j, k, y) in enumerate(sample(name)["dual"]):
        # A multiplier of a hypothesis that is never drawn can be spare, and then the proof stands without it.
        dropped = [[i, j, k, "0"]] if learner[i][k] != "0" else []
        for other in (*dropped, [i, j, k, "5"], [i, j, k, "-1"], [-1, j, k, y], [i, len(learner), k, y]):
            document = sample(name)
            document["dual"][place] = other
            assert es.verify(document).status == "invalid"


def test_negative_multipliers_prove_nothing():
    """The two entries cancel in every row, and their price would bring the bound down to 0."""
    document = sample("gamma")
    y = str(-F(document["optimum"]) / (2 * F(document["bound"])))
    constant = {"learner": [["0"] * 3] * 6, "optimum": "0", "lower": "0", "upper": "0"}
    found = es.verify(document | constant | {"dual": [*document["dual"], [0, 1, 0, y], [1, 0, 0, y]]})
    assert (found.status, "negative" in found.summary) == ("invalid", True)


def test_a_dual_may_join_only_neighbours():
    document = sample("beta")
    assert "not neighbours" in es.verify(document | {"dual": [[0, 5, 0, "1"]]}).summary


@pytest.mark.parametrize("name", TAILS)
def test_a_damaged_tree(code, name):
    document = sample(name)
    tree, conflicts = document["tree"], document["conflicts"]
    trees = [tree[:k] + tree[k + 1 :] for k in range(len(tree))]
    trees += [tree + tree, [{"leaf": []}], [{"split": 0}, {"split": 0}, *tree * 3], [{"split": -1}, *tree * 2]]
    assert [code(document | {"tree": other}) for other in trees] == [1] * len(trees)
    first = conflicts[0]
    for other in ({**first, "dual": []}, {**first, "weights": first["weights"][1:]}, {"weights": [], "dual": []}):
        assert code(document | {"conflicts": [other, *conflicts[1:]]}) == 1
    assert code(document | {"conflicts": conflicts[:-1]}) == 1


def test_bounds_cannot_pass_for_an_optimum(code):
    document = sample("bounds")
    claimed = {"certified": True, "optimum": document["lower"], "upper": document["lower"]}
    assert code(document | claimed) == 1


@pytest.mark.parametrize("name", ["beta", "tail_counts"])
def test_cut_short(tmp_path, code, name):
    text = (SAMPLES / f"{name}.json").read_text().rstrip()
    for end in (0, len(text) // 2, len(text) - 1):
        (tmp_path / "cut.json").write_text(text[:end])
        assert run("verify", tmp_path / "cut.json").code == 2
    for key in sample(name):
        assert code({other: value for other, value in sample(name).items() if other != key}) == 2


@settings(max_examples=300)
@given(st.data(), st.sampled_from(GAPS + TAILS), st.sampled_from([None, True, -1, 1.5, "x", "1/0", [[]], {"a": 1}]))
def test_junk_anywhere_is_never_valid_and_never_a_crash(data, name, junk):
    holder = document = sample(name)
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], list | dict) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    unchanged, holder[key] = holder[key] is junk, junk
    try:
        valid = es.verify(document).valid
    except es.InputError:
        valid = False
    assert valid == unchanged


def test_the_target_must_be_the_listed_learner():
    found = es.worst(m=2, n=3, beta="1/4")
    learner = found.problem.learner

    def status(learn, loss=lambda h, z: h[z], domain=(0, 1), **options):
        return es.verify(found.certificate, es.Problem(domain=domain, learner=learn, loss=loss), **options).status

    def ordered(s):
        return learner(learner.view((0, 1), s))

    assert status(learner) == status(ordered) == "valid"
    assert status(learner, sample=2) == "partial"
    assert status(lambda s: ordered((0, 0, 0) if s == (1, 0, 1) else s)) == "invalid"
    assert status(learner, loss=lambda h, z: 1 - h[z]) == "invalid"
    assert status(learner, domain=(0, 1, 2), loss=lambda h, z: h[z % 2]) == "invalid"
    assert status(lambda s: 1 // 0) == "invalid"
    # The same losses, but the hypothesis gives the sample away, so beta is 1.
    assert status(lambda s: ordered(s).map(lambda h: (*h, sum(s)))) == "invalid"
