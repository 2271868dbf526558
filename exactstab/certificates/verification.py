"""`verify`: does what a certificate states follow from its evidence, and is that evidence this learner's?"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import add
from typing import Any, Literal

from exactstab.checker.extended.adjacency import Adjacency
from exactstab.checker.extended.arithmetic import RealArithmetic
from exactstab.checker.extended.statements import AllStatements
from exactstab.checker.kernel.arithmetic import Doubt, Invalid, Valueless, require
from exactstab.checker.kernel.document import Document, plain, read_json, text_of
from exactstab.checker.kernel.evidence import Evidence
from exactstab.checker.kernel.worst import Program
from exactstab.checker.replay.neighbors import replay_neighbors
from exactstab.checker.replay.online import replay_online
from exactstab.checker.replay.originals import originals_of
from exactstab.checker.replay.seeds import replay_seeds
from exactstab.checker.replay.tables import ReplayPlan, replay_cells, replay_tables
from exactstab.checker.replay.worst import replay_worst
from exactstab.codec import decode_setting, encode_item
from exactstab.errors import CallbackError, InputError, TooLarge, Undecided
from exactstab.exact.floats import SWITCH, Floats, floats_as
from exactstab.files import PathLike
from exactstab.inputs.loader import Define, Family, Target, read_measures
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.messages import shorten
from exactstab.model.neighbors import Neighbors
from exactstab.model.own_measures import OwnMeasure
from exactstab.model.problem import Problem
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress, silent
from exactstab.running.kept import KeptState
from exactstab.running.reach import Reach

_REPLAYS: dict[str, Callable[[Any, Problem, ReplayPlan], tuple[int, int]]] = {
    "ordered": replay_tables,
    "counts": replay_tables,
    "online": replay_online,
    "partitioned": replay_cells,
}
_APPROXIMATE = (
    " Floats are approximate (--floats approx): the values are those of a floating-point program, and no comparison "
    "has sides that agree to 1e-9."
)
_REPEAT_BINARY = (
    'If the certificate was made with --floats binary, or floats="binary" in Python, give that to verify too.'
)
_NOT_APPROXIMATE = (
    'The target has floats="approx" and the certificate does not, so rounding may have decided its claims. '
    "Give the --floats that it was made with, binary or exact, or none if it was made with none."
)
_KEEPS_STATE = (
    "The target keeps state between calls, and a replay makes them in another order. If it numbers hypotheses as it "
    "meets them, that is the cause: return the hypothesis itself, and certify again."
)
_MALFORMED = (ValueError, TypeError, AttributeError, ArithmeticError, SyntaxError, RecursionError, MemoryError)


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
    approximate: bool = False
    """Whether the values are those of a floating-point program, under floats="approx"."""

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
    floats: Floats | None = None,
    neighbors: Neighbors | None = None,
    define: Define = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: PathLike | None = None,
) -> Verification:
    """Check a certificate, given as a path or as what `certify` returned.

    Alone, its distribution and laws must sum to 1, and its values, witnesses and claims are recomputed from its table.
    With a problem, the learner and the loss are also run again on every entry, or on `sample` of them, which makes the
    result "partial". A file that cannot be read raises `InputError`. `jobs`, `scheduler` and `checkpoint` apply to a
    whole replay, as they do to `analyze`.
    The target of an approximate certificate is built with floats="approx". Give floats="binary" again yourself.
    With `neighbors`, the certificate must be for that relation. A certificate names no code, so one with measures of
    your own is "partial" unless `define` gives them.

    A replay needs the certificate's form, domain, distribution and parameters. A measure stated as undefined must be
    so for the target, and any float that the target meets must be declared. Reals that are too close to tell apart, or
    hypotheses that print alike and cannot be matched, make the result "partial". The target must have the certificate's
    relation, or the one that --neighbors replaced in `certify`.

    The checker works by the definitions. For `cmi` it takes (2m^2)^n steps on an ordered table, and C(n + m^2 - 1, n)
    on counts. Under shift:d it compares every distinct pair of laws. Of the branches of a draw, a replay merges only
    the same point of the domain, and equal numbers, texts or tuples of these. It runs every step of an online learner
    on every state, whatever `sample` is.

    An irrational witness passes if a quick proof cannot tell its value from the stated one. The checker is slower than
    the engine, so it can reach a limit that `certify` did not.
    """
    plan = ReplayPlan(sample, limits, progress, Execution(jobs, scheduler, checkpoint))
    if neighbors is not None and problem is None:
        raise InputError("--neighbors changes a target. Give the target too; the certificate states its own relation.")
    if sample is not None and (problem is None or sample < 1):
        raise InputError("A sampled replay needs a target to replay, and a sample of 1 or more entries.")
    document = read_certificate(certificate, limits)
    floats = "approx" if "approximate" in document.features else floats
    family = None if problem is None else Family(problem, floats, neighbors)
    with floats_as(floats):
        defined = read_measures(define)
    try:
        if document.data.get("kind") == "worst":
            return _verify_worst(document, family, plan)
        return _verify_values(document, family, defined, plan)
    except Invalid as error:
        return Verification("invalid", plain(str(error)))
    except Doubt as error:
        why = " ".join([error.args[0], *map(limits.how_to_raise, error.args[1:])])
        return Verification("partial", f"The check was cut short. {plain(why)}")
    except (TooLarge, Undecided) as error:
        return Verification("partial", f"The check was cut short. {plain(str(error))}")


def read_certificate(certificate: PathLike | Mapping[str, Any], limits: Limits) -> Document:
    with _reading():
        data = read_json(certificate) if isinstance(certificate, str | os.PathLike) else certificate
        return Document(dict(data) if isinstance(data, Mapping) else data, RealArithmetic(limits))


@contextmanager
def _reading() -> Iterator[None]:
    """The kernel reads a file by using it, so a malformed one raises Python's own errors."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Give the file that `exactstab certify` wrote."
        ) from None
    except (*_MALFORMED, LookupError, Valueless) as error:
        why = f"it lacks, or this release does not know, {error}" if isinstance(error, KeyError) else str(error)
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            why = f"it is cut short, or is not JSON ({error})"
        why = plain(shorten(why.rstrip("."), 300))
        raise InputError(
            f"The certificate cannot be read: {why}. Write it again with the command that made it."
        ) from None


