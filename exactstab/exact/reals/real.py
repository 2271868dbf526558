"""`Real`, and the functions of it. Each checks its argument's sign, and leaves the algebra to the normal form."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar, cast

from flint import fmpz

from exactstab.errors import BadValue, MathError, Undecided
from exactstab.exact.floats import SWITCH, approximating
from exactstab.exact.rationals import Pending, Rational, as_rational, from_fmpq, is_float, to_fmpq
from exactstab.exact.reals.balls import enclose
from exactstab.exact.reals.signs import compare, sign
from exactstab.exact.reals.terms import (
    LARGEST_POWER_BITS,
    Formula,
    Symbolic,
    add,
    exponential,
    formula,
    from_atom,
    logarithm,
    multiply,
    negate,
    quotient,
    square_root,
    subtract,
    terms_of,
    whole_power,
)
from exactstab.exact.sums import balanced_sum
from exactstab.messages import shorten

T = TypeVar("T")


_INF = cast("Number", math.inf)
"""Only an infinite argument gives it. `as_number` refuses it, so it is never a weight or a loss."""


def _is_infinite(x: Any) -> bool:
    return is_float(x) and abs(x) == math.inf


def _binary(
    function: Callable[[Any, Any], Any], at_infinity: Callable[[Any, float], Any] | None = None
) -> Callable[[Real, Any], Any]:
    def method(self: Real, other: Any) -> Any:
        if type(other) in (int, Real):
            return function(self, other)
        if isinstance(other, Pending) or not (hasattr(other, "__float__") and getattr(other, "ndim", 0) == 0):
            return NotImplemented
        if at_infinity and _is_infinite(other):
            return at_infinity(self, float(other))
        return function(self, as_number(other, "an operand of a certified real"))

    return method


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Real, Any], bool]:
    return _binary(lambda a, b: test(compare(a, b), 0), lambda _, end: test(0, end))


def _scaled_infinity(factor: Number, end: float) -> float:
    if not (side := sign(factor)):
        raise MathError("infinity times or over 0", "It has no value: treat that case apart.")
    return side * end


class Real(Formula):
    """A real number, held as an exact formula. `es.exp`, `es.log`, `es.sqrt` and `es.Phi` make them.

    Arithmetic is exact. A comparison or a rounding is proven, or raises `Undecided`. `lo` and `hi` are rationals
    at most 1e-30 apart that enclose the number.

    Of `math`, only `floor`, `ceil` and `trunc` keep it exact. A fractional power of a `Fraction` b is a float, so write
    `exp(x * log(b))`.

    >>> from exactstab import sqrt
    >>> (1 + sqrt(2)) * (1 - sqrt(2)), sqrt(8) < 3
    (Fraction(-1, 1), True)
    """

    __slots__ = ()
    __hash__ = Formula.__hash__

    @property
    def lo(self) -> Fraction:
        """A rational that is at most this number, and within 1e-30 of it."""
        return enclose(self)[0]

    @property
    def hi(self) -> Fraction:
        """A rational that is at least this number, and within 1e-30 of it."""
        return enclose(self)[1]

    def __float__(self) -> float:
        return float(self.lo)

    def __floor__(self) -> int:
        lo, hi = map(math.floor, enclose(self))
        return hi if lo == hi or self >= hi else lo

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __trunc__(self) -> int:
        below = math.floor(self)
        return below if below >= 0 else math.ceil(self)

    __int__ = __trunc__

    def __round__(self, ndigits: int | None = None) -> Rational:
        """As for a `Fraction`: a tie goes to the even side."""
        if ndigits is not None:
            scale = Fraction(10) ** operator.index(ndigits)
            rounded: Fraction = round(self * scale) / scale
            return rounded
        raised = self + Fraction(1, 2)
        nearest: int = math.floor(raised)
        return nearest - 1 if nearest % 2 and raised == nearest else nearest

    def __bool__(self) -> bool:
        return sign(self) != 0

    def __deepcopy__(self, memo: object) -> Real:
        return self

    def __neg__(self) -> Real:
        return Real(terms_of(negate(self)))

    def __pos__(self) -> Real:
        return self

    def __abs__(self) -> Any:
        return maximum([self, -self])

    def __rpow__(self, base: Any) -> Any:
        # Some versions of Python round a Fraction to a float before they ask the exponent.
        if is_float(base) and not approximating():
            raise BadValue(
                f"{base} ** {formula(self)}, whose base is a float or a Fraction that Python made one",
                f"Write es.exp(x * es.log(base)) in place of base ** x. Or, to accept rounding, {SWITCH}.",
            )
        return power(as_number(base, "the base of a power"), self)

    __add__ = __radd__ = _binary(lambda a, b: number_of(add([a, b])), lambda _, end: end)
    __sub__ = _binary(lambda a, b: number_of(subtract(a, b)), lambda _, end: -end)
    __rsub__ = _binary(lambda a, b: number_of(add([negate(a), b])), lambda _, end: end)
    __mul__ = __rmul__ = _binary(lambda a, b: number_of(multiply(a, b)), _scaled_infinity)
    __truediv__ = _binary(lambda a, b: ratio(a, b), lambda *_: Fraction(0))
    __rtruediv__ = _binary(lambda a, b: ratio(b, a), _scaled_infinity)
    __floordiv__ = _binary(lambda a, b: math.floor(ratio(a, b)))
    __rfloordiv__ = _binary(lambda a, b: math.floor(ratio(b, a)))
    __mod__ = _binary(lambda a, b: a - a // b * b)
    __rmod__ = _binary(lambda a, b: b - b // a * a)
    __divmod__ = _binary(lambda a, b: (a // b, a % b))
    __rdivmod__ = _binary(lambda a, b: (b // a, b % a))
    __pow__ = _binary(lambda a, b: power(a, b))
    __eq__ = _comparison(operator.eq)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)


Number: TypeAlias = int | Fraction | Real


def number_of(x: Symbolic) -> Number:
    """A formula as a `Real`, which has the operators."""
    return x if isinstance(x, Real) or not isinstance(x, Formula) else Real(terms_of(x))


def as_number(value: object, role: str, *, binary: bool = False) -> Number:
    """A user's number: a certified real as it is, anything else by the rule for rationals."""
    return value if type(value) is Real else as_rational(value, role, binary=binary)


