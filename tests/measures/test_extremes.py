"""Numbers past the range of a float or an int64, and orders past what can be computed."""

import math
from fractions import Fraction

import pytest

import exactstab as es
from tests.support import FAULTS, both_engines, run


def test_ratio_at_with_irrational_weights_and_different_supports():
    for analysis in both_engines(FAULTS / "ratio_at_crash.py", 1):
        assert analysis.ratio_at(Fraction(1, 2)) == 1
        assert analysis.ratio_at(Fraction(1, 4)) == math.inf  # The other law never gives 1 / (1 + e) of this one.


def test_an_undecided_worst_gap_past_the_floats_names_its_bounds():
    result = run("analyze", FAULTS / "worst_gap_overflow.py", "--n", 1, "-m", "worst_gap", "--max-steps", 20000)
    low, high = result.out.split("lies between ")[1].split(",")[0].split(" and ")
    assert Fraction(low) <= Fraction(15, 11) * 10**400 <= Fraction(high) < 2 * 10**400


@pytest.mark.parametrize("order", ["1e11", "1e11 + 1/2", "1e400"])
@pytest.mark.parametrize("engine", ["table", "graph"])
def test_an_order_whose_powers_cannot_be_held_is_refused(order, engine):
    result = run("analyze", "gibbs", "--n", 2, "-m", f"renyi({order})", "--engine", engine)
    assert (result.code, "too long to compute" in result.err) == (2, True)


def test_a_huge_order_of_irrational_laws_is_all_but_epsilon():
    analysis = es.analyze(es.load("gibbs", parameters={"eps": 1}), 1)
    assert 0 < analysis.epsilon - analysis.renyi(10**11) < Fraction(1, 10**10)


@pytest.mark.parametrize("base", [es.sqrt(2), 1 + es.sqrt(2), 3 * es.exp(1)])
@pytest.mark.parametrize("exponent", [10**11, -(10**11), 10**400], ids=["1e11", "-1e11", "1e400"])
def test_a_power_of_a_real_that_cannot_be_held_is_refused(base, exponent):
    with pytest.raises(es.TooLarge, match="smaller exponent"):
        base**exponent


def test_long_powers_that_stay_short_formulas():
    assert es.exp(1) ** 10**11 == es.exp(10**11)
    near = (1 + es.exp(-20)) ** 10**9
    assert abs(near - es.exp(10**9 * es.log(1 + es.exp(-20)))).hi < Fraction(1, 10**25)


@pytest.mark.parametrize(("expression", "code"), [("2**3", 0), ("2**1e11", 2), ("1e100000000000", 2)])
def test_no_limit_on_digits_lets_a_number_end_the_process(expression, code):
    assert run("analyze", "constant", "--n", 1, "-m", expression, "--max-digits", 10**400).code == code


def test_limits_past_the_floats():
    limits = es.Limits(datasets=10**400, table_mb=10**400)
    assert es.analyze("noisy_sgd", 2, limits=limits).G == es.analyze("noisy_sgd", 2).G
