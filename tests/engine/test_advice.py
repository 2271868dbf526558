"""What a refusal for size advises leads to a result: the limit that it names, the size that it names, and the rest."""

import re
from fractions import Fraction

import numpy as np
import pytest

import exactstab as es
from tests.support import follow_limits

HALF = Fraction(1, 2)
COIN = es.bernoulli(HALF)


def on(learner, m=2, loss=lambda h, z: h != z, **options):
    return es.Problem(domain=range(m), learner=learner, loss=loss, **options)


def online(step, m=2, finish=lambda w: w, **options):
    return on(es.online(0, step, finish), m, **options)


def cells(learner, copies=2, m=2, **options):
    return es.partitioned([es.Cell(on(es.on_counts(learner), m, **options), copies)])


def iterate(step, steps, m=2):
    return on(es.iterate(0, step, steps), m)


def draws(k, m=2, summary=max):
    return on(es.on_draws(lambda draw: summary(draw(k))), m)


def vote(counts):
    return int(counts[1] > counts[0])


def soft_vote(counts):
    return es.Law.weighted({0: 1 + counts[0], 1: 1 + counts[1]})


def scrambled(points):
    return int("".join(map(str, points)), 2) % 37


def wide(w):
    return es.Law.uniform(range(500 * w, 500 * w + 500))


def follow(why, problem, n, measure, limits, fixes, **options):
    follow_limits(
        lambda problem, n, measure, **rest: es.analyze(problem, n, cross_check=False, **rest).measure(measure),
        {"problem": problem, "n": n, "measure": measure, **options},
        limits,
        why,
        fixes,
    )


LAST, PARITY, BINARY = (lambda w, z, t: z), (lambda w, z, t: z % 2), (lambda w, z, t: 2 * w + z)
BULKY, GAP, ONE_MB = (lambda w, z, t: np.full(10**4, 2 * np.max(w) + z)), {"measure": "gap"}, {"table_mb": 1}

# The cause, the request, its limits, and the changes to the request that the message offers, by their words.
TABLES = [
    ("1,024 datasets", on(max), 10, "gamma", {"datasets": 1000}, {
        "@es.on_counts": {"problem": on(es.on_counts(max))},
        "es.online": {"problem": online(lambda w, z, t: max(w, z))},
    }),
    ("A cheaper form", on(max, 4), 8, "gamma", {"datasets": 10**4}, {"es.partitioned": {"problem": cells(vote)}}),
    ("A smaller domain", on(es.on_counts(vote), 8), 9, "gamma", {"datasets": 10**4}, {
        "A smaller domain": {"problem": on(es.on_counts(vote))},
        "es.partitioned": {"problem": cells(vote, 4)},
    }),
    ("MB of tables", on(es.on_counts(vote)), 2100, "gap", ONE_MB, {}),
    ("pairs of neighbours", on(max, 3, neighbors="shift:1"), 4, "gamma", {"datasets": 100}, {}),
    ("so wide counts as 10", on(lambda s: s[0] % 2, 640), 1, "G", {"datasets": 1000}, {"gap and the risks": GAP}),
    ("distinct outputs", on(tuple), 11, "gamma", ONE_MB, {
        "Lower n": {"n": 6},
        "round the hypotheses": {"problem": on(lambda s: s[:3])},
    }),
    ("random branches", on(lambda s, rng: sum(rng.flip() for _ in s)), 5, "beta", {"datasets": 500}, {
        "Lower n": {"n": 4},
        "return an es.Law": {"problem": on(lambda s: es.Law.product(*[COIN] * len(s)).map(sum))},
    }),
    ("through such draws", on(lambda s, rng: rng.shuffle(s := list(s[:2])) or s[1]), 13, "beta", {"datasets": 8000}, {
        'order="shuffled"': {"problem": on(es.iterate(0, LAST, 2, order="shuffled"))},
    }),
    ("through such draws", on(lambda s, rng: max(rng.choice(s), rng.choice(s))), 10, "beta", {"datasets": 1000}, {
        "es.iterate(start, step, steps)": {"problem": iterate(lambda w, z, t: max(w, z), 2)},
        "draw() for a point": {"problem": on(es.on_draws(lambda draw: max(draw(), draw())))},
    }),
    ("through such draws", on(lambda s, rng: max(rng.choices(s, k=2))), 10, "beta", {"datasets": 1000}, {
        "draw(k) for": {"problem": draws(2)},
    }),
    ("through such draws", on(lambda s, rng: max(rng.sample(s, 2))), 10, "beta", {"datasets": 1000}, {
        "draw(k, replace=False)": {"problem": on(es.on_draws(lambda draw: max(draw(2, replace=False))))},
    }),
    ("A polynomial of degree", on(es.on_counts(vote)), 30, "worst_gap", {"steps": 900}, {}),
    ("too many terms", on(es.on_counts(max), 3), 2, "worst_gap", {"steps": 1000}, {}),
    ("budget ended", on(es.on_counts(max), 3), 3, "worst_gap", {"steps": 2500}, {}),
    ("cmi at", on(max), 3, "cmi", {"steps": 50}, {}),
    ("values of Change", on(lambda s: sum(z << i for i, z in enumerate(s)), loss=lambda h, z: h**3 + z * h**2), 9,
     "Change", ONE_MB, {"round the hypotheses": {"problem": on(sum, loss=lambda h, z: h**3 + z * h**2)}}),
]  # fmt: skip

