"""Reading a table as people save it: any common encoding and separator, stray spaces, empty rows, a title above."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from charset_normalizer import from_bytes

from exactstab.errors import InputError
from exactstab.exact.rationals import parse_rational
from exactstab.exact.reals import Number
from exactstab.expressions import constant
from exactstab.files import PathLike
from exactstab.messages import did_you_mean

_NUMBER_COLUMNS = ("probability", "loss")
_DOUBTFUL = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,'\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH FULL STOP}\N{FULLWIDTH SOLIDUS}\N{FULLWIDTH PERCENT SIGN}", "-./%")


def plain_digits(text: str) -> str:
    """The same text with ASCII digits and signs."""
    return text if text.isascii() else "".join(str(unicodedata.decimal(c, c)) for c in text).translate(_SIGNS)


def _decimal_mark(cell: str) -> str:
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
    path: PathLike
    line: int
    cells: dict[str, str]
    decimal_marks: set[str]
    """Those that the file's other numbers use beyond doubt, which settles what 1,250 and 1.250 mean."""

    def error(self, what: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {what}")

    def number(self, column: str) -> Fraction:
        """`1/2`, `0.5`, `0,5` or `50%`, exactly."""
        text = plain_digits(self.cells[column])
        digits = text.removesuffix("%").strip()
        if doubt := _DOUBTFUL.fullmatch(digits):
            if (self.decimal_marks or {"."}) != {doubt[1]}:
                raise self.error(f"the {column} {text} could be a decimal or a whole number. Write it as a fraction.")
        elif grouped := _GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "")
        try:
            return parse_rational(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
        except InputError:
            raise self.error(f"the {column} {text!r} is not a number. Write one such as 1/2, 0.5 or 50%.") from None

    def real(self, column: str) -> Number:
        """A number, or a formula that holds exp, log, sqrt or Phi. Other arithmetic is refused: it may be a date."""
        if not re.search(r"(exp|log|sqrt|Phi)\(", self.cells[column]):
            return self.number(column)
        try:
            return constant(self.cells[column])
        except InputError as error:
            raise self.error(str(error)) from None

    def probability(self) -> Number:
        if not 0 <= (chance := self.real("probability")) <= 1:
            raise self.error(
                f"the probability {self.cells['probability']} is not from 0 to 1. Mark a percentage with %."
            )
        return chance


def _decode(data: bytes) -> str:
    """UTF-8 if it fits: a guess by statistics would misread the few accents that a small table has."""
    encodings = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in data else ["utf_8", "cp1252"]
    fits = from_bytes(data, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False)
    return str(next((fit for fit in fits if "utf_8" in fit.could_be_from_charset), fits.best()) or "")


def read_rows(path: PathLike, columns: Sequence[str], *others: Sequence[str]) -> list[Row]:
    """The rows below the header that names these columns, or one of the `others`, in any order and letter case."""
    try:
        decoded = _decode(Path(path).read_bytes())
    except OSError as error:
        beside = {other.name: other for other in Path(path).parent.glob("*.[ct]sv")}
        hint = did_you_mean(Path(path).name, beside, cutoff=0.8) if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Cannot read {path}: {error.strerror}. {hint}".rstrip()) from None
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(decoded, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for place, (_, cells) in enumerate(lines):
            header = [cell.casefold() for cell in cells]
            for wanted in (columns, *others):
                if set(wanted) <= set(header):
                    return _below(path, header, wanted, lines[place + 1 :])
    raise InputError(f"{path} has no header row with the columns {', '.join(columns)}. Save it as CSV, with that row.")


def _below(path: PathLike, header: list[str], columns: Sequence[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    for column in (*columns, "probability"):
        if header.count(column) > 1:
            raise InputError(f"{path} has the column {column} twice. Keep one.")
    rows, marks = [], set[str]()
    for line, cells in lines:
        if any(cells) and [cell.casefold() for cell in cells] != header:
            padded = cells + [""] * (len(header) - len(cells))
            row = Row(path, line, dict(zip(header, padded, strict=False)), marks)
            if any(
                cell and (i >= len(header) or not header[i])
                for i, cell in enumerate(cells)
                if i > header.index(columns[0])
            ):
                raise row.error("it has more cells than the header. Put quotes around a cell that holds a separator.")
            for column in _NUMBER_COLUMNS:
                marks.update(_decimal_mark(row.cells.get(column, "")))
            rows.append(row)
    if not rows:
        raise InputError(f"{path} has no rows below its header. Fill them in.")
    return rows
