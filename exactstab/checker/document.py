"""Reading a certificate's JSON, and the fields that every form shares."""

from __future__ import annotations

import json
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from exactstab.codec import decode_setting
from exactstab.errors import InputError
from exactstab.exact.rationals import parse_rational
from exactstab.exact.reals import Number
from exactstab.expressions import constant
from exactstab.files import PathLike
from exactstab.limits import Limits
from exactstab.messages import brief

FORMAT = 1

T = TypeVar("T")
_KINDS = {int: "a whole number", str: "text", bool: "true or false", list: "a list", dict: "an object"}


class Invalid(Exception):
    """The certificate can be read, and something in it is false or missing."""


def unreadable(why: str) -> InputError:
    return InputError(f"The certificate cannot be read: {why}. Write it again with the command that made it.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a reader and the checker could each believe a different value."""
    if len(found := dict(pairs)) < len(pairs):
        raise unreadable("one object gives a key twice")
    return found


def read_json(path: PathLike) -> Any:
    try:
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give the file that `exactstab certify` wrote."
        ) from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise unreadable(f"{path} is cut short, or is not JSON ({error})") from None


def field(data: Any, name: str, kind: type[T]) -> T:
    if not isinstance(data, Mapping) or name not in data:
        raise unreadable(f'it has no "{name}"')
    if type(value := data[name]) is not kind:
        raise unreadable(f'"{name}" is {brief(value, 60)}, where {_KINDS.get(kind, kind.__name__)} belongs')
    return value


def check_format(data: Any) -> None:
    if (version := field(data, "format", int)) != FORMAT:
        raise InputError(f"The certificate has format {version}, and this release reads {FORMAT}. Upgrade exactstab.")


def number(text: Any, limits: Limits) -> Number:
    """A rational, or the formula of a real."""
    if not isinstance(text, str):
        raise unreadable(f'{brief(text, 60)} stands where a number such as "1/3" belongs')
    return _number(text, limits)


@lru_cache(maxsize=4096)
def _number(text: str, limits: Limits) -> Number:
    try:
        return constant(text, limits) if "(" in text else parse_rational(text, limits)
    except InputError as error:
        raise unreadable(str(error).rstrip(".")) from None


def text_of(item: Any) -> str:
    """A JSON value as a key."""
    return json.dumps(item, sort_keys=True)


def _decoded(item: Any) -> Any:
    try:
        return decode_setting(item)
    except (ValueError, TypeError):
        return item


class Document:
    def __init__(self, data: Any, limits: Limits) -> None:
        check_format(data)
        self.data, self.limits = data, limits
        self.n, self.form = field(data, "n", int), field(data, "form", str)
        self.values: dict[str, Any] = field(data, "values", dict)
        self.witnesses: dict[str, Any] = field(data, "witnesses", dict)
        self.claims: list[Any] = field(data, "claims", list)
        self.evidence: dict[str, Any] = field(data, "evidence", dict)
        self.parameters = {name: _decoded(value) for name, value in field(data, "parameters", dict).items()}
        overrides = field(data, "overrides", dict)
        named = field(overrides, "parameters", list)
        self.set_by_user = [name for name in self.parameters if name in named]
        self.distribution_replaced = field(overrides, "distribution", bool)
        if self.n < 1:
            raise Invalid(f"The sample size is {self.n}.")

    def points(self, holder: Any) -> tuple[list[Any], list[Fraction]]:
        """The domain and the distribution that an object of the certificate holds."""
        domain = field(holder, "domain", list)
        given = [number(p, self.limits) for p in field(holder, "distribution", list)]
        distribution = [p for p in given if isinstance(p, Fraction) and p >= 0]
        if len(set(map(text_of, domain))) < len(domain):
            raise Invalid("The domain repeats a point.")
        if not len(domain) == len(given) == len(distribution) or sum(distribution) != 1:
            raise Invalid("The distribution is not one rational probability for each point, with the sum 1.")
        return domain, distribution
