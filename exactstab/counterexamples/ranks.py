"""A scope as a row of ranks, and the tally of any range of them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from exactstab.counterexamples.questions import Judgement, Question, Slack
from exactstab.exact.rationals import parse_rational, rational_text
from exactstab.model.problem import Problem
from exactstab.progress import Progress, silent


class Size(NamedTuple):
    """The order in which cases count as small."""

    n: int
    m: int
    denominators: tuple[float, ...]
    """In falling order; infinite where a number is not rational."""


class Candidate(NamedTuple):
    size: Size
    problem: Problem
    source: str
    """Where it comes from, in words."""
    made_up: bool = False
    """Whether it is a table of the search's own."""


class Block(ABC):
    """Cases of one size. Each rank stands for none, one or a few of them, which are its steps."""

    size: Size
    ranks: int

    @abstractmethod
    def judge(self, question: Question, rank: int, watch: Progress) -> Iterator[Judgement]:
        """`watch` is called now and then during a long case, and may raise to end it."""

    @abstractmethod
    def candidate(self, question: Question, rank: int, step: int) -> Candidate: ...


@dataclass
class Tally:
    """What a range of ranks came to. Nothing after the first counterexample is counted."""

    counts: Counter[str] = field(default_factory=Counter)
    reasons: dict[str, str] = field(default_factory=dict)
    """The first one for each status that has any."""
    refuted: tuple[int, int] | None = None
    """A rank and a step."""
    tightest: tuple[Slack, int, int] | None = None
    close: bool = False
    """Whether rounding may have decided a case that is no counterexample."""

    def extend(self, later: Tally) -> None:
        if self.refuted is None:
            self.counts += later.counts
            self.close |= later.close
            self.reasons, self.refuted = later.reasons | self.reasons, later.refuted
            self.tightest = min(filter(None, (self.tightest, later.tightest)), default=None)

    def encode(self) -> dict[str, Any]:
        tightest = self.tightest and [list(map(rational_text, self.tightest[0])), *self.tightest[1:]]
        data = {"counts": dict(self.counts), "reasons": self.reasons, "refuted": self.refuted, "tightest": tightest}
        return {**data, "close": True} if self.close else data

    @staticmethod
    def decode(data: dict[str, Any]) -> Tally:
        tally = Tally(Counter(data["counts"]), data["reasons"], data["refuted"] and tuple(data["refuted"]))
        tally.close = "close" in data
        if data["tightest"]:
            (a, b, c), rank, step = data["tightest"]
            tally.tightest = (parse_rational(a), parse_rational(b), parse_rational(c)), rank, step
        return tally


class Ranks:
    """Blocks end to end, the smallest first. It can be pickled, and `examine` depends on its range alone."""

    def __init__(self, question: Question, blocks: Sequence[Block]) -> None:
        self.question, self.blocks = question, sorted(blocks, key=lambda block: block.size)
        *self._starts, self.total = accumulate((block.ranks for block in self.blocks), initial=0)

    def locate(self, rank: int) -> tuple[Block, int]:
        place = bisect_right(self._starts, rank) - 1
        return self.blocks[place], rank - self._starts[place]

    def candidate(self, rank: int, step: int) -> Candidate:
        block, within = self.locate(rank)
        return block.candidate(self.question, within, step)

    def examine(self, start: int, stop: int, watch: Progress = silent) -> Tally:
        tally = Tally()
        for rank in range(start, stop):
            block, within = self.locate(rank)
            for step, (status, slack, reason, close) in enumerate(block.judge(self.question, within, watch)):
                tally.counts[status] += 1
                if status == "refuted":
                    tally.refuted = rank, step
                    return tally
                tally.close |= close
                if reason:
                    tally.reasons.setdefault(status, reason)
                elif status == "holds" and (tally.tightest is None or slack < tally.tightest[0]):
                    tally.tightest = slack, rank, step
                watch("Searching", rank, self.total)
        return tally


def falling(*denominators: float) -> tuple[float, ...]:
    return tuple(sorted(denominators, reverse=True))


def denominator(numbers: Sequence[object]) -> float:
    """The least common one."""
    rationals = [x.denominator for x in numbers if isinstance(x, int | Fraction)]
    return math.lcm(*rationals) if len(rationals) == len(numbers) else math.inf
