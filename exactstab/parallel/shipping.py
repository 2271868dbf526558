"""Pickling work for processes that have no copy of the user's files."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable
from typing import Any

import cloudpickle

from exactstab import __version__
from exactstab.parallel.modules import own_modules
from exactstab.parallel.worker import NoWorkers, Work

_CACHED = type(functools.cache(len))


def _cached_again(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _arrive(release: str, work: Work) -> Work:
    if release != __version__:
        raise NoWorkers(f"The worker has exactstab {__version__}, and the driver {release}.")
    return work


class _Parcel:
    def __init__(self, work: Work) -> None:
        self.work = work

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (__version__, self.work)


def pack(work: Work) -> bytes:
    """A pickle of `work` that holds the code of the user's own modules, and only the names of installed ones."""
    own = own_modules()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if type(item) is _CACHED and item.__module__ in own:  # It would go by name.
                return _cached_again, (item.__wrapped__, item.cache_parameters())
            return super().reducer_override(item)

    added = [own[name] for name in own.keys() - cloudpickle.list_registry_pickle_by_value() - {"__main__"}]
    buffer = io.BytesIO()
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(buffer).dump(_Parcel(work))
    except Exception as error:
        raise NoWorkers(
            f"The problem cannot be sent to workers: {error}. Create such objects inside the callback that uses them, "
            "or run with --jobs 1."
        ) from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()
