"""Looking for callbacks that depend on more than their arguments: hidden randomness and kept state."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence

from exactstab.errors import InputError, TooLarge
from exactstab.exact.reals import Number, agree, formula
from exactstab.messages import brief, count_text, shorten
from exactstab.running.outputs import Hypothesis, Outputs

_FIX = (
    "A callback must depend on its arguments alone. For randomness, add a parameter named rng to the learner and draw "
    "from it (rng.choice, rng.flip, ...), or return an es.Law. Keep no state between calls."
)

_FEWEST_REPEATS = 24

Described = dict[Hashable, tuple[Number, Hypothesis]]


class TwoAnswers(InputError):
    """A callback was asked again, and answered otherwise."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what

    def __str__(self) -> str:
        return f"{self.what} {_FIX}"


def generator_state() -> object:
    """The state of the global generators of Python and NumPy."""
    module = sys.modules.get("numpy.random")
    if module is None:
        return random.getstate()
    state = module.get_state(legacy=False)["state"]
    return random.getstate(), [part.tobytes() if hasattr(part, "tobytes") else part for part in state.values()]


def check_generators(outputs: Outputs, datasets: Iterable[Sequence[int]]) -> bool:
    """Refuse callbacks that draw from a global generator, however seldom that changes their answer.

    Callbacks that seed it first are functions of their arguments: they leave it in the same state each time.
    The answer is whether these do so.
    """
    for indices in datasets:
        states = [generator_state()]
        while len(states) < 5 and (len(states) < 2 or states[-1] != states[-2]):
            Outputs(outputs.problem, outputs.limits).run(indices)
            states.append(generator_state())
        if states[-1] != states[-2]:
            raise InputError(
                f"{outputs.call_text(indices)}, or its loss, draws from the global random generator. {_FIX}"
            )
        if len(states) > 2:
            return True
    return False


def check_again(outputs: Outputs, indices: Sequence[int], law_id: int) -> None:
    """Run the learner and the loss afresh on a dataset, and refuse if the answer is not the recorded one."""
    fresh = Outputs(outputs.problem, outputs.limits)
    first, second = outputs.describe(law_id), fresh.describe(fresh.run(indices))
    if first.keys() != second.keys() or not all(agree(p, second[key][0]) for key, (p, _) in first.items()):
        raise TwoAnswers(f"{outputs.call_text(indices)} answered in two ways: {_shown(first)}, then {_shown(second)}.")
    for key, (_, old) in first.items():
        for z in range(len(old.losses) if old[2:] != second[key][1][2:] else 0):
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
        sizes = [outputs.estimate_branches(dataset(rank)) for rank in spread(count, 6)]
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
