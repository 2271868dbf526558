"""Hidden randomness, kept state and caught refusals, in every callback of every form."""

import argparse
import array
import copy
import datetime
import functools
import inspect
import io
import itertools
import json
import logging
import os
import random
import secrets
import tempfile
import threading
import time
import traceback
import types
import unittest
import uuid
from collections import Counter, OrderedDict, UserDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from os import urandom
from random import seed
from time import time as seconds

import joblib
import numpy as np
import pytest
from scipy.sparse.linalg import eigsh
from scipy.stats import qmc

import exactstab as es
from exactstab.inputs.table_writer import write_tables
from exactstab.running import entropy
from exactstab.running.generators import generator_state
from exactstab.running.sources import watching
from tests.support import FAULTS, run

ENGINES = pytest.mark.parametrize("engine", ["table", "graph"])
SYSTEM, GLOBAL, HELD = "from the operating system", "global random generator", "kept between calls"
GENERATOR = np.random.default_rng(0)
LOWEST = 9


def problem_of(learner=max, loss=lambda h, z: h != z, **options):
    return es.Problem(domain=[0, 1], learner=learner, loss=loss, **options)


def doing(act, callback):
    """The callback's answers never change, so no second run can show what `act` does."""
    return lambda *arguments: (act(), callback(*arguments))[1]


def in_a_cell(act):
    return es.partitioned([es.Cell(problem_of(es.on_counts(doing(act, lambda c: int(1 in c)))), copies=2)])


PLACES = {
    "learner": lambda act: problem_of(doing(act, max)),
    "one dataset": lambda act: problem_of(lambda s: (s == (0, 1, 0) and act(), max(s))[1]),
    "one branch": lambda act: problem_of(lambda s, rng: (rng.flip() and act(), max(s))[1]),
    "counts": lambda act: problem_of(es.on_counts(doing(act, max))),
    "loss": lambda act: problem_of(loss=doing(act, lambda h, z: h != z)),
    "identify": lambda act: problem_of(identify=doing(act, int)),
    "step": lambda act: problem_of(es.online(0, doing(act, lambda w, z, t: max(w, z)))),
    "finish": lambda act: problem_of(es.online(0, lambda w, z, t: max(w, z), doing(act, int))),
    "postprocess": lambda act: problem_of(es.postprocess(max, doing(act, int))),
    "cell": in_a_cell,
}


@pytest.mark.parametrize(
    ("name", "command", "words"),
    [
        ("hidden_normal", ["analyze", "--n", 3], GLOBAL),
        ("system_random", ["analyze", "--n", 2, "-m", "dp_ratio"], SYSTEM),
        ("mutable_default", ["certify", "--n", 4, "--claim", "epsilon == 0", "-o", "c.json"], "answered in two ways"),
        ("swallowed_refusal", ["analyze", "--n", 3], "as a weight. Write Fraction(k, n)"),
    ],
)
def test_the_fault_files_are_refused(name, command, words, folder):
    result = run(command[0], FAULTS / f"{name}.py", *command[1:])
    assert result.code == 2
    assert words in " ".join(result.err.split())


class Noisy:
    __slots__ = ("source",)
    shared = random.Random(1)

    def __init__(self):
        self.source = np.random.RandomState(0)

    def draw(self):
        return self.source.normal()


def lazily(made=[]):  # noqa: B006
    made += [] if made else [random.Random(0)]
    return made[0].random()


def from_a_module(module=types.ModuleType("noise")):  # noqa: B008
    module.source = getattr(module, "source", None) or random.Random(0)
    return module.source.random()


def restoring(state=None):
    generator = np.random.RandomState()
    if state is not None:
        generator.set_state(state)
    return generator.rand()


def given_a_state():
    generator = np.random.default_rng()
    generator.bit_generator.state = np.random.PCG64(5).state
    return generator.random()


def undone(source, first=lambda: None):
    """Save the state, do `first`, draw, and put the state back."""
    python = hasattr(source, "getstate")
    state = source.getstate() if python else source.get_state()
    first()
    source.random()
    (source.setstate if python else source.set_state)(state)


