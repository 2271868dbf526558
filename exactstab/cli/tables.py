"""The options that go with a TARGET that is a table."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from exactstab.errors import InputError

if TYPE_CHECKING:
    from exactstab.inputs.loader import Target


@dataclass(frozen=True)
class TableOptions:
    loss: Annotated[
        str | None, typer.Option("--loss", metavar="FILE", help="For a TARGET.csv: the table of its losses.")
    ] = None
    multisets: Annotated[
        bool, typer.Option("--multisets", help="For a TARGET.csv: a row stands for every order of its sample.")
    ] = False

    def flags(self) -> list[str]:
        """These options as they were typed."""
        return [*(["--loss", self.loss] if self.loss else []), *(["--multisets"] if self.multisets else [])]

    def resolve(self, target: str) -> Target:
        """What the library is given for a TARGET."""
        from exactstab.inputs.loader import catalog_files
        from exactstab.inputs.sheets import TABLE_SUFFIXES
        from exactstab.inputs.table_writer import table_paths
        from exactstab.inputs.tables import from_tables

        path = Path(target)
        if target in catalog_files() or path.suffix.lower() == ".py":
            if self.loss is not None or self.multisets:
                flag = "--multisets" if self.loss is None else "--loss"
                raise InputError(f"{flag} goes with a learner.csv, and {target} is a whole problem. Leave it out.")
            return target
        if self.loss is not None:
            return from_tables(target, loss=self.loss, multisets=self.multisets)
        if path.suffix.lower() in (*TABLE_SUFFIXES, ".txt"):
            beside = table_paths(path)[1]
            likely = beside if os.path.isfile(beside) else path.with_name("loss.csv")
            raise InputError(f"{target} is a table, which needs its losses. Give them, as in --loss {likely}.")
        return target
