"""The one printer of values and points. A `Style` says how much room there is."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from exactstab.exact.rationals import rational_text
from exactstab.exact.reals import Number, Real, enclose, formula
from exactstab.exact.values import Bounds, Distribution, Value
from exactstab.messages import brief, shorten

LONGEST_SAMPLE = 16
_SHORT = len("(0, 0, 0, 0, 0)")
_FIRST_RUNS = 4
_LIKE_SEVERAL = re.compile(r""" x \d+$|^[^([{<'"]*,""")
FLOAT_DIGITS = 17
"""They tell any two floats apart."""


class Style(NamedTuple):
    longest: int
    """The characters of a number, past which it is shortened."""
    cut: str = ""
    """What follows a point or a hypothesis that was shortened."""
    about: str = "~"
    """What comes before a decimal that was rounded."""
    approximate: bool = False
    """Whether `value_text` shows a number as a decimal, since its exact digits are those of rounding."""

    @property
    def whole(self) -> bool:
        return self.longest == sys.maxsize

    def room(self, usual: int) -> int:
        """How many characters or items may be shown."""
        return sys.maxsize if self.whole else usual


COLUMN = Style(60)
PROSE = Style(400, cut=" (shortened)")
"""For messages and notebooks."""
WHOLE = Style(sys.maxsize)


def rounded(value: Number | Bounds, digits: int = 6) -> tuple[str, int | None, bool]:
    """A decimal for reading only: its digits, its power of ten if it needs one, and whether it is exact."""
    lo, hi = (value.lo, value.hi) if isinstance(value, Bounds) else enclose(value)
    if lo <= 0 <= hi:
        return "0", None, lo == hi
    middle = (lo + hi) / 2 if lo != hi else lo
    while digits > 1 and (hi - lo) * 10**digits > abs(middle):  # No more digits than the enclosure pins down.
        digits -= 1
    power = digits + 4 - (middle.numerator.bit_length() - middle.denominator.bit_length()) * 30103 // 100000
    top, bottom = middle.numerator * 10 ** max(power, 0), middle.denominator * 10 ** max(-power, 0)
    whole, left = divmod(abs(top), bottom)
    context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    long = Decimal(f"{'-' if top < 0 else ''}{whole}{int(left > 0)}e{-power - 1}")
    short = context.normalize(long)
    exact, exponent = lo == hi and short == long, short.adjusted()
    if -5 <= exponent < max(digits, 6):
        return f"{short:f}", None, exact
    return f"{context.scaleb(short, -exponent):f}", exponent, exact


def is_loose(value: object) -> bool:
    """Whether it is an enclosure that no decimal can stand for: it fixes no first digit, and is not tight about 0."""
    if not isinstance(value, Bounds):
        return False
    size = Fraction(1, 10**6) if value.lo <= 0 <= value.hi else abs(value.lo + value.hi) / 2
    return (value.hi - value.lo) * 10 > size


def decimal_text(value: Value, style: Style = COLUMN, most: int = 6) -> str:
    """A decimal, marked unless it is exact. Nothing for what is not a finite number, or is a loose enclosure."""
    if isinstance(value, bool | float | Distribution) or is_loose(value):
        return ""
    digits, power, exact = rounded(value, most)
    return f"{'' if exact else style.about}{digits}{'' if power is None else f'e{power:+}'}"


def exact_text(value: Value, style: Style = COLUMN) -> str:
    """The exact value. A long rational is shortened and marked; a long formula gives way to its enclosure."""
    if isinstance(value, bool | float):
        return str(value).lower()
    if isinstance(value, Distribution):
        return f"a law on {len(value.atoms):,} value{'s' * (len(value.atoms) > 1)}"
    if isinstance(value, Real) and len(text := formula(value)) <= style.longest:
        return text
    if isinstance(value, Bounds) and style.whole:
        return f"in [{rational_text(value.lo)}, {rational_text(value.hi)}]"
    if isinstance(value, Bounds) and _is_small(value):
        return f"in [{_scientific(value.lo, ROUND_FLOOR)}, {_scientific(value.hi, ROUND_CEILING)}]"
    if isinstance(value, Real | Bounds):
        return interval_text(value.lo, value.hi, 20 if isinstance(value, Real) else 12)
    parts = rational_text(value).split("/")
    if sum(map(len, parts)) <= style.longest:
        return "/".join(parts)
    sizes = "/".join(str(len(part.lstrip("-"))) for part in parts)
    ends = (part if len(part) < 16 else f"{part[:6]}...{part[-6:]}" for part in parts)
    return f"{'/'.join(ends)} (shortened: {sizes} digits)"


def _is_small(value: Bounds) -> bool:
    """Whether it is narrow, and so near 0 that twelve places would show little of it."""
    return max(value.hi, -value.lo) * 10**6 < 1 and (value.hi - value.lo) * 10**30 <= 1


def _scientific(end: Fraction, rounding: str) -> str:
    context = Context(prec=12, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return f"{context.divide(end.numerator, end.denominator):g}"


def value_text(value: Value, style: Style) -> str:
    decimal = decimal_text(value, style, FLOAT_DIGITS if style.whole else 6) if style.approximate else ""
    return decimal or exact_text(value, style)


def interval_text(lo: Fraction, hi: Fraction, places: int) -> str:
    """Rounded outwards, so it still encloses the value."""
    ends = (lo * 10**places // 1, -(-hi * 10**places // 1))
    return "in [" + ", ".join(shorten(f"{Decimal(f'{rational_text(end)}e-{places}'):f}", 40) for end in ends) + "]"


def item_text(item: Any, style: Style = COLUMN) -> str:
    """A point, a hypothesis or a parameter as the user would write it, with 1/2 for a Fraction."""
    if isinstance(item, Bounds | Distribution):
        return exact_text(item, style)
    width, most = max(160, style.longest), style.room(200)
    if isinstance(item, Fraction):
        text, width = rational_text(item), style.longest
    elif type(item) is tuple and len(item) > LONGEST_SAMPLE and not style.whole:
        text = f"({', '.join(_runs(item_texts(item, style)))})"
    elif type(item) in (tuple, list):
        inner = ", ".join(item_text(part, style) for part in item[:most]) + ", ..." * (len(item) > most)
        text = f"[{inner}]" if isinstance(item, list) else f"({inner}{',' * (len(item) == 1)})"
    else:
        text = brief(item, sys.maxsize)
    short = text if len(text) <= width else shorten(text, width) + style.cut
    return " ".join(short.split()) if hasattr(item, "ndim") else short


def _same(one: Any, other: Any) -> bool:
    try:
        return (one,) == (other,)
    except Exception:  # noqa: BLE001 - arrays have no one truth value, and a user's __eq__ may raise anything
        return item_text(one, WHOLE) == item_text(other, WHOLE)


def item_texts(items: Sequence[Any], style: Style) -> list[str]:
    """Texts that are equal just where the items are, and none of which reads as several items.

    Items that differ and print alike are numbered as they come: P#1, P#2. One point whose own repr would read as
    several stands in angle brackets: <3 x 7>.
    """
    alike: dict[str, list[Any]] = {}
    places: dict[int, tuple[str, int]] = {}
    for key, item in {id(item): item for item in items}.items():
        text = item_text(item, style)
        text = f"<{text}>" if _LIKE_SEVERAL.search(text) else text
        met = alike.setdefault(text, [])
        place = next((k for k, other in enumerate(met) if _same(item, other)), len(met))
        met += [item] * (place == len(met))
        places[key] = text, place
    texts = {key: text + f"#{place + 1}" * (len(alike[text]) > 1) for key, (text, place) in places.items()}
    return [texts[id(item)] for item in items]


def _runs(texts: Iterable[str]) -> list[str]:
    return [text + f" x {count}" * (count > 1) for text, run in groupby(texts) for count in [len(list(run))]]


def dataset_text(texts: Sequence[str], style: Style, *, compact: bool = False) -> str:
    """A long dataset is written as runs, in order: (0 x 30, 1 x 20). A `compact` one is as soon as that saves room.

    With too many runs, it is given by its start and its counts.
    """
    runs, most = _runs(texts), style.room(2 * LONGEST_SAMPLE)
    if len(runs) > most:
        counts = _runs(Counter(texts).elements())
        more = f", and {len(counts) - most:,} other points" * (len(counts) > most)
        return f"({', '.join(runs[:_FIRST_RUNS])}, ...; in all {', '.join(counts[:most])}{more})"
    listed, short = f"({', '.join(texts)}{',' * (len(texts) == 1)})", f"({', '.join(runs)})"
    saves = compact and len(listed) > max(_SHORT, len(short) + 4)
    return short if saves or len(texts) > LONGEST_SAMPLE else listed


def sample_text(sample: Iterable[Any], style: Style = COLUMN) -> str:
    return dataset_text(item_texts(tuple(sample), style), style)


def sizes_text(sizes: Iterable[int]) -> str:
    ns = list(sizes)
    if len(ns) > 2 and ns == list(range(ns[0], ns[-1] + 1)):
        return f"{ns[0]}..{ns[-1]}"
    return (", " if any(100 <= n < 1000 for n in ns[1:]) else ",").join(map(str, ns))  # 100,200 would be one number.


def named_text(items: Mapping[str, Any]) -> str:
    """Such as "k = 2, flip = 1/4"."""
    return ", ".join(f"{name} = {item_text(item, PROSE)}" for name, item in items.items())
