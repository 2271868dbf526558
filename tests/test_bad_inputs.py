"""Each file in bad_inputs/ gives the outcome that its first line states, and so does each fault of the same kind."""

import textwrap
from fractions import Fraction

import pytest

from exactstab.exact.rationals import parse_rational
from tests.support import BAD_INPUTS, run

ENGINES = pytest.mark.parametrize("engine", ["table", "graph"])

REFUSED = {
    "endless_coin": (2, ["may have no end", "--max-branches"]),
    "float_probability": (3, ["learn((0, 1, 1))", "0.6666666666666666", "Fraction"]),
    "hidden_randomness": (3, ["global random generator", "rng"]),
    "law_over_one": (3, ["learn((1, 1, 1))", "8/5"]),
    "nan_hypothesis": (3, ["NaN"]),
}
ANSWERED = {
    "function_hypothesis": (3, {"gamma": "1", "gap": "1/6", "beta": None}),
    "reordered_dict": (3, {"beta": "0"}),
    "tiny_probability": (1, {"dp_ratio": str(2**1999)}),
    "unseen_point": (4, {"beta": "1/4", "gap": "0"}),
}


def analyze(path, n, measures=(), *options):
    return run("analyze", path, "--n", n, "--json", *(f"--measure={text}" for text in measures), *options)


def result_of(outcome):
    assert outcome.code == 0, outcome.err
    return outcome.json["results"][0]


def assert_refused(outcome, words):
    assert outcome.code == 2, outcome.out + outcome.err
    assert [word for word in words if word not in outcome.err] == [], outcome.err
    assert "Traceback" not in outcome.err
    assert "exactstab/model" not in outcome.err


def test_every_file_has_a_test():
    on_their_own = {"long_answer", "numpy_integers", "too_large"}
    assert {path.stem for path in BAD_INPUTS.glob("*.py")} == {*REFUSED, *ANSWERED, *on_their_own}


@ENGINES
@pytest.mark.parametrize("name", REFUSED)
def test_refused_files(name, engine):
    n, words = REFUSED[name]
    assert_refused(analyze(BAD_INPUTS / f"{name}.py", n, (), "--engine", engine), words)


@ENGINES
@pytest.mark.parametrize("name", ANSWERED)
def test_answered_files(name, engine):
    n, values = ANSWERED[name]
    assert result_of(analyze(BAD_INPUTS / f"{name}.py", n, values, "--engine", engine))["values"] == values


def test_function_hypothesis_gives_the_reason():
    note = result_of(analyze(BAD_INPUTS / "function_hypothesis.py", 3))["notes"]["beta"]
    assert note["status"] == "undefined"
    assert "identify" in note["reason"]


def test_long_answer():
    path, measure = BAD_INPUTS / "long_answer.py", "P(G >= 1/3)"
    text = result_of(analyze(path, 10000, [measure]))["values"][measure]
    assert parse_rational(text) == Fraction(2, 3) ** 10000
    assert len(text.split("/")[1]) == 4772
    shown = run("analyze", path, "--n", 10000, "--measure", measure)
    assert shown.code == 0
    assert text[:5] in shown.out


@pytest.mark.parametrize(("n", "engine"), [(50, "table"), (4, "graph")])
def test_numpy_integers(n, engine):
    values = {"P(G >= 2/3)": f"{2**n}/{3**n}", "gamma": "0"}
    assert result_of(analyze(BAD_INPUTS / "numpy_integers.py", n, values, "--engine", engine))["values"] == values


def test_too_large():
    path = BAD_INPUTS / "too_large.py"
    assert_refused(analyze(path, 30), ["e44", "--max-datasets", "on_counts"])
    assert_refused(analyze(path, 30, (), "--engine", "graph"), ["--max-"])


HEADER = """
import collections, copy, dataclasses, functools, random, sys
from decimal import Decimal
from fractions import Fraction
import numpy as np
import exactstab as es

nan, calls, options = float("nan"), [], {}
learn = lambda s: s[0]
loss = lambda h, z: 0

@dataclasses.dataclass
class Record:
    value: object

class Bare:
    def __init__(self, value):
        self.value = value

class Equal(Bare):
    def __eq__(self, other):
        return vars(self) == vars(other)
"""


