"""The expression language of `--measure` and `--claim`. Text is parsed into a tree and never run as code."""

from exactstab.expressions.evaluation import Scope, constant, evaluate, measures_in
from exactstab.expressions.names import Argument, Query, Vocabulary
from exactstab.expressions.syntax import Expression, Node, read_expression

__all__ = [
    "Argument",
    "Expression",
    "Node",
    "Query",
    "Scope",
    "Vocabulary",
    "constant",
    "evaluate",
    "measures_in",
    "read_expression",
]
