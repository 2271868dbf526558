"""`--enclose`: where a proven enclosure stands in for a rational, and how narrow it is made."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import cast

from exactstab.display.text import decimal_text
from exactstab.engine.enclosing import LowerLaw
from exactstab.engine.form import Form
from exactstab.engine.partitioned.series import NoSeries
from exactstab.errors import NoValue, TooLarge
from exactstab.exact.reals import Number, ratio
from exactstab.exact.values import Bounds
from exactstab.expressions import Node
from exactstab.expressions.moments import moments_needed
from exactstab.limits import Limits
from exactstab.measures.registry import MEASURES

Condition = Callable[[Number], object]

CHEAP_RUNS = 200_000
"""An exact law that costs no more is not enclosed."""
_CHEAP_MB = 50
_FIRST_BITS = 124
_AIM = Fraction(1, 10**31)
"""Of the width over the value. A logarithm of the value is then as narrow as 1e-30 too."""
_WIDEST, _SIX_DIGITS = Fraction(1, 10**31), Fraction(1, 10**7)
_EXTRA_SHARE = 20
"""The limit on runs is divided by this for digits past the sixth, and to look for an event that is far out of sight."""
_RANGE_SHARE = 100
"""And by this for the range of the gap, whose work is nearly all in the user's learner."""
_MOST_BITS = 2**14
_ZERO = Bounds(Fraction(0), Fraction(0))
_RISKS = {"gap": (1, -1), "risk": (1, 0), "empirical_risk": (0, 1)}
_GAPS = ("G", "Gbar")

_HINT = (
    "With --enclose, or enclose=True in Python, analyze and check give a proven enclosure of {}, which "
    "reaches much further."
)
_OFF_LATTICE = (
    "An enclosed tail needs losses that are rationals on a coarse grid, and for Gbar such probabilities too. Round "
    "them, as in Fraction(round(10 * loss), 10). Or lower n until every dataset can be listed."
)
EXACT_HINT = (
    "With --enclose, or enclose=True in Python, a probability may be known by an enclosure alone. Leave that out to "
    "have it exactly, and lower n if that is refused."
)
_UNRUN_NOTE = (
    "An enclosed tail runs a cell's learner on its likely counts alone, and holds whatever it answers on the others."
)
_UNRESOLVED_NOTE = (
    "A probability is proven to be at most about {}, and may be 0. To look further for its digits, raise "
    "--max-datasets, or Limits(datasets=...) in Python."
)


def only_tails(name: str, root: Node, *, by_moments: bool) -> bool:
    """Whether the name is G or Gbar, and its law is needed for the events of P alone."""

    def whole(node: Node) -> bool:
        if node.kind == "P" or (by_moments and moments_needed(node)):
            return any(whole(part) for part in node.children[0].walk() if not part.variable)
        return (node.kind, node.name) == ("variable", name) or any(map(whole, node.children))

    return name in _GAPS and any(node.variable == name for node in root.walk()) and not whole(root)


def _chance(law: LowerLaw, event: Condition) -> Bounds:
    """What is not proven to lie outside the event may lie in it."""
    inside = sum(weight for value, weight in law.weights.items() if event(value))
    outside = sum(law.weights.values()) - inside
    return Bounds(Fraction(inside, law.whole), 1 - Fraction(outside, law.whole))


def _is_near(law: LowerLaw, event: Condition) -> bool:
    """Whether the event holds twice as far out as the values that were seen. A normal law gets there with four times
    the bits, which is 16 times the work."""
    low, high = min(law.weights, default=0), max(law.weights, default=0)
    with suppress(NoValue):
        return bool(event(ratio(3 * low - high, 2)) or event(ratio(3 * high - low, 2)))
    return False


def _within(found: Bounds, share: Fraction) -> bool:
    """Whether the width is at most 1e-31, and at most this share of the value."""
    return found.hi - found.lo <= min(_WIDEST, share * max(found.lo, -found.hi))


def _log2(x: Fraction) -> int:
    return x.numerator.bit_length() - x.denominator.bit_length()


