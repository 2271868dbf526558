"""Proven enclosures of a real, from Arb's ball arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from flint import arb, ctx

from exactstab.errors import Undecided
from exactstab.exact.rationals import to_fmpq
from exactstab.exact.reals.terms import Atom, Formula, Symbolic, terms_of
from exactstab.messages import brief

MOST_BITS = 2**17
FIRST_BITS = 128
_PLACES = 32
_MOST_PLACES = 5000


def ball(x: Symbolic, bits: int) -> arb:
    """A ball that contains x, computed at this precision. A formula keeps the one that is tried first."""
    if bits == FIRST_BITS and isinstance(x, Formula) and x.ball is not None:
        return x.ball
    with ctx.workprec(bits):
        return _ball(x, bits)


def surely_below(a: Symbolic, b: Symbolic) -> bool:
    """Whether the first enclosures prove a < b. It builds no formula."""
    return bool(ball(a, FIRST_BITS) < ball(b, FIRST_BITS))


def largest_quotients(pairs: Sequence[tuple[Symbolic, Symbolic]]) -> list[int]:
    """The places at which top / bottom may be largest: enclosures rule out the rest. It builds no formula."""
    with ctx.workprec(FIRST_BITS):
        balls = [_ball(top, FIRST_BITS) / _ball(bottom, FIRST_BITS) for top, bottom in pairs]
        floor = max((x.lower() for x in balls if x.is_finite()), default=arb("-inf"))
    return [i for i, x in enumerate(balls) if not x < floor]


def _ball(x: Symbolic, bits: int) -> arb:
    if not isinstance(x, Formula):
        return arb(to_fmpq(x))
    if bits == FIRST_BITS and x.ball is not None:
        return x.ball
    terms = []
    for monomial, c in terms_of(x).items():
        term = arb(to_fmpq(c)) * _ball(monomial.exponent, bits).exp()
        for factor in _in_order([_ball_power(_atom_ball(atom, bits), power) for atom, power in monomial.factors], bits):
            term *= factor
        terms.append(term)
    result = sum(_in_order(terms, bits), arb(0))
    if bits == FIRST_BITS:
        x.ball = result
    return result


def _in_order(balls: list[arb], bits: int) -> list[arb]:
    """The order of rounding can show in a last digit, so a ball that may be printed depends on its formula alone.

    One of the first precision only screens: `enclose` begins above it.
    """
    return balls if bits == FIRST_BITS or len(balls) < 2 else sorted(balls, key=lambda x: (x.mid(), x.rad()))


def _ball_power(base: arb, power: int) -> arb:
    # Arb's `**` gives NaN on a ball that contains zero, so square and multiply.
    result = arb(1)
    for bit in f"{abs(power):b}":
        result = result * result * (base if bit == "1" else 1)
    return result if power > 0 else 1 / result


def _atom_ball(atom: Atom, bits: int) -> arb:
    if bits not in atom.balls:
        value, *others = (_ball(argument, bits) for argument in atom.arguments)
        if atom.kind == "sqrt":
            value = value.nonnegative_part().sqrt()
        elif atom.kind == "log":
            value = value.log()
        elif atom.kind == "Phi":
            value = (-value / arb(2).sqrt()).erfc() / 2
        elif atom.kind == "max":
            value = reduce(arb.max, others, value)
        atom.balls[bits] = value
    return atom.balls[bits]


def enclose(x: Symbolic) -> tuple[Fraction, Fraction]:
    """Decimals lo <= x <= hi, under 1e-30 apart. A tiny x keeps 30 significant digits where it can."""
    if not isinstance(x, Formula):
        return Fraction(x), Fraction(x)
    bits = 256
    while bits <= MOST_BITS:
        with ctx.workprec(bits):
            value, places = _ball(x, bits), _PLACES
            if value.is_finite() and (not value.contains(0) or bits >= 4096):
                if not value.contains(0) and abs(value) < arb(1) / 16:
                    zeros = -abs(value).log_base(10)
                    places += int(float(zeros)) if zeros < _MOST_PLACES else 0
                value *= 10**places
                if value.rad() < 2**-30:
                    lo, hi = int(value.lower().floor().fmpz()), int(value.upper().ceil().fmpz())
                    return Fraction(lo, 10**places), Fraction(hi, 10**places)
        bits *= 2
    raise Undecided(f"{brief(x)} could not be enclosed to 1e-30 with {MOST_BITS:,} bits. If it is huge, take its log.")
