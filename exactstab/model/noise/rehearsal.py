"""Each branch is run again with plain numbers for its noise, of the types that NumPy's generator gives.

A lazy value only stands in for those: `np.maximum(x, 0)` may give Python's 0 where real noise gives NumPy's, and pandas
keeps objects where it would keep floats. Whatever the difference, the branch must make the same draws and give the same
answer. A rehearsal can only refuse. It adds nothing to a law.

It covers every dataset, and every state of an online learner's step and finish. A branch is rehearsed at one point, or
at two if NumPy met the noise.

So it misses a difference at other points, in a later step of an online learner, or in a branch narrower than 1e-6. For
an online learner, NumPy's `bool` is tried on a few datasets only.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from exactstab.errors import BadValue, call_strictly
from exactstab.exact.floats import floats_as
from exactstab.exact.reals import Number, Real, as_number, ratio
from exactstab.messages import brief, shorten
from exactstab.model.continuous import Continuous
from exactstab.model.copies import snapshot
from exactstab.model.equality import freeze
from exactstab.model.law import Law, parts_of
from exactstab.model.noise.answers import replaced
from exactstab.model.noise.draws import NoiseMethods
from exactstab.model.noise.realizations import realizations_of
from exactstab.model.noise.refusals import UnlikeRealNoise, line_text
from exactstab.model.noise.truths import trying_numpys
from exactstab.model.noise.values import NoiseKind, NoisyRun, Variate

Choice = tuple[Any, int]
"""What a discrete draw was asked, and the place that it took."""
Losses = Callable[[Any], Iterable[Any]]

_NUMBERS = int, float, Fraction, Real
_FIX = (
    "Real noise may give NumPy's numbers or floats where exact noise gives Python's, and a comparison may give "
    "Python's bool or NumPy's, on which ~ and + differ. Write `not`, `or` or int(...) to say what is meant."
)
_RESCALE = "Real noise is a float. Divide the value and the scale by one factor, or return es.Laplace or es.Normal."


class _Astray(Exception):
    pass


class Rehearsed(NoiseMethods):
    """Makes an `rng` follow one branch. Its discrete draws must go through `retraced`."""

    def follow(self, choices: Sequence[Choice], variates: Sequence[Variate], point: Sequence[Any]) -> None:
        self._noisy = False
        self._choices, self._draws = iter(choices), zip(variates, point, strict=True)

    def is_finished(self) -> bool:
        return next(self._choices, None) is None and next(self._draws, None) is None

    def retraced(self, request: Any) -> int:
        if (choice := next(self._choices, None)) is None or not _close(choice[0], request):
            raise _Astray
        return choice[1]

    def _parameter(self, value: Any, role: str) -> Number:
        return value if type(value) is int else as_number(value, role)

    def _drawn(self, family: NoiseKind, scale: Number, offset: Number, decay: Number | None = None) -> Any:
        variate, x = next(self._draws, (None, 0))
        if variate is None or not _close((variate.family, variate.decay, variate.scale), (family, decay, scale)):
            raise _Astray
        return x if decay else float(offset) + float(scale) * x

    def _array(self, drawn: Any) -> Any:
        return np.array(drawn.tolist()).reshape(drawn.shape)


def _close(a: Any, b: Any) -> bool:
    """Equal but for rounding."""
    if a is b or a == b:
        return True
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(_close, a, b))
    if type(a) is type(b) is frozenset:
        return len(a) == len(b) and all(any(_close(x, y) for y in b - a) for x in a - b)
    inexact = isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS) and not type(a) is type(b) is int
    return inexact and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)


def _seen(answer: Any, losses: Losses | None) -> Any:
    """Its value, if it has one, and its losses."""
    if isinstance(answer, Continuous):
        return answer.key
    if isinstance(answer, Law):
        outcomes, weights, _ = parts_of(answer)
        return [(_seen(x, losses), ratio(w, sum(weights))) for x, w in zip(outcomes, weights, strict=True)]
    frozen = freeze(answer)
    return None if frozen.opaque else frozen.key, freeze(tuple(losses(answer))).key if losses else None


def _flat(answer: Any) -> Iterator[Any]:
    """The coordinates of a continuous output."""
    if isinstance(answer, np.ndarray | dict | tuple | list):
        parts = answer.items() if isinstance(answer, dict) else answer.flat if hasattr(answer, "flat") else answer
        yield from (x for part in parts for x in _flat(part))
    else:  # A certified real may have no key to compare by, as 1/log(2) has none.
        yield _seen(float(answer) if isinstance(answer, Real) else answer, None)


def losses_on(loss: Callable[[Any, Any], Any], domain: Sequence[Any]) -> Losses:
    return lambda h: [loss(snapshot(h), z) for z in domain]


def rehearse(
    callback: Callable[[Any], Any],
    rng: Rehearsed,
    choices: Sequence[Choice],
    run: NoisyRun,
    answer: Any,
    losses: Losses | None,
) -> None:
    """Refuse unless the callback, which gave this answer on the branch, gives it at some points of the branch too."""
    if trying_numpys() or not run.variates:
        return

    def look(given: Any) -> Any:
        if isinstance(given, Law) and len(outcomes := parts_of(given)[0]) == 1:
            (given,) = outcomes
        return list(_flat(given)) if run.released else _seen(given, losses)

    def at(point: Sequence[Any]) -> Any:
        return replaced(run.unsettled, lambda x: sum(c * Fraction(point[i]) for i, c in x.terms.items()) + x.offset, {})

    with floats_as("approx"):  # Real noise is a float, and may meet a certified real.
        points = list(islice(realizations_of(run), 1 + run.met_numpy))
        line = run.variates[0].line
        try:
            wanted = [look(at(point)) for point in points] if run.released else [look(answer)] * len(points)
        except OverflowError:
            raise UnlikeRealNoise(
                f"a number too large for a float (noise drawn at {line_text(line)})", _RESCALE
            ) from None
        for point, expected in zip(points, wanted, strict=True):
            rng.follow(choices, run.variates, point)
            fix = _FIX
            try:
                real = call_strictly(callback, rng)
                if not rng.is_finished():
                    raise _Astray
                if _close(look(real), expected):
                    continue
                what = f"{brief(real)} with real noise, which differs from {brief(answer)} in value or in loss"
            except _Astray:
                what = "other draws with real noise than with exact noise"
            except (ArithmeticError, AttributeError, BadValue, LookupError, TypeError, ValueError) as error:
                what = f"the error `{type(error).__name__}: {shorten(str(error), 200)}` with real noise"
                fix = _RESCALE if isinstance(error, OverflowError) else _FIX
            raise UnlikeRealNoise(f"{what} (drawn at {line_text(line)})", fix)
