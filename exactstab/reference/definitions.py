"""Every measure by its definition, over datasets and neighbours that a subclass lists.

The graph lists them one by one. A search's small tables list the same ones without repeats.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, Literal, NamedTuple

from exactstab.errors import Undefined
from exactstab.exact.polynomials import maximize
from exactstab.exact.rationals import from_fmpq, to_fmpq
from exactstab.exact.reals import Number, log, magnitude, ratio, sqrt, total
from exactstab.exact.values import INF, Distribution, best_enclosed, best_of
from exactstab.expressions import Query
from exactstab.limits import Limits
from exactstab.model.applicability import NO_LOSS, as_vectors, require_defined
from exactstab.model.continuous import Continuous
from exactstab.model.datasets import Dataset
from exactstab.model.neighbors import CHOSEN, REMOVE, REPLACE, Move, Relation
from exactstab.model.witnesses import Finding, Witness, witness_of
from exactstab.reference import seeds, variables
from exactstab.reference.pairs import DIVERGENCES, Outcome, Output, divergence, entropy, mean, worst_event


class Pair(NamedTuple):
    """The outputs on two neighbours, larger side first."""

    first: Output
    second: Output
    move: Move | None = None


class Group(NamedTuple):
    """`ways` ordered datasets that share their counts and their output."""

    ways: int
    counts: Mapping[int, int]
    output: Output
    sample: Dataset | None = None


class Definitions(ABC):
    identified = False
    """Whether hypotheses are shown by the keys of `identify`."""
    has_loss = True
    neighbors = REPLACE
    """The problem's own relation."""

    def __init__(self, domain: Sequence[Any], distribution: Sequence[Fraction], n: int, limits: Limits) -> None:
        self.domain, self.p, self.n, self.m, self.limits = domain, distribution, n, len(domain), limits

    @abstractmethod
    def output(self, sample: Dataset) -> Output:
        """A(S), for n points or n - 1."""

    @abstractmethod
    def comparable(self, size: int) -> bool:
        """Whether the hypotheses on datasets of this size up to n compare by value."""

    def draws(self, size: int) -> Iterable[tuple[int, Dataset]]:
        """The datasets of this size, each with the number of ordered ones that it stands for."""
        return ((1, sample) for sample in product(range(self.m), repeat=size))

    def indices(self) -> Iterable[int]:
        """The places of a dataset that the learner can tell apart."""
        return range(self.n)

    def groups(self) -> Iterable[Group]:
        return (Group(ways, Counter(sample), self.output(sample), sample) for ways, sample in self.draws(self.n))

    @abstractmethod
    def edges(self, relation: Relation) -> Iterable[Pair]:
        """Every pair of neighbours, in one direction."""

    def outputs(self, relation: Relation = REPLACE) -> list[Output]:
        """Those on the datasets that the relation joins."""
        samples = (sample for size in relation.sizes(self.n) for _, sample in self.draws(size))
        return list(dict.fromkeys(map(self.output, samples)))

    def outcomes(self, relation: Relation = REPLACE) -> list[Outcome]:
        return list(dict.fromkeys(h for output in self.outputs(relation) for h in output.law))

    def find(self, query: Query) -> Finding:
        definition = DEFINITIONS[query.name]
        if definition.reads != "problem":
            self.require(query.name, (h.shown for h in self.outcomes(definition.neighbors or self.neighbors)))
        return definition.compute(self, query)

    def require(self, name: str, hypotheses: Iterable[object]) -> None:
        """Raise `Undefined` if the measure has no meaning for these hypotheses."""
        definition = DEFINITIONS[name]
        if definition.reads == "loss" and not self.has_loss:
            raise Undefined(NO_LOSS)
        relation = definition.neighbors or self.neighbors
        blind = definition.reads == "law" and not self.comparable(self.n - relation.dropped)
        require_defined(name, hypotheses, closed_form=definition.closed_form, blind=blind, seeded=name in seeds.NAMES)

    # Maxima over neighbours.

    def pairs(self, relation: Relation) -> Iterator[Pair]:
        """Both directions of every pair."""
        for pair in self.edges(relation):
            yield pair
            yield Pair(pair.second, pair.first, pair.move and pair.move.reversed())

    def witness(self, pair: Pair | None, z: int | None = None, event: list[Outcome] | None = None) -> Witness | None:
        if pair is None or pair.move is None:
            return None
        return witness_of(pair.move, self.domain, z, None if event is None else tuple(h.shown for h in event))

    def uniform(self, relation: Relation) -> Finding:
        first: dict[tuple[Output, Output], Pair] = {}
        for pair in self.pairs(relation):
            first.setdefault((pair.first, pair.second), pair)
        value, best = best_of(
            (a.losses[z] - b.losses[z], (pair, z)) for (a, b), pair in first.items() for z in range(self.m)
        )
        return Finding(value, self.witness(*best)) if best else Finding(Fraction(0))

    def error_stability(self) -> Finding:
        value, pair = best_of((self.risk_change(pair.first, pair.second), pair) for pair in self.pairs(REMOVE))
        return Finding(value, self.witness(pair))

    def risk_change(self, first: Output, second: Output) -> Number:
        return mean(self.p, first.losses) - mean(self.p, second.losses)

    def argument_stability(self) -> Finding:
        distance = self.squared_distance()
        value, pair = best_of((distance(pair.first, pair.second), pair) for pair in self.pairs(self.neighbors))
        return Finding(sqrt(value), self.witness(pair)) if pair else Finding(Fraction(0))

    def squared_distance(self) -> Callable[[Output, Output], Number]:
        outcomes = self.outcomes(self.neighbors)
        deterministic = all(len(output.law) == 1 for output in self.outputs(self.neighbors))
        found = as_vectors((h.shown for h in outcomes), deterministic=deterministic, identified=self.identified)
        vectors = dict(zip(outcomes, found, strict=True))

        def distance(first: Output, second: Output) -> Number:
            u, v = (vectors[next(iter(side.law))] for side in (first, second))
            return sum((x - y) * (x - y) for x, y in zip(u, v, strict=True))

        return distance

    def worst_divergence(self, query: Query) -> Finding:
        relation = DIVERGENCES[query.name].neighbors or self.neighbors
        continuous = any(isinstance(h.shown, Continuous) for h in self.outcomes(relation))
        return self.worst_of(query, self.pairs(relation), every=continuous)

    def worst_of(self, query: Query, pairs: Iterable[Pair], *, every: bool = False) -> Finding:
        """With `every`, no pair is skipped at the ceiling: a later one may lack a closed form."""
        ceiling = DIVERGENCES[query.name].ceiling
        values = ((divergence(query, pair.first, pair.second), pair) for pair in pairs)
        value, pair = best_enclosed(list(values)) if every else best_of(values, ceiling)
        if pair is None:  # A domain of one point: a dataset is its own only neighbour.
            (alone,) = self.outputs()
            return Finding(divergence(query, alone, alone))
        return Finding(value, self.witness(pair, event=worst_event(query, pair.first, pair.second, value)))

    def epsilon(self) -> Finding:
        found = self.find(Query("dp_ratio"))
        return Finding(INF if isinstance(found.value, float) else log(found.value), found.witness)

    # A shared seed. Tables of laws have none, so here only deterministic ones have a value.

    def on_each_seed(self, sample: Dataset) -> list[seeds.SeedOutcome]:
        return [seeds.certain(self.output(sample))]

    def side_by_side(self, first: Output, second: Output, move: Move | None) -> seeds.Joint:
        return [(1, seeds.certain(first), seeds.certain(second))]

    # The range of the loss.

    def extreme_loss(self, side: int) -> Finding:
        first = {h: group.sample for group in reversed(list(self.groups())) for h in group.output.law}
        value, best = best_of((side * h.losses[z], (h, z)) for h in self.outcomes() for z in range(self.m))
        assert best is not None
        h, z = best
        sample = None if (found := first[h]) is None else tuple(self.domain[i] for i in found)
        return Finding(side * value, Witness(sample=sample, point=self.domain[z], point_index=z, event=(h.shown,)))

    def loss_range(self) -> Finding:
        high, low = (self.find(Query(name)).value for name in ("loss_max", "loss_min"))
        return Finding(high - low)  # type: ignore[operator]

    # Expectations.

    def chance(self, ways: int, counts: Mapping[int, int]) -> Fraction:
        return from_fmpq(math.prod((to_fmpq(self.p[z]) ** count for z, count in counts.items()), start=to_fmpq(ways)))

    def likely(self) -> Iterator[tuple[Fraction, Group]]:
        """The groups of positive probability."""
        return ((chance, group) for group in self.groups() if (chance := self.chance(group.ways, group.counts)))

    def empirical(self, counts: Mapping[int, int], losses: Sequence[Number]) -> Number:
        return ratio(sum(count * losses[z] for z, count in counts.items()), self.n)

    def gap_of(self, counts: Mapping[int, int], losses: Sequence[Number]) -> Number:
        return mean(self.p, losses) - self.empirical(counts, losses)

    def risk(self) -> Finding:
        return Finding(total(chance * mean(self.p, group.output.losses) for chance, group in self.likely()))

    def empirical_risk(self) -> Finding:
        return Finding(total(chance * self.empirical(g.counts, g.output.losses) for chance, g in self.likely()))

    def gap(self) -> Finding:
        return Finding(total(chance * self.gap_of(g.counts, g.output.losses) for chance, g in self.likely()))

    def drawn_gap(self) -> Finding:
        atoms = ((self.gap_of(g.counts, h.losses), c * p) for c, g in self.likely() for h, p in g.output.law.items())
        return Finding(Distribution.of(atoms))

    def mean_gap(self) -> Finding:
        return Finding(Distribution.of((self.gap_of(g.counts, g.output.losses), c) for c, g in self.likely()))

    def around(self, i: int) -> Iterator[tuple[Fraction, Dataset, int, Output]]:
        """For a random S: its probability, S less its i-th point, that point, and A(S)."""
        for ways, rest in self.draws(self.n - 1):
            for z in range(self.m):
                if chance := self.chance(ways, Counter(rest)) * self.p[z]:
                    yield chance, rest, z, self.output((*rest[:i], z, *rest[i:]))

    def removal_change(self, i: int, *, pointwise: bool) -> Number:
        """`hypothesis_stability` or `pointwise_stability` at one index."""
        terms = []
        for chance, rest, z, output in self.around(i):
            changes = [magnitude(a - b) for a, b in zip(output.losses, self.output(rest).losses, strict=True)]
            terms.append(chance * (changes[z] if pointwise else mean(self.p, changes)))
        return total(terms)

    def worst_index(self, *, pointwise: bool) -> Finding:
        value, i = best_of((self.removal_change(i, pointwise=pointwise), i) for i in self.indices())
        return Finding(value, Witness(index=i))

    def on_average(self) -> Finding:
        changes = total(
            chance * self.p[other] * (self.output((*rest[:i], other, *rest[i:])).losses[z] - output.losses[z])
            for i in self.indices()
            for chance, rest, z, output in self.around(i)
            for other in range(self.m)
        )
        return Finding(ratio(changes, len(list(self.indices()))))

    def mutual_information(self) -> Finding:
        return Finding(information((chance, group.output) for chance, group in self.likely()))

    def supersamples(self) -> Iterable[tuple[Fraction, Iterable[tuple[Fraction, Dataset]]]]:
        """Each draw of n pairs with its probability, and the law of the dataset that takes one point of each pair."""
        for pairs in product(product(range(self.m), repeat=2), repeat=self.n):
            if chance := self.chance(1, Counter(z for pair in pairs for z in pair)):
                yield chance, [(Fraction(1, 2**self.n), sample) for sample in product(*pairs)]

    def cmi(self) -> Finding:
        terms = (c * information((p, self.output(sample)) for p, sample in picks) for c, picks in self.supersamples())
        return Finding(total(terms))

    def gap_polynomial(self) -> dict[tuple[int, ...], Number]:
        """gap = sum over S and z of P(S) P(z) (l(S, z) - empirical risk), with each P(z) a variable."""
        terms: dict[tuple[int, ...], list[Number]] = {}
        for ways, counts, output, _ in self.groups():
            empirical = self.empirical(counts, output.losses)
            for z in range(self.m):
                exponents = tuple(counts.get(y, 0) + (y == z) for y in range(self.m))
                terms.setdefault(exponents, []).append(ways * (output.losses[z] - empirical))
        return {exponents: total(parts) for exponents, parts in terms.items()}

    def worst_gap(self) -> Finding:
        value, point = maximize(self.gap_polynomial(), self.m, self.limits)
        return Finding(value, Witness(distribution=point))


