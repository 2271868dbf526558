"""Seeds. A seed is the sequence of positions that `rng` gives a run, whatever items stand at those positions.

A position is the index of `choice`, the permutation of `shuffle`, the offset from the low end of `integers`, or a place
in the list of outcomes of `draw(law)`. Equal items keep their own positions. The places that `iterate` and `on_draws`
draw are shared too, and so are the draws of `subsample` and `mix`, if their learners are ordered and take `rng`. An
online learner has one generator for its whole run, and a partitioned problem a seed for each copy.

Distances compare the outputs themselves, whatever `identify` makes of them. `model_stability` asks for the same calls
only on datasets of positive probability. Returned noise leaves the measures undefined. If it is added at the end with a
fixed scale, it changes no distance, and can be left out except for `shared_gamma`. Each run counts as 20 towards
--max-datasets.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from exactstab.exact.reals import Number, formula, ratio, sign, total
from exactstab.limits import Limits
from exactstab.messages import shorten
from exactstab.model.branches import branches
from exactstab.model.law import Law, ReturnedLaw, parts_of
from exactstab.model.noise.answers import settled
from exactstab.model.noise.forest import Forest
from exactstab.model.noise.values import Multiples, NoiseKind
from exactstab.model.rng import Rng

T = TypeVar("T")

Calls = list[list[int | str]]
"""For each call of a run: its name, then for each draw the number of equally likely positions, or else its chances."""

_END = "no further call"


@lru_cache(maxsize=1024)
def _chances(weights: tuple[Number, ...]) -> int | str:
    mass = total(weights)
    texts = [formula(ratio(weight, mass)) for weight in weights]
    return len(texts) if len(set(texts)) == 1 else f"the chances ({', '.join(texts)})"


class _NotedForest(Forest):
    """Runs that make the same standard draws and the same comparisons of them cut the noise into the same regions."""

    def __init__(self, fork: Callable[[object], bool], calls: Calls) -> None:
        super().__init__(fork)
        self.calls = calls

    def draw(self, family: NoiseKind, scale: Number = 1, offset: Number = 0, decay: Number | None = None) -> Any:
        self.calls[-1].append(f"{family} noise" + ("" if decay is None else f" of ratio {formula(decay)}"))
        return super().draw(family, scale, offset, decay)

    def _note(self, unit: Multiples, bound: Number, below: bool = True) -> None:
        terms = " + ".join(f"{formula(c)} * draw {i + 1}" for i, c in unit.items())
        terms = terms.removeprefix("1 * ").replace("+ -1 *", "-")
        self.calls.append([f"a comparison of noise ({terms} {'<=' if below else '>'} {formula(bound)})"])

    def _coin(self, request: Any) -> bool:
        if isinstance(request[0], dict):
            self._note(*request)
        return super()._coin(request)

    def case(self, count: int) -> int:
        self.calls.append([f"an argmax of {count} values with noise"])
        return super().case(count)

    def assume(self, terms: Multiples, bound: Number, *, above: bool) -> None:
        lead, unit, limit, _ = self.standard(terms, bound)
        self._note(unit, limit, above == (lead < 0))
        super().assume(terms, bound, above=above)


class SeedRng(Rng):
    """Every position is a branch of its own, and the calls are noted."""

    def __init__(self, limits: Limits, pick: Callable[[int], int] | None = None) -> None:
        super().__init__(limits, pick)
        self._calls: Calls = []
        self._positions: list[int] = []
        self._inside = self._met_a_law = False

    def _run(self, callback: Callable[[Rng], T]) -> T:
        self._calls, self._positions, self._met_a_law = [], [], False
        return super()._run(callback)

    def draw(self, law: Law[T]) -> T:
        self._met_a_law |= isinstance(law, ReturnedLaw) and len(parts_of(law)[0]) > 1
        return super().draw(law)

    def _fork(self, request: object, build: Callable[[], tuple[Sequence[int], Sequence[Number] | None]]) -> int:
        if type(request) is int:
            self._calls[-1].append(request)
        self._positions.append(position := self._position(request, build))
        return position

    def _position(self, request: object, build: Callable[[], tuple[Sequence[int], Sequence[Number] | None]]) -> int:
        return super()._fork(request, build)

    def _place(self, items: Sequence[Any]) -> int:
        return super()._place(items if isinstance(items, range) else range(len(items)))

    def _weighted(self, weights: Sequence[Number]) -> int:
        self._calls[-1].append(_chances(tuple(weights)))
        return super()._weighted(weights)

    def _successes(self, trials: int, yes: Number, no: Number) -> int:
        self._calls[-1].append(f"{trials} trials of chance {formula(ratio(yes, yes + no) if sign(yes) else 0)}")
        return super()._successes(trials, yes, no)

    def _noisy_run(self) -> Forest:
        if self._noise is None:
            self._noise = _NotedForest(lambda request: self._fork(request, lambda: (range(2), None)) == 0, self._calls)
        return super()._noisy_run()


def _noted(name: str) -> Callable[..., Any]:
    method, text = getattr(SeedRng, name), f"rng.{name}"

    def call(rng: SeedRng, /, *arguments: Any, **options: Any) -> Any:
        if rng._inside:
            return method(rng, *arguments, **options)
        rng._calls.append([text])
        rng._inside = True
        try:
            return method(rng, *arguments, **options)
        finally:
            rng._inside = False

    return call


for _name in dir(Rng):
    if not _name.startswith("_"):
        setattr(SeedRng, _name, _noted(_name))


def end_part(rng: SeedRng) -> None:
    """What follows has a seed of its own, so its calls cannot stand in for those that came before."""
    rng._calls.append([_END])


def met_a_law(rng: SeedRng) -> bool:
    """Whether a combinator went on from a law that one of its parts returned."""
    return rng._met_a_law


def without_noise(answer: Any, rng: SeedRng) -> Any:
    """What a part of a run gave, with its noisy integers enumerated."""
    return settled(answer, rng._noise) if rng._noise else answer


class SeededRun(NamedTuple):
    answer: Any
    calls: Calls
    positions: list[int]
    top: Number = 1
    bottom: Number = 1
    """The chance of the seed is top / bottom."""


def seeded_runs(callback: Callable[[Any], Any], limits: Limits) -> Iterator[SeededRun]:
    """One for each seed. Callbacks whose calls agree on every seed have the same seeds, in the same order."""
    latest: list[Any] = []

    def run(rng: Any) -> Any:
        latest[:] = rng._calls, rng._positions
        return callback(rng)

    for answer, top, bottom, _ in branches(run, limits, kind=SeedRng):
        yield SeededRun(answer, latest[0], latest[1], top, bottom)


class _Parted(BaseException):
    """Ends a run whose calls have left those of the run that it follows."""


class _Follower(SeedRng):
    def __init__(self, limits: Limits, leader: SeededRun) -> None:
        super().__init__(limits)
        self._leader = leader

    def _position(self, request: object, build: object) -> int:
        *earlier, last = self._calls
        theirs = [*self._leader.calls, []]
        if theirs[: len(earlier)] != earlier or theirs[len(earlier)][: len(last)] != last:
            raise _Parted
        return self._leader.positions[len(self._positions)]


def following(leader: SeededRun, callback: Callable[[Any], Any], limits: Limits) -> SeededRun:
    """A run that is given the leader's positions. If its calls are not the leader's, its answer means nothing."""
    rng, answer = _Follower(limits, leader), None
    with suppress(_Parted):
        answer = rng._run(callback)
    return SeededRun(answer, rng._calls, rng._positions)


def first_difference(first: Calls, second: Calls) -> tuple[str, str]:
    """The first call that two runs do not share, as each makes it. They must differ."""
    a, b = next(pair for pair in zip_longest(first, second) if pair[0] != pair[1])
    same = next(i for i, (x, y) in enumerate(zip_longest(a or (), b or ())) if x != y)
    return _call_text(a, same), _call_text(b, same)


def _call_text(call: list[int | str] | None, place: int) -> str:
    if call is None:
        return _END
    if place == 0 and len(call) == 1:
        return str(call[0])
    if (place := max(place, 1)) == len(call):
        return f"{call[0]} with {place - 1} draw{'s' * (place != 2)}"
    draw = call[place]
    what = f"{draw} position{'s' * (draw != 1)}" if isinstance(draw, int) else shorten(draw, 120)
    return f"{call[0]} with {what}" + f" at its draw {place}" * (place > 1)
