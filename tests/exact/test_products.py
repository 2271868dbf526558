from fractions import Fraction

import pytest
from flint import fmpz_poly
from hypothesis import example, given
from hypothesis import strategies as st

import exactstab as es
from exactstab.errors import Fault
from exactstab.exact.products import divided, factored, times

D = 2**252 - 1
coefficients = st.lists(st.integers(-(2**800), 2**800), min_size=1, max_size=12)


@given(coefficients, coefficients)
@example([-4 * D] * 8, [1024 * D**3] * 8)  # FLINT 3.6.0 gives this product a wrong sign.
def test_a_product_is_the_schoolbook_one(f, g):
    terms = [sum(a * g[k - i] for i, a in enumerate(f) if 0 <= k - i < len(g)) for k in range(len(f) + len(g))]
    assert times(fmpz_poly(f), fmpz_poly(g)) == fmpz_poly(terms)


def test_quotients_and_factors_are_multiplied_back():
    f = fmpz_poly([-2, 0, 2])
    assert divided(f, fmpz_poly([1, 1])) == fmpz_poly([-2, 2])
    assert (factored(f)[0], len(factored(f)[1])) == (2, 2)
    with pytest.raises(Fault, match="python-flint"):
        divided(f, fmpz_poly([2, 1]))


def test_the_law_of_the_gap_where_the_recurrence_has_a_negative_term():
    @es.on_counts
    def learn(counts):
        laws = {1: es.Law.uniform(range(8)), 3: es.Law.uniform(range(0, -8, -1)), 4: es.Law.weighted({0: 31, -1: 1})}
        return laws.get(counts.total(), 0)

    cell = es.Problem(
        domain=[0, 1], learner=learn, loss=lambda h, z: h, distribution=[Fraction(1, D), 1 - Fraction(1, D)]
    )
    whole = es.partitioned([es.Cell(cell, copies=2)])
    assert es.analyze(whole, 4).G.items() == es.analyze(whole.flattened(), 4).G.items()
