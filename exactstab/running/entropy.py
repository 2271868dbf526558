"""Noticing when a callback takes randomness from the operating system, directly or as the seed of a generator.

The functions that hand it out are wrapped while any thread watches. They answer as before.
"""

from __future__ import annotations

import inspect
import os
import random
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from numpy.random import MT19937, SeedSequence, mtrand

from exactstab.errors import is_ours
from exactstab.running.reach import is_users

_CARRIERS = ("random.", "secrets.", "uuid.", f"{__name__}.")
_HARMLESS = (
    *("tempfile.", "multiprocessing.", "joblib.", "loky.", "dask.", "distributed.", "exactstab.parallel."),
    "numpy.random._pickle.",
)
"""These name their files and tasks with it. NumPy's copy of a generator starts unseeded, and is then overwritten."""
_MOST_UNSEEDED = 1_000


class Entropy:
    """Where the watched code took entropy."""

    def __init__(self) -> None:
        self._taken: str | None = None
        self._unseeded: dict[int, tuple[Any, str]] = {}
        """Generators that began with entropy, by id. That does no harm to one that is then given a seed."""

    def take(self, generator: Any = None) -> None:
        if self._taken is not None or (place := _place()) is None:
            return
        if generator is None:
            self._taken = place
            return
        self._unseeded[id(generator)] = generator, place
        if len(self._unseeded) % _MOST_UNSEEDED == 0:
            self._unseeded = {key: pair for key, pair in self._unseeded.items() if not _has_seed(pair[0])}
            if len(self._unseeded) == _MOST_UNSEEDED:
                self._taken = self.place()

    def seeded(self, generator: Any) -> None:
        self._unseeded.pop(id(generator), None)

    def place(self) -> str | None:
        unseeded = (place for generator, place in self._unseeded.values() if not _has_seed(generator))
        return self._taken or next(unseeded, None)


def _has_seed(generator: Any) -> bool:
    """`RandomState.seed` drops the sequence that its bit generator began with."""
    return isinstance(generator, MT19937) and generator.seed_seq is None


def _place() -> str | None:
    """The line that asks, the user's if there is one. None if it is harmless, or a module is being imported."""
    frames: list[tuple[bool, str]] = []
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        module, code = f"{frame.f_globals.get('__name__')}.", frame.f_code
        if not frames and module.startswith(_CARRIERS):
            continue
        if module.startswith("importlib.") or (not frames and module.startswith(_HARMLESS)):
            return None
        if module.startswith("exactstab.running.") or (frames and is_ours(code.co_filename)):
            break
        frames.append((not is_users(code.co_filename), f"{code.co_name} ({code.co_filename}, line {line})"))
    return min(frames, key=lambda pair: pair[0])[1] if frames else "A callback"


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
    if entropy := _CURRENT.get():
        (entropy.take if a is None else entropy.seeded)(self)
    _SEED(self, a, version)


def _setstate(self: random.Random, state: Any) -> None:
    if entropy := _CURRENT.get():
        entropy.seeded(self)
    _SETSTATE(self, state)


class _StandIn(type):
    """Stands for MT19937 inside `RandomState`, which makes an unseeded one even when it is given a seed."""

    def __call__(cls) -> MT19937:
        generator = MT19937(SeedSequence(int.from_bytes(_SOURCES["urandom"](16))))
        if entropy := _CURRENT.get():
            entropy.take(generator)
        return generator

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, MT19937)


_WRAPPERS = [
    *((os, name, _NOTED[id(source)]) for name, source in _SOURCES.items()),
    (random, "_urandom", _NOTED[id(os.urandom)]),  # Behind SystemRandom, `secrets` and NumPy's seeds.
    (random.Random, "seed", _seed),
    (random.Random, "setstate", _setstate),
    (mtrand, "_MT19937", _StandIn("MT19937", (), {})),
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
