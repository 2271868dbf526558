"""Average the majority votes of bags drawn with replacement.

The points are 0 and 1, and the loss is absolute. Each of the `bags` holds `size` points: n by default, also after a
removal. With bags=none it gives the limit of infinitely many, which is deterministic. A tied bag votes `tie`, and so
does every bag on no points. Measures of the expected loss do not depend on the number of bags. Its law is a
closed form, so bags may be of any size. gamma <= 1 - (1 - 1/n)**size.

Proof: exactstab prove bagging "gamma <= 1 - (1 - 1/n)**size" --set size=3
Topic: Bagging.
"""

from collections import Counter
from fractions import Fraction
from math import comb

import exactstab as es


def problem(n: int, size: int | None = None, bags: int | None = 2, tie: int = 0) -> es.Problem:
    if size is not None and (not isinstance(size, int) or size < 1):
        raise es.InputError(f"size is {size}. Give a whole number, 1 or more, or none for n.")
    if bags is not None and (not isinstance(bags, int) or bags < 1):
        raise es.InputError(f"bags is {bags}. Give a whole number, 1 or more, or none for infinitely many.")
    if not isinstance(tie, int) or tie not in (0, 1):
        raise es.InputError(f"tie is {tie}. Give the label 0 or 1.")
    k = n if size is None else size

    @es.on_counts
    def learn(counts: Counter[int]) -> Fraction | es.Law[Fraction]:
        if not counts:
            return Fraction(tie)
        ways = sum(comb(k, j) * counts[1] ** j * counts[0] ** (k - j) for j in range(k + 1) if 2 * j + tie > k)
        p = Fraction(ways, counts.total() ** k)
        if bags is None:
            return p
        return es.Law({Fraction(j, bags): comb(bags, j) * p**j * (1 - p) ** (bags - j) for j in range(bags + 1)})

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: abs(h - z))
