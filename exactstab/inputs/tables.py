"""A problem from tables, which any language can write: one of the learner's outputs, and one of the losses."""

from __future__ import annotations

import copy
import difflib
from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any

from exactstab.errors import InputError, Undecided
from exactstab.exact.floats import Floats, floats_as, rescaling_hint, sums_to_one
from exactstab.exact.reals import Number, formula, total
from exactstab.files import PathLike
from exactstab.inputs.table_cells import Row, has_long_decimals, without_numpy
from exactstab.inputs.table_layouts import WHOLE_SAMPLE, learner_rows, loss_rows
from exactstab.inputs.table_names import Names, read_name, spell, spell_sample
from exactstab.messages import count_text, shorten
from exactstab.model.datasets import count_datasets
from exactstab.model.law import Law, from_pairs
from exactstab.model.learners import OnCounts
from exactstab.model.problem import Problem

Sample = tuple[Any, ...]


class TableProblem(Problem):
    """Its learner and its loss look their answers up."""

    def __init__(
        self, learner: PathLike, rows: list[Row], columns: list[str], loss: list[Row], multisets: bool
    ) -> None:
        self.source, self.multisets = learner, multisets or columns == ["multiset"]
        losses = _read_losses(loss)
        listed = list(dict.fromkeys(z for _, z in losses))
        domain = sorted(listed) if all(isinstance(z, int | Fraction) for z in listed) else listed
        values: list[Any] = [_as_number(z) if isinstance(z, str) else z for z in listed]
        self.reordered = all(isinstance(z, int | Fraction) for z in values) and values != sorted(values)
        """Whether the file lists numbers out of order, so that a bare list of probabilities could mean either."""
        self._places = {z: place for place, z in enumerate(domain)}
        points = Names(domain, f"a point of {loss[0].path}")
        hypotheses = Names(dict.fromkeys(h for h, _ in losses), f"a hypothesis of {loss[0].path}")
        self._laws: dict[Sample, Law[Any]] = {}
        first: dict[Sample, Row] = {}
        known: dict[Hashable, Law[Any]] = {}  # Most samples repeat the cells of an earlier one.
        for sample, entries in _group(rows, columns, points, hypotheses).items():
            cells = tuple([(h, row.cells.get("probability")) for h, row in entries.items()])
            if cells not in known:
                known[cells] = _law(sample, entries)
            key, law, row = self._key(sample), known[cells], next(iter(entries.values()))
            if first.setdefault(key, row) is not row and self._laws[key] != law:
                raise row.error(
                    f"{_text(sample)} is the multiset of line {first[key].line}, with another output. Give each "
                    "multiset once, or leave out --multisets if the order matters."
                )
            self._laws[key] = law
        self.sizes = sorted(set(map(len, first)))
        for size in reversed(self.sizes):
            self._check_complete(size, {sample: row for sample, row in first.items() if len(sample) == size})

        def learn(sample: Any) -> Law[Any]:
            key = self._key(sample.elements()) if self.multisets else sample
            self.require_size(len(key))
            return self._laws[key]

        super().__init__(
            domain=domain, learner=OnCounts(learn) if self.multisets else learn, loss=lambda h, z: losses[h, z]
        )

    def require_size(self, n: int) -> None:
        if n not in self.sizes:
            raise InputError(
                f"{self.source} has no samples of size {n}, only of size {', '.join(map(str, self.sizes))}. "
                "Add their rows, or choose another n."
            )

    def _key(self, sample: Iterable[Any]) -> Sample:
        return tuple(sorted(sample, key=self._places.__getitem__) if self.multisets else sample)

    def _check_complete(self, size: int, present: dict[Sample, Row]) -> None:
        m = len(self._places)
        multisets = count_datasets(m, size, ordered=False)
        needed = multisets if self.multisets else m**size
        if len(present) == needed:
            return
        every = (
            combinations_with_replacement(self._places, size) if self.multisets else product(self._places, repeat=size)
        )
        missing = next(sample for sample in every if sample not in present)
        once_each = len({tuple(sorted(map(self._places.__getitem__, s))) for s in present}) == multisets == len(present)
        raise InputError(
            f"{self.source} has no row for the sample {_text(missing)}. Its samples of size {size} start on line "
            f"{next(iter(present.values())).line}, and it has {len(present):,} of the {count_text(needed)}. "
            + ("If the order does not matter, give --multisets." if once_each else "Add the missing rows.")
        )


