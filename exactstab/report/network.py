"""The neighbour graph as a picture, with its worst edge marked."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from exactstab.analysis.assumptions import FLOAT_WARNING
from exactstab.display.text import exact_text, item_text, sample_text
from exactstab.errors import TooLarge
from exactstab.exact.values import best_of, same_value
from exactstab.limits import what_fits
from exactstab.messages import shorten
from exactstab.reference.graph import edge_count
from exactstab.report.canvas import COLORS, footnote, label, sheet
from exactstab.report.drawing import as_float

Vertex = tuple[Any, ...]
Places = dict[Vertex, tuple[float, float]]

_MOST_EDGES = 1_200
_MOST_LABELS = 36
_SHADES = LinearSegmentedColormap.from_list("edges", ["#d5dde3", "#2b5f87"])


def admit_picture(m: int, n: int, quotient: bool) -> None:
    def fits(size: int) -> bool:
        return edge_count(m, size, quotient=quotient) <= _MOST_EDGES

    if not fits(n):
        other = "" if quotient else " For an on_counts learner, --quotient (quotient=True) is far smaller."
        raise TooLarge(
            f"The graph at n = {n:,} is too large to draw: a picture holds {_MOST_EDGES:,} edges. "
            f"{what_fits(fits, n)}{other} Or write it as FILE.graphml, for a graph viewer."
        )


def _layout(graph: nx.Graph[Vertex], points: list[Any]) -> Places:
    """Multisets of two points form a path, and of three a triangle. Ordered bits are stacked by their count."""
    n, m, quotient = graph.graph["n"], len(points), graph.graph["quotient"]
    if n == 1 or m == 1 or (quotient and m == 2) or (n == 2 and m > 2 + quotient):
        turn = 2 * math.pi / (len(graph) + (m == 2))
        return {node: (-math.sin(turn * k), -math.cos(turn * k)) for k, node in enumerate(graph, 1)}
    if quotient and m == 3:
        return {node: (node.count(points[1]) + node.count(points[2]) / 2, node.count(points[2])) for node in graph}
    if m == 2:
        places, seen = {}, Counter[int]()
        for node in graph:
            k = node.count(points[1])
            places[node] = (float(k), (math.comb(n, k) - 1) / 2 - seen[k])
            seen[k] += 1
        return places
    return {node: (x, y) for node, (x, y) in nx.spring_layout(graph, iterations=300, seed=1).items()}


def _name(node: Vertex, quotient: bool, stacked: bool = False) -> str:
    if quotient and len(node) > 3:
        runs = [f"{item_text(point)} x {count}" for point, count in Counter(node).items()]
        return "\n".join(runs) if stacked else f"({', '.join(runs)})"
    return sample_text(node)


def _mark_worst(axes: Axes, graph: nx.Graph[Vertex], places: Places, keys: Iterable[str]) -> None:
    """The maxima are taken exactly. Among ties, an edge that is marked already comes first."""
    edges, quotient = list(graph.edges), graph.graph["quotient"]
    for key, style in zip(keys, ({"color": COLORS[1], "lw": 4.5}, {"color": "k", "lw": 1.8, "ls": ":"}), strict=False):
        value, _ = best_of((graph.edges[edge][key], edge) for edge in edges)
        a, b = next(edge for edge in edges if same_value(graph.edges[edge][key], value))
        edges.insert(0, edges.pop(edges.index((a, b))))
        ties = sum(same_value(graph.edges[edge][key], value) for edge in edges)
        ends = " and ".join(shorten(_name(node, quotient), 70) for node in (a, b))
        text = f"largest {key} = {exact_text(value)}, on {ties:,} of {len(edges):,} edges; marked: {ends}"
        options: Any = style
        axes.plot(*zip(places[a], places[b], strict=True), label=label(text, 90), zorder=2, **options)


def draw(graph: nx.Graph[Vertex], name: str | None = None) -> Figure:
    points = list(dict.fromkeys(point for node in graph for point in node))
    n, quotient = graph.graph["n"], graph.graph["quotient"]
    admit_picture(len(points), n, quotient)
    places = _layout(graph, points)
    keys = [key for key in ("gamma", "tv") if key not in graph.graph["notes"] and graph.number_of_edges()]
    nodes = f"{len(graph):,} {'multiset' if quotient else 'dataset'}{'s' * (len(graph) > 1)}"
    with sheet(f"Neighbour graph{f' of {name}' if name else ''}, n = {n}: {nodes}", 6.2, 7.6) as figure:
        axes = figure.subplots()
        lines = LineCollection([(places[a], places[b]) for a, b in graph.edges], color="#aaaaaa", zorder=1)
        lines.set_linewidth(1.4 if len(graph) <= _MOST_LABELS else 0.6)
        if keys:
            values = [min(as_float(value), 1e200) for *_, value in graph.edges(data=keys[0], default=0)]
            shades = ScalarMappable(Normalize(0, max(values) or 1), _SHADES)
            lines.set_color([tuple(color) for color in shades.to_rgba(np.array(values))])
            figure.colorbar(shades, ax=axes, shrink=0.5, aspect=25, label=f"{keys[0]} of an edge")
            _mark_worst(axes, graph, places, keys)
            axes.legend(loc="upper left", bbox_to_anchor=(0, 0), fontsize=8.5)
        axes.add_collection(lines)
        xs, ys = zip(*places.values(), strict=True)
        axes.scatter(xs, ys, s=14, color="#333333", zorder=3)
        names = {node: _name(node, quotient, stacked=True) for node in graph}
        if len(graph) <= _MOST_LABELS and sum(map(len, names.values())) <= 20 * _MOST_LABELS:
            box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": "#999999", "lw": 0.6}
            for node, (x, y) in places.items():
                text = "\n".join(label(line, 20) for line in names[node].splitlines())
                axes.text(x, y, text, ha="center", va="center", fontsize=7, bbox=box, zorder=4)
        axes.margins(0.08)
        axes.set_axis_off()
        notes = [f"Edges have no {key}. {why}" for key, why in graph.graph["notes"].items()]
        footnote(figure, notes + [FLOAT_WARNING] * graph.graph["floats"])
    return figure
