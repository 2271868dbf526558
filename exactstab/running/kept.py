"""What callbacks keep between calls, as it was before the first: containers, attributes, closures and globals."""

from __future__ import annotations

import copy
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from types import CellType, MemberDescriptorType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from exactstab.model.copies import is_immutable
from exactstab.model.identity import identity_key
from exactstab.running.reach import Reach, is_users_object

_LARGEST_ARRAY = 10**6


class _Slot(NamedTuple):
    """One place that can change. Its content is a flat list of the very objects that it holds."""

    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], object]

    def holds(self, content: list[Any]) -> bool:
        now = self.read()
        return len(now) == len(content) and all(map(_same, now, content))


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) is bytes and a == b)


def _gist(item: Any, depth: int = 3) -> Any:
    """Enough of a value to know it again, with none of the user's code run."""
    if type(item) is bytes or is_immutable(item):
        return identity_key(item)
    if type(item) in (list, tuple, deque, dict) and depth:
        return [_gist(part, depth - 1) for part in (item.items() if type(item) is dict else item)]
    return item.tobytes() if type(item) is np.ndarray else type(item)


def _came_back(first: list[Any], between: list[Any], last: list[Any]) -> bool:
    if len(first) != len(last):
        return False
    return len(between) != len(first) or any(
        a is not b and b is not c and _gist(a) == _gist(c) != _gist(b)
        for a, b, c in zip(first, between, last, strict=True)
    )


def _container(item: Any, kind: Any) -> _Slot:
    """The methods are those of the built-in type, since a subclass may give them another meaning."""

    def read() -> list[Any]:
        return list(chain.from_iterable(list(kind.items(item))) if issubclass(kind, dict) else kind.__iter__(item))

    def write(content: list[Any]) -> None:
        kind.clear(item)
        if issubclass(kind, dict):
            for key, value in zip(content[::2], content[1::2], strict=True):
                kind.__setitem__(item, key, value)
        else:
            (kind.update if kind is set else kind.extend)(item, content)

    return _Slot(read, write)


def _variable(get: Callable[[], Any], put: Callable[[Any], object], delete: Callable[[], object]) -> _Slot:
    def read() -> list[Any]:
        with suppress(KeyError, AttributeError, ValueError):  # It is not set.
            return [get()]
        return []

    return _Slot(read, lambda content: put(*content) if content else delete())


def _attribute(owner: Any, name: str, get: Callable[[], Any]) -> _Slot:
    base = type if isinstance(owner, type) else object
    return _variable(get, partial(base.__setattr__, owner, name), partial(base.__delattr__, owner, name))


def _slots(item: Any, names: set[str]) -> Iterator[_Slot]:
    kind = type(item)
    if base := next((b for b in (OrderedDict, dict, list, set, deque, bytearray) if issubclass(kind, b)), None):
        yield _container(item, base)
    elif kind is np.ndarray and item.flags.writeable and item.nbytes <= _LARGEST_ARRAY and not item.dtype.hasobject:
        yield _Slot(lambda: [item.tobytes()], lambda saved: np.copyto(item, np.ndarray(item.shape, item.dtype, *saved)))
    elif kind is CellType:
        yield _attribute(item, "cell_contents", lambda: item.cell_contents)
    if kind is not SimpleNamespace and not is_users_object(item):
        return
    if issubclass(kind, type):
        for name in names.intersection(vars(item)):
            yield _attribute(item, name, partial(vars(item).__getitem__, name))
        return
    with suppress(AttributeError):
        yield _container(object.__getattribute__(item, "__dict__"), dict)
    for owner in (owner for owner in kind.__mro__ if "__slots__" in vars(owner)):
        for name, member in vars(owner).items():
            if type(member) is MemberDescriptorType:
                yield _attribute(item, name, partial(member.__get__, item))


class KeptState:
    def __init__(self, reach: Reach, *, fits: bool = False) -> None:
        """With `fits`, the attributes of scikit-learn's estimators count too, wherever those are held."""
        slots = [slot for item in reach.objects if id(item) in reach.owned for slot in _slots(item, reach.names)]
        slots += [
            _variable(partial(scope.__getitem__, name), partial(scope.__setitem__, name), partial(scope.pop, name))
            for scope, name in reach.places
        ]
        self._fits_from = len(slots)
        estimator = getattr(sys.modules.get("sklearn.base"), "BaseEstimator", ()) if fits else ()
        slots += [_container(vars(item), dict) for item in reach.objects if issubclass(type(item), estimator)]
        self._first = [(slot, slot.read()) for slot in slots]

    def without_fits(self) -> KeptState:
        """As if made without `fits`. That is this very object, if it met no estimator."""
        if len(self._first) == self._fits_from:
            return self
        plain = copy.copy(self)
        plain._first = self._first[: self._fits_from]
        return plain

    def changed(self) -> bool:
        return not all(slot.holds(content) for slot, content in self._first)

    def follows(self, run: Callable[[int], object]) -> bool:
        """Whether something that `run(0)` leaves is changed by `run(1)`, and put back by `run(0)`.

        A cache, a count of calls and a growing log never go back to what they were.
        """
        contents = []
        for which in (0, 1, 0):
            run(which)
            contents.append([slot.read() for slot, _ in self._first])
        return any(map(_came_back, *contents))

    def rewind(self) -> None:
        _restore(self._first)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards the state is as it is now."""
        latest = [(slot, slot.read()) for slot, _ in self._first]
        try:
            yield
        finally:
            _restore(latest)

    @contextmanager
    def rewound_on(self, refusal: type[Exception]) -> Iterator[None]:
        """So that another run is refused alike."""
        try:
            yield
        except refusal:
            self.rewind()
            raise


def _restore(contents: list[tuple[_Slot, list[Any]]]) -> None:
    for slot, content in contents:
        if not slot.holds(content):
            slot.write(content)
