"""The note that a measure of the law counted as one some hypotheses that code can tell apart."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import exactstab as es
from exactstab.analysis.assumptions import MERGED_NOTE
from exactstab.running.merging import merge, record
from exactstab.running.outputs import Outputs
from tests.support import FAULTS, run

LEAK = FAULTS / "dict_order_leak.py"


@dataclass
class Fit:
    weights: object


def keys(bit):
    return {bit: 1, 1 - bit: 1}


def problem_of(learner, **options):
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: 0, **options)


def is_noted(problem, measure="beta", **options):
    analysis = es.analyze(problem, 2, **options)
    analysis.measure(measure)
    return MERGED_NOTE in analysis.assumptions


@pytest.mark.parametrize("options", [(), ("--jobs", 2), ("--engine", "graph")])
def test_the_order_of_keys_is_noted(options):
    result = run("analyze", LEAK, "--n", 2, "-m", "dp_ratio", *options)
    assert MERGED_NOTE in " ".join(result.out.split())
    assert es.analyze(LEAK, 2).dp_ratio == 3


def test_the_fix_that_the_note_names_works():
    leak = es.load(LEAK)
    told = es.analyze(es.Problem(domain=leak.domain, learner=leak.learner, loss=leak.loss, identify=repr), 2)
    assert told.dp_ratio == float("inf")
    assert MERGED_NOTE not in told.assumptions


def test_a_measure_of_the_loss_has_no_note():
    assert not is_noted(LEAK, "gamma")


SHAPES = [
    keys,
    lambda bit: defaultdict(int, keys(bit)),
    lambda bit: Counter({5: 1, bit: 0}),
    lambda bit: (1, [Fit(keys(bit))]),
    lambda bit: 0.0 * (bit - 1),
    lambda bit: np.zeros(2) * (bit - 1),
    lambda bit: frozenset([0, 8][:: 1 - 2 * bit]),
    lambda bit: [0, 0.0][bit],
]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_difference_is_noted_in_each_form(shape):
    counts = es.on_counts(lambda counts: shape(int(1 in counts)))
    assert is_noted(problem_of(lambda s: shape(s[0])))
    assert is_noted(problem_of(counts))
    assert is_noted(problem_of(es.online(0, lambda w, z, t: z, shape)))
    assert is_noted(es.partitioned([es.Cell(problem_of(counts), copies=2)]))
    assert not is_noted(problem_of(lambda s: shape(0)))


def test_exact_numbers_are_alike():
    assert not is_noted(problem_of(lambda s: [0, Fraction(0)][s[0]]))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_it_does_not_depend_on_where_shards_are_cut(shape, cut):
    problem, samples = problem_of(lambda s: shape(s[0])), [(0,), (0,), (1,), (1,)]
    outputs = Outputs(problem)
    work = partial(record, lambda own, a, b: list(map(own.run, samples[a:b])), problem, outputs.limits)
    merge(outputs, work(0, cut), samples.__getitem__)
    merge(outputs, work(cut, 4), samples[cut:].__getitem__)
    assert outputs.merged


def test_a_ledger_has_the_note(tmp_path):
    claim = f"ledger.claim('dp', 'Lemma 1', 'Private.', 'dp_ratio <= 3', problem={str(LEAK)!r}, over={{'n': [2]}})"
    (file := tmp_path / "draft.py").write_text(f"import exactstab as es\nledger = es.Ledger('Draft')\n{claim}\n")
    assert f"dp: {MERGED_NOTE}" in run("check", file, "--json").json["assumptions"]
