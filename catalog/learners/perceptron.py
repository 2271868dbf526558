"""The perceptron with no bias, run through the sample in order.

A point is (x, y), with x a vector from `xs` and y = -1 or 1. From w = 0, which is also the answer on no points, it
adds y x to w at each mistake, for `passes` passes. A score of exactly 0 predicts `tie`: -1, 1, or 0 to count as a
mistake on either label. The loss is 1 for a mistake. On orthogonal inputs it memorizes.

Topic: Gradient methods.
"""

from fractions import Fraction
from itertools import product

import exactstab as es

Vector = tuple[int | Fraction, ...]


def problem(xs: tuple[Vector, ...] = ((1, 0), (1, 1)), passes: int = 1, tie: int = 0) -> es.Problem:
    vectors = xs if isinstance(xs, tuple | list) else ()
    if not vectors or not all(isinstance(x, tuple) and len(x) == len(vectors[0]) for x in vectors):
        raise es.InputError(f"xs is {xs}. Give vectors of equal length, as in (1,0),(1,1).")
    if not all(isinstance(a, int | Fraction) for x in vectors for a in x):
        raise es.InputError(f"xs is {xs}. Give rational coordinates, such as 0, 1 or 1/2.")
    if not isinstance(passes, int) or passes < 1:
        raise es.InputError(f"passes is {passes}. Give a whole number, 1 or more.")
    if tie not in (-1, 0, 1):
        raise es.InputError(f"tie is {tie}. Give -1, 0 or 1.")

    def mistake(w: Vector, z: tuple[Vector, int]) -> bool:
        score = sum(a * b for a, b in zip(w, z[0], strict=True))
        return (score or tie) * z[1] <= 0

    def learn(sample: tuple[tuple[Vector, int], ...]) -> Vector:
        w: Vector = (0,) * len(xs[0])
        for x, y in sample * passes:
            if mistake(w, (x, y)):
                w = tuple(a + y * b for a, b in zip(w, x, strict=True))
        return w

    return es.Problem(domain=product(xs, (-1, 1)), learner=learn, loss=mistake)
