from fractions import Fraction

import pytest
from hypothesis import given, settings

import exactstab as es
from exactstab.analysis.analysis import evaluator_of
from exactstab.counterexamples.table_cases import TableMeasures
from exactstab.exact.values import same_value
from exactstab.expressions import Query
from exactstab.measures.registry import MEASURES
from exactstab.reference.graph import GraphReference
from tests.counterexamples.support import question, table_cases

ARGUMENTS = {"r": Fraction(3, 2), "d": Fraction(1, 4), "alpha": 2}
QUERIES = [Query(name, measure.argument and ARGUMENTS[measure.argument.name]) for name, measure in MEASURES.items()]


def value(source, measure):
    try:
        return source.find(measure).value
    except es.Undefined:
        return None


def agree(a, b):
    return a is b or (a is not None and b is not None and same_value(a, b))


@settings(max_examples=40)
@given(table_cases())
def test_every_measure_is_that_of_the_graph(case):
    ours, graph = TableMeasures(case, es.Limits()), GraphReference(case.problem(), case.shape.n)
    for measure in QUERIES:
        assert agree(value(ours, measure), value(graph, measure)), measure


@settings(max_examples=15)
@given(table_cases())
def test_what_is_not_varied_changes_nothing(case):
    other_p = case._replace(p=tuple(range(1, case.shape.m + 1)))
    no_loss = case._replace(losses=tuple((0,) * case.shape.m for _ in case.losses))
    for measure in QUERIES:
        asked = question(f"E({measure}) <= 1")
        same = [other for other, used in ((other_p, asked.uses_p), (no_loss, asked.uses_loss)) if not used]
        for other in same:
            assert agree(*(value(TableMeasures(c, es.Limits()), measure) for c in (case, other))), measure


@pytest.mark.parametrize("claim", ["E(abs(G)) <= beta * loss_range", "gap/gamma_loo < 1/3 or not delta(2) > 1/3"])
@settings(max_examples=20)
@given(table_cases())
def test_the_judgement_is_that_of_the_graph(claim, case):
    asked = question(claim, "gamma <= 2/3")
    assert case.judge(asked) == asked.judge(
        evaluator_of(es.analyze(case.problem(), case.shape.n, engine="graph")).scope
    )
