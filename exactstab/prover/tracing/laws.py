"""Stand-ins for laws, for normal and Laplace outputs, and for `rng`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from exactstab.exact.reals import Real
from exactstab.model.continuous import Laplace, Normal
from exactstab.model.law import Law
from exactstab.prover.question import Unproved
from exactstab.prover.tracing import real_functions
from exactstab.prover.tracing.containers import ATOMS, Lookup, snapshot, unordered
from exactstab.prover.tracing.numbers import KnownFloat, Traced, exact, is_number, kinds_of, require
from exactstab.prover.tracing.paths import STRAYED, callback, changing, own
from exactstab.prover.tracing.runs import Runs, counted, has_runs
from exactstab.prover.tracing.stand_ins import StandIn

T = TypeVar("T")

_MOST_OUTCOMES = 5000
_MOST_DRAWS = 64
_INNER_DRAW = "a draw inside .map, .then or a loop over each example is not followed. Draw outside it, or return a Law"
_TOO_MANY = f"it has over {_MOST_OUTCOMES:,} outcomes or branches. Build its law with .then(...), which merges them"


def _identity(value: Any) -> Hashable:
    """Equal only for values that no code can tell apart."""
    if isinstance(value, tuple):
        return type(value), *map(_identity, value)
    if isinstance(value, Traced):
        return value.kinds, value.value
    return (type(value), value) if type(value) in ATOMS else object()


def _may_be_irrational(value: Any) -> bool:
    return any(map(_may_be_irrational, value)) if isinstance(value, tuple | list) else Real in kinds_of(value)


def unless_impossible(chance: Any, compute: Callable[[], T]) -> list[T]:
    """Real code never meets an outcome of chance 0. We may, so the result must be weighed by the chance."""
    try:
        with callback():
            return [compute()]
    except Unproved:
        if chance:
            raise
        return []


class Lottery(StandIn):
    """A `Law`. A chance may be 0, and two outcomes may be equal."""

    described = "a Law"
    methods = ("map", "then", "probability")
    kind = Law

    def __init__(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        merged: dict[Hashable, tuple[Any, Any]] = {}
        for outcome, chance in pairs:
            if isinstance(chance, Traced) or chance:
                key = _identity(outcome)
                merged[key] = snapshot(outcome), merged[key][1] + chance if key in merged else chance
            if len(merged) > _MOST_OUTCOMES:
                raise Unproved(_TOO_MANY)
        self.pairs = list(merged.values())

    def images(self, function: Callable[[Any], Any]) -> list[tuple[Any, Any]]:
        def image(outcome: Any) -> Callable[[], Any]:
            return lambda: function(snapshot(outcome))

        return [(y, chance) for x, chance in self.pairs for y in unless_impossible(chance, image(x))]

    def map(self, function: Callable[[Any], Any]) -> Lottery:
        return Lottery(self.images(function))

    def then(self, function: Callable[[Any], Any]) -> Lottery:
        return mixed(self.images(function))

    def probability(self, outcome: Any) -> Any:
        if _may_be_irrational([outcome, *(x for x, _ in self.pairs)]):  # A real law finds those by their form.
            raise Unproved("the probability of an irrational outcome is not followed. Test it with == in .map(...)")
        return sum((chance for x, chance in self.pairs if x == snapshot(outcome)), Fraction(0))


def mixed(answers: Iterable[tuple[Any, Any]]) -> Lottery:
    """The law of answers with these chances. Each is a value or a law."""
    return Lottery(
        (outcome, chance * inner)
        for answer, chance in answers
        for outcome, inner in (answer.pairs if isinstance(answer, Lottery) else [(answer, 1)])
    )


def _weights(pairs: Iterable[tuple[Any, Any]]) -> tuple[list[tuple[Any, Any]], Any]:
    read = [(outcome, exact(weight, "a weight or a probability")) for outcome, weight in pairs]
    require(all(weight >= 0 for _, weight in read), "a weight or a probability may be negative")
    return read, sum(weight for _, weight in read)


def _shares(pairs: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    read, mass = _weights(pairs)
    require(mass, "there may be nothing to draw from")
    return [(outcome, weight / mass) for outcome, weight in read]


def law(probabilities: Lookup) -> Lottery:
    read, mass = _weights(probabilities.weights())
    require(mass == 1, "the probabilities may not sum to 1")
    return Lottery(read)


def weighted(weights: Lookup) -> Lottery:
    return Lottery(_shares(weights.weights()))


def uniform(items: Any) -> Lottery:
    if isinstance(items, Lookup):
        raise TypeError
    # An iterator may change an item that it gave before, so each is copied as it comes.
    return Lottery(_shares(counted(items if has_runs(items) else map(snapshot, unordered(items)))))


def bernoulli(p: Any) -> Lottery:
    chance = exact(p, "a probability")
    return Lottery(_weights([(0, 1 - chance), (1, chance)])[0])


def product(*laws: Lottery) -> Lottery:
    if not all(isinstance(part, Lottery) for part in laws):
        raise Unproved("only a product of finite laws is followed. Make each part finite with .cut(points)")
    return Lottery(
        (tuple(x for x, _ in pairs), math.prod((chance for _, chance in pairs), start=Fraction(1)))
        for pairs in itertools.product(*(part.pairs for part in laws))
    )


class NoisyOutput(StandIn):
    """A normal or Laplace output."""

    described = "noise"
    kind: type | None

    def __init__(self, family: type, mean: Any, scale: Any) -> None:
        self.family, self.mean, self.scale = family, exact(mean, "a mean"), exact(scale, "a scale")
        require(self.scale > 0, "the scale of the noise may not be positive")


class NoiseLaw(NoisyOutput):
    """`es.Normal` or `es.Laplace`."""

    methods = ("cut",)

    def cut(self, points: Iterable[Any]) -> Lottery:
        cuts = [exact(point, "a cut point") for point in points]
        require(all(a < b for a, b in itertools.pairwise(cuts)), "the cut points may not rise")
        below = [Fraction(0), *(self._cdf((x - self.mean) / self.scale) for x in cuts), Fraction(1)]
        return Lottery(enumerate(b - a for a, b in itertools.pairwise(below)))

    def _cdf(self, x: Any) -> Any:
        if self.family is Normal:
            return real_functions.normal_cdf(x)
        return real_functions.exp(x) / 2 if x < 0 else 1 - real_functions.exp(-x) / 2


class NoiseDraw(NoisyOutput):
    """One draw of noise from `rng`, which may be shifted and scaled before it is returned."""

    def _affine(self, factor: Any, shift: Any) -> NoiseDraw:
        if not all(is_number(x) or isinstance(x, KnownFloat) for x in (factor, shift)):
            self.refuse()
        factor, shift = exact(factor, "a factor of noise"), exact(shift, "a shift of noise")
        return NoiseDraw(self.family, self.mean * factor + shift, self.scale * abs(factor))

    def __add__(self, other: Any) -> NoiseDraw:
        return self._affine(1, other)

    def __mul__(self, other: Any) -> NoiseDraw:
        return self._affine(other, 0)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> NoiseDraw:
        return self * -1

    def __sub__(self, other: Any) -> NoiseDraw:
        return self._affine(-1, other)._affine(-1, 0)

    def __rsub__(self, other: Any) -> NoiseDraw:
        return self._affine(-1, other)

    def __truediv__(self, other: Any) -> NoiseDraw:
        return self._affine(1 / exact(other, "a divisor of noise"), 0)

    def __lt__(self, other: object) -> bool:
        raise Unproved("a comparison of noise is not followed. Write es.Normal or es.Laplace, with .cut(points)")

    __le__ = __gt__ = __ge__ = __lt__


class Dice(StandIn):
    """`rng`, on one branch. `script` holds, for each draw, the option taken and the number of options."""

    described = "rng"
    methods = ("flip", "draw", "choice", "choices", "randrange", "randint", "normal", "gauss", "laplace")

    def __init__(self, script: list[tuple[int, int]]) -> None:
        self._script, self._depth = script, 0
        self.chance: Any = Fraction(1)

    def __bool__(self) -> bool:
        return True

    def pick(self, options: Sequence[tuple[T, Any]]) -> T:
        options = [(item, chance) for item, chance in options if isinstance(chance, Traced) or chance]
        if changing(self, _INNER_DRAW)._depth == len(self._script):
            if self._depth == _MOST_DRAWS:
                raise Unproved(f"one branch draws over {_MOST_DRAWS} times. Return its law as an es.Law")
            self._script.append((0, len(options)))
        taken, size = self._script[self._depth]
        if size != len(options):
            raise Unproved(STRAYED)
        item, chance = options[taken]
        self._depth += 1
        self.chance *= chance
        return item

    def flip(self, p: Any = Fraction(1, 2)) -> bool:
        return bool(self.pick(bernoulli(p).pairs))

    def draw(self, law: Lottery) -> Any:
        return snapshot(self.pick(law.pairs))

    def choice(self, seq: Any) -> Any:
        if not isinstance(seq, list | tuple | range | str | Runs):
            raise TypeError
        if isinstance(seq, range) and len(seq) > _MOST_OUTCOMES:
            raise Unproved(_TOO_MANY)
        return self.pick(_shares(counted(seq)))

    def choices(self, population: Any, weights: Any = None, *, k: int = 1) -> list[Any]:
        if weights is None:
            return own([self.choice(population) for _ in range(k)])
        if not isinstance(population, list | tuple | range) or not isinstance(weights, list | tuple):
            raise Unproved("rng.choices is followed on lists. Write list(...) around the population and the weights")
        options = _shares(zip(population, weights, strict=True))
        return own([self.pick(options) for _ in range(k)])

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> Any:
        return self.choice(range(0, start, step) if stop is None else range(start, stop, step))

    def randint(self, a: int, b: int) -> Any:
        return self.randrange(a, b + 1)

    def normal(self, loc: Any = 0, scale: Any = 1) -> NoiseDraw:
        return NoiseDraw(Normal, loc, scale)

    def gauss(self, mu: Any = 0, sigma: Any = 1) -> NoiseDraw:
        return NoiseDraw(Normal, mu, sigma)

    def laplace(self, loc: Any = 0, scale: Any = 1) -> NoiseDraw:
        return NoiseDraw(Laplace, loc, scale)


def _branches(compute: Callable[[Dice], Any]) -> Iterator[tuple[Any, Any]]:
    script: list[tuple[int, int]] = []
    for _ in range(_MOST_OUTCOMES):
        dice = Dice(script)
        try:
            with callback():
                answer = compute(own(dice))
        except Unproved:
            if dice.chance:
                raise
        else:
            yield answer, dice.chance
        while script and script[-1][0] + 1 == script[-1][1]:
            script.pop()
        if not script:
            return
        script[-1] = script[-1][0] + 1, script[-1][1]
    raise Unproved(_TOO_MANY)


def output_of(
    function: Callable[..., Any], arguments: Callable[[], Sequence[Any]], random: bool
) -> Lottery | NoisyOutput:
    """The law of what a callback gives. Each branch gets arguments of its own."""
    answers = list(_branches(lambda rng: function(*arguments(), **({"rng": rng} if random else {}))))
    (first, _), *others = answers
    return first if isinstance(first, NoisyOutput) and not others else mixed(answers)
