from fractions import Fraction as F

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab import worst
from exactstab.checker.kernel.arithmetic import Arithmetic
from exactstab.checker.kernel.document import Document
from exactstab.checker.kernel.worst import Program
from exactstab.worst_case.floating import OutOfTime
from exactstab.worst_case.gap import _Model
from exactstab.worst_case.linear import _State
from exactstab.worst_case.tail import _Search
from exactstab.worst_case.task import Task
from tests.benchmarks.baselines.worst_z3 import optimum

TAIL = "P(Gbar >= 1/3)"
BOUNDS = {
    "gamma": st.sampled_from([F(0), F(1, 10**9), F(1, 5), F(1, 3), F(1, 2), F(1), F(2)]),
    "beta": st.sampled_from([F(0), F(1, 10**9), F(1, 5), F(2, 5), F(1), F(2)]),
    "dp_ratio": st.sampled_from([F(1), F(1001, 1000), F(3, 2), F(2), F(1000)]),
}


@st.composite
def distributions(draw, m):
    weights = draw(st.lists(st.sampled_from([1, 1, 2, 3, 0, 1000, 10**9]), min_size=m, max_size=m).filter(any))
    return [F(weight, sum(weights)) for weight in weights]


def attains(found, constraint, bound, objective):
    analysis = es.analyze(found.problem, found.n, engine="graph")
    assert analysis.measure(f"{constraint} <= {bound} and 0 <= loss_min and loss_max <= 1") is True
    assert analysis.measure(objective) == found.lower
    assert es.verify(found.certificate, found.problem).status == ("valid" if found.certified else "partial")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"n": 3, "gamma": "2/5"}, F(34, 135)),
        ({"n": 3, "beta": F(2, 5)}, F(32, 135)),
        ({"n": 3, "dp_ratio": 2}, F(7, 54)),
        ({"n": 2, "gamma": "1/n", "maximize": TAIL}, F(2, 3)),
        ({"n": 2, "gamma": 0.5, "maximize": "P(1/m <= Gbar)", "order_invariant": True}, F(5, 9)),
    ],
)
def test_known_optima(options, expected):
    assert es.worst(m=3, **options).optimum == expected


@given(st.data(), st.sampled_from(list(BOUNDS)), st.sampled_from([(3, 2), (2, 4), (2, 3), (3, 1), (1, 2)]))
def test_the_gap_agrees_with_z3(data, constraint, size):
    (m, n), bound = size, data.draw(BOUNDS[constraint])
    p = data.draw(distributions(m))
    found = worst(m=m, n=n, distribution=p, **{constraint: bound})
    assert found.optimum == optimum(constraint, bound, p, n)
    attains(found, constraint, bound, "gap")


@pytest.mark.parametrize(("constraint", "bound"), [("gamma", F(1, 3)), ("beta", F(2, 5)), ("dp_ratio", F(2))])
def test_seeing_the_order_does_not_raise_the_gap(constraint, bound):
    p = [F(1, 3), F(2, 3)]
    assert worst(m=2, n=3, distribution=p, **{constraint: bound}).optimum == optimum(
        constraint, bound, p, 3, ordered=True
    )


@settings(max_examples=20)
@given(st.data(), st.sampled_from([(3, 2), (2, 3)]), st.booleans(), st.sampled_from([F(1, 4), F(1, 3), F(1, 2)]))
def test_tails_agree_with_z3_beside_a_jump(data, size, ordered, gamma):
    m, n = size
    p = data.draw(distributions(m))

    def tail(t):
        found = worst(m=m, n=n, distribution=p, gamma=gamma, maximize=f"P(Gbar >= {t})", order_invariant=not ordered)
        assert found.optimum == optimum("gamma", gamma, p, n, threshold=t, ordered=ordered)
        attains(found, "gamma", gamma, f"P(Gbar >= {t})")
        return found

    # The learner's least Gbar in the event is as large as it can be, so the tail often jumps there.
    start = data.draw(st.sampled_from([F(1, 12), F(1, 6), F(1, 3)]))
    values = [x for x, _ in es.analyze(tail(start).problem, n).measure("Gbar").items() if x >= start]
    for step in (0, F(1, 10**9)):
        tail(min(values, default=start) + step)


