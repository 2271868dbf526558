"""`Ledger`, which a user fills with claims, and `check`, which runs it."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

from exactstab.analysis.verdicts import Verdict
from exactstab.errors import InputError
from exactstab.exact.floats import Floats, floats_as
from exactstab.inputs.loader import Define, Target, catalog_files, locate, read_measures, run_file
from exactstab.ledgers.cases import Checking
from exactstab.ledgers.claims import CheckResult, Claim, Test
from exactstab.ledgers.judging import admit, blame, judge
from exactstab.ledgers.proofs import read_prove, with_proofs
from exactstab.ledgers.scopes import Call, read_axes
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.messages import brief, did_you_mean
from exactstab.model.neighbors import Neighbors, checked_neighbors
from exactstab.progress import Progress, silent

Function = TypeVar("Function", bound=Callable[..., Any])


class Ledger:
    """The claims of one paper. `define` brings its own measures, as for `analyze`, with paths from the ledger's file.

    >>> ledger = Ledger("My draft")
    >>> _ = ledger.claim("gap", "Lemma 1", "The gap is 1/(2n).", "gap == 1/(2*n)",
    ...                  problem="count_classifier", over={"n": range(1, 9)})
    >>> print(check(ledger)["gap"].verdict)
    holds
    """

    def __init__(self, title: str, *, define: Define = None) -> None:
        if not isinstance(title, str):
            raise InputError(f"The title of a ledger is {brief(title)}. Give text.")
        folder = os.path.dirname(sys._getframe(1).f_globals.get("__file__", ""))
        self.title, self._defined = title, read_measures(define, folder)
        self._claims: dict[str, Claim] = {}

    def claim(
        self,
        id: str,
        source: str,
        statement: str,
        check: str | Callable[..., Any] | None = None,
        *,
        problem: Target | None = None,
        over: Mapping[str, Any] | None = None,
        wide: Mapping[str, Any] | None = None,
        neighbors: Neighbors | None = None,
        given: str | Callable[..., Any] | None = None,
        expected: Literal["holds", "refuted", "undefined"] = "holds",
        prove: bool | str | Sequence[str] = False,
    ) -> Callable[[Function], Function]:
        """Claim that `check` is true in every case of `over` that meets the premises `given`.

        `check` and `given` are expressions, or functions of the axes and of `analysis`. Without `check`, this
        decorates the function. `wide` replaces axes of `over` in a wide run. `neighbors` replaces the problem's
        relation. `prove` also asks for a proof for every n: True, or conditions as `for_all` of `es.prove` takes them.

        `problem` is what `load` takes, and a path in it starts at the working directory. `expected` is "holds",
        "refuted" or "undefined". A function gives the last verdict by raising `Undefined`; any other exception is an
        error. An axis is an iterable, one number or text, a mapping from labels to values, or a function of earlier
        axes. Each value of `distribution` is a whole one, as in [["1/3", "2/3"]]. An axis `neighbors` is not special.
        A function that checks returns a `Comparison`, a truth value or a list of these, or yields each.

        A check that yields nothing puts its case outside the premises. Under approximate floats, a bare truth value is
        undecided, and of a `Comparison` only the two numbers are seen. An axis that `prove` does not free gets one
        proof for each value. An undecided proof shows as "not proved": it does not change the exit code, and pytest
        only warns.
        """
        with blame(id):
            if expected not in ("holds", "refuted", "undefined"):
                raise InputError(
                    f'`expected` is {brief(expected)}. Give "holds", "refuted" or "undefined". '
                    "For a claim that cannot be checked, call ledger.not_checkable(...)."
                )
            claim = self._new(id, source, statement, Verdict(expected), problem, over, wide, neighbors)
            claim = replace(claim, check=None if check is None else _test(claim, check, "check"))
            claim = replace(claim, given=None if given is None else _test(claim, given, "premise"))
            self._claims[id] = replace(claim, prove=read_prove(claim, prove))

        def decorate(function: Function) -> Function:
            with blame(id):
                if self._claims[id].check is not None:
                    raise InputError("It has two checks. Give an expression or decorate a function, not both.")
                self._claims[id] = replace(self._claims[id], check=_test(claim, function, "check"))
            return function

        return decorate

    def not_checkable(
        self,
        id: str,
        source: str,
        statement: str,
        *,
        reason: str,
        show: Mapping[str, str | Callable[..., Any]] | None = None,
        problem: Target | None = None,
        over: Mapping[str, Any] | None = None,
        wide: Mapping[str, Any] | None = None,
        neighbors: Neighbors | None = None,
    ) -> None:
        """Record a claim that no finite case can refute, such as a rate.

        `show` labels the values to tabulate: expressions, or functions of the axes and of `analysis`.
        """
        with blame(id):
            if not isinstance(show, Mapping | None) or not all(isinstance(label, str) for label in show or ()):
                raise InputError(f'`show` is {brief(show)}. Give labelled expressions, as in {{"rate": "1/sqrt(n)"}}.')
            claim = self._new(id, source, statement, Verdict.NOT_CHECKABLE, problem, over, wide, neighbors)
            shown = {label: _test(claim, value, f"column {label}") for label, value in (show or {}).items()}
            self._claims[id] = replace(claim, reason=str(reason), show=shown)

    def as_test(self, *, wide: bool = False, enclose: bool = False) -> Callable[[str], None]:
        """A pytest test for each claim. After the last claim, write: test_claim = ledger.as_test()"""
        ids = list(self._claims)

        def test_claim(claim: str) -> None:
            __tracebackhide__ = True
            if not ids or ids != list(self._claims):
                raise InputError("as_test() was called before some of the claims. Move it below the last one.")
            found = check(self, only=claim, wide=wide, enclose=enclose)[claim]
            if not found.as_expected:
                why = " ".join(str(part) for part in (found.reason, found.evidence) if part)
                raise AssertionError(f"{claim}: {found.verdict}, expected {found.expected}. {why}".rstrip())
            if found.proofs and found.proofs[-1].reason:
                warnings.warn(f"{claim}: {found.proof_text}", stacklevel=1)

        if pytest := sys.modules.get("pytest"):  # The same file must run where pytest is not installed.
            pytest.mark.parametrize("claim", ids or [""])(test_claim)
        return test_claim

    def _new(
        self,
        id: str,
        source: str,
        statement: str,
        expected: Verdict,
        problem: Target | None,
        over: Mapping[str, Any] | None,
        wide: Mapping[str, Any] | None,
        neighbors: Neighbors | None,
    ) -> Claim:
        for name, text in (("id", id), ("source", source), ("statement", statement)):
            if not isinstance(text, str) or not text.strip():
                raise InputError(
                    f"The {name} is {brief(text)}. A claim starts with three texts: id, source, statement."
                )
        if id in self._claims:
            raise InputError("The ledger already has a claim with this id. Give each its own.")
        axes = read_axes({} if over is None else over)
        if problem is not None and "problem" in axes:
            raise InputError("`problem` is both an argument and an axis. Give one of them.")
        if (problem is not None or "problem" in axes) and "n" not in axes:
            raise InputError('A claim about a problem needs sample sizes. Add them, as in over={"n": range(1, 9)}.')
        if neighbors is not None and problem is None and "problem" not in axes:
            raise InputError("`neighbors` is the relation of a problem. Give `problem` too, or leave it out.")
        widened = read_axes({} if wide is None else wide, axes)
        return Claim(
            id=id,
            source=source,
            statement=statement,
            expected=expected,
            problem=problem,
            over=axes,
            wide=widened,
            neighbors=None if neighbors is None else checked_neighbors(neighbors),
        )

    def __repr__(self) -> str:
        return f"<Ledger: {self.title}, {len(self._claims)} claims>"


def _test(claim: Claim, test: Any, role: str) -> Test:
    if isinstance(test, str):
        return test
    if not callable(test):
        raise InputError(f'The {role} is {brief(test)}. Give an expression such as "beta <= 1/n", or a function.')
    analyzed = claim.problem is not None or "problem" in claim.over
    return Call(test, [*claim.over, *(["analysis"] if analyzed else [])], f"The {role}")


def _open(target: Ledger | str | os.PathLike[str]) -> tuple[str, Ledger]:
    if isinstance(target, Ledger):
        return target.title, target
    if not isinstance(target, str | os.PathLike):
        raise InputError(f"Cannot check {brief(target)}. Give an es.Ledger, a file.py or the name of a paper.")
    name, papers = os.fspath(target), catalog_files("papers")
    if name not in papers and not (os.path.isfile(name) and name.lower().endswith(".py")):
        hint = f"{did_you_mean(name, list(papers))} Give a file.py, or one of: {', '.join(papers)}."
        raise InputError(f"There is no paper or Python file named {name}. {hint.lstrip()}")
    ledger = getattr(run_file(locate(name, "papers")), "ledger", None)
    if not isinstance(ledger, Ledger):
        raise InputError(f'{name} does not define `ledger`. Start it with: ledger = es.Ledger("Its title")')
    return name, ledger


def check(
    *ledgers: Ledger | str | os.PathLike[str],
    only: str | Collection[str] | None = None,
    wide: bool = False,
    cross_check: bool = False,
    enclose: bool = False,
    floats: Floats | None = None,
    define: Define = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> CheckResult:
    """Check ledgers claim by claim: objects, files or names of papers, and by default every paper in the catalog.

    `only` picks claims by id. `wide` uses each claim's wider scope. `floats`, `cross_check` and `enclose` are as for
    `analyze`. `define` adds measures of your own, which replace any that a ledger brings under their names.
    """
    with floats_as(floats):
        run = Checking(limits, wide, cross_check, defined=read_measures(define), enclose=enclose)
        return _check(ledgers, only, run, progress)


def _check(
    ledgers: Sequence[Ledger | str | os.PathLike[str]],
    only: str | Collection[str] | None,
    run: Checking,
    progress: Progress,
) -> CheckResult:
    opened: dict[str, Ledger] = {}
    for name, ledger in map(_open, ledgers or catalog_files("papers")):
        if not ledger._claims:
            raise InputError(f"The ledger {name} has no claims. Add one with ledger.claim(...).")
        if opened.setdefault(name, ledger) is not ledger:
            raise InputError(f"Two ledgers are named {name}. Give each once, with its own title.")
    claims = [(name, claim) for name, ledger in opened.items() for claim in ledger._claims.values()]
    if only is not None:
        claims = _picked(claims, [only] if isinstance(only, str) else only)
    runs = {name: replace(run, defined={**ledger._defined, **run.defined}) for name, ledger in opened.items()}
    scopes = [admit(claim, runs[name]) for name, claim in claims]
    results = []
    for name, claim in claims:
        cases = scopes.pop(0)
        results.append(with_proofs(judge(name, claim, cases, runs[name], progress), claim, cases, runs[name]))
    return CheckResult({name: opened[name].title for name, _ in claims}, tuple(results), run.wide)


def _picked(claims: Sequence[tuple[str, Claim]], wanted: Collection[str]) -> list[tuple[str, Claim]]:
    ids = [claim.id for _, claim in claims]
    if not wanted:
        raise InputError("`only` is empty, so nothing would be checked. Give ids, or leave it out.")
    for id in wanted:
        if id not in ids:
            hint = did_you_mean(str(id), ids, f"The ids are: {', '.join(ids)}.")
            raise InputError(f"No claim has the id {id}. {hint}")
    return [(name, claim) for name, claim in claims if claim.id in wanted]
