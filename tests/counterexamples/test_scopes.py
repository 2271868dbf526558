"""A scope says what it leaves out."""

from exactstab.counterexamples.scopes import OpenScope, Plan
from exactstab.counterexamples.variations import CatalogBlock
from exactstab.progress import silent
from tests.counterexamples.support import question


def test_an_entry_with_too_many_branches_is_left_out():
    """Planning runs the learner, and the clock of a budget cannot stop that."""
    assert CatalogBlock.of("sgd_shuffling", 3, question("gap <= 1")) is not None
    assert CatalogBlock.of("sgd_shuffling", 100, question("gap <= 1")) is None


def test_guided_tables_are_not_promised_where_none_fits():
    plan = Plan()
    next(OpenScope([2], [2, 20], finest=1, most=0, tries=100, seed=0).stages(plan, question("gap <= 1"), silent))
    assert [block.size.m for block in plan.guided] == [2]
    assert "n = 2, m = 20: no grid fits, so no table." in plan.lines
    assert any("100 tables for each n and m that has any" in line for line in plan.lines)
