from fractions import Fraction

import pytest

import exactstab as es


def test_zero_losses_under_a_distribution_too_fine_for_int64():
    distribution = [Fraction(1, 10**40), 1 - Fraction(1, 10**40)]
    problem = es.Problem(domain=[0, 1], learner=max, loss=lambda h, z: 0, distribution=distribution)
    assert es.analyze(problem, 2).G.items() == [(0, 1)]


@pytest.mark.parametrize("size", [2**62 - 1, 2**62, 2**62 + 1, 2**63 - 1, 2**63])
def test_losses_that_fit_int64_while_their_difference_does_not(size):
    """A difference that wrapped round would lose to the change of 1 at the other point."""
    problem = es.Problem(domain=[0, 1], learner=lambda s: s[0], loss=lambda h, z: [h, size if h else -size][z])
    analysis = es.analyze(problem, 2, cross_check=False)
    assert (analysis.gamma, analysis.loss_range) == (2 * size, 2 * size)
