"""The note "Distributional Stability for Randomized Learners", claim by claim.

A source that starts with "Ours" marks a statement that the note does not make. The engine takes a normal output's
beta from the same closed form as the note, so `gaussian-tv` and `gaussian-midpoint` test that form with thresholds.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from importlib.resources import files
from itertools import combinations, product
from math import prod
from typing import Any

import exactstab as es
from exactstab import Comparison

ledger = es.Ledger("Distributional Stability for Randomized Learners")

Weights = tuple[Fraction, ...]

QUARTERS = [Fraction(k, 4) for k in range(5)]
LEARNERS = sorted(f.name[:-3] for f in files("exactstab.catalog.learners").iterdir() if f.name.endswith(".py"))
# A continuous output has no exact gap, and the Gaussian example below takes it up. Floats cannot decide an identity.
INEXACT = ("gaussian_mean", "laplace_mean", "laplace_histogram", "logistic_sgd")
CATALOG: dict[str, Any] = {
    "over": {
        "problem": [name for name in LEARNERS if name not in ("__init__", *INEXACT)],
        "n": lambda problem: [1] if problem.startswith("liu_lu") else [1, 2, 3],
    },
    "wide": {"n": lambda problem: [1, 2] if problem.startswith("liu_lu") else [1, 2, 3, 4]},
}

# The definition and the lemma, for laws on three hypotheses.


def laws(parts: int) -> list[Weights]:
    return [tuple(Fraction(k, parts) for k in ks) for ks in product(range(parts + 1), repeat=3) if sum(ks) == parts]


def tv(Q: Weights, R: Weights) -> Fraction:
    """The definition: the largest difference over all events."""
    events = (event for size in range(len(Q) + 1) for event in combinations(range(len(Q)), size))
    return max(abs(sum((Q[h] - R[h] for h in event), Fraction(0))) for event in events)


def difference(g: tuple[Fraction | int, ...], Q: Weights, R: Weights) -> Fraction:
    return Fraction(sum(x * (q - r) for x, q, r in zip(g, Q, R, strict=True)))


def two_laws(Q: Weights, R: Weights) -> es.Problem:
    """At n = 1 the two datasets are neighbours, with the output laws Q and R."""
    return es.Problem(domain=[0, 1], learner=lambda s: es.Law(dict(enumerate((Q, R)[s[0]]))), loss=lambda h, z: h)


PAIRS: dict[str, Any] = {"over": {"Q": laws(3), "R": laws(3)}, "wide": {"Q": laws(6), "R": laws(6)}}


@ledger.claim(
    "definition",
    "Definition",
    "Total variation, a supremum over events, is half the L1 distance, and is our beta.",
    problem=two_laws,
    over={"n": 1, **PAIRS["over"]},
    wide=PAIRS["wide"],
)
def definition(analysis: es.Analysis, Q: Weights, R: Weights) -> Iterator[Comparison]:
    yield Comparison(tv(Q, R), "==", sum(abs(q - r) for q, r in zip(Q, R, strict=True)) / 2)
    yield Comparison(tv(Q, R), "==", analysis.beta)


@ledger.claim("tv-range", "After the definition", "It lies in [0, 1]: 0 for equal laws, 1 for singular ones.", **PAIRS)
def tv_range(Q: Weights, R: Weights) -> Iterator[Comparison | bool]:
    distance = tv(Q, R)
    yield from (Comparison(distance, ">=", 0), Comparison(distance, "<=", 1))
    yield (distance == 0) == (Q == R)
    yield (distance == 1) == all(q * r == 0 for q, r in zip(Q, R, strict=True))


@ledger.claim(
    "lemma",
    "Lemma",
    "The means of a function into [a, b] under two laws differ by at most (b - a) TV.",
    over={**PAIRS["over"], "interval": [(0, 1), (-2, 3), (2, 2)]},
    wide=PAIRS["wide"],
)
def lemma(Q: Weights, R: Weights, interval: tuple[int, int]) -> Iterator[Comparison]:
    (a, b), distance = interval, tv(Q, R)
    for g in product(sorted({a + (b - a) * Fraction(k, 3) for k in (0, 1, 3)}), repeat=3):
        yield Comparison(abs(difference(g, Q, R)), "<=", (b - a) * distance, g=g)


@ledger.claim(
    "layers", "Proof of the lemma", "That difference is the integral over t of Q(g > t) - Q'(g > t).", **PAIRS
)
def layers(Q: Weights, R: Weights) -> Iterator[Comparison]:
    for g in product(QUARTERS[:2] + QUARTERS[-1:], repeat=3):  # The integrand is constant on each quarter.
        integral = sum(difference(tuple(x > t for x in g), Q, R) for t in QUARTERS[:-1]) / 4
        yield Comparison(difference(g, Q, R), "==", integral, g=g)


def two_coins(p: Fraction, q: Fraction) -> es.Problem:
    return two_laws((1 - p, p), (1 - q, q))


ledger.claim(
    "bernoulli",
    "Bernoulli example",
    "For chances 0.2 and 0.5, both TV and the change in expected loss are 0.3.",
    "beta == 0.3 and gamma == 0.3",
    problem=two_coins,
    over={"n": 1, "p": Fraction(1, 5), "q": Fraction(1, 2)},
)

# The theorem.


def kernel(n: int, chances: Weights, losses: tuple[int, ...]) -> es.Problem:
    """Any learner of n bits with two hypotheses: its chance of h = 1 on each dataset, and the loss at each (h, z)."""
    table = dict(zip(product((0, 1), repeat=n), chances, strict=True))
    return es.Problem(domain=[0, 1], learner=lambda s: es.bernoulli(table[s]), loss=lambda h, z: losses[2 * h + z])


# A loss that ignores h adds nothing to the gap, so the gap is linear in the differences l(1, z) - l(0, z). Over losses
# in [-2, 3], it is therefore extreme where each difference is 5 or -5.
KERNELS: dict[str, Any] = {
    "problem": kernel,
    "over": {
        "n": [1, 2],
        "chances": lambda n: product(QUARTERS[::2], repeat=2**n),
        "losses": [(a, b, 1 - a, 1 - b) for a, b in product((-2, 3), repeat=2)],
        "distribution": [(Fraction(1, 3), Fraction(2, 3))],
    },
    "wide": {
        "n": [1, 2, 3],
        "chances": lambda n: product([QUARTERS, QUARTERS[::2], QUARTERS[::4]][n - 1], repeat=2**n),
        "distribution": [(Fraction(1, 3), Fraction(2, 3)), (Fraction(1, 2), Fraction(1, 2))],
    },
}
ledger.claim(
    "theorem",
    "Theorem",
    "The expected gap is at most (b - a) beta in size, for each exact, finite learner in the catalog.",
    "abs(gap) <= loss_range * beta",
    given="loss_range * beta > 0",  # Elsewhere both sides are 0, which `sharper` checks.
    **CATALOG,
)
ledger.claim(
    "theorem-kernels",
    "Theorem, exercise 3",
    "With losses in [-2, 3] it is at most 5 beta, for every kernel on a grid.",
    "abs(gap) <= 5 * beta",
    given="beta > 0",
    **KERNELS,
)
ledger.claim(
    "sharper",
    "Ours, on the theorem",
    "A redrawn point may be the same, so the bound gains the factor 1 - collision.",
    "abs(gap) <= loss_range * beta * (1 - collision)",
    **CATALOG,
)
ledger.claim(
    "sharper-kernels",
    "Ours, on the theorem",
    "The sharper bound, for every kernel on a grid.",
    "abs(gap) <= 5 * beta * (1 - collision)",
    **KERNELS,
)
ledger.claim(
    "identity",
    "Proof of the theorem",
    "The expected gap is the mean change in the loss at Z_i when Z_i is redrawn.",
    "on_average == gap",
    **CATALOG,
)
ledger.claim(
    "bracket",
    "Proof of the theorem",
    "Between neighbours, the expected loss at any point changes by at most (b - a) beta.",
    "gamma <= loss_range * beta",
    **CATALOG,
)

COIN: dict[str, Any] = {"problem": "fair_coin", "over": {"n": range(1, 9)}, "wide": {"n": range(1, 101)}}
ledger.claim(
    "absolute-gap",
    "After the theorem",
    "The bound does not carry over to E abs(G): a fair coin exceeds it.",
    "E(abs(G)) > loss_range * beta",
    **COIN,
)

# The count classifier.

COUNT: dict[str, Any] = {"problem": "count_classifier", "over": {"n": range(1, 21)}, "wide": {"n": range(1, 201)}}
BIASES = [Fraction(1, 10), Fraction(1, 3), Fraction(1, 2)]


def biased(p: Fraction) -> es.Problem:
    fair = es.load("count_classifier")
    return es.Problem(domain=fair.domain, learner=fair.learner, loss=fair.loss, distribution=[1 - p, p])


def count_loss(sample: tuple[int, ...], z: int) -> Fraction:
    q = Fraction(sum(sample), len(sample))
    return sum((chance * (h != z) for h, chance in ((0, 1 - q), (1, q))), Fraction(0))


ledger.claim("count-beta", "Count example", "The count classifier has beta = 1/n.", "beta == 1/n", prove=True, **COUNT)
ledger.claim("count-risk", "Count example", "Its population risk is 1/2.", "risk == 1/2", **COUNT)


@ledger.claim(
    "count-empirical",
    "Count example",
    "With a share q of ones, its empirical risk is 2q(1 - q).",
    over={"n": range(1, 13), "k": lambda n: range(n + 1)},
    wide={"n": range(1, 61)},
)
def count_empirical(n: int, k: int) -> Comparison:
    sample, q = (1,) * k + (0,) * (n - k), Fraction(k, n)
    return Comparison(sum(count_loss(sample, z) for z in sample) / n, "==", 2 * q * (1 - q))


@ledger.claim("count-moments", "Count example", "E q = 1/2 and E q^2 = 1/(4n) + 1/4.", over={"n": range(1, 11)})
def count_moments(n: int) -> Iterator[Comparison]:
    ones = list(map(sum, product((0, 1), repeat=n)))
    yield Comparison(Fraction(sum(ones), n * 2**n), "==", Fraction(1, 2))
    yield Comparison(Fraction(sum(k * k for k in ones), n * n * 2**n), "==", Fraction(1, 4 * n) + Fraction(1, 4))


ledger.claim("count-gap", "Count example", "Its expected gap is 1/(2n).", "gap == 1/(2*n)", prove=True, **COUNT)
ledger.claim(
    "count-biased",
    "Ours, on the count example",
    "With P(1) = p its expected gap is 2p(1 - p)/n.",
    "gap == 2*p*(1 - p)/n",
    problem=biased,
    over={"n": range(1, 5), "p": BIASES},
    prove="0 <= p <= 1",
)
ledger.claim(
    "count-attains",
    "Ours, on the count example",
    "With P(1) = p the gap is 2p(1 - p)/n, which attains the sharper bound.",
    "gap == 2*p*(1 - p)/n == loss_range * beta * (1 - collision)",
    problem=biased,
    over={"n": range(1, 13), "p": BIASES},
)

# The Gaussian example.

SIGMAS = [Fraction(1, 4), Fraction(1), Fraction(3)]


def shifted(shift: Fraction, sigma: Fraction, place: Fraction) -> es.Problem:
    """Two normal laws `shift` apart, seen through one threshold, at the share `place` of the way between the means."""
    return es.Problem(
        domain=[0, 1], learner=lambda s: es.Normal(shift * s[0], sigma).cut([place * shift]), loss=lambda h, z: h
    )


def noisy_mean(sigma: Fraction) -> es.Problem:
    @es.on_counts
    def learn(counts: Counter[Fraction]) -> es.Normal:
        return es.Normal(Fraction(sum(z * count for z, count in counts.items()), counts.total()), sigma)

    return es.Problem(domain=QUARTERS[::2], learner=learn, loss=lambda h, z: 0)


SHIFTS = {"n": 1, "shift": [Fraction(1, 2), Fraction(-1, 3), Fraction(1)], "sigma": SIGMAS}
ledger.claim(
    "gaussian-tv",
    "Gaussian example",
    "Two normal laws differ by 2 Phi(abs(shift)/(2 sigma)) - 1 beyond their midpoint.",
    "beta == 2*Phi(abs(shift)/(2*sigma)) - 1",
    problem=shifted,
    over={**SHIFTS, "place": Fraction(1, 2)},
)
ledger.claim(
    "gaussian-midpoint",
    "Gaussian example",
    "No other threshold separates them better.",
    "beta <= 2*Phi(abs(shift)/(2*sigma)) - 1",
    problem=shifted,
    over={**SHIFTS, "place": [-1, *QUARTERS, 2]},
)
ledger.claim(
    "gaussian-beta",
    "Gaussian example",
    "For data in [0, 1], the noisy mean has beta <= 2 Phi(1/(2 n sigma)) - 1.",
    "beta <= 2*Phi(1/(2*n*sigma)) - 1",
    problem=noisy_mean,
    over={"n": range(1, 5), "sigma": SIGMAS},
    wide={"n": range(1, 8)},
    prove="sigma > 0",
)
ledger.claim(
    "gaussian-gap",
    "Gaussian example",
    "That also bounds the gap. We take the zero-one loss of a threshold on the output.",
    "abs(gap) <= 2*Phi(1/(2*n*sigma)) - 1",
    problem="gaussian_mean",
    over={"n": range(1, 7), "sigma": SIGMAS, "cut": QUARTERS[1:3]},
    wide={"n": range(1, 31)},
)


@ledger.claim(
    "gaussian-noise",
    "Gaussian example",
    "More noise lowers beta.",
    problem=noisy_mean,
    over={"n": range(1, 4), "sigma": SIGMAS, "factor": [Fraction(101, 100), 2]},
)
def more_noise(analysis: es.Analysis, n: int, sigma: Fraction, factor: Fraction) -> Comparison:
    return Comparison(es.analyze(noisy_mean(sigma * factor), n, cross_check=False).beta, "<", analysis.beta)


# The pitfall and the exercises.


def deterministic(n: int, outputs: tuple[int, ...]) -> es.Problem:
    return kernel(n, tuple(map(Fraction, outputs)), (0, 1, 1, 0))


ledger.claim(
    "coin",
    "Pitfall",
    "A fair coin that ignores the data has beta = 0, though its runs differ.",
    "beta == 0",
    prove=True,
    **COIN,
)
ledger.claim(
    "deterministic",
    "Pitfall",
    "A deterministic learner whose output ever changes has beta = 1.",
    "beta == 1",
    problem=deterministic,
    over={"n": [1, 2, 3], "outputs": lambda n: product((0, 1), repeat=2**n)},
    given=lambda outputs: len(set(outputs)) > 1,
)
ledger.claim(
    "exercise-1",
    "Exercise 1",
    "Two Bernoulli laws are abs(p - q) apart.",
    "beta == abs(p - q)",
    problem=two_coins,
    over={"n": 1, "p": QUARTERS, "q": [*QUARTERS, Fraction(1, 3)]},
)


def after_redrawing(n: int, p: Fraction, independent: bool) -> Fraction:
    """The count classifier's expected loss at Z_1, once Z_1 is replaced by a fresh point or by a copy of itself."""
    total = Fraction(0)
    for draws in product((0, 1), repeat=n + 1):
        fresh, first, *rest = draws
        total += prod(p if z else 1 - p for z in draws) * count_loss((fresh if independent else first, *rest), first)
    return total


