"""A sweep's conjectures beyond its sizes: a trial at one much larger n, and the call that could prove them."""

from __future__ import annotations

import io
import math
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from exactstab.analysis.conjectures import Conjecture
from exactstab.analysis.evaluator import Evaluator
from exactstab.engine.form import cheap_context
from exactstab.errors import ExactstabError, is_ours
from exactstab.exact.values import same_value
from exactstab.limits import Limits
from exactstab.measures.registry import parse
from exactstab.model import law
from exactstab.model.problem import Problem
from exactstab.parallel.memory import memory_capped

Proving = Callable[[str, Sequence[str]], str]
"""From a claim and its conditions on n, to the command or the call that asks for its proof."""

_FACTORS = (10, 3)
_MOST_RUNS, _RUNS_A_DATASET = 2_000, 30
_MOST_LINES = 30_000
_MOST_BYTES = 10**9


@dataclass(frozen=True)
class FurtherSizes:
    build: Callable[[int], Problem]
    proving: Proving
    limits: Limits

    def trials(
        self, guesses: Mapping[str, Conjecture], sizes: Sequence[int], m: int, form: str
    ) -> dict[str, tuple[int, bool]]:
        """The size at which each was tried, and whether it held. What is cheap is counted, and never timed."""
        last, found = sizes[-1], dict[str, tuple[int, bool]]()
        top = min(last, _MOST_RUNS)
        datasets = math.comb(top + m - 1, top) if form == "counts" else m**top
        context = cheap_context(self.limits, min(_MOST_RUNS, _RUNS_A_DATASET * datasets))
        step = math.gcd(*(n - sizes[0] for n in sizes))  # A sweep over even sizes is tried at an even one.
        for n in (last + (factor - 1) * last // step * step for factor in _FACTORS):
            if left := [text for text in guesses if text not in found]:
                with suppress(ExactstabError, MemoryError, _TooLong), _harmless():
                    evaluator = Evaluator(self.build(n), n, context, cross_check=False)
                    for text in left:
                        with suppress(ExactstabError):
                            evaluator.admit([expression := evaluator.parse(text)])
                            value, guess = (evaluator.value(x, {}) for x in (expression, parse(guesses[text].formula)))
                            found[text] = n, same_value(value, guess)
        return found


class _TooLong(BaseException):
    """It is no `Exception`, so that the user's code does not catch it by accident."""


@contextmanager
def _harmless() -> Iterator[None]:
    """Nobody asked for this size, and no limit counts the work inside one run, such as a loop over all subsamples."""
    lines, before, void = 0, sys.gettrace(), io.StringIO()

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines
        if (lines := lines + (event == "line")) > _MOST_LINES:
            raise _TooLong
        return count

    with redirect_stdout(void), redirect_stderr(void), warnings.catch_warnings(action="ignore"):
        sys.settrace(lambda frame, *_: count if _is_counted(frame.f_code.co_filename) else None)
        try:
            with memory_capped(_MOST_BYTES):
                yield
        finally:
            sys.settrace(before)


@cache
def _is_counted(filename: str) -> bool:
    """The user's code, and the laws that it builds. A library's lines would differ between its versions."""
    if is_ours(filename):
        return filename == law.__file__
    return not filename.startswith(_libraries()) or "catalog" in Path(filename).parts


@cache
def _libraries() -> tuple[str, ...]:
    return "<frozen", "<string>", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