ONLINE = [
    ("Each of the 30 steps", online(LAST), 30, "gamma", {"datasets": 1000}, {}),
    ("The exact gap", online(PARITY, 100), 3, "gap", {"datasets": 3000}, {}),
    ("expected count", online(PARITY, 200), 1, "gap", ONE_MB, {"fewer points": {"problem": online(PARITY, 20)}}),
    ("of step 10", online(lambda w, z, t: z if t == 9 else w, 45), 10, "gamma", ONE_MB, {
        "a coarser grid": {"problem": online(lambda w, z, t: z % 2 if t == 9 else w, 45)},
    }),
    ("with their counts", online(lambda w, z, t: (w + z * t) % 97, 8), 5, "G", ONE_MB, {"gap, the risks": GAP}),
    ("new pairs of states", online(LAST, 40), 2, "gamma", ONE_MB, {
        "a coarser grid": {"problem": online(PARITY, 40)},
    }),
    ("pairs of states of step", online(LAST, 20, neighbors="replace:2"), 3, "gamma", ONE_MB, {
        "gap and the risks": GAP,
    }),
    ("count vectors", online(LAST, 3), 30, "G", {"datasets": 10**4}, {
        "gap, the risks": GAP,
        "Var(G)": {"measure": "Var(G)"},
    }),
    ("states with counts", online(lambda w, z, t: (2 * w + z) % 31), 20, "G", {"datasets": 10**4}, {
        "gap, the risks": GAP,
    }),
    ("states and moves", online(BULKY, finish=np.max), 5, "gap", ONE_MB, {
        "drop from it": {"problem": online(BINARY)},
    }),
    ("final states", online(lambda w, z, t: w + z, finish=wide), 7, "gap", ONE_MB, {
        "Round the state": {"problem": online(LAST, finish=wide)},
    }),
    ("states, and at this growth", online(BINARY), 10, "gap", {"datasets": 5000}, {
        "Round the state": {"problem": online(lambda w, z, t: (2 * w + z) % 4)},
    }),
    ("laws of the state", online(lambda w, z, t, rng: rng.choice([w, z])), 9, "gamma", {"datasets": 10**4}, {
        "gap, the risks": GAP,
        "the loss bounds": {"measure": "loss_max"},
        "the law of G": {"measure": "G"},
    }),
    ("no shortcut for the online form", online(LAST), 10, "Change", {"datasets": 1000}, {}),
]  # fmt: skip

PARTITIONED = [
    ("One cell of each kind", cells(vote, m=6), 8, "gamma", {"datasets": 10**4}, {
        "Smaller cells": {"problem": cells(vote, 6)},
    }),
    ("listing every dataset", cells(soft_vote, 3), 3, "hypothesis_stability", {"datasets": 10**4}, {}),
    ("exact probability of each count vector", cells(vote, 200, 6), 9, "G", ONE_MB, {"gap itself": GAP}),
    ("polynomial of degree", cells(vote, 30, loss=lambda h, z: (h != z) + Fraction(h * z, 50)), 12, "G",
     {"datasets": 20_000}, {"a coarser grid": {"problem": cells(vote, 30)}, "gap itself": GAP}),
    ("polynomial of degree", cells(soft_vote, 1200, loss=lambda h, z: h), 4, "G", {"datasets": 5000}, {
        "fewer copies": {"problem": cells(soft_vote, 3, loss=lambda h, z: h)},
    }),
    ("every two cells", cells(soft_vote), 24, "beta", {"datasets": 30_000}, {
        "Lower n": {"n": 3},
        "gamma, gap": {"measure": "gamma + gap"},
        "remove-one": {"measure": "gamma_loo"},
    }),
]  # fmt: skip

