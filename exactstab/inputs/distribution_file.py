"""A distribution from a file with the columns `point` and `probability`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactstab.errors import InputError
from exactstab.exact.floats import floats_as, rescaling_hint, sums_to_one
from exactstab.exact.rationals import rational_text
from exactstab.files import PathLike
from exactstab.inputs.table_cells import Row, has_long_decimals
from exactstab.inputs.table_layouts import distribution_rows
from exactstab.inputs.table_names import Names
from exactstab.messages import brief, shorten
from exactstab.model.problem import Problem


def with_distribution_file(problem: Problem, path: PathLike) -> Problem:
    """The same problem under the file's distribution. A point with no row has probability 0."""
    rows = distribution_rows(path)
    with floats_as(problem.floats):
        other = problem.with_distribution(_chances(rows, problem.domain))
    if has_long_decimals(rows, ["probability"]):
        other.long_decimals = True
    return other


def _chances(rows: list[Row], domain: Sequence[Any]) -> dict[Any, Fraction]:
    names, chances = Names(domain), dict[Any, Fraction]()
    for row in rows:
        point, chance = names.find(row.cells["point"], row), row.probability()
        if point in chances:
            raise row.error(f"the point {brief(point)} has a row already. Give each point once.")
        if not isinstance(chance, int | Fraction):
            raise row.error(f"the probability {row.cells['probability']} is not rational. Write one such as 1/3.")
        chances[point] = Fraction(chance)
    if not sums_to_one(mass := sum(chances.values())):
        raise InputError(
            f"The probabilities in {rows[0].path} sum to {shorten(rational_text(mass))}, not 1. "
            f"Add any missing row, and write a rounded one such as 0.333 exactly, as 1/3.{rescaling_hint(mass)}"
        )
    return chances
