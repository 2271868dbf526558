"""The mean of the bits plus Laplace noise of the given `scale`.

epsilon = 1/(n scale), and beta = 1 - exp(-1/(2 n scale)). The output is continuous, so only the divergences have
values. With `cut` it releases just whether the noisy mean is above that number, and measures of the squared loss exist
too. On no points the mean is `empty`.

Proof: exactstab prove laplace_mean "epsilon == 1/(n*scale)" --for "scale > 0"
Topic: Privacy mechanisms.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(
    scale: Fraction | es.Real = Fraction(1), cut: Fraction | None = None, empty: Fraction = Fraction(1, 2)
) -> es.Problem:
    if not isinstance(scale, int | Fraction | es.Real) or scale <= 0:
        raise es.InputError(f"scale is {scale}. Give a positive exact number, such as 1/2 or log(2).")
    if not isinstance(cut, int | Fraction | None):
        raise es.InputError(f"cut is {cut}. Give a rational number such as 1/2, or none.")
    if not isinstance(empty, int | Fraction):
        raise es.InputError(f"empty is {empty}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[int]) -> es.Laplace | es.Law[int]:
        noisy = es.Laplace(Fraction(counts[1], counts.total()) if counts else empty, scale)
        return noisy if cut is None else noisy.cut([cut])

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: (h - z) ** 2)
