"""Paths and helpers that many tests share."""

import json
from pathlib import Path
from typing import NamedTuple

from typer.testing import CliRunner

import exactstab as es
from exactstab.cli.app import app

TESTS = Path(__file__).parent
PROBLEMS = TESTS / "problems"
BAD_INPUTS = TESTS / "bad_inputs"
FAULTS = TESTS / "faults"
DATA = TESTS / "data"


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments):
    """The command line, in this process."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    return Run(result.exit_code, result.stdout, result.stderr)


def value_or_status(analysis, expression):
    try:
        return analysis.measure(expression)
    except (es.Undefined, es.Undecided) as error:
        return error.status


def both_engines(problem, n):
    """The default engine with its cross-check off, and the networkx reference."""
    return es.analyze(problem, n, cross_check=False), es.analyze(problem, n, engine="graph")


def expressions_of(*measures):
    """Each record by its name, at a few arguments if it takes one."""
    arguments = {"r": ["3/2", "1/2", "2"], "d": ["0", "1/5"], "alpha": ["2", "1/2"]}
    return [
        measure.name + argument
        for measure in measures
        for argument in (
            [f"({x})" for x in arguments.get(measure.argument.name, ["1/2"])] if measure.argument else [""]
        )
    ]
