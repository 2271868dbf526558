"""Guessing a closed form in n from exact values. A guess is a conjecture, never a result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpz_mat, fmpz_poly

from exactstab.exact.products import divided, factored

_HELD_OUT = 2
_HIGHEST_DEGREE = 10
_LONGEST_BITS = 4000


@dataclass(frozen=True)
class Conjecture:
    formula: str
    """A rational function of n, in the expression language."""
    fitted: tuple[int, ...]
    predicted: tuple[int, ...]
    """The sizes that played no part in the fit, and whose values it gives exactly."""


def conjecture(values: Mapping[int, object]) -> Conjecture | None:
    """The rational function of least degree that fits the first sizes and predicts the rest, two of them at least.

    Where none does, the smallest size is left out once, since n = 1 is so often a special case.
    """
    points = {n: x for n, x in sorted(values.items()) if isinstance(x, Fraction)}
    if len(points) < len(values) or any(x.denominator.bit_length() > _LONGEST_BITS for x in points.values()):
        return None
    later = dict(list(points.items())[1:])
    return _fit(points, _HELD_OUT) or _fit(later, _HELD_OUT + 1)


def _fit(points: dict[int, Fraction], held_out: int) -> Conjecture | None:
    sizes = tuple(points)
    for degree in range(min(len(sizes) - held_out, _HIGHEST_DEGREE + 1)):
        for above in range(degree + 1):
            rows = [
                [x.denominator * n**k for k in range(above + 1)]
                + [-x.numerator * n**k for k in range(degree - above + 1)]
                for n, x in list(points.items())[: degree + 1]
            ]
            solution = [row[0] for row in fmpz_mat(rows).nullspace()[0].tolist()]
            top, bottom = fmpz_poly(solution[: above + 1]), fmpz_poly(solution[above + 1 :])
            if all(bottom(n) != 0 and top(n) * x.denominator == bottom(n) * x.numerator for n, x in points.items()):
                return Conjecture(_quotient(top, bottom), sizes[: degree + 1], sizes[degree + 1 :])
    return None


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
