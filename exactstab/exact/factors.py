"""Rationals as products of powers, by which roots and logarithms are put in normal form."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

from flint import fmpz

_SMALL_PRIMES = fmpz.primorial_ui(fmpz(1000))


@lru_cache(maxsize=2**16)
def _factors(k: int) -> tuple[tuple[int, int], ...]:
    """k as a product of powers. The bases are prime, but for one long cofactor that is too costly to split."""
    rest, found = fmpz(k), []
    if k.bit_length() > 62:
        for prime, _ in rest.gcd(_SMALL_PRIMES).factor():
            count = 0
            while rest % prime == 0:
                step = 1
                while rest % prime ** (2 * step) == 0:
                    step *= 2
                rest, count = rest // prime**step, count + step
            found.append((int(prime), count))
    if rest.bit_length() <= 62:
        return (*found, *((int(prime), count) for prime, count in rest.factor()))
    root, remainder = rest.sqrtrem()
    if remainder:
        return (*found, (int(rest), 1))
    return (*found, *((base, 2 * count) for base, count in _factors(int(root))))


def rational_factors(x: int | Fraction) -> list[tuple[int, int]]:
    return [*_factors(x.numerator), *((base, -count) for base, count in _factors(x.denominator))]
