"""When two of a user's values are the same, and how one is kept safe from change.

There are two senses. Hypotheses are equal by *value*, as with `==`. Two values are *identical* when no code could tell
them apart: same types, same order of keys. Only identical values may stand in for each other in a callback.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
import numbers
import sys
import types
from collections import Counter, OrderedDict, deque
from collections.abc import Hashable, Iterator, Mapping, Set
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, NamedTuple

from exactstab.errors import BadValue
from exactstab.exact.rationals import is_float, is_numpy_bool
from exactstab.exact.reals import Real
from exactstab.exact.reals.signs import is_canonical
from exactstab.messages import brief

PLAIN = frozenset({int, str, type(None)})
"""Types whose values are their own keys, in both senses."""

_FLAT = PLAIN | {bool, bytes, float, Fraction, Real}
_FUNCTIONS = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)


class NotAValue:
    """The base of laws. One may be a learner's answer, but never a part of a hypothesis."""

    __slots__ = ()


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

    __hash__ = object.__hash__


class Frozen(NamedTuple):
    key: Hashable
    """Equal for equal values."""
    opaque: bool
    """Some part compares by identity, so `key` says nothing of its value."""
    floats: bool


class _Held:
    """A key for what cannot be hashed or has no value of its own."""

    def __init__(self, item: object, *, by_identity: bool) -> None:
        self.item, self.by_identity = item, by_identity

    def __hash__(self) -> int:
        return id(self.item) if self.by_identity else hash(type(self.item).__qualname__)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Held) or self.by_identity != other.by_identity:
            return False
        return self.item is other.item if self.by_identity else bool(self.item == other.item)