SAMPLING = [
    ("steps on", iterate(LAST, 20), 30, "beta", {"datasets": 1000}, {"Fewer steps": {"problem": iterate(LAST, 2)}}),
    ("steps on", iterate(PARITY, 2, 4), 40, "beta", ONE_MB, {"a smaller domain": {"problem": iterate(PARITY, 2)}}),
    ("The weights of", iterate(BINARY, 7), 200, "gamma", ONE_MB, {"Round the state": {"problem": iterate(LAST, 7)}}),
    ("The states up to", on(es.iterate(0, BULKY, 4, np.max)), 2, "gamma", ONE_MB, {
        "drop from it": {"problem": iterate(BINARY, 4)},
    }),
    ("final states", on(es.iterate(0, BINARY, 2, wide)), 2, "gap", ONE_MB, {
        "Round the state": {"problem": on(es.iterate(0, LAST, 2, wide))},
    }),
    ("the walk would count", iterate(BINARY, 3), 3000, "gamma", {"datasets": 10**4}, {"lower n": {"n": 3}}),
    ("the walk would count", iterate(BINARY, 8), 2, "gamma", {"datasets": 10**4}, {
        "fewer steps": {"problem": iterate(BINARY, 3)},
        "Round the state": {"problem": iterate(LAST, 8)},
    }),
    ("tree of random choices", draws(6), 3, "beta", {"branches": 20}, {
        "draw fewer": {"problem": draws(3)},
        "es.iterate": {"problem": iterate(lambda w, z, t: max(w, z), 6)},
        "es.subsample": {"problem": on(es.subsample(es.on_counts(max), 6, replace=True))},
    }),
    ("kinds of draws", draws(5, summary=tuple), 50, "beta", {"datasets": 400}, {
        "lower n": {"n": 5},
        "draw fewer": {"problem": draws(1, summary=tuple)},
    }),
    ("The laws would", draws(4, summary=tuple), 1000, "gamma", ONE_MB, {
        "Lower n": {"n": 10},
        "round the hypotheses": {"problem": draws(4)},
    }),
]  # fmt: skip

SEEDS = [
    ("5 draws have", draws(5, 3), 5, "shared_gamma", {"branches": 1000}, {"draw fewer": {"problem": draws(3, 3)}}),
    ("only under the neighbours", on(es.on_draws(lambda draw, rng: draw() * rng.flip())), 8, "shared_gamma",
     {"datasets": 10**4}, {"no rng": {"problem": draws(1)}}),
    ("joint laws", draws(4, summary=tuple), 200, "shared_gamma", ONE_MB, {"lower n": {"n": 4}}),
    ("joint laws", draws(8, summary=scrambled), 105, "shared_gamma", ONE_MB, {"lower n": {"n": 2}}),
    ("joint laws", iterate(LAST, 1, 5), 9, "shared_gamma", ONE_MB, {"lower n": {"n": 2}}),
    ("on every seed", on(lambda s, rng: (s, rng.randrange(40))), 6, "shared_gamma", {"table_mb": 2}, {
        "lower n": {"n": 3},
    }),
    ("a law will not do", on(lambda s, rng: rng.choice([0] * len(s))), 5, "shared_gamma", {"branches": 4}, {
        "lower n": {"n": 4},
    }),
]  # fmt: skip

CASES = TABLES + ONLINE + PARTITIONED + SAMPLING + SEEDS


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_refusal_for_size(case):
    follow(*case)


@pytest.mark.parametrize(
    "case",
    [
        ("12 edges, and", on(max), 3, "gamma", {"edges": 11}),
        ("outcomes", on(lambda s: es.Law.uniform(range(25))), 3, "gamma", {"edges": 35}),
        ("seeds", on(lambda s, rng: rng.choice(s)), 3, "shared_gamma", {"edges": 35}),
    ],
    ids=lambda case: case[0],
)
def test_too_large_a_graph(case):
    follow(*case, {"The default engine": {"engine": "table"}}, engine="graph")