def _as_number(name: str) -> Hashable:
    """The number that a reader would take it for, as with 1,5 and np.int64(1), or else text."""
    plain = without_numpy(name).replace(",", ".")
    return name if plain == name else read_name(plain)


def _text(sample: Sample) -> str:
    return shorten(spell_sample(list(map(spell, sample))))


def _read_losses(rows: list[Row]) -> dict[tuple[Any, Any], Number]:
    pairs = list(zip(_column(rows, "hypothesis"), _column(rows, "point"), strict=True))
    # H0 is h0, unless the table tells them apart by giving each a row of its own.
    folded = list(zip(_fold([h for h, _ in pairs]), _fold([z for _, z in pairs]), strict=True))
    first: dict[tuple[Any, Any], Row] = {}
    for (h, z), row in zip(folded if len(set(folded)) == len(set(pairs)) else pairs, rows, strict=True):
        if (earlier := first.setdefault((h, z), row)) is not row:
            raise row.error(f"the loss of {spell(h)} at {spell(z)} is on line {earlier.line} already. Give it once.")
    rows_of = Counter(h for h, _ in first)  # A stray row, such as a total, is the hypothesis with the fewest.
    for h, z in product(sorted(rows_of, key=rows_of.__getitem__), dict.fromkeys(z for _, z in first)):
        if (h, z) not in first:
            raise next(row for (other, _), row in first.items() if other == h).error(
                f"the hypothesis {spell(h)} has no loss at the point {spell(z)}, which line "
                f"{next(row.line for (_, other), row in first.items() if other == z)} names. Add a row for that pair."
            )
    return {pair: row.real("loss") for pair, row in first.items()}


def _column(rows: list[Row], column: str) -> list[Hashable]:
    for row in rows:
        if not row.cells[column]:
            raise row.error(f"the {column} is blank. Fill it in on every row.")
    names = {text: read_name(text) for text in {row.cells[column] for row in rows}}
    return [names[row.cells[column]] for row in rows]


def _fold(names: list[Hashable]) -> list[Hashable]:
    """Each name as it was first spelt, in whatever letter case."""
    first: dict[Hashable, Hashable] = {}
    return [first.setdefault(name.casefold() if isinstance(name, str) else name, name) for name in names]


def _group(rows: list[Row], columns: list[str], points: Names, hypotheses: Names) -> dict[Sample, dict[Any, Row]]:
    """The rows of each sample, by hypothesis."""
    random = "probability" in rows[0].cells
    for name in () if random else rows[0].cells:
        if name in ("p", "weight") or "prob" in name or difflib.get_close_matches(name, ["probability"]):
            raise InputError(f"{rows[0].path} has a column {name}. Name it probability, or remove it.")
    samples: dict[tuple[str, ...], Sample] = {}
    whole = columns[0] in WHOLE_SAMPLE
    groups: dict[Sample, dict[Any, Row]] = {}
    for row in rows:
        if (text := tuple([row.cells[column] for column in columns])) not in samples:
            samples[text] = points.sample(text[0], row) if whole else points.positions(list(text), row)
        entries, h = groups.setdefault(samples[text], {}), hypotheses.find(row.cells["hypothesis"], row)
        if h in entries:
            raise row.error(f"it repeats line {entries[h].line}: {_text(samples[text])} gives {spell(h)}. Keep one.")
        if entries and not random:
            raise row.error(
                f"the sample {_text(samples[text])} has a hypothesis on line {next(iter(entries.values())).line} "
                "already. If the learner is random, add a column named probability."
            )
        entries[h] = row
    return groups


