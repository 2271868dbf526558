"""Reals as quotients of polynomials in exponentials."""

from fractions import Fraction as F

import pytest

import exactstab as es
from exactstab.exact.reals.expanding import cleared
from exactstab.exact.reals.quotients import vanishes

BASES = [es.exp(F(-1, 3)), es.exp(-es.log(3) / 4), es.exp(-es.log(12) / 4), es.exp(-1 - es.sqrt(2)), es.sqrt(F(1, 2))]


@pytest.mark.parametrize("r", BASES)
def test_a_geometric_sum_is_proven_and_a_near_miss_is_not(r):
    difference = (1 - r**7) / (1 - r) - sum(r**k for k in range(7))
    assert vanishes(difference)
    assert not vanishes(difference + r / 10**60)
    assert difference + r / 10**60 > 0


@pytest.mark.parametrize("r", BASES)
def test_cleared_weights_keep_their_proportions_and_have_no_divisor(r):
    weights = [r / (1 - r**2), 1 / (1 - 1 / r) ** 2, 2 + 1 / (1 + 1 / (1 + r))]
    plain = cleared(weights)
    assert not any("/(" in repr(x) for x in plain)
    assert all(x > 0 for x in plain)
    assert [float(x / plain[0]) for x in plain] == pytest.approx([float(x / weights[0]) for x in weights], rel=1e-14)


def test_other_atoms_are_left_as_they_are():
    weights = [1 / (1 + es.Phi(1)), es.log(2)]
    assert cleared(weights) == weights
    assert not vanishes(weights[0])
