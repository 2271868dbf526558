import copy
from collections import Counter, OrderedDict, deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstab as es
from exactstab.model.copies import snapshot
from exactstab.model.equality import freeze
from exactstab.model.identity import identity_key


@dataclass
class Record:
    value: object
    note: object = field(default=None, compare=False)


class Threshold:
    """Equal by `level` alone, and holds a function and a link to itself."""

    __slots__ = ("itself", "level", "predict")

    def __init__(self, level):
        self.level, self.predict, self.itself = level, lambda x: x > level, self

    def __eq__(self, other):
        return (self.level,) == (other.level,)


LEAVES = st.sampled_from([0, 1, -1, -2, True, 1.0, 0.5, Fraction(1, 2), Decimal("0.5"), "1", b"1", None])
VALUES = st.recursive(
    LEAVES | st.sets(LEAVES, max_size=2),
    lambda parts: st.one_of(
        *(st.lists(parts, max_size=2).map(kind) for kind in (list, tuple, deque)),
        st.dictionaries(LEAVES, parts, max_size=2),
        parts.map(Record),
    ),
    max_leaves=3,
)


@given(st.lists(VALUES, min_size=12, max_size=12))
def test_keys_are_equal_exactly_when_values_are(values):
    for a, b in combinations([*values, *map(snapshot, values)], 2):
        assert len({freeze(a).key, freeze(b).key}) == (1 if a == b else 2)
        if identity_key(a) == identity_key(b):
            assert repr(a) == repr(b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1, True),
        (1, np.int64(1)),
        (0.0, -0.0),
        ({0: 1, 1: 1}, {1: 1, 0: 1}),
        (Counter(a=1, b=0), Counter(a=1)),
        ((1,), namedtuple("One", "x")(1)),
        (np.array([1, 2]), np.array([1.0, 2.0])),
        (Record(1, "a"), Record(1, "b")),
    ],
)
def test_equal_values_that_code_can_tell_apart(a, b):
    assert freeze(a).key == freeze(b).key
    assert identity_key(a) != identity_key(b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([1], (1,)),
        ([1], deque([1])),
        (0.1, Fraction(1, 10)),
        (2**53 + 1, np.float64(2**53)),
        (np.zeros((1, 2)), np.zeros((2, 1))),
        (OrderedDict(a=1, b=1), OrderedDict(b=1, a=1)),
        (Threshold(1), Threshold(2)),
    ],
)
def test_unequal_values(a, b):
    assert freeze(a).key != freeze(b).key


def test_an_object_has_a_value_when_its_own_equality_skips_the_parts_that_have_none():
    assert freeze(Threshold(1)) == freeze(Threshold(1))
    assert not freeze(Threshold(1)).opaque
    assert freeze(Threshold([0.5])).floats
    assert freeze(Threshold(lambda: 0)).opaque
    assert freeze(Threshold(float("nan"))).opaque


def test_a_dataclass_typed_at_the_prompt_keeps_its_own_equality():
    names = {"dataclass": dataclass, "__name__": __name__}
    source = "@dataclass\nclass Parity:\n    x: int\n    def __eq__(a, b): return a.x % 2 == b.x % 2"
    exec(compile(source, "<stdin>", "exec"), names)  # noqa: S102
    assert freeze(names["Parity"](1)).key == freeze(names["Parity"](3)).key


def test_reals_have_a_value_only_where_equal_ones_have_one_formula():
    assert not freeze(es.sqrt(2) + es.exp(1)).opaque
    assert freeze(es.sqrt(3 + 2 * es.sqrt(2))).opaque


def test_a_snapshot_shares_nothing_that_can_change():
    original = ({"a": [Record([1])]}, deque([[2]]), {3}, bytearray(b"4"))
    before, twin = copy.deepcopy(original), snapshot(original)
    for part in (twin[0]["a"][0].value, twin[1][0], twin[2], twin[3]):
        part.clear()
    assert original == before


def test_a_hypothesis_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(es.InputError, match="contains itself"):
        freeze(loop)


def version_space(sample):
    left = set(range(20))
    for t in range(20):
        if t not in sample:
            left.remove(t)
    return left


@pytest.mark.parametrize("first", [lambda h: next(iter(h)), lambda h: h.pop(), lambda h: max(h, key=bool)])
@pytest.mark.parametrize("learner", [version_space, lambda s: es.Law.uniform([version_space(s)])])
def test_the_loss_reads_a_set_in_the_order_of_the_original(learner, first):
    def gap(learner, loss):
        problem = es.Problem(domain=[3, 9, 17], learner=learner, loss=loss, distribution=["1/2", "1/3", "1/6"])
        return es.analyze(problem, 3).gap

    assert gap(learner, lambda h, z: first(h) != z) == gap(min, lambda h, z: h != z) == Fraction(71, 648)


@pytest.mark.parametrize("kind", ["dok_array", "csr_array", "coo_matrix"])
def test_sparse_arrays_are_equal_by_their_entries(kind):
    build = getattr(pytest.importorskip("scipy.sparse"), kind)
    problem = es.Problem(
        domain=[0, 1], learner=lambda s, rng: build(np.array([[rng.choice(s), 2]])), loss=lambda h, z: int(h.sum())
    )
    assert es.analyze(problem, 3).beta == Fraction(1, 3)


@pytest.mark.parametrize("way", ["hash", "identify"])
def test_a_hash_or_identify_spares_comparing_every_pair(way):
    asked = []

    class Table(dict):
        def __eq__(self, other):
            asked.append(None)
            return dict(self) == dict(other)

        __hash__ = (lambda self: hash(tuple(self.values()))) if way == "hash" else None

    identify = dict if way == "identify" else None
    problem = es.Problem(domain=[0, 1], learner=lambda s: Table(enumerate(s)), identify=identify)
    assert es.analyze(problem, n=9).beta == 1
    assert len(asked) < 512 * 511 // 8


def test_reals_with_no_canonical_formula_are_named_in_the_refusal():
    def beta(**options):
        return es.analyze(es.Problem(domain=[0, 1], learner=lambda s: es.log(2 + sum(s)), **options), 2).beta

    with pytest.raises(es.Undefined, match=r"reals that take more than roots.*identify"):
        beta()
    assert beta(identify=lambda h: round(1000 * h)) == 1
