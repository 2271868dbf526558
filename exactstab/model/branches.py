"""The walk of the tree of `rng`: a callback is run once for every sequence of choices that it can make."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, cycle
from typing import TypeVar

from exactstab.exact.reals import Number
from exactstab.limits import Limits
from exactstab.messages import count_text
from exactstab.model.noise.audit import NoiseAudit
from exactstab.model.noise.rehearsal import Losses, Rehearsed, rehearse
from exactstab.model.rng import SIDES, Fork, Rng, run_along, too_many_branches

T = TypeVar("T")

_LEAVES_BEFORE_ESTIMATE = 2_000
_PROBES = 8
_LONGEST_LOOP = 12


class _RehearsedRng(Rehearsed, Rng):
    def _fork(self, request: object, build: object) -> int:
        return self.retraced(request)


def estimate_leaves(callback: Callable[[Rng], object], limits: Limits, kind: type[Rng] = Rng) -> int:
    """A low estimate of the branches, refusing a tree that is plainly past the limit.

    The product of the widths along a random path has the number of leaves as its mean (Knuth's estimator). This is the
    least of several, so it overshoots k-fold with probability under k**-8. It only decides refusals, never a value.
    """
    paths = random.Random(0)
    # An endless loop usually lies along the first or last options.
    run_along(kind(limits, lambda size: size - 1), callback)
    sizes = []
    for _ in range(_PROBES):
        _, path, _, _ = run_along(kind(limits, paths.randrange), callback)
        sizes.append(math.prod(len(fork.options) for fork in path))
    if min(sizes) > limits.branches:
        raise too_many_branches(f"has an estimated {count_text(min(sizes)).removeprefix('about ')} branches", limits)
    return min(sizes)


def _follow_loops(callback: Callable[[Rng], object], limits: Limits, path: Sequence[Fork], kind: type[Rng]) -> None:
    """Repeat the choices that the walk has lately made, to meet the limit on depth now if they never end.

    Each trial is a true path of the tree, so this refuses only what the full walk would refuse much later.
    """
    taken = [fork.taken for fork in path[: len(path) // 2]]
    for period in range(1, min(len(taken), _LONGEST_LOOP) + 1):
        run_along(kind(limits, _replaying(chain(taken, cycle(taken[-period:])))), callback)


def _replaying(choices: Iterator[int]) -> Callable[[int], int]:
    return lambda size: next(choices) % size


def branches(
    callback: Callable[[Rng], T],
    limits: Limits,
    audit: NoiseAudit | None = None,
    losses: Losses | None = None,
    kind: type[Rng] = Rng,
) -> Iterator[tuple[T, Number, Number, bool]]:
    """For each branch, depth first: the answer, its probability as top and bottom, and whether a float was met."""
    rng, audit = kind(limits), audit or NoiseAudit()
    path, noise = list[Fork](), None
    for leaves in range(limits.branches):
        if leaves == _LEAVES_BEFORE_ESTIMATE:
            estimate_leaves(callback, limits, kind)
        if leaves >= (16 if noise else 256) and leaves.bit_count() == 1:
            _follow_loops(callback, limits, path, kind)
        answer, path, noise, floats = run_along(rng, callback)
        top: Number = 1
        bottom: Number = 1
        for fork in path:
            bottom *= fork.mass
            if fork.weights is not None:
                top *= fork.weights[fork.taken]
        if noise:
            top = audit.weigh(noise, answer, top, bottom, leaves)
        yield answer, top, bottom, floats
        if noise and kind is Rng:  # Another kind only splits these branches further.
            choices = [(fork.request, fork.options[fork.taken]) for fork in path if fork.options is not SIDES]
            rehearse(callback, _RehearsedRng(limits), choices, noise, answer, losses)
        while path and path[-1].taken == len(path[-1].options) - 1:
            path.pop()
        if not path:
            audit.close(leaves + 1)
            return
        path[-1].taken += 1
    raise too_many_branches(f"has more than {limits.branches:,} branches", limits)
