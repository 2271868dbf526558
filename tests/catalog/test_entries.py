"""What all entries share: they run, keep to the public API, check their parameters and are in the manual."""

import ast
import re
import sys
from fractions import Fraction

import pytest

import exactstab as es
from exactstab.inputs.loader import Family, catalog_files
from exactstab.measures.registry import MEASURES
from tests.support import TESTS, value_or_status

ENTRIES = list(catalog_files())
QUICK = [name for name in ENTRIES if name != "liu_lu_literal"]
IN_FLOATS = ("logistic_sgd",)
DRAWING = ("bagged_median", "rounded_sgd")
PARAMETERS = [(name, parameter) for name in ENTRIES for parameter in Family(name).defaults]
MANUAL = (TESTS.parent / "docs" / "catalog.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("n", [1, 2])
def test_defaults_run_on_n_points_and_one_fewer(name, n):
    table, graph = es.analyze(name, n, cross_check=False), es.analyze(name, n, engine="graph")
    assert table.beta == graph.beta
    if n == 1 and name in DRAWING:
        assert value_or_status(table, "delta_loo(1)") == value_or_status(graph, "delta_loo(1)") == "undefined"
    else:
        assert table.delta_loo(1) == graph.delta_loo(1)
    assert table.met_float == (name in IN_FLOATS)
    assert isinstance(table.beta, es.Real if name.startswith(("gaussian_", "laplace_")) else Fraction)


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_has_a_summary_and_uses_the_public_api_alone(name):
    source = catalog_files()[name].read_text(encoding="utf-8")
    tree = ast.parse(source)
    summary, blank, *_ = ast.get_docstring(tree).splitlines()
    assert (summary[-1], blank) == (".", "")
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    assert modules - sys.stdlib_module_names - {"numpy"} == {"exactstab"}
    assert set(re.findall(r"\bes\.(\w+)", source)) <= set(es.__all__)


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS)
def test_a_parameter_is_checked_and_is_not_named_like_a_measure(name, parameter):
    assert parameter not in MEASURES
    for value in ("nonsense", -0.1 if name in IN_FLOATS else 0.1):
        with pytest.raises(es.InputError, match=rf"{parameter} is .*\. Give "):
            es.load(name, n=2, parameters={parameter: value})


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("gibbs", "eps", 0),
        ("knn", "k", 0),
        ("ridge_regression", "lam", -1),
        ("randomized_response", "flip", 2),
        ("subbagging", "size", 3),
        ("random_example", "empty", 3),
        ("finite_erm", "losses", ((0, 1), (1,))),
        ("perceptron", "xs", ((0, 1), (1,))),
    ],
)
def test_a_value_out_of_range_is_refused(name, parameter, value):
    with pytest.raises(es.InputError, match=rf"{parameter} is .*\. Give "):
        es.load(name, n=2, parameters={parameter: value})


def test_too_many_steps_are_refused_at_once():
    with pytest.raises(es.TooLarge, match="each step doubles the time"):
        es.load("sgd_sampling", parameters={"steps": 40})


@pytest.mark.parametrize("name", ENTRIES)
def test_the_manual_lists_the_entry_under_its_topic(name):
    topic = re.search(r"^Topic: (.+)\.$", Family(name).doc, re.MULTILINE)[1]
    (row,) = (line for line in MANUAL.splitlines() if line.startswith(f"| {topic} |"))
    assert f"`{name}`" in row