def restored(generator=GENERATOR):
    state = generator.bit_generator.state
    generator.random()
    generator.bit_generator.state = state


def seeded_too_late():
    generator = random.Random()
    generator.random()
    generator.seed(0)


UNDONE = {
    "undone in numpy": (lambda: undone(np.random), GLOBAL),
    "undone in random": (lambda: undone(random), GLOBAL),
    "undone in a Random": (functools.partial(undone, random.Random()), HELD),
    "undone in a RandomState": (functools.partial(undone, np.random.RandomState()), HELD),
    "undone in a Generator": (functools.partial(restored, np.random.default_rng()), HELD),
}

HIDDEN = {
    **UNDONE,
    "seed(), undone": (lambda: undone(random, random.seed), SYSTEM),
    "the seed comes after": (lambda: (np.random.rand(), np.random.seed(0)), GLOBAL),
    "the seed of a new one comes after": (seeded_too_late, SYSTEM),
    "clock in Random": (lambda: random.Random(time.time_ns()).random(), "clock"),
    "clock in seed": (lambda: random.seed(time.time()) or random.random(), "clock"),
    "clock in numpy's seed": (lambda: np.random.seed(int(time.time())) or np.random.rand(), "clock"),
    "clock in default_rng": (lambda: np.random.default_rng(int(time.time() * 1000)).random(), "clock"),
    "milliseconds": (lambda: np.random.seed(int(time.time() * 1000) % 2**32) or np.random.rand(), "clock"),
    "minutes": (lambda: random.Random(seconds() // 60 + 17).random(), "clock"),
    "clock in RandomState": (lambda: np.random.RandomState(int(time.time())).rand(), "clock"),
    "clock in a held one": (lambda r=np.random.RandomState(0): r.seed(int(time.time())) or r.rand(), "clock"),  # noqa: B008
    "clock, undone": (lambda: undone(random, lambda: random.seed(int(time.perf_counter()))), "clock"),
    "microsecond": (lambda: random.Random(datetime.datetime.now().microsecond).random(), "clock"),
    "hour": (lambda: random.Random(datetime.datetime.now().hour).random(), "clock"),
    "process": (lambda: np.random.default_rng(os.getpid()).random(), "clock"),
    "copy of a held Generator": (lambda r=np.random.default_rng(): copy.deepcopy(r).random(), "where it is made"),  # noqa: B008
    "copy of a held RandomState": (lambda r=np.random.RandomState(): copy.deepcopy(r).rand(), "where it is made"),  # noqa: B008
    "copy of a held Random": (lambda r=random.Random(): copy.copy(r).random(), "where it is made"),  # noqa: B008
    "copy of numpy's": (lambda: restoring(np.random.get_state()), SYSTEM),
    "copy of random's": (lambda: random.Random(0).setstate(random.getstate()), GLOBAL),
    "no state was set": (restoring, SYSTEM),
    "copy of default_rng()": (lambda: copy.deepcopy(np.random.default_rng()).random(), SYSTEM),
    "copy of Random()": (lambda: copy.copy(random.Random()).random(), SYSTEM),
    "child of default_rng()": (lambda: np.random.default_rng().spawn(1)[0].random(), SYSTEM),
    "jump of PCG64()": (lambda: np.random.PCG64().jumped().random_raw(), SYSTEM),
    "jump of default_rng()": (lambda: np.random.default_rng().bit_generator.jumped().random_raw(), SYSTEM),
    "urandom": (lambda: os.urandom(1), SYSTEM),
    "imported urandom": (lambda: urandom(1), SYSTEM),
    "secrets": (lambda: secrets.randbelow(2), SYSTEM),
    "SystemRandom": (random.SystemRandom().random, SYSTEM),
    "uuid": (lambda: uuid.uuid4().hex, SYSTEM),
    "uuid in a text": (lambda: f"{uuid.uuid4()}", r"log.info\("),
    "uuid that a library reads": (lambda: json.dumps(uuid.uuid4(), default=str), SYSTEM),
    "Random()": (lambda: random.Random().random(), SYSTEM),
    "default_rng()": (lambda: np.random.default_rng().random(), SYSTEM),
    "RandomState()": (lambda: np.random.RandomState().rand(), SYSTEM),
    "used by a library": (lambda: qmc.LatinHypercube(1).random(), "through scipy.*choose another"),
    "Philox()": (lambda: np.random.Philox().random_raw(), SYSTEM),
    "numpy's seed()": (lambda: np.random.seed(), SYSTEM),
    "seed()": (lambda: random.seed(), GLOBAL),
    "gauss": (lambda: random.gauss(0, 1), GLOBAL),
    "normal": (np.random.normal, GLOBAL),
    "the other is seeded": (lambda: np.random.seed(0) or random.random(), GLOBAL),
    "global": (lambda: GENERATOR.random(), HELD),
    "default": (lambda r=random.Random(0): r.random(), HELD),  # noqa: B008
    "attribute": (Noisy().draw, HELD),
    "class attribute": (lambda: Noisy.shared.random(), HELD),
    "partial": (functools.partial(lambda d: d["r"][0].random(), {"r": [random.Random(0)]}), HELD),
    "spawn": (lambda: GENERATOR.spawn(1)[0].random(), HELD),
    "stream": (functools.partial(next, (r.random() for r in [random.Random(0)] * 999)), HELD),
    "lazily": (lazily, HELD),
    "module": (from_a_module, HELD),
}


@pytest.mark.parametrize("source", HIDDEN)
def test_each_source_is_seen(source):
    act, words = HIDDEN[source]
    with pytest.raises(es.InputError, match=words):
        es.analyze(PLACES["learner"](act), 3, cross_check=False).gamma  # noqa: B018


def swallowing():
    with suppress(Exception):
        es.bernoulli(1 / 3)


@ENGINES
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("act", "words"), [*map(HIDDEN.get, ["secrets", "normal", "global", "minutes"]), (swallowing, "Fraction.*`except`")]
)
def test_each_callback_is_watched(place, act, words, engine):
    with pytest.raises(es.InputError, match=words):
        es.analyze(PLACES[place](act), 3, engine=engine, cross_check=False).gamma  # noqa: B018


def seeded_later():
    python, numpy = random.Random(), np.random.RandomState()
    python.seed(1)
    numpy.seed(1)
    return python.random() + numpy.rand()


LOG = logging.Logger("runs")
LOG.addHandler(logging.StreamHandler(io.StringIO()))
PYTHON_STATE, NUMPY_STATE = random.Random(1).getstate(), np.random.RandomState(1).get_state()

HONEST = {
    "new": lambda: (random.Random(0).random(), np.random.RandomState(0).rand(), np.random.default_rng(0).random()),
    "seeded later": seeded_later,
    "global": lambda: random.seed(0) or np.random.seed(0) or (random.gauss(0, 1), np.random.normal()),
    "held": lambda held=np.random.RandomState(): held.seed(0) or held.normal(),  # noqa: B008
    "copied": lambda: [copy.deepcopy(r).random() for r in (GENERATOR, Noisy.shared, np.random.RandomState(0))],
    "restored": restored,
    "seeded once, undone": lambda rs=(random.Random(0), random.Random("text")): [*map(undone, rs)],  # noqa: B008
    "timed, with a held one": lambda r=np.random.RandomState(): (time.time(), r.seed(0), r.rand()),  # noqa: B008
    "timed": lambda: (time.time(), datetime.datetime.now(), random.Random(0).random(), np.random.RandomState(1).rand()),
    "seed, undone": lambda: (undone(random, lambda: random.seed(3)), undone(np.random, lambda: np.random.seed(3))),
    "state, undone": lambda: undone(np.random, lambda: np.random.set_state(NUMPY_STATE)),
    "seeded, then undone": lambda: (random.seed(3), undone(random)),
    "state in each call": lambda: (random.setstate(PYTHON_STATE), random.random()),
    "logged": lambda: LOG.info("run %s, %r at %s", uuid.uuid4(), uuid.uuid4(), time.time()),
    "jumped": lambda: np.random.PCG64(0).jumped().random_raw(),
    "unused by a library": lambda: qmc.Halton(1, scramble=False).random(),
    "unused": lambda: (random.Random(), np.random.default_rng(), np.random.RandomState()),
    "given a state": lambda: (given_a_state(), restoring(np.random.RandomState(0).get_state())),
    "counter": lambda calls=Counter(): calls.update("x"),
    "plumbing": lambda: (tempfile.TemporaryFile().close(), joblib.Parallel()([joblib.delayed(abs)(1)])),
}


@pytest.mark.parametrize("kind", UNDONE)
def test_a_draw_that_is_undone_is_seen_on_one_dataset_and_behind_a_cache(kind):
    act, words = UNDONE[kind]
    for problem in PLACES["one dataset"](act), problem_of(functools.cache(doing(act, max))):
        with pytest.raises(es.InputError, match=words):
            es.analyze(problem, 3).gamma  # noqa: B018


def test_a_generator_that_the_learner_puts_back_is_left_as_it_was():
    before = generator_state()
    assert es.analyze(PLACES["learner"](HONEST["seed, undone"]), 3).gamma == 1
    assert generator_state() == before


def test_a_refusal_leaves_the_generators_and_the_clocks_as_they_were():
    for kind in "undone in numpy", "undone in random", "minutes", "hour":
        before = generator_state(), time.time, seconds, datetime
        with pytest.raises(es.InputError):
            es.analyze(PLACES["learner"](HIDDEN[kind][0]), 3).gamma  # noqa: B018
        assert (generator_state(), time.time, seconds, datetime) == before


@pytest.mark.parametrize("source", ["random", "np.random"])
def test_a_global_generator_that_is_put_back_passes_if_the_file_seeded_it(source, tmp_path):
    def certified(first):
        get, put = ("getstate", "setstate") if source == "random" else ("get_state", "set_state")
        (path := tmp_path / "restoring.py").write_text(
            f"import random, numpy as np, exactstab as es\n{source}.{first}\n"
            f"def learn(s): state = {source}.{get}(); h = int({source}.choice(s)); {source}.{put}(state); return h\n"
            "problem = es.Problem(domain=[0, 1], learner=learn, loss=lambda h, z: h != z)"
        )
        return es.verify(es.certify(es.load(path), 3), es.load(path)).valid

    for unseeded in "random", "seed()":
        assert certified("seed(31)")
        with pytest.raises(es.InputError, match=GLOBAL):
            certified(unseeded)


def test_a_seed_that_nothing_draws_from_does_no_harm():
    problem = PLACES["learner"](lambda: (np.random.seed(0), np.random.rand(), np.random.seed(int(time.time()))))
    assert es.verify(es.certify(problem, 3), problem).valid


def test_a_forgotten_rng_is_refused_and_the_advice_works():
    inner = es.on_counts(lambda counts, rng: int(rng.flip(Fraction(1 + counts[1], 4))))
    with pytest.raises(es.InputError, match=r"no rng.*rng=rng"):
        es.analyze(problem_of(es.on_counts(lambda counts, rng: inner(counts) == 1)), 2).beta  # noqa: B018
    mended = problem_of(es.on_counts(lambda counts, rng: inner(counts, rng=rng) == 1))
    assert es.analyze(mended, 2).beta == Fraction(1, 4)


def test_a_learner_that_is_called_by_hand_reads_floats_as_its_problem_does():
    exact = problem_of(lambda s, rng: rng.flip(0.3))
    for problem in problem_of(exact.learner, floats="approx"), exact.with_floats("approx"):
        assert float(dict(problem.learner((0, 1)).items())[True]) == pytest.approx(0.3)
    with pytest.raises(es.InputError, match="approx"):
        exact.learner((0, 1))


def test_a_uuid_is_no_hypothesis():
    with pytest.raises(es.InputError, match="arguments alone"):
        es.analyze(problem_of(lambda s: uuid.uuid4(), lambda h, z: 0), 2).beta  # noqa: B018


def test_noise_that_is_drawn_lazily_is_refused_by_its_line_and_the_advice_works():
    drawn = []

    def lazy(i):
        drawn.extend([GENERATOR.integers(2)] * (i + 1 - len(drawn)))
        return drawn[i]

    def anew(i):
        return np.random.default_rng(0).integers(2, size=i + 1)[i]

    def gamma(noise):
        return es.analyze(problem_of(lambda s: max(int(z * noise(i)) for i, z in enumerate(s))), 3).gamma

    with pytest.raises(es.InputError, match=rf"lazy \(.*line {lazy.__code__.co_firstlineno + 1}\). Make it anew"):
        gamma(lazy)
    assert gamma(anew) == gamma([anew(i) for i in range(3)].__getitem__) == 1


@pytest.mark.skipif("rng" not in inspect.signature(eigsh).parameters, reason="This ARPACK has a fixed seed.")
def test_the_advice_on_arpack_works():
    from sklearn.decomposition import KernelPCA

    def largest(s, **options):
        return round(eigsh(np.diag([1.0 + z for z in s] + [0.5]), k=1, v0=np.ones(4), **options)[0][0]) - 1

    def spread(s, solver):
        model = KernelPCA(1, kernel="rbf", eigen_solver=solver, random_state=0).fit([[z] for z in (*s, 5, 7)])
        return int(model.eigenvalues_[0] > 1.6)

    for learn in (lambda s: largest(s)), (lambda s: spread(s, "arpack")):
        with pytest.raises(es.InputError, match=r'test_sources.py, line \d+.*rng=0.*eigen_solver="dense"'):
            es.analyze(problem_of(learn), 3).gamma  # noqa: B018
    for learn in (lambda s: largest(s, rng=0)), (lambda s: spread(s, "dense")):
        assert es.analyze(problem_of(learn), 3).gamma == 1


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", HONEST)
def test_honest_code_is_measured(kind, place):
    assert es.analyze(PLACES[place](HONEST[kind]), 3).gamma == 1


@pytest.mark.parametrize(
    ("problem", "call"),
    [
        (problem_of(doing(lambda: random.seed(0), max), doing(random.random, max)), r"loss\("),
        (problem_of(lambda s: (s == (0, 1, 1) or random.seed(0), random.random(), 0)[2]), r"learn\(\(0, 1, 1\)\)"),
        (
            problem_of(es.online(0, lambda w, z, t: (t > 1 or random.seed(0), random.random(), z)[2])),
            r"step\(0, 0, 2\)",
        ),
        (problem_of(functools.cache(lambda s: random.random() < 2)), "A callback"),
    ],
)
def test_neither_a_seed_in_another_call_nor_a_cache_excuses_a_draw(problem, call):
    with pytest.raises(es.InputError, match=f"{call}.* draws from the {GLOBAL}"):
        es.analyze(problem, 3).gamma  # noqa: B018


@pytest.mark.parametrize("generator", [np.random.default_rng(0), np.random.RandomState(0), random.Random(0), random])
def test_naming_a_seed_does_not_excuse_a_draw_behind_a_cache(generator):
    options = types.SimpleNamespace(seed=None)
    learn = functools.cache(lambda s: (options.seed and generator.seed(options.seed), generator.random() < 2))
    with pytest.raises(es.InputError, match="A callback draws from"):
        es.analyze(problem_of(learn), 3).gamma  # noqa: B018


@pytest.mark.parametrize(
    "act",
    [
        lambda: random.seed(3) or random.random(),
        lambda: seed(3) or random.random(),
        lambda: np.random.seed(3) or np.random.rand(),
        HONEST["seed, undone"],
        HONEST["state, undone"],
        lambda held=random.Random(0): held.seed(3) or held.random(),  # noqa: B008
        lambda held=np.random.RandomState(0): held.seed(3) or held.rand(),  # noqa: B008
    ],
)
def test_a_seed_behind_a_cache_passes(act):
    assert es.analyze(problem_of(functools.cache(doing(act, max))), 3).gamma == 1


def test_every_name_that_is_wrapped_exists():
    assert [name for owner, name, _ in entropy._WRAPPERS if not hasattr(owner, name)] == []


def test_a_name_that_is_gone_stops_no_run(monkeypatch):
    monkeypatch.delattr(np.random.mtrand, "_MT19937")
    assert es.analyze(problem_of(), 2).gamma == 1


def test_a_worker_watches_its_shard():
    problem = problem_of(lambda s: (s == (0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 1) and os.urandom(1), max(s))[1])
    with pytest.raises(es.InputError, match=SYSTEM):
        es.analyze(problem, 11, jobs=2).gamma  # noqa: B018


def test_a_table_is_not_written_from_hidden_randomness(tmp_path):
    with pytest.raises(es.InputError, match=SYSTEM):
        write_tables(PLACES["learner"](secrets.token_bytes), 2, tmp_path / "learner.csv")


def test_the_watch_leaves_other_threads_alone_and_nothing_behind():
    before = os.urandom, urandom, random.Random.seed
    with watching(problem_of(lambda s: urandom(1))):
        thread = threading.Thread(target=secrets.token_bytes)
        thread.start()
        thread.join()
    assert (os.urandom, urandom, random.Random.seed) == before


def test_a_draw_in_another_thread_does_not_end_the_search_for_a_rare_one():
    strays, calls = [random.random], [("quiet", int)] * 200

    def disturbed():
        return strays and strays.pop()()

    calls, problem = [("", disturbed), *calls, ("rare", random.random)], problem_of(lambda s: random.random())
    with pytest.raises(es.InputError, match="rare draws from the global"), watching(problem, calls=calls):
        random.random()


def in_a_global(s):
    global LOWEST
    return (LOWEST := min(LOWEST, *s))


def in_a_closure():
    lowest = 9

    def learn(s):
        nonlocal lowest
        return (lowest := min(lowest, *s))

    return learn


class Keeper:
    __slots__ = ("lowest",)
    of_all = 9

    def in_a_slot(self, s):
        self.lowest = min(getattr(self, "lowest", 9), *s)
        return self.lowest

    def in_the_class(self, s):
        Keeper.of_all = min(Keeper.of_all, *s)
        return Keeper.of_all


def in_an_attribute(s, model):
    return vars(model).setdefault("first", s[0])


KEEPING = {
    "global": lambda: in_a_global,
    "closure": in_a_closure,
    "slot": lambda: Keeper().in_a_slot,
    "class": lambda: Keeper().in_the_class,
    "attribute": lambda: functools.partial(in_an_attribute, model=types.SimpleNamespace()),
    "ordered dict": lambda: lambda s, seen=OrderedDict(): seen.setdefault(len(s), s[0]),
    "nested": lambda: lambda s, seen=defaultdict(set): seen[0].update(s) or min(seen[0]),
    "array": lambda: lambda s, w=np.ones(1, int): int(np.minimum(w, min(s), out=w)[0]),  # noqa: B008
    "rng": lambda: lambda s, rng, seen=set(): seen.update(s) or min(seen) + rng.flip(),
    "counts": lambda: es.on_counts(lambda c, seen=set(): seen.update(c) or min(seen)),
    "step": lambda: es.online(0, lambda w, z, t, seen=[]: seen.append(z) or seen[0]),
    "finish": lambda: es.online(0, lambda w, z, t: z, lambda w, seen=set(): seen.add(w) or min(seen)),
    "part": lambda: es.postprocess(max, lambda h, seen=set(): seen.add(h) or min(seen)),
}


@ENGINES
@pytest.mark.parametrize("kind", KEEPING)
def test_state_that_is_settled_by_the_first_call_is_refused_each_time(kind, engine):
    problem = problem_of(KEEPING[kind]())
    for _ in range(2):
        with pytest.raises(es.InputError, match="answered in two ways"):
            es.analyze(problem, 3, engine=engine).beta  # noqa: B018


def in_a_library():
    options = argparse.Namespace(best=0)
    return lambda s: setattr(options, "best", max(options.best, *s)) or options.best


def marking(marks):
    return lambda s: [marks().__setitem__(z, 1) for z in s] and marks()[1]


HELD_ELSEWHERE = {
    "namespace": in_a_library,
    "cached list": lambda: marking(functools.cache(lambda: [0, 0])),
    "array": lambda: marking(lambda marks=array.array("b", [0, 0]): marks),  # noqa: B008
    "UserDict": lambda: marking(lambda marks=UserDict({1: 0}): marks),
    "rng": lambda: lambda s, rng, best=in_a_library(): best(s) + rng.flip(),  # noqa: B008
    "step": lambda: es.online(0, lambda w, z, t, best=in_a_library(): best([z])),  # noqa: B008
    "finish": lambda: es.online(0, lambda w, z, t: 1 - z if t > 1 else z, lambda w, best=in_a_library(): best([w])),  # noqa: B008
}


@pytest.mark.parametrize("kind", HELD_ELSEWHERE)
def test_state_that_soon_stops_growing_is_refused_wherever_it_is_held(kind):
    with pytest.raises(es.InputError, match="answered in two ways"):
        es.analyze(problem_of(HELD_ELSEWHERE[kind]()), 3, cross_check=False).gamma  # noqa: B018


@ENGINES
def test_a_table_that_is_filled_lazily_is_filled_once(engine):
    source, rows = itertools.count(), []

    def learn(s):
        rows.extend(itertools.islice(source, max(0, sum(s) + 1 - len(rows))))
        return rows[sum(s)]

    assert es.analyze(problem_of(learn, lambda h, z: h), 3, engine=engine).gamma == 1
    assert next(source) == 4


def test_verify_names_hypotheses_that_are_numbered_as_they_are_met_and_its_advice_works():
    def ends(s):
        return min(s), max(s)

    def numbering():
        numbers = {}
        return es.Problem(
            domain=[0, 1, 2],
            learner=lambda s: numbers.setdefault(ends(s), len(numbers)),
            loss=lambda h, z: z in list(numbers)[h],
        )

    assert "return the hypothesis itself" in es.verify(es.certify(numbering(), 3), numbering()).summary
    plain = es.Problem(domain=[0, 1, 2], learner=ends, loss=lambda h, z: z in h)
    assert es.verify(es.certify(plain, 3), plain).valid
    other = es.verify(es.certify(numbering(), 3), plain)
    assert other.status == "invalid"
    assert "keeps state" not in other.summary


def test_a_loss_that_keeps_state_is_refused():
    with pytest.raises(es.InputError, match=r"loss\(.* answered in two ways"):
        es.analyze(problem_of(loss=lambda h, z, first={}: first.setdefault(z, h)), 2).gamma  # noqa: B018


def test_a_cache_passes_and_keeps_what_it_holds():
    memo = {}
    assert es.analyze(problem_of(lambda s: memo.setdefault(s, max(s))), 4, cross_check=False).gamma == 1
    assert len(memo) == 16


def catching(attempt, kinds=Exception):
    def learn(s, rng):
        try:
            return attempt(rng)
        except kinds:
            return s[0]

    return problem_of(learn)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda rng: rng.flip(0.3), "0.3"),
        (lambda rng: rng.choices([0, 1], [2, -1]), "negative"),
        (lambda rng: rng.getrandbits(1), "cannot be enumerated"),
        (lambda rng: copy.deepcopy(rng).flip(), "copy of rng"),
        (lambda rng: es.Law({0: Fraction(1, 2)}), "not 1"),
        (lambda rng: es.exp(0.1), "0.1"),
    ],
)
def test_a_caught_refusal_stands(attempt, words):
    with pytest.raises(es.InputError, match=rf"learn \(.*test_sources.py, line \d+\).*{words}"):
        es.analyze(catching(attempt), 2).gamma  # noqa: B018


