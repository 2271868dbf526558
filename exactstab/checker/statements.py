"""Checking a stated value, and a stated witness, against what follows from the evidence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from exactstab.checker.document import Invalid, field, number, text_of
from exactstab.checker.evidence import Evidence
from exactstab.exact.polynomials import value_at
from exactstab.exact.reals import Number, agree, log, sqrt, total
from exactstab.exact.values import INF, Bounds, Distribution, Extended, Value, same_value
from exactstab.expressions import Argument, Query, Vocabulary
from exactstab.limits import Limits
from exactstab.model.datasets import Dataset
from exactstab.model.neighbors import REMOVE, REPLACE, Move, Relation
from exactstab.reference.pairs import divergence


def states(stated: Any, value: Value, limits: Limits) -> bool:
    """Whether the JSON is a true statement of the value. An enclosure must be proven to contain it."""
    if isinstance(value, bool) or isinstance(stated, bool):
        return stated is value
    if isinstance(value, float) or stated in ("inf", "-inf"):
        return isinstance(value, float) and stated == ("inf" if value > 0 else "-inf")
    if isinstance(value, Distribution):
        atoms = stated.get("law") if isinstance(stated, dict) else None
        return (
            isinstance(atoms, list)
            and len(atoms) == len(value.atoms)
            and all(
                isinstance(atom, dict)
                and states(atom.get("value"), x, limits)
                and states(atom.get("probability"), p, limits)
                for atom, (x, p) in zip(atoms, value.atoms, strict=True)
            )
        )
    if isinstance(stated, dict):
        if stated.keys() != {"lo", "hi"}:
            return False
        low, high = (value.lo, value.hi) if isinstance(value, Bounds) else (value, value)
        return bool(number(stated["lo"], limits) <= low and high <= number(stated["hi"], limits))
    return stated is not None and not isinstance(value, Bounds) and number(stated, limits) == value


def needs_witness(query: Query, m: int) -> bool:
    """With one point there are no replace-one neighbours."""
    rule = RULES[query.name]
    return rule.attained is not None and (m > 1 or rule.neighbors is not REPLACE)


def check_witness(evidence: Evidence, query: Query, value: Value, witness: Any) -> None:
    if not isinstance(witness, dict):
        raise Invalid(f"The witness of {query} is missing.")
    attain = RULES[query.name].attained
    assert attain is not None
    try:
        attained = attain(evidence, query, witness)
    except KeyError as error:
        raise Invalid(f"The witness of {query} has no {error}.") from None
    if isinstance(value, Bounds):
        assert not isinstance(attained, float)
        fine = bool(attained >= value.lo)
    else:
        fine = same_value(attained, value)
    if not fine:
        raise Invalid(f"The witness of {query} does not attain its value.")


def _dataset(evidence: Evidence, points: Any, size: int) -> Dataset:
    if not isinstance(points, list) or len(points) != size:
        raise Invalid(f"A witness has a dataset that is not a list of {size} points.")
    return tuple(map(evidence.place, points))


def _index(evidence: Evidence, witness: dict[str, Any]) -> int:
    if type(i := witness["index"]) is not int or not 0 <= i < evidence.n:
        raise Invalid(f"A witness has the index {text_of(i)}, which is no place in a dataset.")
    return i


def _neighbours(evidence: Evidence, query: Query, witness: dict[str, Any]) -> tuple[Dataset, Dataset]:
    """The two datasets, larger side first."""
    relation = RULES[query.name].neighbors
    assert relation is not None
    sample, i = _dataset(evidence, witness["sample"], evidence.n), _index(evidence, witness)
    neighbor = _dataset(evidence, witness["neighbor"], evidence.n - relation.dropped)
    if not relation.adjacent(sample, neighbor, i):
        raise Invalid(f"The two datasets of a witness do not differ at index {i} alone.")
    if relation.dropped and witness["larger"] not in ("sample", "neighbor"):
        raise Invalid("A witness does not say which side is larger.")
    return Move(sample, neighbor, i, witness["larger"] if relation.dropped else None).sides


def _loss_change(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Number:
    (larger, smaller), z = _neighbours(evidence, query, witness), evidence.place(witness["point"])
    change: Number = evidence.loss(larger, z) - evidence.loss(smaller, z)
    return change


def _risk_change(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Number:
    return evidence.risk_change(*map(evidence.output, _neighbours(evidence, query, witness)))


def _distance(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Number:
    return sqrt(evidence.squared_distance()(*map(evidence.output, _neighbours(evidence, query, witness))))


def _mean_change(evidence: Evidence, query: Query, witness: dict[str, Any], *, pointwise: bool) -> Number:
    return evidence.removal_change(_index(evidence, witness), pointwise=pointwise)


def _loss(evidence: Evidence, query: Query, witness: dict[str, Any], *, extreme: Callable[..., Number]) -> Number:
    sample, z = _dataset(evidence, witness["sample"], evidence.n), evidence.place(witness["point"])
    _check_cells(evidence, witness, [sample], z)
    losses = [loss for label, loss in evidence.possible(sample, z) if f"[{label}]" == text_of(witness["event"])]
    if not losses:
        raise Invalid(f"The witness of {query} names a hypothesis that its dataset cannot give.")
    return extreme(losses)


def _log_ratio(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Extended:
    quotient = _diverges(evidence, Query("dp_ratio"), witness)
    return INF if isinstance(quotient, float) else log(quotient)


def _is_excess(first: Number, second: Number, r: Number | None, value: Extended) -> bool:
    return not isinstance(value, float) and agree(first - (1 if r is None else r) * second, value)


def _is_ratio(first: Number, second: Number, slack: Number | None, value: Extended) -> bool:
    """The event has P = slack + value * Q, or P above the slack while Q is 0. With a slack, 1 needs no showing."""
    if isinstance(value, float):
        return second == 0 and first > (slack or 0)
    return (slack is not None and agree(value, 1)) or (first != 0 and agree(first, (slack or 0) + value * second))


def _diverges(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Extended:
    sides, shows = _neighbours(evidence, query, witness), RULES[query.name].shows
    p, q = evidence.compared(*sides)
    if "event" in witness:
        _check_cells(evidence, witness, sides, None)
    value = divergence(query, p, q)
    if shows is None or not next(iter(p.law)).losses:  # A continuous output has no event.
        return value
    named = set(map(text_of, field(witness, "event", list))) if "event" in witness else witness["event"]
    event = [h for h in p.law if evidence.label(h) in named]
    first, second = (total(side(h) for h in event) for side in (p, q))
    if not shows(first, second, query.argument, value) or {evidence.label(h) for h in event} != named:
        raise Invalid(f"The event in the witness of {query} does not show its value.")
    return value


def _check_cells(evidence: Evidence, witness: dict[str, Any], sides: Sequence[Dataset], z: int | None) -> None:
    if text_of(witness.get("cells")) != text_of(evidence.cells_of_event(sides, z)):
        raise Invalid("A witness does not name the cells that its event is about.")


def _gap_under(evidence: Evidence, query: Query, witness: dict[str, Any]) -> Number:
    given = witness["distribution"]
    point = [number(p, evidence.limits) for p in given] if isinstance(given, list) else []
    exact = tuple(p for p in point if isinstance(p, Fraction) and p >= 0)
    if not len(point) == len(exact) == evidence.m or sum(exact) != 1:
        raise Invalid("The witness of worst_gap is not a distribution on the domain.")
    return value_at(evidence.gap_polynomial(), exact)


class Rule(NamedTuple):
    """What the checker knows of a measure. It takes none of this from the engine's records."""

    attained: Callable[[Evidence, Query, dict[str, Any]], Extended] | None = None
    """The value that a witness shows. None for a measure that has no witness."""
    neighbors: Relation | None = None
    """For a witness of two datasets."""
    shows: Callable[[Number, Number, Number | None, Extended], bool] | None = None
    """Whether an event with these two probabilities shows the value, at this argument."""
    argument: Argument | None = None