def _is_array(item: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(item, numpy.ndarray)


def _is_record(item: object) -> bool:
    """A dataclass whose `==` is the generated one, field by field."""
    code = getattr(type(item).__eq__, "__code__", None)
    return dataclasses.is_dataclass(item) and code is not None and code.co_qualname.startswith("__create_fn__")


def _compares_by_identity(item: object) -> bool:
    return isinstance(item, _FUNCTIONS) or type(item).__eq__ is object.__eq__


def freeze(item: object) -> Frozen:
    """The key of a hypothesis by value. NaN, and a law inside a hypothesis, are refused."""
    if type(item) in PLAIN:
        return Frozen(item, False, False)
    freezer = _Freezer()
    try:
        return Frozen(freezer.key(item), freezer.opaque, freezer.floats)
    except RecursionError:
        raise BadValue("a hypothesis that contains itself or nests too deep", "Return a flatter value.") from None


class _Freezer:
    opaque = floats = False
    inside: tuple[int, ...] = ()
    """The ids of the objects whose attributes are being read, since those may point back at them."""

    def key(self, item: Any) -> Any:
        kind = type(item)
        if kind in PLAIN or kind is bool or isinstance(item, Enum | type | str | bytes | range):
            return item
        if isinstance(item, tuple):
            return self._each(item)
        if kind is Real:
            self.opaque |= not is_canonical(item)
            return item
        if isinstance(item, numbers.Number) or is_numpy_bool(item):
            return self._number(item)
        if isinstance(item, list | deque):
            return Tag.LIST if isinstance(item, list) else Tag.DEQUE, self._each(item)
        if isinstance(item, OrderedDict):
            return Tag.ORDERED, self._each(item.items())
        if isinstance(item, Mapping):
            pairs = [pair for pair in item.items() if pair[1]] if isinstance(item, Counter) else item.items()
            return Tag.DICT, frozenset(self._each(pairs))
        if isinstance(item, Set):
            return frozenset(self._each(item))
        if _is_array(item):
            return (Tag.ARRAY, item.shape, self._each(item.ravel().tolist())) if item.ndim else self.key(item.item())
        return self._object(item)

    def _each(self, items: Any) -> tuple[Hashable, ...]:
        return tuple([part if type(part) in PLAIN else self.key(part) for part in items])

    def _number(self, item: Any) -> Hashable:
        if item.is_nan() if isinstance(item, Decimal) else item != item:
            raise BadValue("NaN in a hypothesis", "NaN is not equal to itself. Return None or a number in its place.")
        if isinstance(item, numbers.Integral) or is_numpy_bool(item):
            return int(item)
        if isinstance(item, Fraction):
            return item if type(item.numerator) is int else Fraction(int(item.numerator), int(item.denominator))
        self.floats |= not isinstance(item, Decimal)
        return float(item) if is_float(item) and float(item) == item else item

    def _object(self, item: Any) -> Any:
        if isinstance(item, NotAValue):
            raise BadValue(
                f"the law {brief(item, 80)} inside a hypothesis",
                "Combine laws with Law.product(...) or .then(...), so that the learner returns one law.",
            )
        if isinstance(item, Iterator):
            raise BadValue("an iterator as a hypothesis", "It can be read only once. Wrap it in tuple(...).")
        if isinstance(item, bytearray):
            return bytes(item)
        if isinstance(item, types.SimpleNamespace):
            return Tag.RECORD, self.key(vars(item))
        if _is_record(item):
            fields = (getattr(item, field.name) for field in dataclasses.fields(item) if field.compare)
            return Tag.RECORD, type(item), self._each(fields)
        if id(item) in self.inside:
            return None
        if not _compares_by_identity(item) and (twin := _equal_copy(item)) is not None and self._by_value(item):
            return twin if isinstance(item, Hashable) else _Held(twin, by_identity=False)
        self.opaque = True
        return _Held(item, by_identity=True)

    def _by_value(self, item: Any) -> bool:
        """Whether the object's own `==` ignores each attribute that has no value, such as a function or NaN.

        A copy shares those, so it equals the original even though an object built afresh would not.
        """
        doubtful = []
        for name, part in _attributes(item).items():
            inner = _Freezer()
            inner.inside = (*self.inside, id(item))
            try:
                inner.key(part)
            except BadValue:
                inner.opaque = True
            self.floats |= inner.floats
            if inner.opaque:
                doubtful.append(name)
        if not doubtful:
            return True
        try:
            probe = copy.copy(item)
            for name in doubtful if probe is not item else ():
                object.__setattr__(probe, name, object())
            return bool(probe == item)
        except Exception:  # noqa: BLE001 - a user's __eq__ may raise anything on the stand-in
            return False


def _attributes(item: object) -> dict[str, Any]:
    slots = (
        name
        for kind in type(item).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if isinstance(member, types.MemberDescriptorType)
    )
    return {**{name: getattr(item, name, None) for name in slots}, **getattr(item, "__dict__", {})}


def _equal_copy(item: Any) -> Any:
    """A deep copy that equals the item, or None where its `==` cannot vouch for one."""
    try:
        twin = copy.deepcopy(item)
        answer = twin == item
        return twin if (type(answer) is bool or is_numpy_bool(answer)) and answer else None
    except Exception:  # noqa: BLE001 - a user's __eq__ or __deepcopy__ may raise anything
        return None


class _Unknown(Exception):
    pass


def identity_key(item: object) -> Hashable | None:
    """A key that is equal only for values that no code could tell apart. None where a part hides its state."""
    try:
        return (Tag.TYPED,) if item is None else _identity(item)
    except (_Unknown, RecursionError):
        return None


def _identity(item: Any) -> Any:
    kind = type(item)
    if kind in PLAIN:
        return item
    if kind is Fraction:
        return kind, type(item.numerator), item.numerator, item.denominator
    if kind in (tuple, list, set, frozenset) or (isinstance(item, tuple) and hasattr(item, "_fields")):
        return kind, *[part if type(part) in PLAIN else _identity(part) for part in item]
    if kind in (bool, bytes, Real) or isinstance(item, Enum | type):
        return Tag.TYPED, kind, item
    if kind in (float, complex, Decimal, range):
        return kind, repr(item)
    if kind in (dict, Counter, OrderedDict):
        return kind, *map(_identity, item.items())
    if kind is deque:
        return kind, item.maxlen, *map(_identity, item)
    if kind.__module__ == "numpy" and hasattr(item, "dtype"):
        content = _identity(item.ravel().tolist()) if item.dtype.hasobject else item.tobytes()
        return kind, str(item.dtype), item.shape, content
    if kind is types.SimpleNamespace or _is_record(item):
        state = getattr(item, "__dict__", None) or {f.name: getattr(item, f.name) for f in _fields(item)}
        return kind, _identity(state)
    raise _Unknown


def _fields(item: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(item) if dataclasses.is_dataclass(item) else ()


def snapshot(item: Any) -> Any:
    """A copy that a callback may change freely. Parts that compare by identity are shared, as `==` needs."""
    kind = type(item)
    if kind in _FLAT:
        return item
    if kind is tuple or kind is list:
        return kind([part if type(part) in _FLAT else snapshot(part) for part in item])
    if isinstance(item, tuple) and hasattr(item, "_make"):
        return item._make(map(snapshot, item))
    if isinstance(item, dict):
        twin = copy.copy(item)
        for key, part in item.items():
            twin[key] = snapshot(part)
        return twin
    if isinstance(item, set | frozenset):
        return copy.copy(item)
    if _is_array(item):
        twin = item.copy()
        if item.dtype == object:
            for place, part in enumerate(item.flat):
                twin.flat[place] = snapshot(part)
        return twin
    if kind is deque:
        return deque(map(snapshot, item), item.maxlen)
    if _is_record(item) or kind is types.SimpleNamespace:
        twin = copy.copy(item)
        for name in list(getattr(item, "__dict__", None) or (field.name for field in _fields(item))):
            object.__setattr__(twin, name, snapshot(getattr(item, name)))
        return twin
    if _compares_by_identity(item) or isinstance(item, numbers.Number):
        return item
    twin = _equal_copy(item)
    return item if twin is None else twin


def is_immutable(item: Any) -> bool:
    """Whether the value can be handed to many callbacks without a copy for each."""
    return type(item) in _FLAT or (type(item) is tuple and all(map(is_immutable, item)))
