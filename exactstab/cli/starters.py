"""The files that `exactstab new` writes. Each runs as it stands."""

_PLAIN = '''\
"""Predict the label that occurs most often in the sample. A tie goes to the earliest."""

import exactstab as es

# The points that a sample is drawn from: any distinct, hashable values, such as pairs (x, y).
DOMAIN = [0, 1]


def learn(sample):
    # `sample` is a tuple of n points, in order. Return a hypothesis: a number, a tuple, a list, a dict...
    # Use Fraction(a, b) in place of a / b, so that nothing is rounded.
    return max(sample, key=sample.count)


def loss(h, z):
    # The loss of the hypothesis h at the point z: an int, a bool or a Fraction.
    return h != z


# The distribution is uniform unless you add, say, distribution=["1/3", "2/3"].
problem = es.Problem(domain=DOMAIN, learner=learn, loss=loss)
'''

_RANDOM = '''\
"""Pick one bit of the sample at random, and flip it with probability `flip`."""

from fractions import Fraction

import exactstab as es


# When `problem` is a function, --set flip=1/3 sets its parameters. One named n is given the sample size.
def problem(flip=Fraction(1, 4)):
    def learn(sample, rng):
        # Draw from `rng` as from random.Random: choice, choices, randrange, randint, sample, shuffle and flip.
        # Nothing is sampled: every branch is run, and weighed exactly.
        bit = rng.choice(sample)
        return 1 - bit if rng.flip(flip) else bit

    return es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
'''

_COUNTS = '''\
"""Predict 1 with the frequency that it has in the sample."""

from fractions import Fraction

import exactstab as es


# This learner cannot see the order, so it runs once for each multiset and reaches a far larger n.
@es.on_counts
def learn(counts):
    # `counts` is a Counter of the sample's points. Return a hypothesis, or an es.Law of hypotheses.
    return es.bernoulli(Fraction(counts[1], counts.total()))


def loss(h, z):
    # The loss of the hypothesis h at the point z: an int, a bool or a Fraction.
    return h != z


problem = es.Problem(domain=[0, 1], learner=learn, loss=loss)
'''

_ONLINE = '''\
"""Keep a running mean, under the squared loss."""

from fractions import Fraction

import exactstab as es


def step(mean, z, t):
    # The state after the t-th point z, for t = 1..n. Equal states merge, so the fewer there are, the larger n can be.
    return mean + (z - mean) / t


def finish(mean):
    # The hypothesis that the last state stands for.
    return mean


def loss(h, z):
    return (h - z) ** 2


# The first state is a Fraction, which keeps the division in `step` exact.
problem = es.Problem(domain=[0, 1], learner=es.online(Fraction(0), step, finish), loss=loss)
'''

_PARTITIONED = '''\
"""A histogram rule: each cell predicts the majority label of its own points."""

import exactstab as es


@es.on_counts
def learn(counts):
    # `counts` holds the points of one cell alone, and may be empty. A tie goes to the label 0.
    return int(counts[1] > counts[0])


# When `problem` is a function, --set cells=1000 sets its parameters. The cost does not grow with the copies.
def problem(cells=4):
    cell = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)
    # List one es.Cell for each kind of cell. A point falls in a copy with probability proportional to its weight.
    return es.partitioned([es.Cell(cell, copies=cells, weight=1)])
'''

_SKLEARN = '''\
"""A scikit-learn estimator on a few labelled points. The hypothesis is its predictions at all of them."""

from sklearn.tree import DecisionTreeClassifier

import exactstab as es

# The domain: one row and one label for each point. With m points, the estimator is fitted m**n times.
X = [[0], [1], [2]]
y = [0, 1, 0]

# An estimator that draws random numbers needs a fixed seed, and the results are those of that one seed.
estimator = DecisionTreeClassifier(max_depth=1, random_state=0)

# The loss is zero-one for a classifier and squared for a regressor, unless you add loss=lambda prediction, label: ...
problem = es.from_sklearn(estimator, X, y)
'''

_BAGGING = '''\
"""Bagging over all of its draws: the mean prediction of `n_estimators` fits, each on its own random subsample."""

from fractions import Fraction
from functools import cache
from operator import add

from sklearn.tree import DecisionTreeRegressor

import exactstab as es

X = [[0], [1], [2], [3]]
y = [0, 1, 0, 1]

# One member of the ensemble. Its seed only breaks ties between features: every subsample is still counted.
member = es.from_sklearn(DecisionTreeRegressor(random_state=0), X, y)
fit = cache(member.learner)


@cache
def mean_of(fits, copies):
    """The law of the mean of independent draws from the law `fits`. Adding one at a time merges equal sums."""
    share = fits.map(lambda predictions: tuple(Fraction(p) / copies for p in predictions))
    mean = share
    for _ in range(copies - 1):
        mean = es.Law.product(mean, share).map(lambda pair: tuple(map(add, *pair)))
    return mean


def problem(n_estimators=10, max_samples=Fraction(1, 2), bootstrap=False):
    """As in BaggingRegressor. A random forest has max_samples=1 and bootstrap=True. Fewer members are much quicker."""

    def learn(sample):
        size = max(1, int(max_samples * len(sample)))
        return mean_of(es.subsample(fit, size, replace=bootstrap)(sample), n_estimators)

    return es.Problem(domain=member.domain, learner=learn, loss=member.loss)
'''

STARTERS = {
    "plain": _PLAIN,
    "random": _RANDOM,
    "counts": _COUNTS,
    "online": _ONLINE,
    "partitioned": _PARTITIONED,
    "sklearn": _SKLEARN,
    "bagging": _BAGGING,
}
