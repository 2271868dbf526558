"""NumPy's discrete draws for the second `rng`. A real generator checks each call, and gives the result its form."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from exactstab.exact.rationals import is_float
from exactstab.exact.reals import Number

_FORMS: Any = np.random.default_rng(1)


def lone_sequence(seq: Any = None, *more: Any, **options: Any) -> Any:
    """The sequence, if this call of `choice` is Python's. None if it is NumPy's."""
    return None if more or options or not isinstance(seq, Sized) or getattr(seq, "shape", None) == () else seq


def _splits(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts == 1:
        yield (total,)
    else:
        yield from ((first, *rest) for first in range(total + 1) for rest in _splits(total - first, parts - 1))


def _at(parameter: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> Any:
    kind = parameter.dtype if isinstance(parameter, np.ndarray | np.generic) else object
    return np.broadcast_to(np.asarray(parameter, dtype=kind), shape)[index]


def _slices(array: Any, axis: int) -> list[Any]:
    """Something for each place along the axis, equal only where the contents are the same."""
    parts = (array.take([i], axis) for i in range(array.shape[axis]))
    return [i if array.dtype.kind in "TV" else part.tobytes() for i, part in enumerate(parts)]


class NumpyScripted:
    """A part of `Scripted`, whose choices these are made of."""

    randrange: Any
    _weighted: Any
    _place: Any
    _order: Any
    _exact: Any
    _admit: Any

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        form = _FORMS.integers(low, high, size, dtype, endpoint)
        out, (low, high) = np.array(form), (0, low) if high is None else (low, high)
        for index in np.ndindex(out.shape):
            start, stop = (int(_at(bound, out.shape, index)) for bound in (low, high))
            out[index] = self.randrange(start, stop + 1 if endpoint else stop)
        return out if isinstance(form, np.ndarray) else type(form)(out[()])

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any:
        form = _FORMS.choice(a, size, replace, p, axis, shuffle)
        array, axis = (np.asarray(a), axis) if np.ndim(a) else (np.arange(int(a)), 0)
        out, taken, m = np.empty(() if size is None else size, dtype=np.intp), list[int](), array.shape[axis]
        if p is not None:
            weights = list(map(self._exact, p))
            for _ in range(out.size):
                taken.append(self._weighted([w if replace or i not in taken else 0 for i, w in enumerate(weights)]))
        elif replace:
            items = _slices(array, axis) if np.ndim(a) else None
            taken = [self._place(items) if items else self.randrange(m) for _ in range(out.size)]
        elif shuffle:
            taken = self._order(_slices(array, axis), out.size)
        else:  # Floyd's algorithm.
            for j in range(m - out.size, m):
                taken.append(j if (i := self.randrange(j + 1)) in taken else i)
        if size is None:
            return array.take(taken[0], axis) if np.ndim(a) else taken[0]
        return array.take(np.array(taken, dtype=np.intp), axis).reshape(form.shape)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        _FORMS.permutation(x, axis)
        array, axis = (np.asarray(x), axis) if np.ndim(x) else (np.arange(x), 0)
        where: list[Any] = [slice(None)] * array.ndim
        where[axis] = self._order(_slices(array, axis), array.shape[axis])
        return array[tuple(where)]

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        before = np.array(x)
        out = _FORMS.permuted(x, axis=axis, out=out)
        if axis is None:
            out.flat = self.permutation(before.ravel())
        elif out.size:
            out[...] = np.apply_along_axis(self.permutation, axis, before)
        return out

    def _counts(self, trials: int, weights: list[Number]) -> list[int]:
        """How often each outcome comes in so many independent trials."""
        possible = [i for i, weight in enumerate(weights) if weight > 0]
        self._admit(math.comb(trials + len(possible) - 1, trials))
        splits, chances = list(_splits(trials, len(possible))), []
        for split in splits:
            orders = math.factorial(trials) // math.prod(map(math.factorial, split))
            chances.append(orders * math.prod(weights[i] ** k for i, k in zip(possible, split, strict=True)))
        counts = dict(zip(possible, splits[self._weighted(chances)], strict=True))
        return [counts.get(i, 0) for i in range(len(weights))]

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        out = np.array(form := _FORMS.binomial(n, p, size))
        for index in np.ndindex(out.shape):
            chance = self._exact(_at(p, out.shape, index))
            out[index] = self._counts(int(_at(n, out.shape, index)), [chance, 1 - chance])[0]
        return out if isinstance(form, np.ndarray) else int(out)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        out = _FORMS.multinomial(n, pvals, size)
        for index in np.ndindex(out.shape[:-1]):
            given = np.broadcast_to(pvals, out.shape)[index]
            *first, last = map(self._exact, given)
            rounded = any(map(is_float, given)) and abs(sum(first) + last - 1) * 10**9 <= 1
            weights = [*first, last if rounded else 1 - sum(first)]
            out[index] = self._counts(int(_at(n, out.shape[:-1], index)), weights)
        return out
