"""`on_draws`: one tree of draws serves every dataset.

A draw gives the point z with chance (c_z - j) / (n - i), where c is the count vector, and i and j count the places, and
those that hold z, that the call may not draw again. So the chance of a leaf is a constant times a monomial in the
factors c_z - j. The tree has just the branches that some dataset of n points can take.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exactstab.engine.arrays import BLOCK, Array, spans
from exactstab.engine.enumerated.counts import CountsSpace
from exactstab.engine.form import Context
from exactstab.errors import TooLarge
from exactstab.exact.reals import Number, ratio
from exactstab.limits import Limits
from exactstab.messages import count_text
from exactstab.model.branches import branches, estimate_leaves
from exactstab.model.continuous import Continuous, as_output
from exactstab.model.law import Law, parts_of, whole
from exactstab.model.noise.audit import NoiseAudit
from exactstab.model.noise.rehearsal import losses_on
from exactstab.model.rng import Rng
from exactstab.model.samplers import Draw, OnDraws
from exactstab.running.callbacks import FAILURES, explain
from exactstab.running.outputs import Outputs

CountProduct = tuple[tuple[int, int], ...]
"""The factors c_z - j, as sorted pairs (z, j)."""

Polynomials = dict[CountProduct, dict[int, Number]]
"""For each monomial, its coefficient in the weight of each outcome."""

_FEWER_DRAWS = (
    " Or draw fewer points. A loop that folds its draws into a state is es.iterate(start, step, steps), and "
    "es.subsample(learner, k, replace=True) merges the orders of k draws for an on_counts learner. For k distinct "
    "places, give it replace=False."
)


class TreeDraw(Draw):
    """Draws each point that some dataset could give next, all with the same chance, and notes their true chances."""

    def __init__(self, domain: Sequence[Any], size: int, rng: Rng) -> None:
        super().__init__(size)
        self._domain, self._n, self._rng = domain, size, rng
        self.calls: list[tuple[int, bool]] = []
        self.factors: list[tuple[int, int]] = []
        self.top = self.bottom = 1
        """The true chance is the one that `rng` gave, times top / bottom, times the factors."""
        self.least: dict[int, int] = {}
        """The least counts of a dataset that gives these draws."""

    def _points(self, k: int, replace: bool) -> list[Any]:
        drawn, used, least = [], dict[int, int](), self.least
        self.calls.append((k, replace))
        for i in range(k):
            full = sum(least.values()) == self._n
            options = [z for z in least if used.get(z, 0) < least[z]] if full else range(len(self._domain))
            z = options[self._rng.randrange(len(options))]
            self.factors.append((z, j := used.get(z, 0)))
            self.top *= len(options)
            self.bottom *= self._n - (0 if replace else i)
            least[z], used[z] = max(least.get(z, 0), j + 1), j + (not replace)
            drawn.append(self._domain[z])
        return drawn

    def dataset(self) -> list[int]:
        sample = list(Counter(self.least).elements())
        return sorted(sample + (sample[:1] or [0]) * (self._n - len(sample)))


class DrawTree:
    def __init__(self, outputs: Outputs, space: CountsSpace, context: Context) -> None:
        assert isinstance(outputs.problem.learner, OnDraws)
        self.outputs, self.learner, self.space, self.context = outputs, outputs.problem.learner, space, context
        self.cost_alone = 0
        """Roughly the steps of work that one dataset takes by itself."""

    def _run(self, rng: Rng) -> Any:
        self._draw = TreeDraw(self.outputs.problem.domain, self.space.n, rng)
        return self.learner.given(self._draw, rng)

    def _outcomes(self, answer: Any) -> list[tuple[int, Number]]:
        if isinstance(answer, Continuous):
            return [(self.outputs.continuous_id(answer), 1)]
        outcomes, shares, floats = parts_of(answer) if isinstance(answer, Law) else ((answer,), (1,), False)
        self.outputs.floats |= floats
        return list(zip(map(self.outputs.hypothesis_id, outcomes), shares, strict=True))

    def _polynomials(self) -> Polynomials:
        outputs, limits, audit = self.outputs, self.context.limits, NoiseAudit()
        tops: dict[tuple[CountProduct, int, Number], Number] = {}
        losses, expected = losses_on(outputs.problem.loss, outputs.problem.domain), estimate_leaves(self._run, limits)
        for done, (answer, top, bottom, floats) in enumerate(branches(self._run, limits, audit, losses), 1):
            draw = self._draw
            self.cost_alone += 20 + 10 * len(draw.factors)
            law = self._outcomes(as_output(answer))
            outputs.floats |= floats
            monomial, bottom = tuple(sorted(draw.factors)), bottom * draw.bottom * sum(share for _, share in law)
            for h, share in law:
                tops[monomial, h, bottom] = tops.get((monomial, h, bottom), 0) + top * draw.top * share
            if done % 256 == 0:
                self.context.progress("Walking the tree of draws", done, max(done + 1, expected))
        weights = whole(audit.simplest(ratio(top, bottom) for (_, _, bottom), top in tops.items()))
        polynomials: Polynomials = {}
        for (monomial, h, _), weight in zip(tops, weights, strict=True):
            terms = polynomials.setdefault(monomial, {})
            terms[h] = terms.get(h, 0) + weight
        return polynomials

    def weights(self) -> Iterator[Array]:
        """For each block of datasets: a row a dataset, a column a hypothesis."""
        try:
            polynomials = self._polynomials()
        except TooLarge as error:
            reason = str(error).partition(" Or return")[0]
            raise TooLarge(f"In {self.learner.name}(draw): {reason}{_FEWER_DRAWS}") from error
        except FAILURES as error:
            raise explain(error, self.outputs.call_text(self._draw.dataset())) from error
        space, width = self.space, len(self.outputs.hypotheses)
        admit_terms(polynomials, space, self.context.limits)
        for start, stop in spans(space.count, max(1, BLOCK // (width + space.m))):
            yield evaluated(polynomials, space.vectors(np.arange(start, stop, dtype=np.int64)), width)


def admit_terms(polynomials: Polynomials, space: CountsSpace, limits: Limits) -> None:
    """A monomial costs little on the datasets where it is 0."""
    work = space.count * len(polynomials) // 50
    for monomial, terms in polynomials.items():
        spare = space.n - len(set(monomial))
        work += math.comb(max(0, spare) + space.m - 1, space.m - 1) * (len(terms) + len(set(monomial))) // 4
    if work > limits.datasets:
        raise TooLarge(
            f"At n = {space.n:,}, weighing {len(polynomials):,} kinds of draws on {count_text(space.count)} datasets "
            f"counts as {count_text(work)} runs. {limits.how_to_raise('datasets')} Or lower n, or draw fewer points."
        )


def evaluated(polynomials: Polynomials, vectors: Array, width: int) -> Array:
    """A row for each count vector, a column for each outcome."""
    weights, counts = np.zeros((width, len(vectors)), object), np.ascontiguousarray(vectors.T)
    for monomial, terms in polynomials.items():
        powers, rows = Counter(monomial), np.arange(len(vectors), dtype=np.int64)
        for z, j in powers:
            rows = rows[counts[z, rows] > j]
        if len(rows):
            values = np.ones(len(rows), object)
            for (z, j), power in powers.items():
                values *= (counts[z, rows] - j).astype(object) ** power
            for outcome, coefficient in terms.items():
                weights[outcome, rows] += values * np.array(coefficient, object)
    return weights.T
