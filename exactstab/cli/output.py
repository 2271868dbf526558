"""The options that choose how a result is shown, and which files are written of it."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from exactstab.cli.options import VerboseOption
from exactstab.cli.running import print_json
from exactstab.errors import InputError
from exactstab.files import check_writable, write_text

if TYPE_CHECKING:
    from exactstab.report.drawing import Drawing
    from exactstab.report.formats import Report


class Format(StrEnum):
    latex = "latex"
    markdown = "markdown"
    csv = "csv"


class TableLayout(StrEnum):
    long = "long"
    wide = "wide"


class PlotKind(StrEnum):
    measures = "measures"
    gap = "gap"
    tail = "tail"
    privacy = "privacy"


@dataclass(frozen=True)
class OutputOptions:
    format: Annotated[Format | None, typer.Option("--format", help="Print the table in this format.")] = None
    report: Annotated[
        str | None,
        typer.Option(
            "--report", metavar="FILE.html", help="Also write one self-contained page, with plots and the JSON."
        ),
    ] = None
    bare: Annotated[
        bool,
        typer.Option(
            "--bare", help="Print the table alone. Its title and notes go to standard error. Plots get no title."
        ),
    ] = False
    verbose: VerboseOption = False

    def prepare(self, as_json: bool, keep: Sequence[str | None]) -> None:
        """Refuse now what could not be written after the work. `keep` are the command's input files."""
        if as_json and self.format:
            raise InputError(f"--json and --format {self.format} both say what to print. Give one of them.")
        if as_json and self.bare:
            raise InputError("--json and --bare both say what to print. Give one of them.")
        if self.report is not None:
            check_writable(self.report, keep)
            if Path(self.report).suffix.lower() not in (".html", ".htm"):
                raise InputError(f"--report writes a web page. Name the file {Path(self.report).stem}.html.")

    def drawing(self) -> Drawing | None:
        """What the files will need of an analysis, beyond its table."""
        from exactstab.report.drawing import Drawing

        return None if self.report is None else Drawing(page=True)

    def emit(self, report: Report, as_json: bool) -> None:
        """The result is printed first, so that it is not lost if a file cannot be written."""
        if as_json:
            print_json(report.json())
        else:
            show(report, self.format, self.verbose, self.bare)
        if self.report is not None and (drawing := self.drawing()):
            from exactstab.report.page import as_page

            write_text(self.report, as_page(report, shlex.join(["exactstab", *sys.argv[1:]]), drawing))
            print(f"Wrote {self.report}.", file=sys.stderr)


@dataclass(frozen=True)
class PlotOptions(OutputOptions):
    """For a command whose report is an analysis."""

    layout: Annotated[
        TableLayout,
        typer.Option("--layout", help="wide has a row for each n, a column for each measure, and no witnesses."),
    ] = TableLayout.long
    plot: Annotated[
        str | None, typer.Option("--plot", metavar="FILE", help="Also draw a picture: .png, .svg or .pdf.")
    ] = None
    plot_kind: Annotated[
        PlotKind | None,
        typer.Option(
            "--plot-kind",
            help="Measures against n, a law, its tail, or the privacy curve.  [default: measures; for laws alone, gap]",
        ),
    ] = None
    bound: Annotated[
        list[str] | None,
        typer.Option("--bound", metavar="EXPR", help="Lay a bound such as 1/n over the plot. Repeatable."),
    ] = None
    log_scale: Annotated[bool, typer.Option("--log-scale", help="Plot on a logarithmic scale.")] = False

    def prepare(self, as_json: bool, keep: Sequence[str | None]) -> None:
        super().prepare(as_json, keep)
        if as_json and self.layout is TableLayout.wide and self.report is None:
            raise InputError("--layout shapes a table, and --json prints none. Give one of them.")
        if self.plot is not None:
            from exactstab.report.drawing import picture_format, require_matplotlib

            picture_format(self.plot)
            check_writable(self.plot, keep)
            require_matplotlib()
        elif self.report is None and (self.plot_kind or self.bound or self.log_scale):
            raise InputError(
                "--plot-kind, --bound and --log-scale shape a plot. Add --plot FILE or --report FILE.html."
            )

    def drawing(self) -> Drawing | None:
        from exactstab.report.drawing import Drawing

        if self.plot is None and self.report is None:
            return None
        kind = self.plot_kind and self.plot_kind.value
        return Drawing(kind, self.bound or (), self.log_scale, page=self.report is not None, bare=self.bare)

    def emit(self, report: Report, as_json: bool) -> None:
        from exactstab.report.varied import Swept, WideReport

        assert isinstance(report, Swept)
        super().emit(WideReport(report) if self.layout is TableLayout.wide else report, as_json)
        if self.plot is not None and (drawing := self.drawing()):
            from exactstab.report import canvas, charts

            canvas.save(charts.chart(report, drawing), self.plot)
            print(f"Wrote {self.plot}.", file=sys.stderr)


def show(report: Report, form: Format | None = None, verbose: bool = False, bare: bool = False) -> None:
    from exactstab.report.formats import as_csv, as_markdown, markdown_table
    from exactstab.report.latex import as_latex, latex_table
    from exactstab.report.terminal import print_notes, print_report

    if bare or form is Format.csv:
        if form is None:
            print_report(report, verbose, bare=True)
        else:
            print(
                {Format.csv: as_csv, Format.markdown: markdown_table, Format.latex: latex_table}[form](report), end=""
            )
        print_notes([*[report.title()] * bare, *report.notes(verbose)], sys.stderr)  # They may hold a warning.
    elif form is None:
        print_report(report, verbose)
    else:
        print((as_latex if form is Format.latex else as_markdown)(report, verbose), end="")
