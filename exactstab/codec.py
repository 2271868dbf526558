"""Values, points and hypotheses as JSON.

Three other stored formats spell values: checkpoints (running/portable.py), table cells (inputs/table_names.py) and
problem files (inputs/problem_writer.py).
"""

from __future__ import annotations

import array
import dataclasses
import inspect
import json
import math
import numbers
import sys
from collections.abc import Mapping, Set
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import Any

from exactstab.exact.rationals import as_rational, binary_value, is_float, is_rational, parse_rational, rational_text
from exactstab.exact.reals import Real, enclose, formula
from exactstab.exact.values import Bounds, Distribution, Value
from exactstab.expressions import constant
from exactstab.messages import brief, safe_repr, without_addresses


def encode_value(value: Value) -> Any:
    """A rational as text, infinity as "inf", an enclosure as {"lo", "hi"}, a law as {"law": [...]}."""
    if isinstance(value, bool):
        return value
    if isinstance(value, float):
        return "inf" if value > 0 else "-inf"
    if isinstance(value, Distribution):
        return {"law": [{"value": encode_value(x), "probability": encode_value(p)} for x, p in value.atoms]}
    if isinstance(value, Real | Bounds):
        lo, hi = enclose(value) if isinstance(value, Real) else (value.lo, value.hi)
        return {"lo": rational_text(lo), "hi": rational_text(hi)}
    return rational_text(value)


def encode_item(item: Any, *, rough: bool = False) -> Any:
    """A point, hypothesis or parameter: a tuple is a list, and what JSON lacks is a one-key object.

    Some certificates have a `rough` spelling, where a long double is rounded and others' numbers and arrays are text.
    """
    if type(item) is int and item.bit_length() < 2000:
        return item
    if type(item) in (tuple, list) and set(map(type, item)) == {int} and max(map(abs, set(item))).bit_length() < 2000:
        return list(item)
    if type(item) is Fraction:
        return {"fraction": rational_text(as_rational(item, "a point"))}
    if isinstance(item, Enum) and not isinstance(item, numbers.Real):
        return {"object": f"{type(item).__name__}.{item.name}"}
    if item is None or isinstance(item, str | bool):
        return item
    if isinstance(item, tuple | list | int | float) and inspect.isfunction(type(item).__eq__) and not rough:
        return _by_text(item)  # Its own `==` may read more than the numbers that it lists.
    if isinstance(item, numbers.Integral):
        return int(item) if int(item).bit_length() < 2000 else {"integer": rational_text(int(item))}
    if is_float(item) and (rough or _fits_a_float(item)):
        return float(item) if math.isfinite(item) else {"float": str(float(item))}
    foreign = not rough and (is_rational(item) or is_float(item))
    if foreign or isinstance(item, Fraction) or (isinstance(item, Decimal) and item.is_finite()):
        return {"fraction": rational_text(as_rational(item, "a point", binary=True))}
    if isinstance(item, Real):
        return {"real": formula(item)}
    encode = partial(encode_item, rough=rough)
    if isinstance(item, tuple | list):
        return [encode(part) for part in item]
    if isinstance(item, Mapping):
        return {"dict": sorted(([encode(k), encode(v)] for k, v in item.items()), key=json.dumps)}
    if isinstance(item, Set):
        return {"set": sorted(map(encode, item), key=json.dumps)}
    if hasattr(item, "tolist") and (type(item).__module__ == "numpy" or (_is_array(item) and not rough)):
        return encode(item.tolist())
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        fields = {field.name: encode(getattr(item, field.name)) for field in dataclasses.fields(item)}
        return {"object": type(item).__name__, "fields": fields}
    return _by_text(item)


def _fits_a_float(item: Any) -> bool:
    return type(item) is float or (exact := binary_value(item)) is None or exact == binary_value(float(item))


def _by_text(item: Any) -> Any:
    return {"object": without_addresses(safe_repr(item, 10_000))}


def _is_array(item: Any) -> bool:
    return isinstance(item, array.array | getattr(sys.modules.get("numpy"), "ndarray", array.array))


def decode_setting(data: Any) -> Any:
    """The inverse of `encode_item` on what `--set` can give: numbers, text, booleans, None and tuples."""
    if isinstance(data, list):
        return tuple(map(decode_setting, data))
    if not isinstance(data, dict):
        return data
    if data.keys() == {"fraction"}:
        return parse_rational(data["fraction"])
    if data.keys() == {"integer"}:
        return int(parse_rational(data["integer"]))
    if data.keys() == {"real"}:
        return constant(data["real"])
    raise ValueError(f"{brief(data)} cannot be rebuilt from JSON")


def dumps(document: Mapping[str, Any]) -> str:
    """JSON with a line for each top-level key: readable at a glance, yet compact for a table of millions."""
    lines = (f" {json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
