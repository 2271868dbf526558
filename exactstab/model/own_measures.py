"""A measure that a user defines."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from exactstab.errors import InputError
from exactstab.expressions.syntax import is_reserved
from exactstab.messages import brief
from exactstab.model.learners import can_take, name_of


class OwnMeasure:
    """Calling it calls the function, so that one measure can build on another."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.name = function, name_of(function, "")
        if not callable(function) or not self.name:
            raise InputError(f"The measure {brief(function)} has no name. Write it as a function, with def.")
        if is_reserved(self.name):
            raise InputError(f"{self.name} is a name of exactstab's own language. Give your measure another name.")
        if not can_take(function, 1):
            raise InputError(
                f"The measure {self.name}{inspect.signature(function)} cannot be called with one argument, the view of "
                f"the learner. Write def {self.name}(a), and give other parameters a default."
            )
        self.__doc__ = function.__doc__
        first = inspect.cleandoc(function.__doc__ or "").split("\n\n")[0]
        self.convention = " ".join(first.split()).removesuffix(".") or "a measure of your own, with no docstring"

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)

    def __repr__(self) -> str:
        return f"<measure {self.name}>"


def measure(function: Callable[..., Any]) -> OwnMeasure:
    """Mark a measure of your own: a function from a `View` of the learner to an exact number.

    Under `define=` or `--define`, its name works wherever a measure's does. The first paragraph of its docstring is the
    convention that results state. If a later release adds a measure of the same name, yours wins.

    It must depend on its argument alone, and give a rational, a `Real` or `math.inf`, or raise `Undefined`. It has a
    witness if its value equals that of an outermost call of `max`. `E` and `max` go through all ordered datasets,
    within --max-steps. If the learner cannot see the order, wrap their f in `on_counts` to reach further. To verify the
    measure, give the target too, unless the points and hypotheses are Python's numbers, texts, None or tuples of these.

    >>> from exactstab import analyze
    >>> @measure
    ... def risk_stability(a):
    ...     return a.max(lambda S, T: a.risk_of(S) - a.risk_of(T))
    >>> analyze("sample_mean", n=2, define=risk_stability).measure("risk_stability <= gamma")
    True
    """
    return function if isinstance(function, OwnMeasure) else OwnMeasure(function)
