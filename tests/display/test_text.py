from decimal import Context, Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.display.text import decimal_text, exact_text, sample_text
from exactstab.exact.values import Bounds
from exactstab.report.text import stated_text


@settings(max_examples=300)
@given(st.fractions() | st.integers(-(10**8), 10**8).map(Fraction), st.sampled_from([0, -3, -7, 5, -400, 400]))
def test_a_decimal_is_correctly_rounded_and_marked_unless_exact(x, power):
    x *= Fraction(10) ** power
    text = decimal_text(x)
    shown = Decimal(text.removeprefix("~"))
    assert shown == Context(prec=6).divide(x.numerator, x.denominator)
    assert text.startswith("~") == (Fraction(shown) != x)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(9999995, 10**7), "~1"),
        (Fraction(-1, 8), "-0.125"),
        (Fraction(1, 10**9000), "1e-9000"),
        (es.sqrt(2), "~1.41421"),
        (es.exp(-1000), "~5.07596e-435"),
        (Bounds(Fraction(123, 10**9), Fraction(124, 10**9)), "~1.2e-7"),
    ],
)
def test_decimals(value, text):
    assert decimal_text(value) == text


def test_exact_values():
    assert exact_text(Fraction(-3, 8)) == "-3/8"
    assert exact_text(Fraction(-(10**80) - 1, 3)) == "-10000...000001/3 (shortened: 81/1 digits)"
    assert exact_text(Bounds(Fraction(-1, 3), Fraction(1, 3))) == "in [-0.333333333334, 0.333333333334]"


def test_a_long_dataset_is_written_as_runs():
    assert sample_text([0] * 30 + [Fraction(1, 2)] + [1] * 2) == "(0 x 30, 1/2, 1 x 2)"


@pytest.mark.parametrize(
    ("stated", "text"),
    [
        ("1/3", "= 1/3"),
        (" 2 / 6\n", "= 1/3"),
        ("007", "= 7"),
        (None, "has no value"),
        (True, "is true"),
        ("inf", "is inf"),
    ],
)
def test_whatever_the_checker_reads_can_be_shown(stated, text):
    assert stated_text(stated) == text
