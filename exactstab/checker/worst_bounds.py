"""The upper bounds of a `worst` certificate. Each holds for any multipliers of 0 or more, wherever they came from."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from flint import fmpq

from exactstab.checker.document import Invalid, field, unreadable
from exactstab.checker.worst_program import ZERO, Program
from exactstab.messages import brief


def _entries(program: Program, holder: Any, key: str, *sizes: int) -> Iterator[tuple[list[int], fmpq]]:
    """The entries of a list, each some indices below `sizes` and then a multiplier."""
    for entry in field(holder, key, list):
        if not isinstance(entry, list) or len(entry) != len(sizes) + 1:
            raise unreadable(f'"{key}" has the entry {brief(entry, 60)}, where {len(sizes) + 1} items belong')
        if not all(type(index) is int and 0 <= index < size for index, size in zip(entry, sizes, strict=False)):
            raise Invalid(f'The entry {brief(entry, 60)} of "{key}" has an index out of range.')
        if (multiplier := program.number(entry[-1])) < 0:
            raise Invalid(f'The entry {brief(entry, 60)} of "{key}" has a negative multiplier.')
        yield entry[:-1], multiplier


def _largest(program: Program, weights: dict[int, fmpq], holder: Any) -> fmpq:
    """A bound on the sum of weights[i] times Gbar on dataset i, over all learners that meet the constraint.

    An entry (i, j, k, y) moves y (x[i][k] - ratio x[j][k]) out of the sum, at the price that the constraint allows.
    What remains is maximized row by row, with no constraint between rows.
    """
    count, width = len(program.learner), len(program.learner[0])
    rows = defaultdict[int, list[fmpq]](lambda: [ZERO] * width)
    rows.update({i: [weight * gain for gain in program.gains(i)] for i, weight in weights.items()})
    ratio = program.bound if program.constraint == "dp_ratio" else 1
    pairs = defaultdict[tuple[int, int], dict[int, fmpq]](dict)
    for (i, j, k), y in _entries(program, holder, "dual", count, count, width):
        rows[i][k] -= y
        rows[j][k] += ratio * y
        pairs[i, j][k] = pairs[i, j].get(k, ZERO) + y
    price = ZERO
    for (i, j), multipliers in pairs.items():
        distance = program.distance(i, j)
        if program.of_laws and distance != 1:
            raise Invalid(f"The dual joins {program.name(i)} and {program.name(j)}, which are not neighbours.")
        if program.constraint == "gamma":
            price += distance * sum(multipliers.values(), ZERO)
        elif program.constraint == "beta":
            price += max(multipliers.values())
    best = (max(row) if program.of_laws else sum((c for c in row if c > 0), ZERO) for row in rows.values())
    return sum(best, program.bound * price)


def gap_bound(program: Program, data: Any) -> fmpq:
    return _largest(program, dict(enumerate(program.chances)), data)


def _conflict(program: Program, threshold: fmpq, place: int, conflict: Any) -> list[int]:
    """DatasetOrder on which no learner has Gbar >= threshold all at once: a weighted mean of Gbar stays below it."""
    weights = defaultdict[int, fmpq](fmpq)
    for (i,), weight in _entries(program, conflict, "weights", len(program.learner)):
        weights[i] += weight
    if not _largest(program, weights, conflict) < threshold * sum(weights.values(), ZERO):
        raise Invalid(f"The dual of conflict {place} does not prove that one of its datasets misses the threshold.")
    return list(weights)


def tail_bound(program: Program, threshold: fmpq, data: Any) -> fmpq:
    """The largest bound of a leaf. The tree lists a split, its side with Gbar >= threshold, then its other side."""
    conflicts = [_conflict(program, threshold, *item) for item in enumerate(field(data, "conflicts", list))]
    scale = math.lcm(*(int(chance.q) for chance in program.chances))
    unit = fmpq(math.gcd(*(int((chance * scale).p) for chance in program.chances)), scale)
    waiting: list[dict[int, bool]] = [{}]
    largest = ZERO
    for node in field(data, "tree", list):
        if not waiting:
            raise Invalid("The tree goes on after its last leaf.")
        decided = waiting.pop()
        if isinstance(node, dict) and node.keys() == {"split"}:
            i = field(node, "split", int)
            if not 0 <= i < len(program.chances) or i in decided:
                raise Invalid(f"The tree splits on dataset {i}, which does not exist or is decided already.")
            waiting += [{**decided, i: False}, {**decided, i: True}]
            continue
        rest, bound = list(program.chances), ZERO
        for (k,), y in _entries(program, node, "leaf", len(conflicts)):
            bound += y * (len(conflicts[k]) - 1)
            for i in conflicts[k]:
                rest[i] -= y
        bound += sum((value for i, value in enumerate(rest) if decided.get(i, value > 0)), ZERO)
        largest = max(largest, (bound / unit).floor() * unit)  # The probability of any event is a multiple of unit.
    if waiting:
        raise Invalid("The tree lacks a branch, so it does not cover every learner.")
    return largest