def _law(sample: Sample, entries: dict[Any, Row]) -> Law[Any]:
    chances = {h: row.probability() if "probability" in row.cells else 1 for h, row in entries.items()}
    rows, mass = list(entries.values()), total(chances.values())
    try:
        if sums_to_one(mass):
            return from_pairs((h, p) for h, p in chances.items() if p != 0)
        fault = (
            f"sum to {shorten(formula(mass))}, not 1. Add any missing row, and write a rounded one such as 0.333 "
            f"exactly, as 1/3.{rescaling_hint(mass)}"
        )
    except Undecided:
        fault = "cannot be proved to sum to 1. Write the last as 1 less the others, as in 1 - exp(-1)."
    lines = f" (lines {shorten(', '.join(str(row.line) for row in rows))})" if len(rows) > 1 else ""
    raise rows[0].error(f"the probabilities of the sample {_text(sample)}{lines} {fault}")


def from_tables(learner: PathLike, *, loss: PathLike, multisets: bool = False, floats: Floats | None = None) -> Problem:
    """The problem of two tables, in CSV files or workbooks, under the uniform distribution.

    `learner` has the columns sample, hypothesis and, if it is random, probability. `loss` has hypothesis, point and
    loss, and its points are the domain. With `multisets`, one row stands for every order of its sample.
    A sample may also have a column for each position, and the losses may be a matrix. With floats="approx",
    probabilities that sum to 1 within 1e-9 are rescaled.

    Cells may be parted by commas, semicolons, tabs, bars, or spaces as R writes them, in UTF-8, UTF-16 or Windows-1252.
    Columns come in any order. Stray spaces, empty rows, a title, a repeated header and an index column are passed over.
    A merged cell stands in each of its places. A sample that is shorter than its positions ends in blanks or NA.
    What Python, NumPy and R print is read too: Fraction(1, 2), np.float64(0.5), array([0, 1]), [0 1] and TRUE.
    Digits may be grouped, as in 1,250.5. Quoted text is written as in Python.

    The names of positions share a prefix, and count from 0 or 1. In a matrix, every column to the right of `hypothesis`
    is a point; to turn it round, head that column `point`. A column `multiset` in place of `sample` implies
    `multisets`. Other columns are ignored. The domain is in rising order if it is all numbers, and otherwise in the
    order of the loss file. `--p 1/3,2/3` follows that order, if the file does too. A file of probabilities gives 0 to a
    point that it leaves out, and writes an array as a list.

    - As a name, `2`, `2.0` and `1/2` are numbers, and `(0,1)` is a tuple. `h0`, `01`, `0,5`, `New York` and `'1'` are
      text.
    - A sample is written `0 1`, `[0, 1]`, `c(0, 1)`, `'New York' Paris` or `[]`.
    - Letter case is ignored, and True and False are 1 and 0, unless the loss file tells such names apart.
    - A loss or a probability may be `0,5`, `5e-1` or `50%`, and outside the distribution an expression such as
      `exp(-1)`.
    - A workbook's formula counts as its saved value.
    """
    if hasattr(learner, "columns") or hasattr(loss, "columns"):
        raise InputError("A table is given as a data frame. Save it, as with pandas' to_csv, and give the file's name.")
    (rows, columns), losses = learner_rows(learner), loss_rows(loss)
    with floats_as(floats):
        problem = TableProblem(learner, rows, columns, losses, multisets)
    if has_long_decimals(rows, ["probability"]) or has_long_decimals(losses, ["hypothesis", "point", "loss"]):
        problem = copy.copy(problem)  # The learner holds the original, whose attributes name its checkpoints.
        problem.long_decimals = True
    return problem
