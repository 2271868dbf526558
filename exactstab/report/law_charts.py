"""The laws of random variables, and their tails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from exactstab.analysis.results import Result
from exactstab.engine.form import Needs
from exactstab.errors import InputError
from exactstab.exact.values import Distribution
from exactstab.expressions import Expression, Node
from exactstab.measures.registry import VARIABLES
from exactstab.report.analysis import SizeResults
from exactstab.report.axes import MOST_MARKERS, Name, Scale, bound_style, curve_style, keep_apart, legend, log10
from exactstab.report.canvas import COLORS, WIDTH, footnote, label, sheet
from exactstab.report.drawing import Drawing, featured, laws_of, left_out, warnings_of
from exactstab.report.varied import Swept, case_text

_Array = np.ndarray[Any, Any]

_MOST_STEMS = 80


class _Laws:
    """The sizes that have a law to draw, and one scale for them all."""

    def __init__(self, report: Swept, drawing: Drawing) -> None:
        asked = [size for size in featured(report.sizes, report.varied) if laws_of(size)]
        self.sizes = [size for size in asked if any(law.value is not None for law in laws_of(size))]
        self.expressions = [law.expression for law in laws_of(asked[0])]
        variables = [VARIABLES[str(expression.root.variable)] for expression in self.expressions]
        self.subject = ", ".join(dict.fromkeys("the gap" if Needs.GAP_LAW in v.needs else v.name for v in variables))
        if not self.sizes:
            reason = laws_of(asked[0])[0].reason
            raise InputError(f"{self.subject[0].upper()}{self.subject[1:]} has no law to draw. {reason}")
        self.varied, self.notes = report.varied, warnings_of(report.sizes)
        for size in asked:
            at = case_text(size, self.varied)
            self.notes += [f"At {at}, {r.expression.text} is {r.reason.status}." for r in laws_of(size) if r.reason]
        chances = (p for size in self.sizes for law in laws_of(size) for _, p in _atoms(law))
        self.scale = Scale.of(chances, drawing.log)
        self.add = np.logaddexp if self.scale.exponents else np.add

    def placed(self, size: SizeResults, k: int) -> tuple[_Array, _Array]:
        """The values of a law, and weights for `add`. Those that are too large for the axis stand at infinity."""
        atoms, law, place = _atoms(laws_of(size)[k]), self.expressions[k], Scale().place
        xs = np.array([place(x) for x, _ in atoms])
        xs[np.isnan(xs)] = [math.inf if atoms[i][0] > 0 else -math.inf for i in np.flatnonzero(np.isnan(xs)).tolist()]
        if lost := np.isinf(xs).sum():
            self.notes.append(f"At {case_text(size, self.varied)}, {lost:,} values of {law.text} are off the scale.")
        return xs, np.array([log10(p) * math.log(10) if self.scale.exponents else place(p) for _, p in atoms])

    def heights(self, sums: _Array) -> _Array:
        return sums / math.log(10) if self.scale.exponents else sums

    def bounds(self, axes: Axes, size: SizeResults, **style: Any) -> list[tuple[Line2D, Name]]:
        entries = []
        for k, bound in enumerate(size.drawn.bounds):
            axes.axvline(x := Scale().place(bound.value), **bound_style(k) | style, zorder=1.5)
            entries.append((Line2D([], [], **bound_style(k)), Name(bound.expression, "bound: {}")))
            self.notes += left_out([size], [bound], [x], self.varied)
        return entries


def _atoms(law: Result) -> Sequence[tuple[Any, Any]]:
    return law.value.atoms if isinstance(law.value, Distribution) else ()


def _stem_starts(xs: _Array, width: float) -> list[int]:
    """A stem stands at a value, and also holds those less than the width above it."""
    starts = [0]
    while (start := max(int(np.searchsorted(xs, xs[starts[-1]] + width)), starts[-1] + 1)) < len(xs):
        starts.append(start)
    return starts


def law_chart(report: Swept, drawing: Drawing) -> Figure:
    """Each law has a panel, and values too close to tell apart share a stem, so no mass is hidden."""
    laws = _Laws(report, drawing)
    rows, columns = len(laws.sizes), len(laws.expressions)
    title = f"Law of {laws.subject}: {report.title()}"
    with sheet(title, max(2.4, 0.6 + 1.05 * rows), max(WIDTH, 3.0 * columns), bare=drawing.bare) as figure:
        grid = figure.subplots(rows, columns, sharex="col", sharey=laws.scale.log, squeeze=False)
        for k, expression in enumerate(laws.expressions):
            placed = [laws.placed(size, k) for size in laws.sizes]
            bounds = [Scale().place(bound.value) for size in laws.sizes for bound in size.drawn.bounds]
            across = np.concatenate([bounds, *(xs for xs, _ in placed)])
            across = across[np.isfinite(across)]
            width = max(np.ptp(across) / _MOST_STEMS, abs(across).max() * 1e-12, 1e-280) if len(across) else 1.0
            for axes, size, (xs, weights) in zip(grid[:, k], laws.sizes, placed, strict=True):
                if _stems(axes, laws, xs[np.isfinite(xs)], weights[np.isfinite(xs)], width):
                    laws.notes.append(f"A stem also holds the values up to {width:.2g} above it.")
                entries = laws.bounds(axes, size)
                axes.set_title(label(case_text(size, report.varied), 40), loc="left", pad=3)
                axes.grid(axis="y")
            Name(expression).write(grid[-1, k].xaxis.label)
        for axes in grid.flat:
            laws.scale.show(axes)
        for axes in grid.flat:
            floor, top = axes.get_ylim() if laws.scale.log else (0, axes.get_ylim()[1])
            for dots in (line for line in axes.get_lines() if line.get_marker() == "o"):
                axes.vlines(dots.get_xdata(), floor, dots.get_ydata(), color=COLORS[0], lw=1.2)
            axes.set_ylim(floor, top)
        figure.supylabel("probability", fontsize=10)
        if entries:
            legend(figure, grid[0, 0], entries)
        footnote(figure, laws.notes)
    return figure


def _stems(axes: Axes, laws: _Laws, xs: _Array, weights: _Array, width: float) -> bool:
    """Whether any stem holds several values."""
    if not len(xs):
        return False
    starts = _stem_starts(xs, width)
    at, heights = xs[starts], laws.heights(laws.add.reduceat(weights, starts))
    axes.plot(at, heights, "o", color=COLORS[0], ms=4 if np.diff(at).min(initial=math.inf) > 2 * width else 2.2)
    return len(starts) < len(xs)


def tail_chart(report: Swept, drawing: Drawing) -> Figure:
    """P(X >= t) holds its height up to a value of X and at it, so a step is closed at its right end."""
    laws = _Laws(report, drawing)
    title, columns = f"Tail of {laws.subject}: {report.title()}", len(laws.expressions)
    with sheet(title, 0.5 + 2.1 * columns, bare=drawing.bare) as figure:
        panels, curves = figure.subplots(columns, squeeze=False)[:, 0], []
        for k, (axes, expression) in enumerate(zip(panels, laws.expressions, strict=True)):
            placed = [laws.placed(size, k) for size in laws.sizes]
            axes.update_datalim([(x, 1) for xs, _ in placed for x in xs[np.isfinite(xs)]], updatey=False)
            colors = [curve_style(i)["color"] if len(placed) > 1 else "black" for i in range(len(placed))]
            for size, color in zip(laws.sizes, colors, strict=True):
                bounds = laws.bounds(axes, size, color=color)
            axes.autoscale_view()
            ends = axes.set_xlim(axes.get_xlim())
            curves.append([_steps(axes, laws, *law, ends, curve_style(i)) for i, law in enumerate(placed)])
            laws.scale.show(axes)
            axes.set_xlabel("$t$", parse_math=True)
            tail = Node("P", (Node(">=", (expression.root, Node("parameter", name="t"))),))
            Name(Expression(f"P({expression.text} >= t)", tail)).write(axes.yaxis.label, 28)
            axes.grid()
        keep_apart(curves)
        names = [Name(case_text(size, report.varied)) for size in laws.sizes]
        legend(figure, panels[0], [*zip(curves[0], names, strict=True), *bounds])
        footnote(figure, laws.notes)
    return figure


def _steps(
    axes: Axes, laws: _Laws, xs: _Array, weights: _Array, ends: Sequence[float], style: dict[str, Any]
) -> Line2D:
    """The sums run from the top and hold no subtraction, so a small tail keeps its digits."""
    nothing = -math.inf if laws.scale.exponents else 0.0
    tails = laws.heights(np.append(laws.add.accumulate(weights[::-1])[::-1], nothing))
    at = np.concatenate([ends[:1], np.unique(xs[np.isfinite(xs)]), ends[1:]])
    heights = tails[np.searchsorted(xs, at)]
    heights[(heights == nothing) & (laws.scale.log or not len(xs))] = math.nan
    style = style if len(at) <= MOST_MARKERS else style | {"marker": "None"}
    return axes.plot(at, heights, drawstyle="steps-pre", markevery=slice(1, -1), **style)[0]
