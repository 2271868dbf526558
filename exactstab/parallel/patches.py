"""Noticing that an installed module is not the same in a worker, as when a problem file has set one of its attributes.

The driver describes the attributes that the work may depend on, and the worker compares its own. The standard library
holds much that differs between honest processes, so there only the user's own code counts, and what that code names.
Elsewhere, functions, classes and plain data count up to three names below a module that the user's files name.
"""

from __future__ import annotations

import dis
import linecache
import numbers
import os
import re
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import islice
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from exactstab.messages import safe_repr, shorten

_DEEPEST = 3
"""As in library.config.values["tie"]."""
_MOST_ITEMS = 1000
_ABSENT = object()
_WORD = re.compile(r"\w+")


class Attribute(NamedTuple):
    path: tuple[Any, ...]
    """The name of a module, then the keys that lead from it."""
    text: str
    required: bool
    """Whether a worker must have it. Libraries add others as they are used."""


def _members(item: Any) -> Any:
    """The attributes of a module, a class or an object, or the items of a dict. Looking runs none of its code."""
    if type(item) is dict or item is os.environ:
        return item
    slots = (vars(kind).get("__dict__") for kind in type(item).__mro__)
    slot = next((x for x in slots if isinstance(x, GetSetDescriptorType | MemberDescriptorType)), None)
    return {} if slot is None else slot.__get__(item)


def _home(item: Any) -> str:
    """The module that defines it. A wrapper may have copied `__module__`, but not its globals."""
    if type(item) in (staticmethod, classmethod):
        return _home(item.__func__)
    if type(item) is property:
        return _home(item.fget)
    if type(item) is FunctionType:
        return str(item.__globals__.get("__name__"))
    if issubclass(type(item), ModuleType):
        return str(_members(item).get("__name__"))
    return str((item if issubclass(type(item), type) or type(item) is type(len) else type(item)).__module__)


def _data(item: Any, depth: int = 0) -> str | None:
    """Plain data as text. A path is none, as machines keep their files in different places."""
    kind = type(item)
    if kind is str and os.path.isabs(item):
        return None
    if item is None or issubclass(kind, numbers.Number | str | bytes | Enum):
        return safe_repr(item, sys.maxsize)
    if kind is getattr(sys.modules.get("numpy"), "ndarray", None) and item.size <= _MOST_ITEMS:
        return _data(item.tolist(), depth)
    if kind in (tuple, list, set, frozenset) and len(item) <= _MOST_ITEMS and depth < _DEEPEST:
        parts = [text for part in item if (text := _data(part, depth + 1)) is not None]
        if len(parts) == len(item):
            return f"[{', '.join(parts if kind in (tuple, list) else sorted(parts))}]"
    return None


def _code(item: Any) -> str | None:
    """A function or a class, by its name."""
    if type(item) in (staticmethod, classmethod, property):
        return _code(item.fget if type(item) is property else item.__func__)
    if type(item) is FunctionType:
        return f"{_home(item)}.{item.__code__.co_qualname}"
    if issubclass(type(item), type) or type(item) is type(len):
        return f"{_home(item)}.{item.__qualname__}"
    if type(item) is getattr(sys.modules.get("numpy"), "ufunc", None):
        return f"numpy.{item.__name__}"
    return f"a {type(item).__name__}" if callable(item) else None


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_ours(module: str) -> bool:
    return _package(module) == "exactstab"


