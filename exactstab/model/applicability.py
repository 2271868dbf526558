"""Which measures exist for which kinds of output."""

from __future__ import annotations

import array
from collections.abc import Iterable
from typing import Any

from exactstab.errors import BadValue, Undefined
from exactstab.exact.reals import Number, Real, as_number
from exactstab.messages import brief
from exactstab.model.comparing import compares_as_number, compares_as_numpy, equality_owner
from exactstab.model.continuous import Continuous

NO_LOSS = (
    "The problem has no loss. Give Problem(loss=f), where f(h, z) is a number, or ask for a measure of the law, "
    "such as beta or epsilon."
)


def require_defined(name: str, hypotheses: Iterable[object], *, closed_form: bool, blind: bool) -> None:
    """Raise `Undefined`, with the reason, if the measure has no meaning for these hypotheses.

    It is `blind` if it must know which hypotheses are equal, and they do not compare by value.
    """
    hints = {h.cut_hint if isinstance(h, Continuous) else "" for h in hypotheses}
    hint = max(hints, key=len, default="")
    if hint and "" in hints:
        raise Undefined(f"The learner's output is continuous on some datasets only. {hint}")
    if hint and not closed_form:
        raise Undefined(f"The output is continuous, and {name} has no closed form for it. {hint}")
    if blind:
        raise Undefined(
            "The hypotheses are functions or objects that do not compare by value, so it is not known which are "
            "equal. Give Problem(identify=f), where f(h) is a key such as the tuple of predictions."
        )


def fails_on_fewer(reason: object) -> Undefined:
    return Undefined(f"The learner fails on n - 1 points, so remove-one measures do not exist: {reason}")


def as_vectors(hypotheses: Iterable[Any], *, deterministic: bool, identified: bool) -> list[tuple[Number, ...]]:
    """The coordinates of each hypothesis, for `argument_stability`. A float counts at its binary value."""
    if not deterministic:
        raise Undefined("argument_stability is for deterministic learners, and this one is randomized.")
    if identified:
        raise Undefined("argument_stability needs the outputs themselves, and `identify` replaces them by keys.")
    vectors = [tuple(_coordinates(h)) for h in hypotheses]
    if len(set(map(len, vectors))) > 1:
        raise Undefined("argument_stability needs outputs of one dimension, and these differ in length.")
    return vectors


def _coordinates(h: Any) -> Iterable[Number]:
    """A class with a `==` of its own has more to it, or less, than the numbers that it lists."""
    if type(h) is Real or compares_as_number(h):
        try:
            return [as_number(h, "a coordinate", binary=True)]
        except BadValue:
            pass
    elif equality_owner(h) in (tuple, list):
        return [x for part in h for x in _coordinates(part)]
    elif compares_as_numpy(h) or equality_owner(h) is array.array:
        return _coordinates(h.tolist())
    raise Undefined(f"argument_stability needs finite numbers or vectors of them, and an output holds {brief(h)}.")
