"""When two of a user's values are the same, and how one is kept safe from change.

There are two senses. Hypotheses are equal by *value*, as with `==`. Two values are *identical* when no code could tell
them apart: same types, same order of keys. Only identical values may stand in for each other in a callback.

A value is keyed by its parts only where its `==` is one that is listed here. Any other `==` is asked itself.
"""

from __future__ import annotations

import copy
import dataclasses
import math
import numbers
import operator
import sys
import types
from collections import Counter, OrderedDict, UserList, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from exactstab.errors import BadValue
from exactstab.exact.rationals import Pending, as_rational, binary_value, is_float, is_numpy_bool, is_rational
from exactstab.exact.reals import Real
from exactstab.exact.reals.signs import is_canonical
from exactstab.messages import brief
from exactstab.model.anatomy import (
    SetInOrder,
    array_type,
    attributes_of,
    blank,
    dissect,
    fill,
    is_bare_named_tuple,
    native_base,
    set_attribute,
)
from exactstab.model.comparing import (
    compares_as_masked,
    compares_as_number,
    compares_as_numpy,
    compares_by_fields,
    compares_by_identity,
    equality_owner,
    is_sparse,
)
from exactstab.model.points import PointArray, is_point_array

PLAIN = frozenset({int, str, type(None)})
"""Types whose values are their own keys, in both senses."""

_FLAT = PLAIN | {bool, bytes, float, Fraction, Real}
_MUTABLE = frozenset({list, dict, set, bytearray})
_NAMED = (Enum, type)


class NotAValue:
    """The base of laws. One may be a learner's answer, but never a part of a hypothesis."""

    __slots__ = ()
    advice = "Combine laws with Law.product(...) or .then(...), so that the learner returns one law."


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

    __hash__ = object.__hash__


class Frozen(NamedTuple):
    key: Hashable
    """Equal for equal values."""
    opaque: bool
    """Some part compares by identity, so `key` says nothing of its value."""
    floats: bool


class _Held:
    """A key for what has no hash to rely on, or no value of its own."""

    def __init__(self, item: object, *, by_identity: bool) -> None:
        self.item, self.by_identity = item, by_identity

    def __hash__(self) -> int:
        return id(self.item) if self.by_identity else hash(equality_owner(self.item).__qualname__)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Held) or self.by_identity != other.by_identity:
            return False
        return self.item is other.item if self.by_identity else bool(self.item == other.item)


def _has_listed_equality(item: object) -> bool:
    return type(item).__eq__ in _KEYS or compares_by_fields(item) or compares_as_number(item) or compares_as_numpy(item)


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
        if kind is tuple:
            return self.each(item)
        if kind in PLAIN or kind is bool:
            return item
        if kind is Fraction:
            return as_rational(item, "a hypothesis")
        if kind is float and item == item:
            self.floats = True
            return item
        if kind is Real:
            self.opaque |= not is_canonical(item)
            return item
        if by_parts := _KEYS.get(kind.__eq__):
            return by_parts(self, item)
        if isinstance(item, _NAMED) or kind is range:
            return item
        if compares_by_fields(item):
            fields = (getattr(item, field.name) for field in dataclasses.fields(equality_owner(item)) if field.compare)
            return Tag.RECORD, kind, self.each(fields)
        if compares_as_number(item):
            return self._number(item)
        return self._numpy(item) if compares_as_numpy(item) else self._object(item)

    def each(self, items: Iterable[Any]) -> tuple[Hashable, ...]:
        return tuple([part if type(part) in PLAIN else self.key(part) for part in items])

    def mapping(self, pairs: Iterable[tuple[Any, Any]]) -> Hashable:
        return Tag.DICT, frozenset(self.each(pairs))

    def _number(self, item: Any) -> Any:
        """Numbers are keyed by their exact values, as libraries neither hash nor compare alike."""
        if is_rational(item):
            return as_rational(item, "a hypothesis")
        if isinstance(item, Decimal) and not item.is_nan():
            return Decimal(item)
        self.floats = True
        if isinstance(item, numbers.Complex) and not is_float(item):
            real, imaginary = self.each((item.real, item.imag))
            return (Tag.COMPLEX, real, imaginary) if imaginary else real
        if not isinstance(item, float) and (exact := binary_value(item)) is not None:
            return exact
        if isinstance(item, Decimal) or math.isnan(item):
            raise _not_a_number()
        return float(item)

    def _numpy(self, item: Any) -> Hashable:
        numpy, array = sys.modules["numpy"], sys.modules["numpy"].asarray(item)
        if compares_as_masked(item) and any(mask := numpy.ma.getmaskarray(item).tobytes()):
            return Tag.MASKED, array.shape, mask, self.each(item.ravel().tolist())
        if array.dtype.names:
            return Tag.ARRAY, tuple((name, self._numpy(array[name])) for name in array.dtype.names)
        values = tuple(map(_instant, array.flat)) if array.dtype.kind in "mM" else self.each(array.ravel().tolist())
        return (Tag.ARRAY, array.shape, values) if array.ndim else values[0]

    def _object(self, item: Any) -> Any:
        if isinstance(item, NotAValue):
            raise BadValue(f"the law {brief(item, 80)} inside a hypothesis", item.advice)
        if isinstance(item, Iterator):
            raise BadValue("an iterator as a hypothesis", "It can be read only once. Wrap it in tuple(...).")
        if is_sparse(item):
            entries = item.tocoo(copy=True)
            entries.sum_duplicates()
            entries.eliminate_zeros()
            return Tag.SPARSE, item.shape, self.each([*entries.nonzero(), entries.data])
        if id(item) in self.inside:
            return None
        comparable = not (compares_by_identity(item) or isinstance(item, Pending))
        if comparable and (twin := _equal_copy(item, {})) is not None and self._by_value(item):
            return twin if _hashes_by_value(item, twin) else _Held(twin, by_identity=False)
        self.opaque = True
        return _Held(item, by_identity=True)

    def _by_value(self, item: Any) -> bool:
        """Whether the object's own `==` ignores each part that has no value, such as a function or NaN.

        A copy shares those, so it equals the original even though an object built afresh would not.
        """
        anatomy = dissect(item)
        if anatomy and any(anatomy[:2]) and not self._has_value(anatomy[:2], item):
            return False
        doubtful = [name for name, part in attributes_of(item).items() if not self._has_value(part, item)]
        if not doubtful:
            return True
        try:
            probe = fill(blank(type(item), anatomy.fixed), anatomy[1:]) if anatomy else copy.copy(item)
            for name in doubtful if probe is not item else ():
                set_attribute(probe, name, object())
            return bool(probe == item)
        except Exception:  # noqa: BLE001 - a user's __eq__ may raise anything on the stand-in
            return False

    def _has_value(self, part: Any, whole: object) -> bool:
        if type(part) in PLAIN:
            return True
        inner = _Freezer()
        inner.inside = (*self.inside, id(whole))
        try:
            inner.key(part)
        except BadValue:
            inner.opaque = True
        self.floats |= inner.floats
        return not inner.opaque


