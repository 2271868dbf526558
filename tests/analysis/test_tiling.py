"""Tiles of count vectors and diagrams of ordered samples, against the table of one process and the reference."""

import json
import os
import shutil
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.analysis import tiling
from exactstab.analysis.analysis import evaluator_of
from exactstab.analysis.evaluator import Evaluator
from exactstab.engine import cliques
from exactstab.engine.form import Context
from exactstab.parallel import StaleCheckpoint, runner, worker
from exactstab.parallel.execution import Execution
from tests.analysis.tiled import MEASURES, Inline, assert_same, found, mode, on_counts, outcome, tabulated, tiny
from tests.parallel.support import PROBLEMS, Line
from tests.strategies import awkward, distributions, laws, problems, small
from tests.support import TESTS

OF_DIAGRAMS = (*MEASURES, "epsilon", "delta(3/2)")
SPELLINGS = 1 + es.sqrt(2), es.sqrt(3 + 2 * es.sqrt(2))


@st.composite
def tied_problems(draw, *, ordered):
    """Larger than `problems`, with few answers, so that many cliques tie. A rare answer may need a screen in floats."""
    m, n = draw(st.sampled_from([(3, 4), (2, 7), (4, 3)] if ordered else [(3, 7), (4, 5), (5, 4), (2, 12)]))
    numbers = draw(st.sampled_from([st.integers(0, 1), small, awkward]))
    losses = [[draw(numbers) for _ in range(m)] for _ in range(4)]
    answers = draw(st.lists(st.integers(0, 3) | laws(4), min_size=2, max_size=5))
    answers = [*answers[:1] * draw(st.sampled_from([0, 20])), *answers * 4]
    answers += [es.Law.weighted({3: 10**20, 1: 1})] * draw(st.booleans())
    learner, p = tabulated(draw, m, n, answers, ordered=ordered), draw(distributions(m))
    return es.Problem(domain=range(m), learner=learner, loss=lambda h, z: losses[h][z], distribution=p), n


@st.composite
def real_problems(draw, *, ordered):
    """Laws come again times a factor, so that they tie under other formulas. Some tiles may have no real at all."""
    m, n = draw(st.sampled_from([(3, 3), (2, 4)] if ordered else [(3, 4), (2, 6), (4, 3)]))
    numbers = st.sampled_from([0, 1, *draw(st.sampled_from([[], [es.log(3), 1 + es.sqrt(2), es.Phi(1)]]))])
    losses = [[draw(numbers) for _ in range(m)] for _ in range(3)]
    terms = st.sampled_from([1, 2, es.exp(1), es.exp(Fraction(-1, 2)), es.sqrt(2), es.exp(-100)])
    weights = draw(st.lists(st.dictionaries(st.integers(0, 2), terms, min_size=2), min_size=2, max_size=4))
    answers = [es.Law.weighted({h: k * w for h, w in law.items()}) for law in weights for k in (1, es.exp(2))]
    answers += [es.Law.weighted({0: 1, 1: 2, 2: k}) for k in (1, 2)] * draw(st.sampled_from([0, 1, 10]))
    learner, p = tabulated(draw, m, n, answers, ordered=ordered), draw(distributions(m))
    return es.Problem(domain=range(m), learner=learner, loss=lambda h, z: losses[h][z], distribution=p), n


def assert_same_formulas(problem, n, measures, table=False):
    """JSON has only the enclosure of a real. The values are returned."""
    assert_same(problem, n, measures, table=table)
    values = found(problem, n, measures, jobs=2)
    assert repr(values) == repr(found(problem, n, measures, jobs=1))
    return values


@settings(max_examples=20)
@given(st.booleans(), st.integers(1, 5), st.sampled_from([None, 12]), st.data())
def test_reals_have_the_formulas_of_one_process_and_the_values_of_the_reference(ordered, size, block, data):
    case = data.draw(real_problems(ordered=ordered))
    choices = [MEASURES[:3], MEASURES] if ordered else [MEASURES[:3], MEASURES, OF_DIAGRAMS]
    measures = data.draw(st.sampled_from(choices))
    with tiny(size, block=block, crosses=ordered), pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling._Stretches, "_suits", lambda *_: True)
        values = assert_same_formulas(*case, measures)
    assert values == found(*case, measures, "graph")


