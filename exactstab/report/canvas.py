"""Matplotlib figures that need no display, leave its global state alone, and never typeset a user's text."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from exactstab.files import PathLike, atomic
from exactstab.messages import printable, shorten
from exactstab.report.drawing import picture_format

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""Okabe and Ito's colours, which readers who are colour-blind can tell apart."""

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "exactstab",
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it even if pyplot was never imported."""
        return render(self, "png", dpi=100)


def label(text: str, width: int = 60) -> str:
    return textwrap.fill(shorten(printable(text), 4 * width), width)


@contextmanager
def sheet(title: str, height: float = 4.0, width: float = 6.4) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        figure = _Figure(figsize=(width, height), layout="constrained")
        figure.set_label(title)
        room = int(11 * width)
        lines = [title] if len(title) <= room else re.split(r" (?=\()", title, maxsplit=1)
        figure.suptitle("\n".join(label(line, room) for line in lines), fontsize=10.5)
        yield figure


def footnote(figure: Figure, notes: list[str]) -> None:
    if notes:
        text = "\n".join(label(note, int(15 * figure.get_figwidth())) for note in notes)
        figure.supxlabel(text, fontsize=8, color="#555555")


def render(figure: Figure, form: str, dpi: int = 150) -> bytes:
    """The same bytes on every run."""
    data = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(data, format=form, dpi=dpi, metadata=_UNDATED.get(form))
    return data.getvalue()


def save(figure: Figure, path: PathLike) -> None:
    data = render(figure, picture_format(path))
    with atomic(path) as file:
        file.write(data)
