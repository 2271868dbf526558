import math
import operator
import pickle
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab import Phi, exp, log, sqrt
from exactstab.exact.reals import agree, approximate, enclose, formula, maximum, minimum, power, ratio, sign
from exactstab.expressions import constant
from tests.exact.oracle import SLACK, decimal, phi, precisely

MANY = settings(max_examples=4 * settings.default.max_examples)
TINY = Decimal("1e-20")

# Each operation: ours, the oracle's, and where the oracle is accurate.
UNARY = [
    (exp, Decimal.exp, lambda x: abs(x) < 20),
    (log, Decimal.ln, lambda x: x > TINY),
    (sqrt, Decimal.sqrt, lambda x: x > TINY),
    (Phi, phi, lambda x: TINY < abs(x) < 8),
    (abs, abs, lambda x: True),
    (lambda x: power(x, -2), lambda x: x**-2, lambda x: abs(x) > 0.001),
    (lambda x: power(x, Fraction(2, 3)), lambda x: x ** (Decimal(2) / 3), lambda x: x > TINY),
    (lambda x: power(x, Fraction(-3, 2)), lambda x: x ** Decimal("-1.5"), lambda x: x > 0.001),
]
BINARY = [
    *((f, f, lambda x, y: True) for f in (operator.add, operator.sub, operator.mul)),
    (ratio, operator.truediv, lambda x, y: abs(y) > 0.001),
    (lambda x, y: maximum([x, y]), max, lambda x, y: True),
    (lambda x, y: minimum([x, y]), min, lambda x, y: True),
    (power, operator.pow, lambda x, y: 0.01 < x < 50 and abs(y) < 4),
]
RATIONALS = st.builds(Fraction, st.sampled_from([2, 3, 1, -1, 5, 8, 12, -7, 0]), st.integers(1, 4))


@st.composite
def reals(draw):
    """A number and its true value. Parts are used again, so that terms cancel."""
    with precisely():
        pool = [(x, decimal(x)) for x in draw(st.lists(RATIONALS, min_size=2, max_size=3))]
        pool += [(sqrt(2), Decimal(2).sqrt()), (log(3), Decimal(3).ln()), (exp(1), Decimal(1).exp())]
        for _ in range(draw(st.integers(2, 7))):
            arity = draw(st.sampled_from([2, 1]))
            ours, true, fits = draw(st.sampled_from(BINARY if arity == 2 else UNARY))
            xs, values = zip(pool[-1], *(draw(st.sampled_from(pool)) for _ in range(arity - 1)), strict=True)
            if draw(st.booleans()):
                xs, values = xs[::-1], values[::-1]
            if fits(*values) and abs(value := true(*values)) < 10**9:
                pool.append((ours(*xs), value))
    return pool[-1][0], Fraction(pool[-1][1])


@MANY
@given(reals())
def test_an_enclosure_holds_the_truth_and_is_narrow(pair):
    x, truth = pair
    lo, hi = enclose(x)
    assert lo - SLACK <= truth <= hi + SLACK
    assert 0 <= hi - lo <= Fraction(1, 10**30)
    if abs(truth) > 1e-60:
        f, e = approximate(x)
        assert abs(Fraction(f) * Fraction(2) ** e / truth - 1) <= Fraction(1, 2**52)


@MANY
@given(reals(), st.sampled_from([-1, 1]), st.sampled_from([1, 35, 80]))
def test_signs_are_right_however_close_the_sides(pair, side, places):
    x, truth = pair
    assert sign(x - (truth - Fraction(side, 10**places))) == side


@MANY
@given(reals())
def test_a_formula_and_a_pickle_give_the_number_back(pair):
    x, truth = pair
    parsed, loaded = constant(formula(x)), pickle.loads(pickle.dumps(x))
    assert enclose(parsed)[0] - SLACK <= truth <= enclose(parsed)[1] + SLACK
    assert agree(parsed, x)
    assert (loaded, hash(loaded), formula(loaded)) == (x, hash(x), formula(x))


@given(reals(), reals())
def test_an_identity_is_never_refuted(first, second):
    (x, a), (y, b) = first, second
    assume(abs(a) > 1e-9 and abs(b) > 1e-9)
    for zero in ((x + y) * (x - y) - x * x + y * y, ratio(x * y, y) - x, sqrt(x * x) - abs(x)):
        with suppress(es.Undecided):
            assert sign(zero, thorough=False) == 0


TIES = [
    ("sqrt(2) + sqrt(8)", "sqrt(18)"),
    ("sqrt(3 + 2*sqrt(2))", "1 + sqrt(2)"),
    ("sqrt(2 + sqrt(3))", "(sqrt(2) + sqrt(6))/2"),
    ("1/(sqrt(2) + sqrt(3))", "sqrt(3) - sqrt(2)"),
    ("sqrt((2**89 - 1) * (2**107 - 1))", "sqrt(2**89 - 1) * sqrt(2**107 - 1)"),
    ("log((2**89 - 1) * (2**107 - 1))", "log(2**89 - 1) + log(2**107 - 1)"),
    ("log(6)/2", "log(sqrt(2)) + log(sqrt(3))"),
    ("log((1 + exp(1))/(1 + exp(-1)))", "1"),
    ("exp(1)/(1 + exp(1))", "1 - 1/(1 + exp(1))"),
    ("Phi(1/2) - Phi(-1/2)", "2*Phi(1/2) - 1"),
    ("Phi(1/(1 + sqrt(2)))", "Phi(sqrt(2) - 1)"),
    ("exp(1/(1 + sqrt(2)))", "exp(sqrt(2) - 1)"),
    ("(2**(1/3))**3", "2"),
]