def raising(error):
    raise error


def in_a_pool(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).exception()


def handling(handle):
    def catch(call):
        with suppress(Exception):
            try:
                call()
            except ValueError as error:
                handle(error)

    return catch


CATCHES = {
    "with_traceback": handling(lambda error: error.with_traceback(None)),
    "assignment": handling(lambda error: setattr(error, "__traceback__", None)),
    "twice": handling(lambda error: error.with_traceback(None).with_traceback(None)),
    "clear_frames": handling(lambda error: traceback.clear_frames(error.__traceback__)),
    "raised afresh": handling(lambda error: raising(error.with_traceback(None))),
    "another error": handling(lambda error: raising(KeyError(error.with_traceback(None)))),
    "another of ours": handling(lambda error: raising(es.InputError(error.with_traceback(None)))),
    "assertRaises": lambda call: unittest.TestCase().assertRaises(ValueError, call),  # noqa: PT027
    "future": lambda call: in_a_pool(call).with_traceback(None),
}


@pytest.mark.parametrize("place", ["learner", "one branch", "step"])
@pytest.mark.parametrize("way", CATCHES)
def test_a_refusal_stands_whatever_is_done_to_its_traceback(way, place):
    act = functools.partial(CATCHES[way], functools.partial(es.bernoulli, 1 / 3))
    with pytest.raises(es.InputError, match=r"line \d+.*Fraction.*`except`"):
        es.analyze(PLACES[place](act), 2).gamma  # noqa: B018


