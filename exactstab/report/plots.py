"""`plot`: a sweep, an analysis or a neighbour graph as a picture."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from exactstab.analysis.analysis import Analysis, evaluator_of
from exactstab.errors import InputError
from exactstab.files import PathLike, check_writable
from exactstab.messages import brief
from exactstab.report.drawing import Drawing, picture_format, require_matplotlib
from exactstab.report.sweep import Sweep, drawn, measure_sizes

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


def plot(
    subject: Sweep | Analysis | nx.Graph[Any],
    path: PathLike | None = None,
    *,
    kind: str | None = None,
    bounds: Iterable[str] = (),
    log: bool = False,
) -> Figure:
    """Draw what `sweep`, `analyze` or `neighbor_graph` gave, and write it to `path` (.png, .svg or .pdf), if given.

    `kind` is "measures" (against n, or at one n against a varied parameter; the default for a sweep), "gap" (its law;
    the default for an analysis), "tail" (P(G >= t) against t) or "privacy" (delta against epsilon). `bounds` are
    expressions such as "1/n". `log` makes the scale logarithmic, for n or a positive parameter too.

    The figure is sized for one column of a paper, reads in grey, and has no Type 3 font. "gap" and "tail" need the
    whole law, even under `enclose`. "privacy" computes `delta` at 21 ratios, and costs that many measures.
    These three draw at most four sizes, or six values of a varied parameter at the largest n. A graph's edges are
    shaded by their gamma, with the worst marked, and datasets of n - 1 points are hollow or dashed.
    """
    require_matplotlib()
    import networkx as nx

    from exactstab.report import canvas, charts, network

    if path is not None:
        picture_format(path)
        check_writable(path)
    texts = [bounds] if isinstance(bounds, str) else list(bounds)
    if isinstance(subject, Sweep):
        drawing = Drawing(kind, texts, log)
        figure = charts.chart(drawn(subject, drawing), drawing)
    elif isinstance(subject, Analysis):
        kind, evaluator = kind or "gap", evaluator_of(subject)
        drawing, measures = Drawing(kind, texts, log), None if kind == "measures" else ["n"]
        (report,) = measure_sizes(subject.problem.learner.name, [lambda _: evaluator], [subject.n], measures, drawing)
        figure = charts.chart(report, drawing)
    elif isinstance(subject, nx.Graph) and "quotient" in subject.graph:
        if kind or texts or log:
            raise InputError("A graph is drawn in one way. Drop kind, bounds and log.")
        figure = network.draw(subject)
    else:
        raise InputError(f"Cannot plot {brief(subject)}. Give what sweep, analyze or neighbor_graph returned.")
    if path is not None:
        canvas.save(figure, path)
    return figure