@pytest.mark.parametrize(("left", "right"), TIES)
def test_ties_are_decided_and_near_ties_are_told_apart(left, right):
    a, b, hair = constant(left), constant(right), Fraction(1, 10**200)
    assert (a == b, a <= b, a < b, a != b) == (True, True, False, False)
    assert b - hair < a < b + hair


def test_a_tie_that_no_rule_proves_is_undecided():
    with pytest.raises(es.Undecided):
        sign(power(2 + sqrt(5), Fraction(1, 3)) - (1 + sqrt(5)) / 2)


@pytest.mark.parametrize("b", [1 + sqrt(2), exp(1) - 1, log(2) + log(3), sqrt(2)])
def test_a_rational_quotient_is_a_fraction(b):
    assert type(3 * b / b) is Fraction


def test_tiny_numbers_keep_their_digits():
    with precisely():
        truth = Fraction(Decimal(-2000).exp())
    x = exp(-2000)
    assert 0 < x.lo <= truth <= x.hi < x.lo * (1 + Fraction(1, 10**30))
    assert 0 < Phi(-100) < Phi(-99) < Phi(99) < Phi(100) < 1


def test_operands():
    assert np.int64(2**62) * sqrt(2) * 4 == 2**64 * sqrt(2)
    assert 2 ** log(3) == exp(log(2) * log(3))
    assert float("-inf") < exp(1) < float("inf")
    assert sqrt(2) != "sqrt(2)"
    with pytest.raises(ZeroDivisionError):
        1 / (sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2))


@pytest.mark.parametrize("make", [lambda: sqrt(-1), lambda: log(0), lambda: exp(0.1), lambda: sqrt(2) * 0.1])
def test_what_has_no_exact_value_is_refused(make):
    with pytest.raises(es.InputError):
        make()


def test_a_fraction_is_never_rounded_as_the_base_of_a_real_power():
    with pytest.raises(es.InputError, match=r"es\.exp"):
        1.0 ** sqrt(2)
    with suppress(es.InputError):  # Where Python rounds the base to 1.0 first.
        assert (1 - Fraction(1, 10**20)) ** sqrt(2) < 1


ROUNDINGS = [math.floor, math.ceil, math.trunc, int, round, lambda x: round(x, 1), lambda x: round(x, -1)]


@pytest.mark.parametrize("near", [0, 1, -2, Fraction(1, 2), Fraction(-5, 2), Fraction(1, 4), 15, 10**400])
@pytest.mark.parametrize("side", [1, -1])
def test_rounding_sees_what_a_float_cannot(near, side):
    real, rational = near + side * es.exp(-200), near + side * Fraction(1, 10**87)
    assert [f(real) for f in ROUNDINGS] == [f(rational) for f in ROUNDINGS]
    assert real // Fraction(-1, 2) == rational // Fraction(-1, 2)
    assert real % 1 == real - math.floor(rational)


@pytest.mark.parametrize("value", [0, 2, -3, Fraction(1, 2), Fraction(3, 2), Fraction(-5, 2)])
def test_rounding_a_real_that_is_a_rational_in_disguise(value):
    real = es.sqrt(3 + 2 * es.sqrt(2)) - 1 - es.sqrt(2) + value
    assert isinstance(real, es.Real)
    assert [f(real) for f in ROUNDINGS] == [f(Fraction(value)) for f in ROUNDINGS]


def test_whole_division_of_reals():
    root = es.sqrt(2)
    assert divmod(3, root) == (3 // root, 3 % root) == (2, 3 - 2 * root)
    assert divmod(-root, 1) == (-2, 2 - root)
    assert divmod(es.sqrt(8), root) == (2, 0)
    with pytest.raises(ZeroDivisionError):
        root // 0


@given(st.fractions(-3, 3, max_denominator=4).filter(bool), st.integers(0, 9))
def test_a_power_of_an_exponential_has_the_formula_of_the_product(x, k):
    assert repr(es.exp(x) ** k) == repr(math.prod([es.exp(x)] * k, start=Fraction(1)))


def test_an_enclosure_does_not_show_the_order_of_the_terms():
    """The sum is 1 + exp(-349/2), which the rounding of 256 bits may or may not tell from 1."""
    weights = [exp(Fraction(k, 2)) for k in range(6)]
    terms = [*(weight / sum(weights) for weight in weights), exp(Fraction(-349, 2))]
    assert len({enclose(sum(random.Random(seed).sample(terms, 7))) for seed in range(40)}) == 1
