"""Evidence with one law id a dataset. The checker lists the datasets itself, so none can be left out."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product

from exactstab.checker.document import Document, Invalid, field
from exactstab.checker.laws import Matcher
from exactstab.checker.listed import Listed, match_floats
from exactstab.checker.replay import DatasetOrder, replay_table
from exactstab.errors import CallbackError, TooLarge, Undefined
from exactstab.exact.combinatorics import compositions, multinomial
from exactstab.exact.reals import maximum, minimum
from exactstab.messages import count_text
from exactstab.model.datasets import Dataset
from exactstab.model.neighbors import REMOVE, REPLACE, Relation
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress
from exactstab.reference.definitions import Group, Pair
from exactstab.reference.pairs import Output
from exactstab.running.outputs import Outputs
from exactstab.running.purity import spread


class TableEvidence(Listed):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        evidence = document.evidence
        if self.m == 1 and self.n > self.limits.steps:  # On more points, the length of the table bounds n.
            raise TooLarge(f"Its one dataset has {count_text(self.n)} points. {self.limits.how_to_raise('steps')}")
        self.ids: dict[int, list[int]] = {}
        for size, part in ((self.n, evidence), (self.n - 1, evidence.get("smaller"))):
            if part is not None:
                table = field(part, "table", list)
                if self.m > 1 and self.surely_more(size, len(table)):
                    raise Invalid(f"The table has {len(table):,} entries, too few for the datasets of {size} points.")
                self.ids[size] = self.listing.ids(table, self.count(size), f"The table for {size} points")
                self.comparable_at[size] = field(part, "comparable", bool)

    @abstractmethod
    def count(self, size: int) -> int: ...

    @abstractmethod
    def surely_more(self, size: int, entries: int) -> bool:
        """A quick test that spares computing an astronomical `count`."""

    @abstractmethod
    def rank(self, sample: Dataset) -> int: ...

    @abstractmethod
    def cliques(self, smaller: list[int] | None) -> set[tuple[int, ...]]:
        """For each way to fix n - 1 points, the law ids with each point in the last place; then that of `smaller`."""

    def table(self, size: int) -> list[int]:
        if size not in self.ids:
            raise Undefined("The certificate has no table for n - 1 points.")
        return self.ids[size]

    def output(self, sample: Dataset) -> Output:
        return self.listing.outputs[self.table(len(sample))[self.rank(sample)]]

    def outputs(self, relation: Relation = REPLACE) -> list[Output]:
        used = set[int]().union(*map(self.table, relation.sizes(self.n)))
        return [self.listing.outputs[law] for law in sorted(used)]

    @cached_property
    def _cliques(self) -> list[list[Output]]:
        return [[self.listing.outputs[law] for law in clique] for clique in set(map(frozenset, self.cliques(None)))]

    def edges(self, relation: Relation) -> Iterator[Pair]:
        return {REPLACE: self._replacements, REMOVE: self._removals}[relation]()

    def _replacements(self) -> Iterator[Pair]:
        """Neighbours with one law change nothing, so one such pair stands for all."""
        seen: set[frozenset[Output]] = set()
        for clique in self._cliques:
            for pair in combinations(clique, 2):
                if frozenset(pair) not in seen:
                    seen.add(frozenset(pair))
                    yield Pair(*pair)
        if not seen:
            yield Pair(self._cliques[0][0], self._cliques[0][0])

    def _removals(self) -> Iterator[Pair]:
        pairs = {(law, clique[-1]) for clique in self.cliques(self.table(self.n - 1)) for law in clique[:-1]}
        return (Pair(self.listing.outputs[full], self.listing.outputs[less]) for full, less in sorted(pairs))

    def uniform(self, relation: Relation) -> Finding:
        """Any two datasets of a clique are neighbours, so its largest change is its largest loss minus its least."""
        if relation is not REPLACE:
            return super().uniform(relation)
        columns = (set(column) for clique in self._cliques for column in zip(*(x.losses for x in clique), strict=True))
        return Finding(maximum(maximum(column) - minimum(column) for column in columns))

    def replay(self, problem: Problem, most: int | None, progress: Progress, execution: Execution) -> tuple[int, int]:
        self.match_points(problem)
        outputs, done, everything = Outputs(problem, self.limits), 0, sum(map(len, self.ids.values()))
        matcher = Matcher(self.listing, outputs)

        def advance(more: int) -> None:
            nonlocal done
            done += more
            progress("Replaying the learner", done, everything)

        for size, table in self.ids.items():
            ranks = spread(len(table), most) if most is not None and most < len(table) else None
            datasets = DatasetOrder(self.m, size, ordered=isinstance(self, OrderedTable))
            replay_table(matcher, datasets, table, ranks, execution, advance)
            every_entry = most is None or most >= len(self.table(self.n))
            if outputs.comparable != self.comparable_at[size] and (every_entry or not outputs.comparable):
                raise Invalid("The target and the certificate differ on whether hypotheses compare by value.")
        match_floats(outputs, self.document)
        if done == everything and self.lacks_smaller and not self._fails_on_fewer(outputs):
            raise self.answers_on_fewer()
        return done, everything

    def _fails_on_fewer(self, outputs: Outputs) -> bool:
        try:
            for sample in self.datasets(self.n - 1):
                outputs.run(sample)
        except CallbackError:
            return True
        return False

    @abstractmethod
    def datasets(self, size: int) -> Iterable[Dataset]:
        """In the order of the table."""


class OrderedTable(TableEvidence):
    def count(self, size: int) -> int:
        return int(self.m**size)

    def surely_more(self, size: int, entries: int) -> bool:
        return size > entries.bit_length()

    def cmi_steps(self) -> int:
        return int((2 * self.m**2) ** self.n)

    def datasets(self, size: int) -> Iterable[Dataset]:
        return product(range(self.m), repeat=size)

    def rank(self, sample: Dataset) -> int:
        rank = 0
        for z in sample:
            rank = rank * self.m + z
        return rank

    def cliques(self, smaller: list[int] | None) -> set[tuple[int, ...]]:
        """The datasets that differ at place i alone lie `step` = m**(n - 1 - i) apart in the table."""
        table, m, found = self.table(self.n), self.m, set[tuple[int, ...]]()
        for i in range(self.n):
            step = m ** (self.n - 1 - i)
            if m**i <= step:
                for head in range(m**i):
                    rows = [table[(head * m + z) * step : (head * m + z + 1) * step] for z in range(m)]
                    found.update(
                        zip(*rows, *([smaller[head * step : (head + 1) * step]] if smaller else []), strict=True)
                    )
            else:
                for tail in range(step):
                    rows = [table[z * step + tail :: m * step] for z in range(m)]
                    found.update(zip(*rows, *([smaller[tail::step]] if smaller else []), strict=True))
        return found

    @cached_property
    def _groups(self) -> list[Group]:
        """A dataset's counts are the digits, in base n + 1, of the sum of (n + 1)**z over its points."""
        powers = [(self.n + 1) ** z for z in range(self.m)]
        ways = Counter(zip(map(sum, product(powers, repeat=self.n)), self.table(self.n), strict=True))
        return [
            Group(
                count,
                {z: c for z, power in enumerate(powers) if (c := code // power % (self.n + 1))},
                self.listing.outputs[law],
            )
            for (code, law), count in ways.items()
        ]

    def groups(self) -> Iterable[Group]:
        return self._groups


class CountsTable(TableEvidence):
    def count(self, size: int) -> int:
        return math.comb(size + self.m - 1, self.m - 1)

    def surely_more(self, size: int, entries: int) -> bool:
        return size >= entries or min(size, self.m - 1) > entries.bit_length()

    def cmi_steps(self) -> int:
        return math.comb(self.n + self.m**2 - 1, self.n)

    def datasets(self, size: int) -> Iterable[Dataset]:
        return combinations_with_replacement(range(self.m), size)

    @cached_property
    def _ranks(self) -> dict[tuple[int, ...], int]:
        return {counts: rank for size in self.ids for rank, counts in enumerate(compositions(size, self.m))}

    def rank(self, sample: Dataset) -> int:
        counts = Counter(sample)
        return self._ranks[tuple(counts[z] for z in range(self.m))]

    def indices(self) -> Iterable[int]:
        return [0]

    def draws(self, size: int) -> Iterable[tuple[int, Dataset]]:
        return ((multinomial(Counter(sample).values()), sample) for sample in self.datasets(size))

    def cliques(self, smaller: list[int] | None) -> set[tuple[int, ...]]:
        table, found = self.table(self.n), set[tuple[int, ...]]()
        for rank, rest in enumerate(compositions(self.n - 1, self.m)):
            laws = [table[self._ranks[(*rest[:z], rest[z] + 1, *rest[z + 1 :])]] for z in range(self.m)]
            found.add((*laws, smaller[rank]) if smaller else tuple(laws))
        return found

    def groups(self) -> Iterator[Group]:
        for counts, law in zip(compositions(self.n, self.m), self.table(self.n), strict=True):
            yield Group(multinomial(counts), {z: c for z, c in enumerate(counts) if c}, self.listing.outputs[law])

    def supersamples(self) -> Iterator[tuple[Fraction, Iterable[tuple[Fraction, Dataset]]]]:
        """The order of the pairs, and within a pair, changes nothing that this learner can see."""
        for pairs in combinations_with_replacement(combinations_with_replacement(range(self.m), 2), self.n):
            kinds = Counter(pairs)
            ways = multinomial(kinds.values()) * 2 ** sum(a != b for a, b in pairs)
            if chance := self.chance(ways, Counter(z for pair in pairs for z in pair)):
                splits = product(*(_splits(a, b, k) for (a, b), k in kinds.items()))
                yield (
                    chance,
                    [(math.prod((p for p, _ in s), start=Fraction(1)), sum((d for _, d in s), ())) for s in splits],
                )


def _splits(a: int, b: int, k: int) -> list[tuple[Fraction, Dataset]]:
    """The law of the points that are picked from k pairs (a, b)."""
    if a == b:
        return [(Fraction(1), (a,) * k)]
    return [(Fraction(math.comb(k, j), 2**k), (a,) * j + (b,) * (k - j)) for j in range(k + 1)]
