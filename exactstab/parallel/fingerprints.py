"""A hash of the user's code and data that is the same in every process, which a pickle's is not.

A later release gives the same hash on the same Python, unless a callback holds an `Analysis` or `analyze`.
"""

from __future__ import annotations

import hashlib
import types
from collections import ChainMap
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from typing import Any

from exactstab.parallel.format1 import hashed_code, hashed_name, hashed_path
from exactstab.parallel.modules import own_modules

_DEEPEST = 60
_CLASS_NOISE = ("__module__", "__dict__", "__weakref__", "__doc__", "_abc_impl", "__slotnames__", "__firstlineno__")


def fingerprint(*items: Any) -> str:
    """Functions count with their code, defaults, attributes, closures and the globals and own modules that they name.

    Other installed code counts by name alone.

    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: x + 2)
    True
    """
    return _Hasher().digest(items, 0).hex()


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


class _Hasher:
    def __init__(self) -> None:
        self.own = own_modules()
        self.known: dict[int, tuple[Any, bytes]] = {}
        """By id. The item is held so that its id is not used again."""

    def digest(self, item: Any, depth: int) -> bytes:
        if isinstance(item, bytes | bytearray):
            return hashlib.sha256(b"bytes" + item).digest()
        if item is None or type(item) in (bool, int, float, complex, str):
            return hashlib.sha256((hex(item) if type(item) is int else ascii(item)).encode()).digest()
        if id(item) not in self.known:
            self.known[id(item)] = item, b"cycle"
            parts = [self.digest(part, depth + 1) for part in (self._parts(item) if depth < _DEEPEST else ())]
            joined = b"".join(sorted(parts) if isinstance(item, set | frozenset) else parts)
            self.known[id(item)] = item, hashlib.sha256(hashed_name(type(item)).encode() + joined).digest()
        return self.known[id(item)][1]

    def _parts(self, item: Any) -> list[Any]:
        if type(item) in (tuple, list, set, frozenset):
            return list(item)
        if type(item) in (dict, types.MappingProxyType):
            return [part for pair in item.items() for part in pair]
        if isinstance(item, types.CodeType):
            return [item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_exceptiontable]
        if isinstance(item, types.FunctionType):
            return self._function(item)
        if isinstance(item, types.ModuleType):
            members = [pair for pair in vars(item).items() if not pair[0].startswith("__")]
            return members if item.__name__ in self.own else [item.__name__]
        if isinstance(item, type):
            if item.__module__ not in self.own:
                return hashed_path(item)
            return [item.__qualname__, item.__bases__, *(p for p in vars(item).items() if p[0] not in _CLASS_NOISE)]
        return self._object(item)

    def _function(self, function: types.FunctionType) -> list[Any]:
        parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # An empty cell.
                parts.append(cell.cell_contents)
        parts += vars(function).items()
        if function.__module__ in self.own or function.__module__ is None:
            scope = ChainMap(function.__globals__, self.own)  # It may import a module itself.
            return [*parts, *map(scope.get, _names(function.__code__))]
        return [*hashed_path(function), *parts[1:], hashed_code(function)]

    def _object(self, item: Any) -> list[Any]:
        """What a pickle would hold of it. Of an object that has no pickle, only the type counts."""
        if isinstance(item, property):
            return [item.fget]
        with suppress(Exception):
            if isinstance(item, staticmethod | classmethod) or hasattr(type(item), "cache_parameters"):
                return [item.__wrapped__]
            if isinstance(item, types.MethodType):
                return [item.__func__, item.__self__]
            if isinstance(item, set | frozenset | KeysView | ValuesView | ItemsView):
                return list(item)
            reduced = item.__reduce_ex__(4)
            return [type(item), *(list(part) if isinstance(part, Iterator) else part for part in reduced)]
        return [type(item)]
