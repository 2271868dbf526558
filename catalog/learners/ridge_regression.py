"""Ridge regression in one dimension, with no intercept.

A point is (x, y) from `xs` and `ys`. The slope w minimizes (1/N) sum (w x - y)**2 + lam w**2, and is unique. N is the
number of points given when `normalize` is "size", and stays n after a removal when it is "n". On no points it gives
`empty`. With xs=1, the gap is 2 Var(y)/(n (1 + lam)).

Proof: exactstab prove ridge_regression "gap == 8*p0*p1/(n*(1 + lam))" --set xs=1 --for p --for "lam > 0"
Topic: Empirical risk minimization.
"""

from collections import Counter
from fractions import Fraction
from itertools import product

import exactstab as es


def problem(
    n: int,
    lam: Fraction = Fraction(1),
    xs: tuple[int | Fraction, ...] = (1, 2),
    ys: tuple[int | Fraction, ...] = (-1, 1),
    normalize: str = "size",
    empty: Fraction = Fraction(0),
) -> es.Problem:
    if not isinstance(lam, int | Fraction) or lam <= 0:
        raise es.InputError(f"lam is {lam}. Give a positive rational number, such as 1/2.")
    if not isinstance(xs, tuple | list | range) or not all(isinstance(a, int | Fraction) for a in xs):
        raise es.InputError(f"xs is {xs}. Give a list of rational numbers, as in -1,1/2,1.")
    if not isinstance(ys, tuple | list | range) or not all(isinstance(a, int | Fraction) for a in ys):
        raise es.InputError(f"ys is {ys}. Give a list of rational numbers, as in -1,1/2,1.")
    if normalize not in ("size", "n"):
        raise es.InputError(f"normalize is {normalize!r}. Give size or n.")
    if not isinstance(empty, int | Fraction):
        raise es.InputError(f"empty is {empty}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[tuple[Fraction, Fraction]]) -> Fraction:
        if not counts:
            return empty
        size = counts.total() if normalize == "size" else n
        xy = sum(x * y * count for (x, y), count in counts.items())
        xx = sum(x * x * count for (x, _), count in counts.items())
        return Fraction(xy, xx + size * lam)

    return es.Problem(domain=product(xs, ys), learner=learn, loss=lambda w, z: (w * z[0] - z[1]) ** 2)
