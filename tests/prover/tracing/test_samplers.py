"""The traces of `es.iterate` and `es.on_draws`, against the networkx reference, and their proofs."""

import itertools

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.prover.tracing import trace_counts
from tests.prover.tracing.support import assert_same, piece_at, question_of, written

pytestmark = pytest.mark.usefixtures("no_net")

STARTS = ["0", "es.Law.uniform([0, 2])"]
STEPS = [
    "lambda w, z: max(w, z)",
    "lambda w, z, t: w + Fraction(z - w, t + 1)",
    "lambda w, z, t, rng: (2 * w + z * t) % 5 if rng.flip(Fraction(1, 3)) else w",
    "lambda w, z: es.Law.uniform([z, w - z])",
]
FINISHES = ["", "finish=lambda w: w * w,", "finish=lambda w, rng: w + rng.randrange(2),"]
DRAWS = [
    "draw()",
    "sum(draw(0))",
    "max(draw(2))",
    "sum(i * z for i, z in enumerate(draw(2, replace=False), 1))",
    "(sum(draw(k=2, replace=False)) if draw() else 3)",
    "len(set(draw(1 + rng.randrange(2))))",
]
iterations = st.builds(
    "es.iterate({}, {}, {}, {} order={!r})".format,
    *map(st.sampled_from, (STARTS, STEPS, [3, 2, 1, 0], FINISHES, ["shuffled", "sampled"])),
)
drawings = st.builds("es.on_draws(lambda draw, rng: {} - 2 * {})".format, *[st.sampled_from(DRAWS)] * 2)


def saved(folder, learner, m=2, takes=None):
    """With `takes` the learner is built under the tracer, and otherwise it is adopted."""
    problem = f"es.Problem(domain=range({m}), learner={learner}, loss=lambda h, z: abs(h - z))"
    return written(folder, f"problem = {problem}" if takes is None else f"def problem({takes}):\n    return {problem}")


@settings(max_examples=settings().max_examples // 3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(learner=iterations | drawings, m=st.sampled_from([2, 3]), takes=st.sampled_from([None, ""]))
@example(learner=f"es.iterate(0, {STEPS[1]}, 3, order='shuffled')", m=2, takes=None)
@example(learner=f"es.on_draws(lambda draw: {DRAWS[3]})", m=3, takes="")
def test_a_trace_has_the_laws_of_the_learner_and_the_gamma_of_the_reference(tmp_path_factory, learner, m, takes):
    path, least = saved(tmp_path_factory.mktemp("sampler"), learner, m, takes), 1 + ("False" in learner)
    problem, trace = es.load(path), trace_counts(question_of(path, least=least), losses=True)
    for n in range(least, 4):
        losses = {}
        for counts in itertools.product(range(n + 1), repeat=m):
            if sum(counts) == n:
                assert_same(trace, problem, counts)
                piece, values = piece_at(trace, counts)
                losses[counts] = [x.at(values) for x in piece.losses]
        pairs = [(a, b) for a in losses for b in losses if sum(abs(x - y) for x, y in zip(a, b, strict=True)) == 2]
        gamma = max(losses[a][z] - losses[b][z] for a, b in pairs for z in range(m))
        assert gamma == es.analyze(problem, n, engine="graph").gamma


@pytest.mark.parametrize(
    ("learner", "scope", "formula"),
    [
        ("es.on_draws(lambda draw: max(draw(2)))", [], "1 - (1 - 1/n)**2"),
        ("es.iterate(0, lambda w, z: max(w, z), 2)", [], "1 - (1 - 1/n)**2"),
        ("es.on_draws(lambda draw: max(draw(2, replace=False)))", ["n >= 2"], "2/n"),
        ("es.iterate(0, lambda w, z: max(w, z), 2, order='shuffled')", [], "min(1, 2/n)"),
    ],
)
def test_beta_is_the_chance_that_the_replaced_point_is_drawn(tmp_path, learner, scope, formula):
    path = saved(tmp_path, learner)
    assert es.prove(path, f"beta == {formula}", for_all=scope).verdict == "proved"
    late = es.prove(path, f"beta <= {formula} - max(0, n - 1000)/10**9", for_all=scope)
    assert (late.verdict, late.counterexample.n) == ("refuted", 1001)


def test_the_gap_of_sgd_with_a_fixed_number_of_steps_is_found():
    assert es.prove("rounded_sgd", "gap", parameters={"steps": 3}).formula == "7/(16*n)"


@pytest.mark.parametrize(
    ("learner", "what"),
    [("es.iterate(0, lambda w, z: max(w, z), {})", "steps"), ("es.on_draws(lambda draw: max(draw({})))", "draws")],
)
def test_a_number_of_draws_that_grows_is_undecided_until_it_is_fixed(tmp_path, learner, what):
    growing = es.prove(saved(tmp_path, learner.format("n"), takes="n"), "beta <= 1")
    assert growing.verdict == "undecided"
    assert f"the number of {what} depends on n or a freed parameter. Give a fixed one" in growing.reason
    assert es.prove(saved(tmp_path, learner.format(2), takes="n"), "beta <= 1").verdict == "proved"


@pytest.mark.parametrize("order", ["sampled", "shuffled"])
def test_the_engine_checks_an_iteration_at_six_sizes(tmp_path, order):
    path = saved(tmp_path, f"es.iterate(0, lambda w, z: Fraction(w + z, 2), 3, order={order!r})")
    assert es.prove(path, "gamma <= 1/n").checked == (1, 2, 3, 4, 5, 6)


def test_the_gap_of_shuffled_steps_is_found_once_they_make_one_pass(tmp_path):
    path = saved(tmp_path, "es.iterate(0, lambda w, z: max(w, z), 2, order='shuffled')")
    assert "keep to one with --for" in es.prove(path, "gap").reason
    assert es.prove(path, "gap", for_all="n >= 2").formula == "1/(2*n)"


@pytest.mark.parametrize("takes", [None, ""])
@pytest.mark.parametrize(("step", "beta"), [("operator.add", "1 - (1 - 1/n)**2"), ("max", "0")])
def test_a_built_in_step_is_given_t_only_if_the_real_one_is(tmp_path, takes, step, beta):
    assert es.prove(saved(tmp_path, f"es.iterate(0, {step}, 2)", takes=takes), f"beta == {beta}").verdict == "proved"


@pytest.mark.parametrize("learner", ["es.on_draws(drawing)", "es.iterate(0, step, 2)"])
def test_numpy_draws_are_undecided_until_rng_is_declared_as_ours(tmp_path, learner):
    def proof(kind):
        text = f"""
            import numpy as np
            def learn(z, rng):
                return rng.choice([0, z])
            def step(w, z, rng: {kind}):
                return learn(z, rng)
            def drawing(draw, rng: {kind}):
                return learn(draw(), rng)
            problem = es.Problem(domain=[0, 1], learner={learner})
        """
        return es.prove(written(tmp_path, text), "beta == 1/(2*n)")

    assert "Declare `rng: es.Rng`" in proof("np.random.Generator").reason
    assert proof("es.Rng").verdict == "proved"


def test_a_draw_inside_a_map_is_undecided_until_it_is_moved_out(tmp_path):
    def proof(learn):
        return es.prove(saved(tmp_path, f"es.on_draws(lambda draw: {learn})"), "beta == 1/(2*n)")

    assert "Draw outside it" in proof("es.Law.uniform([0, 1]).map(lambda b: b * draw())").reason
    assert proof("es.Law.uniform([0, 1]).map(lambda b, z=draw(): b * z)").verdict == "proved"
