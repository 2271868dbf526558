"""The type of a comparison of noise. For real noise it is Python's bool or NumPy's; a lazy value cannot tell."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass
class Truths:
    kind: Callable[[Any], Any]
    used: bool = False


_GIVEN: ContextVar[Truths | None] = ContextVar("truths", default=None)


@contextmanager
def comparisons_giving(kind: Callable[[Any], Any]) -> Iterator[Truths]:
    token = _GIVEN.set(truths := Truths(kind))
    try:
        yield truths
    finally:
        _GIVEN.reset(token)


def as_truth(answer: Any) -> Any:
    if (truths := _GIVEN.get()) is None:
        return answer
    truths.used = True
    return truths.kind(answer)
