"""One walk serves a range of sizes, and the walk over pairs of states gives argument_stability."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from tests.engine.strategies import online_problems
from tests.support import run, value_or_status

MEASURES = ["gamma", "beta", "gap", "gamma_loo", "Risk", "Gbar", "loss_max"]


@settings(max_examples=settings().max_examples // 4)
@given(online_problems())
def test_a_range_equals_the_reference(case):
    problem, literal, n = case
    sizes = sorted({1, max(1, n - 1), n})
    assert (
        es.sweep(problem, sizes, MEASURES, cross_check=False).rows()
        == es.sweep(literal, sizes, MEASURES, engine="graph").rows()
    )


def switching(picker, m, switch, late):
    """The moves change after one step and the outputs after another, so pairs and laws each change on their own."""
    moves = {key: picker.randrange(4) for key in product(range(4), range(m), (False, True))}
    losses = {key: picker.randrange(9) for key in product(range(8), range(m))}
    learner = es.online(0, lambda w, z, t: moves[w % 4, z, t > switch] + 4 * (t > late))
    return es.Problem(domain=range(m), learner=learner, loss=lambda w, z: losses[w, z])


@settings(max_examples=40)
@given(st.randoms(use_true_random=True), st.integers(2, 4))
def test_sizes_that_share_a_search_equal_the_reference(picker, switch):
    problem, sizes = switching(picker, 2, switch, 6), range(1, 8)
    assert (
        es.sweep(problem, sizes, ["gamma"], cross_check=False).rows()
        == es.sweep(problem, sizes, ["gamma"], engine="graph").rows()
    )


@pytest.mark.parametrize("names", [["gamma", "beta"], ["gamma", "gamma_loo"]], ids=["replace", "remove too"])
@settings(max_examples=settings().max_examples // 4)
@given(st.randoms(use_true_random=True), st.integers(2, 8))
def test_a_range_has_the_witnesses_of_each_size_alone(names, picker, switch):
    """Alone, no step counts as a repeat, and losses are read point by point."""
    problem = switching(picker, 3, switch, 9)

    def results(sizes):
        return es.sweep(problem, sizes, names, cross_check=False)._report.json()["results"]

    together = results(range(1, 13))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exactstab.engine.online.pairs.PairWalk._repeats", lambda *_: False)
        patch.setattr("exactstab.measures.losses._AT_ONCE", 1)
        assert together == [results([n])[0] for n in range(1, 13)]


def test_a_shared_witness_is_run_again_once_and_a_failure_is_not_remembered():
    starts, drift = [], [0]

    def step(w, z, t):
        starts.append(t == 1)
        return z + drift[0]

    def begun():
        analysis = es.analyze(es.Problem(domain=[0, 1], learner=es.online(0, step), loss=lambda w, z: w), 30)
        assert analysis.gap == 0
        starts.clear()
        return analysis

    analysis = begun()
    assert (analysis.gamma, analysis.beta, sum(starts)) == (1, 1, 2)
    analysis, drift[0] = begun(), 1
    for name in ("gamma", "beta"):
        with pytest.raises(es.InputError, match="answered in two ways"):
            analysis.measure(name)


def test_a_range_makes_each_move_once_unless_the_problem_takes_n():
    def family(scale=1):
        return es.Problem(domain=[0, 1], learner=es.online(0, lambda w, z, t: z * scale), loss=lambda w, z: w * z)

    stages = Counter()
    es.sweep(family, range(30, 41), progress=lambda stage, *_: stages.update([stage]))
    assert stages["Walking the states"] == stages["Carrying expectations"] == 40
    assert [row["gamma"] for row in es.sweep(lambda n: family(n), [30, 40], "gamma")] == [30, 40]


def test_a_range_reports_what_each_size_does_alone(tmp_path):
    """The states become floats at step 26, and more of them are reached at every step."""
    source = tmp_path / "late.py"
    source.write_text(
        "import exactstab as es\n"
        "step = lambda w, z, t: (w + z * t) % 7 * (1.0 if t > 25 else 1)\n"
        "problem = es.Problem(domain=range(3), learner=es.online(0, step, int), loss=lambda w, z: w > z)\n"
    )

    def results(sizes):
        return run("analyze", source, "--n", sizes, "--json").json["results"]

    together = results("24..27")
    assert together == [results(n)[0] for n in range(24, 28)]
    assert [size["floats"] for size in together] == [False, False, True, True]


@settings(max_examples=settings().max_examples // 4)
@given(st.randoms(use_true_random=True), st.integers(1, 3))
def test_argument_stability_equals_the_reference(picker, n):
    moves = {key: picker.randrange(6) for key in product(range(6), range(3), range(1, n + 1))}
    outputs = [(picker.randrange(9), Fraction(picker.randrange(9), 2)) for _ in range(6)]
    problem = es.Problem(domain=range(3), learner=es.online(0, lambda w, z, t: moves[w, z, t], outputs.__getitem__))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exactstab.engine.online.form._FEW_DATASETS", 0)
        for neighbors in ("replace", "remove", "replace:2", "shift:1"):
            engine = es.analyze(problem, n, neighbors=neighbors, cross_check=False)
            reference = es.analyze(problem, n, neighbors=neighbors, engine="graph")
            assert engine.argument_stability == reference.argument_stability


def test_argument_stability_of_a_mean_at_a_large_size():
    learner = es.online((0, 0), lambda s, z, t: (s[0] + z, t), lambda s: (Fraction(*s), 2 * Fraction(*s)))
    problem = es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: abs(h[0] - z))
    assert es.analyze(problem, 50).argument_stability == es.sqrt(5) / 50
    assert es.verify(es.certify(problem, 50, measures="argument_stability"), problem).status == "valid"


@pytest.mark.parametrize(("finish", "expected"), [(lambda s: s[0], 1), (sum, "undefined")], ids=["unused", "used"])
def test_argument_stability_after_a_random_step(monkeypatch, finish, expected):
    monkeypatch.setattr("exactstab.engine.online.form._FEW_DATASETS", 0)
    problem = es.Problem(domain=[0, 1], learner=es.online((0, 0), lambda s, z, t, rng: (z, rng.choice([0, 1])), finish))
    assert value_or_status(es.analyze(problem, 2, cross_check=False), "argument_stability") == expected
    with pytest.raises(es.TooLarge, match="With a random step"):
        es.analyze(problem, 40).measure("argument_stability")


def test_one_run_copies_a_state_that_turns_from_a_number_into_a_list_or_a_law():
    kept = [7]

    def step(state, z, t):
        if t == 2:
            return kept if z else es.Law({state: Fraction(1, 4), 10: Fraction(3, 4)})
        if isinstance(state, list):
            state.append(z)
            return sum(state)
        return state + z

    learner = es.online(0, step)
    assert [learner((1, 1, 1, 1)), learner((1, 1, 1, 1)), kept] == [9, 9, [7]]
    assert learner((1, 0, 1, 1)) == es.Law({3: Fraction(1, 4), 12: Fraction(3, 4)})
