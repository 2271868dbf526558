"""A scikit-learn estimator and a few labelled points as a problem."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

from exactstab.errors import ExactstabError, InputError
from exactstab.exact.rationals import as_rational
from exactstab.messages import brief, without_addresses
from exactstab.model.problem import Problem, Weights
from exactstab.running.purity import generator_state

_LOSSES: dict[str, Callable[[Any, Any], Any]] = {
    "zero_one": lambda prediction, label: prediction != label,
    "squared": lambda prediction, label: (prediction - label) ** 2,
    "absolute": lambda prediction, label: abs(prediction - label),
}


class EstimatorProblem(Problem):
    stated: dict[str, Any]
    """The estimator and its fixed seeds, which stay among the parameters when a file's function adds its own."""


def _optional(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            "es.from_sklearn needs scikit-learn. Install it from exactstab's checkout: pip install '.[sklearn]'"
        ) from None


def _random_parts(estimator: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each random_state with its name and its owner: the estimator, one nested in it, or a splitter."""
    parameters = estimator.get_params(deep=True)
    for name, part in [("", estimator), *parameters.items()]:
        path = f"{name}__random_state".removeprefix("__")
        if path in parameters:
            yield path, part, parameters[path]
        elif hasattr(part, "random_state"):
            yield path, part, part.random_state


def _free_randomness(estimator: Any, names: list[str]) -> InputError:
    return InputError(
        f"{type(estimator).__name__} has free randomness, which cannot be enumerated. Set "
        f"{' and '.join(names) or 'every random_state in it'} to a whole number, to measure that one seed."
    )


def _is_pairwise(estimator: Any) -> bool:
    if get_tags := getattr(_optional("sklearn.utils"), "get_tags", None):
        return bool(get_tags(estimator).input_tags.pairwise)
    return hasattr(estimator, "_get_tags") and bool(estimator._get_tags()["pairwise"])  # Before scikit-learn 1.6.


class _Fitter:
    """Fits a fresh copy of the estimator on rows of X, and predicts at every row."""

    needs_two_classes = True
    """Whether a classifier that cannot be fitted on a sample of one class is taken to predict that class."""

    def __init__(self, estimator: Any, features: Any, labels: list[Any], rows: list[Any]) -> None:
        base = _optional("sklearn.base")
        if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("get_params", "fit", "predict")):
            raise InputError(f"The estimator is {brief(estimator)}. Give one with fit and predict, such as Ridge().")
        self.classifier = base.is_classifier(estimator)
        if not self.classifier and not base.is_regressor(estimator):
            raise InputError(f"{type(estimator).__name__} is neither a classifier nor a regressor. Give one of those.")
        if _is_pairwise(estimator):
            raise InputError(
                f"{type(estimator).__name__} takes a precomputed matrix, whose columns change with the sample. "
                "Give the points' features as X, and the kernel or the metric as a function."
            )
        self.estimator, self.features, self.labels = base.clone(estimator), features, labels
        self.targets = _array(labels)
        first: dict[Any, int] = {}
        self.twins = [first.setdefault(row, place) for place, row in enumerate(rows)]
        """The first row with the same features. It answers for the others, so that they cannot round apart."""
        parts = list(_random_parts(estimator))
        self.seeds = {name: int(seed) for name, _, seed in parts if isinstance(seed, numbers.Integral)}
        self.unseeded = [name for name, _, _ in parts if name not in self.seeds]
        # With no seed, scikit-learn draws from NumPy's global generator, which is watched. Other generators are not.
        for name, owner, seed in parts:
            if name not in self.seeds and (seed is not None or not type(owner).__module__.startswith("sklearn.")):
                raise _free_randomness(estimator, [name])
        settings = estimator.get_params(deep=True)
        self.neighbors = {
            name: k for name, k in settings.items() if name.split("__")[-1] == "n_neighbors" and k is not None
        }
        if self.classifier and self._fits_one_class():
            self.needs_two_classes = False

    def _fits_one_class(self) -> bool:
        """Tried on one row of each class, on that row twice and on all its rows, so that the rule is known at once."""
        classes = [[i for i, label in enumerate(self.labels) if label == y] for y in dict.fromkeys(self.labels)]
        with warnings.catch_warnings(action="ignore"), _optional("joblib").parallel_config(backend="sequential"):
            return all(self._fitted(rows) is not None for c in classes for rows in (c[:1], c[:1] * 2, c))

    def rules(self) -> Iterator[str]:
        """What is added to the estimator."""
        if self.classifier and self.needs_two_classes:
            yield "Where the estimator cannot be fitted on a sample of one class, it is taken to predict that class."
        for name, k in self.neighbors.items():
            if k > 1:
                yield f"On a sample of fewer than {k} points, {name} is lowered to the sample's size."

    def _fitted(self, places: list[int]) -> Any:
        """None where the rule for a single class stands in."""
        model = _optional("sklearn.base").clone(self.estimator)
        model.set_params(**{name: min(k, len(places)) for name, k in self.neighbors.items()})
        try:
            model.fit(self._rows(places), self.targets[places])
        except (MemoryError, ExactstabError):
            raise
        except Exception:
            if self.classifier and self.needs_two_classes and len({self.labels[place] for place in places}) == 1:
                return None
            raise
        return model

    def _rows(self, places: list[int]) -> Any:
        return getattr(self.features, "iloc", self.features)[places].copy()

    def predict(self, places: list[int]) -> tuple[Any, ...]:
        if not places:
            raise InputError("An estimator cannot be fitted on no points.")
        before = generator_state()
        with _optional("joblib").parallel_config(backend="sequential"):  # A worker's draws would go unseen.
            if (model := self._fitted(places)) is None:
                return (self.labels[places[0]],) * len(self.labels)
            predictions = np.ravel(model.predict(self._rows(list(range(len(self.labels)))))).tolist()
        if generator_state() != before:
            raise _free_randomness(self.estimator, self.unseeded)
        if len(predictions) != len(self.labels):
            raise InputError("The estimator predicts several values at a point. Give one that predicts one.")
        if self.classifier:
            classes = dict(zip(self.targets.tolist(), self.labels, strict=True))
            predictions = [classes.get(prediction, prediction) for prediction in predictions]
        return tuple(predictions[twin] for twin in self.twins)


def _array(values: Any) -> Any:
    """As scikit-learn takes them: a Fraction becomes a float."""
    array = np.array(values)
    numeric = array.dtype == object and all(isinstance(value, numbers.Number) for value in array.flat)
    return array.astype(float) if numeric else array


def _read_points(X: Any, y: Any) -> tuple[Any, list[Any], list[Any]]:
    """The features for the estimator, then the features and the labels of each point as plain values."""
    X = X.toarray() if hasattr(X, "toarray") else X
    given, labels = np.array(X, dtype=object), np.array(y, dtype=object)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if given.ndim not in (1, 2) or any(np.ndim(value) for value in given.flat):
        raise InputError("X is not a table. Give one row for each point, all of one length.")
    if labels.ndim != 1 or len(labels) != len(given):
        raise InputError(f"X has {len(given)} rows, and y has the shape {labels.shape}. Give one label for each row.")
    features = X.copy() if hasattr(X, "columns") else _array(X)
    if features.ndim == 1 and features.dtype.kind in "biuf":
        features = features.reshape(-1, 1)
    rows = [tuple(map(_plain, row)) if given.ndim == 2 else _plain(row) for row in given]
    return features, rows, list(map(_plain, labels))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _exact(value: Any) -> Any:
    return as_rational(value, "a prediction or a label", binary=True) if isinstance(value, numbers.Number) else value


def from_sklearn(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: str | Callable[[Any, Any], Any] | None = None,
    distribution: Weights | None = None,
) -> Problem:
    """The problem whose points are the pairs (row of X, label), and whose hypothesis is the predictions at them all.

    `loss` is "zero_one" (the default for a classifier), "squared" (for a regressor), "absolute", or a function of
    (prediction, label), which is given floats as exact fractions. A classifier that cannot be fitted on a sample of
    one class predicts that class, and n_neighbors is cut to the sample's size; results state both rules. Free
    randomness is refused; a fixed seed is reported.
    """
    features, rows, labels = _read_points(X, y)
    fitter = _Fitter(estimator, features, labels, rows)
    chosen = ("zero_one" if fitter.classifier else "squared") if loss is None else loss
    score = _LOSSES.get(chosen) if isinstance(chosen, str) else chosen
    if not callable(score):
        raise InputError(f"loss is {brief(loss)}. Give {', '.join(_LOSSES)}, or a function of (prediction, label).")
    places: dict[Any, int] = {}

    def fit(sample: tuple[Any, ...]) -> tuple[Any, ...]:
        return fitter.predict([places[z] for z in sample])

    problem = EstimatorProblem(
        domain=zip(rows, labels, strict=True),
        learner=fit,
        loss=lambda h, z: score(_exact(h[places[z]]), _exact(z[1])),
        distribution=distribution,
    )
    places.update({z: place for place, z in enumerate(problem.domain)})
    try:
        fitter.predict(list(places.values()))
    except InputError:
        raise
    except ValueError:
        pass  # The estimator may need more points than the domain has. Every real fit is checked for randomness too.
    problem.met_float = True  # Whatever the estimator is given, it computes in floats.
    problem.assumptions = tuple(fitter.rules())
    shown = without_addresses(" ".join(repr(estimator).split()))
    problem.parameters = problem.stated = {"estimator": shown}
    for name, seed in fitter.seeds.items():
        owner = name.rpartition("__")[0]
        problem.stated[f"fixed_seed_of_{owner}" if owner else "fixed_seed"] = seed
    return problem