@settings(max_examples=10)
@given(st.sampled_from([es.Laplace, es.Normal]), st.booleans(), st.integers(1, 5), st.data())
def test_continuous_outputs_are_those_of_one_process_and_the_reference(family, vector, size, data):
    means = st.lists(st.tuples(st.sampled_from([0, 1, Fraction(1, 2), es.sqrt(2)]), st.integers(0, 1)), min_size=2)
    answers = [[family(x, 2), family(y, 1)] if vector else family(x + y, 2) for x, y in data.draw(means)]
    problem = es.Problem(domain=range(3), learner=tabulated(data.draw, 3, 3, answers, ordered=False))
    measures = ["beta", "epsilon", "delta(3/2)"]
    with tiny(size), pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling._Stretches, "_suits", lambda *_: True)
        values = assert_same_formulas(problem, 3, measures)
    assert values == found(problem, 3, measures, "graph")


@settings(max_examples=10)
@given(st.lists(st.sampled_from([b"a", b"", range(2), range(0, 2), Decimal(1), 1, es.sqrt(2)]), min_size=2), st.data())
def test_hypotheses_of_other_known_types_get_tiles(answers, data):
    learner = tabulated(data.draw, 3, 4, answers, ordered=False)
    problem = es.Problem(domain=range(3), learner=learner, loss=lambda h, z: len(str(h)) % (z + 2))
    with tiny(3):
        assert assert_same_formulas(problem, 4, MEASURES) == found(problem, 4, MEASURES, "graph")


def test_a_quotient_that_cancels_only_over_all_tiles_is_rational():
    problem = on_counts(lambda c: es.Law.weighted({h: es.exp(c[h]) for h in range(3)}))
    with tiny(4):
        assert repr(assert_same_formulas(problem, 5, ["risk", "gamma", "beta", "gap"])[0]) == "Fraction(2, 3)"


def test_a_tie_that_cannot_be_proven_keeps_its_formula():
    losses = [0, es.Phi(SPELLINGS[0]) * es.Phi(1), 0, es.Phi(SPELLINGS[1]) * es.Phi(1), 0]
    problem = on_counts(lambda c: c[0] // 2, lambda h, z: losses[h])
    with tiny(40):
        assert "max(" in repr(assert_same_formulas(problem, 8, ["gamma"]))


def test_formulas_that_the_cuts_could_change_get_a_table():
    """The first has weights of two terms. In the second, one hypothesis has a loss that is written in two ways."""
    sums = on_counts(lambda c: es.Law.weighted({0: 1 + es.exp(c[0]), 1: 1}))
    twice = on_counts(lambda c: int(c[0] > 2), lambda h, z: z * SPELLINGS[h], identify=lambda h: 0)
    with tiny(3):
        for problem in sums, twice:
            assert_same_formulas(problem, 5, ["gap", "risk"], table=True)


@settings(max_examples=30)
@given(problems(), st.integers(1, 9), st.booleans())
def test_values_are_those_of_the_reference(case, size, crosses):
    problem, n = case
    measures = MEASURES if crosses else OF_DIAGRAMS
    with tiny(size, crosses=crosses), pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling._Stretches, "_suits", lambda *_: True)
        text = assert_same(problem, n, measures, table=problem.m == 1)
    assert json.loads(text)["values"] == json.loads(outcome(problem, n, measures, engine="graph")[0])["values"]


@settings(max_examples=40)
@given(tied_problems(ordered=False), st.integers(4, 20), st.sampled_from([None, 15, 40]), st.data())
def test_tiles_break_ties_as_one_process_does(case, size, block, data):
    measures = data.draw(st.just(MEASURES) | st.lists(st.sampled_from(MEASURES), min_size=1, max_size=2, unique=True))
    with tiny(size, block=block):
        assert_same(*case, measures)


@settings(max_examples=30)
@given(tied_problems(ordered=True), st.sampled_from([11, 16, 18, 27, 48]), st.sampled_from([None, 12, 40]))
def test_diagrams_break_ties_as_one_process_does(case, size, block):
    with tiny(size, block=block):
        assert_same(*case, OF_DIAGRAMS)


