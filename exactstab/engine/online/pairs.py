"""The pairs of states that neighbouring datasets can reach, in a machine with no random move.

Two neighbours share a prefix, part ways at one step, and then read the same points. So the pairs after step t are those
that part at t, and the images of the pairs after step t - 1. With a point removed, the second side is a step behind.
"""

from __future__ import annotations

import copy
from functools import cached_property

import numpy as np

from exactstab.engine.arrays import Array
from exactstab.engine.form import Context
from exactstab.engine.online.machine import Machine
from exactstab.model.neighbors import REMOVE, REPLACE, Move, Relation, removal
from exactstab.running.growth import Growth, admit_memory

_SHIFT = 32
_REMEMBERED = 20_000
PAIRS_ADVICE = "Use a coarser grid of states, or ask for gap and the risks alone, which need no pairs."


def _sides(codes: Array) -> tuple[Array, Array]:
    return codes >> _SHIFT, codes & (2**_SHIFT - 1)


def _first(flags: Array) -> tuple[int, ...]:
    """The row and column of the first that is set, or nothing."""
    return divmod(int(flags.argmax()), flags.shape[1]) if flags.any() else ()


class PairWalk:
    def __init__(self, machine: Machine, relation: Relation, context: Context) -> None:
        self.machine, self.behind = machine, {REPLACE: 0, REMOVE: 1}[relation]
        n, m = len(machine.steps), machine.steps[0].m
        self.layers: list[Array] = [np.empty(0, np.int64)]
        self._like: list[int] = []
        """For each step, the first of the run that starts from the same pairs and makes the same moves."""
        self._origins: dict[tuple[int, int], tuple[bool, int, int]] = {}
        growth = Growth("pairs of states", n, context.limits, cost=m / 20, memory=0, advice=PAIRS_ADVICE)
        fresh = Growth(
            "new pairs of states", n, context.limits, cost=m / 20, memory=8 + 32 * m / n, advice=PAIRS_ADVICE
        )
        for t in range(n):
            last = self.layers[-1]
            self._like.append(self._like[-1] if self._repeats(t) else t)
            if self._like[t] < t:
                fresh.add(0)
                growth.add(0)
                self.layers.append(last)
                continue
            size = len(last) + machine.steps[t].states * (1 if self.behind else m // 2)
            growth.add(size)
            fresh.add(size)
            admit_memory(f"The pairs of states of step {t + 1:,}", 32 * m * size, context.limits, PAIRS_ADVICE)
            found = np.unique(np.concatenate([self._parting(t).ravel(), self._carried(t).ravel()]))
            self.layers.append(last if np.array_equal(found, last) else found)
            context.progress("Walking pairs of states", t + 1, n)

    def prefix(self, machine: Machine) -> PairWalk:
        """The walk of a machine that has the first steps of this one's."""
        other = copy.copy(self)
        other.machine, other.layers = machine, self.layers[: len(machine.steps) + 1]
        return other

    @cached_property
    def _points(self) -> tuple[Array, ...]:
        return np.triu_indices(self.machine.steps[0].m, 1)

    def _repeats(self, t: int) -> bool:
        """Whether the step before left the pairs as they were, and this one makes the same moves."""
        steps = self.machine.steps
        return t > 1 and self.layers[t] is self.layers[t - 1] and steps[t] is steps[t - 1] is steps[t - 2]

    def _parting(self, t: int) -> Array:
        """By state, and by pair of points (or by removed point): the pair just after the two sides part."""
        following = self.machine.steps[t].next
        codes: Array
        if self.behind:
            codes = following << _SHIFT | np.arange(len(following), dtype=np.int64)[:, None]
        else:
            codes = following[:, self._points[0]] << _SHIFT | following[:, self._points[1]]
        return codes

    def _carried(self, t: int) -> Array:
        """By earlier pair and by point."""
        first, second = _sides(self.layers[t])
        steps = self.machine.steps
        codes: Array = steps[t].next[first] << _SHIFT | steps[max(0, t - self.behind)].next[second]
        return codes

    def final(self) -> tuple[Array, Array]:
        return _sides(self.layers[-1])

    def _origin(self, t: int, code: int) -> tuple[bool, int, int]:
        """Whether the pair parts at this step. If so, the state and the choice; else the pair before and the point."""
        if (t, code) not in self._origins:
            if len(self._origins) > _REMEMBERED:
                self._origins.clear()
            if found := _first(self._parting(t) == code):
                self._origins[t, code] = True, found[0], found[1]
            else:
                earlier, z = _first(self._carried(t) == code)
                self._origins[t, code] = False, int(self.layers[t][earlier]), z
        return self._origins[t, code]

    def locate(self, column: int) -> Move:
        """Walk one final pair back to where its two sides parted."""
        code, suffix = int(self.layers[-1][column]), list[int]()
        for t in reversed(range(len(self.machine.steps))):
            parts, before, choice = self._origin(self._like[t], code)
            if parts:
                prefix, rest = self.machine.path_to(t, before), tuple(reversed(suffix))
                if self.behind:
                    return removal((*prefix, choice, *rest), t)
                first, second = (int(side[choice]) for side in self._points)
                return Move((*prefix, first, *rest), (*prefix, second, *rest), t)
            code = before
            suffix.append(choice)
        raise AssertionError("Every pair parted at some step.")
