"""Guessing a closed form in n from exact values. A guess is a conjecture, never a result.

The values must be rational. The formulas are rational functions whose degrees sum to at most 10 and, for sizes in a
row, sums of up to five terms such as (3/4)**n, over 1, n or n**2. None has a binomial coefficient or a floor. Where
that is cheap and exact, `analyze` tries a formula at ten or three times the largest size, and drops it if it fails.

Values that depend on the parity of n may fit on sizes such as 2,4,6,8,10.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_mat, fmpz_poly

from exactstab.exact.products import divided, factored
from exactstab.exact.rationals import from_fmpq, to_fmpq

_HELD_OUT = 2
_MOST_UNKNOWNS = 11
_LONGEST_BITS = 4000
_FITTED_AMONG = 30
"""The first sizes, whose values are short. A fit on the long ones would take as long as a sweep."""


@dataclass(frozen=True)
class Conjecture:
    formula: str
    """In the expression language."""
    fitted: tuple[int, ...]
    predicted: tuple[int, ...]
    """The sizes beyond those that fix the formula. It gives their values exactly."""
    has_powers: bool = False
    """Whether n stands in an exponent."""


class _Fit(NamedTuple):
    gives: Callable[[int, Fraction], bool]
    formula: Callable[[], str]
    has_powers: bool = False


def conjecture(values: Mapping[int, object]) -> Conjecture | None:
    """The formula with the fewest unknowns that gives all the values, two of them at least beyond those that fix it.

    The first sizes are often special cases. So a formula may start later, if it then predicts three sizes and
    covers half of them all.
    """
    points = [(n, x) for n, x in sorted(values.items()) if isinstance(x, Fraction)]
    if len(points) < len(values) or any(x.denominator.bit_length() > _LONGEST_BITS for _, x in points):
        return None
    best, covered = None, (len(points) - 1) // 2
    for unknowns in range(1, min(len(points) - _HELD_OUT, _MOST_UNKNOWNS) + 1):
        last = points[:_FITTED_AMONG][-unknowns:]
        for fit in (*_quotients(last), *_sums_of_powers(last)):
            sizes = [n for n, _ in takewhile(lambda point: fit.gives(*point), reversed(points))][::-1]  # noqa: B023
            if len(sizes) > covered and len(sizes) - unknowns >= _HELD_OUT + (len(sizes) < len(points)):
                best = Conjecture(fit.formula(), tuple(sizes[:unknowns]), tuple(sizes[unknowns:]), fit.has_powers)
                if (covered := len(sizes)) == len(points):
                    return best
    return best


def _quotients(points: list[tuple[int, Fraction]]) -> Iterator[_Fit]:
    """The rational functions through the points, with the degree split in each way between top and bottom."""

    def fit(top: fmpz_poly, bottom: fmpz_poly) -> _Fit:
        return _Fit(
            lambda n, x: bottom(n) != 0 and top(n) * x.denominator == bottom(n) * x.numerator,
            lambda: _quotient(top, bottom),
        )

    for above in range(len(points)):
        rows = [
            [x.denominator * n**k for k in range(above + 1)] + [-x.numerator * n**k for k in range(len(points) - above)]
            for n, x in points
        ]
        solution = [row[0] for row in fmpz_mat(rows).nullspace()[0].tolist()]
        yield fit(fmpz_poly(solution[: above + 1]), fmpz_poly(solution[above + 1 :]))


def _sums_of_powers(points: list[tuple[int, Fraction]]) -> Iterator[_Fit]:
    """2k sizes in a row fix a linear recurrence of order k for a(n), n a(n) or n**2 a(n), and so its closed form."""
    order, first = len(points) // 2, points[0][0]
    if len(points) % 2 or points[-1][0] != first + len(points) - 1:
        return
    for below in range(3):
        terms = [to_fmpq(x * n**below) for n, x in points]
        try:
            rule = _solved([terms[i : i + order] for i in range(order)], terms[order:])
        except ZeroDivisionError:
            continue
        factors = factored(fmpq_poly([*(-c for c in rule), 1]).numer())[1]
        if all(factor.degree() == 1 and factor[0] for factor, _ in factors):
            basis = [(fmpq(-factor[0], factor[1]), k) for factor, count in factors for k in range(count)]
            rows = [[n**k * root**n for root, k in basis] for n in range(first, first + order)]
            if any(root != 1 for root, _ in basis):
                yield _powers(dict(zip(basis, _solved(rows, terms[:order]), strict=True)), below)


def _solved(rows: list[list[fmpq]], sums: list[fmpq]) -> list[fmpq]:
    return list(fmpq_mat(rows).solve(fmpq_mat(len(sums), 1, sums)).entries())


def _powers(weights: dict[tuple[fmpq, int], fmpq], below: int) -> _Fit:
    """The sum of c * n**k * root**n, over n**below."""

    def gives(n: int, x: Fraction) -> bool:
        return bool(sum(c * n**k * root**n for (root, k), c in weights.items()) == to_fmpq(x * n**below))

    def formula() -> str:
        scale, terms = math.lcm(*(int(c.q) for c in weights.values())), []
        for root, k in sorted((key for key in weights if weights[key]), key=lambda key: (-abs(key[0]), -key[1])):
            base, factor = from_fmpq(root), _term(int(weights[root, k] * scale), k)
            power = f"{base}**n" if base.denominator == 1 and base > 0 else f"({base})**n"
            terms.append(factor if base == 1 else {"1": "", "-1": "-"}.get(factor, f"{factor}*") + power)
        top, bottom = " + ".join(terms).replace("+ -", "- "), _term(scale, below)
        if bottom == "1":
            return top
        return f"{f'({top})' if len(terms) > 1 else top}/{f'({bottom})' if scale > 1 and below else bottom}"

    return _Fit(gives, formula, has_powers=True)


def _quotient(top: fmpz_poly, bottom: fmpz_poly) -> str:
    common = top.gcd(bottom) * (1 if bottom.leading_coefficient() > 0 else -1)
    above, below = _factors(divided(top, common)), _factors(divided(bottom, common))
    text = "*".join(above).replace("-1*", "-", 1) if above[0] == "-1" else "*".join(above)
    if below == ["1"]:
        return text[1:-1] if len(above) == 1 and text.endswith(")") else text
    return f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"


def _factors(polynomial: fmpz_poly) -> list[str]:
    content, factors = factored(polynomial)
    texts = [] if content == 1 and factors else [str(content)]
    for factor, power in sorted(factors, key=lambda item: (item[0].degree(), abs(item[0][0]))):
        terms = [(int(c), k) for k, c in reversed(list(enumerate(factor.coeffs()))) if c]
        text = " + ".join(_term(c, k) for c, k in terms).replace("+ -", "- ")
        texts.append((f"({text})" if len(terms) > 1 else text) + (f"**{power}" if power > 1 else ""))
    return texts


def _term(c: int, k: int) -> str:
    variable = "n" if k == 1 else f"n**{k}"
    return str(c) if k == 0 else {1: "", -1: "-"}.get(c, f"{c}*") + variable
