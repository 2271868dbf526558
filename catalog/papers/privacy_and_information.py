"""Standard results that link privacy and information to stability and generalization.

Neighbours differ by replacing one point unless a claim says otherwise, and r is e^epsilon. We did not read these
papers: "via" names the account that a number or a constant comes from, and docs/papers.md links to each. A source that
is only a topic marks a statement that we did not trace, and "Misquotation" a tempting variant that we wrote ourselves.
Algorithm 3 in Lyu, Su and Li releases noisy values, and is not checked.
"""

from fractions import Fraction
from functools import partial
from typing import Any, Literal

import exactstab as es

ledger = es.Ledger("Standard bounds from privacy and information")

MECHANISMS = ["randomized_response", "geometric_mechanism", "gibbs", "noisy_max", "permute_and_flip"]
PRIVATE: dict[str, Any] = {"over": {"problem": MECHANISMS, "n": [1, 2, 3]}, "wide": {"n": range(1, 9)}}

ledger.claim(
    "privacy-tv",
    "Privacy",
    "(log r, delta)-privacy gives beta <= (r - 1 + 2 delta)/(r + 1).",
    "beta <= (r - 1 + 2*delta(r))/(r + 1)",
    over={"problem": [*MECHANISMS, "count_classifier"], "n": [1, 2, 3], "r": [Fraction(3, 2), 3]},
    wide=PRIVATE["wide"],
)
ledger.claim(
    "privacy-gap",
    "Privacy",
    "Pure privacy bounds the expected gap by (r - 1)/(r + 1) times the range of the loss.",
    "abs(gap) <= loss_range * (dp_ratio - 1)/(dp_ratio + 1)",
    **PRIVATE,
)
ledger.claim(
    "privacy-kl",
    "Privacy",
    "Pure privacy bounds the KL divergence between neighbours by epsilon (r - 1)/(r + 1).",
    "kl <= epsilon * (dp_ratio - 1)/(dp_ratio + 1)",
    **PRIVATE,
)
ledger.claim("tv-by-kl", "Divergences", "2 beta^2 is at most the KL divergence.", "2 * beta**2 <= kl", **PRIVATE)


def responses(flip: Fraction, k: int | None = None, runs: int = 1) -> es.Problem:
    """Randomized response, which has r = (1 - flip)/flip: on k points of the sample, and run several times."""
    base = es.load("randomized_response", parameters={"flip": flip})
    learner = base.learner if k is None else es.subsample(base.learner, k)
    return es.Problem(domain=base.domain, learner=es.compose(*[learner] * runs), loss=lambda h, z: abs(h[0] - z))


FLIPS = [Fraction(1, 10), Fraction(1, 4)]
ledger.claim(
    "subsampling",
    "Privacy",
    "Running on k of the n points turns the ratio r into at most 1 + (k/n)(r - 1).",
    "dp_ratio <= 1 + k/n * ((1 - flip)/flip - 1)",
    problem=responses,
    over={"n": range(1, 6), "k": lambda n: range(1, n + 1), "flip": FLIPS},
    wide={"n": range(1, 13)},
)
ledger.claim(
    "composition",
    "Privacy",
    "The ratio of independent runs is at most the product of their ratios.",
    "dp_ratio <= ((1 - flip)/flip)**runs",
    problem=responses,
    over={"n": [1, 2, 3], "runs": [2, 3], "flip": FLIPS},
)
ledger.claim(
    "group-privacy",
    "Privacy",
    "Replacing two points at most squares the ratio.",
    "dp_ratio <= ((1 - flip)/flip)**2",
    problem=responses,
    over={"n": [1, 2, 3], "flip": FLIPS},
    neighbors="replace:2",
)
ledger.claim(
    "mechanisms",
    "Privacy",
    "These mechanisms keep the budget that they are built for.",
    "epsilon <= eps",
    over={"problem": [*MECHANISMS[1:], "sparse_vector"], "n": [1, 2, 3]},
    wide={"n": range(1, 7)},
)
ledger.claim(
    "noiseless-queries",
    "Misquotation",
    "The sparse vector technique stays private with noise on the threshold alone.",
    "epsilon <= eps",
    problem="sparse_vector_broken",
    over={"n": [1, 2, 3]},
    expected="refuted",
)


