from fractions import Fraction

import pytest
from hypothesis import given, settings

import exactstab as es
from exactstab.exact.values import same_value
from exactstab.inputs.problem_writer import problem_source, write_problem
from tests.strategies import problems

MEASURES = ["gamma", "beta", "gap", "Var(G)", "gamma_loo", "dp_ratio", "loss_range", "argument_stability"]


def values(problem, n):
    analysis, found = es.analyze(problem, n, cross_check=False), []
    for measure in MEASURES:
        try:
            found.append(analysis.measure(measure))
        except es.Undefined:
            found.append(None)
    return found


@settings(max_examples=25)
@given(problems())
def test_a_file_has_the_measures_and_the_form_of_its_problem(case):
    problem, n = case
    names = {}
    exec(problem_source(problem, n, comment=""), names)  # noqa: S102
    assert values(names["problem"], n) == values(problem, n)
    assert names["problem"].learner.form == problem.learner.form


@pytest.mark.parametrize("name", ["sparse_vector_broken", "gaussian_mean", "noisy_sgd", "histogram_classifier", "knn"])
def test_catalog_entries_replay(name, tmp_path):
    problem = es.load(name, n=2, parameters={"eps": Fraction(1, 2)} if name.startswith("sparse") else None)
    (path,) = write_problem(problem, 2, tmp_path / "p.py", comment="")
    for ours, theirs in zip(values(path, 2), values(problem, 2), strict=True):
        assert ours is theirs or same_value(ours, theirs)
    assert es.load(path).parameters == problem.parameters


def test_text_stays_text(tmp_path):
    awkward = ['"""\nraise SystemExit', "'\\\r\0\u2028\ud800"]
    problem = es.Problem(domain=awkward, learner=lambda s: s[0], loss=lambda h, z: h != z)
    (path,) = write_problem(problem, 1, tmp_path / "p.py", comment="coding: utf-16\r" + "".join(awkward))
    assert es.load(path).domain == tuple(awkward)
    assert values(path, 1) == values(problem, 1)


@pytest.mark.parametrize("answers", [([1], (1,)), ({1: 2}, {1: 3}), (lambda: 0, lambda: 1)])
def test_hypotheses_stay_apart_and_gain_no_value(answers, tmp_path):
    problem = es.Problem(domain=[0, 1], learner=lambda s: answers[s[0]], loss=lambda h, z: h != answers[z])
    (path,) = write_problem(problem, 1, tmp_path / "p.py", comment="")
    assert values(path, 1)[:-1] == values(problem, 1)[:-1]


def test_refusals(tmp_path):
    with pytest.raises(es.InputError, match=r"ends in \.py"):
        write_problem(es.load("knn"), 2, tmp_path / "p.txt", comment="")
    with pytest.raises(es.TooLarge, match="too many"):
        write_problem(es.load("knn"), 40, tmp_path / "p.py", comment="")
    assert not list(tmp_path.iterdir())
    (path,) = write_problem(es.load("knn"), 2, tmp_path / "p.py", comment="")
    with pytest.raises(es.InputError, match="Give --n 2"):
        es.analyze(path, 3).measure("gap")