REDRAWN: dict[str, Any] = {"problem": biased, "over": {"n": range(1, 6), "p": BIASES}}
ledger.claim(
    "exercise-2",
    "Exercise 2",
    "With an independent Z_i', the expected loss at Z_i is the expected population risk.",
    lambda analysis, n, p: Comparison(after_redrawing(n, p, True), "==", analysis.risk),
    **REDRAWN,
)
ledger.claim(
    "exercise-2-copy",
    "Exercise 2",
    "Independence is needed: with Z_i' = Z_i it is the empirical risk, which is smaller.",
    lambda analysis, n, p: [
        Comparison(after_redrawing(n, p, False), "==", analysis.empirical_risk),
        Comparison(analysis.empirical_risk, "<", analysis.risk),
    ],
    **REDRAWN,
)


@ledger.claim(
    "exercise-4",
    "Exercise 4",
    "Replacing one point moves the count classifier's chance of h = 1 by at most 1/n.",
    over={"n": range(1, 7), "sample": lambda n: product((0, 1), repeat=n)},
    wide={"n": range(1, 11)},
)
def one_replacement(n: int, sample: tuple[int, ...]) -> Iterator[Comparison]:
    for i in range(n):  # The loss at z = 0 is the chance of h = 1.
        neighbor = (*sample[:i], 1 - sample[i], *sample[i + 1 :])
        yield Comparison(abs(count_loss(sample, 0) - count_loss(neighbor, 0)), "<=", Fraction(1, n), index=i)


ledger.claim(
    "exercise-5",
    "Exercise 5",
    "The expected gap can be 0 while the realized gap often is not.",
    "gap == 0 and P(G != 0) >= 1/2",
    **COIN,
)

test_claim = ledger.as_test()
