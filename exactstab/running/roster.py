"""A tile's hypotheses as digests, from which the driver learns what tiles share without holding the hypotheses.

A roster is JSON, with arrays as base64 of their little-endian bytes:

- `entries`: an `_ENTRY` for each hypothesis, in order of first appearance.
- `numbers`: the floats of each entry's row, end to end; null if they were left out.

No value rests on a digest. Digests choose the datasets that the driver runs for itself, and show whether tiles agree.
A class is known by its name, so two classes of one name can change a note on identity, or the order of an event.
"""

from __future__ import annotations

import base64
import marshal
from collections.abc import Collection, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from hashlib import blake2b
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstab.exact.reals import Real, formula
from exactstab.model.identity import identity_key
from exactstab.model.parts import PLAIN
from exactstab.running.likeness import EXACT, has_close_rows, row_of
from exactstab.running.outputs import Hypothesis, Outputs

_ENTRY = np.dtype(
    [
        ("debut", "<i8"),  # The rank of the tile's first dataset that gives it.
        ("key", "<u8"),
        ("losses", "<u8"),
        ("identity", "<u8"),  # It differs for equal hypotheses that code can tell apart.
        ("frame", "<u8"),  # With the width, of its `row_of`.
        ("width", "<u4"),
        ("leads", "?"),  # Whether a witness may show it.
    ]
)
ENTRY_BYTES = 200
"""About what an entry costs the driver, as text and while it is sorted."""
_AS_THEY_ARE, _ALIKE = PLAIN | {bytes}, PLAIN | EXACT
_ZERO = bytes(8)


def _canonical(item: Any) -> Any:
    """Plain data that is the same for equal keys, in any process. No key holds a list, so lists mark the rest."""
    kind = type(item)
    if kind is tuple:
        return tuple([part if type(part) in _AS_THEY_ARE else _canonical(part) for part in item])
    if kind in _AS_THEY_ARE:
        return item
    if isinstance(item, type):
        return ["type", item.__qualname__]
    if kind is Fraction or isinstance(item, int | float | Decimal):
        try:
            top, bottom = item.as_integer_ratio()
        except OverflowError:
            return float(item)
        return top if bottom == 1 else [top, bottom]
    if isinstance(item, Enum):
        return ["member", kind.__qualname__, item.name]
    if kind is frozenset:
        return ["set", *sorted(map(_digest, item))]
    if kind is range:
        return ["range", *item[:2], *item[-1:]]
    return ["real", formula(item)] if kind is Real else int(item)  # A fraction may hold NumPy's integers.


def _digest(key: Any) -> bytes:
    """Version 2 of marshal writes values alone. Later ones also write which objects are shared."""
    return blake2b(marshal.dumps(_canonical(key), 2), digest_size=8).digest()


def _identity(h: Hypothesis, debut: int) -> bytes:
    """Equal exact numbers count as alike. What hides its state is known to be the same only on the same dataset."""
    if type(h.shown) in _ALIKE or h.opaque:
        return _ZERO
    return _digest(identity_key(h.shown) or debut)


def roster_of(outputs: Outputs, debuts: list[int], leading: Collection[int], *, with_numbers: bool) -> dict[str, Any]:
    """The keys must be plain. `debuts` has a rank for each hypothesis, and `leading` the ids of some."""
    hypotheses, entries, numbers = outputs.hypotheses, np.zeros(len(debuts), _ENTRY), None
    digests = {
        "key": [_digest(h.key) for h in hypotheses],
        "losses": [_digest((*h.losses, h.scale)) for h in hypotheses],
    }
    if outputs.problem.identify is None:
        digests["identity"] = list(map(_identity, hypotheses, debuts))
    if with_numbers:
        frames, rows = zip(*(row_of(h.key) for h in hypotheses), strict=True)
        digests["frame"], entries["width"] = list(map(cache(_digest), frames)), list(map(len, rows))
        numbers = base64.b64encode(np.fromiter(chain.from_iterable(rows), "<f8").tobytes()).decode()
    for name, column in digests.items():
        entries[name] = np.frombuffer(b"".join(column), "<u8")
    entries["debut"], entries["leads"][list(leading)] = debuts, True
    return {"entries": base64.b64encode(entries.tobytes()).decode(), "numbers": numbers}


def bytes_of(roster: dict[str, Any]) -> int:
    """About what it costs the driver."""
    return len(roster["entries"]) * 3 // 4 // _ENTRY.itemsize * ENTRY_BYTES + 3 * len(roster["numbers"] or "")


def _joined(texts: Sequence[str], dtype: Any) -> NDArray[Any]:
    return np.frombuffer(b"".join(map(base64.b64decode, texts)), dtype)


class Roster:
    """Those of all tiles, in the order in which one pass over the datasets would meet their entries."""

    def __init__(self, parts: Sequence[dict[str, Any]]) -> None:
        entries = _joined([part["entries"] for part in parts], _ENTRY)
        order = np.argsort(entries["debut"], kind="stable")
        self._entries, self._numbers = entries[order], [part["numbers"] for part in parts]
        self._starts = (np.cumsum(entries["width"], dtype=np.int64) - entries["width"])[order]
        _, firsts, kinds = np.unique(self._entries["key"], return_index=True, return_inverse=True)
        self._first = firsts[kinds]
        """For each entry, the first one with its key."""

    def _differs(self, column: str) -> NDArray[np.bool_]:
        differs: NDArray[np.bool_] = self._entries[column] != self._entries[column][self._first]
        return differs

    def losses_agree(self) -> bool:
        """Whether equal hypotheses have the same losses in every tile, written alike."""
        return not self._differs("losses").any()

    def debuts(self) -> set[int]:
        """The first rank of all for each hypothesis that a witness may show."""
        return set(self._entries["debut"][self._first[self._entries["leads"]]].tolist())

    def twins(self) -> set[int]:
        """Ranks at which to compare the hypotheses that are equal across tiles, but perhaps not identical."""
        later = np.flatnonzero(self._differs("identity"))
        return set(self._entries["debut"][np.append(later, self._first[later])].tolist())

    def any_split(self) -> bool | None:
        """What `likeness.any_split` says of all the keys. None if a tile left out its numbers."""
        if None in self._numbers:
            return None
        numbers, frames, widths = _joined(self._numbers, "<f8"), self._entries["frame"], self._entries["width"]
        kept = np.flatnonzero((self._first == np.arange(len(widths), dtype=np.int64)) & (widths > 0))
        kept = kept[np.argsort(frames[kept], kind="stable")]
        groups = (group for group in np.split(kept, np.flatnonzero(np.diff(frames[kept])) + 1) if len(group) > 1)
        places = (np.add.outer(self._starts[g], np.arange(widths[g[0]], dtype=np.int64)) for g in groups)
        return any(has_close_rows(numbers[rows]) for rows in places)
