"""Maxima of the loss. Within a clique, the largest change of a loss is its largest value minus its least."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from exactstab.engine.arrays import Array, objects, spans
from exactstab.engine.form import Cliques, Form, Needs
from exactstab.engine.laws import LawTable, Ratios, Screen, screen
from exactstab.engine.shortcuts import as_enumerated
from exactstab.engine.weighted import whole_weights
from exactstab.exact.reals import Number
from exactstab.exact.values import Extended, best_of, near_best, quick_key
from exactstab.expressions import Query
from exactstab.measures.record import Exact, Job, Measure, Measured, WitnessKind
from exactstab.measures.spots import Spot, witness_at
from exactstab.model.datasets import points_at
from exactstab.model.neighbors import CHOSEN, REMOVE
from exactstab.model.witnesses import Finding, Witness

Matrix = Callable[[LawTable], tuple[Callable[[int, int], Number], Screen]]

_AT_ONCE = 2**14
"""The losses that an exact screen reads in one step, of which only the first largest change can be the witness."""


def _candidates(blocks: Iterable[Cliques], matrix: Matrix) -> Iterator[tuple[Number, tuple[Spot, int]]]:
    """The exact change at every place that the screen cannot rule out."""
    table, floor, decided = None, -math.inf, set[tuple[int, int, int]]()
    for block in blocks:
        if len(block.ids) < 2:
            continue
        exact, (values, error) = matrix(block.laws)
        if block.laws is not table:
            table, floor, decided = block.laws, -math.inf, set()
            first = Spot(block, 0, 0, 1)  # A witness even if nothing ever changes.
            high, low = first.laws()
            yield exact(high, 0) - exact(low, 0), (first, 0)
        ids = block.ids.astype(np.intp)
        for start, stop in spans(len(values), 1 if error else _AT_ONCE // ids.size):
            seen = values[start:stop].take(ids, axis=1)  # By point, row and column.
            spread = seen.max(axis=1) - seen.min(axis=1)
            k, column = divmod(int(spread.argmax()), spread.shape[1])
            z, seen, spread = start + k, seen[k], spread[k]
            if not error:
                a, b = int(seen[:, column].argmax()), int(seen[:, column].argmin())
                spots = [Spot(block, column, a, b)] if a != b and int(spread[column]) > floor else []
                floor = max(floor, int(spread[column]))
            else:
                # A screened change is within 3 errors of the true one: two entries and one subtraction.
                floor = max(floor, float(spread[column]) - 6 * error)
                spots = list(_survivors(block, seen, np.flatnonzero(spread >= floor), floor))
            for spot in spots:
                high, low = spot.laws()
                if (high, low, z) not in decided:
                    decided.add((high, low, z))
                    yield exact(high, z) - exact(low, z), (spot, z)


def _survivors(block: Cliques, seen: Array, columns: Array, floor: float) -> Iterator[Spot]:
    ids, seen = block.ids[:, columns].astype(np.int64), seen[:, columns]
    for a in range(len(ids) if len(columns) else 0):
        rows, places = np.nonzero((seen[a] - seen >= floor) & (ids != ids[a]))
        first = np.sort(np.unique(ids[a, places] * len(block.laws) + ids[rows, places], return_index=True)[1])
        for b, column in zip(rows[first].tolist(), columns[places[first]].tolist(), strict=True):
            yield Spot(block, column, a, b)


def _best_change(form: Form, blocks: Iterable[Cliques], matrix: Matrix) -> tuple[Extended, tuple[Spot, int] | None]:
    """The search reads only laws and ids. So where a size has those of the size before, its spot is the same."""
    if form.searched is None or len(blocks := list(blocks)) != 1:
        return best_of(_candidates(blocks, matrix))
    (block,), (value, best) = blocks, form.searched.get(matrix, (0, None))
    if best and best[0].block.laws is block.laws and np.array_equal(best[0].block.ids, block.ids):
        return value, (best[0]._replace(block=block), best[1])
    form.searched[matrix] = found = best_of(_candidates(blocks, matrix))
    return found


def _largest_change(form: Form, blocks: Iterable[Cliques], matrix: Matrix, at_point: bool) -> Finding:
    value, best = _best_change(form, blocks, matrix)
    if best is None:
        return Finding(Fraction(0))
    return Finding(value, witness_at(form, best[0], best[1] if at_point else None))


def _mean_losses(table: LawTable) -> tuple[Callable[[int, int], Number], Screen]:
    return cache(table.mean_loss), table.loss_screen


def _uniform_stability(job: Job) -> Finding:
    return _largest_change(job.form, job.form.loss_cliques(job.neighbors), _mean_losses, True)


def leading_changes(blocks: list[Cliques]) -> list[Spot]:
    """Where `gamma` would have its witness, if its largest change lay in these columns of a larger table.

    An exact screen breaks a tie by column, and one in floats by row first. The larger table may have either.
    """
    candidates = islice(_candidates(blocks, _mean_losses), 1, None)  # Their first pair is not the table's.
    if blocks[0].laws.has_reals():
        return [spot for spot, _ in near_best(candidates)]
    _, best = best_of(candidates)
    if best is None:
        return []
    spot, z = best
    values, error = spot.block.laws.loss_screen
    if error:
        return [spot]
    seen, (high, low) = values[z][spot.block.ids], spot.laws()
    columns = np.arange(seen.shape[1], dtype=np.int64)
    return [spot, next(_survivors(spot.block, seen, columns, values[z, high] - values[z, low]))]


def _error_stability(job: Job) -> Finding:
    form = as_enumerated(job.form)
    weights = whole_weights(form.problem.distribution)

    @cache
    def risks(table: LawTable) -> tuple[Callable[[int, int], Number], Screen]:
        tops, bottoms = table.mean_losses
        column = Ratios(tops.dot(objects(weights))[:, None], bottoms * sum(weights))
        return column.at, screen(column)

    return _largest_change(form, form.loss_cliques(job.neighbors), risks, False)


def _extremes(table: LawTable, side: int) -> Iterator[tuple[Number, tuple[int, int]]]:
    """The loss times `side`, at each hypothesis and column where the screen cannot rule out that it is the largest."""
    values, error = table.hypothesis_screen
    values = side * values.T
    places = np.argwhere(values >= values.max() - 2 * error) if error else np.argwhere(values == values.max())[:1]
    return ((side * table.losses.at(h, z), (h, z)) for h, z in places.tolist())


def leading_hypotheses(table: LawTable) -> Iterator[int]:
    """Those that may have a part in `loss_min` or `loss_max`, if these are some laws of a larger table."""
    for side in (-1, 1):
        firsts = dict[Hashable, tuple[Number, int]]()
        for value, (h, _) in _extremes(table, side):
            firsts.setdefault(quick_key(value), (value, h))
        yield from near_best(firsts.values())


def _extreme_loss(form: Form, side: int) -> Finding:
    """`loss_max` for side 1, `loss_min` for side -1."""
    tables = form.tables()
    value, best = best_of((x, (k, *place)) for k, table in enumerate(tables) for x, place in _extremes(table, side))
    assert best is not None
    number, h, column = best
    table, domain = tables[number], form.problem.domain
    law = int(np.searchsorted(table.start, np.argmax(table.hypothesis == h), side="right")) - 1
    sample, z = form.example(number, law, column)
    form.recheck(sample)
    shown, cells = form.event([sample], [z], [table.hypotheses[h].shown])
    points = points_at(domain, sample)
    return Finding(side * value, Witness(sample=points, point=domain[z], point_index=z, event=shown[:1], cells=cells))


def _loss_range(job: Job) -> Finding:
    ends: list[Any] = [job.find(Query(end)).value for end in ("loss_max", "loss_min")]
    return Finding(ends[0] - ends[1])


class LossMeasures(Measured):
    gamma: Measure[Exact] = Measure(
        "max of |l(S,z) - l(S',z)| over replace-one neighbours S, S' and points z",
        _uniform_stability,
        Needs.LOSS,
        WitnessKind.PAIR_AND_POINT,
        CHOSEN,
    )
    """Uniform stability: the most that replacing one point changes the loss at any point. Like every
    replace-one maximum, it has no witness on a domain of one point."""
    gamma_loo: Measure[Exact] = Measure(
        "max of |l(S,z) - l(S\\i,z)| over S, i and z (remove-one)",
        _uniform_stability,
        Needs.LOSS,
        WitnessKind.PAIR_AND_POINT,
        REMOVE,
    )
    """Uniform stability under removing one point."""
    error_stability: Measure[Exact] = Measure(
        "max of |R(S) - R(S\\i)| over S and i",
        _error_stability,
        Needs.LOSS | Needs.P | Needs.EVERY_DATASET,
        WitnessKind.PAIR,
        REMOVE,
    )
    """The most that removing one point changes the population risk."""
    loss_min: Measure[Exact] = Measure(
        "least loss over every z and every h that a dataset of size n can give",
        lambda job: _extreme_loss(job.form, -1),
        Needs.LOSS,
        WitnessKind.LOSS,
    )
    """The least loss of any hypothesis that occurs."""
    loss_max: Measure[Exact] = Measure(
        "largest loss over every z and every h that a dataset of size n can give",
        lambda job: _extreme_loss(job.form, 1),
        Needs.LOSS,
        WitnessKind.LOSS,
    )
    """The largest loss of any hypothesis that occurs."""
    loss_range: Measure[Exact] = Measure("loss_max - loss_min", _loss_range, Needs.LOSS)
    """The largest loss less the least."""
