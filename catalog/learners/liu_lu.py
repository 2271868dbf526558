"""Liu and Lu's lower-bound construction with one cell an axis, which reaches n in the hundreds.

Source: Qinghua Liu and Zhou Lu, "A Tight Lower Bound for Uniformly Stable Algorithms" (2020), equations 12 and 13.

It has the same measures as `liu_lu_literal`. The point (kind, copy, z) stands for z L sigma e_i, where sigma is 1 on
the first half of the d axes and 2 on the rest; d is 4n**2 by default. On each axis the learner predicts g sigma times
the sign of the sum there, and sign(0) is `sign0`. `g` is the paper's gamma before its final rescaling.

Proof: exactstab prove liu_lu "gamma == 4*g" --for "0 < g <= 1"
Topic: Lower-bound constructions.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(
    n: int, L: Fraction | int = 1, g: Fraction = Fraction(1, 4), d: int | None = None, sign0: int = 0
) -> es.Problem:
    for name, value in (("L", L), ("g", g)):
        if not isinstance(value, int | Fraction) or value <= 0:
            raise es.InputError(f"{name} is {value}. Give a positive rational number, such as 1/4.")
    if d is not None and (not isinstance(d, int) or d < 2):
        raise es.InputError(f"d is {d}. Give a whole number, 2 or more, or none for 4n**2.")
    if sign0 not in (-1, 0, 1):
        raise es.InputError(f"sign0 is {sign0}. Give -1, 0 or 1.")
    axes = 4 * n * n if d is None else d

    def axis(sigma: int) -> es.Problem:
        @es.on_counts
        def vote(counts: Counter[int]) -> Fraction:
            margin = counts[1] - counts[-1]
            return g * sigma * ((margin > 0) - (margin < 0) if margin else sign0)

        return es.Problem(domain=[1, -1], learner=vote, loss=lambda h, z: abs(h - z * L * sigma))

    return es.partitioned([es.Cell(axis(1), copies=axes // 2), es.Cell(axis(2), copies=axes - axes // 2)])
