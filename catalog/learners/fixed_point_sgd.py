"""One pass of SGD on the squared loss, in fixed-point arithmetic.

The points are 0 and 1, and the weight is a multiple of 2**-bits, which begins at 0. Each step moves it `step` of the
way to the point, and rounds by `rounding`: "nearest" (halves go up), "down", or "stochastic" (unbiased). The states are
few, so n can be in the thousands. With stochastic rounding the gap is as with no rounding: (1 - (1 - step)**n)/(2n).

Proof: exactstab prove fixed_point_sgd "gap == (1 - (1 - step)**n)/(2*n)" --set rounding=stochastic
Topic: Gradient methods.
"""

import math
from fractions import Fraction

import exactstab as es


def problem(bits: int = 4, step: Fraction = Fraction(1, 4), rounding: str = "nearest") -> es.Problem:
    if not isinstance(bits, int) or not 0 <= bits <= 64:
        raise es.InputError(f"bits is {bits}. Give a whole number from 0 to 64.")
    if not isinstance(step, int | Fraction) or not 0 < step <= 1:
        raise es.InputError(f"step is {step}. Give a rational number above 0 and at most 1, such as 1/4.")
    if rounding not in ("nearest", "down", "stochastic"):
        raise es.InputError(f"rounding is {rounding!r}. Give nearest, down or stochastic.")
    one = 1 << bits

    def move(w: int, z: int, t: int) -> int | es.Law[int]:
        exact = w + step * (z * one - w)
        low = math.floor(exact)
        if rounding == "stochastic":
            return es.bernoulli(exact - low).map(lambda up: low + up)
        return low + (rounding == "nearest" and 2 * (exact - low) >= 1)

    learner = es.online(0, move, lambda w: Fraction(w, one))
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda w, z: (w - z) ** 2)
