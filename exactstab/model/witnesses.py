"""Where a maximum is attained."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactstab.codec import encode_item
from exactstab.display.html import notebook_table
from exactstab.display.text import PROSE, item_text
from exactstab.exact.rationals import rational_text
from exactstab.exact.values import Value
from exactstab.model.datasets import points_at
from exactstab.model.neighbors import Move


@dataclass(frozen=True, kw_only=True)
class Witness:
    """Where a maximum is attained, in the user's own points. A field that the measure has no use for is None.

    For a replace-one measure, `sample` and `neighbor` differ at `index` alone, and `sample` is the larger side.
    For a remove-one measure, `neighbor` is `sample` less its point at `index`, and `larger` names the larger side.
    Under a relation that can change several places there is no `index`.

    `index` counts from 0. The larger side has the higher loss at `point`, or the higher probability of `event`. That is
    a set of hypotheses which forces the value, or for a ratio or an extreme loss the one that attains it.
    `distribution` attains `worst_gap`, or the lower end of its enclosure. Among ties every run gives the same witness,
    but the graph engine may give another.
    """

    sample: tuple[Any, ...] | None = None
    neighbor: tuple[Any, ...] | None = None
    index: int | None = None
    point: Any = None
    point_index: int | None = None
    """The place of `point` in the domain. It tells a point that is None from no point."""
    event: tuple[Any, ...] | None = None
    """Hypotheses. With `Problem(identify=f)`, their keys."""
    cells: tuple[tuple[int, int], ...] | None = None
    """For a partitioned problem whose event would pass 200,000 entries: `event` has the parts of these (kind, copy)."""
    larger: str | None = None
    distribution: tuple[Fraction, ...] | None = None

    def _repr_html_(self) -> str:
        rows = [(name, item_text(value, PROSE)) for name, value in witness_fields(self).items()]
        return notebook_table("Witness", ("field", "value"), rows)


@dataclass(frozen=True)
class Finding:
    """The value of one measure, with a witness if it is a maximum."""

    value: Value
    witness: Witness | None = None


def witness_of(
    move: Move,
    domain: Sequence[Any],
    z: int | None = None,
    event: tuple[Any, ...] | None = None,
    cells: tuple[tuple[int, int], ...] | None = None,
) -> Witness:
    """A move and a place in the domain, in the user's own points."""
    return Witness(
        sample=points_at(domain, move.sample),
        neighbor=points_at(domain, move.neighbor),
        index=move.index,
        larger=move.larger,
        point=None if z is None else domain[z],
        point_index=z,
        event=event,
        cells=cells,
    )


def witness_fields(witness: Witness) -> dict[str, Any]:
    """The fields in use."""
    used = {name: value is not None for name, value in vars(witness).items()}
    used["point"] = used.pop("point_index")
    return {name: getattr(witness, name) for name in used if used[name]}


def encode_witness(witness: Witness) -> dict[str, Any]:
    data = {name: encode_item(value) for name, value in witness_fields(witness).items()}
    if "point" in data:  # It comes last.
        data["point"] = data.pop("point")
    if witness.distribution is not None:
        data["distribution"] = [rational_text(p) for p in witness.distribution]
    return data
