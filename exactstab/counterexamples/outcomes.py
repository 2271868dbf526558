"""What a search found, checked again by code that took no part in finding it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from exactstab.analysis.assumptions import ROUTINE
from exactstab.analysis.evaluator import Evaluator
from exactstab.analysis.results import Result
from exactstab.analysis.verdicts import Verdict
from exactstab.counterexamples.questions import Question, Status
from exactstab.counterexamples.ranks import Candidate
from exactstab.counterexamples.variations import evaluator_for
from exactstab.display.html import notebook_table
from exactstab.display.text import PROSE, exact_text, item_text, value_text
from exactstab.engine.form import Context, Needs
from exactstab.errors import CallbackError, Fault, InputError, NoValue, TooLarge
from exactstab.exact.values import same_value
from exactstab.expressions import Query
from exactstab.files import PathLike
from exactstab.inputs.loader import load
from exactstab.inputs.problem_writer import check_destination, write_problem
from exactstab.measures.registry import MEASURES, parse
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress
from exactstab.reference.definitions import supersample_steps
from exactstab.reference.graph import edge_count
from exactstab.running.seeding import draws

_REFERENCE_STEPS = 300_000
_DISTANCE = Needs.SEEDS | Needs.COORDINATES


class Details(NamedTuple):
    """What a report shows of a case."""

    heading: str
    results: Sequence[Result]
    encoded: Mapping[str, Any]
    table_sizes: Sequence[int]
    """The sizes of dataset that it has rows for, if it is a table of the search's own."""
    shares_a_seed: bool = False


@dataclass(frozen=True, repr=False)
class Case:
    """One problem at one size, with the values of the claim's sides and measures."""

    n: int
    problem: Problem
    source: str
    confirmed: bool
    """Whether the networkx reference gave the same verdict. It is asked whenever the graph is small."""
    _details: Details

    @property
    def values(self) -> dict[str, Any]:
        """By expression. None where one has no value."""
        return {result.expression.text: result.value for result in self._details.results}

    def save(self, path: PathLike) -> list[Path]:
        """Write a problem file that `analyze` replays, or tables if the name ends in .csv. Gives the files.

        A problem file needs none of the original code, and keeps any shared seeds. Tables keep no parameters.
        """
        lines = [f"  {text} = {'none' if x is None else exact_text(x, PROSE)}" for text, x in self.values.items()]
        comment = "\n".join([self._details.heading, f"It is {self.source}. At n = {self.n}:", *lines])
        seeded, own = self._details.shares_a_seed and draws(self.problem), self.problem.defined
        parts = {part: found for result in self._details.results for part, found in result.parts.items()}
        if wary := {part: x for part, x in parts.items() if part.name in own or _DISTANCE in MEASURES[part.name].needs}:
            self._require_replay(Path(path), wary, seeded=seeded)
        return write_problem(self.problem, self.n, path, comment=comment, seeded=seeded)

    def _require_replay(self, path: Path, parts: Mapping[Query, Finding], *, seeded: bool) -> None:
        """A file renames the points and hypotheses that it cannot spell, and has the keys of `identify`. A user's own
        measure may notice, and so may a distance."""
        check_destination(path)
        if path.suffix.lower() == ".csv":
            raise InputError(
                "Tables change the types that a measure of your own, or a distance, reads. Write a .py file."
            )
        with TemporaryDirectory() as folder:
            (file,) = write_problem(self.problem, self.n, Path(folder, path.name), comment="", seeded=seeded)
            problem = load(file, floats=self.problem.floats)
            replay = Evaluator(problem.with_measures(self.problem.defined), self.n, Context(), cross_check=False)
            for part in parts:
                with suppress(CallbackError, NoValue):
                    if same_value(replay.find(part).value, parts[part].value):
                        continue
                raise InputError(
                    f"{part} reads points or hypotheses that {path} cannot spell, so the file would not replay. "
                    f"Run `exactstab analyze` on {self.source} itself."
                )

    def __repr__(self) -> str:
        values = "".join(f", {text} = {item_text(value, PROSE)}" for text, value in self.values.items())
        return f"<Case: {self.source}, n = {self.n}{values}>"


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """`verdict` is "refuted", "holds" (on `scope`, and nowhere else), "undecided" or "undefined".

    `counts` sorts the cases into holds, refuted, outside (the premises), undefined and undecided. With no
    counterexample, `tightest` is the case whose two sides have the ratio nearest to 1. In `search --json`, a case is a
    result of `analyze`, with `source`, `form`, `domain`, `distribution` and `parameters` added, and with
    `cross_checked` for `confirmed`.
    """

    claim: str
    given: tuple[str, ...]
    verdict: Verdict
    counterexample: Case | None
    tightest: Case | None
    counts: Mapping[str, int]
    budget_ended: bool
    scope: str = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    """What limits the verdict, and the first reason for an undefined or undecided case."""
    grids: Sequence[Mapping[str, Any]] = field(repr=False)
    """The grids of tables in the scope, as the command's JSON has them."""
    approximate: bool = field(default=False, repr=False)
    """Whether the target's floats are "approx"."""

    def _repr_html_(self) -> str:
        case = self.counterexample or self.tightest
        style, values = PROSE._replace(approximate=self.approximate), case.values if case else {}
        rows = [(text, "no value" if x is None else value_text(x, style)) for text, x in values.items()]
        caveats = [note for note in details_of(case).encoded["assumptions"] if note not in ROUTINE] if case else []
        role = "Counterexample" if self.counterexample else "Tightest case"
        where = [f"{role}: {case.source}, at n = {case.n}."] if case else []
        notes = [*where, *dict.fromkeys([*self.notes, *caveats]), *self.scope.splitlines()]
        return notebook_table(f"{self.claim}: {self.verdict}", ("expression", "value"), rows, notes)