def _shortened(found: Bounds) -> Bounds | Fraction:
    """Rounded outwards to decimals, by a small part of the width or of 1e-40 times the value."""
    if found.lo == found.hi:
        return found.lo
    size = max(found.hi - found.lo, max(found.hi, -found.lo) / 10**40)
    unit = 10 ** max(40, 3 - _log2(size) * 30103 // 100000)
    return Bounds(Fraction(found.lo * unit // 1, unit), Fraction(-(-found.hi * unit // 1), unit))


class Enclosures:
    """Unless they are `allowed`, it gives none, and only tells a refusal where they would help."""

    def __init__(self, form: Form, *, allowed: bool) -> None:
        self.form, self.allowed, self.limits = form, allowed, form.context.limits
        self.asked = allowed
        """It stays true while an exact value is needed in spite of the flag."""
        self._offer = form.enclosing()
        self.notes: dict[str, None] = {}
        self.gave_tail = False
        self.summed: set[str] = set()
        """The measures that were given as enclosures."""
        self.sizes: dict[str, Fraction] = {}
        """For a variable whose tables are not whole: the largest loss that was met."""
        self._laws: dict[str, tuple[int, LowerLaw]] = {}

    def _require(self, name: str) -> None:
        MEASURES[name].admit(self.form)
        MEASURES[name].require(self.form)

    def sum(self, name: str) -> Bounds | Fraction | None:
        """The measure, if it is a very long sum. One that cannot be told from 0 is left to exact arithmetic."""
        if not (self.allowed and (found := self._narrow_sum(name))):
            return None
        self.summed.add(name)
        return _shortened(found)

    def _narrow_sum(self, name: str) -> Bounds | None:
        tries = self._offer.risks(*_RISKS[name], partial(self._require, name)) if name in _RISKS else ()
        return next((found for found in tries if _within(found, _AIM)), None)

    def advised_sum(self, name: str, refusal: TooLarge) -> TooLarge:
        """The refusal of the measure's exact sum, with the flag if that would help."""
        if self.asked or not self._narrow_sum(name):
            return refusal
        return TooLarge(f"{refusal} {_HINT.format(name)}")

    def admit_tail(self, name: str) -> None:
        """In place of the variable's own `admit`."""
        try:
            MEASURES[name].admit(self.form)
        except TooLarge as refusal:
            if not (self.allowed and self._offer.reaches_further(_FIRST_BITS, self.limits)):
                raise self._advised(refusal) from None

    def _advised(self, refusal: TooLarge) -> TooLarge:
        with suppress(TooLarge):
            if not self.allowed and self._offer.reaches_further(_FIRST_BITS, self.limits):
                return TooLarge(f"{refusal} {_HINT.format('this probability')}")
        return refusal

    def chance(self, variable: str, event: Condition, exact: Callable[[], Number]) -> Number | Bounds:
        """The probability that the variable lies in the event."""
        refusal = None
        try:
            if self._encloses(variable) and (found := self._refined(variable, event)):
                self.gave_tail = True
                return _shortened(found)
        except (NoSeries, TooLarge) as error:
            refusal = error if isinstance(error, TooLarge) else TooLarge(_OFF_LATTICE)
        try:
            if refusal:
                self._offer.admit_exact(variable)
            return exact()
        except TooLarge as error:
            raise refusal or (self._advised(error) if variable in _GAPS else error) from None

    def _encloses(self, variable: str) -> bool:
        if not (self.allowed and variable in _GAPS and self.form.problem.has_loss):
            return False
        cheap, require = self._small(min(CHEAP_RUNS, self.limits.datasets)), partial(self._require, variable)
        return variable in self._laws or self._offer.prefers_tail(variable == "Gbar", cheap, require)

    def _law(self, variable: str, bits: int, limits: Limits) -> tuple[int, LowerLaw]:
        if variable not in self._laws or self._laws[variable][0] < bits:
            self._laws[variable] = bits, (law := self._offer.lower_law(variable == "Gbar", bits, limits))
            if law.largest_loss is not None:
                self.sizes[variable] = law.largest_loss
        return self._laws[variable]

    def _share(self, parts: int) -> Limits:
        return replace(self.limits, datasets=self.limits.datasets // parts or 1)

    def _small(self, runs: int) -> Limits:
        return replace(self.limits, datasets=runs, table_mb=min(_CHEAP_MB, self.limits.table_mb))

    def _is_impossible(self, variable: str, event: Condition) -> bool:
        """Whether the event is false on the whole range of the variable. Close calls are screened value by value, so
        a problem that may have been rounded is not tried."""
        problem = self.form.problem
        if problem.known_to_round or self.form.met_float():
            return False
        values = self._offer.gap_range(variable == "Gbar", self._share(_RANGE_SHARE))
        with suppress(NoValue, TooLarge):  # Expressions compute on bounds too, and give only what holds throughout.
            return values is not None and not self.form.met_float() and not event(cast(Number, values))
        return False

    def _refined(self, variable: str, event: Condition) -> Bounds | None:
        """None where exact arithmetic should answer."""
        bits, law = self._law(variable, _FIRST_BITS, self.limits)
        while not _within(found := _chance(law, event), _AIM):
            if found.lo == 0:  # Its size is not known yet, and no number of bits can show that it is 0.
                near, sought = _is_near(law, event), bits > 2 * _FIRST_BITS
                if (sought or not near) and self._is_impossible(variable, event):
                    return _ZERO
                modest = self._small(self._share(_EXTRA_SHARE).datasets)
                if sought and self._offer.has_exact(variable == "Gbar", modest):
                    return None
                more, enough, share = bits, found.hi <= _WIDEST, 1 if near else _EXTRA_SHARE
            else:
                enough, share = _within(found, _SIX_DIGITS), _EXTRA_SHARE
                more = min(bits, 12 + _log2((found.hi - found.lo) / found.lo / _AIM))
            if enough and found.lo == 0 and bits > _MOST_BITS:
                break
            try:
                bits, law = self._law(variable, bits + more, self._share(share) if enough else self.limits)
            except TooLarge:
                if enough:
                    break
                raise
        if found.lo == 0 and self._is_impossible(variable, event):
            return _ZERO
        if law.largest_loss is not None:
            self.notes[_UNRUN_NOTE] = None
        if found.lo == 0:
            self.notes[_UNRESOLVED_NOTE.format(decimal_text(found.hi, most=2).lstrip("~"))] = None
        return found
