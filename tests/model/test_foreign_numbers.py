"""The numbers of other libraries count by their exact values."""

from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import pytest

import exactstab as es
from exactstab.exact.rationals import as_rational
from exactstab.model.equality import freeze

KINDS = {
    "decimal": lambda _, p, q: Decimal(p) / q,
    "flint fmpq": lambda _, p, q: flint.fmpq(p, q),
    "numpy float32": lambda _, p, q: np.float32(p) / np.float32(q),
    "numpy longdouble": lambda _, p, q: np.longdouble(p) / q,
    "sympy Rational": lambda sympy, p, q: sympy.Rational(p, q),
    "sympy Float": lambda sympy, p, q: sympy.Float(p) / q,
    "gmpy2 mpq": lambda gmpy2, p, q: gmpy2.mpq(p, q),
    "gmpy2 mpfr": lambda gmpy2, p, q: gmpy2.mpfr(p) / q,
    "mpmath mpf": lambda mpmath, p, q: mpmath.mpf(p) / q,
}


def number(name, p, q):
    return KINDS[name](pytest.importorskip(name.split()[0]), p, q)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(("p", "q"), [(0, 1), (3, 1), (-3, 4)])
def test_a_number_is_the_fraction_that_it_equals(name, p, q):
    value = number(name, p, q)
    assert len({freeze(value).key, freeze(Fraction(p, q)).key, freeze(p / q).key}) == 1
    exact = as_rational(value, "a loss")
    assert (exact, type(exact.numerator)) == (Fraction(p, q), int)
    problem = es.Problem(domain=[0, 1], learner=lambda s: [value if s[0] else Fraction(p, q)], loss=lambda h, z: h[0])
    analysis = es.analyze(problem, 1)
    assert analysis.beta == analysis.argument_stability == 0


@pytest.mark.parametrize("name", KINDS)
def test_a_rounded_third_is_not_a_third(name):
    exact = name.split()[-1] in ("fmpq", "Rational", "mpq")
    third = freeze(number(name, 1, 3))
    assert (len({third.key, freeze(Fraction(1, 3)).key}) == 1) == exact
    assert third.floats == (not exact and name != "decimal")
    if third.floats:
        with pytest.raises(es.InputError, match="Write Fraction"):
            es.bernoulli(number(name, 1, 3))


def test_precision_past_a_floats_is_kept():
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workprec(200):
        close, huge = 1 + mpmath.mpf(2) ** -100, mpmath.mpf(2) ** 2000
    assert (freeze(close).key, freeze(huge).key) == (1 + Fraction(1, 2**100), 2**2000)


@pytest.mark.parametrize(
    ("library", "real"),
    [("sympy", "Float"), ("gmpy2", "mpfr"), ("mpmath", "mpf"), ("numpy", "float32"), ("decimal", "Decimal")],
)
def test_infinity_and_nan(library, real):
    kind = getattr(pytest.importorskip(library), real)
    assert len({freeze(kind("-inf")).key, freeze(float("-inf")).key, freeze(kind("inf")).key}) == 2
    with pytest.raises(es.InputError, match="NaN"):
        freeze(kind("nan"))
    with pytest.raises(es.InputError, match="finite"):
        as_rational(kind("inf"), "a loss")


@pytest.mark.parametrize(("library", "name"), [("gmpy2", "mpc"), ("mpmath", "mpc"), ("numpy", "complex64")])
def test_complex_numbers(library, name):
    kind = getattr(pytest.importorskip(library), name)
    assert freeze(kind(0.5 + 0j)).key == Fraction(1, 2)
    assert freeze(kind(0.5 + 1j)).key == freeze(0.5 + 1j).key != freeze(0.5 - 1j).key


def test_a_span_of_time_is_no_loss():
    with pytest.raises(es.InputError, match="finite number"):
        as_rational(np.timedelta64(1, "ns"), "a loss")


def test_a_point_keeps_its_own_arithmetic():
    sympy = pytest.importorskip("sympy")
    problem = es.Problem(domain=map(sympy.Integer, (1, 2)), learner=lambda s: s[0] / 3, loss=lambda h, z: h)
    assert es.analyze(problem, 1).risk == Fraction(1, 2)
