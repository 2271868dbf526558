"""Problems that are disjoint unions of cells, where each cell learns from its own points alone."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactstab.errors import InputError, TooLarge
from exactstab.exact.floats import Floats, approximating, floats_as
from exactstab.exact.rationals import as_rational, is_float
from exactstab.exact.reals import as_number
from exactstab.messages import brief, count_text
from exactstab.model.copies import snapshot
from exactstab.model.law import Law, as_law, weighted_outcomes
from exactstab.model.layout import CellKind, Layout, Where, too_many_points
from exactstab.model.learners import Learner, OnCounts, law_of_branches
from exactstab.model.problem import Problem, Weights

_MOST_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Cell:
    """One kind of cell in `partitioned`: a problem, how many copies of it there are, and the weight of each copy.

    The problem's learner is `on_counts`, and takes the empty `Counter` too. The weight is a rational, and may be 0.
    """

    problem: Problem
    copies: int = 1
    weight: Any = 1

    def __post_init__(self) -> None:
        if not isinstance(self.problem, Problem):
            raise InputError(f"A Cell holds {brief(self.problem)}. Give an es.Problem.")
        if self.problem.learner.form != "counts":
            raise InputError(
                f"A Cell's learner has the {self.problem.learner.form} form. Write it with @es.on_counts: it is given "
                "the counts of that cell's points alone."
            )
        if isinstance(self.copies, bool) or not hasattr(self.copies, "__index__") or self.copies < 1:
            raise InputError(f"A Cell has copies={brief(self.copies)}. Give a whole number, 1 or more.")
        if exact_weight(self) < 0:
            raise InputError(f"A Cell has weight={self.weight}. Give 0 or more.")


def exact_weight(cell: Cell) -> Fraction:
    with floats_as(cell.problem.floats):
        return Fraction(as_rational(cell.weight, "the weight of a Cell"))


class _Cells(OnCounts):
    form = "partitioned"


class Partitioned(Problem):
    """Its domain and distribution are computed on demand, and its learner and loss are those of the definition."""

    def __init__(self, cells: list[Cell]) -> None:
        approximate = approximating() or any(cell.problem.floats == "approx" for cell in cells)
        self.cells = cells = _with_floats(cells, "approx") if approximate else cells
        weights = list(map(exact_weight, cells))
        kinds = [
            CellKind(c.problem.domain, c.problem.distribution, int(c.copies), w)
            for c, w in zip(cells, weights, strict=True)
        ]
        if not any(weights):
            raise InputError("Every Cell has weight 0. Give at least one a positive weight.")
        if len({cell.problem.has_loss for cell in cells}) > 1:
            raise InputError("Only some of the cells' problems have a loss. Give each of them one, or none of them.")
        if any(cell.problem.neighbors != Problem.neighbors for cell in cells):
            raise InputError(
                "A Cell's problem has neighbours of its own, and only those of the whole problem count. "
                "Leave them out, and write es.partitioned(cells).with_neighbors(...)."
            )
        self.layout = Layout(kinds)
        identify = self._identify if any(cell.problem.identify for cell in cells) else None
        binary = all(cell.problem.floats == "binary" for cell in cells)
        super().__init__(
            domain=[0],
            learner=_Cells(self._learn),
            loss=self._loss if cells[0].problem.has_loss else None,
            identify=identify,
            floats="approx" if approximate else "binary" if binary else "exact",
        )
        self.domain, self.distribution = self.layout.domain, self.layout.distribution
        self.learner.name = "learn"
        self.met_float = any(cell.problem.met_float or is_float(cell.weight) for cell in cells)

    @property
    def m(self) -> int:
        return self.layout.m

    @property
    def collision(self) -> Fraction:
        return self.layout.collision

    def _learn(self, counts: Counter[Any]) -> Any:
        if self.layout.copies > _MOST_ENTRIES:
            raise TooLarge(
                f"A hypothesis of {count_text(self.layout.copies)} cells is too long to write down. Use fewer copies."
            )
        parts: dict[Where, dict[Any, int]] = {}
        for (kind, copy, z), count in counts.items():
            parts.setdefault((kind, copy), {})[z] = count
        answers = [self._answer(kind, parts.get((kind, copy), {})) for kind, copy in self.layout.cells()]
        sizes = [len(list(weighted_outcomes(answer))) for answer in answers if isinstance(answer, Law)]
        if math.prod(sizes) * len(answers) > _MOST_ENTRIES:
            raise TooLarge(
                f"The law of all {len(answers):,} cells together has {count_text(math.prod(sizes))} outcomes, too many "
                "to list. Ask for measures that have a shortcut for partitioned problems, or use fewer copies."
            )
        return Law.product(*map(as_law, answers)) if sizes else tuple(answers)

    def _answer(self, kind: int, part: dict[Any, int]) -> Any:
        problem = self.cells[kind].problem
        ordered = {z: part[z] for z in problem.domain if z in part} if len(part) > 1 else part
        if problem.learner.random:
            return law_of_branches(lambda rng: problem.learner.function(Counter(ordered), rng=rng))
        return snapshot(problem.learner.function(Counter(ordered)))

    def _loss(self, h: tuple[Any, ...], point: tuple[int, int, Any]) -> Any:
        problem = self.cells[point[0]].problem
        value = problem.loss(h[self.layout.slot(point[:2])], point[2])
        return as_number(value, "a loss", binary=True) if problem.floats == "binary" != self.floats else value

    def _identify(self, h: tuple[Any, ...]) -> tuple[Any, ...]:
        keys = (self.cells[kind].problem.identify for kind, _ in self.layout.cells())
        return tuple(part if key is None else key(part) for key, part in zip(keys, h, strict=True))

    def flattened(self) -> Problem:
        """The same problem as one `on_counts` learner, with no knowledge of its cells."""
        if self.m > 1_000_000:
            raise too_many_points(self.m)
        flat = Problem(
            domain=self.domain,
            learner=OnCounts(self._learn),
            loss=self.loss,
            distribution=self.distribution,
            identify=self.identify,
            floats=self.floats,
        )
        flat.learner.name = "learn"
        return self._handed_on(flat)

    def with_floats(self, floats: Floats) -> Any:
        return self._handed_on(Partitioned(_with_floats(self.cells, floats)))

    def _handed_on(self, other: Problem) -> Problem:
        kept = ("met_float", "parameters", "settings", "neighbors", "replaced_neighbors", "defined")
        vars(other).update({name: value for name, value in vars(self).items() if name in kept})
        return other

    def with_distribution(self, distribution: Weights) -> Any:
        """Copies of a kind are alike only under the weights, so another distribution gives up the shortcuts."""
        return self.flattened().with_distribution(distribution)


def cells_behind(learner: Learner) -> Partitioned | None:
    """The partitioned problem whose cells the learner runs, also where that was flattened."""
    owner = getattr(learner.function, "__self__", None)
    return owner if isinstance(owner, Partitioned) else None


def _with_floats(cells: list[Cell], floats: Floats) -> list[Cell]:
    return [replace(cell, problem=cell.problem.with_floats(floats)) for cell in cells]


def partitioned(cells: Iterable[Cell]) -> Problem:
    """The disjoint union of the cells' problems, with points (kind, copy, z) counted from 0.

    A point falls in one given copy with probability proportional to `weight`, and then follows that cell's
    distribution. Each copy learns from its own counts, with its own randomness, and scores its own points. The
    hypothesis is the tuple of all copies' hypotheses. The cost follows the count vectors of one cell of each kind. It
    does not grow with `copies`, except for the law of `G` where an empty cell gives random hypotheses of unequal risk.

    These are quick: `gap`, the risks, the loss bounds, `gamma`, the divergences, their remove-one forms, and means of
    quadratics in `G` or `Gbar`. So are the laws of those two on a coarse rational grid, and a comparison of `Var(G)`
    under floats needs the law. Anything else goes through every dataset. So does everything if there is one copy in
    all, or under --p or a relation other than replace and remove. It cannot take shift:d.

    >>> from exactstab import analyze, load
    >>> analyze(partitioned([Cell(load("majority_vote"), copies=10**6)]), n=2).gap
    Fraction(1999999, 4000000)
    """
    given = list(cells) if isinstance(cells, Iterable) else []
    if not given or not all(isinstance(cell, Cell) for cell in given):
        raise InputError(f"es.partitioned was given {brief(cells)}. Give a list of one or more es.Cell(problem, ...).")
    whole = Partitioned(given)
    # A lone copy always holds all n points, so it is an `on_counts` problem and nothing more.
    return whole if whole.layout.copies > 1 else whole.flattened()
