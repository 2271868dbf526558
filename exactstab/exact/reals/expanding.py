"""Arithmetic that multiplies everything out. Like terms then always meet, so a sum that is 1 is written 1."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from exactstab.exact.reals.real import Number, Real
from exactstab.exact.reals.terms import (
    Atom,
    Formula,
    Monomial,
    Symbolic,
    Terms,
    add,
    atoms_of,
    from_terms,
    multiply,
    terms_of,
)


def _number(x: Symbolic) -> Number:
    return Real(terms_of(x)) if isinstance(x, Formula) else x


def times(a: Number, b: Number) -> Number:
    if isinstance(a, Real):
        if isinstance(b, Real):
            return _number(multiply(a, b, expand=True))
        return a if b == 1 else Real({x: c * b for x, c in terms_of(a).items()}) if b else 0
    return times(b, a) if isinstance(b, Real) else a * b


def product_of(values: Sequence[Number]) -> Number:
    return reduce(times, values) if values else 1


def sum_of(values: Sequence[Number]) -> Number:
    if len(values) == 1:
        return values[0]
    return _number(add(values)) if any(isinstance(x, Real) for x in values) else sum(values)


def cleared(values: Sequence[Number]) -> list[Number]:
    """The values times one positive number, chosen so that none is divided by a sum."""
    result = list(values)
    while divisors := {atom for x in result for m in terms_of(x) for atom, k in m.factors if _divides(atom, k)}:
        atom = max(divisors, key=lambda atom: (atom.depth, str(atom)))
        groups = [_by_power(x, atom) for x in result]
        lowest = min(min(group, default=0) for group in groups)
        base: Any = _number(atom.arguments[0])
        result = [_horner(group, base, lowest) * (-1 if lowest % 2 and base < 0 else 1) for group in groups]
    return result


def _divides(atom: Atom, power: int) -> bool:
    return atom.kind == "bracket" and power < 0


def _by_power(x: Number, atom: Atom) -> dict[int, Number]:
    if atom not in atoms_of(x):
        return {0: x}
    groups: dict[int, Terms] = {}
    for monomial, c in terms_of(x).items():
        factors = dict(monomial.factors)
        power = factors.pop(atom, 0)
        groups.setdefault(power, {})[Monomial(monomial.exponent, frozenset(factors.items()))] = Fraction(c)
    return {power: _number(from_terms(terms)) for power, terms in groups.items()}


def _horner(by_power: dict[int, Number], base: Number, lowest: int) -> Number:
    result: Number = 0
    for power in range(max(by_power), lowest - 1, -1):
        result = sum_of([times(result, base), by_power.get(power, 0)])
    return result