@contextmanager
def _reading_witnesses() -> Iterator[None]:
    """As `_reading`, but an error of the user's own code is no fault of the file."""
    refusal = None
    with _reading():
        try:
            yield
        except InputError as error:
            refusal = error
    if refusal:
        raise refusal


@contextmanager
def _running(problem: Problem) -> Iterator[None]:
    kept = KeptState(Reach(problem))
    try:
        yield
    except CallbackError as error:
        why = str(error)
        if SWITCH in why:  # That advice is for making a certificate. No flag makes this one approximate.
            why = f"{why.partition('. Write ')[0]}. {_REPEAT_BINARY}"
        raise Invalid(f"The target fails on an entry that the certificate lists: {why}") from error
    except Invalid as error:
        if kept.changed():
            raise Invalid(f"{error} {_KEEPS_STATE}") from error
        raise


def _verify_values(
    document: Document, family: Family | None, defined: Mapping[str, OwnMeasure], plan: ReplayPlan
) -> Verification:
    with _reading():
        statements = AllStatements(document, plan.progress)
        statements.check()
        scope, settings = _scope(document), _settings(document)
    summary, done, everything = "The values, witnesses and claims follow from the certificate's own table.", 0, 0
    if family is None:
        summary += " No learner was run: give the target too, to check that the table is that learner's."
    else:
        problem = _rebuild(family, statements.e, settings)
        require(statements.approximate or problem.floats != "approx", _NOT_APPROXIMATE)
        with _running(problem), floats_as(problem.floats):
            replay_neighbors(statements.adjacency, problem, overridden=family.neighbors is not None)
            done, everything = _REPLAYS[document.data["form"]](statements.e, problem, plan)
            done, everything = map(add, (done, everything), replay_seeds(statements.seeds, problem, plan))
        entries = (
            f"only {done:,} of its {everything:,} entries" if done < everything else f"all {done:,} of its entries"
        )
        summary += " ".join([f" The learner and the loss were replayed on {entries}.", *problem.assumptions])
        defined = {**problem.defined, **defined}
        if done == everything and statements.own.names:
            statements.own.originals = originals_of(statements.e, problem, plan.limits)
    with _reading_witnesses():
        statements.check_own(defined)
    if statements.unchecked:
        summary = f"Not checked: {'; '.join(statements.unchecked)}. {summary.replace('The', 'The other', 1)}"
    status: Literal["valid", "partial"] = "partial" if done < everything or statements.unchecked else "valid"
    return Verification(
        status,
        plain(
            summary + _own(statements) + _APPROXIMATE * statements.approximate + scope + _relation(statements.adjacency)
        ),
        done,
        {text: value for text, value in statements.values.items() if text not in statements.unchecked},
        tuple(claim for claim in statements.claims if claim not in statements.unchecked),
        statements.e.n,
        statements.approximate,
    )


