"""When two hypotheses are equal by *value*, as with `==`.

A value is keyed by its parts only where its `==` is one that `parts` lists. Any other `==` is asked itself.

- Numbers of different libraries are equal if their exact values are. A real has a value if it is `is_canonical`.
- Arrays, dense or sparse, are equal in shape, field names, mask and unmasked values.
- An `OrderedDict` of two keys or more equals only another in the same order. A `Counter` drops its counts of 0.
"""

from __future__ import annotations

import copy
import dataclasses
import math
import numbers
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactstab.errors import BadValue
from exactstab.exact.rationals import Pending, as_rational, binary_value, is_float, is_rational
from exactstab.exact.reals import Real
from exactstab.exact.reals.signs import is_canonical
from exactstab.messages import brief
from exactstab.model.anatomy import attributes_of, blank, dissect, fill, native_base, set_attribute
from exactstab.model.comparing import (
    compares_as_masked,
    compares_as_number,
    compares_as_numpy,
    compares_by_fields,
    compares_by_identity,
    equality_owner,
    is_sparse,
)
from exactstab.model.copies import equal_copy
from exactstab.model.parts import CONTAINER_KEYS, NAMED, PLAIN, Tag


class NotAValue:
    """The base of laws. One may be a learner's answer, but never a part of a hypothesis."""

    __slots__ = ()
    advice = "Combine laws with Law.product(...) or .then(...), so that the learner returns one law."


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
        if by_parts := CONTAINER_KEYS.get(kind.__eq__):
            return by_parts(self, item)
        if isinstance(item, NAMED) or kind is range:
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
        array = np.asarray(item)
        if compares_as_masked(item) and any(mask := np.ma.getmaskarray(item).tobytes()):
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
        if comparable and (twin := equal_copy(item, {})) is not None and self._by_value(item):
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