def test_the_size_that_fits_the_states_is_not_promised_for_their_pairs():
    problem, limits = online(lambda w, z, t: w + z * t), es.Limits(datasets=3 * 10**6)
    with pytest.raises(es.TooLarge, match="pairs of states, so they may need a smaller n") as refusal:
        es.analyze(problem, 1000, limits=limits).measure("gamma")
    n = int(re.search(r"up to n = (\d+) fit", str(refusal.value))[1])
    with pytest.raises(es.TooLarge, match="pairs of states, and at this growth"):
        es.analyze(problem, n, limits=limits).measure("gamma")


def test_the_mean_square_of_cells(monkeypatch):
    monkeypatch.setattr("exactstab.engine.partitioned.cost._BITS_A_RUN", 1)
    follow("every two totals", cells(vote, 10**9), 30, "Var(G)", {"datasets": 35_000}, {})


def test_cmi_by_its_definition():
    follow("by its definition", on(max), 2, "cmi", {"steps": 50}, {}, engine="graph")


def test_too_long_a_certificate():
    request = {"problem": on(max), "n": 16}
    follow_limits(lambda problem, **rest: es.certify(problem, **rest), request, ONE_MB, "A certificate lists", {})


@pytest.mark.parametrize(
    "case",
    [
        ("count vectors of a cell", cells(vote, 2, 6), 14, "P(G > 0)", ONE_MB, {
            "lower n": {"n": 4},
            "More cells": {"problem": cells(vote, 10**9, 6)},
            "smaller ones": {"problem": cells(vote, 6)},
        }),
        ("polynomials of", cells(vote, 10**9, loss=lambda h, z: (h != z) + Fraction(h * z, 200)), 7, "P(G > 0.4)",
         {"datasets": 20_000}, {"lower n": {"n": 2}, "a coarser grid": {"problem": cells(vote, 10**9)}}),
    ],
    ids=lambda case: case[0],
)  # fmt: skip
def test_an_enclosed_tail(case):
    follow(*case, enclose=True)


SUM = cells(lambda counts: counts[1])


@pytest.mark.parametrize(
    ("wrong", "advice", "mended"),
    [
        (cells(lambda c: es.Laplace(c[1], 1)), ".cut(", cells(lambda c: es.Laplace(0, 1).cut([0]))),
        (
            es.Problem(domain=SUM.domain, learner=SUM.learner, loss=lambda h, z: 0),
            "es.on_counts(learner.function)",
            es.Problem(domain=SUM.domain, learner=es.on_counts(SUM.learner.function), loss=lambda h, z: 0),
        ),
        (
            es.Problem(domain=SUM.domain, learner=SUM.learner, loss=lambda h, z: 0),
            "Change the cells' problems",
            cells(lambda counts: counts[1], loss=lambda h, z: 0),
        ),
    ],
)
def test_what_cells_cannot_hold(wrong, advice, mended):
    with pytest.raises(es.InputError, match=re.escape(advice)):
        es.analyze(wrong, 2).measure("gamma")
    assert es.analyze(mended, 2).gamma == 0


def test_the_size_that_is_said_to_fit_allows_for_states_that_double():
    problem, limits = online(BINARY), es.Limits(datasets=2 * 10**6)
    with pytest.raises(es.TooLarge, match="Sizes up to") as refusal:
        es.analyze(problem, 60, limits=limits).measure("loss_max")
    needed, n = re.search(r"take (.+) runs or more.* up to n = (\d+)", str(refusal.value)).groups()
    assert float(needed.replace(",", "").removeprefix("about ")) > limits.datasets
    assert es.analyze(problem, int(n), limits=limits).loss_max == 1


def test_steps_whose_states_never_merge_are_refused_long_before_the_limit():
    with pytest.raises(es.TooLarge, match=r"At step 15 of 50 there are 16,384 states.* at this growth.* fewer steps"):
        es.analyze(iterate(BINARY, 50), 50).measure("gap")


def test_a_wide_start_is_not_taken_for_growth():
    """Within ten steps each of the states is 0, and the last step copies a drawn point."""
    learner = es.iterate(es.Law.uniform(range(1000)), lambda w, z, t: z if t == 300 else w // 2, 300)
    assert es.analyze(on(learner), 4, limits=es.Limits(datasets=10**8)).gamma == Fraction(1, 4)


def test_states_that_double_until_they_fill_a_grid_are_not_refused():
    """The walk takes an eighth of the limit. The last bit is the last point drawn."""
    learner = es.iterate(0, lambda w, z, t: (2 * w + z) % 1024, 30, lambda w: w % 2)
    assert es.analyze(on(learner), 4, limits=es.Limits(datasets=35 * 10**6)).gamma == Fraction(1, 4)