def sparse_vector(algorithm: int, c: int = 1) -> es.Problem:
    """A variant of the sparse vector technique with a budget of 1, by its number in Lyu, Su and Li.

    The sample is the true answers to the queries. It says of each whether it reaches 0, after noise on both sides.
    """
    on_threshold, on_query, most = {
        1: (2, 4 * c, c),
        2: (2 * c, 4 * c, c),
        4: (4, Fraction(4, 3), c),
        5: (2, 0, None),
        6: (2, 2, None),
    }[algorithm]

    def answer(queries: tuple[int, ...], rng: es.Rng) -> tuple[bool, ...]:
        bar, said = rng.laplace(0, on_threshold), list[bool]()
        for query in queries:
            said.append(bool((query + rng.laplace(0, on_query) if on_query else query) >= bar))
            if sum(said) == most:
                break
            if said[-1] and algorithm == 2:
                bar = rng.laplace(0, on_threshold)
        return tuple(said)

    return es.Problem(domain=[0, 1], learner=answer, neighbors="shift:1")


def variant(number: int, how: str, expected: Literal["holds", "refuted"], **over: Any) -> None:
    aside = " Lyu, Su and Li do not claim this: they study published variants that fail." * (expected == "refuted")
    ledger.claim(
        f"sparse-vector-{number}",
        f"Algorithm {number} in Lyu, Su and Li (2017), via DP-Sniper",
        f"The sparse vector technique keeps a budget of 1 with {how}.{aside}",
        "epsilon <= 1",
        problem=partial(sparse_vector, number),
        over=over,
        wide={"n": range(1, 5)},
        expected=expected,
    )


STOPPING: dict[str, Any] = {"n": [1, 2, 3], "c": [1, 2]}
variant(1, "noise of scale 2 on the threshold and 4c on each query, up to c positives", "holds", **STOPPING)
variant(2, "scales 2c and 4c, and a new threshold after each of up to c positives", "holds", **STOPPING)
variant(4, "noise of scale 4 on the threshold and 4/3 on each query, up to c positives", "refuted", **STOPPING)
variant(5, "noise of scale 2 on the threshold, none on the queries, and no stop", "refuted", n=[1, 2])
variant(6, "noise of scale 2 on the threshold and on each query, and no stop", "refuted", n=[1, 2, 3])

INFORMED: dict[str, Any] = {
    "over": {"problem": ["count_classifier", "majority_vote", "sample_mean", "randomized_response"], "n": [1, 2, 3]},
    "wide": {"n": range(1, 8)},
}
ledger.claim(
    "information-gap",
    "Xu and Raginsky (2017), Theorem 1, via Prove2me",
    "With a loss of range M, the squared expected gap is at most M^2 I(S;H)/(2n).",
    "gap**2 <= loss_range**2 * mutual_information/(2*n)",
    **INFORMED,
)
ledger.claim(
    "cmi-gap",
    "Information",
    "It is also at most 2 M^2/n times the conditional mutual information.",
    "gap**2 <= 2 * loss_range**2 * cmi/n",
    **INFORMED,
)
ledger.claim(
    "cmi-bounded",
    "Information",
    "Conditional mutual information is at most I(S;H), and at most n log 2.",
    "cmi <= mutual_information and cmi <= n*log(2)",
    **INFORMED,
)
ledger.claim(
    "gibbs-gap",
    "Xu and Raginsky (2017), (28), after Raginsky et al. (2016), via Prove2me",
    "With losses in [0, 1], the Gibbs learner at inverse temperature b = n eps/2 has abs(gap) <= b/(2n).",
    "abs(gap) <= eps/4",
    problem="gibbs",
    over={"n": [1, 2, 3], "points": [2, 3]},
    wide={"n": range(1, 13)},
)
ledger.claim(
    "information-by-kl",
    "Information",
    "I(S;H) is at most n times the largest KL divergence between neighbours.",
    "mutual_information <= n * kl",
    **PRIVATE,
)

test_claim = ledger.as_test()
