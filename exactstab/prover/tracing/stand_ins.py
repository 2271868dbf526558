"""What the interpreter holds in place of the user's objects. A stand-in refuses all that it does not model."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Signature, signature
from typing import Any, NoReturn

from exactstab.prover.question import Unproved

PLAIN_ADVICE = "Write it with functions, int, Fraction, tuples, lists and dicts"
_ANY_CALL = signature(lambda *arguments, **options: None)


class StandIn:
    """Stands for one of the user's values. Python answers these questions of any object, and would answer wrongly."""

    described = "this value"
    kind: type | None = None
    """The real value's type, if the user's code may ask for it."""
    methods: tuple[str, ...] = ()
    """Those that the user's code may call. Each does what the real value's method does."""

    def refuse(self, *_: object) -> NoReturn:
        raise Unproved(f"this use of {self.described} is not followed. {PLAIN_ADVICE}")

    def __hash__(self) -> int:
        self.refuse()

    def __eq__(self, other: object) -> bool:
        self.refuse()

    def __bool__(self) -> bool:
        self.refuse()

    def __iter__(self) -> Any:
        self.refuse()

    def attribute(self, name: str) -> Any:
        if name not in self.methods:
            advice = f"Use .{', .'.join(self.methods)}" if self.methods else PLAIN_ADVICE
            raise Unproved(f".{name} of {self.described} is not followed. {advice}")
        return Routine(getattr(self, name))


class Routine(StandIn):
    """Something of ours that the user's code may call."""

    described = "a function"

    def __init__(self, function: Callable[..., Any], signature: Signature = _ANY_CALL) -> None:
        self._function, self.__signature__ = function, signature

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._function(*arguments, **options)

    def __bool__(self) -> bool:
        return True


class Singleton(StandIn):
    """The one stand-in for a module, a class or a listed function, so that `is` and `==` mean the same of both."""

    def __init__(self, real: Any, model: Callable[..., Any] | None = None) -> None:
        self.real, self._model, self.described = real, model, real.__name__

    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def __signature__(self) -> Signature | None:
        """By this, a step such as `operator.add` is given t or not."""
        try:
            return signature(self.real)
        except (TypeError, ValueError):
            return None

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if self._model is None:
            raise Unproved(f"a call of {self.described} is not followed. {PLAIN_ADVICE}")
        return self._model(*arguments, **options)

    def __or__(self, other: Any) -> Alternatives:
        return Alternatives(self, other)

    __ror__ = __or__


class Alternatives(StandIn):
    """`int | None`, for `isinstance`."""

    described = "a union of types"

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __or__(self, other: Any) -> Alternatives:
        return Alternatives(*self.parts, other)

    __ror__ = __or__
