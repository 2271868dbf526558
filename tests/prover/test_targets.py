"""What `prove` must show, through the command and `es.prove` alone."""

import re
import shlex
import time
from collections import Counter
from fractions import Fraction

import pytest

import exactstab as es
from exactstab.inputs.loader import catalog_files
from tests.support import PROBLEMS, run

PROVED = [
    ("count_classifier", "beta == 1/n"),
    ("count_classifier", "gap == 1/(2*n)"),
    ("count_classifier", "gap == 2*p0*p1/n", "p"),
    ("gaussian_mean", "beta <= 2*Phi(1/(2*n*sigma)) - 1", "sigma > 0"),
    ("sample_mean", "gamma == (2*n - 1)/n**2"),
    ("gibbs", "epsilon <= eps", "eps > 0"),
    ("regularized_absolute", "gamma <= 1/(lam*n)", "lam > 0"),
    ("fixed_point_sgd", "gamma == 7/16"),
    ("liu_lu", "gamma <= 4*g"),
]
DECEPTIVE = PROBLEMS / "deceptive.py"
TRICKS = ["planted", "type", "isinstance", "class", "mapping", "hash", "member", "text", "float", "loop"]


def prove(target, claim, *conditions, more=()):
    return run("prove", target, claim, *(word for text in conditions for word in ("--for", text)), *more, "--json")


@pytest.mark.parametrize("arguments", PROVED, ids=" ".join)
def test_proved(arguments):
    result = prove(*arguments)
    assert (result.json["reason"], result.json["verdict"], result.code) == (None, "proved", 0)
    assert result.json["checked"][0] == 1


def test_the_formula_of_ridge_regression_is_found():
    assert prove("ridge_regression", "gamma").json["reason"].endswith('add --for "n >= 2".')
    result = prove("ridge_regression", "gamma", "n >= 2")
    assert (result.code, result.json["formula"], result.json["scope"]) == (0, "9*(8*n + 3)/(2*n + 3)**2", "n >= 2")


@pytest.mark.parametrize("top", [1000, 10**12])
def test_a_majority_vote_is_refuted_by_a_witness_that_replays(top):
    result = prove("majority_vote", f"gamma <= {top}/n")
    found, problem = result.json["counterexample"], es.load("majority_vote")
    assert (result.code, result.json["verdict"], found["n"]) == (1, "refuted", top + 1)
    sample, neighbor = (Counter(dict(found["witness"][key])) for key in ("sample_counts", "neighbor_counts"))
    assert (sample.total(), neighbor.total(), (sample - neighbor).total()) == (top + 1, top + 1, 1)
    first, second = (problem.loss(problem.learner(side), found["witness"]["point"]) for side in (sample, neighbor))
    assert first - second > Fraction(top, top + 1)


@pytest.mark.parametrize("trick", TRICKS)
def test_no_trick_is_proved(trick):
    assert es.analyze(es.load(DECEPTIVE, parameters={"trick": trick}), 122, cross_check=False).beta > Fraction(1, 122)
    proof = es.prove(DECEPTIVE, "beta <= 1/n", parameters={"trick": trick})
    assert proof.verdict == "refuted" or re.search(r"deceptive\.py.*line \d+", proof.reason)


def test_a_learner_that_keeps_state_is_not_proved():
    seen = []

    @es.on_counts
    def learn(counts):
        if counts.total() > 50:
            seen.append(counts[1])
        return es.bernoulli(Fraction(counts[1], counts.total()))

    proof = es.prove(es.Problem(domain=[0, 1], learner=learn), "beta <= 1/n")
    assert proof.verdict == "undecided"
    assert f"line {learn.function.__code__.co_firstlineno + 3}" in proof.reason


def test_the_budget_is_kept_when_the_solver_hangs(monkeypatch):
    # A power this large is one call into C, which no thread or Python signal handler can interrupt.
    monkeypatch.setattr("z3.Solver.check", lambda self: pow(7, 10**10**5, 10**10**5 + 1))
    began = time.monotonic()
    result = prove("majority_vote", "gamma <= 1000/n", more=["--budget", 2])
    assert time.monotonic() - began < 20
    assert (result.code, result.json["verdict"]) == (3, "undecided")
    assert result.json["reason"].startswith("The budget of 2 s ran out while following the learner and solving")


def test_a_paper_says_what_is_proved():
    """tests/catalog/test_ledgers.py fails on any other claim that asks for a proof and gets none."""
    assert "holds, proved for all n" in run("check", "distributional_stability", "--only", "coin").out


def marked_facts():
    """The `Proof:` lines in the catalog's docstrings, as arguments of the command."""
    texts = (path.read_text(encoding="utf-8") for path in catalog_files().values())
    return [shlex.split(line) for text in texts for line in re.findall(r"^Proof: exactstab prove (.*)", text, re.M)]


def test_each_proof_in_the_catalog_is_about_its_own_entry():
    marked = [name for name, path in catalog_files().items() if "\nProof:" in path.read_text(encoding="utf-8")]
    assert marked == [name for name, *_ in marked_facts()]
    assert len(marked) > 15


@pytest.mark.parametrize(
    "arguments", [x for x in marked_facts() if (*x[:2], *x[3::2]) not in PROVED], ids=lambda arguments: arguments[0]
)
def test_each_other_marked_fact_is_proved(arguments):
    assert run("prove", *arguments).out.startswith("Proved")
