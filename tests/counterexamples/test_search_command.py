import shlex

import pytest

from tests.support import run

QUICK = ("--n", 1, "--m", 2, "--grid", 200, "--jobs", 1)


@pytest.mark.parametrize("name", ["found.py", "found.csv"])
def test_the_printed_command_replays_the_counterexample(name, tmp_path):
    claim = "gap <= 0 or pointwise_stability > 0"
    found = run("search", claim, *QUICK, "-o", tmp_path / name, "--json")
    assert (found.code, found.json["verdict"], found.json["counterexample"]["n"]) == (1, "refuted", 1)
    assert found.json["counterexample"]["values"]["pointwise_stability"] == "0"
    replay = shlex.split(found.err.partition("Replay it with: exactstab")[2])
    assert run(*replay, "--json").json["results"][0]["values"] == {claim: False}


def test_tables_are_replayed_without_the_parameters(tmp_path):
    found = run("search", "epsilon <= eps", "sparse_vector_broken", "-o", tmp_path / "found.csv")
    replay = shlex.split(found.err.partition("Replay it with: exactstab")[2])
    assert run(*replay, "--json").json["results"][0]["values"] == {"epsilon": "inf"}


def test_a_made_up_table_is_printed():
    out = run("search", "E(abs(G)) <= beta", *QUICK).out
    assert "P = (1/2, 1/2)" in out
    assert "A(0,) = h" in out


def test_none_in_the_scope_writes_nothing(tmp_path):
    result = run("search", "beta <= 1/n", "count_classifier", "-o", tmp_path / "found.py", "--json")
    assert (result.code, result.json["verdict"], result.json["counterexample"]) == (0, "holds", None)
    assert "n = 1..6" in result.json["scope"]
    assert result.json["tightest"]["values"]["beta"] == "1"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("more", [("--budget", "1e-6"), ("--given", "n > 9")])
def test_what_is_not_settled_exits_with_3(more):
    result = run("search", "beta <= 1/n", "count_classifier", *more)
    assert result.code == 3
    assert result.out.startswith("Undecided")


def test_parameters_and_distributions():
    arguments = "--vary", "eps=log(16),1/2", "--set", "points=2", "--p", "1/3,2/3", "--json"
    case = run("search", "eps > 1", "sparse_vector", *arguments).json["counterexample"]
    assert case["distribution"] == ["1/3", "2/3"]
    assert case["parameters"] == {"eps": {"fraction": "1/2"}, "points": 2, "threshold": 1}


def test_a_table_is_searched_at_the_sizes_that_it_has(tmp_path):
    assert run("search", "n < 2", "majority_vote", "-o", tmp_path / "t.csv").code == 1
    result = run("search", "gap <= 1", tmp_path / "t.csv", "--loss", tmp_path / "t_loss.csv", "--json")
    assert (result.code, result.json["counts"]["holds"]) == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gamma"], "not a comparison"),
        (["gap <= 1", "--set", "k=1"], "TARGET"),
        (["gap <= 1", "--m", "x"], "--m is"),
        (["gap <= 1", "-o", "found.txt"], ".py"),
        (["gap <= 1", "constant", "--vary", "label"], "label=1,2,3"),
        (["gap <= 1", "constant", "--vary", "p=1/2"], "takes no values"),
        (["gap <= 1", "knn", "--set", "points=30", "--n", 1, "--vary", "p"], "--denominator"),
    ],
)
def test_bad_input(arguments, message):
    result = run("search", *arguments)
    assert result.code == 2
    assert message in result.err
