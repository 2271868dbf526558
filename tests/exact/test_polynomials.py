import math
from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstab as es
from exactstab.exact.combinatorics import compositions, multinomial
from exactstab.exact.polynomials import maximize
from exactstab.exact.values import Bounds


def counts(total, parts):
    return [e for e in product(range(total, -1, -1), repeat=parts) if sum(e) == total]


def at(polynomial, point):
    return sum(c * math.prod(map(pow, point, e)) for e, c in polynomial.items())


def ends(value):
    return (value.lo, value.hi) if isinstance(value, Bounds) else (value, value)


@pytest.mark.parametrize(("total", "parts"), [(0, 1), (0, 3), (3, 1), (4, 2), (3, 4)])
def test_compositions_and_their_orderings(total, parts):
    assert list(compositions(total, parts)) == counts(total, parts)
    for e in counts(total, parts):
        assert multinomial(e) == len(set(permutations(z for z, k in enumerate(e) for _ in range(k))))
    assert multinomial([300, 2]) == 302 * 301 // 2


@pytest.mark.parametrize(("m", "highest", "steps"), [(1, 3, 1), (2, 8, 100), (3, 4, 12), (4, 3, 6)])
@given(data=st.data())
def test_the_bounds_are_narrow_attained_and_above_a_grid(m, highest, steps, data):
    terms = counts(data.draw(st.integers(1, highest)), m)
    polynomial = {e: Fraction(data.draw(st.integers(-9, 9)) * multinomial(e), 7) for e in terms}
    found = maximize(polynomial, m, es.Limits())
    (lo, hi), point = ends(found.value), found.point
    assert sum(point) == 1
    assert min(point) >= 0
    assert at(polynomial, point) == lo <= hi <= lo + Fraction(1, 10**9)
    assert max(at(polynomial, e) for e in counts(steps, m)) <= hi * steps ** sum(terms[0])


@pytest.mark.parametrize(
    ("polynomial", "truth"),
    [
        ({(2, 1): 1}, Fraction(4, 27)),
        ({(1, 0): 3, (0, 1): 3}, 3),
        ({(2, 1): 1, (1, 2): -1}, es.sqrt(3) / 18),
        ({(1, 1): es.exp(1)}, es.exp(1) / 4),
        ({(1, 2, 4): 1}, Fraction(4 * 4**4, 7**7)),
        ({(2, 1, 0): 1, (1, 2, 0): -1}, es.sqrt(3) / 18),
        ({(1, 1, 1): es.log(2)}, es.log(2) / 27),
    ],
)
def test_known_maxima(polynomial, truth):
    lo, hi = ends(maximize(polynomial, len(next(iter(polynomial))), es.Limits()).value)
    assert lo <= truth <= hi <= lo + Fraction(1, 10**9)


def test_a_rational_peak_on_two_points_is_exact():
    found = maximize({(2, 1): 1}, 2, es.Limits())
    assert (found.value, found.point) == (Fraction(4, 27), (Fraction(2, 3), Fraction(1, 3)))


@pytest.mark.parametrize(
    ("exponents", "steps", "words"), [((9, 9), 99, "degree"), ((1, 2, 4), 99, "terms"), ((1, 2, 4), 4000, "between")]
)
def test_undecided_when_the_budget_ends(exponents, steps, words):
    with pytest.raises(es.Undecided, match=f"{words}.*--max-steps"):
        maximize({exponents: 1}, len(exponents), es.Limits(steps=steps))