def total(values: Iterable[Number]) -> Number:
    """The exact sum, in time near linear even when every term has a denominator of its own."""
    rationals: list[Rational] = []
    reals: list[Number] = []
    for value in values:
        if isinstance(value, Real):
            reals.append(value)
        else:
            rationals.append(value)
    rational = Fraction(rationals[0]) if len(rationals) == 1 else balanced_sum(list(map(to_fmpq, rationals)))
    return number_of(add([rational, *reals])) if reals else rational


def ratio(top: Number, bottom: Number) -> Number:
    """top / bottom, never a float."""
    if isinstance(top, Real) or isinstance(bottom, Real):
        if sign(bottom) == 0:
            raise ZeroDivisionError("division by zero")
        return number_of(quotient(top, bottom))
    if bottom.numerator.bit_length() + top.denominator.bit_length() > 2000:
        return from_fmpq(to_fmpq(top) / to_fmpq(bottom))
    return Fraction(top, bottom)


def magnitude(x: Number) -> Number:
    """abs(x), typed for every kind of number."""
    size: Number = x.__abs__()
    return size


def sqrt(x: Any) -> Number:
    """The exact square root: a `Fraction` where it is rational, else a certified real.

    >>> sqrt(Fraction(9, 4)), sqrt(8)
    (Fraction(3, 2), 2*sqrt(2))
    """
    if _is_infinite(x) and x > 0:
        return _INF
    value = as_number(x, "the argument of sqrt")
    side = sign(value)
    if side < 0:
        raise MathError(f"sqrt of the negative number {shorten(formula(value))}", "Its argument must be 0 or more.")
    return number_of(square_root(value)) if side else Fraction(0)


