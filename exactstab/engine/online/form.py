"""The form of `es.online` learners."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from exactstab.engine import weighted
from exactstab.engine.arrays import Array
from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.enumerated.ordered import OrderedSpace
from exactstab.engine.enumerated.seeds import SeedTables
from exactstab.engine.form import Cliques, Context, Form, Needs
from exactstab.engine.laws import LawTable
from exactstab.engine.online import forward
from exactstab.engine.online.cost import admit_steps, products_are_cheaper
from exactstab.engine.online.machine import Machine, Mix
from exactstab.engine.online.pairs import PairWalk
from exactstab.engine.online.related import RelatedWalk
from exactstab.engine.shortcuts import Shortcut, many_count_vectors
from exactstab.errors import InputError, TooLarge
from exactstab.exact.reals import Number, Real, ratio, total
from exactstab.exact.values import Distribution
from exactstab.model.continuous import CUT_HINT, Continuous
from exactstab.model.datasets import Dataset
from exactstab.model.law import whole
from exactstab.model.neighbors import REMOVE, REPLACE, Move, Relation, Replacing, Shifting
from exactstab.model.problem import Problem
from exactstab.running.automaton import Automaton, encode_target
from exactstab.running.evidence import list_outputs
from exactstab.running.outputs import Outputs
from exactstab.running.paths import sequences
from exactstab.running.purity import check_again

_FEW_DATASETS = 100_000


class Ending(NamedTuple):
    """The law id that each state of a machine gives, after n steps and, if asked, after n - 1."""

    laws: LawTable
    final: Array
    smaller: Array | None = None


def _mixture(outputs: Outputs, mix: Mix, finish: Sequence[int]) -> int:
    if len(mix) == 1:
        return finish[mix[0][0]]
    laws = [outputs.laws[finish[state]] for state, _ in mix]
    shares = whole(ratio(weight, sum(law.weights)) for (_, weight), law in zip(mix, laws, strict=True))
    pairs = [(h, share * w) for share, law in zip(shares, laws, strict=True) for h, w in zip(*law, strict=True)]
    if any(isinstance(outputs.hypotheses[h].shown, Continuous) for h, _ in pairs):
        raise InputError(f"The output is continuous after a random step, and a mixture has no closed form. {CUT_HINT}")
    return outputs.law_id(pairs)


class OnlineForm(Shortcut):
    def __init__(self, problem: Problem, n: int, context: Context) -> None:
        super().__init__(problem, n, context)
        self.weights = weighted.whole_weights(problem.distribution)
        self._endings: dict[tuple[bool, bool], Ending] = {}
        self._blocks: dict[Relation, Cliques] = {}
        self._scratch: dict[bool, Outputs] = {}
        self._longest: OnlineForm | None = None
        self._table: LawTable | None = None
        self._walks: dict[Relation, PairWalk] = {}
        self._products: dict[int, forward.Products] = {}

    def share_work(self, longest: Form) -> None:
        """The walks of n steps are the beginnings of the longest's, if the two have one problem."""
        ours, theirs = self.problem, longest.problem
        same = all(getattr(ours, part) is getattr(theirs, part) for part in ("learner", "domain", "loss"))
        if same and isinstance(longest, OnlineForm) and longest.n > self.n and longest.weights == self.weights:
            if longest.searched is None:
                longest.searched = {}
            self._longest, self.searched = longest, longest.searched

    def with_whole_outputs(self, name: str, relation: Relation) -> Form:
        """A random step may still give one output on each dataset. Where datasets are few, the first pair is shown."""
        if self.problem.m ** min(self.n, 64) > _FEW_DATASETS and self.machine.certain:
            return self
        self.admit_fallback(name if self.machine.certain else f"With a random step, {name}", Needs.EQUALITY)
        self.fallback.admit_neighbors(name, Needs.EQUALITY, relation)
        return self.fallback

    def admit(self, name: str, needs: Needs) -> None:
        if Needs.EVERY_DATASET in needs:
            self.admit_fallback(name, needs)
        admit_steps(self.problem.m, self.n, self.context.limits)

    @cached_property
    def automaton(self) -> Automaton:
        if self._longest:
            return self._longest.automaton.prefix(self.n)
        return Automaton(self.problem, self.n, self.context.limits, self.context.progress)

    @cached_property
    def machine(self) -> Machine:
        if self._longest:
            return self._longest.machine.prefix(self.n)
        return Machine.of(self.automaton.start, self.automaton.layers, self.automaton.steps)

    @cached_property
    def _determinized(self) -> tuple[Machine, list[Mix], list[Mix]]:
        return self.machine.determinized(self.context)

    def _by_dataset(self) -> Machine:
        """A machine whose state is a function of the dataset."""
        return self.machine if self.machine.certain else self._determinized[0]

    def _ending(self, relation: Relation = REPLACE, by_dataset: bool = False) -> Ending:
        fewer, by_dataset = bool(relation.dropped), by_dataset and not self.machine.certain
        if (fewer, by_dataset) not in self._endings:
            outputs, final = self.automaton.final
            smaller = None
            if fewer:
                outputs, smaller = self.automaton.smaller
            if by_dataset:
                outputs, (_, now, before) = outputs.fork(), self._determinized
                final = [_mixture(outputs, mix, final) for mix in now]
                smaller = smaller and [_mixture(outputs, mix, smaller) for mix in before]
            elif not (fewer or self._longest):
                self._check_a_spread()
            ending = Ending(
                (self._longest or self)._table_of(outputs),
                np.array(final, np.int64),
                None if smaller is None else np.array(smaller, np.int64),
            )
            self._endings[fewer, by_dataset] = ending
        return self._endings[fewer, by_dataset]

    def _table_of(self, outputs: Outputs) -> LawTable:
        """Sizes that end in the same states have the same outputs, and so share one table."""
        if self._table is None or self._table.outputs is not outputs:
            self._table = LawTable(outputs)
        return self._table

    def _check_a_spread(self) -> None:
        """Run whole datasets from the start: all of them if they are few, else some that are the same on every run."""
        space, picker = OrderedSpace(self.problem.m, self.n), random.Random(0)
        work = sum(step.size if not step.certain else 1 for step in self.machine.steps)
        count = max(2, min(32, 20_000 // work))
        if space.log10_count < 3 and space.count <= count:
            samples = [space.dataset(rank) for rank in range(space.count)]
        else:
            samples = [tuple(picker.choices(range(space.m), k=self.n)) for _ in range(count)]
            samples += map(tuple, islice(sequences(space.m, self.n), min(count, 5)))
        outputs = self.automaton.final[0]
        self.automaton.first_answers.check(outputs, self.recheck, samples)

    def recheck(self, sample: Dataset) -> None:
        fewer = len(sample) < self.n
        outputs, finish = self.automaton.smaller if fewer else self.automaton.final
        if fewer not in self._scratch:  # A mixture may add a law.
            self._scratch[fewer] = outputs if self.machine.certain else outputs.fork()
        check_again(self._scratch[fewer], sample, _mixture(self._scratch[fewer], self.machine.run(sample), finish))

    def tables(self, relation: Relation = REPLACE) -> Sequence[LawTable]:
        self._ending()
        return [self._ending(relation).laws]

    def example(self, table: int, law: int, column: int) -> tuple[Dataset, int]:
        return self.machine.path_to(self.n, int(np.argmax(self._ending().final == law))), column

    def has_shortcut(self, relation: Relation) -> bool:
        return relation is REMOVE or isinstance(relation, Replacing | Shifting)

    def _walk(self, relation: Relation) -> PairWalk | RelatedWalk:
        if relation != REPLACE and isinstance(relation, Replacing | Shifting):
            return RelatedWalk(self._by_dataset(), relation, self.context)
        return self._pair_walk(relation)

    def _pair_walk(self, relation: Relation) -> PairWalk:
        if self._longest and self._longest.machine.certain:
            return self._longest._pair_walk(relation).prefix(self.machine)
        if relation not in self._walks:
            self._walks[relation] = PairWalk(self._by_dataset(), relation, self.context)
        return self._walks[relation]

    def loss_cliques(self, relation: Relation) -> Iterator[Cliques]:
        if self.problem.m == 1 and not relation.dropped:
            return
        if relation not in self._blocks:
            laws, final, smaller = self._ending(relation, by_dataset=True)
            walk = self._walk(relation)
            first, second = walk.final()

            def locate(column: int, a: int, b: int) -> Move:
                move = walk.locate(column)
                return move.reversed() if a else move

            ids = np.array([final[first], (final if smaller is None else smaller)[second]], np.int64)
            self._blocks[relation] = Cliques(laws, ids, locate)
        yield self._blocks[relation]

    def _products_by_law(self, degree: int, by_dataset: bool = False) -> Array:
        laws, final, _ = self._ending(by_dataset=by_dataset)
        if by_dataset and not self.machine.certain:
            walk = forward.Products(self._by_dataset(), self.weights, degree, self.context)
        else:
            owner = self._longest or self
            if degree not in owner._products:
                owner._products[degree] = forward.Products(owner.machine, self.weights, degree, self.context)
            walk = owner._products[degree]
        by_state = walk.after(self.n)
        products = np.zeros((len(laws), *by_state.shape[1:]), object)
        np.add.at(products, final, by_state)
        return products

    @cached_property
    def _expected_counts(self) -> Array:
        return self._products_by_law(1)[:, :-1]

    @property
    def prefers_moments(self) -> bool:
        return many_count_vectors(self.problem.m, self.n)

    def mean_square(self, averaged: bool) -> Number:
        """The cheaper way first, and the other if that is refused."""
        laws, machine = self._ending(by_dataset=averaged).laws, self._by_dataset() if averaged else self.machine
        if not (cheaper := products_are_cheaper(machine, self.weights)):
            with suppress(TooLarge):
                return super().mean_square(averaged)
        try:
            return weighted.mean_square(laws, self._products_by_law(2, averaged), self.weights, self.n, averaged)
        except TooLarge as refusal:
            if cheaper:
                with suppress(TooLarge):
                    return super().mean_square(averaged)
            raise refusal from None

    @cached_property
    def _risks(self) -> tuple[Number, Number]:
        return weighted.risks(self._ending().laws, self._expected_counts, self.weights)

    def risks(self) -> tuple[Number, Number]:
        return self._risks

    def gap(self) -> Number:
        """One sum in place of two, unless a formula would show the difference."""
        laws, pulls = self._ending().laws, self._expected_counts
        if Real in set(map(type, chain(laws.weight, laws.losses.tops.flat, pulls.flat))):
            return super().gap()
        return weighted.gap(laws, pulls, self.weights)

    def risk_law(self) -> Distribution:
        return weighted.risk_law(self._ending().laws, self._expected_counts, self.weights)

    def gap_law(self, averaged: bool) -> Distribution:
        laws, final, _ = self._ending(by_dataset=averaged)
        rows = forward.rows_by_state(self._by_dataset() if averaged else self.machine, self.weights, self.context)
        scale = ratio(sum(self.weights) ** self.n, total(rows.ways))
        law = weighted.gap_law(laws, [rows._replace(laws=final[rows.laws])], self.weights, self.n, averaged)
        return Distribution(tuple((value, p * scale) for value, p in law.atoms))

    @cached_property
    def fallback(self) -> Enumerated:
        return Enumerated(self.problem, self.n, self.context, OrderedSpace, advice="")

    def is_deterministic(self, relation: Relation) -> bool:
        return self.machine.certain and super().is_deterministic(relation)

    @cached_property
    def shared_seed(self) -> SeedTables:
        return SeedTables(self, OrderedSpace, lambda: self.automaton.final[0])

    def met_float(self) -> bool:
        return self.problem.met_float or any(ending.laws.outputs.floats for ending in self._endings.values())

    def reference_cost(self) -> float:
        laws = self._ending().laws
        reals = laws.has_reals() or any(isinstance(w, Real) for step in self.machine.steps for w in step.weight)
        width = 1 if self.machine.certain else max(step.size for step in self.machine.steps)
        return (self.problem.m + width * float(laws.size.mean())) * (20 if reals else 1) + width

    def admit_evidence(self) -> None:
        """The evidence is the automaton, whose size the walk has limited."""

    def evidence(self, relation: Relation) -> dict[str, Any]:
        automaton = self.automaton
        outputs, final = automaton.final
        evidence = {
            **list_outputs(automaton.smaller[0] if relation.dropped else outputs),
            "start": encode_target(automaton.start),
            "layers": [[list(map(encode_target, row)) for row in layer] for layer in automaton.layers],
            "steps": automaton.steps,
            "finish": final,
            "comparable": outputs.comparable,
        }
        if relation.dropped:
            evidence["smaller"] = {"comparable": automaton.smaller[0].comparable, "finish": automaton.smaller[1]}
        return evidence
