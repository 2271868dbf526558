"""The X and y of `from_sklearn`, as the estimator takes them and as the points of a domain."""

from __future__ import annotations

import copy
import numbers
from typing import Any

import numpy as np

from exactstab.errors import InputError


def as_array(values: Any) -> Any:
    """As scikit-learn takes them: a Fraction becomes a float."""
    array = np.array(values)
    numeric = array.dtype == object and all(isinstance(value, numbers.Number) for value in array.flat)
    return array.astype(float) if numeric else array


def read_points(X: Any, y: Any) -> tuple[Any, list[Any], list[Any]]:
    """The features for the estimator, then the features and the labels of each point as plain values."""
    if hasattr(type(X), "collect") or hasattr(type(X), "compute"):
        raise InputError(
            "X is a lazy frame, which scikit-learn does not take. Give X.collect(), or X.compute() in Dask."
        )
    X = X.toarray() if hasattr(X, "toarray") else X
    given, labels = np.array(X, dtype=object), np.array(y, dtype=object)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    frame = hasattr(X, "columns")
    if given.ndim not in (1, 2) or (not frame and any(np.ndim(value) for value in given.flat)):
        raise InputError("X is not a table. Give one row for each point, all of one length.")
    if labels.ndim != 1 or len(labels) != len(given):
        raise InputError(f"X has {len(given)} rows, and y has the shape {labels.shape}. Give one label for each row.")
    features = copy.deepcopy(X) if frame else as_array(X)
    if given.ndim == 1 and features.dtype.kind in "biuf":
        features = features.reshape(-1, 1)
    rows = [tuple(map(_plain, row)) if given.ndim == 2 else _plain(row) for row in given]
    plain = list(map(_plain, labels))
    if None in plain:
        raise InputError(f"y has no label in row {plain.index(None)}. Fill it in, or drop that row.")
    return features, rows, plain


def has_gap(row: Any) -> bool:
    """Two rows with gaps may look alike and differ, since an estimator can tell None from NaN."""
    return any(map(has_gap, row)) if isinstance(row, tuple) else row is None


def _plain(value: Any) -> Any:
    """A missing value, which equals nothing, is None in a point. The estimator is still given it as it was."""
    if isinstance(value, list | np.ndarray | dict):
        return tuple(map(_plain, map(list, value.items()) if isinstance(value, dict) else value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if type(value).__name__ == "NAType" or value != value else value