def test_a_refusal_that_is_caught_in_a_thread_stands():
    def act():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(swallowing).result()

    with pytest.raises(es.InputError, match=r"Fraction.*`except`"):
        es.analyze(PLACES["learner"](act), 2).gamma  # noqa: B018


@pytest.mark.parametrize(
    "attempt",
    [
        lambda rng: es.log(0),
        lambda rng: es.sqrt(-1),
        lambda rng: es.Law.weighted({0: 0}),
        lambda rng: es.Law.uniform([]),
        lambda rng: es.Normal(0, 0),
    ],
)
def test_an_error_of_the_mathematics_is_the_learners_to_catch(attempt):
    assert es.analyze(catching(attempt, ValueError), 2).gap == Fraction(1, 4)


def test_a_caught_limit_is_still_a_limit():
    with pytest.raises(es.TooLarge, match="--max-branches"):
        es.analyze(catching(lambda rng: rng.randrange(10**9)), 2).gamma  # noqa: B018


@pytest.mark.parametrize(
    "attempt",
    [
        lambda rng: rng.choice([]),
        lambda rng: rng.choices([], []),
        lambda rng: rng.choices([0, 1], [0, 0]),
        lambda rng: rng.choices([0, 1], [0, 0], k=0),
        lambda rng: rng.choices([0, 1], cum_weights=[0, 0]),
        lambda rng: rng.choices([0, 1], [float("nan"), 1]),
        lambda rng: rng.choices([0, 1], [1]),
        lambda rng: rng.sample([0], 2),
        lambda rng: rng.sample({0, 1}, 1),
        lambda rng: rng.randrange(0),
    ],
)
def test_an_error_that_random_raises_too_is_the_learners_to_catch(attempt):
    with pytest.raises((IndexError, ValueError, TypeError)) as real:
        attempt(random.Random(0))
    assert es.analyze(catching(attempt, real.type), 2).gap == Fraction(1, 4)


