"""Joining the reports of tiles into an excerpt that gives the results of the whole table, byte for byte."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from exactstab.engine.arrays import objects, sum_of_ratios
from exactstab.engine.cliques import FEW_LAWS
from exactstab.engine.enumerated.excerpt import Reported
from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.laws import LawTable, Ratios, Screen, screen
from exactstab.exact.rationals import sum_of_long
from exactstab.exact.reals import Number, total
from exactstab.measures.tiles import PAIRS, SUMS
from exactstab.parallel import Shard
from exactstab.running.merging import adopter, disagreement
from exactstab.running.outputs import Outputs
from exactstab.running.portable import decode
from exactstab.running.purity import TwoAnswers, check_again
from exactstab.running.roster import Roster


def joined(form: Enumerated, sweeps: list[str], tiles: list[Shard]) -> Reported | None:
    """None if a table is needed after all."""
    reports: list[dict[str, Any]] = [tile.result for tile in tiles]
    if not (roster := Roster([r["roster"] for r in reports])).losses_agree():
        return None
    twins = set() if any(r["merged"] for r in reports) else roster.twins()
    outputs, ids = _adopted(form, tiles, roster.debuts() | twins)
    outputs.comparable &= all(r["comparable"] for r in reports)
    if PAIRS in sweeps and len(outputs.laws) > FEW_LAWS:
        return None
    laws = LawTable(outputs)
    if "gamma" in sweeps and not _screens_exactly([r["scale"] for r in reports]):
        laws.loss_screen = _in_floats(laws.loss_screen)
    keys = np.array(sorted(key for r in reports for key in r["cliques"]), np.int64)
    excerpt = Reported(form, laws, ids, keys, roster)
    excerpt.sums = _sums(form, sweeps, reports)
    return excerpt


def _adopted(form: Enumerated, tiles: list[Shard], debuts: set[int]) -> tuple[Outputs, dict[int, int]]:
    """The law id of each reported dataset and each debut. Going by rank numbers hypotheses as one pass would."""
    outputs, ids = Outputs(form.problem, form.context.limits), dict[int, int]()
    reports: list[dict[str, Any]] = [tile.result for tile in tiles]
    adopters, checked = [adopter(outputs, r) for r in reports], [set(r["checked"]) for r in reports]
    listed = defaultdict[int, list[tuple[int, int]]](list)
    for k, r in enumerate(reports):
        for rank, local in zip(r["ranks"], r["ids"], strict=True):
            listed[rank].append((k, local))
    for rank in sorted({*listed, *debuts}):
        if rank not in listed:
            ids[rank] = outputs.run(form.space.dataset(rank))
        for k, local in listed[rank]:
            try:
                merged, law = outputs.merged, adopters[k](local, partial(form.space.dataset, rank))
                if rank in ids:  # One pass runs it once, and a second run may make its classes anew.
                    outputs.merged = merged
                if ids.setdefault(rank, law) != law or rank in checked[k]:
                    for recorded in {law, ids[rank]}:
                        check_again(outputs, form.space.dataset(rank), recorded)
            except TwoAnswers as error:
                raise disagreement(error, tiles[k], form.context.execution) from error
    return outputs, ids


def _sums(form: Enumerated, sweeps: list[str], reports: list[dict[str, Any]]) -> dict[str, Number]:
    """A tile has rational `sums`, or else `quotients` for the two risks."""
    parts = [r["sums"] for r in reports if r["sums"]]
    sums = {name: sum_of_long([decode(part[name]) for part in parts]) for name in (parts[0] if parts else ())}
    if not (reals := [r["quotients"] for r in reports if "quotients" in r]):
        return dict(sums)
    scale = len(form.space.indices) * sum(form.weights) ** (form.space.n + 1)
    terms = (zip(*chain.from_iterable(map(decode, lists)), strict=True) for lists in zip(*reals, strict=True))
    risk, empirical = (sum_of_ratios(tops, bottoms, scale=scale) for tops, bottoms in terms)
    found = {"gap": total([risk, -empirical]), "risk": risk, "empirical_risk": empirical}
    return {name: total([found[name], sums.get(name, 0)]) for name in SUMS if name in sweeps}


def _screens_exactly(scales: list[Any]) -> bool:
    """Whether the whole table would, which decides how `gamma` breaks a tie."""
    if None in scales:
        return False
    largest, common = zip(*scales, strict=True)
    return not screen(Ratios(objects(largest)[:, None], objects(common))).error


def _in_floats(found: Screen) -> Screen:
    return found if found.error else Screen(found.values / max(1, np.abs(found.values).max()), 2.0**-47)
