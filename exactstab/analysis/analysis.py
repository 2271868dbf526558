"""`analyze`, and the `Analysis` that users hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from exactstab.analysis.evaluator import Engine, Evaluator
from exactstab.engine.form import Context
from exactstab.errors import InputError
from exactstab.exact.floats import Floats
from exactstab.exact.reals import Number
from exactstab.exact.values import Distribution, Value
from exactstab.expressions import Expression, Query
from exactstab.files import PathLike
from exactstab.inputs.loader import Define, Target, check_size, load
from exactstab.limits import DEFAULT_LIMITS, Limits
from exactstab.measures.registry import Measures
from exactstab.messages import brief
from exactstab.model.law import from_pairs
from exactstab.model.neighbors import Neighbors
from exactstab.model.own_measures import OwnMeasure
from exactstab.model.problem import Problem, Weights
from exactstab.model.witnesses import Finding, Witness
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress, silent
from exactstab.running.view_reading import Reading
from exactstab.running.views import Members


class Analysis(Measures, Members):
    """The measures of one problem at one sample size. `analyze` makes one.

    A value is a `Fraction`, `math.inf`, an enclosure with `lo` and `hi`, a truth value, or a random variable's `Law`.
    A measure with no value raises `Undefined` or `Undecided`, with the reason. It also has the members of a `View`,
    and each measure of your own as an attribute.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.problem: Problem = evaluator.problem
        self.engine: Engine = evaluator.engine
        self.n, self.m = evaluator.n, evaluator.problem.m

    def measure(self, expression: str) -> Any:
        """The value of any expression, such as "P(G >= 1/8)" or "beta <= 1/n".

        `1/0`, `log(0)` and `0*inf` raise `Undefined`, while `0**0` is 1 and `1/inf` is 0. In arithmetic, a comparison
        counts as 0 or 1. `and` and `or` stop at the first part that settles them, so `beta == 0 or gamma/beta <= 1` is
        safe. An undecided part does no harm if any other part settles the result.

        You may also paste a paper's signs for <=, >=, != and minus, and the Greek letters for gamma, beta and epsilon.
        If a parameter is named like such a letter, or like a measure added after release 0.1.0 such as `Risk`, the name
        means the parameter.
        """
        return as_public(self._evaluator.value(self._asked(expression), {}))

    def witness(self, measure: str | Callable[[Any, Any], Any]) -> Witness:
        """Where a maximum such as "beta" or "delta(2)" is attained; or, given f(S, T), where `max(f)` is."""
        if isinstance(measure, OwnMeasure):
            measure = measure.name
        if callable(measure):
            witness: Witness | None = self._reading.maximum(measure)[1]
            if witness is None:
                raise InputError("max(f) has no witness: on a domain of one point, no two datasets are neighbours.")
            return witness
        result = self._evaluator.result(self._asked(measure))
        if result.reason is not None:
            raise result.reason
        if result.witness is None:
            alone = " On a domain of one point, though, no two datasets are neighbours." * (self.m == 1)
            raise InputError(
                f"{measure} has no witness. Only a single measure that is a maximum over datasets has one, "
                f"such as beta or gamma.{alone}"
            )
        return result.witness

    def gap_polynomial(self) -> dict[tuple[int, ...], Number]:
        """The gap as a polynomial of degree n + 1 in P: exponents, in domain order, to their non-zero coefficients."""
        terms = self._evaluator.gap_polynomial()
        return {exponents: terms[exponents] for exponents in sorted(terms, reverse=True) if terms[exponents] != 0}

    @property
    def cross_checked(self) -> bool:
        """Whether the networkx reference has confirmed every value that was computed so far."""
        return self._evaluator.cross_checked

    @property
    def met_float(self) -> bool:
        """Whether a float was met so far: as a point, parameter, probability, loss or part of a hypothesis."""
        return self._evaluator.engines.met_float

    @property
    def assumptions(self) -> list[str]:
        """What the values computed so far rest on."""
        return self._evaluator.assumptions

    def __repr__(self) -> str:
        known = (
            f"{m}={brief(found.value, 60)}" for m, found in self._evaluator.found.items() if isinstance(found, Finding)
        )
        return f"<Analysis: {', '.join([f'n={self.n}', *known])}>"

    def _repr_html_(self) -> str:
        """The default measures, and whatever else was computed so far."""
        from exactstab.analysis.notebook import as_html

        return as_html(self._evaluator)

    @property
    def _reading(self) -> Reading:
        return self._evaluator.engines.reading

    if not TYPE_CHECKING:  # So that a type checker still catches a misspelt measure.

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in self._evaluator.defined:
                return object.__getattribute__(self, name)
            return self._value(Query(name))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._evaluator.defined]

    def _asked(self, text: str) -> Expression:
        expression = self._evaluator.parse(text)
        self._evaluator.guess(expression.names())
        return expression

    def _value(self, query: Query) -> Any:
        self._evaluator.guess([query.name])
        return as_public(self._evaluator.find(query).value)


def as_public(value: Value) -> Any:
    """A value as users get it."""
    return from_pairs(value.atoms) if isinstance(value, Distribution) else value


def evaluator_of(analysis: Analysis) -> Evaluator:
    return analysis._evaluator


def analyze(
    problem: Target,
    n: int,
    *,
    parameters: Mapping[str, Any] | None = None,
    distribution: Weights | None = None,
    floats: Floats | None = None,
    neighbors: Neighbors | None = None,
    define: Define = None,
    engine: Engine = "table",
    enclose: bool = False,
    cross_check: bool = True,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: PathLike | None = None,
) -> Analysis:
    """Analyze a problem on every dataset of n points. Nothing is computed until a measure is asked for.

    `problem` is a `Problem`, or anything that `load` takes, with its `parameters` and `distribution`.
    `engine="graph"` reads the measures off the networkx graph alone; the default engine compares itself with that graph
    whenever it is cheap. `floats` and `neighbors` override the problem's own settings, as `--floats` and `--neighbors`
    do. `define` adds measures of your own: a function, a file or a list of them. `enclose` allows `Bounds` in place of
    a rational where that is cheaper: for P(...) of the gap of a partitioned problem, and for very long sums.

    `jobs` is a number of local processes, `scheduler` the address of a Dask cluster or a `Client`, and `checkpoint` a
    folder from which the same call resumes. None of them changes a result.

    >>> a = analyze("count_classifier", n=10)
    >>> a.beta, a.gap, a.measure("beta <= 1/n")
    (Fraction(1, 10), Fraction(1, 20), True)
    """
    n, context = check_size(n), Context(limits, progress, Execution(jobs, scheduler, checkpoint))
    built = load(
        problem,
        n=n,
        parameters=parameters,
        distribution=distribution,
        floats=floats,
        neighbors=neighbors,
        define=define,
    )
    return Analysis(Evaluator(built, n, context, engine, cross_check=cross_check, enclose=enclose))