@settings(max_examples=30)
@given(tied_problems(ordered=True), st.integers(1, 3), st.sampled_from([None, 12, 40]))
def test_tiles_of_ordered_samples_break_ties_as_one_process_does(case, size, block):
    with tiny(size, block=block, crosses=True):
        text = assert_same(*case)
    if case[1] == 3:
        assert json.loads(text)["values"] == json.loads(outcome(*case, engine="graph")[0])["values"]


@settings(max_examples=25)
@given(tied_problems(ordered=False), st.integers(4, 20), st.sampled_from([None, 15, 40]), st.sampled_from([8, 24, 99]))
def test_tiles_give_ratios_with_the_witnesses_of_one_process(case, size, block, batches):
    """Pairs are taken a batch at a time, first one way round and then the other, so their number shows in a tie."""
    with tiny(size, block=block), pytest.MonkeyPatch.context() as patch:
        patch.setattr(cliques, "BLOCK", batches)
        assert_same(*case, ["epsilon", "delta(3/2)"])


@pytest.mark.parametrize(("few", "table"), [(7, False), (6, True), (1, True)])
def test_epsilon_needs_a_table_only_past_the_laws_that_a_sweep_remembers(few, table, monkeypatch):
    """Of the 7 laws, no tile has all, and some tile has two."""
    monkeypatch.setattr("exactstab.analysis.joining.FEW_LAWS", few)
    monkeypatch.setattr("exactstab.measures.tiles.FEW_LAWS", few)
    problem = es.Problem(domain=range(3), learner=es.on_counts(lambda c: es.Law.weighted({0: 1 + c[0], 1: 3})))
    with tiny(5):
        assert_same(problem, 6, ["beta", "epsilon"], table=table)


def test_one_long_law_in_another_tile_decides_how_gamma_breaks_a_tie():
    """It makes the whole table screen in floats, which goes by row first, though no tile has to report it."""
    witnesses = set()
    for rare in ({}, {(0, 6, 0): es.Law.weighted({0: 10**20, 1: 1})}, {(0, 0, 6): es.Law.weighted({0: 1, 1: 10**20})}):
        problem = on_counts(lambda c, rare=rare: rare.get((c[0], c[1], c[2]), int(c[2] > 0 or c[1] == 2)))
        with tiny(14):
            witnesses.add(json.dumps(json.loads(assert_same(problem, 6, ["gamma"]))["witnesses"]))
    assert len(witnesses) == 2


@pytest.mark.parametrize("gain", [100, 8, 4])
def test_a_diagram_that_grows_too_large_is_unfolded(gain):
    """At once, midway, and only when its cliques are followed."""
    problem = es.Problem(domain=range(3), learner=lambda s: sum(z * 5**i for i, z in enumerate(s)) % 23 % 3, loss=max)
    with tiny(27, gain=gain):
        assert_same(problem, 6, table=True)


@pytest.mark.parametrize("name", sorted(PROBLEMS.keys() - {"partitioned"}))
def test_every_kind_of_hypothesis(name):
    ordered = PROBLEMS[name]
    with tiny(9):
        assert_same(ordered, 3, OF_DIAGRAMS, table=name == "reals")
    with tiny(1, crosses=True):
        assert_same(ordered, 3, table=name in ("own hash", "continuous"))
    if name not in ("reals", "rng"):
        learn = ordered.learner.function
        problem = on_counts(lambda c: learn(tuple(c.elements())), ordered.loss, identify=ordered.identify)
        with tiny(2):
            assert_same(problem, 4, table=name in ("own hash", "continuous"))


RARE = Counter({0: 2, 1: 1, 2: 5})


def rarely(odd, **options):
    return on_counts(lambda counts: odd() if counts == RARE else mode(counts), **options)