@pytest.fixture
def write(tmp_path):
    def write(source):
        path = tmp_path / "mine.py"
        ending = "\nproblem = es.Problem(**{'domain': [0, 1], 'learner': learn, 'loss': loss, **options})\n"
        path.write_text(HEADER + textwrap.dedent(source) + ending)
        return path

    return write


def loop(condition):
    return f"def learn(s, rng):\n    while {condition}:\n        pass\n    return 0"


FAULTS = [
    ("learn = lambda s: es.Law({0: 0.1, 1: 0.9})", ["0.1", "Fraction"]),
    ("learn = lambda s: es.Law.weighted({0: np.float32(0.1), 1: 1})", ["0.1", "a weight"]),
    ("learn = lambda s, rng: rng.flip(0.3)", ["0.3", "Fraction"]),
    ("learn = lambda s, rng: rng.choices([0, 1], [0.3, 0.7])[0]", ["0.3", "a weight"]),
    ("learn = lambda s: es.Normal(0.1, 1)", ["0.1", "a mean"]),
    ("learn = lambda s: es.Law.weighted({0: es.exp(0.1), 1: 1})", ["0.1", "exp"]),
    ("loss = lambda h, z: h / 3", ["loss(1, 0)", "0.3333333333333333", 'floats="binary"']),
    ("loss = lambda h, z: nan", ["nan", "finite"]),
    ("loss = lambda h, z: float('inf'); options['floats'] = 'binary'", ["inf", "finite"]),
    ("loss = lambda h, z: None", ["None", "a loss"]),
    ("options['distribution'] = [0.1, 0.9]", ["0.1", "distribution"]),
    *(
        (f"learn = lambda s: {h}", ["NaN"])
        for h in (
            "(1, [2, {3: nan}])",
            "np.array([[1.0, nan]])",
            "Record({nan})",
            "Decimal('NaN')",
            "complex(0, nan)",
            "np.float32('nan')",
            "es.Law.uniform([0, (nan,)])",
        )
    ),
    ("learn = lambda s: [nan]; options['identify'] = lambda h: 0.5", ["NaN"]),
    ("learn = lambda s: es.Law({0: Fraction(1, 2)})", ["1/2", "not 1"]),
    ("learn = lambda s: es.Law({0: 2, 1: -1})", ["negative", "-1"]),
    ("learn = lambda s: es.bernoulli(sum(s))", ["learn((1, 1))", "at most 1"]),
    ("learn = lambda s: (es.bernoulli(0), 1)", ["Law.product"]),
    ("learn = es.on_counts(es.Law.uniform)", ["Law.weighted"]),
    ("learn = lambda s: reversed(s)", ["iterator"]),
    ("learn = lambda s: (z for z in s)", ["iterator"]),
    ("learn = lambda s: np.random.randint(2)", ["global random generator"]),
    ("learn = lambda s: random.random() < 1e-9", ["global random generator"]),
    ("loss = lambda h, z: random.random() < 1e-9", ["global random generator"]),
    ("learn = lambda s: np.random.default_rng().integers(10**9)", ["operating system", "rng"]),
    ("mine = random.Random(1); learn = lambda s: mine.random() < 0.25", ["kept between calls"]),
    ("learn = lambda s: calls.append(s) or len(calls)", ["two ways", "state"]),
    ("loss = lambda h, z: calls.append(z) or len(calls)", ["two ways", "loss("]),
    ("learn = lambda s, rng: calls.append(s) or rng.randrange(2 + len(calls))", ["state"]),
    ("learn = lambda s: Bare([*s, 5, 7]); loss = lambda h, z: h.value.pop()", ["two ways", "change the hypothesis"]),
    ("learn = lambda s, rng: lambda z: rng.flip(); loss = lambda h, z: h(z)", ["after the learner had returned"]),
    ("learn = lambda s, rng: copy.deepcopy(rng).flip()", ["copy of rng"]),
    ("learn = lambda s, rng: rng.random()", ["a value with uniform noise", "grid"]),
    ("learn = lambda s, rng: rng.choices(range(30), k=30)", ["--max-branches"]),
    ("learn = functools.partial(es.on_counts(lambda counts, z=0: counts[z]), z=1)", ["Apply es.on_counts last"]),
    ("learn = functools.partial(es.on_counts(lambda counts, z: counts[z]), z=1)", ["Apply es.on_counts last"]),
    ("learn = lambda s: es.on_counts(lambda counts, z: counts[z])(s, 1)", ["Apply es.on_counts last"]),
    *(
        (loop(condition), ["may have no end"])
        for condition in (
            "not rng.flip()",
            "rng.flip(Fraction(1, 3))",
            "rng.randrange(8) >= 6",
            "rng.randrange(100) == 50",
            "rng.randrange(6) != rng.randrange(6)",
            "(rng.randrange(9), rng.randrange(9)) == (4, 5)",
            "rng.choice(s) == 0",
        )
    ),
    ("learn = lambda s: Bare(s[0]); loss = lambda h, z: h.value; options['identify'] = lambda h: 0", ["identify"]),
    ("learn = lambda s: Bare(s); options['identify'] = lambda h: h", ["does not compare by value"]),
    ("learn = lambda s: s[0] or False; loss = lambda h, z: 0; options['identify'] = lambda h: 1 // h", ["identify("]),
    ("options['domain'] = [0, 1, 0]", ["repeats the point 0"]),
    ("options['domain'] = [1, Fraction(2, 2)]", ["repeats"]),
    ("options['domain'] = []", ["empty"]),
    ("options['domain'] = [[0], [1]]", ["not hashable"]),
    ("options['domain'] = [0, nan]", ["NaN"]),
    ("options['distribution'] = [Fraction(1, 2), Fraction(1, 3)]", ["5/6", "not 1"]),
    ("options['distribution'] = [2, -1]", ["-1"]),
    ("options['distribution'] = [1]", ["1 entries for 2 points"]),
    ("options['distribution'] = {2: 1}", ["not in the domain"]),
    (
        "def helper(s):\n    return 1 // (2 - sum(s))\ndef learn(s):\n    return helper(s)",
        ["learn((1, 1))", "ZeroDivisionError", "mine.py", "in helper", "1 // (2 - sum(s))"],
    ),
    ("learn = lambda s: sys.exit(1)", ["learn((0, 0))", "SystemExit", "mine.py"]),
    ("learn = lambda s, rng: rng.flip() or sys.exit(0)", ["learn((0, 0))", "SystemExit"]),
    ("loss = lambda h, z: sys.exit(1)", ["loss(0, 0)", "SystemExit"]),
    ("learn = lambda s: next(iter(()))", ["StopIteration"]),
    ("learn = lambda s: learn(s)", ["RecursionError"]),
    ("Bare.__repr__ = lambda h: h.missing; learn = Bare; loss = lambda h, z: 1 // z", ["ZeroDivisionError"]),
    ("sys.exit(1)", ["SystemExit"]),
    ("learn = lambda: 0", ["cannot be called with (sample)"]),
]


