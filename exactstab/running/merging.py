"""Numbering outputs that were computed apart, just as one pass over the datasets would.

A shard numbers its own hypotheses and laws in order of first appearance. What is new to the whole run is new to its
shard at the same dataset, so adopting each shard's laws in order, shard after shard, gives the ids of a single pass.

In a checkpoint, a shard's result has these keys. A value that JSON lacks is a list that starts with its type, as in
["fraction", 1, 2].

- `ids`: the law of each dataset, as little-endian integers of 1, 2 or 4 bytes (the fewest that hold every id), then
  zlib, then base64.
- `laws`: for each law, in order of first appearance, its hypotheses' places and their weights.
- `hypotheses`: for each, a scale, the losses times that scale, and its value if that is plain data.
- `floats` and `runs`: whether a float was met, and the runs of a learner with `rng`.
- `merged`: whether hypotheses that code can tell apart counted as one. False if absent.
"""

from __future__ import annotations

import base64
import io
import itertools
import math
import pickle
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from contextlib import closing
from decimal import Decimal
from enum import Enum
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from exactstab.errors import ExactstabError, InputError
from exactstab.exact.reals import Number
from exactstab.limits import Limits
from exactstab.model.continuous import Continuous
from exactstab.model.equality import freeze
from exactstab.model.parts import FLAT
from exactstab.model.problem import Problem
from exactstab.parallel import Pace, Saving, Shard, StaleCheckpoint, run_shards
from exactstab.parallel.execution import Execution
from exactstab.running.folds import Fold, Ids
from exactstab.running.outputs import Hypothesis, Outputs, Weighting
from exactstab.running.portable import NotPortable, decode, encode, fingerprint_of
from exactstab.running.purity import TwoAnswers, check_again, spread

RunRanks = Callable[[Outputs, int, int], list[int]]
"""The law id of each dataset in a range of ranks, numbered by the given outputs."""
DatasetOf = Callable[[int], Sequence[int]]

_ONE_IN = 200
_MOST_SPOT_CHECKS = 16
_SET_ORDER = "The order of a set of strings differs from one process to the next: sort such a set before using it."


def _as_array(ids: list[int], laws: int) -> Ids:
    return np.frombuffer(bytearray(ids), np.uint8) if laws <= 256 else np.array(ids, _dtype(laws))


def _dtype(laws: int) -> str:
    return "<u1" if laws <= 2**8 else "<u2" if laws <= 2**16 else "<u4"


def is_plain(key: Any) -> bool:
    """Whether all its parts are of the types that compare in a known way."""
    if type(key) in (tuple, frozenset):
        return all(map(is_plain, key))
    return type(key) in (*FLAT, Decimal, range) or isinstance(key, Enum | type)


class _StatePickler(pickle.Pickler):
    def persistent_id(self, item: Any) -> int | None:
        return id(item) if isinstance(item, type | FunctionType) else None


def _state(item: Any) -> Hashable:
    """The same for objects that hold the same, whatever their `==` says."""
    try:
        _StatePickler(buffer := io.BytesIO()).dump(item)
    except Exception:  # noqa: BLE001 - a user's object may refuse in any way
        return object()
    return buffer.getvalue()


class _ShardOutputs(Outputs):
    """It leaves an `==` of the user's to the driver: if that is not transitive, the order of hypotheses matters."""

    def adopt(self, hypothesis: Hypothesis) -> int:
        if hypothesis.losses and not is_plain(hypothesis.key):
            hypothesis = hypothesis._replace(key=(_state(hypothesis.shown), hypothesis.key))
        return super().adopt(hypothesis)


def record(run: RunRanks, problem: Problem, limits: Limits, start: int, stop: int, row: int = 1) -> dict[str, Any]:
    """A shard as JSON, with a numbering of its own. It is folded into rows of `row` ids, as far as its ends allow."""
    outputs = _ShardOutputs(problem, limits)
    ids = _as_array(run(outputs, start, stop), len(outputs.laws))
    depth = next(k for k in itertools.count() if row == 1 or math.gcd(start, stop) % row ** (k + 1))
    if (fold := Fold.of(ids, row, depth)).levels:
        table: dict[str, Any] = {"levels": [rows.tolist() for rows in fold.levels], "top": fold.top.tolist()}
    else:
        table = {"ids": base64.b64encode(zlib.compress(ids.tobytes(), 1)).decode()}
    return {**table, **record_laws(outputs, outputs.laws)}


def record_laws(outputs: Outputs, laws: Sequence[Weighting]) -> dict[str, Any]:
    """These laws of `outputs` as JSON, with their hypotheses and all that it noted."""
    places = {h: place for place, h in enumerate(sorted({h for law in laws for h in law.hypotheses}))}
    hypotheses = map(outputs.hypotheses.__getitem__, places)
    return {
        "hypotheses": [[encode(h.scale), encode(h.losses), *_value(h)] for h in hypotheses],
        "laws": [[[places[h] for h in law.hypotheses], encode(law.weights)] for law in laws],
        "floats": outputs.floats,
        "runs": outputs.runs,
        "merged": outputs.merged,
    }


def _value(hypothesis: Hypothesis) -> list[Any]:
    try:
        return [] if hypothesis.opaque else [encode(hypothesis.shown)]
    except (NotPortable, RecursionError):
        return []


