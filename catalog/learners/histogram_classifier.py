"""A majority vote in each cell of a histogram, with noisy labels.

The `cells` are equally likely. The true label is 0 in half of them (kind 0) and 1 in the rest (kind 1), and each label
is flipped with probability `noise`. A point is (kind, copy, label). On a tie, and in an empty cell, the rule predicts 1
with probability `tie`. With a fixed tie rule, gamma = beta = 1.

Proof: exactstab prove histogram_classifier "gamma == 1"
Topic: Local rules and memorizers.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(cells: int = 2, noise: Fraction = Fraction(1, 10), tie: Fraction = Fraction(0)) -> es.Problem:
    if not isinstance(cells, int) or cells < 2:
        raise es.InputError(f"cells is {cells}. Give a whole number, 2 or more.")
    for name, value in (("noise", noise), ("tie", tie)):
        if not isinstance(value, int | Fraction) or not 0 <= value <= 1:
            raise es.InputError(f"{name} is {value}. Give a rational number from 0 to 1, such as 1/10.")
    on_a_tie = es.bernoulli(tie)

    @es.on_counts
    def vote(counts: Counter[int]) -> int | es.Law[int]:
        return on_a_tie if counts[0] == counts[1] else int(counts[1] > counts[0])

    def cell(chance_of_one: Fraction) -> es.Problem:
        labels = [1 - chance_of_one, chance_of_one]
        return es.Problem(domain=[0, 1], learner=vote, loss=lambda h, label: h != label, distribution=labels)

    return es.partitioned([es.Cell(cell(noise), cells // 2), es.Cell(cell(1 - noise), cells - cells // 2)])
