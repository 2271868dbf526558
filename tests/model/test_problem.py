"""Reading a domain, a distribution and a learner's signature."""

import functools
import random
from collections import namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import exactstab as es

QUARTERS = Fraction(1, 4), Fraction(3, 4)
Source = np.random.RandomState


def problem(domain=(0, 1), distribution=None, learner=max):
    return es.Problem(domain=domain, learner=learner, loss=lambda h, z: 0, distribution=distribution)


@pytest.mark.parametrize(
    ("domain", "series", "expected"),
    [
        ("ab", pd.Series({"b": 0.75, "a": 0.25}), QUARTERS),
        ("ab", pd.Series([0.25, 0.75]), QUARTERS),
        ([0, 1], pd.Series([0.25, 0.75]), QUARTERS),
        ([1, 2], pd.Series([0.25, 0.75]), QUARTERS),
        ([2, 0, 1], pd.Series([0.25, 0.75]), (0, *QUARTERS)),
        ([False, True], pd.Series({True: 0.75, False: 0.25}), QUARTERS),
        ([(0, 0), (0, 1)], pd.DataFrame({"x": [0] * 4, "y": [1, 1, 1, 0]}).value_counts(normalize=True), QUARTERS),
    ],
)
def test_a_series_is_read_by_label_unless_its_labels_are_row_numbers(domain, series, expected):
    assert problem(domain, series).distribution == expected
    assert problem(domain).with_distribution(series).distribution == expected


def test_two_columns_of_a_table_are_read_side_by_side():
    table = pd.DataFrame({"z": ["b", "a"], "p": [0.75, 0.25]}).sort_values("z")
    assert problem(table.z, table.p).distribution == QUARTERS


@pytest.mark.parametrize(
    ("domain", "given", "words"),
    [
        ([1, 0], pd.Series([0.25, 0.75]), "row numbers or points"),
        (pd.Series([1, 0]), pd.Series([0.25, 0.75]), "row numbers or points"),
        (pd.Series({1: 0, 0: 1}), pd.Series({1: 0.75, 0: 0.25}), "row numbers or points"),
        ([0, 1], pd.Series({"1": 0.75, "0": 0.25}), "not distinct points"),
        ([0, 1], pd.Series([0.25, 0.75], index=[1, 1]), "not distinct points"),
        ([0, 1], pd.DataFrame([[0.25, 0.75]]), "Give a sequence"),
        ([0, 1], np.ma.array([0.25, 0.75], mask=[0, 1]), "masked"),
    ],
)
def test_a_distribution_with_no_one_reading_is_refused(domain, given, words):
    with pytest.raises(es.InputError, match=words):
        problem(domain, given)


def test_a_point_keeps_its_type_and_attributes_while_its_integers_are_widened():
    class Point(namedtuple("Point", "x")):
        label = None

    class Share(Fraction):
        pass

    point, share = Point(np.int8(1)), Share(1, 3)
    point.label = "a"
    first, second = problem([point, share]).domain
    assert (type(first), first.label, type(first.x)) == (Point, "a", int)
    assert second is share


def learner_with(annotation, default=None):
    def learn(sample, rng: annotation = default):
        return rng.choice(sample)

    return learn


@pytest.mark.parametrize(
    "learner",
    [
        learner_with(np.random.RandomState | None),
        learner_with("Source | None"),
        functools.partial(learner_with("Source")),
        learner_with(object, np.random),
        learner_with(object, np.random.RandomState(0)),
    ],
)
def test_an_rng_that_is_declared_as_numpys_legacy_one_is_refused(learner):
    with pytest.raises(es.InputError, match="expects NumPy's legacy generator"):
        problem(learner=learner)


@pytest.mark.parametrize("annotation", [es.Rng, random.Random, "random.Random | None", "es.Rng"])
def test_an_rng_that_is_declared_as_pythons_is_taken(annotation):
    assert problem(learner=learner_with(annotation, random)).learner.random
