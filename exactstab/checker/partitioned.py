"""The evidence of a partitioned problem. The checker tries every move within one cell, and between two."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product
from typing import Any

from exactstab.checker.cells import CellEvidence, gap_law
from exactstab.checker.document import Document, Invalid, field, text_of
from exactstab.checker.evidence import Evidence
from exactstab.errors import TooLarge
from exactstab.exact.combinatorics import multinomial
from exactstab.exact.reals import Number, maximum, total
from exactstab.expressions import Query
from exactstab.model.datasets import Dataset
from exactstab.model.layout import Layout, Where
from exactstab.model.neighbors import REMOVE, REPLACE, Relation
from exactstab.model.partitioned import Partitioned
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress
from exactstab.reference.definitions import DEFINITIONS, Pair
from exactstab.reference.pairs import DIVERGENCES, Outcome, Output

_RUNS_AN_OUTCOME = 10


class PartitionedTable(Evidence):
    def __init__(self, document: Document) -> None:
        described, kinds = field(document.data, "cells", list), field(document.evidence, "kinds", list)
        if len(described) != len(kinds):
            raise Invalid("The evidence does not have one entry for each kind of cell.")
        self.cells = [CellEvidence(*pair, document) for pair in zip(described, kinds, strict=True)]
        if sum(cell.kind.copies for cell in self.cells) < 2 or not any(cell.kind.weight for cell in self.cells):
            raise Invalid("A partitioned problem needs two copies or more, and some positive weight.")
        self.document, self.layout = document, Layout([cell.kind for cell in self.cells])
        super().__init__((), self.layout.distribution, document.n, document.limits)
        self.domain, self.m = self.layout.domain, self.layout.m
        self.identified = any(cell.listing.identified for cell in self.cells)
        self._labels = {h: text for cell in self.cells for h, text in cell.listing.labels.items()}
        self._joined: dict[tuple[Outcome, ...], Outcome] = {}
        self._parts: dict[Outcome, tuple[Outcome, ...]] = {}
        self._whole: dict[Dataset, Output] = {}
        self._outcomes_made = 0

    def place(self, point: Any) -> int:
        if isinstance(point, list) and len(point) == 3 and type(point[0]) is type(point[1]) is int:
            kind, copy, z = point
            cell = self.cells[kind] if 0 <= kind < len(self.cells) else None
            if cell and 0 <= copy < cell.kind.copies and text_of(z) in cell.places:
                return self.layout.place((kind, copy), cell.places[text_of(z)])
        raise Invalid(f"A witness has the point {text_of(point)}, which is not in the domain.")

    def label(self, outcome: Outcome) -> str:
        return "[" + ", ".join(self._labels[part] for part in self._parts[outcome]) + "]"

    def comparable(self, size: int) -> bool:
        return all(cell.comparable for cell in self.cells)

    def _product(self, outputs: Sequence[Output]) -> Output:
        """The law of independent cells. A joint hypothesis has their losses end to end."""
        self._outcomes_made += math.prod(len(output.law) for output in outputs) * len(outputs)
        if self._outcomes_made * _RUNS_AN_OUTCOME > self.limits.datasets:
            raise TooLarge(f"The joint laws of the cells are too many. {self.limits.how_to_raise('datasets')}")
        law: dict[Outcome, Number] = {}
        for parts in product(*(output.law for output in outputs)):
            if parts not in self._joined:
                self._joined[parts] = Outcome(tuple(h.shown for h in parts), [x for h in parts for x in h.losses])
                self._parts[self._joined[parts]] = parts
            chances = (output.law[h] for output, h in zip(outputs, parts, strict=True) if len(output.law) > 1)
            law[self._joined[parts]] = math.prod(chances, start=Fraction(1))
        return Output(law)

    def _of_cells(self, sample: Dataset, cells: Iterable[Where]) -> list[Output]:
        parts, empty = self.layout.split(sample), [cell.output(()) for cell in self.cells]
        return [self.cells[where[0]].output(parts[where]) if where in parts else empty[where[0]] for where in cells]

    # The cells that a witness touches.

    def _shown(self, sides: Sequence[Dataset], places: Iterable[int]) -> list[Where]:
        held = [list(self.layout.split(side)) for side in sides]
        sizes = (
            {where: len(output.law) for where, output in zip(cells, self._of_cells(side, cells), strict=True)}
            for side, cells in zip(sides, held, strict=True)
        )
        whole = self.layout.lists_whole(sizes, [len(cell.output(()).law) for cell in self.cells])
        return list(self.layout.cells()) if whole else sorted({self.layout.locate(place)[0] for place in places})

    def _changed(self, sample: Dataset, neighbor: Dataset) -> Counter[int]:
        return (Counter(sample) - Counter(neighbor)) + (Counter(neighbor) - Counter(sample))

    def compared(self, sample: Dataset, neighbor: Dataset) -> tuple[Output, Output]:
        cells = self._shown((sample, neighbor), self._changed(sample, neighbor))
        return self._product(self._of_cells(sample, cells)), self._product(self._of_cells(neighbor, cells))

    def cells_of_event(self, sides: Sequence[Dataset], z: int | None) -> list[list[int]] | None:
        cells = self._shown(sides, self._changed(*sides) if z is None else [z])
        return None if len(cells) == self.layout.copies else [list(where) for where in cells]

    def loss(self, sample: Dataset, z: int) -> Number:
        where, place = self.layout.locate(z)
        return self._of_cells(sample, [where])[0].losses[place]

    def possible(self, sample: Dataset, z: int) -> Iterator[tuple[str, Number]]:
        (where, place), cells = self.layout.locate(z), self._shown([sample], [z])
        joint, slot = self._product(self._of_cells(sample, cells)), cells.index(where)
        return ((self.label(h), self._parts[h][slot].losses[place]) for h in joint.law)

    # Measures by cells.

    def find(self, measure: Query) -> Finding:
        name = measure.name
        if DEFINITIONS[name].reads == "problem":
            return Finding(self.layout.collision) if name == "collision" else super().find(measure)
        self.require(name, ())
        if name in DIVERGENCES:
            return self.worst_of(measure, self._law_pairs(DIVERGENCES[name].neighbors))
        if name == "epsilon":
            return self.epsilon()
        if name.startswith("loss_"):
            return self.loss_bound(name, (h for cell in self.cells for output in cell.outputs for h in output.law))
        if name in ("gamma", "gamma_loo"):
            pairs = self._within(added=name == "gamma", removed=True)
            return Finding(maximum(x - y for a, b in pairs for x, y in zip(a.losses, b.losses, strict=True)))
        if name in ("gap", "risk", "empirical_risk"):
            risk, empirical = self._risks
            return Finding({"risk": risk, "empirical_risk": empirical, "gap": risk - empirical}[name])
        law = gap_law(self.cells, self.layout.shares, name == "Gbar", self.limits) if name in ("G", "Gbar") else None
        return super().find(measure) if law is None else Finding(law)

    def _within(self, *, added: bool, removed: bool) -> set[tuple[Output, Output]]:
        """One cell's laws, both ways round, when its point becomes another of its own, or when it loses the point."""
        pairs: set[tuple[Output, Output]] = set()
        for after, before in (gain for cell in self.cells for gain in cell.gains):
            pairs.update(combinations(after, 2) if added else ())
            pairs.update((law, before) for law in after if removed)
        return pairs | {(b, a) for a, b in pairs}

    def _law_pairs(self, relation: Relation) -> Iterator[Pair]:
        yield from (Pair(a, b) for a, b in self._within(added=relation is REPLACE, removed=relation is REMOVE))
        if relation is REMOVE:  # A removal changes one cell alone.
            return
        gains: list[dict[tuple[Output, Output], set[int]]] = [{} for _ in self.cells]
        for found, cell in zip(gains, self.cells, strict=True):
            for (after, before), totals in cell.gains.items():
                for law in after:
                    found.setdefault((law, before), set()).update(totals)
        least = [{gain: min(totals) for gain, totals in found.items()} for found in gains]
        for a, b in product(range(len(gains)), repeat=2):
            for ours, theirs in product(gains[a], gains[b]) if a != b or self.cells[a].kind.copies > 1 else ():
                # The other n - 1 points lie in these two cells, or in a third if there is one.
                if self.layout.copies == 2:
                    feasible = any(self.n - 1 - k in gains[b][theirs] for k in gains[a][ours])
                else:
                    feasible = least[a][ours] + least[b][theirs] < self.n
                if feasible:
                    yield Pair(self._product([ours[0], theirs[1]]), self._product([ours[1], theirs[0]]))

    @cached_property
    def _risks(self) -> tuple[Number, Number]:
        population, empirical = [], []
        for cell, q in zip(self.cells, self.layout.shares, strict=True):
            sums: list[tuple[list[Number], list[Number]]] = [([], []) for _ in range(self.n + 1)]
            for k, risk, seen, p in cell.shares_of_gap(q, averaged=True):
                sums[k][0].append(p * risk)
                sums[k][1].append(p * seen)
            for k, (risks, seens) in enumerate(sums):
                chance = cell.kind.copies * math.comb(self.n, k) * q**k * (1 - q) ** (self.n - k)
                population.append(chance * total(risks))
                empirical.append(chance * total(seens))
        return total(population), total(empirical)

    # Any other measure goes through every dataset, with the law of all cells.

    def output(self, sample: Dataset) -> Output:
        key = tuple(sorted(sample))
        if key not in self._whole:
            self._admit(self.layout.copies)
            self._whole[key] = self._product(self._of_cells(key, self.layout.cells()))
        return self._whole[key]

    def _admit(self, steps: int) -> None:
        if steps > self.limits.steps:
            raise TooLarge(f"A measure needs every dataset of all cells. {self.limits.how_to_raise('steps')}")

    def indices(self) -> Iterable[int]:
        return [0]

    def draws(self, size: int) -> Iterator[tuple[int, Dataset]]:
        self._admit(self.m)
        self._admit(math.comb(size + self.m - 1, size))
        return ((multinomial(Counter(s).values()), s) for s in combinations_with_replacement(range(self.m), size))

    def cmi(self) -> Finding:
        self._admit((2 * self.m**2) ** min(self.n, 64))
        return super().cmi()

    def replay(self, problem: Problem, most: int | None, progress: Progress, execution: Execution) -> tuple[int, int]:
        assert isinstance(problem, Partitioned)
        if [k[2:] for k in problem.layout.kinds] != [k[2:] for k in self.layout.kinds]:
            raise Invalid("The target has other kinds, copies or weights of cells than the certificate.")
        done, everything = 0, sum(len(cell.ids) for cell in self.cells)
        for cell, real in zip(self.cells, problem.cells, strict=True):
            done += cell.replay(real.problem, most, execution)
            progress("Replaying the cells", done, everything)
        return done, everything
