"""A claim as it is declared, and what checking it finds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from exactstab.analysis.assumptions import APPROXIMATE_NOTE, FLOAT_WARNING
from exactstab.analysis.verdicts import Verdict
from exactstab.display.html import notebook_table
from exactstab.display.text import PROSE, named_text, value_text
from exactstab.exact.values import Value
from exactstab.inputs.loader import Target
from exactstab.ledgers.comparisons import Observation
from exactstab.ledgers.scopes import Axes, Call
from exactstab.model.neighbors import REPLACE, Neighbors
from exactstab.prover.results import Proof

Test = str | Call
"""An expression, or a function of the case."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    id: str
    source: str
    statement: str
    expected: Verdict
    problem: Target | None
    over: Axes
    wide: Axes
    neighbors: Neighbors | None = None
    check: Test | None = None
    given: Test | None = None
    show: Mapping[str, Test] = field(default_factory=dict)
    """For a claim that cannot be checked: the values to tabulate, by their labels."""
    reason: str | None = None
    prove: tuple[str, ...] | None = None
    """The conditions of a proof for every n, as `--for` takes them, if one is asked for."""


@dataclass(frozen=True, kw_only=True)
class CaseCounts:
    """Cases by their outcome. The last four add up to `inside`."""

    inside: int
    outside: int
    """Those that fail the premises. They have no part in the verdict."""
    holds: int
    refuted: int
    undefined: int
    undecided: int


@dataclass(frozen=True)
class Shown:
    """The values at one case of a claim that cannot be checked. None stands for one that has no value."""

    case: Mapping[str, Any]
    values: Mapping[str, Value | None]


@dataclass(frozen=True, kw_only=True)
class ClaimResult:
    """The verdict on one claim of a ledger, with its scope and its evidence."""

    ledger: str
    id: str
    source: str
    statement: str
    verdict: Verdict
    expected: Verdict
    check: str | None
    premises: str | None
    """Each as an expression, or the first line of its function's docstring."""
    problem: str | None
    scope: Mapping[str, tuple[Any, ...]]
    """The values that each axis takes in the cases inside the premises."""
    full_grid: bool
    """Whether every combination of those values is such a case."""
    counts: CaseCounts
    evidence: Observation | None
    """The tightest case of a claim that holds. Otherwise the first case that has the claim's verdict.

    The tightest has the least slack, and among ties the largest bound in size. A chain or an `and` is split into its
    comparisons, where an `==` counts only if there is no inequality. `or`, `not` and `!=` have no slack.
    """
    equality: bool | None
    """Whether a value equals its bound in any case. None if no numbers were compared, or if that is undecided."""
    reason: str | None
    table: tuple[Shown, ...]
    floats: bool
    assumptions: tuple[str, ...] = ()
    """Rules that exactstab added to the learner, and the notes on rounding and on hypotheses."""
    neighbors: tuple[str, ...] = ()
    """The names of the relations that its cases were measured under."""
    proofs: tuple[Proof, ...] = ()
    """If a proof was asked for: one for each setting of the axes that it does not free, up to the first that fails."""
    proved_for: str = ""
    """The sizes that those are about: "all n", or the conditions on n."""

    @property
    def proved(self) -> bool:
        """Whether it holds for every n in the scope of its `proofs`, and not just on its cases."""
        return bool(self.proofs) and all(self.proofs)

    @property
    def proof_text(self) -> str:
        if not self.proofs:
            return ""
        last = self.proofs[-1]
        if self.proved:
            return "proved for all " + "; and for all ".join(dict.fromkeys(proof.scope for proof in self.proofs))
        return f"not proved for all n. {last.reason}" if last.reason else ""

    @property
    def neighbors_text(self) -> str:
        """Empty under the default relation alone."""
        return f"neighbours: {', '.join(self.neighbors)}" * any(name != REPLACE.name for name in self.neighbors)

    @property
    def approximate(self) -> bool:
        return APPROXIMATE_NOTE in self.assumptions

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected


