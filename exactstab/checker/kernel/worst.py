"""A certificate of `worst`: its learner gives the lower bound, and its dual or its tree the upper bound."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from typing import Any

from exactstab.checker.kernel.arithmetic import dot, require
from exactstab.checker.kernel.datasets import cliques_of, counts_of, datasets, orderings
from exactstab.checker.kernel.document import Document, at, fields
from exactstab.checker.kernel.evidence import on_one_scale


class Program:
    """The learner has a row for each dataset: its losses under gamma, else its law on the zero-one loss vectors."""

    def __init__(self, document: Document) -> None:
        self.document, self.data = document, (data := document.data)
        self.number: Any = lambda text: Fraction(document.number(text))
        self.kind, self.ordered = data["constraint"], {"counts": False, "ordered": True}[data["form"]]
        self.of_laws = {"gamma": False, "beta": True, "dp_ratio": True}[self.kind]
        keys = "format kind optimum lower upper bound constraint objective form "
        keys += {"gap": "dual", "tail": "threshold conflicts tree"}[data["objective"]]
        n, m, p, rows, _ = fields(data, keys, n=int, m=int, distribution=list, learner=list, certified=bool)
        self.n, self.p, self.bound = n, document.distribution(p, m), self.number(data["bound"])
        self.t: Any = self.number(data["threshold"]) if data["objective"] == "tail" else None
        require(n >= 1 and self.bound >= (self.kind == "dp_ratio"), "No learner has this size and this bound.")
        require(self.t is None or not self.of_laws, "A tail is certified under gamma alone.")
        self.counts = counts_of(m, n, self.ordered, len(rows), document.a.steps)
        self.width, self.certified = 2**m if self.of_laws else m, data["certified"]
        require(all(type(row) is list and len(row) == self.width for row in rows), "A row has the wrong length.")
        self.learner, self.places = [list(map(self.number, row)) for row in rows], range(len(rows))
        self.datasets = list(datasets(m, n, ordered=True)) if self.ordered else self.counts
        self.chances = [math.prod(map(pow, self.p, c)) * (self.ordered or orderings(c)) for c in self.counts]

    def gains(self, i: int) -> list[Any]:
        """Gbar on dataset i is the sum of these times its row. Bit z of k is the loss of hypothesis k at z."""
        each, sums = [p - Fraction(c, self.n) for p, c in zip(self.p, self.counts[i], strict=True)], [Fraction(0)]
        for gain in each if self.of_laws else ():
            sums += [other + gain for other in sums]
        return sums if self.of_laws else each

    def check_learner(self) -> None:
        for row in self.learner:
            require(0 <= min(row) <= max(row) <= 1 and (sum(row) == 1 or not self.of_laws), "A row is out of range.")
        factor, slack = (self.bound, 0) if self.kind == "dp_ratio" else (1, self.bound)
        cliques = cliques_of(self.counts, self.ordered, self.places)
        for i, j in (pair for clique in cliques for pair in permutations(clique, 2)):
            excess = [a - factor * b for a, b in zip(self.learner[i], self.learner[j], strict=True) if a > b]
            change = sum(excess) if self.kind == "beta" else max(excess, default=0)
            require(change <= slack, f"The learner breaks its bound on {self.kind} between rows {i} and {j}.")

    def entries(self, entries: list[Any], *ranges: range) -> Iterator[tuple[Any, ...]]:
        for *indices, y in entries:
            require(len(indices) == len(ranges) and self.number(y) >= 0, "An entry is cut or has a negative weight.")
            yield *map(at, ranges, indices), self.number(y)

    def largest(self, weights: dict[int, Any], dual: list[Any]) -> Any:
        """A bound on the sum of weights[i] times Gbar on dataset i, over all learners that meet the constraint.
        An entry (i, j, k, y) moves y (x[i][k] - ratio x[j][k]) out of the sum, at the price that the constraint allows.
        What remains is maximized row by row, with no constraint between rows."""
        rows = defaultdict(lambda: [0] * self.width, {i: [w * x for x in self.gains(i)] for i, w in weights.items()})
        pairs, price = defaultdict[Any, Any](lambda: defaultdict(int)), 0
        for i, j, k, y in self.entries(dual, self.places, self.places, range(self.width)):
            rows[i][k] -= y
            rows[j][k] += self.bound * y if self.kind == "dp_ratio" else y
            pairs[i, j][k] += y
        for (i, j), ys in pairs.items():
            sides = zip(self.datasets[i], self.datasets[j], strict=True)
            distance = sum(a != b if self.ordered else max(a - b, 0) for a, b in sides)
            require(distance == 1 or not self.of_laws, f"The dual joins rows {i} and {j}, which are not neighbours.")
            price += {"gamma": distance * sum(ys.values()), "beta": max(ys.values()), "dp_ratio": 0}[self.kind]
        return self.bound * price + sum(max(r) if self.of_laws else sum(c for c in r if c > 0) for r in rows.values())

    def conflict(self, data: Any) -> list[int]:
        """Datasets on which no learner has Gbar >= t all at once, since a weighted mean of Gbar stays below t."""
        (entries, dual), weights = fields(data, weights=list, dual=list), defaultdict[int, Any](int)
        for i, weight in self.entries(entries, self.places):
            weights[i] += weight
        require(self.largest(weights, dual) < self.t * sum(weights.values()), "A conflict's dual does not prove it.")
        return list(weights)

    def tail_bound(self) -> Any:
        """The largest bound of a leaf. The tree lists a split, its side with Gbar >= t, then its other side."""
        conflicts, waiting, largest = list(map(self.conflict, self.data["conflicts"])), [dict[int, bool]()], 0
        for node in self.data["tree"]:
            require(waiting, "The tree goes on after its last leaf.")
            decided, rest, bound = waiting.pop(), list(self.chances), 0
            if "split" in node:
                require((i := at(self.places, *fields(node, split=int))) not in decided, "A split is repeated.")
                waiting += [{**decided, i: False}, {**decided, i: True}]
                continue
            for k, y in self.entries(*fields(node, leaf=list), range(len(conflicts))):
                bound += y * (len(conflicts[k]) - 1)
                for i in conflicts[k]:
                    rest[i] -= y
            largest = max(largest, bound + sum(value for i, value in enumerate(rest) if decided.get(i, value > 0)))
        require(not waiting, "The tree lacks a branch, so it does not cover every learner.")
        shares, scale = on_one_scale(self.chances)  # The probability of any event is a multiple of their divisor.
        return largest - largest % Fraction(math.gcd(*shares), scale)

    def check(self) -> str:
        lower, upper, best = self.number(self.data["lower"]), self.number(self.data["upper"]), self.data["optimum"]
        fine = best and lower == self.number(best) == upper if self.certified else best is None
        require(fine, "An optimum is stated just if it is certified, and then it equals both bounds.")
        self.check_learner()
        gaps, t, show = [dot(self.gains(i), row) for i, row in enumerate(self.learner)], self.t, self.document.a.show
        attained = dot(self.chances, gaps if t is None else [gap >= t for gap in gaps])
        require(attained == lower, f"The learner is said to attain {show(lower)}, and it attains {show(attained)}.")
        proven = self.largest(dict(enumerate(self.chances)), self.data["dual"]) if t is None else self.tail_bound()
        require(proven <= upper, f"The upper bound is {show(upper)}, and the evidence proves only {show(proven)}.")
        who = "learner" if t is None or self.ordered else "order-invariant learner"  # For the gap, it is as bad as any.
        return (
            f"Under P = ({', '.join(map(show, self.p))}), no {who} with losses in [0, 1] and {self.kind} <= "
            f"{show(self.bound)} has {'gap' if t is None else f'P(Gbar >= {show(t)})'} above {show(upper)}. "
            f"The listed learner meets the constraint and attains {show(lower)}."
        ) + " These are bounds: the optimum is not certified." * (not self.certified)
