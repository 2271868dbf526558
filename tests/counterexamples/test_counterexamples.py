from fractions import Fraction

import pytest

import exactstab as es
from exactstab.counterexamples import table_cases
from exactstab.counterexamples.outcomes import details_of
from exactstab.counterexamples.ranks import Ranks, Tally
from exactstab.counterexamples.scopes import OpenScope, Plan
from exactstab.counterexamples.shrinking import shrink, size_of
from exactstab.counterexamples.table_cases import Shape, TableCase
from exactstab.report.search import SearchReport
from tests.counterexamples.support import question

QUICK = {"n": 1, "m": 2, "grid": 200, "jobs": 1}


def as_json(result):
    return SearchReport(result).json()


def test_the_absolute_gap_is_not_bounded_by_beta(tmp_path):
    claim = "E(abs(G)) <= beta * loss_range"
    case = es.search(claim, jobs=1).counterexample
    assert (case.n, case.problem.m, case.confirmed) == (1, 2, True)
    assert case.problem.distribution == (Fraction(1, 2), Fraction(1, 2))
    assert es.analyze(*case.save(tmp_path / "found.py"), n=1).measure(claim) is False


def test_the_signed_gap_is():
    result = es.search("abs(gap) <= beta * loss_range", **QUICK)
    assert (result.verdict, result.counterexample, result.budget_ended) == ("holds", None, False)
    assert 0 < result.tightest.values["abs(gap)"] < result.tightest.values["beta * loss_range"]
    assert result.counts["undefined"] == 3  # The learners with a continuous output.
    assert "n = 1, m = 2: on_counts 2/1/1" in result.scope


def test_no_pointwise_change_and_yet_a_gap(tmp_path):
    case = es.search("gap <= 0", given="pointwise_stability == 0", **QUICK).counterexample
    replayed = es.analyze(*case.save(tmp_path / "found.py"), n=case.n)
    assert replayed.pointwise_stability == 0 < replayed.gap == case.values["gap"]


def test_the_broken_sparse_vector_is_told_from_the_sound_one():
    assert es.search("epsilon <= eps", "sparse_vector_broken").counterexample.n == 1
    assert es.search("epsilon <= eps", "sparse_vector", n=[1, 2]).verdict == "holds"


def test_the_smallest_n_comes_first_then_the_domain_then_the_denominator():
    assert es.search("beta > 1/4", "count_classifier", n=[9, 2, 5, 4]).counterexample.n == 4
    case = es.search("m * n < 4", "sample_mean", vary={"points": [5, 2, 4]}).counterexample
    assert (case.n, case.problem.m) == (1, 4)
    result = es.search("collision < 3/5 or collision == 1", "constant", vary="p", distribution=["1/9", "8/9"])
    assert result.counterexample.problem.distribution == (Fraction(3, 4), Fraction(1, 4))
    assert result.counts["holds"] == 5
    ties = [Fraction(1, 8), Fraction(1, 2), 0]
    assert es.search("tie == 0", "majority_vote", vary={"tie": ties}).counterexample.values == {"tie": Fraction(1, 2)}


def test_each_distribution_is_judged_once():
    assert es.search("gap <= 1", "constant", n=1, vary="p", denominator=6).counts["holds"] == 13  # Farey's count.


def test_the_guided_phase_reaches_past_the_grid_and_repeats():
    def found():
        return es.search("beta != 5/12 or gamma != 1/12", n=1, m=2, grid=0, jobs=1)

    case = found().counterexample
    assert case.source == "a table from the guided phase, shrunk"
    assert es.analyze(case.problem, 1, engine="graph").beta == Fraction(5, 12)
    assert as_json(found())["counterexample"]["witnesses"] == details_of(case).encoded["witnesses"]


def test_shrinking_reaches_the_small_case_within_a_large_one():
    asked, shape = question("gap <= 0"), Shape(2, 3, True, False)
    laws = tuple((9, 2, 1) if row < 3 else (1, 4, 7) for row in range(shape.rows))
    case = TableCase(shape, (5, 4, 3), laws, ((0, 3, 4), (1, 1, 1), (4, 0, 1)), 4)
    assert case.judge(asked).status == "refuted"
    small = shrink(case, asked, [(1, 2), (1, 3), (2, 2), (2, 3)])
    assert (size_of(small, asked), small.judge(asked).status) == ((1, 2, (2, 1, 1)), "refuted")
    assert shrink(case, asked, [(2, 3)]).shape[:2] == (2, 3)