@pytest.mark.parametrize(
    ("problem", "shows", "table"),
    [
        (rarely(lambda: 2.0), "To tell them apart", False),
        (on_counts(lambda c: c[0] * 0.1 + c[1] * 0.2 + c[2] * 0.3, lambda h, z: h > z), "rounding", False),
        (rarely(lambda: abs), "do not compare by value", False),
        (rarely(lambda: es.Law.weighted({0: es.sqrt(2), 1: 1})), '"lo"', False),
        (rarely(lambda: es.Law.weighted({0: 1 + es.sqrt(2), 1: 1})), '"lo"', True),
        (rarely(lambda: es.Laplace(0, 1)), "on some datasets only", True),
        (rarely(lambda: 1 // 0), "ZeroDivisionError", None),
        (rarely(lambda: float("nan")), "NaN", None),
        (rarely(lambda: es.Law({0: 1 / 3, 1: 2 / 3})), "as a probability", None),
        (rarely(lambda: np.random.random() > 2), "random", None),
        (rarely(lambda: True, loss=lambda h, z: len(str(h))), "Two hypotheses have the key", None),
        (on_counts(lambda c: 1 // (c[1] != 3 or c[2] > 3)), "ZeroDivisionError", None),
    ],
)
def test_notes_and_refusals_are_those_of_one_process(problem, shows, table):
    with tiny(5):
        assert shows in assert_same(problem, 8, table=table)


@pytest.mark.parametrize(("ordered", "crosses"), [(False, False), (True, False), (True, True)])
def test_equal_hypotheses_that_differ_in_loss_are_named_alike_from_two_shards(ordered, crosses):
    odd = {(3, 1, 0): (1,), (0, 1, 3): (True,)}
    problem = on_counts(lambda c: odd.get((c[0], c[1], c[2]), 0), lambda h, z: len(str(h)))
    if ordered:
        learn = problem.learner.function
        problem = es.Problem(domain=range(3), learner=lambda s: learn(Counter(s)), loss=problem.loss)
    with tiny(2, crosses=crosses), pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling._Tiling, "_probe", lambda _: tiling._Trial(None, [], 1e-5))
        patch.setattr(tiling._Stretches, "_suits", lambda *_: True)
        patch.setattr(tiling._Crosses, "_suits", lambda *_: crosses)
        assert "Two hypotheses have the key" in assert_same(problem, 4)


def test_an_equality_that_is_not_transitive_gets_no_tiles():
    class Near:
        def __init__(self, x):
            self.x = x

        def __eq__(self, other):
            return abs(self.x - other.x) <= 1

    with tiny(5):
        assert outcome(on_counts(lambda counts: Near(counts[1]), lambda h, z: z), 8, ["beta"], jobs=2)[1]


def test_tiles_of_ordered_samples_refuse_state_and_resume(tmp_path):
    seen = set()
    keeping = es.Problem(domain=range(3), learner=lambda s: seen.update(s) or len(seen), loss=max)
    with tiny(2, crosses=True):
        assert "answered in two ways" in outcome(keeping, 4, jobs=2)[0]
        assert_same(PROBLEMS["mixed"], 4, checkpoint=tmp_path)
        min(tmp_path.glob("tiles-ordered-*/*.shard")).unlink()
        assert_same(PROBLEMS["mixed"], 4, checkpoint=tmp_path, jobs=1)


def test_state_and_memory_are_refused_as_in_one_process():
    def keeping():
        seen = set()
        return on_counts(lambda counts: seen.update(counts) or len(seen))

    with tiny(5):
        text, _ = outcome(keeping(), 8, jobs=2)
        assert "answered in two ways" in text
        assert text == outcome(keeping(), 8, jobs=1)[0]
        heavy = on_counts(lambda c: es.Law.weighted({0: 2**90_000 + c[0], 1: 1 + c[1]}))
        assert "TooLarge" in assert_same(heavy, 8, ["beta"], table=None, limits=es.Limits(table_mb=1))


@pytest.mark.parametrize("measures", [["gamma", "kl"], ["ratio_at(1/9)"], ["E(G)"], ["gamma_loo"]])
def test_other_measures_use_the_table(measures):
    with tiny(3):
        assert_same(on_counts(mode), 5, measures, table=True)


def test_a_measure_that_was_not_planned_is_not_read_off_an_excerpt():
    problem = on_counts(lambda c: es.Law.weighted({h: 1 + c[h] ** 2 for h in range(3)}))
    with tiny(3):
        evaluator = Evaluator(problem, 6, Context(execution=Execution(jobs=2)), cross_check=False)
        evaluator.plan([evaluator.parse("gap")])
        values = [evaluator.result(evaluator.parse(name)).value for name in ("gap", "beta", "risk")]
    whole = es.analyze(problem, 6)
    assert values == [whole.gap, whole.beta, whole.risk]


@pytest.mark.parametrize("ordered", [False, True])
def test_analyze_holds_no_table_until_another_measure_is_asked_for(ordered):
    def learn(sample):
        return es.Law.weighted({h: 1 + Counter(sample)[h] // 2 for h in range(3)})

    def answers(analysis):
        first = analysis.witness("gamma"), analysis.beta, analysis.measure("n * gap")
        held = "table" in vars(evaluator_of(analysis).form)
        return held, (*first, analysis.risk, analysis.measure("E(abs(G))"), analysis.witness("gamma_loo"))

    problem = es.Problem(domain=range(3), learner=learn, loss=max) if ordered else on_counts(learn, max)
    whole = answers(es.analyze(problem, 5, cross_check=False))[1]
    with tiny(9):
        analysis = es.analyze(problem, 5, cross_check=False, scheduler="inline")
        assert answers(analysis) == (False, whole)
        assert answers(es.analyze(problem, 5, cross_check=False, jobs=2)) == (not ordered, whole)


def test_neither_a_diagram_nor_a_table_is_made_twice(monkeypatch):
    made = []
    monkeypatch.setattr(Inline, "submit", lambda _, start, stop: made.append(start) or (start, stop))
    for names in (["gap", "kl"], ["n", "kl", "gap"]):
        with tiny(9):
            list(map(es.analyze(PROBLEMS["dict"], 4, jobs=2).measure, names))
    assert made.count(0) == 2


def test_progress_counts_datasets():
    told = []
    context = Context(progress=lambda *step: told.append(step), execution=Execution(jobs=2))
    with tiny(20):
        tiling.excerpt_for(Evaluator(on_counts(mode), 8, context).form, ["gap"])
    assert [step[1:] for step in told if step[0] == "Running the learner"] == [(0, 45), (25, 45), (45, 45)]


def test_in_worker_processes():
    with tiny(9, inline=False):
        assert_same(rarely(lambda: 2.0), 8)
        assert_same(PROBLEMS["mixed"], 4)
        assert "ZeroDivisionError" in assert_same(rarely(lambda: 1 // 0), 8, table=None)
    with tiny(4, inline=False, crosses=True):
        assert_same(PROBLEMS["mixed"], 4)


def test_tiles_resume_in_any_way_and_a_table_goes_first(tmp_path):
    problem = on_counts(lambda c: Line(mode(c), "x"), lambda h, z: Fraction(h.slope, z + 1))
    with tiny(5):
        assert_same(problem, 8, checkpoint=tmp_path)
    saved = sorted(tmp_path.glob("tiles-*/*.shard"))
    saved[1].unlink()
    with tiny(3):
        assert_same(problem, 8, checkpoint=tmp_path, jobs=1)
        assert set(saved) - set(tmp_path.glob("*/*")) == {saved[1]}
        skewed = on_counts(problem.learner.function, problem.loss, distribution=[0, Fraction(1, 3), Fraction(2, 3)])
        assert_same(skewed, 8, checkpoint=tmp_path)
        assert_same(problem, 8, ["gamma", "kl"], checkpoint=tmp_path, table=True)
        assert_same(problem, 8, checkpoint=tmp_path, table=True)


def test_a_tile_that_is_long_enough_for_spot_checks_is_saved(tmp_path):
    with tiny(250):
        assert_same(on_counts(mode), 30, checkpoint=tmp_path)


def test_a_diagram_saves_the_shards_of_a_table(tmp_path):
    with tiny(9):
        assert_same(PROBLEMS["dict"], 4, checkpoint=tmp_path)
    saved = sorted(tmp_path.glob("*/*"))
    assert all('"ids"' in path.read_text() for path in saved)
    assert es.analyze(PROBLEMS["dict"], 4, checkpoint=tmp_path).gamma_loo == es.analyze(PROBLEMS["dict"], 4).gamma_loo
    assert sorted(saved[0].parent.iterdir()) == saved


def test_stale_tiles_are_noticed(tmp_path, monkeypatch):
    problem = on_counts(lambda c: mode(c) + int(os.environ["SHIFT"]))
    with tiny(5):
        monkeypatch.setenv("SHIFT", "0")
        assert_same(problem, 6, checkpoint=tmp_path)
        monkeypatch.setenv("SHIFT", "1")
        with pytest.raises(StaleCheckpoint):
            outcome(problem, 6, checkpoint=tmp_path, jobs=2)


def test_saved_tiles_are_read(tmp_path, monkeypatch, caplog):
    """Half of the sample's tiles are missing, so it also holds the order of the cliques in place."""
    monkeypatch.setattr(tiling, "fingerprint", lambda *parts: "0" * 32)
    folder = shutil.copytree(TESTS / "data" / "checkpoints" / "tiles", tmp_path / "saved")
    with tiny(100):
        assert_same(es.load(TESTS / "problems" / "gibbs.py"), 6, checkpoint=folder, jobs=1)
    assert caplog.text == ""


@pytest.mark.parametrize(("name", "n"), [("mode", 18), ("running_mean", 7)])
def test_the_usual_settings_leave_the_driver_no_table(name, n, monkeypatch):
    monkeypatch.setattr(runner._Run, "_open", lambda run, _: Inline(run.work))
    monkeypatch.setattr(Inline, "result", lambda pool, ticket: worker.Answer(pool.work(*ticket), 1e-3))
    monkeypatch.setattr(tiling, "_DRIVER_SECONDS", 1)
    monkeypatch.setattr(tiling, "_TILE_SECONDS", (0, 1000))
    assert_same(es.load(TESTS / "problems" / f"{name}.py"), n, MEASURES[:3])


def test_a_few_hundred_laws_are_not_taken_for_one_a_dataset(monkeypatch):
    def suits(learn, sweep):
        form = Evaluator(on_counts(learn), 800, Context(execution=Execution(jobs=2))).form
        stretches = tiling._Stretches(form, [sweep])
        return stretches._suits(stretches._probe())

    monkeypatch.setattr(tiling, "_PROBE_SECONDS", 0)
    few, many = lambda c: c[1] // 4, lambda c: (c[0], c[1])
    assert [suits(few, tiling.PAIRS), suits(many, tiling.PAIRS), suits(many, "gap")] == [True, False, True]


@pytest.mark.parametrize(("tilt", "sweep", "short"), [(0, "gap", True), (1, "gap", False), (1, "gamma", True)])
def test_a_sum_with_a_denominator_for_each_dataset_gets_no_tiles(tilt, sweep, short):
    """With no tilt, the six orders of a count vector have one total."""
    problem = on_counts(lambda c: es.Law.weighted({h: es.exp(c[h] + Fraction(tilt * h, 3)) for h in range(3)}))
    stretches = tiling._Stretches(Evaluator(problem, 200, Context(execution=Execution(jobs=2))).form, [sweep])
    assert stretches._sums_are_short(stretches._probe()) == short


def test_the_usual_settings_give_tiles_to_an_ordered_learner_with_many_laws():
    """Each of the 16,384 samples has its own law. A learner that is slow, or has few laws, gets none."""

    def code(sample):
        return int("".join(map(str, sample)), 4)

    def chosen(learn, seconds=1e-5):
        problem = es.Problem(domain=range(4), learner=learn, loss=max)
        form = Evaluator(problem, 7, Context(execution=Execution(jobs=2))).form
        crosses = tiling._Crosses(form, ["gap"])
        trial = crosses._probe()._replace(seconds=seconds)
        return crosses._suits(trial) and crosses._gains(trial, 2)

    def drawn(sample):
        return es.Law.weighted({0: 1 + code(sample), 1: 1})

    assert [chosen(drawn), chosen(drawn, seconds=0.01), chosen(code), chosen(max)] == [True, False, True, False]
