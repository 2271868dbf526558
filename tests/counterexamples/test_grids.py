"""The pruned grids against plain products, with renamings worked out apart from the product's code."""

from itertools import permutations, product

import pytest

import exactstab as es
from exactstab.counterexamples.grids import Grid, ladder
from exactstab.counterexamples.table_cases import Shape, TableCase, TableMeasures, datasets
from exactstab.exact.combinatorics import composition, count_compositions
from exactstab.expressions import Query
from tests.counterexamples.support import question


def splits(total, parts):
    return [w for w in product(range(total + 1), repeat=parts) if sum(w) == total]


def unpruned(grid):
    m, k = grid.shape.m, grid.hypotheses
    ps = [p for q in range(1, grid.distributions + 1) for p in splits(q, m)] if grid.distributions else [(1,) * m]
    losses = product(product(range((grid.losses or 0) + 1), repeat=m), repeat=k)
    for p, loss, laws in product(ps, losses, product(splits(grid.laws, k), repeat=grid.shape.rows)):
        yield TableCase(grid.shape, p, laws, loss, grid.losses or 1)


def pruned(grids, asked):
    blocks = [block for grid in grids for block in grid.blocks(asked)]
    return [case for block in blocks for rank in range(block.ranks) for case in block.cases(rank)]


def orbit(case):
    """The least description over all renamings."""
    shape, forms = case.shape, []
    p = [w * 12 // sum(case.p) for w in case.p]
    laws = [[w * 12 // sum(law) for w in law] for law in case.laws]
    for points, names in product(permutations(range(shape.m)), permutations(range(len(case.losses)))):
        table = [laws[shape.row([points[z] for z in sample])] for sample in datasets(shape)]
        losses = tuple(tuple(case.losses[h][z] * 12 // case.scale for z in points) for h in names)
        forms.append((tuple(p[z] for z in points), losses, tuple(tuple(law[h] for h in names) for law in table)))
    return min(forms)


@pytest.mark.parametrize(
    ("shape", "laws", "losses", "distributions"),
    [
        (Shape(1, 2, False, False), 2, 2, 3),
        (Shape(1, 3, False, True), 1, 1, 2),
        (Shape(2, 2, True, True), 1, 1, 2),
        (Shape(2, 3, False, False), 1, 1, None),
    ],
)
def test_each_class_of_renamings_comes_exactly_once(shape, laws, losses, distributions):
    grids = [Grid(shape, 2, d + 1, e + 1, distributions) for d in range(laws) for e in range(losses)]
    assert sorted(map(orbit, pruned(grids, question("gap <= 0")))) == sorted(set(map(orbit, unpruned(grids[-1]))))


@pytest.mark.parametrize(
    ("names", "shape", "laws", "losses", "distributions"),
    [
        (["gap", "gamma", "beta", "G"], Shape(1, 2, False, False), 2, 1, 2),
        (["argument_stability", "dp_ratio_loo"], Shape(2, 2, False, True), 1, None, None),
        (["argument_stability", "gamma"], Shape(1, 2, False, False), 1, 1, None),
    ],
)
def test_three_hypotheses_lose_no_values(names, shape, laws, losses, distributions):
    def values(cases):
        tables = (TableMeasures(case, es.Limits()) for case in cases)
        return {tuple(table.value(Query(name)) for name in names) for table in tables}

    grids = [Grid(shape, k, d + 1, losses, distributions) for k in (2, 3) for d in range(laws)]
    asked = question(f"E({' + '.join(names)}) <= 0")
    assert values(pruned(grids, asked)) == values(unpruned(grids[-1]))


@pytest.mark.parametrize("most", [1, 7, 100, 8000])
@pytest.mark.parametrize("claim", ["gap <= 0", "mutual_information <= 1", "gamma_loo <= 1"])
def test_a_grid_comes_with_the_coarser_ones_that_its_pruning_relies_on(claim, most):
    grids = ladder(question(claim), 1, 2, 4, most)
    found = {(grid.hypotheses, grid.laws, grid.losses or 1): grid.distributions or 0 for grid in grids}
    for (k, d, e), finest in found.items():
        assert all(found[coarser] >= finest for coarser in product(range(2, k + 1), range(1, d + 1), range(1, e + 1)))


def test_a_block_has_the_size_of_its_cases():
    asked = question("gap <= 0")
    for block in Grid(Shape(1, 2, False, False), 2, 4, 2, 4).blocks(asked):
        sizes = {tuple(sorted(c.denominators(asked)))[::-1] for rank in range(block.ranks) for c in block.cases(rank)}
        assert sizes == {block.size.denominators}


def test_compositions_are_ranked_without_gaps():
    listed = [composition(4, 3, rank) for rank in range(count_compositions(4, 3))]
    assert listed == sorted(splits(4, 3), reverse=True)
