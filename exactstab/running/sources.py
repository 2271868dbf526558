"""Watching callbacks for randomness that does not come from `rng`, and for refusals that they catch.

    with watching(problem) as watch:
        ...  # Call the problem's callbacks, in any way.
        watch.settle(calls_on(problem, datasets))  # The datasets that were run. Optional, and free for most problems.

Nothing here numbers or merges outputs.

A generator may be seeded once, with a small seed, if every call draws from a copy or puts its state back. A global one
must then be seeded by the problem file, after its last draw there. Behind a cache, setting the state of a NumPy object
is not seen as a seed: call `seed`, or make a new generator. A callback may catch the ValueError of the mathematics, as
from es.log(0), a law with no outcome, a scale of 0 or an empty population. That is no refusal.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import compress, islice, tee
from typing import Any

from numpy.random import BitGenerator, Generator, RandomState

from exactstab.errors import InputError, refuse_swallowed, sticky_refusals
from exactstab.exact.floats import floats_as
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.messages import brief
from exactstab.model.branches import branches
from exactstab.model.continuous import Continuous, as_output
from exactstab.model.copies import snapshot
from exactstab.model.identity import identity_key
from exactstab.model.law import Law, parts_of
from exactstab.model.problem import Problem
from exactstab.running.clocks import names_a_clock, shifted_clocks
from exactstab.running.entropy import Entropy, Taking, noting_entropy
from exactstab.running.generators import GENERATORS, GLOBAL_GENERATORS, PYTHON_GLOBAL, keep_dask_off_the_global, nudge
from exactstab.running.lasting import Lasting
from exactstab.running.reach import Reach

PURITY_FIX = (
    "A callback must depend on its arguments alone. Only the learner may be random: add a parameter named rng, and "
    "draw from it (rng.choice, rng.flip, ...), or return an es.Law. Keep no state between calls."
)

OneCall = tuple[str, Callable[[], object]]
"""One call of one callback: its text, and a function that makes it."""

_FURTHER_CALLS = 100
"""The calls that are tried once every generator was seen to be seeded. Reading a state is slow."""
_SHIFTED_CALLS = 6
"""The calls with seeds that are made again at another time."""
_ATTEMPTS = 3
"""More than the one repeat that a seeded call needs, in case another thread draws meanwhile."""


class Watch:
    """The generators that outlive a call: the two global ones, and those that the callbacks hold."""

    def __init__(self, reach: Reach, entropy: Entropy) -> None:
        self._entropy, self._reach = entropy, reach
        held = [x for x in reach.objects if issubclass(type(x), GENERATORS) and not isinstance(x, random.SystemRandom)]
        self._uses_random = any(x is PYTHON_GLOBAL for x in held)
        self._lasting = entropy.lasting = Lasting((*GLOBAL_GENERATORS, *held))

    def settle(self, calls: Iterable[OneCall] = ()) -> None:
        """Refuse what was seen so far. `calls` are those that were made; they are read only if a generator has moved.

        A call that seeds a generator before it draws is a function of its arguments: it takes the generator through
        the same states from any start. Where no call moves it again, as behind a cache, a seed must have been seen.
        """
        refuse_swallowed()
        if taking := self._entropy.taking():
            raise _takes(taking)
        if generator := next(self._drawn_unseen(), None):
            raise self._draws("A callback", generator)
        if self._entropy.saw_seed and names_a_clock(self._reach):
            calls, first = tee(calls)
            self._refuse_clock_seeds(first)
        if moved := self._lasting.moved():
            # Another thread may draw from Python's, so that alone is worth no long search.
            elsewhere = [] if self._uses_random else [PYTHON_GLOBAL]
            with self._lasting.borrowed():
                seeded = self._seeded(moved, islice(calls, _FURTHER_CALLS if moved == elsewhere else None))
            for generator in moved:
                if not (generator in seeded or generator in elsewhere or generator in self._lasting.seeded):
                    raise self._draws("A callback", generator)
                self._lasting.accept(generator)

    def _refuse_clock_seeds(self, calls: Iterable[OneCall]) -> None:
        """The same call at another time must draw the same numbers."""
        seeding = ((call, drawn) for _, call in calls if (drawn := self._entropy.draws_of(call)) is not None)
        for call, drawn in islice(seeding, _SHIFTED_CALLS):
            with shifted_clocks(self._reach):
                later = self._entropy.draws_of(call) or []
            if other := next((draw for draw in later if draw not in drawn), None):
                raise _takes(other[0])

    def _seeded(self, generators: Sequence[Any], calls: Iterable[OneCall]) -> set[Any]:
        """Those that some call seeds. A call that draws from one without seeding it is refused."""
        seeded, repeated, further = set[Any](), set[Any](), 0
        self._nudge(generators, 1)
        for text, call in calls:
            earlier: list[list[list[object]]] = []
            while any(trails := self._lasting.trails(call, generators)):
                moving = list(compress(generators, trails))
                self._nudge(moving, 1 if trails in earlier else len(earlier) + 2)
                if trails in earlier:
                    repeated.update(moving)
                    break
                if len(earlier) == _ATTEMPTS:
                    raise self._draws(
                        text, next(g for g, a, b in zip(generators, trails, earlier[-1], strict=True) if a != b)
                    )
                seeded.update(moving)
                earlier.append(trails)
            further += len(repeated) == len(generators)  # A move that is not repeated may be another thread's.
            if further > _FURTHER_CALLS:
                break
        return seeded

    def _nudge(self, generators: Iterable[Any], draws: int) -> None:
        """So that the next call has another start."""
        for generator in generators:
            self._entropy.overwriting(generator)  # These draws are not the callback's.
            for _ in range(draws):
                nudge(generator)
            self._lasting.accept(generator)

    def _drawn_unseen(self) -> Iterator[Any]:
        """The unseeded ones that were copied, or may have been copied or put back: NumPy's objects show neither."""
        yield from self._lasting.copied
        names = self._reach.names
        for x in self._lasting.unseeded:
            if x not in (*GLOBAL_GENERATORS, *self._lasting.seeded) and isinstance(x, RandomState | BitGenerator):
                setters = {"set_state"} if isinstance(x, RandomState) else {"bit_generator", "state"}
                holders = (y for y in self._reach.objects if y is x or (type(y) is Generator and y.bit_generator is x))
                if self._entropy.saw_copy or (setters <= names and any(id(y) in self._reach.owned for y in holders)):
                    yield x

    def _draws(self, call: str, generator: Any) -> InputError:
        if generator in GLOBAL_GENERATORS:
            source = "the global random generator"
            fix = "Seed it in each call, before any draw, to measure that one seed."
        else:
            source = f"a random generator that is kept between calls (a {type(generator).__name__})"
            fix = "Make it anew in each call, with a seed, or draw all that is needed before the first call."
            if generator in self._lasting.unseeded:
                fix += " To draw from a copy of it, or to put it back, give it a small seed where it is made."
            if where := self._reach.line_that_names(generator):
                source += f", in {where}"
        return InputError(f"{call} draws from {source}. {fix} {PURITY_FIX}")


