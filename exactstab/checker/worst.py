"""A certificate of `worst`: its learner gives the lower bound, and its dual or its tree the upper bound."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, Literal, NamedTuple

from flint import fmpq

from exactstab.checker.document import Invalid, field
from exactstab.checker.worst_bounds import gap_bound, tail_bound
from exactstab.checker.worst_program import Program
from exactstab.errors import CallbackError, TooLarge
from exactstab.exact.rationals import from_fmpq, to_fmpq
from exactstab.exact.reals import ratio
from exactstab.inputs.loader import Family
from exactstab.limits import Limits
from exactstab.messages import count_text, shorten
from exactstab.model.problem import Problem
from exactstab.progress import Progress
from exactstab.running.outputs import Outputs
from exactstab.running.purity import check_generators, spread


class Checked(NamedTuple):
    """The fields of a `Verification`."""

    status: Literal["valid", "partial"]
    summary: str
    replayed: int
    values: Mapping[str, Any]
    claims: tuple[str, ...]
    n: int


def is_worst(data: Any) -> bool:
    return isinstance(data, Mapping) and data.get("kind") == "worst"


def check_worst(data: Any, family: Family | None, sample: int | None, limits: Limits, progress: Progress) -> Checked:
    program = Program(data, limits)
    lower, upper = (program.number(field(data, key, str)) for key in ("lower", "upper"))
    certified = field(data, "certified", bool)
    if certified and not lower == program.number(field(data, "optimum", str)) == upper:
        raise Invalid("The optimum is stated as certified, and it is not equal to both of its bounds.")
    if not certified and data.get("optimum") is not None:
        raise Invalid("An optimum is stated, and it is not certified.")
    program.check_learner()
    if (attained := program.attained()) != lower:
        raise Invalid(f"The learner is said to attain {_short(lower)}, and it attains {_short(attained)}.")
    threshold = program.threshold
    proven = gap_bound(program, data) if threshold is None else tail_bound(program, threshold, data)
    if proven > upper:
        raise Invalid(f"The upper bound is stated as {_short(upper)}, and the evidence proves only {_short(proven)}.")
    objective = "gap" if threshold is None else f"P(Gbar >= {_short(threshold)})"
    # For the gap, an order-invariant learner is as bad as any.
    who = "order-invariant learner" if threshold is not None and not program.ordered else "learner"
    summary = (
        f"Under P = ({shorten(', '.join(map(str, program.p)))}), no {who} with losses in [0, 1] and "
        f"{program.constraint} <= {_short(program.bound)} has {objective} above {_short(upper)}. "
        f"The listed learner meets the constraint and attains {_short(lower)}. "
    )
    done = everything = 0
    if family is None:
        summary += "No target was run: give one too, to check that it is the listed learner."
    else:
        problem = family.build(program.n)
        done, everything = _replay(program, problem, sample, progress)
        summary += f"The target is that learner on {f'only {done:,} of' if done < everything else 'all'} "
        summary += f"its {everything:,} datasets."
        if list(map(to_fmpq, problem.distribution)) != program.p:
            summary += " The target's own distribution is another: the values hold for the certificate's."
    if not certified:
        summary += " These are bounds: the optimum is not certified."
    values = {key: data[key] for key in (("optimum",) if certified else ("lower", "upper"))}
    return Checked("valid" if certified and done == everything else "partial", summary, done, values, (), program.n)


def _short(value: fmpq) -> str:
    return shorten(str(value), 80)


def _samples(program: Program, ordered: bool) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each dataset that the target can tell from the others, with the listed row for it."""
    points = range(program.m)
    if program.ordered:
        yield from ((sample, i) for i, sample in enumerate(program.datasets))
    elif ordered:
        place = {counts: i for i, counts in enumerate(program.counts)}
        yield from ((s, place[tuple(map(s.count, points))]) for s in product(points, repeat=program.n))
    else:
        for i, counts in enumerate(program.counts):
            yield tuple(z for z in points for _ in range(counts[z])), i


def _replay(program: Program, problem: Problem, most: int | None, progress: Progress) -> tuple[int, int]:
    """Points are matched by their place in the domain, and hypotheses one to one by their losses."""
    m, limits = program.m, program.limits
    if problem.m != m:
        raise Invalid(f"The target has {problem.m:,} points, and the certificate {m:,}.")
    ordered = program.ordered or not problem.learner.order_invariant
    everything = m**program.n if ordered else math.comb(program.n + m - 1, m - 1)
    if everything > limits.datasets:
        raise TooLarge(f"The target has {count_text(everything)} datasets. {limits.how_to_raise('datasets')}")
    chosen = set(spread(everything, most)) if most is not None and most < everything else None
    outputs, named, equal, done = Outputs(problem, limits), dict[Any, int](), set[tuple[int, int]](), 0
    for rank, (sample, i) in enumerate(_samples(program, ordered)):
        if chosen is not None and rank not in chosen:
            continue
        try:
            if done < 4:
                check_generators(outputs, [sample])
            law = outputs.run(sample)
        except CallbackError as error:
            raise Invalid(f"The target fails on a dataset that the certificate lists: {error}") from error
        if (law, i) not in equal and not _same(program, outputs, law, i, named):
            raise Invalid(f"{outputs.call_text(sample)}, or its loss, is not what the certificate lists.")
        equal.add((law, i))
        done += 1
        progress("Replaying the learner", done, everything if chosen is None else len(chosen))
    if program.of_laws and not outputs.comparable:
        raise Invalid(f"The target's hypotheses do not compare by value, so it has no {program.constraint}.")
    return done, everything


def _same(program: Program, outputs: Outputs, law: int, i: int, named: dict[Any, int]) -> bool:
    points, row = range(program.m), list(map(from_fmpq, program.learner[i]))
    listed: dict[tuple[Any, ...], Any] = {tuple(row): 1}
    if program.of_laws:
        listed = {tuple(k >> z & 1 for z in points): x for k, x in enumerate(row) if x}
    hypotheses, weights = outputs.laws[law]
    for h, weight in zip(hypotheses, weights, strict=True):
        if not (real := outputs.hypotheses[h]).losses:
            return False
        losses = next((key for key in listed if all(real.loss(z) == key[z] for z in points)), None)
        if losses is None or named.setdefault(losses, h) != h or ratio(weight, sum(weights)) != listed[losses]:
            return False
    return len(hypotheses) == len(listed)