def _ordered(freezer: _Freezer, item: Any) -> Hashable:
    pairs = OrderedDict.items(item)
    return (Tag.ORDERED, freezer.each(pairs)) if len(pairs) > 1 else freezer.mapping(pairs)


_KEYS: dict[object, Callable[[_Freezer, Any], Hashable]] = {
    str.__eq__: lambda _, item: str.__str__(item),
    bytes.__eq__: lambda _, item: bytes.__bytes__(item),
    bytearray.__eq__: lambda _, item: bytes(memoryview(item)),
    tuple.__eq__: lambda freezer, item: freezer.each(tuple.__iter__(item)),
    list.__eq__: lambda freezer, item: (Tag.LIST, freezer.each(list.__iter__(item))),
    UserList.__eq__: lambda freezer, item: freezer.key(item.data),
    deque.__eq__: lambda freezer, item: (Tag.DEQUE, freezer.each(deque.__iter__(item))),
    set.__eq__: lambda freezer, item: frozenset(freezer.each(set.__iter__(item))),
    frozenset.__eq__: lambda freezer, item: frozenset(freezer.each(frozenset.__iter__(item))),
    **dict.fromkeys(
        (Set.__eq__, type({}.keys()).__eq__, type({}.items()).__eq__),
        lambda freezer, item: frozenset(freezer.each(item)),
    ),
    dict.__eq__: lambda freezer, item: freezer.mapping(dict.items(item)),
    Mapping.__eq__: lambda freezer, item: freezer.mapping(item.items()),
    types.MappingProxyType.__eq__: lambda freezer, item: freezer.mapping(item.items()),
    Counter.__eq__: lambda freezer, item: freezer.mapping((z, item[z]) for z in item if freezer.key(item[z]) != 0),
    OrderedDict.__eq__: _ordered,
    types.SimpleNamespace.__eq__: lambda freezer, item: (Tag.RECORD, freezer.key(vars(item))),
}
"""By the method that compares a container, a key that reads just what the method reads."""


def _not_a_number() -> BadValue:
    return BadValue("NaN in a hypothesis", "NaN is not equal to itself. Return None or a number in its place.")


def _instant(item: Any) -> Hashable:
    """NumPy's dates and spans of time are equal across units, and only its later versions hash them so."""
    if item != item:
        raise _not_a_number()
    return _Held(item, by_identity=False)


def _hashes_by_value(item: Any, twin: Any) -> bool:
    """A class with its own `==` may have kept the hash of its base, or hash by address."""
    kind: type = type(item)
    base = native_base(kind)
    try:
        return (equality_owner(item) is base or kind.__hash__ is not base.__hash__) and hash(item) == hash(twin)
    except TypeError:
        return False


