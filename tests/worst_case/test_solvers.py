"""The exact elimination, and what is assumed of HiGHS."""

import time

import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

from exactstab.errors import Fault
from exactstab.worst_case.elimination import Factors, Singular
from exactstab.worst_case.floating import INFINITY, OutOfTime, Solver


@given(st.lists(st.sampled_from([1, 0, -1, 0, 2, 3]), min_size=30, max_size=30))
def test_elimination_agrees_with_dense_matrices(entries):
    matrix, right = fmpq_mat(5, 5, entries[:25]), fmpq_mat(5, 1, entries[25:])
    columns = {j: {i: matrix[i, j] for i in range(5) if matrix[i, j]} for j in range(5)}
    if matrix.det() == 0:
        with pytest.raises(Singular):
            Factors(columns)
        return
    factors, vector = Factors(columns), dict(enumerate(map(fmpq, entries[25:])))
    for found, dense in ((factors.solve(vector), matrix), (factors.solve_transposed(vector), matrix.transpose())):
        assert [found.get(i, 0) for i in range(5)] == dense.solve(right).entries()


@pytest.fixture
def solver():
    """Maximize 3x + y, with x + y <= 4 and x <= 9."""
    made = Solver(2, time.monotonic() + 600)
    made.add_rows([{0: 1, 1: 1}, {0: 1}], [-INFINITY] * 2, [4, 9])
    made.set_costs([3, 1])
    return made


def test_highs_signs_and_basis(solver, capfd):
    assert solver.run()
    assert (solver.value(), solver.solution(), solver.basis()) == (12, ([4, 0], [3, 0]), [0, 3])
    solver.set_rows([(0, -INFINITY, INFINITY), (1, -INFINITY, INFINITY)])
    assert not solver.run()
    assert capfd.readouterr() == ("", "")


def test_a_bad_option_is_not_passed_over(solver):
    with pytest.raises(Fault, match="dual_feasibility_tolerance"):
        solver.set(dual_feasibility_tolerance=1e-20)


def test_the_clock_of_highs_adds_up_over_solves(solver):
    clock = []
    for k in range(20):
        solver.set_costs([k % 2, 1 - k % 2])
        assert solver.run()
        clock.append(solver._highs.getRunTime())
    assert clock == sorted(clock)
    solver.deadline = 0
    with pytest.raises(OutOfTime):
        solver.run()


def test_a_start_that_runs_out_of_steps_still_ends_at_a_basis():
    made, size = Solver(30, time.monotonic() + 600), range(30)
    made.set(presolve="off")
    made.add_rows([{j: 1 + (i * j) % 7 / 100 + 9 * (i == j) for j in size} for i in size], [-INFINITY] * 30, [1] * 30)
    made.set_costs([1] * 30)
    made.start()
    assert made._highs.getInfo().ipm_iteration_count > 0
    assert made.basis() == list(size)
    assert made.run()