def information(draws: Iterable[tuple[Fraction, Output]]) -> Number:
    """I(X; H) = H(H) - H(H | X), where each value of X comes with its probability and the law of H."""
    chances: dict[Output, Fraction] = {}
    for chance, output in draws:
        chances[output] = chances.get(output, 0) + chance
    marginal: dict[Outcome, list[Number]] = {}
    for output, chance in chances.items():
        for h, p in output.law.items():
            marginal.setdefault(h, []).append(chance * p)
    conditional = total(chance * entropy(output.law.values()) for output, chance in chances.items())
    return entropy(map(total, marginal.values())) - conditional


def supersample_steps(m: int, n: int) -> int:
    """The datasets that `supersamples` lists by its definition."""
    return int((2 * m * m) ** n)


class Definition(NamedTuple):
    compute: Callable[[Definitions, Query], Finding]
    reads: Literal["problem", "loss", "law"] = "loss"
    """A measure of the law must know which hypotheses are equal. One of the problem runs no learner."""
    neighbors: Relation | None = REPLACE
    closed_form: bool = False
    """Whether it exists for continuous outputs."""


DEFINITIONS = {
    "n": Definition(lambda d, _: Finding(Fraction(d.n)), "problem"),
    "m": Definition(lambda d, _: Finding(Fraction(d.m)), "problem"),
    "collision": Definition(lambda d, _: Finding(mean(d.p, d.p)), "problem"),
    "gamma": Definition(lambda d, _: d.uniform(d.neighbors), neighbors=CHOSEN),
    "gamma_loo": Definition(lambda d, _: d.uniform(REMOVE), neighbors=REMOVE),
    "error_stability": Definition(lambda d, _: d.error_stability(), neighbors=REMOVE),
    "hypothesis_stability": Definition(lambda d, _: d.worst_index(pointwise=False), neighbors=REMOVE),
    "pointwise_stability": Definition(lambda d, _: d.worst_index(pointwise=True), neighbors=REMOVE),
    "on_average": Definition(lambda d, _: d.on_average()),
    "loss_min": Definition(lambda d, _: d.extreme_loss(-1)),
    "loss_max": Definition(lambda d, _: d.extreme_loss(1)),
    "loss_range": Definition(lambda d, _: d.loss_range()),
    "G": Definition(lambda d, _: d.drawn_gap()),
    "Gbar": Definition(lambda d, _: d.mean_gap()),
    "Change": Definition(lambda d, _: variables.change(d)),
    "Change_loo": Definition(lambda d, _: variables.change_loo(d), neighbors=REMOVE),
    "Risk": Definition(lambda d, _: variables.drawn_risk(d)),
    "G_loo": Definition(lambda d, _: variables.gap_loo(d), neighbors=REMOVE),
    "gap": Definition(lambda d, _: d.gap()),
    "risk": Definition(lambda d, _: d.risk()),
    "empirical_risk": Definition(lambda d, _: d.empirical_risk()),
    "worst_gap": Definition(lambda d, _: d.worst_gap()),
    "argument_stability": Definition(lambda d, _: d.argument_stability(), "law", CHOSEN),
    "shared_gamma": Definition(lambda d, _: seeds.shared_gamma(d), neighbors=CHOSEN),
    "shared_distance": Definition(lambda d, _: seeds.shared_distance(d), "law", CHOSEN),
    "model_stability": Definition(lambda d, _: seeds.model_stability(d), "law"),
    "mutual_information": Definition(lambda d, _: d.mutual_information(), "law"),
    "cmi": Definition(lambda d, _: d.cmi(), "law"),
    "epsilon": Definition(lambda d, _: d.epsilon(), "law", CHOSEN, closed_form=True),
    **{
        name: Definition(lambda d, query: d.worst_divergence(query), "law", measure.neighbors, closed_form=True)
        for name, measure in DIVERGENCES.items()
    },
}
