"""Tiles of learners with so many hypotheses that the driver sees few of them."""

import json
import math
import random
from collections import Counter, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstab as es
from exactstab.analysis import tiling
from exactstab.analysis.evaluator import Evaluator
from exactstab.engine.form import Context
from exactstab.measures import tiles
from exactstab.model.equality import freeze
from exactstab.parallel.execution import Execution
from exactstab.running import roster
from exactstab.running.likeness import row_of
from exactstab.running.outputs import Outputs
from tests.analysis.tiled import MEASURES, assert_same, on_counts, outcome, tiny
from tests.strategies import distributions

Pair = namedtuple("Pair", ["x", "label"])


@dataclass(frozen=True)
class Fit:
    x: int


SPELLINGS = {
    "whole": (lambda k: k, int),
    "fraction": (lambda k: Fraction(k, 7), lambda h: int(h * 7)),
    "array": (lambda k: np.array([k / 4, 1.0]), lambda h: int(h[0] * 4)),
    "named": (lambda k: Pair(k, "a"), lambda h: h.x),
    "record": (Fit, lambda h: h.x),
    "set": (lambda k: frozenset({k, "a", None}), lambda h: sum(x for x in h if type(x) is int)),
}


@st.composite
def scattered_problems(draw, m, n, ordered):
    """A hypothesis comes on a few datasets that lie far apart, and a law lists its own in any order."""
    samples = list(product(range(m), repeat=n) if ordered else combinations_with_replacement(range(m), n))
    picker, width = random.Random(draw(st.integers(0, 10**6))), draw(st.sampled_from([3, 1]))
    kinds, top = len(samples) * width // draw(st.sampled_from([4, 1])), draw(st.sampled_from([10**25, 20, 2]))
    spell, read = SPELLINGS[draw(st.sampled_from(sorted(SPELLINGS)))]
    base = draw(st.sampled_from([2**60, 0]))  # With the first, no screen in floats tells two losses apart.
    losses = [[base + Fraction(picker.randrange(top), picker.randint(1, top)) for _ in range(m)] for _ in range(kinds)]
    table = {s: [(k, picker.randint(1, 9)) for k in picker.sample(range(kinds), width)] for s in samples}
    for pairs in table.values() if width > 1 else ():
        pairs.append((0, picker.randint(1, 999)))  # Or the very first pair would have a beta of 1.

    def learn(sample):
        return es.Law.weighted(dict(table[sample])).map(spell)

    learner = learn if ordered else es.on_counts(lambda counts: learn(tuple(Counter(counts).elements())))
    p = draw(distributions(m))
    return es.Problem(domain=range(m), learner=learner, loss=lambda h, z: losses[read(h)][z], distribution=p)


@settings(max_examples=12)
@given(st.sampled_from([(3, 24, False, 100), (4, 11, False, 150), (2, 300, False, 70), (3, 6, True, 9)]), st.data())
def test_witnesses_are_those_of_one_process(shape, data):
    m, n, ordered, size = shape
    problem = data.draw(scattered_problems(m, n, ordered))
    with tiny(size, crosses=ordered):
        assert_same(problem, n, ["gamma", "beta", "gap"])
        assert_same(problem, n, ["loss_min", "loss_max"])  # Alone, as the witness of gamma often has them too.


@settings(max_examples=12)
@given(st.sampled_from([(6, 3, False, 11), (4, 4, False, 7), (2, 7, True, 4), (3, 4, True, 3)]), st.data())
def test_values_are_those_of_the_reference(shape, data):
    m, n, ordered, size = shape
    problem = data.draw(scattered_problems(m, n, ordered))
    with tiny(size, crosses=ordered):
        values = json.loads(assert_same(problem, n))["values"]
    assert values == json.loads(outcome(problem, n, engine="graph")[0])["values"]


def code(counts):
    return 100 * counts[0] + counts[1]


def planted(first, second, loss=lambda h, z: z, **options):
    """Two answers in different tiles, on datasets that no maximum and no spot check reports."""
    odd = {903: first, 104: second}
    return on_counts(lambda c: odd.get(code(c), (code(c), 0)), loss, **options)


@pytest.mark.parametrize(
    ("first", "second", "options", "shows", "table"),
    [
        ((-1, 1), (-1, True), {}, "To tell them apart", False),
        ({-1: 0, -2: 0}, {-2: 0, -1: 0}, {}, "To tell them apart", False),
        (np.array([0.0]), np.array([-0.0]), {}, "To tell them apart", False),
        ((-1, 1), (-1, Fraction(1)), {}, '"beta"', False),
        ((-1, 0.3), (-1, 0.1 + 0.2), {}, "agree to 1e-9", False),
        ((-1, 0.3), (-1, 0.3), {}, '"floats": true', False),
        ((-1, 0.3), (-1, Fraction(3, 10)), {}, "agree to 1e-9", False),
        (abs, 7, {}, "do not compare by value", False),
        (
            (-3, -1),
            (-3, -2),
            {"identify": lambda h: h[0], "loss": lambda h, z: h[1] or h[0] % 9 - 4},
            "the key -3",
            None,
        ),
    ],
)
def test_what_only_two_tiles_together_show(first, second, options, shows, table, monkeypatch):
    monkeypatch.setattr(tiling._Stretches, "_spread", lambda _, size: np.zeros(size, np.int64))
    with tiny(70):
        assert shows in assert_same(planted(first, second, **options), 16, ["beta"], table=table)


