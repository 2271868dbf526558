"""A report as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable
from dataclasses import replace

from exactstab import __version__
from exactstab.display.html import escape, html_table
from exactstab.errors import InputError
from exactstab.report.drawing import Drawing, kinds_in, require_matplotlib
from exactstab.report.formats import Report, text_rows
from exactstab.report.ledger import LedgerReport
from exactstab.report.varied import Swept, WideReport

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 72rem; margin: 2rem auto;
  padding: 0 1rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th { border-bottom: 2px solid #1c2128; }
th, td { padding: .25rem .6rem; vertical-align: top; }
td { white-space: pre-wrap; overflow-wrap: break-word; max-width: 28rem; }
tbody tr:nth-child(even), pre { background: #f3f5f7; }
pre { padding: .75rem; white-space: pre-wrap; overflow-wrap: anywhere; }
li { overflow-wrap: anywhere; }
img { width: 30rem; max-width: 100%; margin-bottom: 1rem; vertical-align: top; }
summary { cursor: pointer; }
.scroll { overflow-x: auto; }
</style>"""


def _images(report: Report, drawing: Drawing) -> Iterable[str]:
    """Each picture is an image of its own, so no text in it can reach the page."""
    try:
        require_matplotlib()
    except InputError as error:
        yield f"<p>This page has no plots. {escape(str(error))}</p>"
        return
    from exactstab.report import canvas, charts

    report = report.report if isinstance(report, WideReport) else report
    if isinstance(report, Swept):
        figures = []
        for kind in kinds_in(report, drawing.kind):
            try:
                figures.append(charts.chart(report, replace(drawing, kind=kind, bare=False)))
            except InputError as error:
                yield f"<p>{escape(str(error))}</p>"
    else:
        figures = [charts.tally(report.verdicts())] if isinstance(report, LedgerReport) else []
    for figure in figures:
        data = base64.b64encode(canvas.render(figure, "svg")).decode()
        yield f'<img alt="{escape(str(figure.get_label()))}" src="data:image/svg+xml;base64,{data}">'


def as_page(report: Report, command: str, drawing: Drawing) -> str:
    """The table, every note, the command and the whole JSON. Without Matplotlib it has no plots, and says so."""
    title, images = escape(report.title()), list(_images(report, drawing))
    lines = [
        _HEAD,
        f"<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>",
        *images,
        '<h2>Results</h2>\n<div class="scroll">',
        html_table(report.header(), text_rows(report)),
        "</div>\n<h2>Conventions and notes</h2>\n<ul>",
        "<li>Unless a note says otherwise, values are exact or proven enclosures.</li>",
        "<li>A decimal marked ~ is rounded, and so are the plots.</li>",
        *(f"<li>{escape(note)}</li>" for note in report.notes(verbose=True) if note.strip()),
        "</ul>\n<h2>Reproduce</h2>",
        f"<pre>{escape(command)}</pre>\n<p>Computed by exactstab {__version__}.</p>",
        "<details><summary>Every value and witness in full, as JSON</summary>",
        f"<pre>{escape(json.dumps(report.json(), indent=1))}</pre></details>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)
