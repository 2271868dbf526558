"""The question that a `worst` certificate answers, rebuilt from its parameters, and the learner that it lists."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

from flint import fmpq

from exactstab.checker.document import Invalid, check_format, field, unreadable
from exactstab.errors import InputError, TooLarge
from exactstab.exact.combinatorics import compositions, multinomial
from exactstab.exact.rationals import parse_rational, to_fmpq
from exactstab.limits import Limits
from exactstab.messages import brief, count_text, shorten

ZERO = fmpq(0)


class Program:
    """The learner has a row for each dataset: its losses under gamma, else its law on the zero-one loss vectors."""

    def __init__(self, data: Any, limits: Limits) -> None:
        check_format(data)
        self.limits, self.n, self.m = limits, field(data, "n", int), field(data, "m", int)
        self._numbers: dict[str, fmpq] = {}
        self.p = [self.number(p) for p in field(data, "distribution", list)]
        self.constraint, self.bound = field(data, "constraint", str), self.number(field(data, "bound", str))
        objective, form = field(data, "objective", str), field(data, "form", str)
        for name, value, known in (
            ("constraint", self.constraint, ("gamma", "beta", "dp_ratio")),
            ("objective", objective, ("gap", "tail")),
            ("form", form, ("counts", "ordered")),
        ):
            if value not in known:
                raise unreadable(f"this release does not know the {name} {brief(value)}")
        self.threshold = self.number(field(data, "threshold", str)) if objective == "tail" else None
        self.ordered, self.of_laws = form == "ordered", self.constraint != "gamma"
        if self.n < 1:
            raise Invalid(f"The sample size is {self.n}.")
        if len(self.p) != self.m or sum(self.p) != 1 or min(self.p) < 0:
            raise Invalid("The distribution is not one rational probability for each point, with the sum 1.")
        if objective == "tail" and self.of_laws:
            raise Invalid(f"A tail is certified under gamma alone, not under {self.constraint}.")
        if self.bound < (1 if self.constraint == "dp_ratio" else 0):
            raise Invalid(f"No learner has {self.constraint} <= {shorten(str(self.bound))}.")
        self.learner = self._read_learner(field(data, "learner", list))
        n, m = self.n, self.m
        self.datasets = list(product(range(m), repeat=n) if self.ordered else compositions(n, m))
        self.counts = [tuple(map(s.count, range(m))) for s in self.datasets] if self.ordered else self.datasets
        self.chances = [
            math.prod((p**c for p, c in zip(self.p, counts, strict=True)), start=fmpq(1))
            * (1 if self.ordered else multinomial(counts))
            for counts in self.counts
        ]

    def number(self, text: Any) -> fmpq:
        if not isinstance(text, str):
            raise unreadable(f'{brief(text, 60)} stands where a rational such as "1/3" belongs')
        if text not in self._numbers:
            try:
                self._numbers[text] = to_fmpq(parse_rational(text, self.limits))
            except InputError as error:
                raise unreadable(str(error).rstrip(".")) from None
        return self._numbers[text]

    def _read_learner(self, rows: list[Any]) -> list[list[fmpq]]:
        n, m = self.n, self.m
        if m == 1 and n > self.limits.steps:  # On more points, the length of the table bounds n.
            raise TooLarge(f"Its one dataset has {count_text(n)} points. {self.limits.how_to_raise('steps')}")
        if (m > 1 and n >= len(rows)) or len(rows) != (m**n if self.ordered else math.comb(n + m - 1, n)):
            raise Invalid(f"The learner has {len(rows):,} rows, which is not one for each dataset.")
        width = 2**m if self.of_laws else m
        if not all(isinstance(row, list) and len(row) == width for row in rows):
            raise Invalid(f"Each row of the learner needs {count_text(width)} entries.")
        return [list(map(self.number, row)) for row in rows]

    def gains(self, i: int) -> list[fmpq]:
        """Gbar on dataset i is the sum of these times the entries of its row."""
        each = [p - fmpq(c, self.n) for p, c in zip(self.p, self.counts[i], strict=True)]
        if not self.of_laws:
            return each
        sums = [ZERO]
        for gain in each:  # Hypothesis k has the loss 1 at z just if bit z of k is set.
            sums += [other + gain for other in sums]
        return sums

    def distance(self, i: int, j: int) -> int:
        """The fewest replacements that turn one dataset into the other."""
        pairs = zip(self.datasets[i], self.datasets[j], strict=True)
        return sum(a != b for a, b in pairs) if self.ordered else sum(max(a - b, 0) for a, b in pairs)

    def _cliques(self) -> Iterator[list[int]]:
        """The datasets that share n - 1 points, for each choice of those."""
        place = {dataset: i for i, dataset in enumerate(self.datasets)}
        points = range(self.m)
        if self.m == 1:
            return
        if self.ordered:
            for rest, k in product(product(points, repeat=self.n - 1), range(self.n)):
                yield [place[(*rest[:k], z, *rest[k:])] for z in points]
        else:
            for rest in compositions(self.n - 1, self.m):
                yield [place[(*rest[:z], rest[z] + 1, *rest[z + 1 :])] for z in points]

    def name(self, i: int) -> str:
        return f"the {'dataset' if self.ordered else 'counts'} {brief(self.datasets[i], 80)}"

    def check_learner(self) -> None:
        for i, row in enumerate(self.learner):
            if min(row) < 0 or max(row) > 1 or (self.of_laws and sum(row) != 1):
                what = "a law" if self.of_laws else "a vector of losses from 0 to 1"
                raise Invalid(f"The learner's row for {self.name(i)} is not {what}.")
        for clique in self._cliques():
            for i, j in permutations(clique, 2):
                if not self._close(self.learner[i], self.learner[j]):
                    raise Invalid(
                        f"The learner breaks {self.constraint} <= {shorten(str(self.bound))} "
                        f"between {self.name(i)} and {self.name(j)}."
                    )

    def _close(self, row: list[fmpq], other: list[fmpq]) -> bool:
        pairs = zip(row, other, strict=True)
        if self.constraint == "beta":
            return bool(sum((a - b for a, b in pairs if a > b), ZERO) <= self.bound)
        if self.constraint == "gamma":
            return all(a - b <= self.bound for a, b in pairs)
        return all(a <= self.bound * b for a, b in pairs)

    def attained(self) -> fmpq:
        """The learner's gap, or its tail."""
        value = ZERO
        for i, (row, chance) in enumerate(zip(self.learner, self.chances, strict=True)):
            gbar = sum((gain * x for gain, x in zip(self.gains(i), row, strict=True)), ZERO)
            value += chance * (gbar if self.threshold is None else int(gbar >= self.threshold))
        return value
