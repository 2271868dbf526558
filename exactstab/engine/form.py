"""The interface between the measures and a learner form."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property
from typing import Any, NamedTuple

from exactstab.engine.arrays import Array
from exactstab.engine.couplings import SharedSeed
from exactstab.engine.enclosing import Enclosing
from exactstab.engine.laws import LawTable
from exactstab.exact.reals import Number, total
from exactstab.exact.values import Distribution
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.model.datasets import Dataset
from exactstab.model.neighbors import REPLACE, Move, Relation
from exactstab.model.problem import Problem
from exactstab.parallel.execution import DEFAULT_EXECUTION, Execution
from exactstab.progress import Progress, silent
from exactstab.running.relations import relation_of


class Needs(Flag):
    """What a measure depends on, and what it asks of a form."""

    NOTHING = 0
    LOSS = auto()
    EQUALITY = auto()
    """It compares hypotheses with each other, and so must know which are equal."""
    COORDINATES = auto()
    """It reads a hypothesis as numbers."""
    P = auto()
    """Its value depends on the distribution."""
    EVERY_P = auto()
    """It ranges over all distributions."""
    MASSES = auto()
    """It weighs datasets by their exact probabilities."""
    GAP_LAW = auto()
    """It is the whole law of the gap."""
    EVERY_DATASET = auto()
    """The online and partitioned forms have no shortcut for it."""
    SUPERSAMPLE = auto()
    """It weighs 2n points."""
    NAMES = auto()
    """Its value may change when points or hypotheses are renamed."""
    RISK_LAW = auto()
    """It is the whole law of the risk."""
    SEEDS = auto()
    """It runs two datasets on one seed."""


@dataclass(frozen=True)
class Context:
    """How a run is carried out. Nothing here changes a result."""

    limits: Limits = DEFAULT_LIMITS
    progress: Progress = silent
    execution: Execution = DEFAULT_EXECUTION


def cheap_context(limits: Limits, runs: int) -> Context:
    """For work that nobody asked for: in this process, and refused past so many runs of the learner."""
    cheap = replace(limits, datasets=min(limits.datasets, runs), steps=min(limits.steps, 20 * runs))
    return Context(cheap, execution=Execution(jobs=1))


@dataclass(frozen=True)
class Cliques:
    """A block of cliques: in each column of `ids`, any two rows are the laws on two neighbouring datasets.

    For remove-one neighbours there are two rows: the law on S, and the law on S less a point.
    """

    laws: LawTable
    ids: Array
    locate: Callable[[int, int, int], Move]
    """(column, row a, row b) to the two datasets, with row a's as the larger side."""
    point: Callable[[int], int] = lambda column: column
    """From a column of the table's losses to its place in the domain."""


class Event(NamedTuple):
    hypotheses: tuple[Any, ...]
    cells: tuple[tuple[int, int], ...] | None = None
    """Set where `hypotheses` has only the parts of these cells."""


class Form(ABC):
    """What a measure may ask of a problem at one size. A form answers from whatever tables suit it."""

    def __init__(self, problem: Problem, n: int, context: Context) -> None:
        self.problem, self.n, self.context = problem, n, context
        self.searched: dict[Hashable, Any] | None = None
        """Where the sizes of a sweep share their work, and the blocks are few: the last answer of each search."""
        self._rechecked: set[Dataset] = set()

    @cached_property
    def neighbors(self) -> Relation:
        """The problem's own relation."""
        return relation_of(self.problem, self.n, self.context.limits, self.context.progress)

    def share_work(self, longest: Form) -> None:  # noqa: B027
        """Before any work: `longest` is a form at the largest size of a sweep, whose work may serve this size too."""

    def with_whole_outputs(self, name: str, relation: Relation) -> Form:
        """For a measure that reads hypotheses as numbers: a form whose tables hold the laws on whole datasets."""
        return self

    def serving(self, relation: Relation) -> Form:
        """The form that has the cliques of the relation."""
        return self

    @abstractmethod
    def admit_neighbors(self, name: str, needs: Needs, relation: Relation) -> None:
        """After `admit`: raise `TooLarge` if the pairs of neighbours are past a limit."""

    @abstractmethod
    def admit(self, name: str, needs: Needs) -> None:
        """Estimate the cost of a measure without doing its work, and raise `TooLarge` past a limit."""

    @abstractmethod
    def tables(self, relation: Relation = REPLACE) -> Sequence[LawTable]:
        """Tables that hold just the laws on the datasets that the relation joins."""

    @abstractmethod
    def example(self, table: int, law: int, column: int) -> tuple[Dataset, int]:
        """A dataset that gives this law of that table, and the place in the domain of a column of its losses."""

    @abstractmethod
    def loss_cliques(self, relation: Relation) -> Iterable[Cliques]:
        """Blocks that cover exactly the changes of l(S, z) between neighbours."""

    def law_cliques(self, relation: Relation) -> Iterable[Cliques]:
        """Blocks that cover exactly the pairs of output laws of neighbours, up to a factor that both share."""
        return self.loss_cliques(relation)

    def event(self, sides: Sequence[Dataset], places: Sequence[int], hypotheses: Sequence[Any]) -> Event:
        """Hypotheses of one of its tables as the user knows them, for a witness's datasets (larger side first) and
        the places of the domain that the witness is about."""
        return Event(tuple(hypotheses))

    @abstractmethod
    def risks(self) -> tuple[Number, Number]:
        """The expected population risk and the expected empirical risk."""

    def gap(self) -> Number:
        population, empirical = self.risks()
        return total([population, -empirical])

    @property
    def prefers_moments(self) -> bool:
        """Whether `mean_square` is likely to cost less than `gap_law`."""
        return False

    def mean_square(self, averaged: bool) -> Number:
        """Of Gbar if `averaged`, else of G."""
        return total(x * x * p for x, p in self.gap_law(averaged).atoms)

    @abstractmethod
    def gap_law(self, averaged: bool) -> Distribution:
        """The law of Gbar if `averaged`, else of G."""

    def enclosing(self) -> Enclosing:
        return Enclosing()

    def is_deterministic(self, relation: Relation) -> bool:
        """Whether every law that the learner gives has one outcome."""
        return all(len(table.hypothesis) == len(table) for table in self.tables(relation))

    @property
    @abstractmethod
    def shared_seed(self) -> SharedSeed:
        """The runs on two datasets, side by side."""

    @abstractmethod
    def risk_law(self) -> Distribution:
        """The law of the population risk of the drawn hypothesis."""

    @abstractmethod
    def recheck(self, sample: Dataset) -> None:
        """Run the callbacks afresh on a witness, and refuse them if they answer otherwise than before."""

    def recheck_once(self, sample: Dataset) -> None:
        """Measures often share a witness. One that has passed is not run again."""
        if sample not in self._rechecked:
            self.recheck(sample)
            self._rechecked.add(sample)

    @abstractmethod
    def met_float(self) -> bool:
        """Whether the work done so far met a float."""

    @abstractmethod
    def reference_cost(self) -> float:
        """Roughly the exact operations that the networkx reference would spend on each edge and node."""

    @abstractmethod
    def admit_evidence(self) -> None:
        """Raise `TooLarge` if the evidence of a certificate would be past a limit."""

    @abstractmethod
    def evidence(self, relation: Relation) -> dict[str, Any]:
        """The JSON from which the checker of this form recomputes every value, for the relation's sizes."""
