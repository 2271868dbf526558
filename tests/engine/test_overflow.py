import ast
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import exactstab as es
from exactstab.engine.online import machine
from tests.support import TESTS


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


def test_pairs_of_states_where_numpys_default_integer_has_32_bits(monkeypatch):
    """As it has in NumPy 1 on Windows."""
    monkeypatch.setattr(
        machine, "np", SimpleNamespace(**{**vars(np), "array": lambda x, dtype=np.int32: np.array(x, dtype)})
    )
    learner = es.online(0, lambda w, z, t: w + z, lambda w: es.bernoulli(Fraction(w, 30)))
    analysis = es.analyze(es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: h != z), 30)
    assert analysis.gamma == analysis.beta == analysis.gamma_loo == Fraction(1, 30)


def test_no_array_is_made_with_the_default_integer():
    place_of_dtype = {"np.array": 1, "np.fromiter": 1, "np.full": 2, "np.indices": 1, "np.arange": 3}
    calls = [
        node
        for folder in ("engine", "measures", "running")
        for path in (TESTS.parent / "exactstab" / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in place_of_dtype
    ]
    assert len(calls) > 20
    for call in calls:
        dtypes = [
            *call.args[place_of_dtype[ast.unparse(call.func)] :],
            *(k.value for k in call.keywords if k.arg == "dtype"),
        ]
        assert set(map(ast.unparse, dtypes)) - {"int"}, ast.unparse(call)
