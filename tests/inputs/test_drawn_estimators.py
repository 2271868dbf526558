"""A scikit-learn fit inside `on_draws`, behind a cache, as docs/sklearn.md advises for bagging."""

from fractions import Fraction
from functools import cache

from sklearn.tree import DecisionTreeClassifier

import exactstab as es

X, Y = [[0], [1], [2]], [0, 1, 0]


@cache
def member(rows):
    tree = DecisionTreeClassifier(max_depth=1, random_state=0).fit([X[i] for i in rows], [Y[i] for i in rows])
    return tree.predict(X).tolist()


def test_bagged_trees_reach_a_large_n():
    @es.on_draws
    def bagged(draw):
        votes = [member(tuple(draw(3))) for _ in range(2)]
        return tuple(Fraction(sum(column), 2) for column in zip(*votes, strict=True))

    problem = es.Problem(domain=range(3), learner=bagged, loss=lambda h, i: (h[i] - Y[i]) ** 2)
    assert es.analyze(problem, n=50).measure("0 < gamma <= 6/n")
