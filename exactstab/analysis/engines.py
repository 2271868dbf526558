"""What computes the measures at one size: the problem's form, an excerpt of its table, or the networkx reference."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property

from exactstab.analysis.tiling import OF_HYPOTHESES, excerpt_for
from exactstab.engine.enumerated.excerpt import Excerpt, Reported
from exactstab.engine.form import Form
from exactstab.expressions import Query
from exactstab.measures import registry
from exactstab.measures.own import Tabulated
from exactstab.model.neighbors import REPLACE, Relation
from exactstab.model.witnesses import Finding
from exactstab.reference.graph import GraphReference
from exactstab.reference.views import GraphSource
from exactstab.running.likeness import any_split
from exactstab.running.view_reading import Reading
from exactstab.running.views import reading_of


class Engines:
    def __init__(self, form: Form, *, graph: bool) -> None:
        self.form, self.problem, self.graph = form, form.problem, graph
        self.measures = registry.measures_with(self.problem.defined)
        self.planned: Collection[str] = ()
        """The measures that will be asked for, if that is known. Workers may then sweep tiles, and fill no table."""

    @cached_property
    def reference(self) -> GraphReference:
        return GraphReference(self.problem, self.form.n, self.form.context.limits, self.form.context.progress)

    @cached_property
    def reading(self) -> Reading:
        """What the user's own measures, and the members that `Analysis` shares with their view, go through."""
        return reading_of(GraphSource(self.reference) if self.graph else Tabulated(self.form))

    @cached_property
    def _excerpt(self) -> Excerpt | None:
        return excerpt_for(self.form, self.planned) if self.planned else None

    def measure(self, query: Query, find: Callable[[Query], Finding]) -> Finding:
        if self.graph:
            return self.reference.find(query)
        excerpt = self._excerpt if query.name in (*self.planned, *OF_HYPOTHESES) else None
        if isinstance(excerpt, Reported) and query.name in excerpt.sums:
            return Finding(excerpt.sums[query.name])
        return registry.compute(excerpt or self.form, query, find)

    def _serving(self, relation: Relation) -> Form:
        return (relation == REPLACE and self._excerpt) or self.form

    def merged(self, relation: Relation) -> bool:
        """Whether some hypotheses that code can tell apart were counted as one."""
        if self.graph:
            return self.reference.merged[self.form.n - relation.dropped]
        return any(table.outputs.merged for table in self._serving(relation).tables(relation))

    def split(self, relation: Relation) -> bool:
        """Whether some hypotheses were told apart that may differ by rounding alone."""
        if self.graph:
            return any_split(h.key for h in self.reference.registry.hypotheses)
        if isinstance(form := self._serving(relation), Reported):
            if form.split is not None:
                return form.split
            form = self.form
        return any(any_split(h.key for h in table.hypotheses) for table in form.tables(relation))

    @property
    def chosen(self) -> Relation:
        """As the engine in use has it, so that a function's neighbours are not listed twice."""
        return self.reference.neighbors if self.graph else self.form.neighbors

    @property
    def read(self) -> Reading | None:
        """The `reading`, if it was used."""
        return vars(self).get("reading")

    @property
    def met_float(self) -> bool:
        if self.read and (self.read.met_float or self.read.source.met_float):
            return True
        if self.graph:
            return self.reference.registry.floats if "reference" in vars(self) else self.problem.met_float
        return any(form.met_float() for form in (self.form, vars(self).get("_excerpt")) if form)

    @property
    def rounded(self) -> bool:
        """Whether anything that was measured so far may have been rounded."""
        return self.problem.known_to_round or self.met_float