def adopter(outputs: Outputs, shard: dict[str, Any]) -> Callable[[int, Callable[[], Sequence[int]]], int]:
    """Take over what a shard noted, and give a function from one of its laws to the id that `outputs` has for it.

    That is also told how to get a dataset with the law, which it runs if JSON could not hold one of the hypotheses.
    """
    entries = shard["hypotheses"]
    outputs.floats |= shard["floats"]
    outputs.merged |= shard.get("merged", False)  # The first release did not record it.

    @cache
    def adopted(h: int) -> int:
        scale, losses, shown = map(decode, entries[h])
        if isinstance(shown, Continuous):
            return outputs.continuous_id(shown)
        return outputs.adopt(Hypothesis(freeze(shown).key, shown, losses, scale))

    def adopt(local: int, dataset: Callable[[], Sequence[int]]) -> int:
        hypotheses, weights = shard["laws"][local]
        if all(len(entries[h]) == 3 for h in hypotheses):
            try:
                return outputs.law_id(zip(map(adopted, hypotheses), decode(weights), strict=True))
            except InputError:
                outputs.run(dataset())  # It meets the same fault, and names the call as one process does.
                raise
        law = outputs.laws[number := outputs.run(dataset())]
        before = _outline(((decode(entries[h][0]), *decode(entries[h][1])) for h in hypotheses), decode(weights))
        now = _outline(((h.scale, *h.losses) for h in map(outputs.hypotheses.__getitem__, law.hypotheses)), law.weights)
        if before and now and before != now and not outputs.problem.merges_rounding:
            raise TwoAnswers(f"{outputs.call_text(dataset())}, or its loss, answered in two ways.")
        return number

    return adopt


def merge(outputs: Outputs, shard: dict[str, Any], dataset: DatasetOf) -> Fold:
    """Adopt a recorded shard, and give its ids as `outputs` numbers them. `dataset` counts from the shard's start."""
    adopt, runs = adopter(outputs, shard), outputs.runs
    if "levels" in shard:
        fold = Fold([np.array(rows, np.int64) for rows in shard["levels"]], np.array(shard["top"], np.int64))
    else:
        fold = Fold([], np.frombuffer(zlib.decompress(base64.b64decode(shard["ids"])), _dtype(len(shard["laws"]))))
    firsts = cache(fold.firsts)

    def first(local: int) -> Sequence[int]:
        return dataset(int(firsts()[0][local]))

    numbers = [adopt(local, partial(first, local)) for local in range(len(shard["laws"]))]
    outputs.runs = runs + shard["runs"]
    return fold.renamed(np.array(numbers, _dtype(len(outputs.laws))))


def _outline(losses: Iterable[tuple[Number, ...]], weights: Iterable[Number]) -> dict[Any, int] | None:
    """Whole weights for each row of losses. None where there are reals, as equal ones may be written in two ways."""
    merged: dict[Any, Any] = Counter()
    for row, weight in zip(losses, weights, strict=True):
        if not all(type(x) is int for x in (weight, *row)):
            return None
        merged[row] += weight
    common = math.gcd(*merged.values())
    return {row: weight // common for row, weight in merged.items()}


def spot_checks(size: int, most: int = _MOST_SPOT_CHECKS) -> list[int]:
    """The places that are run again, among so many datasets that were computed apart."""
    return spread(size, min(size // _ONE_IN, most)) if size >= _ONE_IN else []


def disagreement(error: TwoAnswers, shard: Shard, execution: Execution) -> ExactstabError:
    """What to raise where this process answers otherwise than a shard."""
    if shard.source == "saved":
        return StaleCheckpoint(execution.checkpoint, error.what)
    return InputError(f"{error} {_SET_ORDER}")


def law_ids(
    outputs: Outputs,
    run: RunRanks,
    dataset: DatasetOf,
    count: int,
    execution: Execution,
    *,
    name: str,
    rechecks: int,
    here: Callable[[int, int], list[int]],
    pace: Pace | None,
) -> Generator[tuple[int, Fold], None, None]:
    """The rank past the last and the law ids of each shard, in order, numbered by `outputs`.

    Workers call `run` on outputs of their own; `here` does the same on `outputs`. Of the shards that were computed
    apart, `rechecks` datasets in all, and a few more of each long one, are run again in this process.
    """
    problem, chosen = outputs.problem, list[int]()
    saving = Saving(name, partial(fingerprint_of, problem), reruns=0)
    row = pace.row if pace and execution.checkpoint is None else 1  # A saved shard is plain, so any run can read it.
    work = partial(record, run, problem, outputs.limits, row=row)

    def checked(shard: Shard) -> Fold:
        if shard.source == "here":
            return Fold([], _as_array(shard.result, len(outputs.laws)))
        start, size = shard.start, shard.stop - shard.start
        ids = merge(outputs, shard.result, lambda place: dataset(start + place))
        chosen[:] = chosen or spread(count, rechecks)
        places = {rank - start for rank in chosen[bisect_left(chosen, start) : bisect_left(chosen, shard.stop)]}
        for place in sorted({*places, *spot_checks(size)}):
            check_again(outputs, dataset(start + place), ids.at(place))
        return ids

    with closing(run_shards(work, count, execution, here=here, saving=saving, pace=pace)) as shards:
        for shard in shards:
            try:
                ids = checked(shard)
            except TwoAnswers as error:
                raise disagreement(error, shard, execution) from error
            yield shard.stop, ids
