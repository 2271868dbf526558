"""`exactstab analyze`."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from exactstab.cli import options
from exactstab.cli.execution import ExecutionOptions
from exactstab.cli.output import PlotOptions
from exactstab.cli.running import working
from exactstab.cli.tables import TableOptions
from exactstab.limits import Limits


class EngineChoice(StrEnum):
    table = "table"
    graph = "graph"


def run(
    target: options.TargetArgument,
    n: options.SizesOption,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            "-m",
            metavar="EXPR",
            help="What to compute. Repeatable.  [default: gamma, beta, gap; with no loss, beta, epsilon]",
            autocompletion=options.complete_measure,
        ),
    ] = None,
    settings: options.SettingsOption = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            "--vary",
            metavar="NAME=A,B,C",
            help="Run each value of one parameter, such as step=1/4,1/2,1 or steps=1..5 or 'w=(1,2),(2,1)'.",
        ),
    ] = None,
    p: options.DistributionOption = None,
    neighbors: options.NeighborsOption = None,
    define: options.DefineOption = None,
    engine: Annotated[
        EngineChoice, typer.Option(help="graph reads every measure off the networkx graph.")
    ] = EngineChoice.table,
    enclose: options.EncloseOption = False,
    floats: options.FloatsOption = None,
    as_json: options.JsonOption = False,
    *,
    table: TableOptions,
    output: PlotOptions,
    execution: ExecutionOptions,
    limits: Limits,
) -> None:
    """Compute measures exactly, with witnesses.

    \b
    Examples:
      exactstab analyze count_classifier --n 1..8
      exactstab analyze my_learner.py --n 5 --p 1/3,2/3 --measure "P(G >= 1/8)"
      exactstab analyze randomized_response --n 3 -m epsilon -m "delta(2)"
      exactstab analyze sample_mean --n 4 --measure G --json
      exactstab analyze gradient_descent --n 4 --vary step=1/2,1 --plot s.pdf
      exactstab analyze liu_lu --n 10000 --measure "P(G >= 1/4)" --enclose
      exactstab analyze majority_vote --n 1..20 --plot gap.pdf --format latex
    """
    from exactstab.cli.parsing import Subject, read_sizes
    from exactstab.engine.form import Context
    from exactstab.parallel.execution import Execution
    from exactstab.report.sweep import Variant, measure_variants

    def proving(value: str, claim: str, conditions: Sequence[str]) -> str:
        given = [*(settings or ()), *[f"{varied}={value}"] * bool(varied)]
        flags = [*(("--for", x) for x in conditions), *(("--set", x) for x in given), *[("--p", p)] * bool(p)]
        return shlex.join(["exactstab", "prove", target, claim, *(str(word) for flag in flags for word in flag)])

    sizes = read_sizes(n)
    output.prepare(as_json, keep=[target, p, table.loss, *(define or ())])
    with working() as progress:
        subject = Subject(table.resolve(target), settings, p, neighbors, define)
        varied, variants = subject.variants(vary) if vary else ("", [("", subject)])
        cases = [Variant(x.settings.get(varied), x.problem, partial(proving, typed)) for typed, x in variants]
        context, drawing = Context(limits, progress, Execution(**execution.keywords())), output.drawing()
        report, _ = measure_variants(
            target,
            subject.family,
            varied,
            cases,
            sizes,
            measure,
            context,
            drawing,
            engine=engine.value,
            enclose=enclose,
        )
    output.emit(report, as_json)
