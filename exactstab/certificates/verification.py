"""`verify`: does what a certificate states follow from its evidence, and is that evidence this learner's?"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any, Literal

from exactstab.checker.document import Document, Invalid, read_json, text_of, unreadable
from exactstab.checker.evidence import Evidence
from exactstab.checker.online import OnlineTable
from exactstab.checker.partitioned import PartitionedTable
from exactstab.checker.statements import CHECKED_NAMES, check_witness, needs_witness, states
from exactstab.checker.tables import CountsTable, OrderedTable
from exactstab.checker.worst import check_worst, is_worst
from exactstab.codec import encode_item, encode_value
from exactstab.errors import InputError, NoValue, TooLarge, Undecided, Undefined
from exactstab.exact.reals import Real, formula
from exactstab.expressions import Scope, evaluate, measures_in, read_expression
from exactstab.files import PathLike
from exactstab.inputs.loader import Family, Target
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.measures.registry import DEFAULT_MEASURES
from exactstab.messages import brief, shorten
from exactstab.model.problem import Problem
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress, silent

_FORMS: dict[str, Callable[[Document], Evidence]] = {
    "ordered": OrderedTable,
    "counts": CountsTable,
    "online": OnlineTable,
    "partitioned": PartitionedTable,
}


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true just if the status is "valid"."""

    status: Literal["valid", "invalid", "partial"]
    summary: str
    """What was checked, or what is wrong."""
    replayed: int = 0
    """The entries on which the learner was run again."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The values that were confirmed, as the certificate states them in JSON."""
    claims: tuple[str, ...] = ()
    """The claims that were confirmed."""
    n: int | None = None

    @property
    def valid(self) -> bool:
        return self.status == "valid"

    def __bool__(self) -> bool:
        return self.valid


def verify(
    certificate: PathLike | Mapping[str, Any],
    problem: Target | None = None,
    *,
    sample: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: PathLike | None = None,
) -> Verification:
    """Check a certificate, given as a path or as what `certify` returned.

    Alone, its values, witnesses and claims are recomputed from its table. With a problem, the learner and the loss are
    also run again on every entry, or on `sample` of them, which makes the result "partial". A file that cannot be read
    raises `InputError`. `jobs`, `scheduler` and `checkpoint` apply to a whole replay, as they do to `analyze`.
    """
    execution = Execution(jobs, scheduler, checkpoint)
    if sample is not None and (problem is None or sample < 1):
        raise InputError("A sampled replay needs a target to replay, and a sample of 1 or more entries.")
    data = read_json(certificate) if isinstance(certificate, str | os.PathLike) else certificate
    family = None if problem is None else Family(problem)
    try:
        if is_worst(data):
            return Verification(*check_worst(data, family, sample, limits, progress))
        document = Document(data, limits)
        if document.form not in _FORMS:
            raise unreadable(f"this release does not know the form {brief(document.form)}")
        evidence = _FORMS[document.form](document)
        _check_statements(document, evidence, progress)
        done = everything = 0
        if family is not None:
            done, everything = evidence.replay(_rebuild(family, evidence), sample, progress, execution)
    except Invalid as error:
        return Verification("invalid", str(error))
    except RecursionError:
        raise unreadable("it nests too deep") from None
    except (TooLarge, Undecided) as error:
        return Verification("partial", f"The check was cut short. {error}")
    summary = "The values, witnesses and claims follow from the certificate's own table. "
    if family is None:
        summary += "No learner was run: give the target too, to check that the table is that learner's."
    elif done < everything:
        summary += f"The learner and the loss were replayed on only {done:,} of its {everything:,} entries."
    else:
        summary += f"The learner and the loss were replayed on all {everything:,} of its entries."
    summary += _overrides(document)
    status: Literal["valid", "partial"] = "partial" if done < everything else "valid"
    return Verification(status, summary, done, document.values, tuple(document.claims), document.n)


def _overrides(document: Document) -> str:
    """The values are false of the target as it stands, so whatever the certificate changes must be said."""
    settings = ((name, document.parameters[name]) for name in document.set_by_user)
    changes = [f"{name} = {formula(x) if type(x) in (Fraction, Real) else brief(x)}" for name, x in settings]
    if document.distribution_replaced:
        changes.append(f"its own distribution, {shorten(text_of(document.data.get('distribution')))}")
    return f" The certificate sets {' and '.join(changes)}." if changes else ""


def _check_statements(document: Document, evidence: Evidence, progress: Progress) -> None:
    find, limits = cache(evidence.find), document.limits
    scope = Scope(lambda query: find(CHECKED_NAMES.checked(query)).value, document.parameters, limits)
    for name in (*DEFAULT_MEASURES, *document.witnesses):
        if name not in document.values:
            raise Invalid(f"The value of {name} is missing.")
    for done, (text, stated) in enumerate(document.values.items()):
        progress("Checking the values", done, len(document.values))
        expression = read_expression(
            CHECKED_NAMES, text, () if text in DEFAULT_MEASURES else document.parameters, limits
        )
        try:
            value = evaluate(expression, scope)
        except NoValue as error:
            if stated is None:
                continue
            if isinstance(error, Undefined):
                raise Invalid(f"{text} is stated, and the evidence gives it no value. {error}") from None
            raise
        if not states(stated, value, limits):
            shown, found = (shorten(text_of(x)) for x in (stated, encode_value(value)))
            raise Invalid(f"{text} is stated as {shown}, and the table gives {found}.")
        measure = measures_in(expression, scope)[0] if expression.root.kind == "measure" else None
        if measure is not None and needs_witness(measure, evidence.m):
            check_witness(evidence, measure, value, document.witnesses.get(text))
        elif text in document.witnesses:
            raise Invalid(f"{text} is not a maximum, so it can have no witness.")
    for claim in document.claims:
        try:
            if (
                evaluate(read_expression(CHECKED_NAMES, claim, document.parameters, limits).as_claim(), scope)
                is not True
            ):
                raise Invalid(f"The claim {claim} is false on the table.")
        except Undefined as error:
            raise Invalid(f"The claim {claim} is undefined. {error}") from None


def _rebuild(family: Family, evidence: Evidence) -> Problem:
    """The target, with the settings that the certificate was made with."""
    document = evidence.document
    if isinstance(family.definition, Problem):
        problem = family.definition
    elif not set(document.set_by_user) <= family.defaults.keys() <= document.parameters.keys():
        raise Invalid("The target has other parameters than the certificate.")
    else:
        problem = family.build(document.n, {name: document.parameters[name] for name in document.set_by_user})
    if text_of({name: encode_item(x) for name, x in problem.parameters.items()}) != text_of(
        document.data["parameters"]
    ):
        raise Invalid("The target's parameters are not those of the certificate.")
    if document.distribution_replaced and document.form != "partitioned" and problem.m == evidence.m:
        problem = problem.with_distribution(evidence.p)
    if problem.learner.form != document.form:
        raise Invalid(f"The target's learner has the form {problem.learner.form}, and the certificate {document.form}.")
    return problem