def _verify_worst(document: Document, family: Family | None, plan: ReplayPlan) -> Verification:
    with _reading():
        program = Program(document)
        summary, done, everything = program.check(), 0, 0
    if family is None:
        summary += " No target was run: give one too, to check that it is the listed learner."
    else:
        problem = family.build(program.n)
        require(
            problem.neighbors == "replace", "The certificate is for the neighbours replace, and the target has others."
        )
        with _running(problem):
            done, everything = replay_worst(program, problem, plan)
        summary += f" The target is that learner on {f'only {done:,} of' if done < everything else 'all'}"
        summary += f" its {everything:,} datasets."
        if list(problem.distribution) != program.p:
            summary += " The target's own distribution is another: the values hold for the certificate's."
    values = {key: document.data[key] for key in (("optimum",) if program.certified else ("lower", "upper"))}
    whole = program.certified and done == everything
    return Verification("valid" if whole else "partial", summary, done, values, (), program.n)


def _scope(document: Document) -> str:
    """Every parameter and distribution that the verdict rests on. Those that change the target come first."""
    data, said = document.data, {}
    for name, item in data["parameters"].items():
        number = document.item(item) if isinstance(item, dict) else None
        said[name] = f"{name} = {shorten(text_of(item), 200) if number is None else document.a.show(number)}"
    changes = [said.pop(name) for name in dict.fromkeys(data["overrides"]["parameters"])]
    others = list(said.values())
    if data["overrides"]["distribution"]:
        changes.append(f"its own distribution, {text_of(data['distribution'])}")
    elif "cells" in data:
        others += [f"cells with copies = {c['copies']}, weight = {c['weight']} and {_law(c)}" for c in data["cells"]]
    else:
        others.append(_law(data))
    sets = f" The certificate sets {' and '.join(changes)}." if changes else ""
    return sets + (f" It holds for {'; '.join(others)}." if others else "")


def _own(statements: AllStatements) -> str:
    """Why some statements were not checked, and what the own measures in the others were taken to be."""
    used = [name for name in statements.own.names if name not in statements.unchecked]
    said = [f"{name} is taken as you defined it: {statements.own.definitions[name].convention}." for name in used]
    return "".join(f" {sentence}" for sentence in [*dict.fromkeys(statements.unchecked.values()), *said])


def _relation(adjacency: Adjacency) -> str:
    if adjacency.name == "replace" and not adjacency.replaced:
        return ""
    name = f"the {len(adjacency.listed):,} pairs of a function" if adjacency.listed else adjacency.name
    return f" The neighbours are {name}{f', in place of {adjacency.replaced}' if adjacency.replaced else ''}."


def _law(holder: Any) -> str:
    p = holder["distribution"]
    return f"the uniform distribution on {len(p):,} points" if len(set(p)) == 1 < len(p) else f"P = {text_of(p)}"


def _settings(document: Document) -> dict[str, Any]:
    settings = {}
    for name in document.data["overrides"]["parameters"]:
        try:
            settings[name] = decode_setting(document.data["parameters"][name])
        except ValueError:  # It was set from Python, so the target must be the problem as it was built.
            settings[name] = document.data["parameters"][name]
    return settings


def _rebuild(family: Family, e: Evidence, settings: dict[str, Any]) -> Problem:
    """The target, with the settings that the certificate was made with."""
    data, problem = e.document.data, family.definition
    if not isinstance(problem, Problem):
        fine = settings.keys() <= family.defaults.keys() <= data["parameters"].keys()
        require(fine, "The target has other parameters than the certificate.")
        problem = family.build(e.n, settings)
    spellings = (
        {name: encode_item(x, rough=rough) for name, x in problem.parameters.items()} for rough in (False, True)
    )
    require(
        text_of(data["parameters"]) in map(text_of, spellings), "The target's parameters are not the certificate's."
    )
    if data["overrides"]["distribution"] and problem.m == e.m:
        problem = problem.with_distribution(e.p)
    if (form := problem.learner.form) != data["form"]:
        raise Invalid(f"The target's learner has the form {form}, and the certificate {data['form']}.")
    built: Problem = problem
    return built