_R = Argument("r", lambda r: r >= 0, "r must be 0 or more")
RULES = {
    **dict.fromkeys(("n", "m", "collision", "loss_range", "mutual_information", "cmi"), Rule()),
    **dict.fromkeys(("G", "Gbar", "gap", "risk", "empirical_risk", "on_average"), Rule()),
    "gamma": Rule(_loss_change, REPLACE),
    "gamma_loo": Rule(_loss_change, REMOVE),
    "error_stability": Rule(_risk_change, REMOVE),
    "hypothesis_stability": Rule(partial(_mean_change, pointwise=False)),
    "pointwise_stability": Rule(partial(_mean_change, pointwise=True)),
    "loss_min": Rule(partial(_loss, extreme=min)),
    "loss_max": Rule(partial(_loss, extreme=max)),
    "worst_gap": Rule(_gap_under),
    "argument_stability": Rule(_distance, REPLACE),
    "beta": Rule(_diverges, REPLACE, _is_excess),
    "dp_ratio": Rule(_diverges, REPLACE, _is_ratio),
    "epsilon": Rule(_log_ratio, REPLACE),
    "delta": Rule(_diverges, REPLACE, _is_excess, _R),
    "ratio_at": Rule(_diverges, REPLACE, _is_ratio, Argument("d", lambda d: 0 <= d <= 1, "d must be from 0 to 1")),
    "dp_ratio_loo": Rule(_diverges, REMOVE, _is_ratio),
    "delta_loo": Rule(_diverges, REMOVE, _is_excess, _R),
    "kl": Rule(_diverges, REPLACE),
    "hellinger": Rule(_diverges, REPLACE),
    "renyi": Rule(_diverges, REPLACE, argument=Argument("alpha", lambda x: x > 0, "alpha must be positive")),
}
CHECKED_NAMES = Vocabulary({name: rule.argument for name, rule in RULES.items()}, ("G", "Gbar"))
