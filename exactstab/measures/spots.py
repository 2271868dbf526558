"""From a place in a block of cliques to a witness in the user's terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactstab.engine.form import Cliques, Form
from exactstab.model.witnesses import Witness, witness_of


class Spot(NamedTuple):
    """Two rows of one clique; row `a` is the larger side."""

    block: Cliques
    column: int
    a: int
    b: int

    def laws(self) -> tuple[int, int]:
        return int(self.block.ids[self.a, self.column]), int(self.block.ids[self.b, self.column])


def witness_at(form: Form, spot: Spot, column: int | None = None, event: Sequence[Any] | None = None) -> Witness:
    """Both datasets are run again before they are shown."""
    move, domain = spot.block.locate(spot.column, spot.a, spot.b), form.problem.domain
    form.recheck_once(move.sample)
    form.recheck_once(move.neighbor)
    z = None if column is None else spot.block.point(column)
    if event is None:
        return witness_of(move, domain, z)
    places = [side[move.index] for side in move.sides if len(side) == form.n and move.index is not None]
    return witness_of(move, domain, z, *form.event(move.sides, places, event))
