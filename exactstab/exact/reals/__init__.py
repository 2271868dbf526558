"""Certified reals: kept as exact formulas, compared by proof, and reported as Arb enclosures."""

from exactstab.exact.reals.balls import enclose, largest_quotients, surely_below
from exactstab.exact.reals.real import (
    Number,
    Phi,
    Real,
    agree,
    as_number,
    exp,
    log,
    magnitude,
    maximum,
    minimum,
    power,
    ratio,
    sqrt,
    total,
)
from exactstab.exact.reals.signs import approximate, sign
from exactstab.exact.reals.terms import formula

__all__ = [
    "Number",
    "Phi",
    "Real",
    "agree",
    "approximate",
    "as_number",
    "enclose",
    "exp",
    "formula",
    "largest_quotients",
    "log",
    "magnitude",
    "maximum",
    "minimum",
    "power",
    "ratio",
    "sign",
    "sqrt",
    "surely_below",
    "total",
]