class _Unknown(Exception):
    pass


Met = dict[int, tuple[Any, Any]]
"""By id, what was made of each mutable part, and the part itself, so that its id is not used again."""


def identity_key(item: object) -> Hashable | None:
    """A key that is equal only for values that no code could tell apart. None where a part hides its state."""
    try:
        return (Tag.TYPED,) if item is None else _identity(item, {})
    except (_Unknown, RecursionError):
        return None


def _identity(item: Any, met: Met) -> Any:
    kind: type = type(item)
    if kind in PLAIN:
        return item
    if kind is Fraction:
        return kind, type(item.numerator), item.numerator, item.denominator
    if kind is tuple or kind is frozenset:
        return kind, *[part if type(part) in PLAIN else _identity(part, met) for part in item]
    if kind not in _MUTABLE:
        if kind in (float, complex, Decimal, range):
            return kind, repr(item)
        if kind in _FLAT or isinstance(item, _NAMED):
            return Tag.TYPED, kind, item
        if is_bare_named_tuple(kind):
            return kind, _identity(tuple(item), met)
        if _is_numpy_scalar(item):
            return kind, str(item.dtype), item.tobytes()
    if id(item) in met:
        return Tag.AGAIN, met[id(item)][0]
    met[id(item)] = len(met), item
    if kind in _MUTABLE:
        parts = chain(item, item.values()) if kind is dict else item
        return kind, *[part if type(part) in PLAIN else _identity(part, met) for part in parts]
    if kind is array_type() or kind is PointArray:
        content = _identity(item.ravel().tolist(), met) if item.dtype.hasobject else item.tobytes()
        return kind, str(item.dtype), item.shape, content
    if _has_listed_equality(item) and (anatomy := dissect(item)):
        return kind, *[_identity(part, met) if part else None for part in anatomy]
    raise _Unknown


def _is_numpy_scalar(item: Any) -> bool:
    """An immutable one: a row of a structured array is a view."""
    kind = type(item)
    return kind.__module__ == "numpy" and issubclass(kind, sys.modules["numpy"].generic) and item.dtype.kind != "V"


def snapshot(item: Any) -> Any:
    """A copy that a callback may change freely. Parts that compare by identity are shared, as `==` needs."""
    return item if type(item) in _FLAT else _copy(item, {})


def _copy(item: Any, met: Met) -> Any:
    kind = type(item)
    if kind in _FLAT or kind is frozenset:
        return item
    if kind is tuple:
        return tuple([part if type(part) in _FLAT else _copy(part, met) for part in item])
    if id(item) in met:
        return met[id(item)][0]
    if kind in _MUTABLE:
        twin = item.copy()
        if kind is set and not all(map(operator.is_, twin, item)):
            twin = SetInOrder(item)
        met[id(item)] = twin, item
        for place, part in enumerate(item) if kind is list else item.items() if kind is dict else ():
            if type(part) not in _FLAT:
                twin[place] = _copy(part, met)
        return twin
    if is_point_array(item):
        return item
    if kind is array_type() or kind is PointArray:
        twin = item.view(array_type()).copy("K")
        met[id(item)] = twin, item
        _copy_objects(twin, met)
        return twin
    if compares_by_identity(item) or isinstance(item, _NAMED) or _is_numpy_scalar(item):
        return item
    if _has_listed_equality(item) and (twin := _rebuilt(item, met)) is not None:
        return twin
    twin = item.copy() if is_sparse(item) else None if compares_as_number(item) else _equal_copy(item, met)
    met[id(item)] = item if twin is None else twin, item
    return met[id(item)][0]


def _copy_objects(array: Any, met: Met) -> None:
    """Put copies in the places of an array that hold Python's objects."""
    for name in array.dtype.names or ():
        _copy_objects(array[name], met)
    if array.dtype == object:
        for place, part in enumerate(array.flat):
            array.flat[place] = _copy(part, met)


def _rebuilt(item: Any, met: Met) -> Any:
    """A copy made of copies of the parts, or None for what cannot be taken apart."""
    if (anatomy := dissect(item)) is None:
        return None
    twin = blank(type(item), _copy(anatomy.fixed, met))
    met[id(item)] = twin, item
    return fill(twin, _copy(anatomy[1:], met))


def _equal_copy(item: Any, met: Met) -> Any:
    """A copy that equals the item, or None where its `==` cannot vouch for one."""
    try:
        twin = _rebuilt(item, met)
        twin = copy.deepcopy(item) if twin is None else twin
        answer = twin == item
        return twin if (type(answer) is bool or is_numpy_bool(answer)) and answer else None
    except Exception:  # noqa: BLE001 - a user's __eq__ or __deepcopy__ may raise anything
        return None


def is_immutable(item: Any) -> bool:
    """Whether the value can be handed to many callbacks without a copy for each."""
    return type(item) in _FLAT or (type(item) is tuple and all(map(is_immutable, item)))