def test_cases_with_no_verdict_are_counted_apart_and_an_empty_scope_never_holds():
    mixed = es.search("1/(n - 2) <= 1", "constant", given="n != 4")
    assert (mixed.verdict, mixed.counts["holds"], mixed.counts["undefined"], mixed.counts["outside"]) == (
        "holds",
        4,
        1,
        1,
    )
    assert es.search("gap <= 1", "constant", given="n > 6").verdict == "undecided"
    assert es.search("gap <= 1", "gaussian_mean").verdict == "undefined"
    assert es.search("n < 0", "constant", given=["1/(n - n) > 0", "n < 0"]).counts["outside"] == 6


def test_an_undecided_case_is_never_taken_to_hold():
    tie = "(2 + sqrt(5))**(1/3) <= (1 + sqrt(5))/2"  # An equality that no rule proves.
    for result in (
        es.search(f"n == 1 or {tie}", "constant", n=[1, 2]),
        es.search("n == 1", "constant", n=[1, 2], given=f"n == 1 or {tie}"),
    ):
        assert (result.verdict, result.counts["holds"], result.counts["undecided"]) == ("undecided", 1, 1)


def test_a_budget_that_ends_is_not_a_scope_with_none():
    result = es.search("abs(gap) <= gamma", budget=1e-3, jobs=1)
    assert (result.verdict, result.budget_ended) == ("undecided", True)


def test_a_budget_goes_to_the_small_sizes_before_the_large_ones_are_built():
    built = []

    def problem(n):
        built.append(n)
        return es.load("constant")

    assert es.search("n < 3", problem, n=range(1, 1000), budget=600).counterexample.n == 3
    assert max(built) == 4


def test_a_size_past_the_limits_is_refused_at_once_unless_there_is_a_budget():
    small = es.Limits(datasets=100)
    with pytest.raises(es.TooLarge, match="--budget"):
        es.search("gap <= 1", "knn", n=range(1, 40), limits=small)
    result = es.search("gap <= 1", "knn", n=range(1, 40), limits=small, budget=600)
    assert (result.verdict, result.counts["holds"]) == ("undecided", 3)


def test_a_wrong_shortcut_is_caught(monkeypatch):
    monkeypatch.setattr(table_cases.TableMeasures, "gap", lambda self: self.extreme_loss(1))
    with pytest.raises(es.ExactstabError, match="bug in exactstab"):
        es.search("gap < 1", **QUICK)


@pytest.mark.parametrize("claim", ["abs(gap) <= gamma", "gap * gamma < 1/4"])
def test_the_tally_does_not_depend_on_the_cuts(claim):
    asked, plan = question(claim), Plan()
    (blocks,) = OpenScope([1], [2], 2, 200, 100, 0).stages(plan, asked, lambda *_: None)
    ranks, merged = Ranks(asked, blocks), Tally()
    for start in range(0, ranks.total, 7):
        merged.extend(Tally.decode(ranks.examine(start, min(start + 7, ranks.total)).encode()))
    assert merged == ranks.examine(0, ranks.total)


@pytest.mark.slow
def test_workers_change_nothing():
    mine = es.Problem(domain="abc", learner=lambda sample: sample[0], loss=lambda h, z: h != z)
    for arguments, options in [
        (["abs(gap) <= gamma"], {"n": 1, "m": 2, "grid": 200}),
        (["gap < 1/3 or n < 2", mine], {"vary": "p"}),
        (["gap < 1", mine], {"n": [2, 3]}),
    ]:
        one, two = (as_json(es.search(*arguments, **options, jobs=jobs)) for jobs in (1, 2))
        assert one == two


def test_a_checkpoint_is_resumed_and_never_mixed_with_another_claim(tmp_path):
    def run(claim):
        return as_json(es.search(claim, "majority_vote", n=[1, 2, 3], vary="p", checkpoint=tmp_path, jobs=1))

    first = run("gap <= 1/2")
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.shard")}
    assert saved
    assert run("gap <= 1/2") == first
    assert saved == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.shard")}
    assert (first["verdict"], run("gap <= 1/3")["verdict"]) == ("holds", "refuted")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("constant", {"n": []}, "one or more"),
        ("constant", {"n": 0}, "1 or more"),
        ("constant", {"vary": {"label": []}}, "values for label"),
        ("constant", {"vary": {"k": [1]}}, "no parameter k"),
        ("constant", {"vary": {"label": [1]}, "parameters": {"label": 0}}, "both set and varied"),
        ("constant", {"m": 3}, "no TARGET"),
        ("constant", {"denominator": 3}, "--vary p"),
        ("constant", {"given": "gamma"}, "not a comparison"),
        (None, {"vary": "p"}, "needs a TARGET"),
        (None, {"m": 1}, "from 2"),
        (None, {"budget": float("nan")}, "positive number"),
        (None, {"n": 90, "m": 5}, "too many"),
    ],
)
def test_bad_input(target, options, message):
    with pytest.raises(es.InputError, match=message):
        es.search("gap <= 1", target, **options)
