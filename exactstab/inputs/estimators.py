"""A scikit-learn estimator and a few labelled points as a problem."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Literal

import numpy as np

from exactstab.errors import ExactstabError, InputError
from exactstab.exact.floats import Floats
from exactstab.exact.rationals import as_rational
from exactstab.inputs.estimator_losses import CLIP_RULE, OF_PROBABILITIES, Score, by_class, log_loss
from exactstab.inputs.estimator_points import as_array, has_gap, read_points
from exactstab.inputs.estimator_seeds import free_randomness, random_parts
from exactstab.inputs.unused_seeds import sparing_unused_seeds
from exactstab.messages import brief, without_addresses
from exactstab.model.problem import Problem, Weights
from exactstab.running.generators import generator_state

_LOSSES: dict[str, Score] = {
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


def _is_pairwise(estimator: Any) -> bool:
    if get_tags := getattr(_optional("sklearn.utils"), "get_tags", None):
        return bool(get_tags(estimator).input_tags.pairwise)
    return hasattr(estimator, "_get_tags") and bool(estimator._get_tags()["pairwise"])  # Before scikit-learn 1.6.


@contextmanager
def _every_draw_seen() -> Iterator[None]:
    with sparing_unused_seeds(), _optional("joblib").parallel_config(backend="sequential"):  # A worker's go unseen.
        yield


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
        self.targets = as_array(labels)
        first: dict[Any, int] = {}
        self.twins = [place if has_gap(row) else first.setdefault(row, place) for place, row in enumerate(rows)]
        """The first row with the same features. It answers for the others, so that they cannot round apart."""
        parts = list(random_parts(estimator))
        self.seeds = {name: int(seed) for name, _, seed in parts if isinstance(seed, numbers.Integral)}
        self.unseeded = [name for name, _, _ in parts if name not in self.seeds]
        # With no seed, scikit-learn draws from NumPy's global generator, which is watched. Other generators are not.
        for name, owner, seed in parts:
            if name not in self.seeds and (seed is not None or not type(owner).__module__.startswith("sklearn.")):
                raise free_randomness(estimator, [name])
        settings = estimator.get_params(deep=True)
        self.neighbors = {
            name: k for name, k in settings.items() if name.split("__")[-1] == "n_neighbors" and k is not None
        }
        if self.classifier and self._fits_one_class():
            self.needs_two_classes = False

    def _fits_one_class(self) -> bool:
        """Tried on one row of each class, on that row twice and on all its rows, so that the rule is known at once."""
        classes = [[i for i, label in enumerate(self.labels) if label == y] for y in dict.fromkeys(self.labels)]
        with warnings.catch_warnings(action="ignore"), _every_draw_seen():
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
        return _optional("sklearn.utils")._safe_indexing(self.features, places)  # A copy. Public, despite its name.

    def predict(self, places: list[int]) -> tuple[Any, ...]:
        if not places:
            raise InputError("An estimator cannot be fitted on no points. Remove-one measures need n of 2 or more.")
        before = generator_state()
        with _every_draw_seen():
            if (model := self._fitted(places)) is None:
                predictions = [self._certain(self.labels[places[0]])] * len(self.labels)
            else:
                predictions = self._predictions(model, self._rows(list(range(len(self.labels)))))
        if model is not None and generator_state() != before:
            raise free_randomness(self.estimator, self.unseeded)
        return tuple(predictions[twin] for twin in self.twins)

    def _certain(self, label: Any) -> Any:
        return label

    def _predictions(self, model: Any, features: Any) -> list[Any]:
        predictions: list[Any] = np.ravel(model.predict(features)).tolist()
        if len(predictions) != len(self.labels):
            raise InputError("The estimator predicts several values at a point. Give one that predicts one.")
        classes = dict(zip(self.targets.tolist(), self.labels, strict=True)) if self.classifier else {}
        return [classes.get(prediction, prediction) for prediction in predictions]


class _ProbabilityFitter(_Fitter):
    """Its prediction at a row is the probability of each class of the whole domain, in rising order."""

    def __init__(self, estimator: Any, features: Any, labels: list[Any], rows: list[Any]) -> None:
        super().__init__(estimator, features, labels, rows)
        if not self.classifier or not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"{type(estimator).__name__} has no predict_proba, which this loss needs. Give a classifier that has, "
                "such as LogisticRegression(), or leave out loss and method to score its predictions."
            )
        self.classes = dict(sorted(zip(self.targets.tolist(), labels, strict=True), key=lambda pair: pair[0]))
        """From each class as the estimator knows it to its label."""

    def rules(self) -> Iterator[str]:
        yield from super().rules()
        yield "A class that the sample lacks has probability 0, and a sample's only class has probability 1."

    def _certain(self, label: Any) -> tuple[float, ...]:
        return tuple(float(other == label) for other in self.classes.values())

    def _predictions(self, model: Any, features: Any) -> list[Any]:
        seen = model.classes_.tolist()
        if len(seen) == 1:  # Some estimators still give two columns.
            return [self._certain(self.classes[seen[0]])] * len(self.labels)
        chances = [dict(zip(seen, row, strict=True)) for row in np.asarray(model.predict_proba(features)).tolist()]
        return [tuple(row.get(c, 0.0) for c in self.classes) for row in chances]


def _exact(value: Any) -> Any:
    return as_rational(value, "a prediction or a label", binary=True) if isinstance(value, numbers.Number) else value


def _choose(loss: str | Score | None, fitter: _Fitter) -> Score:
    if callable(loss):
        if (getattr(loss, "__module__", None) or "").startswith("sklearn.metrics."):
            raise InputError(
                "A metric of scikit-learn scores whole arrays, and loss scores one point. Give its name here, one of "
                f"{', '.join([*_LOSSES, *OF_PROBABILITIES])}, or a function of (prediction, label)."
            )
        return loss
    known, default = _LOSSES, "zero_one" if fitter.classifier else "squared"
    if isinstance(fitter, _ProbabilityFitter):
        known, default = OF_PROBABILITIES, "brier"
    if (name := default if loss is None else str(loss)) not in known:
        raise InputError(
            f"loss is {brief(loss)}. Give {', '.join(_LOSSES)} for the method predict, log or brier for predict_proba, "
            "or a function of (prediction, label)."
        )
    if name != "zero_one" and known is _LOSSES and not all(isinstance(y, numbers.Number) for y in fitter.labels):
        raise InputError(f"The {name} loss needs labels that are numbers. Give numbers as y, or another loss.")
    return known[name]


def from_sklearn(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: str | Callable[[Any, Any], Any] | None = None,
    distribution: Weights | None = None,
    method: Literal["predict", "predict_proba"] | None = None,
    floats: Floats = "exact",
) -> Problem:
    """The problem whose points are the pairs (row of X, label), and whose hypothesis is the predictions at them all.

    `X` is a list of rows, a flat list of one feature, an array, a sparse matrix, which is made dense, or a data frame
    of pandas, polars or Arrow, which keeps its columns and types. A missing value is None in a point. No pair repeats.

    `loss` is "zero_one" (the default for a classifier), "squared" (for a regressor), "absolute", or a function of
    (prediction, label), which is given floats as exact fractions. "log" and "brier" score predict_proba, and so does a
    function with method="predict_proba": its prediction is a dict from classes to probabilities. The hypothesis
    then holds the probabilities of all the classes of `y`, in rising order.

    A classifier that cannot be fitted on a sample of one class predicts that class, and n_neighbors is cut to the
    sample's size; results state both rules. Free randomness is refused; a fixed seed is reported.
    `distribution` and `floats` are those of `Problem`.

    Results list the seed as the parameter `fixed_seed` or `fixed_seed_of_<part>`. The log loss clips a probability of 0
    to 2**-52, a loss of 36.04. To clip elsewhere, give method="predict_proba" and `loss=lambda p, y: -es.log(max(p[y],
    Fraction(1, 100)))`. The values describe one build of scikit-learn on one kind of processor, so a regressor's
    certificate may fail to replay on another.
    """
    features, rows, labels = read_points(X, y)
    if method not in (None, "predict", "predict_proba"):
        raise InputError(f'method is {brief(method)}. Give "predict" or "predict_proba".')
    probabilities = method == "predict_proba" if method else isinstance(loss, str) and loss in OF_PROBABILITIES
    fitter = (_ProbabilityFitter if probabilities else _Fitter)(estimator, features, labels, rows)
    chosen = _choose(loss, fitter)
    score = by_class(chosen, list(fitter.classes.values())) if isinstance(fitter, _ProbabilityFitter) else chosen
    places: dict[Any, int] = {}

    def fit(sample: tuple[Any, ...]) -> tuple[Any, ...]:
        return fitter.predict([places[z] for z in sample])

    problem = EstimatorProblem(
        domain=zip(rows, labels, strict=True),
        learner=fit,
        loss=lambda h, z: score(_exact(h[places[z]]), _exact(z[1])),
        distribution=distribution,
        floats=floats,
    )
    places.update({z: place for place, z in enumerate(problem.domain)})
    try:
        fitter.predict(list(places.values()))
    except InputError:
        raise
    except ValueError:
        pass  # The estimator may need more points than the domain has. Every real fit is checked for randomness too.
    problem.met_float = True  # Whatever the estimator is given, it computes in floats.
    problem.assumptions = (*fitter.rules(), *([CLIP_RULE] if chosen is log_loss else []))
    shown = without_addresses(" ".join(repr(estimator).split()))
    problem.parameters = problem.stated = {"estimator": shown}
    for name, seed in fitter.seeds.items():
        owner = name.rpartition("__")[0]
        problem.stated[f"fixed_seed_of_{owner}" if owner else "fixed_seed"] = seed
    return problem
