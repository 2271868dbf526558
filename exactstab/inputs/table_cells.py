"""A row of a table, and how a number is spelt in its cells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from exactstab.errors import InputError
from exactstab.exact.floats import rescaling_hint, sums_to_one
from exactstab.exact.rationals import parse_rational
from exactstab.exact.reals import Number
from exactstab.expressions import constant

TRUTH = {"true": 1, "false": 0}
_SCALAR = re.compile(r"\b(?:np|numpy)\.(?:(?:u?int|float|str_)[0-9]*\(('[^']*'|[^()]*)\)|(True|False)_)")
_DOUBTFUL = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,'\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_LONG = 10
"""Digits. A spreadsheet saves 1/3 as 0.333333333."""
_DATE = re.compile(r"\d+[-/.](?:\d+[-/.]\d+|[A-Za-z]{3})")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH FULL STOP}\N{FULLWIDTH SOLIDUS}\N{FULLWIDTH PERCENT SIGN}", "-./%")


def plain_digits(text: str) -> str:
    """The same text with ASCII digits and signs."""
    return text if text.isascii() else "".join(str(unicodedata.decimal(c, c)) for c in text).translate(_SIGNS)


def without_numpy(text: str) -> str:
    """The same text, with NumPy's scalars as Python prints its own.

    >>> without_numpy("(np.float64(0.5), np.True_, f(1))")
    '(0.5, True, f(1))'
    """
    return _SCALAR.sub(r"\1\2", text) if "." in text else text


def without_fractions(text: str) -> str:
    return re.sub(r"Fraction\((-?\d+), ?(\d+)\)", r"\1/\2", text)


def decimal_mark(cell: str) -> str:
    """The decimal mark that a number shows its file to use, or "" if it shows none beyond doubt."""
    text = plain_digits(cell).rstrip("%").strip()
    if _DOUBTFUL.fullmatch(text):
        return ""
    if grouped := _GROUPED.fullmatch(text):
        if grouped[1] in ".,":
            return "," if grouped[1] == "." else "."
        text = text.replace(grouped[1], "")
    mark = re.fullmatch(r"[+-]?[0-9]*([.,])[0-9]+(?:[eE][+-]?[0-9]+)?", text)
    return mark[1] if mark else ""


@dataclass(frozen=True)
class Row:
    path: str
    line: int
    cells: dict[str, str]
    decimal_marks: set[str]
    """Those that the file's other numbers use beyond doubt, which settles what 1,250 and 1.250 mean."""

    def error(self, what: str) -> InputError:
        totals = any(cell.casefold() in ("total", "totals", "sum") for cell in self.cells.values())
        return InputError(f"{self.path}, line {self.line}: {what}{' If it is a row of totals, delete it.' * totals}")

    def number(self, column: str) -> Fraction:
        """`1/2`, `0.5`, `0,5`, `50%` or `True`, exactly."""
        text = without_fractions(without_numpy(plain_digits(self.cells[column])))
        if text.casefold() in TRUTH:
            return Fraction(TRUTH[text.casefold()])
        digits = text.removesuffix("%").strip()
        if doubt := _DOUBTFUL.fullmatch(digits):
            if (self.decimal_marks or {"."}) != {doubt[1]}:
                raise self.error(
                    f"the {column} {text} could be a decimal or a whole number. "
                    "Write it as a fraction, or with no grouping of digits."
                )
        elif grouped := _GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "")
        try:
            return parse_rational(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
        except InputError:
            dated = " A spreadsheet turns a fraction into a date unless its column is text." * bool(_DATE.match(text))
            raise self.error(
                f"the {column} {text!r} is not a number. Write one such as 1/2, 0.5 or 50%.{dated}"
            ) from None

    def real(self, column: str) -> Number:
        """A number, or a formula that holds exp, log, sqrt or Phi. Other arithmetic is refused: it may be a date."""
        if not re.search(r"(exp|log|log2|ln|sqrt|Phi)\(", self.cells[column]):
            return self.number(column)
        try:
            return constant(self.cells[column])
        except InputError as error:
            raise self.error(str(error)) from None

    def probability(self) -> Number:
        if not (0 <= (chance := self.real("probability")) <= 1 or sums_to_one(chance)):
            fix = rescaling_hint(chance) or " Mark a percentage with %." * (chance > 1)
            raise self.error(f"the probability {self.cells['probability']} is not from 0 to 1.{fix}")
        return chance


def has_long_decimals(rows: list[Row], columns: Iterable[str]) -> bool:
    """Whether a decimal there has so many digits that a program has likely rounded it."""
    texts = {row.cells.get(column, "") for column in columns for row in rows}
    return any(len(digits) > _LONG for text in texts for digits in re.findall(r"[0-9]*[.,][0-9]+", text))
