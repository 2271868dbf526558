"""Running a learner again on a table's datasets, in shards. The checker lists those datasets itself."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement, islice, product

import numpy as np

from exactstab.checker.document import Invalid
from exactstab.checker.laws import Matcher
from exactstab.errors import CallbackError
from exactstab.model.datasets import Dataset
from exactstab.parallel.execution import Execution
from exactstab.running.merging import law_ids
from exactstab.running.outputs import Outputs
from exactstab.running.purity import check_generators, spread

_WATCHED = 4
_RECHECKS = 16


@dataclass(frozen=True)
class DatasetOrder:
    """The tuples of `size` places below m, or just the sorted ones, in lexicographic order."""

    m: int
    size: int
    ordered: bool

    def at(self, rank: int) -> Dataset:
        if self.ordered:
            return tuple(rank // self.m**power % self.m for power in reversed(range(self.size)))
        sample, z = list[int](), 0
        while (left := self.size - len(sample)) and z < self.m - 1:
            # Among the sorted tuples of `left` places from z on, those that start with z come first.
            if rank < (starting := math.comb(left - 1 + self.m - 1 - z, left - 1)):
                sample.append(z)
            else:
                rank, z = rank - starting, z + 1
        return (*sample, *[z] * left)

    def between(self, start: int, stop: int) -> Iterator[Dataset]:
        """A later dataset agrees with the first up to some place, and is larger there."""
        first = self.at(start)
        later = (self._after(first[:i], z) for i in reversed(range(self.size)) for z in range(first[i] + 1, self.m))
        return islice(chain([first], chain.from_iterable(later)), stop - start)

    def _after(self, head: Dataset, z: int) -> Iterator[Dataset]:
        left = self.size - len(head) - 1
        tails = (
            product(range(self.m), repeat=left)
            if self.ordered
            else combinations_with_replacement(range(z, self.m), left)
        )
        return map((*head, z).__add__, tails)

    def run(self, outputs: Outputs, start: int, stop: int) -> list[int]:
        return list(map(outputs.run, self.between(start, stop)))


def replay_table(
    matcher: Matcher,
    datasets: DatasetOrder,
    table: list[int],
    ranks: list[int] | None,
    execution: Execution,
    advance: Callable[[int], None],
) -> None:
    """Raise `Invalid` at the first dataset whose law is not the listed one. `advance` is told how many more were run.

    With `ranks`, just those are run, in this process.
    """
    outputs = matcher.outputs

    def check(sample: Dataset, real: int, listed: int) -> int:
        if not matcher.same(real, listed):
            raise Invalid(f"{outputs.call_text(sample)}, or its loss, is not what the certificate lists.")
        return real

    def here(start: int, stop: int) -> list[int]:
        entries = zip(datasets.between(start, stop), table[start:stop], strict=True)
        return [check(sample, outputs.run(sample), listed) for sample, listed in entries]

    try:
        check_generators(outputs, map(datasets.at, spread(len(table), _WATCHED) if ranks is None else ranks[:_WATCHED]))
        if ranks is not None:
            for rank in ranks:
                here(rank, rank + 1)
                advance(1)
            return
        name = f"replay-{outputs.problem.learner.form}-m{datasets.m}-n{datasets.size}"
        shards = law_ids(
            outputs, datasets.run, datasets.at, len(table), execution, name=name, rechecks=_RECHECKS, here=here
        )
        with closing(shards):
            for start, ids in shards:
                listed = np.array(table[start : start + len(ids)], np.int64)
                _, firsts = np.unique(listed * len(outputs.laws) + ids, return_index=True)
                for place in np.sort(firsts).tolist():
                    if not matcher.same(real := int(ids[place]), table[start + place]):
                        check(datasets.at(start + place), real, table[start + place])
                advance(len(ids))
    except CallbackError as error:
        raise Invalid(f"The target fails on a dataset that the certificate lists: {error}") from error
