"""Where values cross between the real program and the interpreter. What comes in is a copy, which cannot be changed.

No class of the user's comes in, not even a named tuple. Python and `rng` look up methods and attributes on what they
are given, so the real run could take turns that the user's source does not show.
"""

from __future__ import annotations

import abc
import inspect
import linecache
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from functools import partial
from types import FunctionType, GenericAlias, ModuleType, UnionType
from typing import Any

from exactstab.errors import ExactstabError, is_ours
from exactstab.exact import reals
from exactstab.exact.reals import Real
from exactstab.inputs.loader import Family, catalog_files, load
from exactstab.model import combinators
from exactstab.model.continuous import Laplace, Normal
from exactstab.model.declared import WithGenerator, as_declared
from exactstab.model.iterate import Iterate, iterate
from exactstab.model.law import Law, bernoulli, parts_of
from exactstab.model.learners import OnCounts, on_counts
from exactstab.model.noise.largest import argmax
from exactstab.model.online import Online, online
from exactstab.model.partitioned import Cell, Partitioned, partitioned
from exactstab.model.problem import Problem
from exactstab.model.samplers import OnDraws, on_draws
from exactstab.prover.question import Unproved
from exactstab.prover.tracing import laws, problems, real_functions, samplers
from exactstab.prover.tracing.containers import ATOMS, Bag, Lookup
from exactstab.prover.tracing.interpreter import NUMPY_DRAWS, Closure, Frame
from exactstab.prover.tracing.library import PYTHON, attribute_of, one_answer, types_of
from exactstab.prover.tracing.numbers import SCOPE_ADVICE, WHOLE, KnownFloat, require
from exactstab.prover.tracing.paths import callback, route
from exactstab.prover.tracing.sources import definition_of
from exactstab.prover.tracing.stand_ins import PLAIN_ADVICE, Alternatives, Singleton

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sklearn", "pandas"}


class Unfollowed(Unproved):
    """Its text says where."""


class _Surroundings:
    """The closure and the globals of a real function."""

    def __init__(self, function: FunctionType) -> None:
        self._function: Any = function  # Not every version of the stubs has __builtins__.
        self._cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))

    def _real(self, name: str) -> Any:
        if name in self._cells:
            return self._cells[name].cell_contents
        for space in (self._function.__globals__, self._function.__builtins__):
            if name in space:
                return space[name]
        raise NameError

    def variable(self, name: str) -> Any:
        return adopt(self._real(name))

    def is_type(self, name: str, *attributes: str) -> bool:
        try:
            real = self._real(name)
        except NameError:  # It is there for a type checker alone.
            return True
        for attribute in attributes:
            if type(real) is not ModuleType:
                return False
            real = getattr(real, attribute) if _is_library(real.__name__) else vars(real).get(attribute, real)
        if type(real) in (type, abc.ABCMeta):
            return _is_library(real.__module__)
        return type(real) in (GenericAlias, UnionType) or type(real).__module__ in ("typing", "collections.abc")

    def constant(self, value: Any) -> Any:
        return adopt(value)

    def attribute(self, item: Any, name: str) -> Any:
        if isinstance(item, Singleton) and (type(item.real) is ModuleType or item.real is Law):
            lazy = item.real is Law or item.real is sys.modules["exactstab"]
            return adopt(getattr(item.real, name) if lazy else vars(item.real)[name])
        return attribute_of(item, name)

    def blamed(self, error: BaseException, line: int) -> Unproved:
        """A refusal inside a library is laid at the user's line that called it."""
        if isinstance(error, Unfollowed):
            return error
        filename, package = self._function.__code__.co_filename, str(self._function.__module__).partition(".")[0]
        if is_ours(filename) or package in _LIBRARIES:
            return Unproved(f"{package}'s {self._function.__qualname__} is not followed. {PLAIN_ADVICE}")
        return located(error, filename, line)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in {*_LIBRARIES, "exactstab"}


def located(error: BaseException, filename: str, line: int) -> Unfollowed:
    text = linecache.getline(filename, line).strip()
    return Unfollowed(f"{filename}, line {line}{f', `{text}`' if text else ''}: {_reason(error)}")


def _reason(error: BaseException) -> str:
    if isinstance(error, Unproved | ExactstabError):
        return str(error).rstrip(".")
    if isinstance(error, TypeError | AttributeError):  # Python's own words would name our stand-ins.
        return f"this is not followed on values of these types. {PLAIN_ADVICE}"
    return f"it may raise {type(error).__name__}. {SCOPE_ADVICE}"


