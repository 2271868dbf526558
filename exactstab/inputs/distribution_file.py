"""A distribution from a file with the columns `point` and `probability`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactstab.errors import InputError
from exactstab.exact.rationals import rational_text
from exactstab.files import PathLike
from exactstab.inputs.table_layouts import distribution_rows
from exactstab.inputs.table_names import Names
from exactstab.messages import brief, shorten


def read_distribution(path: PathLike, domain: Sequence[Any]) -> dict[Any, Fraction]:
    """A point with no row has probability 0."""
    names, chances = Names(domain), dict[Any, Fraction]()
    for row in distribution_rows(path):
        point, chance = names.find(row.cells["point"], row), row.probability()
        if point in chances:
            raise row.error(f"the point {brief(point)} has a row already. Give each point once.")
        if not isinstance(chance, int | Fraction):
            raise row.error(f"the probability {row.cells['probability']} is not rational. Write one such as 1/3.")
        chances[point] = Fraction(chance)
    if (mass := sum(chances.values())) != 1:
        raise InputError(
            f"The probabilities in {path} sum to {shorten(rational_text(mass))}, not 1. "
            "Add any missing row, and write a rounded one such as 0.333 exactly, as 1/3."
        )
    return chances
