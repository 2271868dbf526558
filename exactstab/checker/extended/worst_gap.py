"""`worst_gap`. The gap is a polynomial in P. A witness shows the lower end, and subdivision proves the upper one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

from exactstab.checker.kernel.arithmetic import Doubt, Invalid, dot, require
from exactstab.checker.kernel.datasets import orderings
from exactstab.checker.kernel.evidence import Evidence, on_one_scale
from exactstab.exact.polynomials import maximize
from exactstab.exact.reals import Number, enclose, ratio, total
from exactstab.exact.values import Bounds
from exactstab.limits import Limits

Exponents = tuple[int, ...]
Corner = Sequence[Fraction]


def _polynomial(e: Evidence) -> dict[Exponents, Number]:
    """gap = the sum over S and z of P(S) P(z) (l(S, z) - the empirical risk), with each P(z) a variable."""
    terms = defaultdict[Exponents, list[Number]](list)
    for ways, counts, law in e.groups():
        empirical = ratio(dot(counts, law.losses), e.n)
        for z, loss in enumerate(law.losses):
            terms[*counts[:z], counts[z] + 1, *counts[z + 1 :]].append(ways * (loss - empirical))
    return {exponents: total(parts) for exponents, parts in terms.items()}


def _at(polynomial: dict[Exponents, Number], p: Corner) -> Number:
    return total(c * math.prod(map(pow, p, exponents)) for exponents, c in polynomial.items())


def attained(e: Evidence, witness: dict[str, Any]) -> Number:
    return _at(_polynomial(e), e.document.distribution(witness.pop("distribution"), e.m))


def confirmed(e: Evidence) -> Any:
    """The stated value, once both of its ends are proven. Where none is stated, the engine's search suggests one."""
    polynomial, data = _polynomial(e), e.document.data
    stated, witness = data["values"].get("worst_gap"), data["witnesses"].get("worst_gap")
    if stated is None or witness is None:
        found, point = maximize(polynomial, e.m, Limits(steps=e.a.steps))
        low, high = (found.lo, found.hi) if isinstance(found, Bounds) else (found, found)
    else:
        ends = [stated["lo"], stated["hi"]] if isinstance(stated, dict) else [stated] * 2
        require(all(isinstance(end, str) and "inf" not in end for end in ends), "worst_gap is stated as no number.")
        (low, high), point = map(e.document.number, ends), tuple(e.document.distribution(witness["distribution"], e.m))
    if not low <= _at(polynomial, point) <= high or _passes(polynomial, high, e.m, e.a.steps):
        raise (Invalid if stated else Doubt)(
            "The table gives worst_gap outside its stated bounds, or its witness does."
        )
    return low if low == high else Bounds(low, high)


def _passes(polynomial: dict[Exponents, Number], bound: Number, m: int, steps: int) -> bool:
    """Whether the gap is above the bound for some P.

    On a simplex, a polynomial lies below its largest Bernstein coefficient, and equals those at the corners. So cut
    the longest edge until no coefficient of the gap less the bound is positive. Only their signs matter.
    """
    places, degree = {e: place for place, e in enumerate(polynomial)}, sum(next(iter(polynomial)))
    first, _ = on_one_scale([enclose(c)[1] / orderings(e) - enclose(bound)[0] for e, c in polynomial.items()])
    lines = {edge: _lines(places, *edge) for edge in combinations(range(m), 2)}
    units = [[Fraction(y == z) for y in range(m)] for z in range(m)]
    corners, waiting = [places[tuple(degree * int(x) for x in unit)] for unit in units], [(first, units)]
    for _ in range(2 * steps // (len(places) * (degree // m + 2)) + 2):  # A cut costs that many, and makes two parts.
        coefficients, simplex = waiting.pop()
        if above := [point for point, place in zip(simplex, corners, strict=True) if coefficients[place] > 0]:
            require(_at(polynomial, above[0]) > bound, "worst_gap is too close to its stated bound to tell.", Doubt)
            return True
        if max(coefficients) > 0:
            rough = [list(map(float, point)) for point in simplex]
            i, j = max(lines, key=lambda edge: math.dist(rough[edge[0]], rough[edge[1]]))
            t = _simple_cut(simplex[0][0], simplex[1][0]) if m == 2 else Fraction(1, 2)
            cut = [a + t * (b - a) for a, b in zip(simplex[i], simplex[j], strict=True)]
            for part, moved in zip(_split(coefficients, lines[i, j], t, degree), (j, i), strict=True):
                waiting.append((part, [*simplex[:moved], cut, *simplex[moved + 1 :]]))
        if not waiting:
            return False
    raise Doubt("The upper end of worst_gap takes too many steps to prove.", "steps")


def _simple_cut(start: Fraction, end: Fraction) -> Fraction:
    """How far along the segment a simple rational lies. An exact maximum is proven only by a cut at its place."""
    most = 2
    while not Fraction(1, 8) <= (t := (((start + end) / 2).limit_denominator(most) - start) / (end - start)) <= 0.875:
        most += 1 + most // 4
    return t


def _lines(places: dict[Exponents, int], i: int, j: int) -> list[list[int]]:
    """The coefficients in lines parallel to an edge, each from corner i to corner j."""
    lines = defaultdict[Exponents, list[int]](list)
    for e in sorted(places, key=lambda e: e[j]):
        lines[*e[:i], *e[i + 1 : j], *e[j + 1 :]].append(places[e])
    return [line for line in lines.values() if len(line) > 1]


def _split(coefficients: list[int], lines: list[list[int]], t: Fraction, degree: int) -> tuple[list[int], list[int]]:
    """De Casteljau's rule, up to a positive factor: the part that keeps corner i, and the one that keeps j."""
    u, v = t.as_integer_ratio()
    scales = [v ** (degree - k) for k in range(degree + 1)]
    near = [c * scales[0] for c in coefficients]
    far = near.copy()
    for line in lines:
        row = [coefficients[place] for place in line]
        for k in range(1, len(line)):
            row = [(v - u) * a + u * b for a, b in pairwise(row)]
            near[line[k]], far[line[-1 - k]] = row[0] * scales[k], row[-1] * scales[k]
    return near, far
