"""The forms of a learner. The form limits what the learner can see, which is what makes a shortcut a theorem."""

from __future__ import annotations

import copy
import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

from exactstab.errors import BadValue, InputError, running_callbacks
from exactstab.exact.floats import Floats, floats_as
from exactstab.exact.reals import ratio
from exactstab.limits import FIXED_LIMITS
from exactstab.messages import brief
from exactstab.model.branches import branches
from exactstab.model.continuous import Continuous, as_output
from exactstab.model.copies import snapshot
from exactstab.model.datasets import points_at
from exactstab.model.declared import as_declared, expects_random_state
from exactstab.model.law import Law, as_law, from_pairs, parts_of
from exactstab.model.noise.answers import only_output
from exactstab.model.rng import Rng


def takes_rng(function: Callable[..., Any], role: str, arguments: Sequence[str]) -> bool:
    """Whether the callback has a parameter named `rng`. One that cannot take its arguments is refused now."""
    if not callable(function):
        raise InputError(f"The {role} is {brief(function)}. Give a function of ({', '.join(arguments)}).")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Built-in functions such as `max` have no signature.
        return False
    random = "rng" in signature.parameters
    try:
        signature.bind(*arguments, **({"rng": None} if random else {}))
    except TypeError as error:
        raise InputError(
            f"The {role} {name_of(function, role)}{signature} cannot be called with ({', '.join(arguments)}): {error}. "
            "Give other parameters a default; one for randomness comes last and is named rng."
        ) from None
    if random and expects_random_state(function):
        raise InputError(
            f"The {role} {name_of(function, role)} expects NumPy's legacy generator, whose randint(a, b) leaves out b, "
            "where that of rng includes it. Declare `rng: np.random.Generator`, and write rng.integers(a, b)."
        )
    return random


def can_take(function: Callable[..., Any], count: int) -> bool:
    """Whether it can be called with so many arguments. One with no signature is taken at its word."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def name_of(function: object, default: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else default


def law_of_branches(callback: Callable[[Rng], Any]) -> Law[Any] | Continuous:
    """The law of a callback that takes `rng`, and gives a value or a law on each branch."""
    pairs, continuous, floats = [], [], False
    for answer, top, bottom, met in branches(callback, FIXED_LIMITS):
        if isinstance(answer := as_output(answer), Continuous):
            answer.floats |= met  # type: ignore[misc]
            continuous.append(answer)
            continue
        outcomes, weights, inner = parts_of(as_law(answer))
        floats |= met or inner
        pairs += [(x, ratio(top * w, bottom * sum(weights))) for x, w in zip(outcomes, weights, strict=True)]
    return only_output(continuous, others=bool(pairs)) if continuous else from_pairs(pairs, floats)


class Learner:
    """A learner that sees the ordered sample. The other forms are subclasses."""

    form: ClassVar[str] = "ordered"
    order_invariant: ClassVar[bool] = False
    floats: Floats | None = None
    """The setting of its problem, for a call that is made by hand."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = as_declared(function)
        self.random = takes_rng(function, "learner", ["counts" if self.order_invariant else "sample"])
        self.name = name_of(function, "learn")
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """A learner that needs `rng`, and is given none, gives its law. A callback would mistake that for a draw."""
        with floats_as(None if running_callbacks() else self.floats):
            if self.random and len(arguments) + len(options) == 1 and "rng" not in options:
                rng = inspect.signature(self.function).parameters["rng"]
                if rng.default is rng.empty:
                    if running_callbacks():
                        raise BadValue(f"no rng to the learner {self.name}", f"Pass it on: {self.name}(..., rng=rng).")
                    return law_of_branches(lambda r: self.function(*snapshot(arguments), **snapshot(options), rng=r))
            return self.function(*arguments, **options)

    def with_floats(self, floats: Floats) -> Self:
        if (floats == "approx") == (self.floats == "approx"):
            return self
        other = copy.copy(self)
        other.floats = floats
        return other

    @staticmethod
    def view(domain: Sequence[Hashable], indices: Iterable[int]) -> Any:
        """What `function` is given for the dataset with these places in the domain."""
        return points_at(domain, tuple(indices))


def _require_counts(arguments: Sequence[Any], callee: str) -> None:
    """A wrapper hides the form, and then counts[1] would silently read the second point of a tuple."""
    if arguments and not isinstance(arguments[0], Mapping):
        raise BadValue(
            f"{brief(arguments[0])} to the on_counts {callee}, which takes a Counter",
            "Apply es.on_counts last, outside any decorator, lambda or functools.partial.",
        )


class OnCounts(Learner):
    form = "counts"
    order_invariant = True

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        _require_counts(arguments, f"learner {self.name}")
        return super().__call__(*arguments, **options)

    @staticmethod
    def view(domain: Sequence[Hashable], indices: Iterable[int]) -> Counter[Any]:
        return Counter({domain[i]: count for i, count in sorted(Counter(indices).items())})


class OnCountPairs:
    """A function of the counts of two neighbours, for the `max` of a view."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = self.__wrapped__ = function
        self.__name__ = name_of(function, "")

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        _require_counts(arguments, f"function {self.__name__}".rstrip())
        return self.function(*arguments, **options)


def on_counts(function: Callable[..., Any]) -> OnCounts | OnCountPairs:
    """Mark a learner that sees only how often each point occurs.

    It is given a fresh `Counter` of the points present, in domain order. The cost falls from m**n datasets to
    C(n + m - 1, n). It also marks a function of neighbours, and the f of a view's `E(f)` or `max(f)`. Apply it last,
    outside any other decorator or `functools.partial`.

    >>> @on_counts
    ... def mode(counts):
    ...     return max(counts, key=counts.get)
    """
    if isinstance(function, OnCounts | OnCountPairs):
        return function
    of_pairs = callable(function) and can_take(function, 2) and not can_take(function, 1)
    return (
        OnCountPairs(function)
        if of_pairs and "rng" not in inspect.signature(function).parameters
        else OnCounts(function)
    )
