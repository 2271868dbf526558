"""How large the numbers are that a measure is made of. Their rounding stays in it, however small it is itself."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactstab.analysis.engines import Engines
from exactstab.engine.form import Needs
from exactstab.exact.reals import enclose
from exactstab.expressions import Query
from exactstab.model.applicability import of_one_length, vector_of
from exactstab.model.witnesses import Finding
from exactstab.reference.seeds import seeded_coordinates


class Magnitudes:
    def __init__(self, engines: Engines, find: Callable[[Query], Finding]) -> None:
        self._engines, self._find = engines, find
        self._coordinates: dict[str, Fraction] = {}

    def of(self, name: str) -> Fraction:
        """A user's own measure may be made of both losses and probabilities."""
        problem, needs = self._engines.problem, self._engines.measures[name].needs
        if name not in problem.defined and Needs.COORDINATES in needs:
            if name not in self._coordinates:
                self._coordinates[name] = self._largest_coordinate(name)
            return self._coordinates[name]
        of_losses = Needs.LOSS in needs and problem.has_loss
        return max(self._largest_loss, Fraction(name in problem.defined)) if of_losses else Fraction(1)

    @cached_property
    def _largest_loss(self) -> Fraction:
        """In absolute value. Nobody asked for these measures, so they stay out of what was found."""
        ends: list[Any] = [self._engines.measure(Query(end), self._find).value for end in ("loss_min", "loss_max")]
        return max(max(map(abs, enclose(end))) for end in ends)

    def _largest_coordinate(self, name: str) -> Fraction:
        """In absolute value, over the outputs that this distance reads; and at least 1."""
        engines, measure = self._engines, self._engines.measures[name]
        relation = measure.neighbors or engines.chosen
        if Needs.SEEDS in measure.needs and engines.graph:
            vectors = seeded_coordinates(engines.reference, relation)
        elif Needs.SEEDS in measure.needs:
            vectors = [landing.coordinates for landing in engines.form.shared_seed.landings(relation)]
        elif engines.graph:
            vectors = [vector_of(h.shown) for h in engines.reference.outcomes(relation)]
        else:
            vectors = [vector_of(h.shown) for table in engines.form.tables(relation) for h in table.hypotheses]
        numbers = {x for vector in of_one_length(name, vectors) for x in vector}
        return max([Fraction(1), *(abs(end) for x in numbers for end in enclose(x))])
