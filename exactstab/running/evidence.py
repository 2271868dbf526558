"""Hypotheses and laws as a certificate lists them."""

from __future__ import annotations

from typing import Any

from exactstab.codec import encode_item
from exactstab.exact.reals import formula, ratio
from exactstab.model.continuous import Independent, LocationScale
from exactstab.running.outputs import Outputs


def label(shown: Any) -> Any:
    if isinstance(shown, Independent):
        parts = [label(x) if isinstance(x, LocationScale) else formula(x) for x in shown.parts]
        return {"independent": [shown.shape, *parts]}
    if isinstance(shown, LocationScale):
        return {type(shown).__name__.lower(): [formula(shown.mean), formula(shown.scale)]}
    return encode_item(shown)


def list_outputs(outputs: Outputs) -> dict[str, Any]:
    """Every number is text in the expression language, so a real is stored exactly, as its formula."""
    laws, scored = [], outputs.problem.has_loss
    for law in outputs.laws:
        mass = sum(law.weights)
        laws.append([[h, formula(ratio(weight, mass))] for h, weight in zip(*law, strict=True)])
    return {
        "identified": outputs.problem.identify is not None,
        "hypotheses": [label(h.shown) for h in outputs.hypotheses],
        "losses": [[formula(h.loss(z)) for z in range(len(h.losses)) if scored] for h in outputs.hypotheses],
        "laws": laws,
    }