def test_a_tile_that_met_no_float_and_sent_no_numbers_leaves_the_note_to_the_table(monkeypatch):
    monkeypatch.setattr(tiles, "_FEW_HYPOTHESES", 5)
    with tiny(70):
        assert "agree to 1e-9" in assert_same(planted((-1, 0.3), (-1, Fraction(3, 10))), 16, ["beta"], table=True)


def test_the_driver_holds_few_of_the_hypotheses():
    problem = on_counts(code, lambda h, z: abs(h - 700 * z))
    with tiny(450):
        form = Evaluator(problem, 40, Context(execution=Execution(jobs=2))).form
        excerpt = tiling.excerpt_for(form, MEASURES)
    assert len(excerpt.table.laws.hypotheses) < 40 < 800 < form.space.count


def test_the_driver_holds_few_of_the_hypotheses_that_tie_among_reals():
    problem = on_counts(code, lambda h, z: es.sqrt(h % 5 + 2) if z else 0)
    with tiny(450):
        form = Evaluator(problem, 40, Context(execution=Execution(jobs=2))).form
        assert len(tiling.excerpt_for(form, ["loss_min"]).table.laws.hypotheses) < 40
        assert_same(problem, 40, ["loss_min", "loss_max"])


def test_a_fraction_may_hold_the_integers_of_numpy():
    with tiny(40):
        assert_same(on_counts(lambda c: (Fraction(np.int64(code(c)), 7), 1)), 12, ["gamma", "beta"])


def test_a_dataset_in_two_tiles_is_not_merged_with_itself():
    problem = on_counts(lambda c: namedtuple("Fresh", "x")(code(c)), lambda h, z: abs(h.x - 500 * z))
    with tiny(40):
        assert "To tell them apart" not in assert_same(problem, 16, ["gamma", "beta", "loss_min"])


def test_the_numbers_of_a_key_do_not_follow_the_order_of_an_inner_set():
    """0 and 8 share a slot, so their order is that of insertion, as that of strings is of the process."""
    a, b = (freeze({frozenset(pair): 0.3, frozenset({1, 2}): 0.5}).key for pair in ([0, 8], [8, 0]))
    assert row_of(a) == row_of(b)


def test_a_sum_is_refused_as_in_one_process_though_each_tile_could_add_its_part():
    problem = on_counts(code, lambda h, z: Fraction(z + 1, 2**3000 + h))
    with tiny(60):
        assert "A sum of" in assert_same(problem, 50, ["risk"], table=True, limits=es.Limits(datasets=10**6 // 2))
        assert_same(problem, 20, ["risk"])


def test_the_size_of_coordinates_is_that_of_all_hypotheses():
    """The far one is in no tile's report, and its rounding could decide the claim."""
    problem = on_counts(lambda c: (1e12 if code(c) == 208 else 0.0, float(code(c))), lambda h, z: z, floats="approx")
    with tiny(70):
        evaluator = Evaluator(problem, 16, Context(execution=Execution(jobs=2)), cross_check=False)
        evaluator.plan([gamma := evaluator.parse("gamma")])
        evaluator.result(gamma)
    assert evaluator.screen.size("argument_stability") == 10**12


@given(st.lists(st.tuples(st.integers(0, 5), st.sets(st.integers(0, 2), min_size=1)), min_size=1), st.integers(0, 5))
def test_a_debut_is_the_first_rank_in_any_tile(datasets, leader):
    """Each dataset has an answer, and lies in some of three tiles."""
    parts, answers = [], [answer for answer, _ in datasets]
    for tile in {tile for _, within in datasets for tile in within}:
        outputs, debuts = Outputs(on_counts(code)), {}
        for rank, (answer, within) in enumerate(datasets):
            if tile in within:
                debuts.setdefault(outputs.hypothesis_id(answer), rank)
        leading = [h for h in debuts if outputs.hypotheses[h].shown == leader]
        parts.append(roster.roster_of(outputs, list(debuts.values()), leading, with_numbers=False))
    assert roster.Roster(parts).debuts() == ({answers.index(leader)} if leader in answers else set())


def test_digests_are_equal_just_where_keys_are():
    Color, Level = Enum("Color", "RED BLUE"), IntEnum("Level", "LOW HIGH")
    numbers = [0, -0.0, 1, True, 1.0, Decimal(1), Level.LOW, -1, -2, 2**61, 0.5, Fraction(1, 2), Decimal("0.50")]
    numbers += [math.inf, -math.inf, Decimal("inf"), 1 + Fraction(1, 2**70), 1 + Fraction(1, 2**131), 10**5000]
    others = [None, "1", b"1", bytearray(b"1"), Color.RED, Color.BLUE, Color, int, es.sqrt(2), es.sqrt(8) / 2, 1j]
    others += [range(0), range(3, 1), range(1, 2), range(1, 2, 5), range(3), range(4), range(0, 4, 2), range(0, 3, 2)]
    others += [(1, 2), [1, 2], (1, (2,)), {1, 2}, frozenset({2.0, 1}), {1: 2}, Fit(1), Pair(1, 2), np.array([1, 2])]
    keys = [freeze(value).key for value in (*numbers, *others, es.sqrt(3), ("type", "int"))]
    for a, b in combinations(keys, 2):
        assert (roster._digest(a) == roster._digest(b)) == (len({a, b}) == 1)
