import math
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import exactstab as es
from exactstab.report.axes import Scale
from exactstab.report.charts import chart
from exactstab.report.drawing import Drawing, privacy_curve
from exactstab.report.formats import text_rows
from exactstab.report.latex import as_latex
from exactstab.report.varied import WideReport
from tests.support import run


def lines(figure):
    return [line.get_xydata().tolist() for line in figure.axes[0].get_lines()]


def texts(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def test_measures_and_bounds_are_drawn_where_they_are():
    figure = es.plot(es.sweep("count_classifier", [1, 2, 4], ["gap", "dp_ratio"]), bounds=["2*beta"], log=True)
    gap, _, bound = lines(figure)
    assert (gap, bound) == ([[1, 0.5], [2, 0.25], [4, 0.125]], [[1, 2], [2, 1], [4, 0.5]])
    assert "dp_ratio is infinite at n = 1,2,4." in texts(figure)


def test_the_law_of_the_gap():
    analysis = es.analyze("sample_mean", 3)
    assert lines(es.plot(analysis)) == [[[float(x), float(p)] for x, p in analysis.G.items()]]


def of_law(chances):
    """A sweep whose first result has this law."""
    law = es.Law(chances)
    return es.sweep(es.Problem(domain=[0], learner=lambda s: law, loss=lambda h, z: h), [1], ["Risk"])


@pytest.mark.parametrize("log", [False, True])
def test_values_that_lie_close_together_hide_no_mass(log):
    quarter = Fraction(1, 4)
    figure = es.plot(
        of_law({0: quarter, Fraction(1, 10**30): quarter, Fraction(1, 1000): quarter, 1: quarter}), log=log
    )
    assert lines(figure) == [[[0, 0.75], [1, 0.25]]]
    assert "A stem also holds the values up to 0.013 above it." in texts(figure)


def test_stems_stand_apart_and_add_up_to_one():
    figure = es.plot(es.sweep("ridge_regression", [2, 9], ["G"]))
    for axes in figure.axes:
        stems = axes.get_lines()[0].get_xydata()
        assert stems[:, 1].sum() == pytest.approx(1)
        assert np.diff(stems[:, 0]).min() > np.ptp(axes.get_xlim()) / 100


@pytest.mark.parametrize("log", [False, True])
def test_a_step_of_the_tail_is_closed_on_the_right(log):
    analysis = es.analyze("sample_mean", 4, engine="graph")
    axes = es.plot(analysis, kind="tail", log=log).axes[0]
    (line,) = axes.get_lines()
    dots = line.get_xydata()[line.get_markevery()].tolist()
    assert dots == [[x, analysis.measure(f"P(G >= {x})")] for x, _ in analysis.G.items()]
    corners = line.get_path().vertices
    for t in np.linspace(-0.01, 0.49 if log else 0.51, 14):
        assert np.interp(t, *corners.T) == analysis.measure(f"P(G >= {t})")
    assert axes.get_yscale() == ("log" if log else "linear")


@pytest.mark.parametrize("kind", ["tail", "gap"])
def test_probabilities_below_the_floats_are_drawn_as_powers(kind):
    tiny = Fraction(1, 10**500)
    figure = es.plot(of_law({0: 1 - tiny - tiny**2, 1: tiny, 2: tiny**2}), kind=kind, log=True)
    assert np.allclose([p for p in lines(figure)[0] if p[0] in (0, 1, 2)], [[0, 0], [1, -500], [2, -1000]])
    assert figure.axes[0].yaxis.get_major_formatter()(-500, 0) == "10⁻⁵⁰⁰"


def test_a_measure_below_the_floats_is_drawn_and_one_that_may_be_zero_is_not():
    assert np.allclose(
        lines(es.plot(es.sweep("constant", [1, 2], ["10**(-400*n)"]), log=True)), [[[1, -400], [2, -800]]]
    )
    assert math.isnan(Scale(log=True).place(es.Bounds(Fraction(0), Fraction(1, 10))))


@pytest.mark.parametrize(
    ("name", "measures", "options"),
    [
        ("majority_vote", ["hypothesis_stability", "gap"], {}),
        ("count_classifier", ["gamma", "beta", "min(2*gap, 1/2)"], {"bounds": ["1/n"], "log": True}),
        ("constant", ["gap"], {"kind": "privacy"}),
        ("constant", ["gap"], {"kind": "tail"}),
    ],
)
def test_no_curve_covers_another(name, measures, options):
    figure = es.plot(es.sweep(name, [1, 2, 3], measures), **options)
    figure.axes[0].get_legend().remove()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")
    whole = np.array(canvas.buffer_rgba(), dtype=int)
    for line in figure.axes[0].get_lines():
        line.set_visible(False)
        canvas.draw()
        line.set_visible(True)
        columns = (abs(np.array(canvas.buffer_rgba()) - whole).max(axis=2) > 60).any(axis=0)
        assert columns.sum() > 0.3 * figure.axes[0].bbox.width


def test_a_formula_too_wide_for_the_figure_is_written_as_text():
    long = "max(hypothesis_stability, pointwise_stability)"
    assert long in texts(es.plot(es.sweep("constant", [1, 2], ["gap", long])))


def test_a_pdf_has_no_type_3_font_whoever_saves_it(tmp_path):
    figure = es.plot(es.sweep("count_classifier", [1, 2]), tmp_path / "a.pdf", bounds=["sqrt(1/n)"])
    figure.savefig(tmp_path / "b.pdf")
    assert r"$\gamma$" in texts(figure)
    for path in tmp_path.iterdir():
        assert (b"/FontFile2" in path.read_bytes(), b"/Type3" in path.read_bytes()) == (True, False)


@pytest.mark.parametrize("name", ["randomized_response", "count_classifier", "constant"])
def test_the_privacy_curve_meets_the_reference_at_its_dots_and_is_above_it_between(name):
    analysis, reference = es.analyze(name, 3, cross_check=False), es.analyze(name, 3, engine="graph")
    assert all(delta == float(reference.delta(r)) for r, delta in privacy_curve(analysis))
    (line,) = es.plot(analysis, kind="privacy").axes[0].get_lines()
    curve, dots = line.get_xydata().tolist(), line.get_xydata()[line.get_markevery()].tolist()
    assert dots[0] == [0, float(reference.beta)]
    assert all(delta >= reference.delta(Fraction(math.exp(epsilon))) - 1e-12 for epsilon, delta in curve[::9])
    assert (dots[-1][1] == 0) == (reference.dp_ratio < math.inf)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("sizes", [[1], [1, 2]])
def test_values_with_no_place_on_the_axis_are_named(sizes, log):
    figure = es.plot(es.sweep("constant", sizes, ["-10**400", "argument_stability/0"]), log=log)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "10**400 is off the scale" in texts(figure)
    assert "is undefined" in texts(figure)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_files_are_of_their_kind_and_the_same_each_time(tmp_path, suffix, start):
    first, second = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    for path in (first, second):
        es.plot(es.analyze("count_classifier", 2), path)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_labels_are_never_typeset(awkward, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        for subject in (es.sweep(awkward, [1, 2]), es.neighbor_graph(awkward, 2)):
            figure = es.plot(subject, tmp_path / "a.svg")
            dollars = [text for text in figure.findobj(Text) if "$a_b%" in text.get_text()]
            assert dollars
            assert not any(text.get_parse_math() or text.get_usetex() for text in dollars)
            assert "<b>" not in (tmp_path / "a.svg").read_text(encoding="utf-8")
        assert matplotlib.rcParams["text.parse_math"]


def test_the_worst_edge_is_found_exactly():
    values = [0, Fraction(1, 3), Fraction(2, 3) + Fraction(1, 10**25), 1]
    learner = es.on_counts(lambda counts: values[counts[1]])
    graph = es.neighbor_graph(es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: h), 3, quotient=True)
    figure = es.plot(graph)
    assert "on 1 of 3 edges; marked: (0, 0, 1) and (0, 1, 1)" in texts(figure)
    places = {text.get_text(): text.get_position() for text in figure.axes[0].texts}
    assert np.allclose(lines(figure)[0], [places["(0, 0, 1)"], places["(0, 1, 1)"]])


@pytest.mark.parametrize(("domain", "note"), [([0], "1 dataset"), ([0, 1, 2], "Edges have no tv")])
def test_a_graph_with_nothing_to_mark(domain, note):
    problem = es.Problem(domain=domain, learner=lambda s: lambda z: z in s, loss=lambda h, z: h(z))
    assert note in texts(es.plot(es.neighbor_graph(problem, 3)))


def test_graph_draws_or_refuses(tmp_path):
    path = tmp_path / "g.png"
    refused = run("graph", "majority_vote", "--n", 12, "-o", path)
    assert (refused.code, "up to n = 8 fit" in refused.err, path.exists()) == (2, True, False)
    assert run("graph", "majority_vote", "--n", 12, "--quotient", "-o", path).code == 0
    assert path.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "a.docx"}, ".png, .svg or .pdf"),
        ({"kind": "pie"}, "measures, privacy, gap"),
        ({"bounds": ["gap <= 1"]}, "one side alone"),
        ({"kind": "privacy", "bounds": ["1/n"]}, "no place"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(es.InputError, match=message):
        es.plot(es.sweep("constant", [1]), **options)


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(es.InputError, match=r"pip install '\.\[plot\]'"):
        es.plot(es.analyze("constant", 1))


def boxes(figure, labels):
    FigureCanvasAgg(figure).draw()
    return [text.get_window_extent() for text in labels(figure.axes[0]) if text.get_text()]


def test_labels_do_not_run_into_each_other():
    bars = es.plot(es.sweep("count_classifier", [3], ["40*gamma", "-gap/7"]))
    ticks = es.plot(es.sweep("constant", [300, 1000], ["1/n"]), log=True)
    for found in boxes(bars, lambda axes: axes.texts), boxes(ticks, lambda axes: axes.get_xticklabels()):
        assert len(found) > 2
        assert not any(a.overlaps(b) for a, b in combinations(found, 2))


@pytest.mark.parametrize(
    ("lo", "hi", "decimal"), [(0, 50, ""), (1, 1e51, ""), (1e-50, 1e-40, ""), (0, 1e-39, "~0"), (2.001, 2.002, "~2")]
)
def test_a_loose_enclosure_is_neither_rounded_nor_drawn(lo, hi, decimal):
    bounds = es.Bounds(Fraction(lo), Fraction(hi))
    report = es.sweep("constant", [1, 2], ["gap"])._report
    sizes = [replace(size, results=[replace(size.results[0], value=bounds)]) for size in report.sizes]
    report = replace(report, sizes=sizes)
    assert text_rows(report)[0][3] == decimal
    assert (r"\approx" in as_latex(report)) == bool(decimal)
    assert decimal or text_rows(WideReport(report))[0][1].startswith("in [")
    for log in (False, True):
        assert ("gap is too loosely enclosed" in texts(chart(report, Drawing(log=log)))) == (not decimal)


def test_a_tail_too_dense_for_markers_has_none_in_its_legend():
    figure = es.plot(es.sweep("sample_mean", [4, 200], ["G"]), kind="tail")
    assert [line.get_marker() for line in figure.axes[0].get_lines()] == ["o", "None"]
