"""Projected SGD on the absolute loss, with a noisy gradient.

The points are 0 and 1, and the weight lies on the grid 0, 1/grid, ..., 1, beginning at 0. Each step moves one grid
place towards the point or, with probability `flip`, away from it, and is then clamped to [0, 1]. The gap and the law of
G reach large n. The maxima of a random step are exponential in n. dp_ratio is at most (1 - flip)/flip for flip <= 1/2.

Proof: exactstab prove noisy_sgd "dp_ratio <= (1 - flip)/flip"
Topic: Gradient methods.
"""

from fractions import Fraction

import exactstab as es


def problem(grid: int = 4, flip: Fraction = Fraction(1, 4)) -> es.Problem:
    if not isinstance(grid, int) or grid < 1:
        raise es.InputError(f"grid is {grid}. Give a whole number, 1 or more.")
    if not isinstance(flip, int | Fraction) or not 0 <= flip <= 1:
        raise es.InputError(f"flip is {flip}. Give a rational number from 0 to 1, such as 1/4.")

    def move(w: int, z: int, t: int, rng: es.Rng) -> int:
        direction = (2 * z - 1) * (-1 if rng.flip(flip) else 1)
        return min(grid, max(0, w + direction))

    learner = es.online(0, move, lambda w: Fraction(w, grid))
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda w, z: abs(w - z))
