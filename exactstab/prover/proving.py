"""`prove`: a claim for every sample size, within a budget of time."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from exactstab.errors import InputError, NoValue, TooLarge
from exactstab.exact.floats import SWITCH
from exactstab.inputs.loader import Family, Target
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.messages import brief
from exactstab.model.problem import Weights
from exactstab.parallel.deadline import Announce, Stopped, within
from exactstab.prover.deciding import Prover
from exactstab.prover.question import Unproved
from exactstab.prover.results import Proof
from exactstab.prover.scope import ProofRequest, scope_text

DEFAULT_BUDGET = 120

_PURITY = "that the learner and the loss depend on their arguments alone"
_TRACER = "exactstab's tracer and its algebra"
_SOLVER = "the solver z3"
_OFFER_OF_FLOATS = re.compile(rf" (Or, |To )[^.]*{re.escape(SWITCH)}\.")
_OPENINGS = ("a", "an", "at", "in", "it", "no", "one", "the", "there", "this")

Opened = tuple[Family, Mapping[str, Any], Weights | None]
"""A target with its settings and its distribution."""


def prove(
    problem: Target,
    claim: str,
    *,
    for_all: str | Iterable[str] = (),
    parameters: Mapping[str, Any] | None = None,
    distribution: Weights | None = None,
    budget: float = DEFAULT_BUDGET,
    limits: Limits = DEFAULT_LIMITS,
) -> Proof:
    """Prove a claim for every n, or refute it. Given a measure alone, find its formula and prove that.

    `problem`, `parameters` and `distribution` are those of `load`. Each text of `for_all` is one `--for`: it narrows n,
    as "n >= 2" does, or frees a parameter, as "lam > 0" does, or is "p", which frees the distribution. After `budget`
    seconds the verdict is "undecided".

    Formulas are found among quotients of polynomials of low degree, also inside one log, exp or Phi. An online
    learner's gap may have only a recurrence, and then a bound needs some room at large n. For its other measures,
    random steps usually leave only the upper bound that one step gives. Against an upper bound, the learner is run on
    just two neighbours, given by their counts, so n may be huge. For any other claim the engine must reach that n.

    A parameter that `parameters` sets is never freed. A condition such as "p0 >= 1/2" frees the distribution, and its
    chances may be 0. For shuffled steps, start n at `steps`: the gap needs that, and beta may be too slow without it.
    The callbacks and a function `problem` are traced, so their source must be in a file or a notebook. To leave out a
    `problem` that takes no n, end the file with `problem = problem()`. `budget` includes loading the file, and `limits`
    bounds only the runs of the engine.

    >>> prove("count_classifier", "beta == 1/n").verdict
    'proved'
    >>> prove("count_classifier", "gap", for_all="p").formula
    '2*p0*p1/n'
    """
    weights = list(distribution) if isinstance(distribution, Iterator) else distribution
    name = os.fspath(problem) if isinstance(problem, str | os.PathLike) else getattr(problem, "__name__", "problem")
    settings = dict(parameters or {})
    return prove_opened(name, lambda: (Family(problem), settings, weights), claim, for_all, budget, limits)


def prove_opened(
    name: str, opened: Callable[[], Opened], claim: str, for_all: str | Iterable[str], budget: float, limits: Limits
) -> Proof:
    """The user's file can hang too, so even that is opened within the budget."""
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < budget < math.inf:
        raise InputError(f"The budget is {brief(budget)}. Give a positive number of seconds, such as 60.")
    texts = [for_all] if isinstance(for_all, str) or not isinstance(for_all, Iterable) else list(for_all)
    for text in (claim, *texts):
        if not isinstance(text, str):
            raise InputError(f"An expression is text, such as 'beta <= 1/n' or 'n >= 2', not {brief(text)}.")
    blank = Proof(verdict="undecided", target=name, claim=" ".join(claim.split()), scope=scope_text(None, texts))
    try:
        return within(float(budget), lambda announce: _proof(blank, ProofRequest(*opened(), texts), limits, announce))
    except Stopped as stopped:
        during = f" while {stopped.step}" * bool(stopped.step)
        late = f"The budget of {float(budget):g} s ran out{during}. Raise it with --budget, or budget= in Python."
        died = f"The process died{during}. The learner may crash the interpreter, or memory may be short."
        return replace(blank, reason=late if stopped.late else died)
    except InputError as error:
        if SWITCH not in str(error):
            raise
        raise InputError(_OFFER_OF_FLOATS.sub(" A proof needs exact numbers.", str(error))) from None


def _proof(proof: Proof, request: ProofRequest, limits: Limits, announce: Announce) -> Proof:
    claim = request.parse(proof.claim)
    if not claim.root.is_condition and (claim.root.kind not in ("measure", "variable") or claim.root.name == "n"):
        raise InputError(f"Cannot prove {brief(claim.text)}. Give a claim such as 'beta <= 1/n', or a measure alone.")
    try:
        prover = Prover(request, limits, announce)
    except Unproved as error:
        return replace(proof, reason=_sentence(error))
    proof = replace(proof, scope=scope_text(prover.question, request.for_all), parameters=prover.question.fixed)
    try:
        if not claim.root.is_condition:
            answer = prover.formula(claim.root.name)
            proof = replace(proof, formula=answer.formula, recurrence=answer.recurrence)
        elif found := prover.counterexample(claim):
            return replace(proof, verdict="refuted", counterexample=found, parameters={}, trusts=(_PURITY,))
    except (Unproved, NoValue, TooLarge) as error:
        return replace(proof, reason=_sentence(error), checked=tuple(prover.checked) * claim.root.is_condition)
    trusts = (_PURITY, _TRACER, *[_SOLVER] * prover.solver_used)
    return replace(proof, verdict="proved", trusts=trusts, checked=tuple(prover.checked))


def _sentence(error: BaseException) -> str:
    """A reason may begin with a name or a path, whose case must stay."""
    text = str(error).removesuffix(".") + "."
    return text[0].upper() + text[1:] if text.partition(" ")[0] in _OPENINGS else text
