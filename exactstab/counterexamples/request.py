"""`search`: the smallest case that breaks a claim, or the scope in which there is none."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from exactstab.counterexamples.outcomes import SearchResult
from exactstab.counterexamples.phases import SearchRun
from exactstab.counterexamples.questions import Question
from exactstab.counterexamples.scopes import Build, OpenScope, TargetScope
from exactstab.counterexamples.variations import ALONE
from exactstab.errors import InputError, TooLarge
from exactstab.exact.floats import Floats
from exactstab.files import PathLike
from exactstab.inputs.loader import Define, Family, Target, read_measures
from exactstab.inputs.tables import TableProblem
from exactstab.limits import DEFAULT_LIMITS, MOST_VALUES, Limits
from exactstab.messages import brief
from exactstab.model.neighbors import REPLACE, Neighbors, checked_neighbors
from exactstab.model.own_measures import OwnMeasure
from exactstab.model.problem import Weights
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress, silent
from exactstab.running.relations import named_relation

_GRID_CASES = 8_000
_GUIDED_CASES = 10_000
_GUIDED_A_SECOND = 2_000
_MOST_DENOMINATOR = 1_000
_MOST_POINTS = 20


def search(
    claim: str,
    target: Target | None = None,
    *,
    n: int | Iterable[int] | None = None,
    given: str | Iterable[str] = (),
    vary: str | Mapping[str, Iterable[Any] | None] | None = None,
    parameters: Mapping[str, Any] | None = None,
    distribution: Weights | None = None,
    floats: Floats | None = None,
    neighbors: Neighbors | None = None,
    define: Define = None,
    m: int | Iterable[int] | None = None,
    denominator: int | None = None,
    grid: int | None = None,
    seed: int | None = None,
    budget: float | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: PathLike | None = None,
) -> SearchResult:
    """Look for the smallest counterexample to a claim: by n, then domain size, then denominators.

    With a `target`, the cases are that problem at each `n` (1 to 6 by default). `vary="p"` adds every distribution
    with a denominator up to `denominator`, and `vary={"name": [1, 2], "p": None}` varies parameters as well.

    Without one, the cases are the catalog and tables of learners and losses, at each `n` (1 and 2 by default) on `m`
    points (2 and 3): every grid of at most `grid` cases, then walks from `seed` that follow the claim's slack.

    `given` are premises, and `define` adds measures of your own. `budget` is the most seconds to spend, and sets the
    number of guided cases. `neighbors` replaces the target's relation, or names that of the tables and the catalog.

    A target's cases of one size are ordered by the denominator of P, then those of the parameters, then as given. They
    include its own P, and probabilities of zero. On a grid, P has denominators up to `denominator` or m, whichever is
    more. A target that is a table is searched by default at the sizes that it has. Unless the budget ends, the result
    is the same for any number of workers. The budget never interrupts a call of a learner, nor the confirmation of the
    result.

    Under a measure of your own, tables always vary P and the loss, come in every renaming, and have rows for n - 1
    points. If that measure raises on an entry of the catalog, the case is undefined. Such measures, and slow ones
    like `cmi`, get a smaller scope. A search that ran out of time resumes from its `checkpoint`.

    >>> found = search("E(abs(G)) <= beta * loss_range")
    >>> print(found.verdict, found.counterexample.n, found.counterexample.values["E(abs(G))"])
    refuted 1 1/2
    """
    execution = Execution(jobs, scheduler, checkpoint)
    request = Request(claim, given, n, vary, m, denominator, grid, seed, budget, limits, execution)
    if target is None:
        _refuse(
            {"--set": parameters, "--p": distribution, "--floats": floats},
            "needs a TARGET, the problem that it changes",
        )
        return request.over_problems(neighbors, define, progress)
    family = Family(target, floats, neighbors, define)
    weights = list(distribution) if isinstance(distribution, Iterator) else distribution
    fixed = dict(parameters or {})
    name = os.fspath(target) if isinstance(target, str | os.PathLike) else "the problem"
    return request.on_target(name, family, fixed, lambda n, more: family.build(n, {**fixed, **more}, weights), progress)


@dataclass(frozen=True)
class Request:
    """The arguments of `search` that the command line shares, not yet checked."""

    claim: str
    given: str | Iterable[str]
    n: int | Iterable[int] | None
    vary: str | Mapping[str, Iterable[Any] | None] | None
    m: int | Iterable[int] | None
    denominator: int | None
    grid: int | None
    seed: int | None
    budget: float | None
    limits: Limits
    execution: Execution

    def over_problems(self, neighbors: Neighbors | None, define: Define, progress: Progress) -> SearchResult:
        _refuse({"--vary": self.vary or None}, "needs a TARGET. Without one, the distribution varies already")
        question = replace(self._question((), read_measures(define)), neighbors=_of_tables(neighbors))
        run = SearchRun(self.budget, progress)
        tries = _GUIDED_CASES if self.budget is None else int(self.budget * _GUIDED_A_SECOND)
        scope = OpenScope(
            _numbers("n", (1, 2) if self.n is None else self.n, 1, 100),
            _numbers("m", (2, 3) if self.m is None else self.m, 2, _MOST_POINTS),
            _number("denominator", self.denominator, 3, 1, 12),
            _number("grid", self.grid, _GRID_CASES // question.cost, 0, 10**12),
            max(1, tries // question.cost),
            _number("seed", self.seed, 0, 0, 2**64),
        )
        return run.finish(question, scope, self.execution, ALONE)

    def on_target(
        self, name: str, family: Family, fixed: Mapping[str, Any], build: Build, progress: Progress
    ) -> SearchResult:
        _refuse({"--m": self.m, "--grid": self.grid, "--seed": self.seed}, "is for a search with no TARGET")
        run, (vary_p, values) = SearchRun(self.budget, progress), _read_vary(self.vary, fixed)
        if not vary_p:
            _refuse({"--denominator": self.denominator}, "goes with --vary p")
        table = family.definition
        usual = sorted(filter(None, table.sizes)) if isinstance(table, TableProblem) else range(1, 7)
        # Many cases are shared among the workers; with one for each n, its datasets are.
        outer, inner = (self.execution, ALONE) if vary_p or values else (ALONE, self.execution)
        scope = TargetScope(
            name,
            build,
            _numbers("n", usual if self.n is None else self.n, 1, None),
            values,
            _number("denominator", self.denominator, 6, 1, _MOST_DENOMINATOR) if vary_p else None,
            self.budget is not None,
            inner,
        )
        first = scope.first()
        return run.finish(self._question(list(first.parameters), first.defined), scope, outer, inner)

    def _question(self, parameters: Sequence[str], defined: Mapping[str, OwnMeasure]) -> Question:
        many = isinstance(self.given, Iterable) and not isinstance(self.given, str)
        return Question.read(self.claim, self.given if many else [self.given], parameters, self.limits, defined)  # type: ignore[list-item]


def _of_tables(neighbors: Neighbors | None) -> str:
    name = REPLACE.name if neighbors is None else checked_neighbors(neighbors)
    if not isinstance(name, str):
        raise InputError(
            "A function of neighbours needs a target, whose points it knows. Give one, or a name such as replace:2."
        )
    try:
        named_relation(name, range(2))
    except InputError:
        raise InputError(f"The points of a table are 0 to m - 1, so {name} joins none. Give shift:1 or more.") from None
    return name


def _refuse(options: Mapping[str, object], why: str) -> None:
    for flag, value in options.items():
        if value is not None:
            raise InputError(f"{flag} {why}. Leave it out.")


def _number(name: str, value: Any, default: int, low: int, high: int | None) -> int:
    if value is None:
        return default
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < low or (high is not None and value > high):
        wanted = f"{low} or more" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} is {brief(value)}. Give a whole number, {wanted}.")
    return int(value)


def _numbers(name: str, given: Any, low: int, high: int | None) -> list[int]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(islice(given, MOST_VALUES + 1)) if many else [given]
    if len(values) > MOST_VALUES:
        raise TooLarge(f"{name} has more than {MOST_VALUES:,} values. List those that you need.")
    if not values or any(value is None for value in values):
        raise InputError(f"{name} is {brief(values)}. Give one or more whole numbers, such as range(1, 7).")
    return sorted({_number(name, value, low, low, high) for value in values})


def _read_vary(vary: Any, fixed: Mapping[str, Any]) -> tuple[bool, dict[str, list[Any]]]:
    """Whether the distribution varies, and the values of each parameter that does."""
    asked = {vary: None} if isinstance(vary, str) else {} if vary is None else vary
    if not isinstance(asked, Mapping):
        raise InputError(f'vary is {brief(vary)}. Give "p", or a mapping such as {{"k": [1, 2], "p": None}}.')
    values = {}
    for name, given in asked.items():
        if name == "p" and given is None:
            continue
        if name in fixed:
            raise InputError(f"{name} is both set and varied. Choose one.")
        values[name] = list(islice(given, MOST_VALUES + 1)) if isinstance(given, Iterable) else []
        if isinstance(given, str) or not 0 < len(values[name]) <= MOST_VALUES:
            raise InputError(f"Give from 1 to {MOST_VALUES:,} values for {name}, as in --vary {name}=1,2,3.")
    return "p" in asked and asked["p"] is None, values
