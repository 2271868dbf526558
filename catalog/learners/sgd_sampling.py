"""Stochastic gradient descent that draws a point with replacement at each step.

Source: Hardt, Recht and Singer (2016), Theorem 3.8, via manuelvloureiro's book, for the bound on gamma.

The points are -1 and 1. `objective` is the loss: "squared" is (w - z)**2/2 and "linear" is w z. It begins at `start`,
which is also the answer on no points. Under the linear loss gamma = 2 steps step/n, which attains the bound for
convex, smooth and 1-Lipschitz losses.

Proof: exactstab prove sgd_sampling "gamma == 2*steps*step/n" --set objective=linear --for "0 < step <= 1"
Topic: Gradient methods.
"""

from collections import Counter
from fractions import Fraction

import exactstab as es


def problem(
    steps: int = 3, step: Fraction = Fraction(1, 2), objective: str = "squared", start: Fraction = Fraction(0)
) -> es.Problem:
    if not isinstance(steps, int) or steps < 0:
        raise es.InputError(f"steps is {steps}. Give a whole number, 0 or more.")
    if not isinstance(step, int | Fraction) or step <= 0:
        raise es.InputError(f"step is {step}. Give a positive rational number, such as 1/2.")
    if objective not in ("squared", "linear"):
        raise es.InputError(f"objective is {objective!r}. Give squared or linear.")
    if not isinstance(start, int | Fraction):
        raise es.InputError(f"start is {start}. Give a rational number, such as 0 or 1/2.")
    squared = objective == "squared"
    if squared and steps > 18:
        raise es.TooLarge(
            f"Under the squared loss {steps} steps have up to 2**{steps} outcomes, and each step doubles the time. "
            "Try steps=7, or objective=linear."
        )

    @es.on_counts
    def learn(counts: Counter[int]) -> es.Law[Fraction]:
        def update(w: Fraction) -> es.Law[Fraction]:
            return es.Law.weighted(counts).map(lambda z: w - step * (w - z if squared else z))

        law = es.Law({start: 1})
        for _ in range(steps if counts else 0):
            law = law.then(update)
        return law

    return es.Problem(domain=[-1, 1], learner=learn, loss=lambda w, z: Fraction((w - z) ** 2, 2) if squared else w * z)