@ENGINES
@pytest.mark.parametrize(("source", "words"), FAULTS)
def test_faults_of_each_kind_are_refused(write, source, words, engine):
    assert_refused(analyze(write(source), 2, (), "--engine", engine), words)


FIRST_POINT = {"gamma": "1", "beta": "1", "gap": "1/4"}
SOUND = [
    *(
        (f"learn = lambda s: {h}", {"beta": "0"})
        for h in (
            "set(s) | {8, 0, 16, 1}",
            "[{z: [z] for z in (s[0], 1 - s[0])}]",
            "np.zeros(2, dtype=float if s[0] else int)",
            "Record(np.arange(3))",
            "Equal([1, 2])",
            "collections.Counter({5: 1, s[0]: 0})",
            "[0.0, -0.0, Fraction(0), np.int8(0)][sum(s) + s[0]]",
            "2 if s[0] else (2 + es.sqrt(8)) / (1 + es.sqrt(2))",
            "random.Random(7).random()",
            "random.seed(7) or random.random()",
            "np.random.seed(7) or np.random.rand()",
            "np.random.default_rng(7).integers(9)",
        )
    ),
    *(
        (f"learn = lambda s: {h}", {"beta": None, "dp_ratio": None, "gamma": "0"})
        for h in ("Bare(0)", "(0, [Bare(0)])", "Record(lambda: 0)", "Equal(lambda: 0)", "Equal([float('nan')])")
    ),
    *(
        (f"learn = lambda s: {h}; loss = lambda h, z: {read} != z", FIRST_POINT)
        for h, read in (
            ("[s[0]]", "h.pop()"),
            ("{s[0]}", "h.pop()"),
            ("({'w': [s[0]]},)", "h[0]['w'].pop()"),
            ("Record([s[0]])", "h.value.pop()"),
            ("Equal([s[0]])", "h.value.pop()"),
            ("np.array([s[0]])", "np.add(h, 1, out=h)[0] - 1"),
            ("calls.clear() or calls.append(s[0]) or calls", "h[0]"),
        )
    ),
    ("learn = lambda s: lambda: s[0]; loss = lambda h, z: h() != z; options['identify'] = lambda h: h()", FIRST_POINT),
    ("learn = es.on_counts(lambda counts: counts.pop(1, 0)); loss = lambda h, z: h", {"gamma": "1", "risk": "1"}),
    ("loss = lambda h, z: np.int64(2**62) if h else np.int64(-(2**62))", {"gamma": str(2**63)}),
    ("loss = lambda h, z: np.uint8(200 * h)", {"gamma": "200", "risk": "100"}),
    ("options['domain'] = np.array([0, 2**62]); loss = lambda h, z: 4 * h", {"gamma": str(2**64)}),
    (
        "Point = collections.namedtuple('Point', 'x'); loss = lambda h, z: 4 * h.x\n"
        "options['domain'] = [Point(x) for x in np.array([0, 2**62])]",
        {"gamma": str(2**64)},
    ),
    ("learn = lambda s: es.Law.weighted({0: np.int64(2**62), s[0]+1: np.int64(2**62)})", {"beta": "1/2"}),
    ("loss = lambda h, z: Decimal('0.1') * h", {"gamma": "1/10"}),
]


