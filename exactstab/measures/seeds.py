"""Stability under a shared seed: the expected change, where the other measures take the change of an expectation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain
from typing import TypeVar

import numpy as np

from exactstab.engine.arrays import Array, add_up, objects
from exactstab.engine.couplings import Coupling
from exactstab.engine.form import Needs
from exactstab.engine.laws import Ratios, screen
from exactstab.exact.reals import Number, magnitude, ratio, sqrt, total
from exactstab.exact.values import best_of
from exactstab.expressions import Query
from exactstab.measures.record import Exact, Job, Measure, Measured, Slower, WitnessKind
from exactstab.model.applicability import of_one_length
from exactstab.model.law import whole
from exactstab.model.neighbors import CHOSEN
from exactstab.model.witnesses import Finding, witness_of
from exactstab.running.seeding import Landing, draws, returns_a_law

T = TypeVar("T")

Changes = dict[Number, Number]
"""The law of the size of a change, less the seeds on which both runs end alike."""


def _rounded(rows: Sequence[Sequence[Number]], scales: Iterable[Number]) -> tuple[Array, float]:
    """A positive multiple of the matrix, a row for each column, as floats of size at most 4; and their error."""
    tops = objects(chain.from_iterable(rows)).reshape(len(rows), -1)
    values, error = screen(Ratios(tops, objects(scales)))
    return (values, error) if error else (values / max(1, int(np.abs(values).max())), 2.0**-50)


def _survivors(scored: Iterable[tuple[float, float, T]]) -> list[T]:
    """Of items that each have a value and a bound on its error: those whose value may be the largest."""
    floor, kept, size = -math.inf, list[tuple[float, T]](), 64
    for value, error, item in scored:
        floor = max(floor, value - error)
        if value + error >= floor:
            kept.append((value + error, item))
        if len(kept) > size:
            kept = [entry for entry in kept if entry[0] >= floor]
            size = 2 * len(kept) + 64
    return [item for top, item in kept if top >= floor]


def _error(coupling: Coupling, error: float, dimension: int) -> float:
    """Of the mean norm of a difference of such floats. A norm is at most 8 * dimension, and each of the steps that
    make the mean adds a relative 2**-52 at most."""
    return dimension * (2 * error + (len(coupling.first) + dimension + 16) * 2.0**-47)


def _changes(coupling: Coupling, size: Callable[[int, int], Number]) -> Changes:
    weights: dict[tuple[int, int], list[Number]] = {}
    for a, b, weight in zip(coupling.first.tolist(), coupling.second.tolist(), coupling.chances.weights, strict=True):
        if a != b:
            weights.setdefault((a, b) if a < b else (b, a), []).append(weight)
    merged: dict[Number, list[Number]] = {}
    for pair, parts in weights.items():
        merged.setdefault(size(*pair), []).extend(parts)
    return {x: ratio(add_up(parts), coupling.chances.total) for x, parts in merged.items()}


def _maximum(job: Job, candidates: Iterable[tuple[Number, tuple[Coupling, int | None]]]) -> Finding:
    value, best = best_of(candidates)
    if best is None:
        return Finding(Fraction(0))
    job.form.shared_seed.recheck(best[0].move)
    return Finding(value, witness_of(best[0].move, job.form.problem.domain, best[1]))


def _landings(job: Job) -> Sequence[Landing]:
    if not draws(job.form.problem) and not job.form.is_deterministic(job.neighbors):
        raise returns_a_law()
    return job.form.shared_seed.landings(job.neighbors)


def _shared_gamma(job: Job) -> Finding:
    if not draws(job.form.problem) and job.form.is_deterministic(job.neighbors):
        return job.find(Query("gamma"))
    landings = _landings(job)
    values, error = _rounded([x.losses for x in landings], (x.scale for x in landings))

    def scored(coupling: Coupling) -> Iterable[tuple[float, float, tuple[Coupling, int]]]:
        with np.errstate(under="ignore"):
            means = np.abs(values[:, coupling.first] - values[:, coupling.second]) @ coupling.chances.rounded
        slack = _error(coupling, error, 1)
        return ((means[z], slack, (coupling, z)) for z in np.flatnonzero(means >= means.max() - 2 * slack).tolist())

    def exact(coupling: Coupling, z: int) -> Number:
        changes = _changes(coupling, lambda a, b: change(a, b, z))
        return total(x * p for x, p in changes.items())

    @cache
    def change(a: int, b: int, z: int) -> Number:
        return magnitude(landings[a].loss(z) - landings[b].loss(z))

    kept = _survivors(chain.from_iterable(map(scored, job.form.shared_seed.neighbors(job.neighbors))))
    return _maximum(job, ((exact(*item), item) for item in kept))


class _Distances:
    def __init__(self, name: str, job: Job) -> None:
        vectors = of_one_length(name, (landing.coordinates for landing in _landings(job)))
        scaled = [whole((*vector, 1)) for vector in vectors]
        self.rows, self.scales = [row[:-1] or (0,) for row in scaled], [row[-1] for row in scaled]
        self.squared = cache(self._squared)

    def _squared(self, a: int, b: int) -> Number:
        s, t = self.scales[a], self.scales[b]
        gaps = [x * t - y * s for x, y in zip(self.rows[a], self.rows[b], strict=True)]
        return ratio(sum(gap * gap for gap in gaps), s * s * t * t)


def _mean_root(squares: Changes) -> Number:
    return total(sqrt(square) * p for square, p in squares.items())


def _shared_distance(job: Job) -> Finding:
    """Floats rule out pairs first. Of the rest, one sum of roots is built for each law of the distance."""
    distances = _Distances("shared_distance", job)
    values, error = _rounded(distances.rows, distances.scales)

    def scored(coupling: Coupling) -> tuple[float, float, Coupling]:
        with np.errstate(under="ignore"):
            norms = np.sqrt(np.square(values[:, coupling.first] - values[:, coupling.second]).sum(axis=0))
            return norms @ coupling.chances.rounded, _error(coupling, error, len(values)), coupling

    laws: dict[frozenset[tuple[Number, Number]], Coupling] = {}
    for coupling in _survivors(map(scored, job.form.shared_seed.neighbors(job.neighbors))):
        laws.setdefault(frozenset(_changes(coupling, distances.squared).items()), coupling)
    return _maximum(job, ((_mean_root(dict(law)), (coupling, None)) for law, coupling in laws.items()))


def _model_stability(job: Job) -> Finding:
    distances, squares = _Distances("model_stability", job), dict[Number, list[Number]]()
    for chance, coupling in job.form.shared_seed.redrawn():
        for square, p in _changes(coupling, distances.squared).items():
            squares.setdefault(square, []).append(chance * p)
    return Finding(_mean_root({square: total(parts) for square, parts in squares.items()}))


_DISTANCE = Needs.EQUALITY | Needs.COORDINATES | Needs.SEEDS


class SeedMeasures(Measured):
    shared_gamma: Measure[Exact] = Measure(
        "max of E|loss(A(S;r),z) - loss(A(S';r),z)| over replace-one neighbours S, S' and points z, with one seed r",
        _shared_gamma,
        Needs.LOSS | Needs.SEEDS,
        WitnessKind.PAIR_AND_POINT,
        CHOSEN,
    )
    """Uniform stability when both runs get the same positions from `rng`. With no `rng`, it is `gamma`, and keeps
    the shortcut of the learner's form."""
    shared_distance: Measure[Exact] = Measure(
        "max of E||A(S;r) - A(S';r)|| over replace-one neighbours S, S', with one seed r and the Euclidean norm",
        _shared_distance,
        _DISTANCE,
        WitnessKind.PAIR,
        CHOSEN,
        slower=Slower(in_a_search=2),
    )
    """The furthest that replacing one point moves the output, on average over a shared seed."""
    model_stability: Measure[Exact] = Measure(
        "E||A(S;r) - A(S';r)||, with one seed r and the Euclidean norm, where S' has a uniform place redrawn from P",
        _model_stability,
        _DISTANCE | Needs.P | Needs.MASSES,
        slower=Slower(in_a_search=2),
    )
    """How far redrawing one point moves the output, on average over the data and a shared seed."""
