"""Sums of fractions with many long denominators: what they will cost, and how they are added."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

from flint import fmpq

from exactstab.errors import TooLarge
from exactstab.exact.rationals import from_fmpq
from exactstab.limits import Limits
from exactstab.progress import counted

_BRIEF_RUNS = 1_000_000
"""A sum that costs no more is never refused."""
_TRIAL_SHARE = 32
_limits: ContextVar[tuple[Limits, float] | None] = ContextVar("limits", default=None)


class LongSum(TooLarge):
    """A sum would take too long."""


@contextmanager
def sums_within(limits: Limits, share: float = 1) -> Iterator[None]:
    """Meanwhile `balanced_sum` refuses a sum that is past these limits, or is this share of one that would be."""
    token = _limits.set((limits, share))
    try:
        yield
    finally:
        _limits.reset(token)


def balanced_sum(terms: list[fmpq], divisor: int = 1) -> Fraction:
    """Add in pairs, then pairs of pairs, so that only the last few additions meet the huge denominator."""
    if len(terms) >= _TRIAL_SHARE and (within := _limits.get()):
        _admit(terms, *within)
    return from_fmpq(_added(terms) / divisor)


def _added(terms: list[fmpq]) -> fmpq:
    if len(terms) < 16:
        return sum(terms, fmpq())
    rounds, slices = (len(terms) - 1).bit_length(), min(32, len(terms) // 16)
    sums: list[fmpq] = []
    for step in counted("Adding fractions", range(rounds * slices)):  # The rounds take about equally long.
        start, stop = (len(terms) // 2 * (step % slices + k) // slices for k in (0, 1))
        sums += [terms[2 * i] + terms[2 * i + 1] for i in range(start, stop)]
        if step % slices == slices - 1:
            terms, sums = sums + terms[len(terms) & ~1 :], []
    return terms[0]


def _runs(bits: float) -> float:
    """Two fractions with denominators of this length are added in the time of so many quick runs of a learner."""
    return float(bits**1.35 / 650)


def _rounds(count: float, bits: float, fresh: float) -> float:
    """The cost of adding `count` fractions of this length, if the share `fresh` of a denominator is new to another.

    That share is squared in each round, as it is where the factors are drawn at random from one stock.
    """
    runs = 0.0
    while count > 1:
        runs += count / 2 * _runs(bits)
        count, bits, fresh = count / 2, bits * (1 + fresh), fresh * fresh
    return runs


def _admit(terms: list[fmpq], limits: Limits, share: float) -> None:
    """Denominators may share most of their factors, so a few terms are added to see how fast theirs grows."""
    count, most = round(len(terms) / share), max(limits.datasets, _BRIEF_RUNS)
    if _rounds(count, sum(term.q.bit_length() for term in terms) / len(terms), 1) <= most:
        return
    trial = random.Random(0).sample(terms, max(8, len(terms) // _TRIAL_SHARE))
    size, part, spent, ahead = 1, trial[0], 0.0, 0.0
    while 2 * size <= len(trial) and spent <= most:
        other = _added(trial[size : 2 * size])
        before = (part.q.bit_length() + other.q.bit_length()) / 2
        size, part = 2 * size, part + other
        spent += count / size * _runs(before)
        ahead = _rounds(count / size, after := part.q.bit_length(), max(0, after / before - 1))
    if spent + ahead > most:
        raise LongSum(
            f"A sum of {count:,} fractions with long denominators takes as long as about "
            f"{int(float(f'{spent + ahead:.2g}')):,} runs of a learner. "
            f"{limits.how_to_raise('datasets')} Use a smaller n, or round the probabilities and the losses to a grid."
        )