def details_of(case: Case) -> Details:
    return case._details


def confirm(candidate: Candidate, question: Question, status: Status, progress: Progress, execution: Execution) -> Case:
    """Judge a case afresh with the engine, and with the networkx graph where that is small."""
    evaluator = evaluator_for(candidate, question, Context(question.limits, progress, execution))
    _require(evaluator, question, status, candidate.source)
    results = {r.expression.text: r for e in question.expressions for r in evaluator.explain(evaluator.result(e))}
    confirmed = False
    if _graph_fits(evaluator, question):
        try:
            graph = Evaluator(evaluator.problem, evaluator.n, Context(question.limits), "graph")
            confirmed = question.judge(graph.scope).status != "undecided"
        except TooLarge:
            pass
        if confirmed:
            _require(graph, question, status, candidate.source)
    given = "".join(f", given {premise.text}" for premise in question.given)
    heading = (
        f"{'A counterexample to' if status == 'refuted' else 'The tightest case of'}: {question.claim.text}{given}"
    )
    listed = list(results.values()) or [evaluator.result(parse("n"))]
    sizes = (evaluator.n, evaluator.n - 1)[: 1 + question.fewer] if candidate.made_up else ()
    encoded = {**evaluator.encode(listed), "cross_checked": confirmed}
    return Case(
        evaluator.n,
        evaluator.problem,
        candidate.source,
        confirmed,
        Details(heading, listed, encoded, sizes, question.shares_a_seed),
    )


def _graph_fits(evaluator: Evaluator, question: Question) -> bool:
    m, n = evaluator.problem.m, evaluator.n
    if n > 20 or (edges := edge_count(m, n, evaluator.neighbors)) > _REFERENCE_STEPS:
        return False
    if not any(question.measures[name].runs_learner for name in question.names):
        return True
    steps = supersample_steps(m, n) if Needs.SUPERSAMPLE in question.needs else (edges + m**n) * min(question.cost, 10)
    cost = max(question.measures[name].reference_cost(evaluator.form) for name in question.names)
    return bool(steps * cost <= _REFERENCE_STEPS)


def _require(evaluator: Evaluator, question: Question, status: Status, source: str) -> None:
    if (found := question.judge(evaluator.scope).status) != status:
        raise Fault(
            f"For {source} at n = {evaluator.n}, the search found '{status}' and the {evaluator.engine} engine "
            f"'{found}'. Unless a callback keeps state, this is a bug in exactstab: please report it with the command."
        )
