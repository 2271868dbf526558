"""Running tiles of any size in this process, and comparing them with a table."""

import json
import random
from collections import Counter
from contextlib import contextmanager
from itertools import combinations_with_replacement, product

import pytest
from hypothesis import strategies as st

import exactstab as es
from exactstab.analysis import tiling
from exactstab.analysis.evaluator import Evaluator
from exactstab.engine.enumerated import folded
from exactstab.engine.form import Context
from exactstab.limits import DEFAULT_LIMITS
from exactstab.parallel import runner, worker
from exactstab.parallel.execution import Execution
from exactstab.running.purity import preflight

MEASURES = ("gamma", "beta", "gap", "risk", "empirical_risk", "loss_min", "loss_max", "loss_range")


class Inline:
    """A pool that works in this process. Results go through JSON, as they do in a checkpoint."""

    workers = 2

    def __init__(self, work):
        self.work = work

    def submit(self, start, stop):
        return start, stop

    def result(self, ticket):
        try:
            return worker.Answer(json.loads(json.dumps(self.work(*ticket))), 1)
        except es.ExactstabError as error:
            return worker.Failure(str(error))

    def close(self):
        pass


@contextmanager
def tiny(size, *, block=None, inline=True, gain=1e-6, crosses=False):
    """Tiles and shards of this size, on a table of any size, whose sweeps go in blocks of so many entries.

    With `crosses`, an ordered learner gets tiles however few its laws.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling, "_FEWEST_DATASETS", 0)
        patch.setattr(tiling._Stretches, "_gains", lambda *_: True)
        patch.setattr(tiling._Tiling, "_sums_are_short", lambda *_: True)
        if crosses:
            patch.setattr(tiling._Crosses, "_gains", lambda *_: True)
            patch.setattr(tiling._Crosses, "_laws", lambda *_: tiling.FEW_LAWS + 1)
            patch.setattr(tiling, "folded", lambda _: None)
        patch.setattr(tiling, "preflight", lambda *given: min(2, preflight(*given)))  # Or tiles would report all.
        patch.setattr(tiling._Tiling, "_tile_size", lambda *_: size)
        patch.setattr(folded, "_LEAST_GAIN", gain)
        patch.setattr(runner._Run, "_cut", lambda run, start, *_: min(start + size, next_saved(run, start)))
        if inline:
            patch.setattr(runner._Run, "_open", lambda run, _: Inline(run.work))
        for module in ("counts", "ordered", "space") if block else ():
            patch.setattr(f"exactstab.engine.enumerated.{module}.BLOCK", block)
        yield


def next_saved(run, start):
    return run.store.next_start(start) if run.store else run.count


def outcome(problem, n, measures=MEASURES, *, engine="table", limits=DEFAULT_LIMITS, **options):
    """The JSON of the measures or the refusal, and whether the driver came to hold a table."""
    evaluator = Evaluator(problem, n, Context(limits, execution=Execution(**options)), engine, cross_check=False)
    wanted = list(map(evaluator.parse, measures))
    try:
        evaluator.admit(wanted)
        evaluator.plan(wanted)
        text = json.dumps(evaluator.encode([evaluator.result(expression) for expression in wanted]))
    except (es.InputError, es.TooLarge) as error:
        text = repr(error)
    return text, "table" in vars(evaluator.form)


def assert_same(problem, n, measures=MEASURES, *, table=False, **options):
    """`table` is whether the driver holds one, or None for either. The JSON is returned."""
    text, held = outcome(problem, n, measures, **({"jobs": 2} if "scheduler" not in options else {}) | options)
    assert text == outcome(problem, n, measures, jobs=1, limits=options.get("limits", DEFAULT_LIMITS))[0]
    assert table in (held, None)
    return text


def on_counts(learn, loss=lambda h, z: h != z, **options):
    return es.Problem(domain=range(3), learner=es.on_counts(learn), loss=loss, **options)


def mode(counts):
    return max(counts, key=counts.get)


def tabulated(draw, m, n, answers, *, ordered):
    """A learner that gives each dataset one of the answers."""
    picker = random.Random(draw(st.integers(0, 10**6)))
    samples = product(range(m), repeat=n) if ordered else combinations_with_replacement(range(m), n)
    table = {sample: picker.choice(answers) for sample in samples}
    return table.__getitem__ if ordered else es.on_counts(lambda counts: table[tuple(Counter(counts).elements())])


def found(problem, n, measures, engine="table", **options):
    evaluator = Evaluator(problem, n, Context(execution=Execution(**options)), engine, cross_check=False)
    evaluator.plan(wanted := list(map(evaluator.parse, measures)))
    return [evaluator.result(expression).value for expression in wanted]
