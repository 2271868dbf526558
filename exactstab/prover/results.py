"""What `prove` finds, as an object, as JSON and as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from exactstab.codec import encode_item, encode_value
from exactstab.display.html import notebook_table
from exactstab.display.layout import wrap
from exactstab.display.text import COLUMN, decimal_text, exact_text, item_text, named_text, sample_text, sizes_text
from exactstab.exact.rationals import rational_text
from exactstab.exact.values import Value
from exactstab.messages import printable
from exactstab.model.witnesses import Witness, encode_witness
from exactstab.prover.question import Recurrence

_WIDTH = 80
_HIGHEST_SHOWN = 4


@dataclass(frozen=True, kw_only=True)
class Counterexample:
    """A place in the scope at which the real learner was run, and broke the claim."""

    n: int
    parameters: Mapping[str, Any]
    distribution: tuple[Fraction, ...] | None
    """If that was free."""
    values: Mapping[str, Value]
    """The sides of the claim, and its measures."""
    witness: Witness | None
    """None if no measure of the claim is a maximum. It lists no sample that `counts` gives and that is very long."""
    counts: tuple[tuple[tuple[Any, int], ...], ...] | None = None
    """Two neighbours, each as pairs (point, count), if the learner was run on those alone."""
    at_least: str | None = None
    """If it was run on one pair alone: this measure's value is the one on that pair, and its maximum may be larger."""
    notes: tuple[str, ...] = ()

    def json(self) -> dict[str, Any]:
        witness = encode_witness(self.witness) if self.witness else None
        if witness is not None and self.counts:
            witness |= dict(zip(("sample_counts", "neighbor_counts"), map(encode_item, self.counts), strict=True))
        return {
            "n": self.n,
            "parameters": {name: encode_item(x) for name, x in self.parameters.items()},
            "distribution": self.distribution and list(map(rational_text, self.distribution)),
            "values": {text: encode_value(x) for text, x in self.values.items()},
            "at_least": self.at_least,
            "witness": witness,
            "replayed": True,
        }

    def rows(self) -> Iterator[tuple[str, str]]:
        chances = {"P": self.distribution} if self.distribution else {}
        yield "At", ", ".join(filter(None, [f"n = {self.n:,}", named_text({**self.parameters, **chances})]))
        for text, x in self.values.items():
            about = decimal_text(x) if decimal_text(x) != exact_text(x) else ""
            relation = ">=" if text == self.at_least else "" if exact_text(x).startswith("in ") else "="
            yield "", " ".join(filter(None, [text, relation, exact_text(x), about and f"({about})"]))
        witness, lines = self.witness or Witness(), []
        if self.counts:
            for name, side in zip(("S ", "S'"), self.counts, strict=True):
                lines.append(f"{name} = Counter({{{', '.join(f'{item_text(z)}: {k}' for z, k in side)}}})")
        else:
            sides = zip(("S ", "S'"), (witness.sample, witness.neighbor), strict=True)
            lines += [f"{name} = {sample_text(sample, COLUMN)}" for name, sample in sides if sample is not None]
        if witness.point_index is not None:
            lines.append(f"z  = {item_text(witness.point)}")
        yield from (("Witness" * (i == 0), line) for i, line in enumerate(lines))
        yield "Replayed", f"on the real learner, on {'these two datasets' if self.at_least else 'every dataset'}"
        yield from (("Note", note) for note in self.notes)


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What `prove` found. It is true just if the verdict is "proved".

    Its attributes are the keys of `prove --json`. There, `recurrence` describes the sequence a(n) = n * gap, which its
    key `of` names. The sequence begins at `start` with `terms`, and goes on as `a(n) = coefficients[0] * a(n - 1) +
    ...`. If only two neighbours were run, the witness has them as pairs [point, count] in `sample_counts` and
    `neighbor_counts`, and above n = 1,000 in no other form.
    """

    verdict: Literal["proved", "refuted", "undecided"]
    target: str
    claim: str
    scope: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Those that were held fixed."""
    formula: str | None = None
    """For a measure alone: an expression that equals it on the whole scope."""
    recurrence: Recurrence | None = None
    """For the gap alone, of an online learner: that of n * gap. It is proved even where there is no formula."""
    counterexample: Counterexample | None = None
    reason: str | None = None
    trusts: tuple[str, ...] = ()
    checked: tuple[int, ...] = ()
    """The sizes at which the engine agreed with the claim, or with the formula."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    @property
    def exit_code(self) -> int:
        return {"proved": 0, "refuted": 1, "undecided": 3}[self.verdict]

    def json(self) -> dict[str, Any]:
        rule = self.recurrence
        return {
            "verdict": self.verdict,
            "target": self.target,
            "claim": self.claim,
            "scope": self.scope,
            "parameters": {name: encode_item(x) for name, x in self.parameters.items()},
            "formula": self.formula,
            "recurrence": rule
            and {
                "of": "n*gap",
                "start": rule.start,
                "terms": list(map(rational_text, rule.terms)),
                "coefficients": list(map(rational_text, rule.coefficients)),
            },
            "counterexample": self.counterexample and self.counterexample.json(),
            "reason": self.reason,
            "trusts": list(self.trusts),
            "checked": list(self.checked),
        }

    def _headline(self) -> str:
        stated = f"{self.claim} == {self.formula}" if self.formula else self.claim
        if self.recurrence and not self.formula:
            stated = f"n*gap obeys a linear recurrence of order {len(self.recurrence.coefficients)}"
        return f"{self.verdict.capitalize()}: {stated}"

    def _rows(self) -> Iterator[tuple[str, str]]:
        if self.reason:
            yield "Reason", self.reason
        if self.counterexample:
            yield from self.counterexample.rows()
        if (rule := self.recurrence) and not self.formula:
            terms = (f"{c}*a(n - {k})" for k, c in enumerate(rule.coefficients, 1) if c)
            first = ", ".join(f"a({n}) = {x}" for n, x in enumerate(rule.terms, rule.start))
            short = f"a(n) = {' + '.join(terms).replace('+ -', '- ') or 0} for a(n) = n*gap, after {first}"
            yield "Rule", short if len(rule.terms) <= _HIGHEST_SHOWN else "--json has its coefficients and first terms"
        yield "Scope", self.scope
        yield "Problem", self.target + f", with {named_text(self.parameters)}" * bool(self.parameters)
        if self.verdict != "refuted":
            sizes = f"the engine agrees at n = {sizes_text(self.checked)}"
            yield from [("Checked", sizes if self.checked else "at no size")] * bool(self.checked or self)
        if self.trusts:
            yield "Trusts", "; ".join(self.trusts)

    def __str__(self) -> str:
        def wrapped(label: str, text: str) -> Iterator[str]:
            for i, line in enumerate(printable(text).splitlines()):
                for j, part in enumerate(wrap(line, _WIDTH - 12, "")):
                    yield f"  {label * (i == j == 0):<10}{part}"

        headline = wrap(printable(self._headline()), _WIDTH, "    ")
        return "\n".join([*headline, "", *(line for row in self._rows() for line in wrapped(*row))])

    def __repr__(self) -> str:
        return f"<{self._headline()}, for {self.scope}>"

    def _repr_html_(self) -> str:
        return notebook_table(self._headline(), ("", ""), list(self._rows()))
