"""Real functions to 150 digits from the standard library's decimal module, which shares nothing with Arb."""

from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cache

SLACK = Fraction(1, 10**90)
"""Far above the oracle's own rounding, and far below the width of an enclosure."""


def precisely():
    return localcontext(Context(prec=150))


def decimal(x):
    return Decimal(x.numerator) / Decimal(x.denominator)


@cache
def pi():
    """By the Gauss-Legendre iteration."""
    a, b, t = Decimal(1), 1 / Decimal(2).sqrt(), Decimal(1) / 4
    for k in range(9):
        a, b, t = (a + b) / 2, (a * b).sqrt(), t - 2**k * ((a - b) / 2) ** 2
    return (a + b) ** 2 / (4 * t)


def phi(x):
    """1/2 + density(x) * (x + x**3/3 + x**5/(3*5) + ...)."""
    total, term, k = Decimal(0), x, 1
    while total + term != total:
        total, k = total + term, k + 2
        term *= x * x / k
    return Decimal(1) / 2 + total * (-x * x / 2).exp() / (2 * pi()).sqrt()
