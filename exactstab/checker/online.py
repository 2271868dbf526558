"""The evidence of an online learner: its states and moves. The checker demands a move for every state and point."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations
from typing import Any

from exactstab.checker.document import Document, Invalid, field, number, unreadable
from exactstab.checker.laws import Matcher, proven_equal
from exactstab.checker.listed import Listed, match_floats
from exactstab.errors import CallbackError, TooLarge, Undefined
from exactstab.exact.reals import Number, ratio, total
from exactstab.exact.values import Distribution
from exactstab.expressions import Query
from exactstab.model.datasets import Dataset
from exactstab.model.law import whole
from exactstab.model.neighbors import REMOVE, REPLACE, Relation
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress
from exactstab.reference.definitions import Group, Pair
from exactstab.reference.pairs import Outcome, Output, mean
from exactstab.running.automaton import Automaton, Layer, Transition, spread_of
from exactstab.running.growth import Growth

_LINEAR = ("gap", "risk", "empirical_risk", "G", "loss_min", "loss_max", "loss_range")


class OnlineTable(Listed):
    """Here the "state" of a dataset is a `Transition`: one state, or a law of states."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        evidence = document.evidence
        self.start = self._target(evidence.get("start"))
        distinct = [self._layer(layer) for layer in field(evidence, "layers", list)]
        order = field(evidence, "steps", list)
        if len(order) != self.n or not all(type(k) is int and 0 <= k < len(distinct) for k in order):
            raise Invalid(f"The evidence does not name one listed layer for each of the {self.n} steps.")
        self.layers = [distinct[k] for k in order]
        reached = [_reached(target for row in layer for target in row) for layer in distinct]
        sizes = [_reached([self.start]), *(reached[k] for k in order)]
        for t, (size, layer) in enumerate(zip(sizes, self.layers, strict=False), 1):
            if size != len(layer):
                raise Invalid(f"Step {t} has moves for {len(layer)} states, and {size} are reached.")
        self.finish: dict[int, list[int]] = {}
        for size, part in ((self.n, evidence), (self.n - 1, evidence.get("smaller"))):
            if part is not None:
                self.finish[size] = self.listing.ids(field(part, "finish", list), sizes[size], "The list of final laws")
                self.comparable_at[size] = field(part, "comparable", bool)
        self._outputs: dict[tuple[int, Transition], Output] = {}

    def _target(self, data: Any) -> Transition:
        if type(data) is int:
            return data
        if not isinstance(data, list) or not all(
            isinstance(x, list) and len(x) == 2 and type(x[0]) is int for x in data
        ):
            raise unreadable("a move is neither a state nor a list of [state, probability] pairs")
        law = {state: number(p, self.limits) for state, p in data}
        if len(law) < max(2, len(data)) or not all(p > 0 for p in law.values()) or total(law.values()) != 1:
            raise Invalid("A random move does not give positive probabilities with the sum 1 to distinct states.")
        return tuple(sorted(law.items()))

    def _layer(self, data: Any) -> Layer:
        if not isinstance(data, list) or not all(isinstance(row, list) and len(row) == self.m for row in data):
            raise Invalid(f"A state does not have one move for each of the {self.m} points.")
        return tuple(tuple(map(self._target, row)) for row in data)

    def _after(self, t: int, state: Transition, z: int) -> Transition:
        """Step t + 1, on the point z."""
        if isinstance(state, int):
            return self.layers[t][state][z]
        law: dict[int, Number] = {}
        for now, p in state:
            for following, q in spread_of(self.layers[t][now][z]):
                law[following] = law.get(following, 0) + p * q
        return next(iter(law)) if len(law) == 1 else tuple(sorted(law.items()))

    def _finish(self, size: int) -> list[int]:
        if size not in self.finish:
            raise Undefined("The certificate has no final laws for n - 1 points.")
        return self.finish[size]

    def _finished(self, size: int) -> list[Output]:
        return [self.listing.outputs[law] for law in self._finish(size)]

    def _output(self, size: int, state: Transition) -> Output:
        if (size, state) not in self._outputs:
            law: dict[Outcome, Number] = {}
            for now, p in spread_of(state):
                for h, q in self.listing.outputs[self._finish(size)[now]].law.items():
                    law[h] = law.get(h, 0) + p * q
            if len(law) > 1 and not all(h.losses for h in law):
                raise Invalid("The evidence mixes continuous outputs.")
            self._outputs[size, state] = Output(law)
        return self._outputs[size, state]

    def output(self, sample: Dataset) -> Output:
        state = self.start
        for t, z in enumerate(sample):
            state = self._after(t, state, z)
        return self._output(len(sample), state)

    def _growth(self, what: str, cost: float) -> Growth:
        return Growth(what, self.n, self.limits, cost=cost, memory=200 / self.n, advice="")

    @cached_property
    def _states(self) -> list[list[Transition]]:
        states, growth = [[self.start]], self._growth("laws of the state", self.m)
        for t in range(self.n):
            growth.add(len(states[t]))
            states.append(list(dict.fromkeys(self._after(t, state, z) for state in states[t] for z in range(self.m))))
        return states

    def outputs(self, relation: Relation = REPLACE) -> list[Output]:
        return [self._output(size, state) for size in relation.sizes(self.n) for state in self._states[size]]

    def _pairs(self, behind: int) -> Iterator[Pair]:
        """Neighbours part at one step, and read the same points after it. With one removed, a side is a step behind."""
        pairs: set[tuple[Transition, Transition]] = set()
        growth, points = self._growth("pairs of states", self.m / 20), range(self.m)
        for t in range(self.n):
            growth.add(len(pairs))
            pairs = {(self._after(t, a, z), self._after(t - behind, b, z)) for a, b in pairs for z in points}
            for state in self._states[t]:
                following = [self._after(t, state, z) for z in points]
                pairs.update(((a, state) for a in following) if behind else combinations(following, 2))
        return (Pair(self._output(self.n, a), self._output(self.n - behind, b)) for a, b in pairs)

    @cached_property
    def _replacements(self) -> list[Pair]:
        return list(self._pairs(0))

    def edges(self, relation: Relation) -> Iterable[Pair]:
        return self._replacements if relation is REPLACE else self._pairs({REMOVE: 1}[relation])

    def cmi_steps(self) -> int:
        return int((2 * self.m**2) ** min(self.n, 64))

    def draws(self, size: int) -> Iterable[tuple[int, Dataset]]:
        if self.m ** min(size, 64) > self.limits.datasets:
            raise TooLarge(f"A measure needs every dataset. {self.limits.how_to_raise('datasets')}")
        return super().draws(size)

    def _with_counts(self, split: bool) -> Iterator[tuple[Number, Counter[int], Output]]:
        """The orderings that end in each state with each count vector. With `split`, a law counts as its states."""
        ways: dict[tuple[Transition, tuple[int, ...]], Number] = {
            (state, (0,) * self.m): p for state, p in (spread_of(self.start) if split else [(self.start, 1)])
        }
        growth = self._growth("states with counts", self.m)
        for t in range(self.n):
            growth.add(len(ways))
            before, ways = ways, {}
            for (state, counts), count in before.items():
                for z in range(self.m):
                    after, more = self._after(t, state, z), (*counts[:z], counts[z] + 1, *counts[z + 1 :])
                    for following, p in spread_of(after) if split else [(after, 1)]:
                        ways[following, more] = ways.get((following, more), 0) + count * p
        for (state, counts), count in ways.items():
            yield count, +Counter(dict(enumerate(counts))), self._output(self.n, state)

    def groups(self) -> Iterator[Group]:
        for ways, counts, output in self._with_counts(split=False):
            assert isinstance(ways, int)
            yield Group(ways, counts, output)

    def find(self, measure: Query) -> Finding:
        """What is linear in the law of the state is read off the states, since their laws may be exponentially many."""
        if measure.name not in _LINEAR:
            return super().find(measure)
        outcomes = {h for output in self._finished(self.n) for h in output.law}
        self.require(measure.name, (h.shown for h in outcomes))
        if measure.name.startswith("loss_"):
            return self.loss_bound(measure.name, outcomes)
        if measure.name == "G":
            return Finding(
                Distribution.of(
                    (self.gap_of(counts, h.losses), ways * chance * p)
                    for ways, counts, output in self._with_counts(split=True)
                    if (chance := self.chance(1, counts))
                    for h, p in output.law.items()
                )
            )
        risk, empirical = self._risks
        return Finding({"risk": risk, "empirical_risk": empirical, "gap": risk - empirical}[measure.name])

    @cached_property
    def _risks(self) -> tuple[Number, Number]:
        """Backwards from each state: the mean final loss at each point, and its sum over the later points."""
        *flat, scale = whole([*(x for output in self._finished(self.n) for x in output.losses), 1])
        ahead: list[Sequence[Number]] = [[*flat[i : i + self.m], 0] for i in range(0, len(flat), self.m)]
        plans: dict[int, tuple[list[tuple[int, int, int]], tuple[Number, ...]]] = {}
        for layer in reversed(self.layers):
            if id(layer) not in plans:
                moves = [(s, z, *to) for s, row in enumerate(layer) for z, x in enumerate(row) for to in spread_of(x)]
                plans[id(layer)] = [move[:3] for move in moves], whole([*(self.p[z] * q for _, z, _, q in moves), 1])
            places, (*weights, unit) = plans[id(layer)]
            sums: list[list[Number]] = [[0] * (self.m + 1) for _ in layer]
            for (s, z, to), weight in zip(places, weights, strict=True):
                row = [*ahead[to][:-1], ahead[to][-1] + ahead[to][z]]
                plain = isinstance(weight, int) and weight == 1
                sums[s] = [x + (y if plain else weight * y) for x, y in zip(sums[s], row, strict=True)]
            ahead, scale = list(sums), scale * unit
        first = [ratio(total(p * ahead[s][z] for s, p in spread_of(self.start)), scale) for z in range(self.m + 1)]
        return mean(self.p, first[:-1]), first[-1] * Fraction(1, self.n)

    def replay(self, problem: Problem, most: int | None, progress: Progress, execution: Execution) -> tuple[int, int]:
        """States are only known by walking to them, so the replay is always whole."""
        self.match_points(problem)
        try:
            real = Automaton(problem, self.n, self.limits, progress)
            endings = {size: real.final if size == self.n else real.smaller for size in self.finish}
        except (CallbackError, Undefined) as error:
            raise Invalid(f"The target fails on a state that the certificate lists: {error}") from error
        if not _same(real.start, self.start):
            raise Invalid("The target starts otherwise than the certificate lists.")
        for t, (k, listed) in enumerate(zip(real.steps, self.layers, strict=True), 1):
            layer = real.layers[k]
            if layer != listed and (len(layer) != len(listed) or not all(map(_same, chain(*layer), chain(*listed)))):
                raise Invalid(f"The target's moves at step {t} are not those that the certificate lists.")
        matcher = Matcher(self.listing, endings[min(endings)][0])
        for size, (outputs, laws) in endings.items():
            if outputs.comparable != self.comparable_at[size] or not all(map(matcher.same, laws, self.finish[size])):
                raise Invalid("The target's `finish`, or its loss, is not what the certificate lists.")
        match_floats(endings[min(endings)][0], self.document)
        if self.lacks_smaller:
            with suppress(Undefined):
                _ = real.smaller
                raise self.answers_on_fewer()
        entries = sum(len(layer) * self.m for layer in self.layers) + sum(map(len, self.finish.values()))
        return entries, entries


def _reached(targets: Iterable[Transition]) -> int:
    """The number of states that these moves lead to. They must be numbered from 0 with no gap."""
    states = {state for target in targets for state, _ in spread_of(target)}
    if not states or states != set(range(len(states))):
        raise Invalid("The states that a step leads to are not numbered from 0 without a gap.")
    return len(states)


def _same(a: Transition, b: Transition) -> bool:
    first, second = dict(spread_of(a)), dict(spread_of(b))
    return first.keys() == second.keys() and all(proven_equal(p, second[state]) for state, p in first.items())
