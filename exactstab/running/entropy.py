"""Noticing when a callback takes randomness from the operating system, directly or as the seed of a generator.

The functions that hand it out are wrapped while any thread watches. They answer as before.
"""

from __future__ import annotations

import inspect
import os
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from itertools import takewhile
from types import FrameType
from typing import Any, NamedTuple

from numpy.random import MT19937, PCG64, mtrand

from exactstab.errors import is_ours
from exactstab.running.generators import state_of
from exactstab.running.reach import is_users

_CARRIERS = ("random.", "secrets.", "uuid.", f"{__name__}.")
_HARMLESS = ("tempfile.", "multiprocessing.", "loky.", "joblib.", "distributed.", "numpy.random._pickle.")
"""These make names and keys with it. NumPy's copy of a generator starts unseeded, and is then overwritten."""
_OVERWRITING = frozenset({"jumped", "set_state"})
"""The methods of NumPy that overwrite a new generator where it cannot be seen."""
_MOST_UNSEEDED = 200


class _Unseeded(NamedTuple):
    generator: Any
    place: str
    state: object
    """Its first state, if a library made it. Libraries make generators in case they need them."""

    def counts(self) -> bool:
        # RandomState.seed drops the sequence that its bit generator began with.
        return getattr(self.generator, "seed_seq", True) is not None and state_of(self.generator) != self.state


class Entropy:
    """Where the watched code took entropy."""

    def __init__(self) -> None:
        self._taken: str | None = None
        self._unseeded: dict[int, _Unseeded] = {}
        """Generators that began with entropy, by id. That does no harm to one that is then given a seed."""

    def take(self, generator: Any = None) -> None:
        if self._taken is not None or not (callers := _callers()):
            return
        frame, line = next((pair for pair in callers if is_users(pair[0].f_code.co_filename)), callers[0])
        place = f"{frame.f_code.co_name} ({frame.f_code.co_filename}, line {line})"
        if generator is None:
            self._taken = place
            return
        direct = is_users(callers[0][0].f_code.co_filename)
        self._unseeded[id(generator)] = _Unseeded(generator, place, None if direct else state_of(generator))
        if len(self._unseeded) > _MOST_UNSEEDED and (oldest := self._unseeded.pop(next(iter(self._unseeded)))).counts():
            self._taken = oldest.place

    def seeded(self, generator: Any) -> None:
        self._unseeded.pop(id(generator), None)

    def place(self) -> str | None:
        return self._taken or next((made.place for made in self._unseeded.values() if made.counts()), None)


def _module(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."


def _callers() -> list[tuple[FrameType, int]]:
    """The lines that ask, from the innermost out to the callback. None if it is harmless, as an import is."""
    stack = list(traceback.walk_stack(inspect.currentframe()))
    inner = next(place for place, (frame, _) in enumerate(stack) if not _module(frame).startswith(_CARRIERS))
    asker, code = stack[inner][0], stack[inner][0].f_code
    callers = [stack[inner], *takewhile(lambda pair: not is_ours(pair[0].f_code.co_filename), stack[inner + 1 :])]
    harmless = (
        _module(asker).startswith(_HARMLESS)
        or not _OVERWRITING.isdisjoint(code.co_names)
        or (_module(stack[inner - 1][0]) == "uuid." and not is_users(code.co_filename))  # A library's name for a thing.
        or any(_module(frame).startswith("importlib.") for frame, _ in callers)
    )
    return [] if harmless else callers


_CURRENT: ContextVar[Entropy | None] = ContextVar("entropy", default=None)


def _noting(source: Callable[..., bytes]) -> Callable[..., bytes]:
    @wraps(source)
    def noted(*arguments: Any, **options: Any) -> bytes:
        if entropy := _CURRENT.get():
            entropy.take()
        return source(*arguments, **options)

    return noted


_SOURCES = {name: getattr(os, name) for name in ("urandom", "getrandom") if hasattr(os, name)}
_NOTED = {id(source): _noting(source) for source in _SOURCES.values()}
_SEED, _SETSTATE = random.Random.seed, random.Random.setstate


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    _SEED(self, a, version)
    if entropy := _CURRENT.get():
        (entropy.take if a is None else entropy.seeded)(self)


def _setstate(self: random.Random, state: Any) -> None:
    if entropy := _CURRENT.get():
        entropy.seeded(self)
    _SETSTATE(self, state)


class _StandIn(type):
    """Stands for a bit generator's class inside NumPy. `RandomState` makes an unseeded one even when given a seed."""

    real: Any

    def __call__(cls, seed: Any = None) -> Any:
        generator = cls.real(int.from_bytes(_SOURCES["urandom"](16)) if seed is None else seed)
        if seed is None and (entropy := _CURRENT.get()):
            entropy.take(generator)
        return generator

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.real)


_WRAPPERS = [
    *((os, name, _NOTED[id(source)]) for name, source in _SOURCES.items()),
    (random, "_urandom", _NOTED[id(os.urandom)]),  # Behind SystemRandom, `secrets` and NumPy's seeds.
    (random.Random, "seed", _seed),
    (random.Random, "setstate", _setstate),
    (mtrand, "_MT19937", _StandIn("MT19937", (), {"real": MT19937})),
    (sys.modules["numpy.random._generator"], "PCG64", _StandIn("PCG64", (), {"real": PCG64})),
]
_LOCK, _UNDO, _WATCHERS = threading.Lock(), ExitStack(), list[Entropy]()


@contextmanager
def noting_entropy(places: Iterable[tuple[dict[str, Any], str]]) -> Iterator[Entropy]:
    """`places` are globals that may hold a source under a name of their own, as after `from os import urandom`."""
    entropy = Entropy()
    with _LOCK:
        for owner, name, wrapper in () if _WATCHERS else _WRAPPERS:
            _UNDO.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, wrapper)
        for scope, name in places:
            if (source := scope.get(name)) is not None and id(source) in _NOTED:
                _UNDO.callback(scope.__setitem__, name, source)
                scope[name] = _NOTED[id(source)]
        _WATCHERS.append(entropy)
    token = _CURRENT.set(entropy)
    try:
        yield entropy
    finally:
        _CURRENT.reset(token)
        with _LOCK:
            _WATCHERS.remove(entropy)
            if not _WATCHERS:
                _UNDO.close()