class Dependencies:
    """The installed modules that some work may use, gathered from the objects that go into its pickle."""

    def __init__(self, own: Mapping[str, ModuleType]) -> None:
        self._own, self._modules, self._scopes, self._files = own, {"builtins"}, set[int](), set[str]()
        self._names, self._globals = set[str](), set[str]()
        """What the user's functions name: anything, and global variables alone."""

    def note(self, item: Any) -> None:
        if (home := _home(item)) not in self._own:
            self._modules.add(home)
        elif type(item) is FunctionType:
            self._note_code(item.__code__)
            self._note_scope(item.__globals__)

    def _note_scope(self, scope: dict[str, Any]) -> None:
        if id(scope) not in self._scopes:
            self._scopes.add(id(scope))
            self._files.add(str(scope.get("__file__")))
            homes = set(map(_home, scope.values()))
            self._modules.update(homes - self._own.keys())
            for name in homes & self._own.keys():
                self._note_scope(vars(self._own[name]))

    def _note_code(self, code: CodeType) -> None:
        self._files.add(code.co_filename)
        self._names.update(code.co_names, (x for x in code.co_consts if type(x) is str))
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME":  # The worker imports even a neighbouring module afresh.
                self._modules.add(step.argval)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                self._globals.add(step.argval)
        for inner in code.co_consts:
            if type(inner) is CodeType:
                self._note_code(inner)

    def _reached(self, words: set[str]) -> dict[str, ModuleType]:
        """The modules that were met, and those that a word of the user's files leads to from them."""
        reached, waiting = dict[str, ModuleType](), list(self._modules)
        for name in waiting:
            if name not in reached and not _is_ours(name) and (module := sys.modules.get(name)) is not None:
                reached[name], members = module, _members(module)
                homes = (_home(members[word]) for word in words.intersection(members))
                waiting += (home for home in homes if _package(home) == _package(name))
        return reached

    def attributes(self) -> list[Attribute]:
        words = {word for file in self._files for line in linecache.getlines(file) for word in _WORD.findall(line)}
        modules, found, seen = self._reached(words), list[Attribute](), set[int]()
        for key in sorted(self._names.intersection(os.environ)) if "os" in modules else ():
            if text := _data(os.environ[key]):
                found.append(Attribute(("os", "environ", key), text, True))
        for name in sorted(modules):
            # A private variable counts if the user's files name it, or a function that uses it, such as a setter.
            called = [
                item for key, item in _members(modules[name]).items() if key in words and type(item) is FunctionType
            ]
            found += self._walk((name,), modules[name], seen, words.union(*(f.__code__.co_names for f in called)))
        return found

    def _walk(self, path: tuple[Any, ...], owner: Any, seen: set[int], private: set[str]) -> Iterator[Attribute]:
        homes = [path[0]] if type(owner) in (dict, SimpleNamespace) else [path[0], _home(owner)]  # As for a logger.
        standard = not sys.stdlib_module_names.isdisjoint(map(_package, homes))
        names = self._globals if path == ("builtins",) else self._names
        for key, item in list(islice(_members(owner).items(), None if len(path) == 1 else _MOST_ITEMS)):
            if type(key) not in (str, int) or issubclass(type(item), ModuleType) or _is_ours(home := _home(item)):
                continue
            if home == "pandas.core.accessor" and key not in self._names:  # Nothing uses an accessor but by its name.
                continue
            hidden = str(key).startswith("__" if key in private else "_")
            counts = key in names if standard else not hidden
            if home in self._own and (text := _code(item)):
                yield Attribute((*path, key), text, True)
            elif counts and (text := _data(item) or self._odd_code(key, item)):
                yield Attribute((*path, key), text, False)
            is_class = issubclass(type(item), type)
            inside = type(item) is not FunctionType and item is not os.environ and id(item) not in seen
            if inside and len(path) < _DEEPEST and (counts or (is_class and not hidden)):
                seen.add(id(item))
                yield from self._walk((*path, key), item, seen, private)

    def _odd_code(self, key: Any, item: Any) -> str | None:
        """Most functions stand under their own names, and need not be listed."""
        text = _code(item)
        return text if text and (key in self._names or not text.endswith(f".{key}")) else None


def first_difference(attributes: list[Attribute]) -> str | None:
    """A sentence on an attribute that is not as the driver has it. A module that is not loaded here played no part.

    While another thread watches for entropy, a function may stand wrapped in one of ours.
    """
    for (name, *keys), text, required in attributes:
        if (item := sys.modules.get(name)) is None:
            continue
        for key in keys:
            item = _members(item).get(key, _ABSENT)
        here = "absent" if item is _ABSENT else _data(item) or _code(item) or f"a {type(item).__name__}"
        if here != text and not _is_ours(_home(item)) and (required or item is not _ABSENT):
            place = ".".join(map(str, (name, *keys)))
            return f"{place} is {shorten(text, 80)} in this process, and {shorten(here, 80)} in a worker."
    return None
