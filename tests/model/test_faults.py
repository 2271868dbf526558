"""Containers and numbers that are not what they look like: each file gives the outcome that its first line states."""

from fractions import Fraction

import pytest

import exactstab as es
from tests.support import FAULTS, run

ENGINES = pytest.mark.parametrize("engine", ["table", "graph"])


@ENGINES
@pytest.mark.parametrize(
    ("name", "n", "values"),
    [
        ("choice_of_series", 3, {"gamma": "1/3", "beta": "1/3"}),
        ("distribution_as_series", 1, {"risk": "3/4"}),
        ("shuffle_structured", 3, {"gamma": "1/3", "beta": "1/3"}),
        ("container_with_own_eq", 2, {"beta": "1"}),
        ("ceil_of_real", 1, {"risk": "2"}),
    ],
)
def test_answered(name, n, values, engine):
    measures = (f"--measure={text}" for text in values)
    outcome = run("analyze", FAULTS / f"{name}.py", "--n", n, "--json", "--engine", engine, *measures)
    assert outcome.json["results"][0]["values"] == values


@ENGINES
@pytest.mark.parametrize(("name", "word"), [("dropped_attribute", "identify"), ("numpy_randint", "rng.integers")])
def test_refused(name, word, engine):
    outcome = run("analyze", FAULTS / f"{name}.py", "--n", 2, "--engine", engine)
    assert outcome.code == 2
    assert word in outcome.err


def test_identify_tells_an_attribute_that_equality_ignores():
    given = es.load(FAULTS / "dropped_attribute.py")
    problem = es.Problem(domain=given.domain, learner=given.learner, loss=given.loss, identify=lambda h: h.bias)
    analysis = es.analyze(problem, 2)
    assert (analysis.gamma, analysis.gap) == (1, Fraction(1, 4))
