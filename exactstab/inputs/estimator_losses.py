"""The losses that `from_sklearn` knows by name, of predictions and of probabilities."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactstab.exact.reals import Number, log

Score = Callable[[Any, Any], Any]

_EPSILON = Fraction(1, 2**52)
CLIP_RULE = "The log loss clips probabilities to [2^-52, 1 - 2^-52], as scikit-learn's log_loss does."


def log_loss(chances: Mapping[Any, Fraction], label: Any) -> Number:
    return -log(min(max(chances[label], _EPSILON), 1 - _EPSILON))


def brier(chances: Mapping[Any, Fraction], label: Any) -> Fraction:
    """As scikit-learn's brier_score_loss: summed over the classes, but for the second alone where there are two."""
    classes = list(chances)[1:] if len(chances) == 2 else chances
    return sum(((chances[c] - (c == label)) ** 2 for c in classes), Fraction(0))


OF_PROBABILITIES: dict[str, Score] = {"log": log_loss, "log_loss": log_loss, "brier": brier}


def by_class(score: Score, classes: Sequence[Any]) -> Score:
    """`score` takes a mapping from classes to exact probabilities, and the result takes a row of predict_proba."""

    def scored(row: Sequence[float], label: Any) -> Any:
        return score(dict(zip(classes, map(Fraction, row), strict=True)), label)

    return scored