@pytest.mark.parametrize("piped", [False, True])
def test_an_estimator_that_is_fitted_once_is_refused_and_one_that_is_refitted_is_not(piped):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler

    def beta(refit, answer):
        model = make_pipeline(MaxAbsScaler()) if piped else MaxAbsScaler()

        def learn(sample):
            if refit or not hasattr(model, "n_features_in_"):
                model.fit([[z] for z in sample])
            return answer(model.transform([[2]])[0, 0])

        return es.analyze(es.Problem(domain=[1, 2], learner=learn), 2).beta

    with pytest.raises(es.InputError, match="answered in two ways"):
        beta(False, int)
    assert (beta(True, int), beta(True, bool)) == (1, 0)


def test_an_estimator_that_a_cached_function_sets_up_is_not_refused():
    from sklearn.preprocessing import Binarizer

    model = Binarizer(threshold=5)
    ready = functools.cache(lambda: model.set_params(threshold=0))
    problem = es.Problem(domain=[1, 2], learner=lambda s: int(ready().transform([[min(s)]])[0, 0]))
    assert es.analyze(problem, 2).beta == 0


def test_an_estimator_that_a_cached_function_fits_hides_no_other_state():
    from sklearn.preprocessing import MaxAbsScaler

    model, kept = MaxAbsScaler(), {}
    fitted = functools.cache(lambda: model.fit([[1]]))

    def learn(sample):
        return kept.setdefault("answer", int(fitted().transform([[sum(sample)]])[0, 0]))

    with pytest.raises(es.InputError, match="answered in two ways"):
        _ = es.analyze(es.Problem(domain=[1, 2], learner=learn), 2).beta
