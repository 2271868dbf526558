"""Whether code could tell apart two hypotheses that are equal."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Mapping, Set
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

from exactstab.exact.reals import Real
from exactstab.model.anatomy import SetInOrder
from exactstab.model.comparing import is_sparse

_EXACT = frozenset({int, Fraction, Real})


def alike(a: Any, b: Any) -> bool:
    """Whether two equal values also have the same types, order of keys and signs of zero.

    Exact numbers are alike whatever their type, since 0 and Fraction(0) differ by an accident of arithmetic. An object
    with an `==` of its own is taken at its word.

    >>> alike([0, {"a": 1}], [Fraction(0), {"a": 1}]), alike({1: 0, 2: 0}, {2: 0, 1: 0}), alike(0.0, -0.0)
    (True, False, False)
    """
    if a is b or (type(a) in _EXACT and type(b) in _EXACT):
        return True
    if type(a) is not type(b) and {type(a), type(b)} != {set, SetInOrder}:
        return False
    if isinstance(a, float | complex | Decimal | np.generic):
        return repr(a) == repr(b)
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and alike(a.tolist(), b.tolist())
    if is_sparse(a):
        return bool(a.dtype == b.dtype)
    if isinstance(a, set | frozenset) and not set(map(type, a)) <= {*_EXACT, float}:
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
