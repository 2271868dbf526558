"""Looking for callbacks that depend on more than their arguments: hidden randomness and kept state."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from exactstab.errors import CallbackError, InputError, TooLarge
from exactstab.exact.reals import Number, agree, formula
from exactstab.limits import Limits
from exactstab.messages import brief, count_text, shorten
from exactstab.model.problem import Problem
from exactstab.running.kept import KeptState
from exactstab.running.outputs import Hypothesis, Outputs
from exactstab.running.reach import Reach
from exactstab.running.rewrites import rewrite_for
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


def watching_runs(
    outputs: Outputs, datasets: Iterable[Sequence[int]], reach: Reach | None = None
) -> AbstractContextManager[object]:
    """Watch a block that runs the learner on these datasets."""
    return watching(outputs.problem, reach, calls_on(outputs.problem, datasets, outputs.limits))


class FirstAnswers:
    """What the callbacks held and answered before any other call. Make it first, and `check` it last.

    A set of all that was seen soon stops growing, and then every answer repeats: only the first ones show the fault.
    """

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.reach = Reach(problem)
        self._kept, self.outputs = KeptState(self.reach, fits=True), Outputs(problem, limits)
        self._laws: dict[tuple[int, ...], int] = {}

    def ask(self, indices: Sequence[int]) -> None:
        if (dataset := tuple(indices)) not in self._laws:
            self._laws[dataset] = self.outputs.run(dataset)

    def ask_again(self) -> None:
        with self._kept.rewound_on(TwoAnswers):
            for dataset, law_id in reversed(self._laws.items()):
                check_again(self.outputs, dataset, law_id)

    def check(self, outputs: Outputs, recheck: Callable[[T], None], datasets: Sequence[T]) -> None:
        """Ask the first datasets again, and `recheck` these against the run that filled `outputs`.

        State that the first call settles for good changes no answer, and most often makes the learner look constant.
        Only then are datasets asked with the state put back, as that repeats a lazy setup and can break a cache.
        A callback that fails in that state passes, as a recursion may without its cache.
        """
        self.ask_again()
        with self._kept.rewound_on(TwoAnswers):
            for dataset in reversed(datasets):
                recheck(dataset)
            if len(datasets) > 1 and _looks_constant(outputs) and self._kept.changed():
                kept = self._rewindable()
                with kept.borrowed():
                    for place in spread(len(datasets), _MOST_REWOUND):
                        with suppress(CallbackError):
                            kept.rewind()
                            recheck(datasets[place])

    def _rewindable(self) -> KeptState:
        """Estimators are put back only if the first dataset then answers as it did at first.

        If it does not, something that cannot be put back has set them up, such as a function under functools.cache.
        """
        if (plain := self._kept.without_fits()) is not self._kept and self._laws:
            with self._kept.borrowed():
                self._kept.rewind()
                try:
                    check_again(self.outputs, *next(iter(self._laws.items())))
                except (CallbackError, TwoAnswers):
                    return plain
        return self._kept


def _looks_constant(outputs: Outputs) -> bool:
    """Whether all datasets gave one law, or all hypotheses the same losses."""
    first = outputs.hypotheses[0]
    return len(outputs.laws) == 1 or (bool(first.losses) and all(h[2:] == first[2:] for h in outputs.hypotheses))


def check_again(outputs: Outputs, indices: Sequence[int], law_id: int) -> None:
    """Run the learner and the loss afresh on a dataset, and refuse if the answer is not the recorded one."""
    fresh = Outputs(outputs.problem, outputs.limits)
    again = fresh.run(indices)
    if outputs.by_key(law_id) == fresh.by_key(again):
        return
    first, second = outputs.describe(law_id), fresh.describe(again)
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


def preflight(first: FirstAnswers, count: int, dataset: Callable[[int], Sequence[int]]) -> int:
    """Try a few of the `count` datasets, to refuse now what would be refused at the end of a long run.

    Gives the number of datasets that are worth running again afterwards: fewer where each has many branches.
    """
    outputs, limits, leaves = first.outputs, first.outputs.limits, 1
    if outputs.problem.learner.random:
        probed = list(map(dataset, spread(count, 6)))
        with watching_runs(outputs, probed, first.reach):
            sizes = [outputs.estimate_branches(probed[0])]
            if sizes[0] * count <= limits.datasets:
                first.ask(probed[0])
            sizes += map(outputs.estimate_branches, probed[1:])
        leaves = sum(sizes) // len(sizes)
        if leaves * count > limits.datasets:
            raise TooLarge(
                f"The learner would run about {count_text(leaves * count)} times: {count_text(count)} datasets, with "
                f"about {leaves:,} random branches each. {limits.how_to_raise('datasets')} About "
                f"{limits.datasets // leaves:,} such datasets fit. Lower n, or return an es.Law in place of using rng."
                f"{rewrite_for(outputs.problem)}"
            )
    few = [dataset(rank) for rank in spread(count, 4 if leaves < 1000 else 1)]
    with watching_runs(outputs, few, None if outputs.problem.learner.random else first.reach):
        for indices in few:
            first.ask(indices)
    # A handful of datasets, each run twice, would let a private generator repeat itself by luck.
    for _ in range(1 if count > 1000 else _FEWEST_REPEATS // (count * leaves)):
        first.ask_again()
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