@ENGINES
@pytest.mark.parametrize(("source", "values"), SOUND)
def test_awkward_but_sound_problems_get_the_right_values(write, source, values, engine):
    assert result_of(analyze(write(source), 2, values, "--engine", engine))["values"] == values


@ENGINES
@pytest.mark.parametrize(
    ("source", "met"),
    [
        ("", False),
        ("loss = lambda h, z: h / 4", True),
        ("loss = lambda h, z: h / 3; options['floats'] = 'binary'", True),
        ("learn = lambda s: [(s[0] / 3,)]", True),
        ("learn = lambda s: Equal([s[0] / 3])", True),
        ("learn = lambda s: es.bernoulli(0.25).map(str)", True),
        ("learn = lambda s, rng: rng.flip(0.25)", True),
        ("options['distribution'] = es.bernoulli(0.25)", True),
    ],
)
def test_a_result_that_met_a_float_says_so(write, source, met, engine):
    outcome = run("analyze", write(source), "--n", 2, "--engine", engine)
    assert outcome.code == 0
    assert ("A float was met" in outcome.out) == met


@pytest.mark.parametrize("n", ["0", "-1", "0..3", "2.5", "many"])
def test_a_size_that_is_no_positive_integer(n):
    assert_refused(analyze("count_classifier", n), ["whole number"])


def test_a_replacement_distribution_that_does_not_sum_to_one():
    assert_refused(analyze("count_classifier", 2, (), "--p", "0.333,0.666"), ["999/1000", "not 1"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("beta <=", ["malformed"]),
        ("bta", ["Did you mean beta?"]),
        ("2n", ["2*n"]),
        ("9**9**9", ["--max-digits"]),
        ("exp(1e9)", ["--max-digits"]),
        ("1e999999999", ["--max-digits"]),
        ("gamma**-1e30", ["--max-digits"]),
        pytest.param("(" * 5000 + "1" + ")" * 5000, ["deep"], id="brackets"),
        pytest.param("-" * 5000 + "1", ["deep"], id="signs"),
        pytest.param("1" + "**1" * 5000, ["deep"], id="tower"),
    ],
)
def test_an_expression_that_is_malformed_or_astronomically_large(text, words):
    assert_refused(analyze("count_classifier", 2, [text]), words)
