"""Whether code could tell apart two hypotheses that are equal, and whether rounding alone parts two that are not."""

from __future__ import annotations

import dataclasses
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

from exactstab.exact.floats import TOLERANCE
from exactstab.exact.reals import Real
from exactstab.messages import brief
from exactstab.model.anatomy import SetInOrder
from exactstab.model.comparing import is_sparse
from exactstab.model.parts import Tag

EXACT = frozenset({int, Fraction, Real})
"""Equal numbers of these types are alike."""


def alike(a: Any, b: Any) -> bool:
    """Whether two equal values also have the same types, order of keys and signs of zero.

    Exact numbers are alike whatever their type, since 0 and Fraction(0) differ by an accident of arithmetic. An object
    with an `==` of its own is taken at its word.

    >>> alike([0, {"a": 1}], [Fraction(0), {"a": 1}]), alike({1: 0, 2: 0}, {2: 0, 1: 0}), alike(0.0, -0.0)
    (True, False, False)
    """
    if a is b or (type(a) in EXACT and type(b) in EXACT):
        return True
    if type(a) is not type(b) and {type(a), type(b)} != {set, SetInOrder}:
        return False
    if isinstance(a, float | complex | Decimal | np.generic):
        return repr(a) == repr(b)
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and alike(a.tolist(), b.tolist())
    if is_sparse(a):
        return bool(a.dtype == b.dtype)
    if isinstance(a, set | frozenset) and not set(map(type, a)) <= {*EXACT, float}:
        twins = {item: item for item in b}  # The order of such a set may differ from one process to the next.
        return all(alike(item, twins.get(item)) for item in a)
    if isinstance(a, Mapping | Set):
        keys = list(a) == list(b) and all(map(alike, a, b))
        return keys and (not isinstance(a, Mapping) or all(map(alike, a.values(), b.values())))
    if isinstance(a, tuple | list | deque):
        return all(map(alike, a, b))
    if isinstance(a, SimpleNamespace):
        return alike(vars(a), vars(b))
    fields = dataclasses.fields(a) if dataclasses.is_dataclass(a) else ()
    return all(alike(getattr(a, field.name), getattr(b, field.name)) for field in fields if field.compare)


def any_split(keys: Iterable[Hashable]) -> bool:
    """Whether two of these distinct keys differ in their numbers alone, and by under 1e-9 of the largest.

    Such a pair lies side by side once the keys are sorted along a direction that is in general position.

    >>> any_split([("a", 0.3), ("a", 0.1 + 0.2)]), any_split([("a", 0.3), ("b", 0.1 + 0.2)])
    (True, False)
    >>> any_split([(float, 0.3), (0.3, 0.3)])
    False
    """
    groups = defaultdict[Hashable, list[list[float]]](list)
    for frame, row in map(row_of, keys):
        if row:
            groups[frame].append(row)
    return any(has_close_rows(np.array(rows, float)) for rows in groups.values() if len(rows) > 1)


def row_of(key: Hashable) -> tuple[Hashable, list[float]]:
    """The key less its numbers; and if it has any, their size and then the numbers."""
    numbers: list[Any] = []
    frame = _frame(key, numbers)
    size = max((abs(x) for x in numbers if type(x) is not int), default=0)  # A label or a count sets no scale.
    return frame, [float(size), *map(float, numbers)] if numbers else []


def _frame(key: Any, numbers: list[Any]) -> Hashable:
    """The key less its numbers, which go to the list."""
    if type(key) in (tuple, frozenset):
        return tuple([_frame(part, numbers) for part in (key if type(key) is tuple else _in_order(key))])
    if type(key) in (int, float, Fraction) and abs(key) < 1e290:
        numbers.append(key)
        return Tag.NUMBER
    held: Hashable = key
    return held


def _in_order(key: Any) -> Any:
    """The key with each set as a sorted tuple. A set's own order differs between processes, and shows in its text."""
    if type(key) is frozenset:
        return tuple(sorted(map(_in_order, key), key=brief))
    return tuple(map(_in_order, key)) if type(key) is tuple else key


def has_close_rows(table: Any) -> bool:
    """The first column is each row's size. Beside a size of 0, the tolerance is absolute."""
    table = table[np.argsort(table[:, 1:] @ np.cos(np.arange(1, table.shape[1], dtype=float)))]
    sizes = np.stack([table[:-1, 0], table[1:, 0]])
    scales = np.where(sizes.min(axis=0) > 0, sizes.max(axis=0), sizes.max(axis=0) > 0)
    distances = np.abs(np.diff(table[:, 1:], axis=0)).max(axis=1)
    return bool((distances < float(TOLERANCE) * scales).any())
