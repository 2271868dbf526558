"""The conflicts met so far, arranged for quick searches among tens of thousands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from exactstab.worst_case.conflicts import Conflict

_BROKEN = 0.99
"""A conflict's datasets must fall short of the event by 1 in all. Less than this is worth a cut."""


class ConflictPool:
    def __init__(self, datasets: int) -> None:
        self.conflicts: dict[frozenset[int], Conflict] = {}
        self._listed: list[frozenset[int]] = []
        self._sizes = np.zeros(0, dtype=np.int64)
        self._holding = [self._sizes] * datasets
        """The places in `_listed` of the conflicts that each dataset is in."""

    def add(self, conflicts: Mapping[frozenset[int], Conflict]) -> None:
        new, places = [members for members in conflicts if members not in self.conflicts], defaultdict(list)
        for members in new:
            for i in members:
                places[i].append(len(self._listed))
            self._listed.append(members)
            self.conflicts[members] = conflicts[members]
        self._sizes = np.append(self._sizes, np.array(list(map(len, new)), dtype=np.int64))
        for i, held in places.items():
            self._holding[i] = np.append(self._holding[i], held)

    def greedy(self, order: Iterable[int]) -> list[int]:
        """Each dataset in turn, unless it would complete a conflict."""
        lacking, chosen = self._sizes.copy(), []
        for i in order:
            if not (lacking[self._holding[i]] == 1).any():
                lacking[self._holding[i]] -= 1
                chosen.append(i)
        return chosen

    def broken(self, shares: Sequence[float], most: int) -> list[frozenset[int]]:
        """The conflicts of which these shares of the datasets take too much: small and badly broken ones first."""
        short = np.zeros(len(self._listed))
        for held, share in zip(self._holding, shares, strict=True):
            short[held] += 1 - share
        (places,) = np.nonzero(short < _BROKEN)
        depth = (1 - short[places]) / np.sqrt(self._sizes[places])
        return [self._listed[k] for k in places[np.argsort(-depth, kind="stable")[:most]]]
