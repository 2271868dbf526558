"""SGD on points drawn from the sample, with the weight rounded to a grid, written with es.iterate.

The points are 0 and 1, and the loss is squared. The weight is a multiple of 1/grid, and begins at 0. Each of the
`steps` moves it `step` of the way to the point, and rounds at random with no bias. `order` is "sampled", with
replacement, or "shuffled". There are n steps by default, also after a removal, and no answer on no points. In either
order the gap is (1 - (1 - step)**steps)/(2n), as it is with no rounding.

The other SGD entries would change under es.iterate: they answer on no points, take fewer steps after a removal, or read
the sample in its own order.

Topic: Gradient methods.
"""

import math
from fractions import Fraction
from typing import Literal

import exactstab as es


def problem(
    n: int,
    steps: int | None = None,
    step: Fraction = Fraction(1, 2),
    grid: int = 4,
    order: Literal["sampled", "shuffled"] = "sampled",
) -> es.Problem:
    if steps is not None and (not isinstance(steps, int) or steps < 0):
        raise es.InputError(f"steps is {steps}. Give a whole number, 0 or more, or none for n.")
    if not isinstance(step, int | Fraction) or not 0 < step <= 1:
        raise es.InputError(f"step is {step}. Give a rational number above 0 and at most 1, such as 1/2.")
    if not isinstance(grid, int) or grid < 1:
        raise es.InputError(f"grid is {grid}. Give a whole number, 1 or more.")
    if order not in ("sampled", "shuffled"):
        raise es.InputError(f"order is {order!r}. Give sampled or shuffled.")

    def move(w: int, z: int, t: int) -> es.Law[int]:
        exact = w + step * (z * grid - w)
        low = math.floor(exact)
        return es.bernoulli(exact - low).map(lambda up: low + up)

    learner = es.iterate(0, move, n if steps is None else steps, lambda w: Fraction(w, grid), order)
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda w, z: (w - z) ** 2)