@contextmanager
def blaming(function: Any) -> Iterator[None]:
    """Lay a refusal that has no line yet at the first line of this function."""
    try:
        yield
    except Unfollowed:
        raise
    except (Exception, Unproved) as error:  # noqa: BLE001 - whatever fails, the path is not followed
        raise (function.blamed(error) if isinstance(function, Closure) else Unproved(_reason(error))) from None


@contextmanager
def advising(other_fix: str) -> Iterator[None]:
    try:
        yield
    except Unfollowed as error:
        raise Unfollowed(f"{error}. Or {other_fix}") from None


def beside_the_measure() -> AbstractContextManager[None]:
    """The engine runs the loss for every measure, so it is followed too: it could change what the learner reads."""
    return advising("leave out the loss, if the measure does not need it")


def _closure(function: FunctionType) -> Closure:
    if function.__module__ == combinators.__name__:
        raise Unproved("the learner comes from a combinator. Write it as one function, with a Law's .map or .then")
    around, code = _Surroundings(function), function.__code__
    try:
        definition = definition_of(function)
    except Unproved as error:
        raise around.blamed(error, code.co_firstlineno) from None
    given = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    defaults = dict(given) | {name: x for name, x in (function.__kwdefaults__ or {}).items() if name in keywords}
    closure = Closure(definition, Frame(around), {name: partial(adopt, x) for name, x in defaults.items()})
    closure.__signature__, closure.numpy_rng = inspect.signature(function), as_declared(function) is not function
    return closure


def _problem(real: Problem) -> Any:
    problems.check_settings(real.floats, real.neighbors)
    if isinstance(real, Partitioned):
        return problems.PartitionModel(map(adopt, real.cells))
    loss = real.loss if real.has_loss else None
    return problems.ProblemModel(*map(adopt, (real.domain, real.distribution, real.learner, loss, real.identify)))


def _law(real: Law[Any]) -> laws.Lottery:
    outcomes, weights, _ = parts_of(real)
    return laws.Lottery((adopt(x), reals.ratio(w, sum(weights))) for x, w in zip(outcomes, weights, strict=True))


def built(family: Family, n: Any, settings: dict[str, Any]) -> Any:
    """The problem of a target, as `Family.build` gives it."""
    definition = adopt(family.definition)
    if isinstance(family.definition, Problem):
        return definition
    with blaming(definition), callback():
        return definition(**({"n": n} if family.takes_n else {}), **settings)


def _load(target: Any, *, n: Any = None, parameters: Lookup | None = None) -> Any:
    if not isinstance(target, str) or target not in catalog_files():  # A file would be run anew, unseen, at each call.
        raise Unproved("es.load is followed only with a name from the catalog. Import the function, and call it")
    copies = route().ground.copies
    if target not in copies:
        copies[target] = Family(target)
    settings = {} if parameters is None else dict(parameters.items())
    require(settings.keys() <= copies[target].defaults.keys(), "es.load may be given a parameter that is not there")
    require(not copies[target].takes_n if n is None else types_of(n) == WHOLE and n >= 1, "n may be no sample size")
    return built(copies[target], n, settings)


def _type(x: Any, /) -> Any:
    if isinstance(x, Bag):  # The engine's copy of a set may be of a subclass.
        raise Unproved("the exact type of a set is not followed. Write isinstance(...)")
    return adopt(one_answer(set(types_of(x))))


def _argmax(values: Any) -> int:
    items = list(values)
    return max(range(len(items)), key=items.__getitem__)


_MODELS: dict[Callable[..., Any], Callable[..., Any]] = {
    **PYTHON,
    type: _type,
    reals.exp: real_functions.exp,
    reals.log: real_functions.log,
    reals.sqrt: real_functions.sqrt,
    reals.Phi: real_functions.normal_cdf,
    Law: laws.law,
    Law.weighted: laws.weighted,
    Law.uniform: laws.uniform,
    Law.product: laws.product,
    bernoulli: laws.bernoulli,
    Normal: lambda mean, sigma: laws.NoiseLaw(Normal, mean, sigma),
    Laplace: lambda mean, scale: laws.NoiseLaw(Laplace, mean, scale),
    argmax: _argmax,
    on_counts: problems.on_counts,
    online: problems.on_steps,
    iterate: samplers.on_iterations,
    on_draws: samplers.on_draws,
    Problem: problems.problem,
    Cell: problems.CellModel,
    partitioned: problems.PartitionModel,
    load: _load,
}
_LISTED = {id(real): Singleton(real, model) for real, model in _MODELS.items()}


