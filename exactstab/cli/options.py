"""The arguments and options that several commands take, named and explained alike."""

from __future__ import annotations

import glob
import os
import re
from enum import StrEnum
from typing import Annotated

import typer


class FloatsChoice(StrEnum):
    exact = "exact"
    binary = "binary"
    approx = "approx"


def complete_catalog() -> list[str]:
    from exactstab.inputs.loader import catalog_files

    return list(catalog_files())


def complete_target(incomplete: str) -> list[str]:
    """Catalog names, problem files and tables. With none of those, the shell completes folders in its own way."""
    paths = sorted(glob.glob(glob.escape(incomplete) + "*"))
    found = [name for name in complete_catalog() if name.startswith(incomplete)]
    found += [path for path in paths if path.lower().endswith((".py", ".csv", ".tsv", ".xlsx"))]
    return found and [*found, *(path + os.sep for path in paths if os.path.isdir(path))]


def complete_measure(incomplete: str) -> list[str]:
    """The measures that can end an expression which starts this way."""
    from exactstab.measures.registry import MEASURES

    start = re.sub(r"\w*$", "", incomplete)
    return [start + name for name in MEASURES]


TargetArgument = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="A catalog name, a file.py that defines `problem`, or a learner.csv with --loss.",
        autocompletion=complete_target,
    ),
]
SizesOption = Annotated[str, typer.Option("--n", metavar="N", help="Sample sizes: 10, 1..8 or 2,4,8.")]
SizeOption = Annotated[str, typer.Option("--n", metavar="N", help="The sample size.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A parameter, read exactly: 3, 1/3, 0.1, log(2), true, none, a tuple such as 1,2, or text. Repeatable.",
    ),
]
DistributionOption = Annotated[
    str | None,
    typer.Option("--p", metavar="P", help="Another distribution: 1/3,2/3 in domain order, or a file.csv."),
]
NeighborsOption = Annotated[
    str | None,
    typer.Option(
        "--neighbors",
        metavar="RELATION",
        help="Which datasets are neighbours: replace, replace:K, remove or shift:D. It overrides the file.",
    ),
]
DefineOption = Annotated[
    list[str] | None,
    typer.Option("--define", metavar="FILE.py", help="Measures of your own: functions under @es.measure. Repeatable."),
]
FloatsOption = Annotated[
    FloatsChoice | None,
    typer.Option(
        "--floats",
        help="approx accepts floats, and leaves undecided what rounding could decide. It overrides the file.",
    ),
]
EncloseOption = Annotated[
    bool,
    typer.Option("--enclose", help="Allow a proven enclosure in place of a fraction, where that is cheaper."),
]
VerboseOption = Annotated[
    bool, typer.Option("--verbose", "-v", help="Also show the details, conventions and routine assumptions.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
