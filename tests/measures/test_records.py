"""What follows from a measure's record, and that its twins in the reference and the checker say the same."""

from types import SimpleNamespace

import pytest

import exactstab as es
from exactstab.analysis.analysis import evaluator_of
from exactstab.checker.extended import seeds, variables
from exactstab.checker.kernel import measures
from exactstab.cli.options import complete_measure
from exactstab.engine.form import Needs
from exactstab.expressions import Query
from exactstab.measures.record import WitnessKind
from exactstab.measures.registry import MEASURES
from exactstab.model.neighbors import REMOVE
from exactstab.model.witnesses import witness_fields
from exactstab.reference.definitions import DEFINITIONS
from exactstab.reference.graph import GraphReference
from tests.measures.table import PAGE, with_table
from tests.support import both_engines, expressions_of

_NO_SEEDS = SimpleNamespace(listed=False)
RULES = {**measures.RULES, **variables.RULES, **seeds.rules_of(_NO_SEEDS, measures.RULES["gamma"], int)}


def test_the_three_tables_cover_the_same_names():
    assert MEASURES.keys() == DEFINITIONS.keys() == RULES.keys()


@pytest.mark.parametrize("name", MEASURES)
def test_the_three_tables_agree(name):
    measure, definition, rule = MEASURES[name], DEFINITIONS[name], RULES[name]
    reads = "law" if Needs.EQUALITY in measure.needs else "loss" if measure.runs_learner else "problem"
    assert (reads, measure.neighbors, measure.closed_form) == definition[1:]
    assert (measure.witness is WitnessKind.NONE) == (rule.attained is None)
    assert rule.reads == ("density" if measure.closed_form else reads if measure.runs_learner else "")
    assert rule.removed == (measure.neighbors is REMOVE)
    for x in (-1, 0, 1, 2):
        assert (measure.argument and measure.argument.allows(x)) == (rule.accepts and rule.accepts(x))


@pytest.mark.parametrize("name", MEASURES)
def test_a_witness_has_the_fields_of_its_kind(name):
    measure = MEASURES[name]
    for analysis in both_engines(es.Problem(domain=[0, 1], learner=sum, loss=lambda h, z: h * z), 2):
        if measure.witness is WitnessKind.NONE:
            with pytest.raises(es.InputError, match="has no witness"):
                analysis.witness(expressions_of(measure)[0])
        else:
            fields = witness_fields(analysis.witness(expressions_of(measure)[0]))
            assert fields.keys() - {"larger"} == set(measure.witness.value)


def test_a_name_with_no_record_is_never_taken_for_another_measure():
    for analysis in both_engines("count_classifier", 2):
        with pytest.raises(KeyError, match="unheard_of"):
            evaluator_of(analysis).find(Query("unheard_of"))
    with pytest.raises(KeyError, match="unheard_of"):
        GraphReference(es.load("count_classifier"), 2).find(Query("unheard_of"))


def test_completion_and_the_manual_list_every_record():
    assert complete_measure("2*ga") == [f"2*{name}" for name in MEASURES]
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_table(page), "Run: python -m tests.measures.table"
    names, closed = list(MEASURES), [name for name, measure in MEASURES.items() if measure.closed_form]
    assert f"The rows from `{closed[0]}` to `{closed[-1]}` have closed forms" in page
    assert closed == names[names.index(closed[0]) : names.index(closed[-1]) + 1]
