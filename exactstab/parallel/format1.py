"""How exactstab's own classes and functions count in the name of a checkpoint of format 1.

Release 0.1.0 hashed them by their modules, names and code. They still count as they stood then, so that its checkpoints
resume. One that is new counts with no module, and can move freely. Before changing the code of a function that is named
here, copy it to format1.txt; tests/parallel/test_checkpoints.py says when that is due.
"""

from __future__ import annotations

import types
from functools import cache
from importlib import resources

_MODULES = {
    "core.errors": "ExactstabError InputError TooLarge Undecided Undefined",
    "core.execution": "Execution",
    "core.expressions.syntax": "Expression Node",
    "core.limits": "Limits",
    "core.reals.functions": "Phi exp log sqrt",
    "core.reals.terms": "Atom Formula Monomial Real",
    "core.values": "Bounds",
    "core.verdicts": "Witness",
    "explore.grids": "Grid GridBlock",
    "explore.questions": "Question",
    "explore.ranks": "Ranks Size",
    "explore.table_cases": "Shape TableCase",
    "explore.variations": "CatalogBlock TargetBlock",
    "explore.walks": "WalkBlock",
    "explore.worst.optimum": "Worst",
    "explore.worst.question": "Task",
    "model.combinators": "_OfMixedForms _combined compose mix postprocess subsample",
    "model.continuous": "Continuous Laplace Normal",
    "model.estimators": "<lambda> EstimatorProblem _Fitter from_sklearn",
    "model.law": "Law bernoulli",
    "model.layout": "CellKind Layout Lazy",
    "model.learners": "Learner OnCounts on_counts",
    "model.loader": "load",
    "model.online": "Online _identity online",
    "model.partitioned": "Cell Partitioned _Cells partitioned",
    "model.problem": "Problem",
    "model.rng": "Rng",
    "model.tables": "TableProblem from_tables",
}
_MODULE_OF = {name: f"exactstab.{module}" for module, names in _MODULES.items() for name in names.split()}
_NAMES = {"CellKind": "Kind", "Formula": "Real", "Task": "Question"}


def _is_ours(item: type | types.FunctionType) -> bool:
    parts = str(item.__module__).split(".")
    return parts[0] == "exactstab" and "catalog" not in parts[1:2]


def hashed_path(item: type | types.FunctionType) -> list[str]:
    """The module and the qualified name."""
    name = item.__qualname__
    if not _is_ours(item):
        return [item.__module__, name]
    return [_MODULE_OF.get(name.partition(".")[0], "exactstab"), _NAMES.get(name, name)]


def hashed_name(kind: type) -> str:
    return _NAMES.get(kind.__name__, kind.__name__) if _is_ours(kind) else kind.__name__


def hashed_code(function: types.FunctionType) -> types.CodeType:
    return _first_code().get(function.__qualname__, function.__code__) if _is_ours(function) else function.__code__


@cache
def _first_code() -> dict[str, types.CodeType]:
    """Bytecode differs between versions of Python, so the source is kept, and compiled by the one that runs."""
    found = [compile(resources.files("exactstab.parallel").joinpath("format1.txt").read_bytes(), "format1.txt", "exec")]
    for code in found:
        found += (inner for inner in code.co_consts if isinstance(inner, types.CodeType))
    return {code.co_qualname: code for code in found}
