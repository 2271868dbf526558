"""Minimize the absolute loss plus a squared penalty, in one dimension.

Source: Bousquet and Elisseeff (2002), Theorem 22, via Prove2me: gamma_loo <= 1/(2 lam n) with normalize=n.

For points z from `zs`, w minimizes (1/N) sum abs(w - z) + lam w**2, and is unique. N is the number of points given
when `normalize` is "size", and stays n after a removal when it is "n". On no points it gives `empty`. The loss is
1-Lipschitz, so gamma <= 1/(lam n); the defaults attain that.

Proof: exactstab prove regularized_absolute "gamma <= 1/(lam*n)" --for "lam > 0"
Topic: Empirical risk minimization.
"""

from collections import Counter
from fractions import Fraction
from itertools import accumulate

import exactstab as es


def problem(
    n: int,
    lam: Fraction = Fraction(1),
    zs: tuple[int | Fraction, ...] = (-1, 0, 1),
    normalize: str = "size",
    empty: Fraction = Fraction(0),
) -> es.Problem:
    if not isinstance(lam, int | Fraction) or lam <= 0:
        raise es.InputError(f"lam is {lam}. Give a positive rational number, such as 1/2.")
    if not isinstance(zs, tuple | list | range) or not all(isinstance(a, int | Fraction) for a in zs):
        raise es.InputError(f"zs is {zs}. Give a list of rational numbers, as in -1,1/2,1.")
    if normalize not in ("size", "n"):
        raise es.InputError(f"normalize is {normalize!r}. Give size or n.")
    if not isinstance(empty, int | Fraction):
        raise es.InputError(f"empty is {empty}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[Fraction]) -> Fraction:
        if not counts:
            return empty
        penalty = lam * (counts.total() if normalize == "size" else n)
        # The objective is a parabola between two points of the sample, so it is least at a point or at a vertex.
        below = accumulate((counts[z] for z in sorted(counts)), initial=0)
        vertices = [Fraction(counts.total() - 2 * k, 2 * penalty) for k in below]
        return min([*vertices, *counts], key=lambda w: sum(abs(w - z) * c for z, c in counts.items()) + penalty * w * w)

    return es.Problem(domain=zs, learner=learn, loss=lambda w, z: abs(w - z))
