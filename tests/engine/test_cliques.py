"""Dropping repeats loses no combination of laws. A maximum seldom shows such a loss, as it is attained many times."""

from itertools import combinations, product

import numpy as np
import pytest

import exactstab as es
from exactstab.engine.cliques import distinct_cliques, distinct_pairs
from exactstab.engine.form import Cliques
from exactstab.engine.laws import LawTable
from exactstab.running.outputs import Outputs


def blocks_of(columns, laws):
    """Two blocks that overlap. `locate` gives the column that it is asked about."""
    outputs = Outputs(es.Problem(domain=[0], learner=max, loss=max))
    for h in range(laws):
        outputs.intern(h)
    table = LawTable(outputs)
    for part in (columns[::2], columns):
        yield Cliques(table, np.array(part, np.uint8).T, lambda column, a, b, part=part: part[column])


@pytest.mark.parametrize(("laws", "width"), [(1, 2), (2, 5), (5, 3), (40, 2)])
def test_each_column_is_kept_once_and_keeps_its_place(laws, width):
    columns, kept = list(product(range(laws), repeat=width)), []
    for block in distinct_cliques(blocks_of(columns, laws)):
        found = list(map(tuple, block.ids.T.tolist()))
        assert found == [block.locate(i, 0, 1) for i in range(len(found))]
        kept += found
    assert sorted(kept) == columns


@pytest.mark.parametrize(("laws", "width"), [(2, 5), (5, 3), (40, 2)])
def test_each_pair_of_different_laws_comes_once(laws, width):
    found = [
        tuple(sorted(pair))
        for block, columns, a, b in distinct_pairs(blocks_of(list(product(range(laws), repeat=width)), laws))
        for pair in zip(block.ids[a, columns].tolist(), block.ids[b, columns].tolist(), strict=True)
    ]
    assert sorted(found) == list(combinations(range(laws), 2))
