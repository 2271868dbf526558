"""Average the majority votes of bags drawn without replacement.

Source: Soloff, Barber and Willett (2024), via the code for their figures. For any base learner, they bound the share
of removals that move the limit far.

The points are 0 and 1, and the loss is absolute. Each of the `bags` holds `size` points: n/2 rounded up by default,
also after a removal, and every point when too few are left. With bags=none it gives the limit of infinitely many,
which is deterministic. A tied or empty bag votes `tie`. Whatever the base learner, gamma <= size/n. Its law is a
closed form, so bags may be of any size.

Proof: exactstab prove subbagging "gamma <= size/n" --set size=2 --for "n >= 2"
Topic: Bagging.
"""

from collections import Counter
from fractions import Fraction
from math import comb

import exactstab as es


def problem(n: int, size: int | None = None, bags: int | None = 2, tie: int = 0) -> es.Problem:
    if size is not None and (not isinstance(size, int) or not 1 <= size <= n):
        raise es.InputError(f"size is {size}. Give a whole number from 1 to n = {n}, or none for half of n.")
    if bags is not None and (not isinstance(bags, int) or bags < 1):
        raise es.InputError(f"bags is {bags}. Give a whole number, 1 or more, or none for infinitely many.")
    if not isinstance(tie, int) or tie not in (0, 1):
        raise es.InputError(f"tie is {tie}. Give the label 0 or 1.")

    @es.on_counts
    def learn(counts: Counter[int]) -> Fraction | es.Law[Fraction]:
        k = min((n + 1) // 2 if size is None else size, counts.total())
        ways = sum(comb(counts[1], j) * comb(counts[0], k - j) for j in range(k + 1) if 2 * j + tie > k)
        p = Fraction(ways, comb(counts.total(), k))
        if bags is None:
            return p
        return es.Law({Fraction(j, bags): comb(bags, j) * p**j * (1 - p) ** (bags - j) for j in range(bags + 1)})

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: abs(h - z))
