"""Products, quotients and factors of integer polynomials that can be trusted.

FLINT up to 3.6.0 gets a few products wrong where a coefficient is negative (flintlib/flint#2790). So it is given only
polynomials with none, and what it may have derived from signed products is multiplied back.
"""

from __future__ import annotations

from functools import reduce

from flint import fmpz, fmpz_poly

from exactstab.errors import Fault


def _by_sign(f: fmpz_poly) -> tuple[fmpz_poly, fmpz_poly]:
    """f is the first less the second, and neither has a negative coefficient."""
    negative = fmpz_poly([-c if c < 0 else 0 for c in f.coeffs()])
    return f + negative, negative


def times(f: fmpz_poly, g: fmpz_poly) -> fmpz_poly:
    (a, b), (c, d) = _by_sign(f), _by_sign(g)
    return a * c + b * d - a * d - b * c


def divided(f: fmpz_poly, divisor: fmpz_poly) -> fmpz_poly:
    """The quotient of a division that is known to be exact."""
    quotient = f // divisor
    _confirm(f, [quotient, divisor])
    return quotient


def factored(f: fmpz_poly) -> tuple[fmpz, list[tuple[fmpz_poly, int]]]:
    """The content, and the irreducible factors with their powers."""
    content, factors = f.factor()
    _confirm(f, [fmpz_poly([content]), *(factor for factor, power in factors for _ in range(power))])
    return content, factors


def _confirm(f: fmpz_poly, factors: list[fmpz_poly]) -> None:
    if reduce(times, factors) != f:
        raise Fault("FLINT split a polynomial into parts whose product is another. Upgrade python-flint.")