def _takes(taking: Taking) -> InputError:
    if taking.source == "clock":
        what = "seeds a generator from the clock, or from something else that changes"
        return InputError(f"{taking.place} {what}. Give it a fixed seed. {PURITY_FIX}")
    how = "as os.urandom, secrets, SystemRandom and a generator made with no seed do."
    if taking.source == "uuid":
        how = (
            'as it reads a uuid4. To log one, leave the reading to logging: log.info("run %s", uuid4()). To name a '
            "file, use tempfile."
        )
    elif taking.library:
        how = (
            f"through {taking.library}. Give that call a seed, as in eigsh(..., rng=0). If it has one, the library "
            'does not pass it on, as with ARPACK: choose another solver or routine, such as eigen_solver="dense".'
        )
    return InputError(f"{taking.place} takes randomness from the operating system, {how} {PURITY_FIX}")


@contextmanager
def watching(problem: Problem, reach: Reach | None = None, calls: Iterable[OneCall] = ()) -> Iterator[Watch]:
    """Refuse on exit if a callback used hidden randomness in this thread, or caught a refusal.

    The problem's setting of `floats` is in force meanwhile. Many short blocks may share one `reach` of the problem,
    which takes a while if the callbacks hold much. `calls` are those that the block makes, for `Watch.settle`.
    """
    if sys.modules.get("distributed"):
        keep_dask_off_the_global()
    reach = reach or Reach(problem)
    with floats_as(problem.floats), sticky_refusals(), noting_entropy(reach.places) as entropy:
        watch = Watch(reach, entropy)
        yield watch
        watch.settle(calls)


def calls_on(problem: Problem, datasets: Iterable[Sequence[int]], limits: Limits = DEFAULT_LIMITS) -> Iterator[OneCall]:
    """The learner on each dataset, with `identify` and the loss on what it gives."""
    learner = problem.learner
    views = (partial(learner.view, problem.domain, indices) for indices in datasets)
    return calls_of(problem, learner.name, learner.function, views, random=learner.random, limits=limits)


def calls_of(
    problem: Problem,
    name: str,
    callback: Callable[..., Any],
    arguments: Iterable[Callable[[], Any]],
    *,
    random: bool,
    limits: Limits,
) -> Iterator[OneCall]:
    """A callback that gives hypotheses, on a fresh copy of each argument; then the calls with each new hypothesis."""
    known, answers = set[object](), list[Any]()

    def call(argument: Callable[[], Any]) -> None:
        if random:
            answers[:] = [answer for answer, *_ in branches(lambda rng: callback(argument(), rng=rng), limits)]
        else:
            answers[:] = [callback(argument())]

    for argument in arguments:
        yield f"{name}({brief(argument())})", partial(call, argument)
        for h in [h for answer in answers for h in (parts_of(answer)[0] if isinstance(answer, Law) else [answer])]:
            if not isinstance(as_output(h), Continuous) and ((key := identity_key(h)) is None or key not in known):
                known.add(key)
                yield from _calls_with(problem, h)


def _calls_with(problem: Problem, h: Any) -> Iterator[OneCall]:
    """`identify` and the loss on one hypothesis."""

    def call(callback: Callable[..., object], *points: Any) -> object:
        return callback(snapshot(h), *points)

    if problem.identify is not None:
        yield f"identify({brief(h)})", partial(call, problem.identify)
    for z in problem.domain:
        yield f"loss({brief(h)}, {brief(z)})", partial(call, problem.loss, z)
