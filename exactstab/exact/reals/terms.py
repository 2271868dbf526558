"""The normal form of a real, and its arithmetic.

A real is a sum of terms. A term is a rational, times exp(x), times integer powers of atoms such as
sqrt(2), log(3) or a bracketed sum. Like terms cancel, and a sum that turns out rational is a `Fraction`.
Nothing here looks at a sign: the caller vouches that a divisor is not zero, and that a root's argument is positive.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, Literal, NamedTuple, TypeAlias

from flint import arb

from exactstab.errors import TooLarge
from exactstab.exact.factors import rational_factors
from exactstab.exact.rationals import Rational, from_fmpq, rational_text, to_fmpq
from exactstab.messages import shorten

AtomKind = Literal["sqrt", "log", "Phi", "max", "bracket"]

# A longer sum stays in brackets when it is multiplied by another sum, so products cannot explode.
_EXPAND = 16
_MOST_SQUARED = 1024
LARGEST_POWER_BITS = 2**24
_LONGEST_EXPONENT_BITS = 256


class Atom:
    """A function of exact arguments that the normal form cannot take apart."""

    __slots__ = ("_hash", "arguments", "balls", "depth", "kind")

    def __init__(self, kind: AtomKind, *arguments: Symbolic) -> None:
        self.kind, self.arguments = kind, arguments
        self._hash = hash((kind, arguments))
        self.depth: int = 1 + max((atom.depth for x in arguments for atom in atoms_of(x)), default=0)
        self.balls: dict[int, arb] = {}

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Atom)
            and (self._hash, self.kind) == (other._hash, other.kind)
            and list(map(terms_of, self.arguments)) == list(map(terms_of, other.arguments))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Atom, (self.kind, *self.arguments)

    def __str__(self) -> str:
        return f"{'' if self.kind == 'bracket' else self.kind}({', '.join(map(formula, self.arguments))})"


class Monomial(NamedTuple):
    exponent: Symbolic = 0
    factors: frozenset[tuple[Atom, int]] = frozenset()


Terms = dict[Monomial, Fraction]
ONE = Monomial()


class Formula:
    """A sum of terms that is not plainly rational. `Real` adds the operators, some of which need a proof of a sign."""

    __slots__ = ("_hash", "_terms", "ball")

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._hash: int | None = None
        self.ball: arb | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._terms == other._terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self._terms.items()))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._terms,)

    def __repr__(self) -> str:
        return formula(self)


Symbolic: TypeAlias = int | Fraction | Formula


def terms_of(x: Symbolic) -> Terms:
    if isinstance(x, Formula):
        return x._terms
    return {ONE: Fraction(x)} if x else {}


def atoms_of(x: Symbolic) -> set[Atom]:
    """The atoms that are factors of the terms of x, without those nested in them."""
    return {atom for monomial in terms_of(x) for atom, _ in monomial.factors}


def from_terms(terms: Terms) -> Symbolic:
    """The number keeps the dict."""
    if not all(terms.values()):
        terms = {monomial: c for monomial, c in terms.items() if c}
    if terms.keys() <= {ONE}:
        return terms.get(ONE, Fraction(0))
    return Formula(terms)


def from_atom(kind: AtomKind, *arguments: Symbolic, power: int = 1) -> Formula:
    return Formula({Monomial(0, frozenset({(Atom(kind, *arguments), power)})): Fraction(1)})


def add(values: Iterable[Symbolic]) -> Symbolic:
    terms: Terms = {}
    for more in map(terms_of, values):
        if not terms:
            terms = more.copy()  # A copy keeps the hashes, which are slow to find for fractions.
            continue
        for monomial, c in more.items():
            size, before = len(terms), terms.setdefault(monomial, c)
            if len(terms) > size:
                continue
            if c := before + c:
                terms[monomial] = c
            else:
                del terms[monomial]
    return from_terms(terms)


def negate(x: Symbolic) -> Symbolic:
    return Formula({monomial: -c for monomial, c in x._terms.items()}) if isinstance(x, Formula) else -x


def subtract(a: Symbolic, b: Symbolic) -> Symbolic:
    return add([a, negate(b)])


def multiply(a: Symbolic, b: Symbolic, *, expand: bool = False) -> Symbolic:
    for x, factor in (a, b), (b, a):
        if isinstance(x, Formula) and not isinstance(factor, Formula):
            return x if factor == 1 else from_terms({monomial: c * factor for monomial, c in x._terms.items()})
    left, right = terms_of(a), terms_of(b)
    if not expand and min(len(left), len(right)) > 1:
        left, right = (terms_of(from_atom("bracket", Formula(t))) if len(t) > _EXPAND else t for t in (left, right))
    return add(_product(c * d, x, y) for x, c in left.items() for y, d in right.items())


def _product(coefficient: Fraction, x: Monomial, y: Monomial, direction: int = 1) -> Symbolic:
    """coefficient * x * y**direction, in normal form."""
    if y is ONE or (x is ONE and direction == 1):
        return Formula({x if y is ONE else y: coefficient})
    powers = dict(x.factors)
    for atom, power in y.factors:
        powers[atom] = powers.get(atom, 0) + direction * power
    exponent, other = x.exponent, y.exponent if direction == 1 else negate(y.exponent)
    if isinstance(exponent, Formula):
        exponent = add([exponent, other])
    else:
        exponent = add([other, exponent]) if isinstance(other, Formula) else exponent + other
    outside: list[Symbolic] = []
    for atom, power in powers.items():
        argument = atom.arguments[0]
        if atom.kind == "sqrt" and power not in (0, 1):
            outside.append(whole_power(argument, power // 2))
            powers[atom] = power % 2
        elif atom.kind == "bracket" and power == 1 and len(terms_of(argument)) <= _EXPAND:
            outside.append(argument)
            powers[atom] = 0
    if isinstance(exponent, Formula):
        exponent, algebraic = _split_exponent(exponent)
        outside += algebraic
    factors = frozenset(item for item in powers.items() if item[1])
    return reduce(multiply, outside, from_terms({Monomial(exponent, factors): coefficient}))


def quotient(a: Symbolic, b: Symbolic) -> Symbolic:
    if not isinstance(b, Formula):
        return multiply(a, 1 / Fraction(b))
    top, bottom = terms_of(a), terms_of(b)
    y, d = next(iter(bottom.items()))
    if len(bottom) == 1:
        return add(_product(c / d, x, y, -1) for x, c in top.items())
    for guess in _single_quotients(top, bottom) if len(top) == len(bottom) else ():
        if terms_of(multiply(guess, b)) == top:
            return from_terms(terms_of(guess))  # A rational quotient must be a `Fraction`, and hash as one.
    return multiply(a, from_atom("bracket", b, power=-1))


def _single_quotients(top: Terms, bottom: Terms) -> Iterable[Symbolic]:
    """The single terms that top / bottom may be. In sums of plain exponentials, the largest exponents pair up."""
    if any(x.factors or isinstance(x.exponent, Formula) for x in (*top, *bottom)):
        y, xs = next(iter(bottom)), list(top) if len(top) <= _EXPAND else []
    else:
        y, xs = max(bottom), [max(top)]
        if top[xs[0]] * bottom[min(bottom)] != bottom[y] * top[min(top)]:  # So do the smallest.
            return ()
    return (_product(top[x] / bottom[y], x, y, -1) for x in xs)


def whole_power(base: Symbolic, k: int, most_bits: int = LARGEST_POWER_BITS) -> Symbolic:
    """A power of over `most_bits` is refused before the work: GMP ends the process on a number that it cannot hold."""

    def admit(factor: Symbolic, times: int) -> None:
        if times > 2 and times * Fraction(_bits(factor)) > most_bits:
            raise TooLarge(
                f"{shorten(formula(base), 60)} to the power {shorten(rational_text(k), 60)} is too long to compute: it "
                f"has over {int(most_bits * math.log10(2)):,} digits. Use a smaller exponent, or order of renyi."
            )

    if not isinstance(base, Formula):
        if abs(base) in (0, 1) and abs(k) > 2:  # FLINT refuses a long exponent, and only its sign and parity count.
            k = (2 + k % 2) * (1 if k > 0 else -1)
        admit(base, abs(k))
        return from_fmpq(to_fmpq(base) ** k)
    if k < 0:
        return quotient(1, whole_power(base, -k, most_bits))
    result: Symbolic = Fraction(1)
    if k.bit_length() > _LONGEST_EXPONENT_BITS:
        admit(2, k)
    (term, c), *others = base._terms.items()
    if k and c == 1 and not (others or term.factors or isinstance(term.exponent, Formula)):
        return Formula({Monomial(k * term.exponent): c})
    for place in reversed(range(k.bit_length())):
        result = multiply(multiply(result, result), base if k >> place & 1 else 1)
        if k > _MOST_SQUARED and len(terms_of(result)) > _EXPAND:  # Further squares would nest brackets in brackets.
            return from_atom("bracket", base, power=k)
        if _bits(result) > 1000:  # Shorter coefficients may yet go into a bracket, and stop growing.
            admit(result, 2**place)
    return result


def _bits(x: Symbolic) -> float:
    """The length of its longest coefficient."""
    return max((math.log2(max(abs(c.numerator), c.denominator)) for c in terms_of(x).values()), default=0)


def square_root(x: Symbolic) -> Symbolic:
    if isinstance(x, Formula):
        (monomial, c), *others = x._terms.items()
        if others or monomial.factors:
            return from_atom("sqrt", x)
        return multiply(square_root(c), exponential(quotient(monomial.exponent, 2)))
    factors = rational_factors(x)
    outside = math.prod((Fraction(base) ** (count // 2) for base, count in factors), start=Fraction(1))
    inside = frozenset((Atom("sqrt", base), 1) for base, count in factors if count % 2)
    return from_terms({Monomial(0, inside): outside})


def exponential(x: Symbolic) -> Symbolic:
    rest, powers = _split_exponent(x)
    return reduce(multiply, powers, from_terms({Monomial(rest): Fraction(1)}))


def logarithm(x: Symbolic) -> Symbolic:
    if not isinstance(x, Formula):
        return add(multiply(from_atom("log", base), count) for base, count in rational_factors(x))
    (monomial, c), *others = x._terms.items()
    if others or c < 0 or any(atom.kind != "sqrt" for atom, _ in monomial.factors):
        return from_atom("log", x)
    roots = (quotient(logarithm(atom.arguments[0]), 2) for atom, _ in monomial.factors)
    return add([logarithm(c), monomial.exponent, *roots])


def _split_exponent(x: Symbolic) -> tuple[Symbolic, list[Symbolic]]:
    """Write exp(x) as exp(rest) times powers: a whole or half multiple of log(y) in x is a power of y."""
    rest, powers = dict(terms_of(x)), []
    for monomial, c in terms_of(x).items():
        if len(monomial.factors) == 1 and not terms_of(monomial.exponent) and c.denominator <= 2:
            ((atom, k),) = monomial.factors
            base = atom.arguments[0]
            room = LARGEST_POWER_BITS // base.bit_length() if isinstance(base, int) else 64
            if atom.kind == "log" and k == 1 and abs(c) <= room:
                powers.append(whole_power(square_root(base) if c.denominator == 2 else base, c.numerator))
                del rest[monomial]
    return from_terms(rest), powers


def formula(x: Symbolic) -> str:
    """The number as text in the expression language, the same on every run."""
    if isinstance(x, Rational):
        return rational_text(x)
    parts = sorted((_monomial_text(monomial), c) for monomial, c in x._terms.items())
    text = ""
    for factors, c in sorted(parts, key=lambda part: part[1] < 0):
        size = rational_text(abs(c))
        body = factors[1:] if size == "1" and factors.startswith("*") else size + factors
        text += (" - " if c < 0 else " + ") + body
    return text[3:] if text[1] == "+" else "-" + text[3:]


def _monomial_text(monomial: Monomial) -> str:
    parts = [f"{'*' if k > 0 else '/'}{atom}{f'**{abs(k)}' if abs(k) > 1 else ''}" for atom, k in monomial.factors]
    if terms_of(monomial.exponent):
        parts.append(f"*exp({formula(monomial.exponent)})")
    return "".join(sorted(parts))
