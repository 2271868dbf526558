from fractions import Fraction
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.analysis.conjectures import conjecture
from tests.support import PROBLEMS, run

ANY = es.Problem(domain=[0], learner=len, loss=max)


def column(function, sizes=range(1, 9)):
    return {n: Fraction(function(Fraction(n))) for n in sizes}


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda n: 0, "0"),
        (lambda n: -1, "-1"),
        (lambda n: 1 / n, "1/n"),
        (lambda n: -1 / (2 * n), "-1/(2*n)"),
        (lambda n: n + 1, "n + 1"),
        (lambda n: (2 * n - 1) / n**2, "(2*n - 1)/n**2"),
    ],
)
def test_formulas_are_factored(function, formula):
    assert conjecture(column(function)).formula == formula


@settings(max_examples=settings().max_examples * 4)
@given(st.lists(st.integers(-12, 12), min_size=1, max_size=4), st.lists(st.integers(0, 5), min_size=1, max_size=3))
def test_the_printed_formula_gives_values_far_outside_the_range(top, bottom):
    def function(n):
        return sum(c * n**k for k, c in enumerate(top)) / (sum(c * n**k for k, c in enumerate(bottom)) or Fraction(1))

    found = conjecture(column(function, range(1, 11)))
    assert len(found.predicted) >= 2
    assert es.analyze(ANY, 101).measure(found.formula) == function(Fraction(101))


@pytest.mark.parametrize(
    "values",
    [
        column(lambda n: 1 / 2**n),
        column(lambda n: n % 2),
        column(lambda n: 1 / n, range(1, 4)),
        column(lambda n: 1 / n) | {8: Fraction(1, 9)},
        column(lambda n: 1 / n) | {4: inf},
        {},
    ],
    ids=["exponential", "parity", "too few to test", "last value off", "infinite", "empty"],
)
def test_no_conjecture(values):
    assert conjecture(values) is None


def test_a_special_first_size_is_left_out_of_the_stated_range():
    found = conjecture(column(lambda n: 1 / n, range(1, 7)) | {1: Fraction(5)})
    assert (found.formula, found.fitted + found.predicted) == ("1/n", (2, 3, 4, 5, 6))


def test_the_command_labels_it_a_conjecture():
    assert (
        "Conjecture, not proved: gap = 1/(2*n)" in run("analyze", PROBLEMS / "count_classifier.py", "--n", "1..5").out
    )
