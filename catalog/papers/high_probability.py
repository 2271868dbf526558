"""How large the gap of a stable learner can be with a small probability delta, which Liu and Lu (2020) leave open.

Two learners with gamma <= 1/50, whose losses span an interval of length 1, are compared at n = 10,000: `margin` with
d = 2^2500, and Liu and Lu's own. For a threshold t, delta is P(G >= t). The sampling term sqrt(log(1/delta)/(2n)) is
Hoeffding's bound on the gap of a fixed hypothesis under such a loss.

The engine cannot run `margin` at that size. Its stability and the closed form of its tail rest on the arguments in
`margin.py` and `_margin_tail.py`, which the first three claims test at small sizes. The rest are findings at one size,
not theorems for all n. The literature was not searched for them, and no novelty is claimed. One size says
nothing of the factor log n in the paper's upper bound (6). The gap of `margin` is at most 1/2, so its line must end.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any, cast

import exactstab as es
from exactstab import Comparison
from exactstab.catalog.papers._margin_tail import enclosed_tail, exact_tail

ledger = es.Ledger("The high-probability regime, which Liu and Lu leave open")

# The margin learner at small sizes, on the engine.

SMALL: dict[str, Any] = {
    "problem": "margin",
    "over": {"d": [2, 3, 4], "n": lambda d: range(1, {2: 7, 3: 4, 4: 3}[d]), "g": [Fraction(1, 8), Fraction(2, 3)]},
    "wide": {"n": lambda d: range(1, {2: 10, 3: 7, 4: 4}[d])},
}
ledger.claim("margin-stable", "Ours", "The margin learner has gamma <= g.", "gamma <= g", **SMALL)


def tails(analysis: es.Analysis) -> Iterator[tuple[Fraction, Any]]:
    """Each t and P(G >= t), on a grid that has every positive value of G under both g, and goes past the last."""
    steps = 48 * analysis.n
    for t in (Fraction(k, steps) for k in range(1, steps // 2 + 2)):
        yield t, sum((chance for gap, chance in analysis.G.items() if gap >= t), Fraction(0))


@ledger.claim("margin-tail", "Ours", "P(G >= t) is d times the sum over a of f(a) F(b)^(d - 1).", **SMALL)
def closed_form(analysis: es.Analysis, n: int, d: int, g: Fraction) -> Iterator[Comparison]:
    for t, chance in tails(analysis):
        yield Comparison(exact_tail(n, d, g, t), "==", chance, t=t)


@ledger.claim("margin-enclosure", "Ours", "The enclosure of that sum contains the engine's value.", **SMALL)
def enclosure(analysis: es.Analysis, n: int, d: int, g: Fraction) -> Iterator[bool]:
    for t, chance in tails(analysis):
        found = enclosed_tail(n, d, g, t)
        yield found.lo <= chance <= found.hi


# Both learners at n = 10,000.

GAMMA = Fraction(1, 50)


def log_inverse(delta: Fraction | es.Bounds) -> es.Bounds:
    """For 0 < delta < 1, where the logarithm of a rational is irrational."""
    ends = (delta.hi, delta.lo) if isinstance(delta, es.Bounds) else (delta, delta)
    least, most = (cast(es.Real, es.log(1 / end)) for end in ends)
    return es.Bounds(least.lo, most.hi)


@cache
def of_margin(n: int, t: Fraction) -> es.Bounds:
    """log(1/delta), from the closed form at d = 2^(n/4)."""
    return log_inverse(enclosed_tail(n, 2 ** (n // 4), GAMMA, t))


def stretched(n: int) -> es.Problem:
    """Liu and Lu's learner has gamma = 4g and losses from L - g to 2L + 2g, so this L gives them a range of 1.

    The paper's own L = 1/4 bounds the loss on labels that are never drawn too, and would leave a range of only 0.265.
    """
    g = GAMMA / 4
    return es.load("liu_lu", n=n, parameters={"L": 1 - 3 * g, "g": g})


@cache
def construction(n: int) -> es.Analysis:
    return es.analyze(stretched(n), n, enclose=True, cross_check=False)


@cache
def of_liu_lu(n: int, t: Fraction) -> es.Bounds:
    """log(1/delta), from the engine's enclosure."""
    return log_inverse(construction(n).measure(f"P(G >= {t})"))


MARGIN: dict[str, Any] = {
    "over": {"n": 10_000, "t": [GAMMA * k for k in (1, 2, 4, 8)]},
    "wide": {"t": [GAMMA * k for k in range(1, 13)]},
}
LIU_LU: dict[str, Any] = {
    "over": {"n": 10_000, "t": [Fraction(2, 100), Fraction(3, 100)]},
    "wide": {"t": [Fraction(k, 100) for k in (2, 3, 4, 6)]},
}

ledger.claim(
    "margin-linear",
    "Ours",
    "With d = 2^2500 and g = 1/50, log(1/delta) is between 4t/g and 5t/g. The constants were read off the values.",
    lambda n, t: [Comparison(of_margin(n, t), ">=", 4 * t / GAMMA), Comparison(of_margin(n, t), "<=", 5 * t / GAMMA)],
    **MARGIN,
)
ledger.claim(
    "margin-past-sampling",
    "Ours",
    "For the margin learner, t is above the sampling term: log(1/delta) < 2n t^2.",
    lambda n, t: Comparison(of_margin(n, t), "<", 2 * n * t**2),
    **MARGIN,
)
ledger.claim(
    "liu-lu-same-gamma",
    "Ours",
    "With g = 1/200 and L = 197/200, Liu and Lu's learner has gamma = 1/50.",
    f"gamma == {GAMMA}",
    problem=stretched,
    over={"n": [1, 2, 3]},
    prove=True,
)
ledger.claim(
    "liu-lu-same-range",
    "Ours",
    "Its losses span an interval of length 1, as the margin learner's do.",
    "loss_range == 1",
    problem=stretched,
    over={"n": [1, 2, 3]},
)
ledger.claim(
    "liu-lu-near-sampling",
    "Ours",
    "For Liu and Lu's learner, t is above the sampling term by less than 3 gamma/8.",
    lambda n, t: [
        Comparison(of_liu_lu(n, t), "<", 2 * n * t**2),
        Comparison(of_liu_lu(n, t), ">", 2 * n * (t - 3 * GAMMA / 8) ** 2),
    ],
    **LIU_LU,
)
ledger.not_checkable(
    "margin-quantiles",
    "Ours, on the question that ends section 3 of Liu and Lu (2020)",
    "Can a stable learner have a gap of order gamma log(1/delta) with probability delta, for all n?",
    reason="One size cannot settle it. These are enclosures for the margin learner at one n.",
    show={"log(1/delta)": of_margin},
    **MARGIN,
)
ledger.not_checkable(
    "liu-lu-quantiles",
    "Ours, on Theorem 3.1 of Liu and Lu (2020)",
    "How does the gap of their own learner grow with log(1/delta)?",
    reason="The theorem is for a constant probability. These are enclosures for its learner at one n.",
    show={"log(1/delta)": of_liu_lu},
    **LIU_LU,
)

test_claim = ledger.as_test()
