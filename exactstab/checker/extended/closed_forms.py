"""The divergences of two normal or two Laplace laws of scale 1 whose means are d > 0 apart."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from exactstab.checker.kernel.arithmetic import Valueless, require
from exactstab.checker.kernel.evidence import ListedLaw
from exactstab.exact.reals import Number, Phi, exp, log, magnitude, maximum, ratio

_HALF = Fraction(1, 2)


def _normal_hockey_stick(d: Number, r: Number) -> Number:
    """The log of the ratio of the densities is d**2/2 - d t, which is log r at the end of the worst half-line."""
    if r == 0:
        return 1
    t = d * _HALF - ratio(log(r), d)
    return Phi(t) - r * Phi(t - d)


def _normal_least_ratio(d: Number, slack: Number) -> Any:
    require(slack == 0 or slack >= _normal_hockey_stick(d, 1), "ratio_at has no closed form here.", Valueless)
    return math.inf if slack == 0 else 1


def _laplace_hockey_stick(d: Number, r: Number) -> Number:
    """The log of the ratio of the densities falls from d to -d, as d - 2 t, while t goes from 0 to d."""
    if r == 0 or log(r) <= -d:
        return 1 - r
    t = (d - log(r)) * _HALF
    return maximum([0, 1 - exp(-t)])  # Below t, P is 1 - exp(-t)/2, and r Q is exp(-t)/2.


def _laplace_renyi(d: Number, alpha: Number) -> Number:
    """The integral of p**alpha q**(1 - alpha) has a part below 0, one above d, and one between."""
    if alpha == 1:
        return d - 1 + exp(-d)
    below, above = exp((alpha - 1) * d), exp(-alpha * d)
    between = d * above if alpha == _HALF else ratio(below - above, 2 * alpha - 1)
    return ratio(log((below + between + above) * _HALF), alpha - 1)


_FORMS: dict[str, dict[str, Callable[[Number, Number], Any]]] = {
    "equal": {
        "hockey_stick": lambda _, r: maximum([0, 1 - r]),
        "largest_ratio": lambda *_: 1,
        "least_ratio": lambda *_: 1,
        "renyi": lambda *_: 0,
        "hellinger": lambda *_: 0,
    },
    "normal": {
        "hockey_stick": _normal_hockey_stick,
        "largest_ratio": lambda *_: math.inf,
        "least_ratio": _normal_least_ratio,
        "renyi": lambda d, alpha: alpha * d * d * _HALF,
        "hellinger": lambda d, _: 1 - exp(ratio(-d * d, 8)),
    },
    "laplace": {
        "hockey_stick": _laplace_hockey_stick,
        "largest_ratio": lambda d, _: exp(d),
        "least_ratio": lambda d, slack: maximum([1, exp(d) * (1 - slack) * (1 - slack)]),
        "renyi": _laplace_renyi,
        "hellinger": lambda d, _: 1 - (1 + d * _HALF) * exp(-d * _HALF),
    },
}


def divergence(number: Callable[[str], Any], name: str, p: ListedLaw, q: ListedLaw, x: Number) -> Any:
    ((family, first),), ((other, second),) = p.first.label.items(), q.first.label.items()
    (mean, scale), (other_mean, other_scale) = map(number, first), map(number, second)
    require(scale > 0 and other_scale > 0, "A continuous output has a scale that is not positive.")
    require(family == other and scale == other_scale, "Neighbours differ in their family or scale.", Valueless)
    d = magnitude(ratio(mean - other_mean, scale))
    return _FORMS["equal" if d == 0 else family][name](d, x)
