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

Coordinates = tuple[Number, ...] | str
"""Those of an output, or else a part of it that is no number, as text."""

NO_LOSS = (
    "The problem has no loss. Give Problem(loss=f), where f(h, z) is a number, or ask for a measure of the law, "
    "such as beta or epsilon."
)
_NOISE_IN_A_LOSS = "Do not leave the noise out: the loss sees it, even where it moves both outputs alike."
_NOISE_IN_A_DISTANCE = (
    "Or leave it out, if it is added at the end and its scale does not depend on the data: then it moves both "
    "outputs alike, and changes no distance."
)


def require_defined(
    name: str, hypotheses: Iterable[object], *, closed_form: bool, blind: bool, seeded: bool = False
) -> None:
    """Raise `Undefined`, with the reason, if the measure has no meaning for these hypotheses.

    It is `blind` if it must know which hypotheses are equal, and they do not compare by value. It is `seeded` if
    it runs two datasets on one seed, and then it compares no hypotheses.
    """
    hints = {h.cut_hint if isinstance(h, Continuous) else "" for h in hypotheses}
    hint = max(hints, key=len, default="")
    if hint and seeded:
        raise Undefined(
            f"The output is continuous, and {name} follows finitely many seeds. To measure a learner with finite "
            "noise, draw it from a list, as in scale * rng.choice([-1, 1]). "
            + (_NOISE_IN_A_LOSS if name == "shared_gamma" else _NOISE_IN_A_DISTANCE)
        )
    if hint and "" in hints:
        raise Undefined(f"The learner's output is continuous on some datasets only. {hint}")
    if hint and not closed_form:
        raise Undefined(f"The output is continuous, and {name} has no closed form for it. {hint}")
    if blind and not seeded:
        raise Undefined(
            "The hypotheses do not compare by value, so it is not known which are equal. That is so of functions, of "
            "objects with no __eq__, and of reals that take more than roots and exponentials of rationals. "
            "Give Problem(identify=f), where f(h) is a key such as the tuple of predictions."
        )


def fails_on_fewer(reason: object) -> Undefined:
    return Undefined(f"The learner fails on n - 1 points, so remove-one measures do not exist: {reason}")


def as_vectors(hypotheses: Iterable[Any], *, deterministic: bool, identified: bool) -> list[tuple[Number, ...]]:
    """The coordinates of each hypothesis, for `argument_stability`. A float counts at its binary value."""
    if not deterministic:
        raise Undefined("argument_stability is for deterministic learners, and this one is randomized.")
    if identified:
        raise Undefined("argument_stability needs the outputs themselves, and `identify` replaces them by keys.")
    return of_one_length("argument_stability", map(vector_of, hypotheses))


def vector_of(h: Any) -> Coordinates:
    try:
        return tuple(_coordinates(h))
    except _NoNumber as error:
        return brief(error.args[0])


def of_one_length(name: str, found: Iterable[Coordinates]) -> list[tuple[Number, ...]]:
    vectors = []
    for vector in found:
        if isinstance(vector, str):
            raise Undefined(
                f"{name} needs finite numbers or vectors of them, and an output holds {vector}. Return the numbers in "
                "a tuple, a list or an array, and let the loss read that. A NamedTuple can stand for a dict or a "
                "dataclass, and the tuple of its predictions for a function."
            )
        vectors.append(vector)
    if len(set(map(len, vectors))) > 1:
        raise Undefined(f"{name} needs outputs of one dimension, and these differ in length.")
    return vectors


class _NoNumber(Exception):
    pass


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
    raise _NoNumber(h)
