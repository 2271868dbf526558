"""`sweep`: the measures of a problem over a range of sample sizes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from exactstab.analysis.analysis import as_public
from exactstab.analysis.evaluator import Engine, Evaluator
from exactstab.analysis.results import Result
from exactstab.display.text import WHOLE, sizes_text
from exactstab.engine.form import Context
from exactstab.errors import BadValue, InputError, TooLarge
from exactstab.exact.floats import Floats
from exactstab.exact.reals import Real
from exactstab.files import PathLike
from exactstab.inputs.loader import Define, Family, Target, check_size
from exactstab.limits import DEFAULT_LIMITS, MOST_VALUES, Limits
from exactstab.measures.registry import default_measures, parse
from exactstab.messages import brief, shorten
from exactstab.model.neighbors import Neighbors
from exactstab.model.problem import Problem, Weights
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress, silent
from exactstab.report.analysis import AnalysisReport, SizeResults
from exactstab.report.drawing import Drawing, as_float, featured, is_numeric
from exactstab.report.formats import as_notebook
from exactstab.report.further import FurtherSizes, Proving
from exactstab.report.varied import Swept, column_name, joined, parameter_text

Start = Callable[[int], Evaluator]


class _Case(NamedTuple):
    setting: int
    n: int


class Variant(NamedTuple):
    """One value of the varied parameter, or the only setting if none is varied."""

    value: Any
    build: Callable[[int], Problem]
    proving: Proving


def _built_once(family: Family, build: Callable[[int], Problem]) -> Callable[[int], Problem]:
    """`build`, but an online problem that is not told n is built once, so that all sizes can share one walk."""
    kept: list[Problem] = []

    def at(n: int) -> Problem:
        problem = kept[0] if kept else build(n)
        kept[:] = [problem] * (problem.learner.form == "online" and not family.takes_n)
        return problem

    return at


def _distinct(variants: Sequence[Variant], sizes: Sequence[int]) -> list[Variant]:
    """The first with each value. Values are told apart as they print, since a table must do so too."""
    if len(variants) * len(sizes) > MOST_VALUES:
        raise TooLarge(f"The values and the sizes make more than {MOST_VALUES:,} cases. List those that you need.")
    firsts: dict[str, Variant] = {}
    for variant in variants:
        first = firsts.setdefault(text := parameter_text(variant.value, WHOLE), variant).value
        if first is not variant.value and not np.all(first == variant.value):
            raise InputError(f"Two values differ, and both print as {shorten(text)}. Vary a name or a number for each.")
    return list(firsts.values())


@contextmanager
def _naming(varied: str, values: Sequence[Any], case: _Case) -> Iterator[None]:
    """An error says at which value it arose."""
    try:
        yield
    except (InputError, TooLarge) as error:
        if varied and not isinstance(error, BadValue):
            error.args = (f"With {varied} = {parameter_text(values[case.setting])}: {error}",)
        raise


def measure_sizes(
    name: str,
    starts: Sequence[Start],
    sizes: list[int],
    measures: Iterable[str] | None,
    drawing: Drawing | None = None,
    varied: str = "",
    values: Sequence[Any] = (),
) -> list[AnalysisReport]:
    """A report for each start, which stands for one of the `values` of the varied parameter.

    Every case is admitted before any is computed, so a refusal comes at once. One case's tables live at a time.
    """
    texts, parsed = list(dict.fromkeys(measures or ())), cache(parse)
    cases = [_Case(k, n) for k in range(len(starts)) for n in sizes]
    shown, waiting, defaults = featured(cases, varied), {}, tuple[str, ...]()
    for case in cases:
        with _naming(varied, values, case):
            evaluator = starts[case.setting](case.n)
            defaults = defaults or default_measures(has_loss=evaluator.problem.has_loss)
            wanted = [evaluator.parse(text) for text in texts] or [parsed(text) for text in defaults]
            evaluator.admit(wanted)
            if drawing:
                drawing.admit(evaluator, wanted, case in shown)
            else:
                evaluator.plan(wanted)
        waiting[case] = evaluator, wanted
    for case in cases:
        waiting[case][0].form.share_work(waiting[case._replace(n=sizes[-1])][0].form)
    reports, done = [], []
    for case in cases:
        evaluator, wanted = waiting.pop(case)
        with _naming(varied, values, case):
            size = SizeResults.of(evaluator, [evaluator.result(expression) for expression in wanted])
            done.append(drawing.gather(evaluator, size, case in shown) if drawing else size)
        if case.n == sizes[-1]:
            reports.append(AnalysisReport(name, evaluator.problem.learner.form, evaluator.engine, done))
            done = []
    return reports


def measure_variants(
    name: str,
    family: Family,
    varied: str,
    variants: Sequence[Variant],
    sizes: list[int],
    measures: Iterable[str] | None,
    context: Context,
    drawing: Drawing | None = None,
    **options: Any,
) -> tuple[Swept, list[Start]]:
    """The report of a sweep, and what starts each variant again. `options` are those of `Evaluator`."""
    variants = _distinct(variants, sizes) if varied else variants
    builds = [_built_once(family, variant.build) for variant in variants]

    def start(build: Callable[[int], Problem], n: int) -> Evaluator:
        return Evaluator(build(n), n, context, **options)

    starts: list[Start] = [partial(start, build) for build in builds]
    parts = measure_sizes(name, starts, sizes, measures, drawing, varied, [variant.value for variant in variants])
    for k, (variant, build) in enumerate(zip(variants, builds, strict=True)):
        parts[k] = replace(parts[k], further=FurtherSizes(build, variant.proving, context.limits))
    return joined(parts, varied), starts


@dataclass(frozen=True, repr=False)
class Sweep:
    """The measures at each n. Iterating gives `rows()`, so `pandas.DataFrame(sweep)` works.

    In the JSON of `analyze`, a conjecture is keyed by its expression. It has `status`, `formula`, `fitted`,
    `predicted`, `tried_at` (a much larger n, or null) and `prove` (a command, or null). Under approximate floats, a
    result and the whole object have `"approximate": true`. Under a relation other than replace, a result has
    `neighbors`, which is its name or "function", and CSV has that as its last column.

    Under `vary`, that key names the parameter, and `parameters` has the fixed ones. Each value has its own results,
    with their `parameters` and `form`. A conjecture then has a key such as "gap at step=1/4", with its `measure` and
    `parameters`. If a measure has the parameter's name, the parameter's column is `param.NAME`.
    """

    _report: Swept
    _starts: Sequence[Start] = field(compare=False)

    def rows(self, *, floats: bool = False) -> list[dict[str, Any]]:
        """One dict for each n, from "n" and each measure to its exact value, or None. `floats` rounds the numbers.

        An enclosure too loose to round is then NaN. With `vary` there is a dict for each value and n, which has the
        parameter too.
        """

        def value(result: Result) -> Any:
            if result.value is None:
                return None
            return as_float(result.value) if floats and is_numeric(result.expression) else as_public(result.value)

        def row(size: SizeResults) -> dict[str, Any]:
            values = {r.expression.text: value(r) for r in size.results if r.expression.text != "n"}
            if not (varied := self._report.varied):
                return {"n": size.n, **values}
            setting = size.parameters[varied]
            rounds = floats and isinstance(setting, Fraction | Real)
            return {"n": size.n, column_name(varied, values): as_float(setting) if rounds else setting, **values}

        return list(map(row, self._report.sizes))

    def notes(self) -> list[str]:
        """Why a value is None, then the conjectures, conventions and assumptions."""
        return self._report.notes(verbose=True)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows())

    def __len__(self) -> int:
        return len(self._report.sizes)

    def __repr__(self) -> str:
        report, first = self._report, self._report.parts[0]
        measures = ", ".join(result.expression.text for result in first.sizes[0].results)
        relations = dict.fromkeys(part.neighbors_text() or "replace" for part in report.parts)
        chosen = f"; neighbours: {', '.join(relations)}" * report.any_relation
        varied = f", for {len(report.parts)} values of {report.varied}" * bool(report.varied)
        return f"<Sweep: {measures} at n = {sizes_text(size.n for size in first.sizes)}{varied}{chosen}>"

    def _repr_html_(self) -> str:
        return as_notebook(self._report)


def drawn(swept: Sweep, drawing: Drawing) -> Swept:
    """The tables were dropped, so a plot that needs another measure builds them again."""
    report, pairs = swept._report, list(zip(swept._starts, swept._report.parts, strict=True))
    shown = set(map(id, featured(report.sizes, report.varied)))
    for start, size in ((start, size) for start, part in pairs for size in part.sizes):
        drawing.admit(start(size.n), [result.expression for result in size.results], id(size) in shown)
    parts = [
        replace(part, sizes=[drawing.gather(start(size.n), size, id(size) in shown) for size in part.sizes])
        for start, part in pairs
    ]
    return joined(parts, report.varied)


def _settings(
    vary: Mapping[str, Iterable[Any]] | None, fixed: Mapping[str, Any]
) -> tuple[str, list[Mapping[str, Any]]]:
    """The name of the varied parameter, and all the parameters at each of its values."""
    if vary is None:
        return "", [fixed]
    name, given = next(iter(vary.items())) if isinstance(vary, Mapping) and len(vary) == 1 else (None, None)
    values = list(islice(given, MOST_VALUES + 1)) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if not isinstance(name, str) or not values:
        raise InputError(f'vary is {brief(vary)}. Give one parameter with its values, as in {{"steps": [1, 2, 4]}}.')
    if name in fixed:
        raise InputError(f"{name} is in both parameters and vary. Give it in one of them.")
    return name, [{**fixed, name: value} for value in values]


def sweep(
    problem: Target,
    sizes: Iterable[int],
    measures: Iterable[str] | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    distribution: Weights | None = None,
    floats: Floats | None = None,
    neighbors: Neighbors | None = None,
    define: Define = None,
    engine: Engine = "table",
    enclose: bool = False,
    cross_check: bool = True,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: PathLike | None = None,
) -> Sweep:
    """The measures at each size, in rising order: by default gamma, beta and gap, or with no loss beta and epsilon.

    `problem`, `parameters` and `distribution` are those of `load`, and the other options those of `analyze`.
    `vary` runs each value of one parameter, as in {"steps": [1, 2, 4]}.

    >>> sweep("count_classifier", [1, 2], ["gap"]).rows()
    [{'n': 1, 'gap': Fraction(1, 2)}, {'n': 2, 'gap': Fraction(1, 4)}]
    """
    if isinstance(sizes, str) or not isinstance(sizes, Iterable) or not (ns := sorted(set(map(check_size, sizes)))):
        raise InputError(f"The sizes are {brief(sizes)}. Give one or more, as in range(1, 9) or [2, 4, 8].")
    family = Family(problem, floats, neighbors, define)
    weights = list(distribution) if isinstance(distribution, Iterator) else distribution

    context = Context(limits, progress, Execution(jobs, scheduler, checkpoint))
    varied, settings = _settings(vary, parameters or {})
    named = repr(family.name) if isinstance(problem, str | os.PathLike) else "problem"
    same = [
        f"{name}=..."
        for name, given in (("parameters", vary or parameters), ("distribution", weights))
        if given is not None
    ]

    def proving(claim: str, conditions: Sequence[str]) -> str:
        return f"es.prove({', '.join([named, repr(claim), *(f'for_all={x!r}' for x in conditions), *same])})"

    variants = [
        Variant(x.get(varied), partial(family.build, parameters=x, distribution=weights), proving) for x in settings
    ]
    texts = [measures] if isinstance(measures, str) else measures
    options: dict[str, Any] = {"engine": engine, "cross_check": cross_check, "enclose": enclose}
    return Sweep(*measure_variants(family.name, family, varied, variants, ns, texts, context, **options))
