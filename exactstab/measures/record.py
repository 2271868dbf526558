"""The record of a measure: all that the rest of the package knows of it."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar, overload

from exactstab.engine.form import Form, Needs
from exactstab.errors import Undefined
from exactstab.exact.floats import floats_as
from exactstab.exact.reals import Number, Real, as_number
from exactstab.expressions import Argument, Query
from exactstab.model.applicability import NO_LOSS, require_defined
from exactstab.model.law import Law
from exactstab.model.neighbors import REPLACE, Relation
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.running.seeding import draws

T_co = TypeVar("T_co", covariant=True)
Exact: TypeAlias = Fraction | Real
"""A rational, or a certified real."""


class WitnessKind(Enum):
    """The fields of a measure's witness. A remove-one witness also has `larger`."""

    NONE = ""  # Early releases of Python 3.11 lose the value of a member that is an empty tuple.
    INDEX = ("index",)
    PAIR = ("sample", "neighbor", "index")
    PAIR_AND_POINT = (*PAIR, "point")
    PAIR_AND_EVENT = (*PAIR, "event")
    LOSS = ("sample", "event", "point")
    DISTRIBUTION = ("distribution",)


class Slower(NamedTuple):
    """How many times longer than `gamma` a measure takes by its definition. It decides what counts as cheap."""

    on_the_graph: int = 1
    in_a_search: int = 1


USUAL = Slower()


class Job(NamedTuple):
    """What a measure's fast function is given."""

    form: Form
    neighbors: Relation
    argument: Number | None
    find: Callable[[Query], Finding]
    """Gives another measure, for those that are defined by one."""


class Measured(ABC):
    """The base of a group of records. On an instance, each record reads as the value of its measure."""

    problem: Problem

    @abstractmethod
    def _value(self, query: Query) -> Any: ...


class MeasureRecord(ABC):
    """What is known of any measure before it is computed, whether it is built in or a user's own."""

    name: str
    convention: str
    needs: Needs
    witness: WitnessKind
    neighbors: Relation | None
    argument: Argument | None
    slower: Slower

    @property
    def runs_learner(self) -> bool:
        return Needs.LOSS in self.needs or Needs.EQUALITY in self.needs

    def relation(self, form: Form) -> Relation:
        return self.neighbors or form.neighbors

    def stated(self, chosen: Relation) -> str:
        """The convention, under the problem's relation."""
        return self.convention if self.neighbors else self.convention.replace(REPLACE.label, chosen.label)

    def reference_cost(self, form: Form) -> float:
        """As the form's, for this measure."""
        seeds = form.shared_seed.estimate(self.relation(form)) if Needs.SEEDS in self.needs else 1
        return form.reference_cost() * seeds

    @abstractmethod
    def admit(self, form: Form) -> None:
        """Refuse at once if it is past a limit."""


@dataclass(eq=False)
class Measure(MeasureRecord, Generic[T_co]):
    """A built-in measure. It is declared as an attribute of a `Measured` class, which gives it its name."""

    convention: str
    """The definition that its results state."""
    compute: Callable[[Job], Finding]
    needs: Needs
    witness: WitnessKind = WitnessKind.NONE
    neighbors: Relation | None = REPLACE
    """`CHOSEN` for a maximum that follows the problem's relation. Its convention then says "replace-one"."""
    argument: Argument | None = None
    closed_form: bool = False
    """Whether it exists for continuous outputs."""
    slower: Slower = USUAL
    own_limit: Callable[[Form], None] | None = None
    """Raises `TooLarge` for a cost that the form cannot know."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.__doc__ = name, self.convention

    @overload
    def __get__(self, holder: None, owner: type) -> Self: ...

    @overload
    def __get__(self, holder: Measured, owner: type) -> T_co: ...

    def __get__(self, holder: Measured | None, owner: type) -> Any:
        if holder is None:
            return self
        if self.argument is None or self.name in holder.problem.defined:
            return holder._value(Query(self.name))
        name = self.argument.name
        signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)])

        def at(*given: Any, **named: Any) -> Any:
            (x,) = signature.bind(*given, **named).args
            with floats_as(holder.problem.floats):
                argument = as_number(x, f"the {name} of {self.name}")
            return holder._value(Query(self.name, argument))

        vars(at)["__signature__"], at.__name__, at.__doc__ = signature, self.name, self.convention
        return at

    def __call__(self, holder: Measured, *given: Any, **named: Any) -> Any:
        """For `Analysis.delta(a, 2)`, as with a method."""
        at: Any = self.__get__(holder, type(holder))
        return at(*given, **named)

    def admit(self, form: Form) -> None:
        if Needs.LOSS in self.needs and not form.problem.has_loss:
            return
        # Seeds go first: their limit is the tightest, and the sizes that the others advise would not fit it.
        if Needs.SEEDS in self.needs and (Needs.COORDINATES in self.needs or draws(form.problem)):
            form.shared_seed.admit(self.name, self.relation(form))
        if self.runs_learner:
            form.admit(self.name, self.needs)
            form.admit_neighbors(self.name, self.needs, self.relation(form))
        if self.own_limit is not None:
            self.own_limit(form)

    def require(self, form: Form) -> None:
        """Raise `Undefined` if it has no meaning for the learner's outputs."""
        if Needs.LOSS in self.needs and not form.problem.has_loss:
            raise Undefined(NO_LOSS)
        tables = form.tables(self.relation(form)) if self.runs_learner else ()
        blind = Needs.EQUALITY in self.needs and not all(table.outputs.comparable for table in tables)
        hypotheses = (h.shown for table in tables for h in table.hypotheses)
        require_defined(
            self.name, hypotheses, closed_form=self.closed_form, blind=blind, seeded=Needs.SEEDS in self.needs
        )


@dataclass(eq=False)
class Variable(Measure[Law[Exact]]):
    """A random variable. Alone it is its law, and it may stand in E, Var, P and quantile."""

    numbers: tuple[str, ...] = ()
    """The plain measures that a user may write when this is meant."""
