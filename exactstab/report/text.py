"""Witnesses, and the values that a certificate states, as plain text."""

from __future__ import annotations

from typing import Any

from exactstab.display.text import (
    COLUMN,
    LONGEST_SAMPLE,
    Style,
    decimal_text,
    exact_text,
    interval_text,
    item_text,
    sample_text,
)
from exactstab.exact.rationals import rational_text
from exactstab.exact.reals import enclose
from exactstab.exact.values import Bounds
from exactstab.expressions import constant
from exactstab.model.witnesses import Witness

_LONGEST_EVENT = 8


def witness_text(witness: Witness, style: Style = COLUMN) -> str:
    parts = []
    if witness.sample is not None:
        parts.append(f"S = {sample_text(witness.sample, style)}")
    if witness.sample is not None and witness.neighbor is not None and witness.index is not None:
        if witness.larger is not None:
            parts.append(f"less its point at index {witness.index}")
        elif len(parts[0]) <= 60 and len(witness.sample) <= LONGEST_SAMPLE:
            parts.append(f"S' = {sample_text(witness.neighbor, style)}")
        else:
            old, new = (item_text(side[witness.index], style) for side in (witness.sample, witness.neighbor))
            parts.append(f"S' has {new} for {old} at index {witness.index}")
    elif witness.index is not None:
        parts.append(f"index {witness.index}")
    if witness.event is not None:
        more = len(witness.event) - style.room(_LONGEST_EVENT)
        listed = ", ".join(item_text(h, style) for h in witness.event[: style.room(_LONGEST_EVENT)])
        listed += f", and {more:,} more" if more > 0 else ""
        parts.append(f"h = {listed}" if witness.neighbor is None else f"h in {{{listed}}}")
    if witness.cells is not None:
        parts[-1] += f" on the cell{'s' * (len(witness.cells) > 1)} {' and '.join(map(str, witness.cells))}"
    if witness.point_index is not None:
        parts.append(f"z = {item_text(witness.point, style)}")
    if witness.distribution is not None:
        parts.append(f"P = ({', '.join(map(rational_text, witness.distribution))})")
    return ", ".join(parts)


def stated_text(stated: Any, approximate: bool = False) -> str:
    """What a value in JSON says, to follow the name of its measure."""
    if isinstance(stated, dict) and "law" in stated:
        return f"has the stated law on {len(stated['law']):,} values"
    if isinstance(stated, dict) and approximate:
        return f"= {decimal_text(Bounds(enclose(constant(stated['lo']))[0], enclose(constant(stated['hi']))[1]))}"
    if isinstance(stated, dict):
        return interval_text(enclose(constant(stated["lo"]))[0], enclose(constant(stated["hi"]))[1], 20)
    if stated is None or isinstance(stated, bool) or stated.endswith("inf"):
        return "has no value" if stated is None else f"is {str(stated).lower()}"
    return f"= {(decimal_text if approximate else exact_text)(constant(stated))}"