def exp(x: Any) -> Number:
    """e to the power x, as a certified real.

    >>> exp(1) * exp(-1), exp(2 * log(3))
    (Fraction(1, 1), Fraction(9, 1))
    """
    if _is_infinite(x):
        return _INF if x > 0 else Fraction(0)
    return number_of(exponential(as_number(x, "the argument of exp")))


def log(x: Any) -> Number:
    """The natural logarithm, as a certified real.

    >>> log(12)
    2*log(2) + log(3)
    """
    if _is_infinite(x) and x > 0:
        return _INF
    value = as_number(x, "the argument of log")
    if sign(value) <= 0:
        raise MathError(f"log of {shorten(formula(value))}", "Its argument must be positive.")
    return number_of(logarithm(value))


def Phi(x: Any) -> Number:
    """The standard normal distribution function, as a certified real.

    >>> Phi(1) + Phi(-1)
    Fraction(1, 1)
    """
    value = as_number(x, "the argument of Phi")
    side = sign(value)
    if side == 0:
        return Fraction(1, 2)
    # Only lower tails are atoms, so the 1 of an upper tail cancels exactly and costs no precision.
    return number_of(from_atom("Phi", value)) if side < 0 else 1 - number_of(from_atom("Phi", -value))


def power(base: Number, exponent: Number, most_bits: int = LARGEST_POWER_BITS) -> Number:
    """base ** exponent, exactly. A negative base takes whole exponents only."""
    if isinstance(exponent, Real) or exponent.denominator > 2:
        if sign(base) == 0:
            return Fraction(0) ** sign(exponent)
        return _rational_root(base, exponent, most_bits) or exp(exponent * log(base))
    if exponent.denominator == 2:
        return power(sqrt(base), exponent.numerator, most_bits)
    if exponent < 0 and isinstance(base, Real):
        return ratio(1, power(base, -exponent, most_bits))
    return number_of(whole_power(base, exponent.numerator, most_bits))


def _rational_root(base: Number, exponent: Number, most_bits: int) -> Number | None:
    if isinstance(base, Real) or isinstance(exponent, Real) or base < 0:
        return None
    k = exponent.denominator
    if k > math.log2(max(base.numerator, base.denominator)):
        return None
    root = Fraction(int(fmpz(base.numerator).root(k)), int(fmpz(base.denominator).root(k)))
    return power(root, exponent.numerator, most_bits) if root**k == base else None


def contenders(candidates: Iterable[tuple[Number, T]]) -> list[tuple[Number, T]]:
    """The first candidate of the largest value, with any others that a quick proof cannot separate from it."""
    kept: list[tuple[Number, T]] = []
    for candidate in candidates:
        value, rivals = candidate[0], []
        for rival in kept:
            try:
                real = isinstance(value, Real) or isinstance(rival[0], Real)
                if compare(value, rival[0], thorough=False) <= 0 if real else value <= rival[0]:
                    break
            except Undecided:
                rivals.append(rival)
        else:
            kept = [*rivals, candidate]
    return kept


def maximum(values: Iterable[Number]) -> Number:
    """The largest value. Where a tie cannot be broken, the exact formula max(...) of the contenders."""
    return maximum_of([value for value, _ in contenders((value, None) for value in values)])


def maximum_of(tied: list[Number]) -> Number:
    return tied[0] if len(tied) == 1 else number_of(from_atom("max", *tied))


def minimum(values: Iterable[Number]) -> Number:
    return -maximum(-value for value in values)


def agree(a: Number, b: Number) -> bool:
    """Whether two computations of one number match: exactly for rationals, else as far as a quick proof can tell."""
    try:
        return compare(a, b, thorough=False) == 0
    except Undecided:
        return True
