"""The operators and functions of the language, on exact numbers, infinity and bounds."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from exactstab.errors import BadValue, TooLarge, Undecided, Undefined
from exactstab.exact import reals
from exactstab.exact.rationals import from_fmpq, to_fmpq
from exactstab.exact.reals import Number, Real
from exactstab.exact.reals.terms import terms_of
from exactstab.exact.values import INF, Bounds, Extended, largest
from exactstab.limits import Limits

Operand = Extended | Bounds

_IN_RANGE = "Keep its argument in range with min or max, as in max(x, 1e-9)."


def _plus(*terms: Number) -> Number:
    return reals.total(terms)


def _times(a: Number, b: Number) -> Number:
    if isinstance(a, Real) or isinstance(b, Real) or a.denominator.bit_length() + b.denominator.bit_length() < 2000:
        return a * b
    return from_fmpq(to_fmpq(a) * to_fmpq(b))


_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_FINITE: dict[str, Callable[..., Number]] = {
    "+": _plus,
    "-": operator.neg,
    "*": _times,
    "/": reals.ratio,
    "**": lambda base, exponent: reals.power(base, exponent, most_bits=2**32),  # The limit on digits comes first.
    "abs": abs,
    "sqrt": reals.sqrt,
    "log": reals.log,
    "log2": lambda x: reals.ratio(reals.log(x), reals.log(2)),
    "exp": reals.exp,
    "Phi": reals.Phi,
}


def compare(kind: str, a: Operand, b: Operand) -> bool:
    if isinstance(a, Bounds) or isinstance(b, Bounds):
        sides = {_order(x, y) for x in _ends(a) for y in _ends(b)}
        answers = {_TESTS[kind](side, 0) for side in range(min(sides), max(sides) + 1)}
        if len(answers) > 1:
            raise Undecided("The enclosure holds values on both sides of the bound. Move the bound outside it.")
        return bool(answers.pop())
    return bool(_TESTS[kind](_order(a, b), 0))


def _order(a: Extended, b: Extended) -> int:
    if isinstance(a, float) or isinstance(b, float):
        a, b = (x if isinstance(x, float) else 0 for x in (a, b))
    elif isinstance(a, Real) or isinstance(b, Real):
        return reals.sign(a - b)
    return (a > b) - (a < b)


def _ends(x: Operand) -> list[Extended]:
    return [x.lo, x.hi] if isinstance(x, Bounds) else [x]


def apply(kind: str, operands: Sequence[Operand], limits: Limits) -> Operand:
    """One operator or function. What has no value, such as 1/0, raises `Undefined`.

    So do log(0), a root of a negative number, inf - inf, 0*inf and an infinite exponent. Bounds give bounds.
    """
    exact = [x for x in operands if not isinstance(x, Bounds)]
    if len(exact) < len(operands):
        return _on_bounds(kind, operands, limits)
    if kind == "max":
        return largest(exact)
    if kind == "min":
        return -largest(-x for x in exact)
    finite = [x for x in exact if not isinstance(x, float)]
    if len(finite) < len(exact):
        return _on_infinity(kind, exact)
    _check_size(kind, finite, limits)
    try:
        return _FINITE[kind](*finite)
    except ZeroDivisionError:
        raise Undefined("The expression divides by zero.") from None
    except BadValue as error:
        raise Undefined(f"The expression takes {error.what}.") from None


def _digits(x: Number) -> float:
    """Roughly the digits that it takes to write x down: 0 for 0, 1 and -1."""
    if not isinstance(x, Real):
        return math.log10(max(abs(x.numerator), x.denominator))
    terms = terms_of(x)
    sizes = (
        math.log10(max(abs(c.numerator), c.denominator)) + len(term.factors) + bool(terms_of(term.exponent))
        for term, c in terms.items()
    )
    return max(sizes, default=0) + math.log10(len(terms) or 1)


def _check_size(kind: str, operands: Sequence[Number], limits: Limits) -> None:
    if kind == "**":
        size = _digits(operands[0])
        too_large = size > 0 and reals.magnitude(operands[1]) > limits.digits / Fraction(size)
    elif kind == "exp":
        too_large = reals.magnitude(operands[0]) > limits.digits * Fraction(23, 10)
    else:
        too_large = kind in ("*", "/") and sum(map(_digits, operands)) > limits.digits
    if too_large:
        raise TooLarge(f"The expression's '{kind}' makes a number of too many digits. {limits.how_to_raise('digits')}")


def _on_infinity(kind: str, operands: Sequence[Extended]) -> Extended:
    signs = [_order(x, 0) for x in operands]
    infinite = [side for x, side in zip(operands, signs, strict=True) if isinstance(x, float)]
    if kind == "+" and len(set(infinite)) == 1:
        return infinite[0] * INF
    if kind == "-":
        return -signs[0] * INF
    if kind == "abs" or (kind in ("sqrt", "log", "log2", "exp") and signs[0] > 0):
        return INF
    if kind in ("exp", "Phi"):
        return Fraction(signs[0] > 0)
    if kind == "/" and not isinstance(operands[0], float):
        return Fraction(0)
    if all(signs) and (kind == "*" or (kind == "/" and len(infinite) == 1)):
        return math.prod(signs) * INF
    if kind == "**" and infinite == [1] and isinstance(operands[0], float):
        return INF if signs[1] > 0 else Fraction(signs[1] == 0)
    raise Undefined(f"The expression applies '{kind}' to infinity in a way that has no value.")


def _on_bounds(kind: str, operands: Sequence[Operand], limits: Limits) -> Operand:
    """Every operation here is monotone in each operand on either side of 0, so the corners and 0 give its range."""
    if kind == "+" and len(operands) > 2:
        return apply("+", [operands[0], apply("+", operands[1:], limits)], limits)
    corners = [[*_ends(x), *([0] if isinstance(x, Bounds) and x.lo < 0 < x.hi else [])] for x in operands]
    try:
        if kind == "**" and isinstance(operands[1], Bounds) and not compare(">", operands[0], 0):
            raise Undefined
        results: list[Any] = [apply(kind, corner, limits) for corner in product(*corners)]
    except Undefined:
        raise Undecided(f"'{kind}' has no value on part of an enclosure. {_IN_RANGE}") from None
    if any(isinstance(x, float) for x in results):
        if all(isinstance(x, float) and x == results[0] for x in results):
            return float(results[0])
        raise Undecided(f"'{kind}' is infinite on part of an enclosure. {_IN_RANGE}")
    ends = [end for x in results for end in reals.enclose(x)]
    return min(ends) if min(ends) == max(ends) else Bounds(min(ends), max(ends))
