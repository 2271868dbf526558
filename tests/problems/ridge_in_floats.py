"""Ridge regression in NumPy. Nearly every count vector has its own hypothesis."""

import numpy as np

import exactstab as es

X = np.array([[1.0, 0.2], [0.3, -1.0], [0.7, 0.5], [-1.1, 1.3]])
Y = np.array([1.0, -0.4, 0.3, 2.0])


@es.on_counts
def learn(counts):
    times = np.array([counts[i] for i in range(4)], float)
    return np.linalg.solve(X.T @ (times[:, None] * X) + np.eye(2), X.T @ (times * Y))


problem = es.Problem(domain=range(4), learner=learn, loss=lambda w, i: (X[i] @ w - Y[i]) ** 2, floats="approx")
