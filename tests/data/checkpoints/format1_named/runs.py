"""Runs whose checkpoints are named by a hash of exactstab's own classes and functions, beside the user's.

Release 0.1.0 wrote `saved` on Python 3.11 with: python runs.py saved. An edit to a callback here changes its hash.
"""

import sys

from sklearn.base import BaseEstimator, RegressorMixin

import exactstab as es
from exactstab import Laplace, Law, Normal, Phi, bernoulli, exp, log, sqrt

FOLDER = sys.argv[1]
COIN = Law.weighted({0: 1, 1: exp(sqrt(2)) / (1 + log(3))})
NOISE = Normal(0, 1)


class First(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.label_ = y[0]
        return self

    def predict(self, X):
        return [self.label_] * len(X)


def bits(learner, **options):
    return es.Problem(domain=[0, 1], learner=learner, loss=lambda h, z: h != z, **options)


vote = es.on_counts(lambda counts: int(counts[1] > counts[0]))
ANALYSES = [
    ("count_classifier", "beta"),
    (bits(lambda s: s[0]), "gamma_loo"),
    (bits(lambda s, rng: rng.draw(COIN) ^ s[0]), "beta"),
    (bits(lambda s: bernoulli(Phi(s[0]) * exp(-1) * log(2) / sqrt(2))), "beta"),
    (bits(lambda s: Laplace(s[0], 1) if NOISE else None), "beta"),
    (bits(Law.uniform), "beta"),
    (bits(es.subsample(vote, 1)), "beta"),
    (bits(es.mix(es.postprocess(max, bool), es.compose(min, vote))), "beta"),
    (bits(es.online(0, lambda w, z, t: w + z)), "on_average"),
    (es.partitioned([es.Cell(bits(vote, identify=int), copies=2)]), "on_average"),
    (es.from_tables("learner.csv", loss="loss.csv"), "beta"),
    (es.from_sklearn(First(), [[0], [1]], [0, 1]), "gamma"),
    (es.from_sklearn(First(), [[0], [1]], [0, 2], loss="absolute"), "gamma"),
    (es.worst(m=2, n=2, beta="1/2").problem, "gap"),
    (es.search("gap < 1/4", n=2, m=2).counterexample.problem, "gap"),
]

if __name__ == "__main__":
    from pathlib import Path

    from exactstab.counterexamples import scopes

    # The scope of a search holds the whole catalog, so that one is the same search only over the same entries.
    first = [name for name in scopes.catalog_files() if name in Path("catalog.txt").read_text().split()]
    scopes.catalog_files = lambda: first
    for problem, measure in ANALYSES:
        print(es.analyze(problem, 2, checkpoint=FOLDER).measure(measure))
    print(es.verify(es.certify("count_classifier", 2), "count_classifier", checkpoint=FOLDER).status)
    print(es.search("gap <= Phi(2)", "majority_vote", n=1, vary="p", denominator=2, checkpoint=FOLDER).counts)
    print(es.search("delta(2) <= 1", n=1, m=2, grid=4, denominator=1, checkpoint=FOLDER).counts)
