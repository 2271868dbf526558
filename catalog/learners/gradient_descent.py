"""Full-batch gradient descent on the squared loss, stopped after a fixed number of steps.

The points are -1 and 1, and the loss is (w - z)**2/2. The summed gradient is divided by the number of points given
when `normalize` is "size", and by n even after a removal when it is "n". It begins at `start`, which is also the
answer on no points. The gap is (1 - (1 - step)**steps)/n.

Proof: exactstab prove gradient_descent "gap == (1 - (1 - step)**steps)/n" --for "0 < step <= 1"
Topic: Gradient methods.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(
    n: int, steps: int = 3, step: Fraction = Fraction(1, 2), normalize: str = "size", start: Fraction = Fraction(0)
) -> es.Problem:
    if not isinstance(steps, int) or steps < 0:
        raise es.InputError(f"steps is {steps}. Give a whole number, 0 or more.")
    if not isinstance(step, int | Fraction) or step <= 0:
        raise es.InputError(f"step is {step}. Give a positive rational number, such as 1/2.")
    if normalize not in ("size", "n"):
        raise es.InputError(f"normalize is {normalize!r}. Give size or n.")
    if not isinstance(start, int | Fraction):
        raise es.InputError(f"start is {start}. Give a rational number, such as 0 or 1/2.")

    @es.on_counts
    def learn(counts: Counter[int]) -> Fraction:
        w, size = start, counts.total() if normalize == "size" else n
        for _ in range(steps if counts else 0):
            w -= step * Fraction(sum((w - z) * count for z, count in counts.items()), size)
        return w

    return es.Problem(domain=[-1, 1], learner=learn, loss=lambda w, z: Fraction((w - z) ** 2, 2))
