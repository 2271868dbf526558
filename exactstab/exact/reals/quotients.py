"""Reals as quotients of polynomials in a few exponentials, as sums over integer noise are. FLINT reduces them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import fmpq_mpoly_ctx, fmpq_poly

from exactstab.exact.rationals import from_fmpq, to_fmpq
from exactstab.exact.reals.terms import (
    Atom,
    Formula,
    Monomial,
    Symbolic,
    add,
    exponential,
    formula,
    from_terms,
    logarithm,
    multiply,
    terms_of,
)

_MOST_VARIABLES, _MOST_BRACKETS, _HIGHEST_POWER, _MOST_COEFFICIENTS = 4, 64, 64, 5_000


class OutOfReach(Exception):
    """The values have other atoms, or their polynomials would be too long."""


def _exponent(monomial: Monomial) -> Symbolic:
    """With its roots of whole numbers written as exponentials."""
    roots = [(atom, k) for atom, k in monomial.factors if atom.kind != "bracket"]
    if not all(atom.kind == "sqrt" and isinstance(atom.arguments[0], int) for atom, _ in roots):
        raise OutOfReach
    return add([monomial.exponent, *(multiply(logarithm(atom.arguments[0]), Fraction(k, 2)) for atom, k in roots)])


def _dense(polynomial: Any) -> Any:
    return fmpq_poly([polynomial[k,] for k in range(polynomial.degrees()[0] + 1)])


class ExponentialRing:
    """Polynomials whose variables are exp(u / q), for each u that the exponents of some values are made of."""

    def __init__(self, values: Sequence[Symbolic]) -> None:
        exponents: dict[Monomial, Symbolic] = {}
        waiting, met = list(values), set[Atom]()
        while waiting:
            for monomial in terms_of(waiting.pop()).keys() - exponents.keys():
                exponents[monomial] = _exponent(monomial)
                new = {atom for atom, _ in monomial.factors if atom.kind == "bracket"} - met
                waiting += [atom.arguments[0] for atom in new]
                met |= new
        scales: dict[Monomial, int] = {}
        for unit, c in (term for x in exponents.values() for term in terms_of(x).items()):
            scales[unit] = math.lcm(scales.get(unit, 1), c.denominator)
        if not 0 < len(scales) <= _MOST_VARIABLES or len(met) > _MOST_BRACKETS:
            raise OutOfReach
        units = sorted(scales, key=lambda unit: formula(Formula({unit: Fraction(1)})))
        self._steps = [from_terms({unit: Fraction(1, scales[unit])}) for unit in units]
        self._degrees = {m: [int(terms_of(x).get(u, 0) * scales[u]) for u in units] for m, x in exponents.items()}
        self._check_size(list(self._degrees.values()))
        self._context: Any = fmpq_mpoly_ctx.get(("x", len(units)))
        self._brackets: dict[Atom, tuple[Any, Any]] = {}
        powers = [exponential(multiply(step, scales[unit])) for step, unit in zip(self._steps, units, strict=True)]
        self._relations = [
            x ** scales[unit] - to_fmpq(power)
            for x, unit, power in zip(self._context.gens(), units, powers, strict=True)
            if not isinstance(power, Formula)
        ]
        """Polynomials whose value is 0, such as x**4 - 3 for x = exp(log(3) / 4)."""

    @staticmethod
    def _check_size(degrees: Sequence[Sequence[Any]]) -> None:
        if math.prod(1 + max(map(abs, column)) for column in zip(*degrees, strict=True)) > _MOST_COEFFICIENTS:
            raise OutOfReach

    def _lowest(self, top: Any, bottom: Any) -> tuple[Any, Any]:
        for relation in self._relations:
            top, bottom = top % relation, bottom % relation
        if len(self._steps) == len(self._relations) == 1:  # A field, in which a number has one short form.
            one, inverse, _ = _dense(bottom).xgcd(_dense(relation))
            if one == 1:
                factor = self._context.from_dict({(k,): c for k, c in enumerate(inverse.coeffs())})
                return top * factor % relation, self._context.constant(1)
        self._check_size([top.degrees(), bottom.degrees()])
        common = top.gcd(bottom)
        return top / common, bottom / common

    def fraction(self, x: Symbolic) -> tuple[Any, Any]:
        """One of the values, as a top and a bottom."""
        groups: dict[frozenset[tuple[Atom, int]], list[tuple[list[int], Fraction]]] = {}
        for monomial, c in terms_of(x).items():
            brackets = frozenset(factor for factor in monomial.factors if factor[0].kind == "bracket")
            groups.setdefault(brackets, []).append((self._degrees[monomial], c))
        total = self._context.constant(0), self._context.constant(1)
        for brackets, terms in groups.items():
            lift = [-min(0, *column) for column in zip(*(degrees for degrees, _ in terms), strict=True)]
            top = sum(self._context.term(to_fmpq(c), tuple(map(int.__add__, degrees, lift))) for degrees, c in terms)
            bottom = self._context.term(1, tuple(lift))
            for atom, power in brackets:
                if abs(power) > _HIGHEST_POWER:
                    raise OutOfReach
                if atom not in self._brackets:
                    self._brackets[atom] = self.fraction(atom.arguments[0])
                above, below = self._brackets[atom][:: 1 if power > 0 else -1]
                self._check_size([[abs(power) * k for k in part.degrees()] for part in (above, below)])
                top, bottom = self._lowest(top * above ** abs(power), bottom * below ** abs(power))
            total = self._lowest(total[0] * bottom + top * total[1], total[1] * bottom)
        return total

    def proportions(self, values: Sequence[Symbolic]) -> list[Symbolic]:
        """The values times one number, which is not 0 but may be negative, with no divisor and no common factor."""
        fractions = list(map(self.fraction, values))
        multiple = reduce(lambda a, b: a * b / a.gcd(b), (bottom for _, bottom in fractions))
        tops = [self._lowest(top * (multiple / bottom), self._context.constant(1))[0] for top, bottom in fractions]
        common = reduce(lambda a, b: a.gcd(b), tops)
        return [self._value(top if common.is_zero() else top / common) for top in tops]

    def _value(self, polynomial: Any) -> Symbolic:
        return add(
            multiply(exponential(add(map(multiply, self._steps, map(int, degrees)))), from_fmpq(c))
            for degrees, c in polynomial.terms()
        )


def vanishes(x: Symbolic) -> bool:
    """Whether x is 0 as such a quotient. If not, it may still be 0."""
    try:
        return bool(ExponentialRing([x]).fraction(x)[0].is_zero())
    except OutOfReach:
        return False
