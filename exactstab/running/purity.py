"""Looking for callbacks that depend on more than their arguments: hidden randomness and kept state."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from exactstab.errors import CallbackError, InputError, TooLarge
from exactstab.exact.reals import Number, agree, formula
from exactstab.messages import brief, count_text, shorten
from exactstab.running.generators import GLOBAL_GENERATORS, state_of
from exactstab.running.kept import KeptState
from exactstab.running.outputs import Hypothesis, Outputs
from exactstab.running.reach import Reach
from exactstab.running.sources import PURITY_FIX, calls_on, watching

T = TypeVar("T")

_FEWEST_REPEATS = 24
_MOST_REWOUND = 8

Described = dict[Hashable, tuple[Number, Hypothesis]]


class TwoAnswers(InputError):
    """A callback was asked again, and answered otherwise."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what

    def __str__(self) -> str:
        return f"{self.what} {PURITY_FIX}"


def generator_state() -> object:
    """The state of the global generators of Python and NumPy."""
    return list(map(state_of, GLOBAL_GENERATORS))


@contextmanager
def watching_runs(outputs: Outputs, datasets: Iterable[Sequence[int]], reach: Reach | None = None) -> Iterator[None]:
    """Watch a block that runs the learner on these datasets."""
    with watching(outputs.problem, reach) as watch:
        yield
        watch.settle(calls_on(outputs.problem, datasets, outputs.limits))


def check_generators(outputs: Outputs, datasets: Iterable[Sequence[int]]) -> None:
    """Run the callbacks afresh on a few datasets, and refuse hidden randomness however seldom it changes an answer."""
    few, fresh = list(datasets), Outputs(outputs.problem, outputs.limits)
    with watching_runs(outputs, few):
        for indices in few:
            fresh.run(indices)


def check_spread(kept: KeptState, recheck: Callable[[T], None], datasets: Sequence[T]) -> None:
    """Ask each dataset again. If the callbacks changed what they hold, also ask some as if each were the first call.

    A set of all that was seen soon stops growing, and then every answer repeats: only its first state shows the fault.
    A cache or a counter passes. So does a callback that fails in that state, as a recursion may without its cache.
    """
    if kept.changed():
        with kept.borrowed():
            for place in spread(len(datasets), _MOST_REWOUND):
                with suppress(CallbackError):
                    kept.rewind()
                    recheck(datasets[place])
    for dataset in reversed(datasets):
        recheck(dataset)


def check_again(outputs: Outputs, indices: Sequence[int], law_id: int) -> None:
    """Run the learner and the loss afresh on a dataset, and refuse if the answer is not the recorded one."""
    fresh = Outputs(outputs.problem, outputs.limits)
    first, second = outputs.describe(law_id), fresh.describe(fresh.run(indices))
    if first.keys() != second.keys() or not all(agree(p, second[key][0]) for key, (p, _) in first.items()):
        raise TwoAnswers(f"{outputs.call_text(indices)} answered in two ways: {_shown(first)}, then {_shown(second)}.")
    for key, (_, old) in first.items():
        if old[2:] == second[key][1][2:] or (outputs.problem.merges_rounding and old.rounds_like(second[key][1])):
            continue
        for z in range(len(old.losses)):
            if not agree(old.loss(z), second[key][1].loss(z)):
                raise TwoAnswers(
                    f"loss({brief(old.shown)}, {brief(outputs.problem.domain[z])}) answered in two ways: "
                    f"{formula(old.loss(z))}, then {formula(second[key][1].loss(z))}."
                )


def _shown(law: Described) -> str:
    if len(law) == 1:
        return brief(next(iter(law.values()))[1].shown)
    return shorten("{" + ", ".join(f"{brief(h.shown)}: {formula(p)}" for p, h in law.values()) + "}")


def preflight(outputs: Outputs, count: int, dataset: Callable[[int], Sequence[int]]) -> int:
    """Try a few of the `count` datasets, to refuse now what would be refused at the end of a long run.

    Gives the number of datasets that are worth running again afterwards: fewer where each has many branches.
    """
    problem, limits, leaves = outputs.problem, outputs.limits, 1
    if problem.learner.random:
        probed = list(map(dataset, spread(count, 6)))
        with watching_runs(outputs, probed):
            sizes = list(map(outputs.estimate_branches, probed))
        leaves = sum(sizes) // len(sizes)
        if leaves * count > limits.datasets:
            raise TooLarge(
                f"The learner would run about {count_text(leaves * count)} times: {count_text(count)} datasets, with "
                f"about {leaves:,} random branches each. {limits.how_to_raise('datasets')} About "
                f"{limits.datasets // leaves:,} such datasets fit. Lower n, or return an es.Law in place of using rng."
            )
    few = [dataset(rank) for rank in spread(count, 4 if leaves < 1000 else 1)]
    check_generators(outputs, few)
    # A handful of datasets, each run twice, would let a private generator repeat itself by luck.
    rounds = 1 if count > 1000 else _FEWEST_REPEATS // (count * leaves)
    if rounds:
        trial = Outputs(problem, limits)
        for indices, law_id in [(indices, trial.run(indices)) for indices in few][::-1] * rounds:
            check_again(trial, indices, law_id)
    return max(2, min(64, 20_000 // leaves))


def spread(count: int, size: int) -> list[int]:
    """`size` ranks below `count`, rising, the first and the last among them, and the same on every run."""
    if count <= size:
        return list(range(count))
    picker = random.Random(count)
    ranks = {0, count - 1} if size > 1 else {0}
    while len(ranks) < size:
        ranks.add(picker.randrange(count))
    return sorted(ranks)
