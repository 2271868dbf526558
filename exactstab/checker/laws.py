"""The hypotheses and laws that a certificate lists, and how they are matched with those of a real learner."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from exactstab.checker.document import Invalid, field, number, text_of, unreadable
from exactstab.codec import decode_setting, encode_item
from exactstab.errors import BadValue
from exactstab.exact.reals import Number, agree, formula, ratio, total
from exactstab.limits import Limits
from exactstab.model.continuous import Laplace, Normal
from exactstab.reference.pairs import Outcome, Output
from exactstab.running.evidence import label
from exactstab.running.outputs import Outputs

_FAMILIES = {"normal": Normal, "laplace": Laplace}


def _by_value(name: Any) -> Any:
    """One spelling for labels that are equal in value. Which of 1, 1.0, True and Fraction(1) is listed is chance."""
    if isinstance(name, int) or (isinstance(name, float) and math.isfinite(name)):
        return encode_item(Fraction(name))
    if isinstance(name, list):
        return list(map(_by_value, name))
    if not isinstance(name, dict):
        return name
    if name.keys() == {"integer"}:
        return {"fraction": name["integer"]}
    if name.keys() in ({"set"}, {"dict"}):
        return {k: sorted(_by_value(x), key=text_of) if isinstance(x, list) else x for k, x in name.items()}
    return {k: _by_value(x) for k, x in name.items()}


def proven_equal(a: Number, b: Number) -> bool:
    """Raises `Undecided` where two reals are too close to tell: a tight claim can turn on any difference."""
    if isinstance(a, int | Fraction) and isinstance(b, int | Fraction):
        return a == b
    return agree(a, b) and (formula(a) == formula(b) or a == b)


class Listing:
    def __init__(self, data: Any, m: int, limits: Limits) -> None:
        self.limits, self.identified = limits, field(data, "identified", bool)
        labels, losses = field(data, "hypotheses", list), field(data, "losses", list)
        if len(labels) != len(losses):
            raise Invalid(f"There are {len(labels)} hypotheses and {len(losses)} rows of losses.")
        self.outcomes = [self._outcome(name, row, m) for name, row in zip(labels, losses, strict=True)]
        self.labels = {outcome: text_of(name) for outcome, name in zip(self.outcomes, labels, strict=True)}
        self.keys = {outcome: text_of(_by_value(name)) for outcome, name in zip(self.outcomes, labels, strict=True)}
        self.outputs = [self._output(place, law) for place, law in enumerate(field(data, "laws", list))]

    def _outcome(self, name: Any, row: Any, m: int) -> Outcome:
        if isinstance(name, dict) and len(name) == 1 and name.keys() <= _FAMILIES.keys():
            if row != []:
                raise Invalid(f"The continuous output {text_of(name)} can have no losses.")
            try:
                ((family, (mean, scale)),) = name.items()
                return Outcome(_FAMILIES[family](number(mean, self.limits), number(scale, self.limits)), ())
            except (BadValue, TypeError, ValueError):
                raise unreadable(f"{text_of(name)} is not a continuous output") from None
        if not isinstance(row, list) or len(row) != m:
            raise Invalid(f"The hypothesis {text_of(name)} does not have one loss for each of the {m} points.")
        try:
            shown = decode_setting(name)
        except (ValueError, TypeError):
            shown = name
        return Outcome(shown, [number(loss, self.limits) for loss in row])

    def _output(self, place: int, law: Any) -> Output:
        if not isinstance(law, list) or not all(isinstance(entry, list) and len(entry) == 2 for entry in law):
            raise unreadable(f"law {place} is not a list of [hypothesis, probability] pairs")
        if not all(type(h) is int and 0 <= h < len(self.outcomes) for h, _ in law):
            raise Invalid(f"Law {place} names a hypothesis that is not listed.")
        chances = {self.outcomes[h]: number(p, self.limits) for h, p in law}
        if len(chances) < len(law) or not all(p > 0 for p in chances.values()) or total(chances.values()) != 1:
            raise Invalid(f"Law {place} does not give positive probabilities with the sum 1 to distinct hypotheses.")
        if len(chances) > 1 and not all(h.losses for h in chances):
            raise Invalid(f"Law {place} mixes continuous outputs.")
        return Output(chances)

    def ids(self, table: Any, count: int, what: str) -> list[int]:
        """A list of `count` law ids."""
        if not isinstance(table, list):
            raise unreadable(f"{what} is not a list")
        if len(table) != count:
            raise Invalid(f"{what} has {len(table):,} entries, and it needs {count:,}.")
        if set(map(type, table)) != {int} or not 0 <= min(table) <= max(table) < len(self.outputs):
            raise Invalid(f"{what} names a law that is not listed.")
        return table


class Matcher:
    """Builds a one-to-one match of a learner's hypotheses with the listed ones, so none can be split or merged."""

    def __init__(self, listing: Listing, outputs: Outputs) -> None:
        self.listing, self.outputs = listing, outputs
        self._partner: dict[int, Outcome] = {}
        self._taken: set[Outcome] = set()
        self._equal: set[tuple[int, int]] = set()

    def same(self, real: int, listed: int) -> bool:
        """Whether the learner's law with the id `real` is the listed one."""
        if (real, listed) not in self._equal:
            law, output = self.outputs.laws[real], self.listing.outputs[listed]
            mass, free = sum(law.weights), dict[str, list[Outcome]]()
            for outcome in output.law:
                if outcome not in self._taken:
                    free.setdefault(self.listing.keys[outcome], []).append(outcome)
            # Those with a value go first, so that one with none cannot take their partner.
            for h, weight in sorted(zip(*law, strict=True), key=lambda pair: self.outputs.hypotheses[pair[0]].opaque):
                partner = self._partner.get(h) or self._adopt(h, free, output, ratio(weight, mass))
                if partner not in output.law or not proven_equal(output.law[partner], ratio(weight, mass)):
                    return False
            if len(output.law) != len(law.hypotheses):
                return False
            self._equal.add((real, listed))
        return True

    def _adopt(self, h: int, free: dict[str, list[Outcome]], output: Output, chance: Any) -> Outcome | None:
        real = self.outputs.hypotheses[h]
        # A hypothesis with no value is known by its losses alone.
        keys = free if real.opaque else [text_of(_by_value(label(real.shown)))]
        for outcome in (x for key in keys for x in free.get(key, ())):
            losses = outcome.losses
            same_losses = len(losses) == len(real.losses) and all(
                proven_equal(x, real.loss(z)) for z, x in enumerate(losses)
            )
            if outcome not in self._taken and same_losses and proven_equal(output.law[outcome], chance):
                self._partner[h] = outcome
                self._taken.add(outcome)
                return outcome
        return None