def verdict_text(claim: ClaimResult) -> str:
    if not claim.as_expected:
        return f"{claim.verdict} (EXPECTED {claim.expected})"
    if claim.proved:
        return f"{claim.verdict}, proved for {claim.proved_for}"
    return f"{claim.verdict}{' (as expected)' * (claim.verdict in (Verdict.REFUTED, Verdict.UNDEFINED))}"


def caveats(claims: Iterable[ClaimResult]) -> list[str]:
    """Each rule that changes what a verdict means stands once, after the claims that it bears on."""
    rules: dict[str, list[str]] = {}
    for claim in claims:
        for rule in (*claim.assumptions, *[FLOAT_WARNING] * (claim.floats and not claim.approximate)):
            rules.setdefault(rule, []).append(claim.id)
    return [f"{', '.join(ids)}: {rule}" for rule, ids in rules.items()]


def _notebook_row(claim: ClaimResult) -> tuple[str, ...]:
    found, evidence, style = claim.reason or "", claim.evidence, PROSE._replace(approximate=claim.approximate)
    if evidence is not None and evidence.value is not None and evidence.bound is not None:
        case = named_text({**evidence.case, **evidence.detail})
        sides = f"{value_text(evidence.value, style)} {evidence.relation} {value_text(evidence.bound, style)}"
        found = f"{sides}{'' if evidence.holds else ' is false'}{f' at {case}' if case else ''}. {found}".strip()
    cases = "; ".join(filter(None, [f"{claim.counts.inside:,}", claim.neighbors_text, claim.proof_text]))
    return claim.id, verdict_text(claim), f"{claim.source}: {claim.statement}", cases, found


@dataclass(frozen=True)
class CheckResult:
    """What `check` found. `result["id"]` is the row of one claim. Its table shows a long value as a decimal, with ~ if
    that is rounded. JSON and CSV have it in full.

    `check --json` has `ledgers`, `wide`, `assumptions`, `exit_code` and `claims`. In a claim, a key that does not
    apply is null.

    - `ledger`, `id`, `source`, `statement`, `check`, `premises`, `expected`, `verdict`, `reason`, `proved`, `proofs`,
      `equality`, `floats` and `table` are as in a `ClaimResult`.
    - `scope` is text, `axes` has the values inside the premises, and `cases` has the counts.
    - The evidence is `tightest` for a claim that holds, and `witness` for any other. Each has `case`, `detail` and the
      witnesses of its `measures`. `value`, `relation`, `bound` and `slack` give that case's comparison.
    - `proofs` is absent unless one was asked for, `neighbors` if all are replace, and `approximate` unless it is true.
    """

    titles: Mapping[str, str]
    """The title of each ledger, by its name."""
    claims: tuple[ClaimResult, ...] = field(repr=False)
    wide: bool

    @property
    def exit_code(self) -> int:
        """1 if a decided verdict is not the expected one, else 3 if one is undecided, else 0."""
        surprises = {claim.verdict for claim in self.claims if not claim.as_expected}
        return 1 if surprises - {Verdict.UNDECIDED} else 3 if surprises else 0

    def __getitem__(self, id: str) -> ClaimResult:
        found = [claim for claim in self.claims if id in (claim.id, f"{claim.ledger}/{claim.id}")]
        if len(found) != 1:
            raise KeyError(f"{len(found)} claims have the id {id!r}. Give an id, or ledger/id.")
        return found[0]

    def _repr_html_(self) -> str:
        header = "claim", "verdict", "statement", "cases", "tightest or first failing case"
        note = '"holds" means on the cases that were checked alone, unless it says "proved". They are in `scope`.'
        rows = list(map(_notebook_row, self.claims))
        return notebook_table("; ".join(self.titles.values()), header, rows, [note, *caveats(self.claims)])
