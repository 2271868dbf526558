"""The kinds of part that a user's value is made of, as keys by value, keys by identity and copies all sort them."""

from __future__ import annotations

import types
from collections import Counter, OrderedDict, UserList, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from enum import Enum
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from exactstab.exact.reals import Real
from exactstab.model.comparing import compares_as_number, compares_as_numpy, compares_by_fields

PLAIN = frozenset({int, str, type(None)})
"""Types whose values are their own keys, in both senses."""

FLAT = PLAIN | {bool, bytes, float, Fraction, Real}
MUTABLE = frozenset({list, dict, set, bytearray})
NAMED = (Enum, type)

Met = dict[int, tuple[Any, Any]]
"""By id, what was made of each mutable part, and the part itself, so that its id is not used again."""


class Tag(Enum):
    """Marks a key as that of a container. Being no user's value, it keeps [1] apart from any tuple."""

    LIST = 1
    DICT = 2
    ORDERED = 3
    ARRAY = 4
    RECORD = 5
    LOSSES = 6
    TYPED = 7
    DEQUE = 8
    MASKED = 9
    COMPLEX = 10
    AGAIN = 11
    SPARSE = 12
    NUMBER = 13

    __hash__ = object.__hash__


class Keyer(Protocol):
    def key(self, item: Any) -> Any: ...
    def each(self, items: Iterable[Any]) -> tuple[Hashable, ...]: ...
    def mapping(self, pairs: Iterable[tuple[Any, Any]]) -> Hashable: ...


def _ordered(keyer: Keyer, item: Any) -> Hashable:
    pairs = OrderedDict.items(item)
    return (Tag.ORDERED, keyer.each(pairs)) if len(pairs) > 1 else keyer.mapping(pairs)


CONTAINER_KEYS: dict[object, Callable[[Keyer, Any], Hashable]] = {
    str.__eq__: lambda _, item: str.__str__(item),
    bytes.__eq__: lambda _, item: bytes.__bytes__(item),
    bytearray.__eq__: lambda _, item: bytes(memoryview(item)),
    tuple.__eq__: lambda keyer, item: keyer.each(tuple.__iter__(item)),
    list.__eq__: lambda keyer, item: (Tag.LIST, keyer.each(list.__iter__(item))),
    UserList.__eq__: lambda keyer, item: keyer.key(item.data),
    deque.__eq__: lambda keyer, item: (Tag.DEQUE, keyer.each(deque.__iter__(item))),
    set.__eq__: lambda keyer, item: frozenset(keyer.each(set.__iter__(item))),
    frozenset.__eq__: lambda keyer, item: frozenset(keyer.each(frozenset.__iter__(item))),
    **dict.fromkeys(
        (Set.__eq__, type({}.keys()).__eq__, type({}.items()).__eq__),
        lambda keyer, item: frozenset(keyer.each(item)),
    ),
    dict.__eq__: lambda keyer, item: keyer.mapping(dict.items(item)),
    Mapping.__eq__: lambda keyer, item: keyer.mapping(item.items()),
    types.MappingProxyType.__eq__: lambda keyer, item: keyer.mapping(item.items()),
    Counter.__eq__: lambda keyer, item: keyer.mapping((z, item[z]) for z in item if keyer.key(item[z]) != 0),
    OrderedDict.__eq__: _ordered,
    types.SimpleNamespace.__eq__: lambda keyer, item: (Tag.RECORD, keyer.key(vars(item))),
}
"""By the method that compares a container, a key that reads just what the method reads."""


def has_listed_equality(item: object) -> bool:
    return (
        type(item).__eq__ in CONTAINER_KEYS
        or compares_by_fields(item)
        or compares_as_number(item)
        or compares_as_numpy(item)
    )


def is_numpy_scalar(item: Any) -> bool:
    """An immutable one: a row of a structured array is a view."""
    kind = type(item)
    return kind.__module__ == "numpy" and issubclass(kind, np.generic) and item.dtype.kind != "V"
