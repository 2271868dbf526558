"""Which assumptions the measures that were found so far rest on."""

from __future__ import annotations

from collections.abc import Mapping

from exactstab.analysis.assumptions import (
    ASSUMPTION,
    COUNTS_SEED_NOTE,
    FLOAT_WARNING,
    JOINED_NOTE,
    MERGED_NOTE,
    NEIGHBORS_NOTE,
    SCOPE,
    SHARED_SCOPE,
    SPLIT_NOTE,
)
from exactstab.analysis.engines import Engines
from exactstab.engine.form import Needs
from exactstab.errors import NoValue
from exactstab.expressions import Query
from exactstab.model.neighbors import REMOVE, REPLACE, Relation
from exactstab.model.samplers import Sampler
from exactstab.model.witnesses import Finding
from exactstab.running.seeding import draws


class Notes:
    def __init__(self, engines: Engines, found: Mapping[Query, Finding | NoValue]) -> None:
        self._engines, self._found, self._problem = engines, found, engines.problem

    @property
    def standing(self) -> list[str]:
        """On the neighbours, the seeds, the callbacks and their floats."""
        neighbors, measures = self._engines.form.neighbors, self._engines.measures
        return [
            *[NEIGHBORS_NOTE.format(neighbors)] * (neighbors != REPLACE),
            SHARED_SCOPE if any(Needs.SEEDS in measures[query.name].needs for query in self._found) else SCOPE,
            *self.on_seeds,
            ASSUMPTION,
            *self._problem.assumptions,
            *[FLOAT_WARNING] * (self._engines.met_float and self._problem.floats != "approx"),
        ]

    @property
    def on_seeds(self) -> list[str]:
        shared = any(Needs.SEEDS in self._engines.measures[name].needs for name in self._with_values())
        on_counts = self._problem.learner.order_invariant and not isinstance(self._problem.learner, Sampler)
        return [COUNTS_SEED_NOTE] * (shared and on_counts and draws(self._problem))

    @property
    def on_identity(self) -> list[str]:
        joined = self._problem.merges_rounding and self._problem.has_loss
        engines, relations = self._engines, self._law_relations()
        merged, split = any(map(engines.merged, relations)), engines.rounded and any(map(engines.split, relations))
        return [MERGED_NOTE] * merged + [SPLIT_NOTE] * split + [JOINED_NOTE] * joined

    def _with_values(self) -> set[str]:
        return {query.name for query, found in self._found.items() if isinstance(found, Finding)}

    def _law_relations(self) -> set[Relation]:
        """Those of the measures of the law that have a value so far."""
        measures = [self._engines.measures[name] for name in self._with_values() - self._problem.defined.keys()]
        of_laws = (m for m in measures if Needs.EQUALITY in m.needs and Needs.SEEDS not in m.needs)
        ours = {measure.neighbors or self._engines.chosen for measure in of_laws}
        read = self._engines.read.read if self._engines.read else ()
        return ours | {REMOVE if dropped else REPLACE for what, dropped in read if what == "law"}