@pytest.mark.parametrize("near", [F(1, 10**8), F(1, 10**30)])
def test_a_threshold_just_past_a_jump(near):
    def tail(t):
        return worst(m=2, n=3, gamma="1/2", maximize=f"P(Gbar >= {t})").optimum

    at, past = (optimum("gamma", F(1, 2), [F(1, 2)] * 2, 3, threshold=F(1, 6) + x, ordered=True) for x in (0, near))
    assert tail(F(1, 6) - near) == tail(F(1, 6)) == at > past == tail(F(1, 6) + near)


@pytest.mark.parametrize(("t", "expected"), [("0", 1), ("-1e400", 1), ("1", 0), ("1e400", 0)])
def test_thresholds_out_of_reach(t, expected):
    assert worst(m=2, n=2, gamma=1, maximize=f"P(Gbar >= {t})").optimum == expected


@pytest.mark.parametrize(("constraint", "bound"), [("gamma", "1e400"), ("beta", "1e400"), ("dp_ratio", "1e400")])
def test_bounds_past_the_range_of_floats(constraint, bound):
    assert worst(m=2, n=2, **{constraint: bound}).optimum == optimum(constraint, F(10**400), [F(1, 2)] * 2, 2)


def test_a_tree_that_branches():
    found = worst(m=3, n=4, gamma="1/4", maximize="P(Gbar >= 1/4)", order_invariant=True)
    assert found.optimum == optimum("gamma", F(1, 4), [F(1, 3)] * 3, 4, threshold=F(1, 4))
    assert any("split" in node for node in found.certificate["tree"])


def test_refinement_alone_reaches_weights_far_below_the_tolerance(monkeypatch):
    monkeypatch.setattr(_State, "pivot", lambda *_: None)
    for options in ({"beta": "1/5"}, {"dp_ratio": 3}, {"gamma": "1/5"}):
        assert worst(m=2, n=30, distribution=["1/100", "99/100"], **options).certified


@pytest.mark.parametrize("options", [{"gamma": "2/5"}, {"beta": "2/5"}, {"dp_ratio": 2}])
def test_exact_pivots_alone_find_the_same_optimum(monkeypatch, options):
    expected = worst(m=2, n=3, distribution=["1/3", "2/3"], **options).optimum
    monkeypatch.setattr(_State, "refine", lambda *_: None)
    assert worst(m=2, n=3, distribution=["1/3", "2/3"], **options).optimum == expected


@pytest.mark.parametrize(("constraint", "bound"), [("gamma", "1/3"), ("beta", "1/3"), ("dp_ratio", 2)])
def test_no_budget_gives_proven_bounds(constraint, bound):
    found = worst(m=3, n=3, budget=0, **{constraint: bound})
    assert found.optimum is None
    assert found.lower < worst(m=3, n=3, **{constraint: bound}).optimum < found.upper
    attains(found, constraint, bound, "gap")


@given(st.data(), st.sampled_from(list(BOUNDS)))
def test_any_table_is_repaired_to_meet_the_constraint(data, constraint):

    bound = data.draw(BOUNDS[constraint])
    model = _Model(Task(2, (F(1, 2), F(1, 2)), constraint, bound))
    rows = [[fmpq(data.draw(st.integers(-1, 5)), 4) for _ in row] for row in model.variables]
    document = dict(worst(m=2, n=2, budget=0, **{constraint: bound}).certificate)
    document = {**document, "learner": [list(map(str, row)) for row in model.repaired(rows)]}
    Program(Document(document, Arithmetic())).check_learner()


@pytest.mark.parametrize("visits", [0, 1, 2])
def test_a_tree_cut_short_gives_proven_bounds(monkeypatch, visits):
    options = {"m": 3, "n": 4, "gamma": "1/4", "maximize": "P(Gbar >= 1/4)", "order_invariant": True}
    expected, visit, left = worst(**options).optimum, _Search._visit, iter(range(visits))

    def limited(search, decided):
        if next(left, None) is None:
            raise OutOfTime
        return visit(search, decided)

    monkeypatch.setattr(_Search, "_visit", limited)
    found = worst(**options)
    assert found.lower <= expected <= found.upper
    assert not found.certified
    attains(found, "gamma", "1/4", "P(Gbar >= 1/4)")