def _pairs(real: dict[Any, Any]) -> list[tuple[Any, Any]]:
    return [(adopt(key), adopt(value)) for key, value in real.items()]


def _partial(real: partial[Any]) -> Any:
    if vars(real):  # They may give it another signature, by which the engine would call it.
        raise Unproved("a partial with attributes of its own is not followed. Leave out functools.update_wrapper")
    return PYTHON[partial](*adopt((real.func, *real.args)), **dict(_pairs(real.keywords)))


def _class(real: type) -> Singleton:
    if not _is_library(real.__module__):
        raise Unproved(f"the class {real.__name__} is not followed. {PLAIN_ADVICE}")
    return Singleton(real)


_COPIERS: dict[type, Callable[[Any], Any]] = {
    float: KnownFloat,
    tuple: lambda real: tuple(map(adopt, real)),
    list: lambda real: list(map(adopt, real)),
    set: lambda real: Bag(set, map(adopt, real)),
    frozenset: lambda real: Bag(frozenset, map(adopt, real)),
    dict: lambda real: Lookup(dict, _pairs(real)),
    Counter: lambda real: Lookup(Counter, _pairs(real)),
    defaultdict: lambda real: Lookup(defaultdict, _pairs(real), adopt(real.default_factory)),
    FunctionType: _closure,
    partial: _partial,
    ModuleType: Singleton,
    type: _class,
    abc.ABCMeta: _class,
    UnionType: lambda real: Alternatives(*adopt(real.__args__)),
    Law: _law,
    Normal: lambda real: laws.NoiseLaw(Normal, real.mean, real.scale),
    Laplace: lambda real: laws.NoiseLaw(Laplace, real.mean, real.scale),
    OnCounts: lambda real: problems.CountsModel(adopt(real.function), real.random),
    Online: lambda real: problems.online_model(real, adopt),
    Iterate: lambda real: samplers.iterate_model(real, adopt),
    OnDraws: lambda real: samplers.draws_model(adopt(real.learn), real.takes_rng),
    Problem: _problem,
    Partitioned: _problem,
    Cell: lambda real: problems.CellModel(*adopt((real.problem, real.copies, real.weight))),
}
"""By exact type: a subclass may behave in any way."""


def adopt(real: Any) -> Any:
    """The interpreter's value for a real one."""
    kind = type(real)
    if kind is Fraction and not type(real.numerator) is type(real.denominator) is int:
        raise Unproved("a Fraction of NumPy's integers can overflow. Write int(...) around its parts")
    if type(kind) in (type, abc.ABCMeta) and kind in (*ATOMS, Real, range):
        return real
    if id(real) in _LISTED:
        return _LISTED[id(real)]
    copies = route().ground.copies
    if id(real) not in copies:
        if type(kind) not in (type, abc.ABCMeta) or kind not in _COPIERS:
            raise _foreign(real)
        with callback():
            copies[id(real)] = real, _COPIERS[kind](real)
    return copies[id(real)][1]


def _foreign(real: Any) -> Unproved:
    if isinstance(real, WithGenerator):
        return Unproved(NUMPY_DRAWS)
    if hasattr(real, "cache_info"):
        return Unproved(f"the cache on {real.__name__} keeps state between calls. Take it off")
    name = real.__name__ if inspect.isroutine(real) else f"a value of the type {type(real).__name__}"
    return Unproved(f"{name} is not followed. {PLAIN_ADVICE}")


def release(value: Any, fault: str) -> Any:
    """The real value for one of the interpreter's. `fault` is the refusal, if it is not known."""
    inner = partial(release, fault=fault)
    if type(value) in (*ATOMS, Real):
        return value
    if type(value) in (tuple, list):
        return type(value)(map(inner, value))
    if isinstance(value, Bag):
        return value.kind(map(inner, value.table))
    if isinstance(value, Lookup) and value.kind is not defaultdict:
        return value.kind(dict(map(inner, value.items())))
    raise Unproved("a point is a float. Write it as a Fraction" if isinstance(value, KnownFloat) else fault)
