"""The rule of an approximate certificate: a comparison whose sides agree to 1e-9 is in doubt."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from exactstab.checker.kernel.arithmetic import Arithmetic, Doubt, require


def require_apart(a: Arithmetic, x: Any, y: Any) -> None:
    """|x - y| must pass 1e-9 max(|x|, |y|), or 1e-9 itself where one of them is 0."""
    if float in (type(x), type(y)):
        return
    zero = any(isinstance(side, int | Fraction) and side == 0 for side in (x, y))
    scale = 1 if zero else a.apply("max", a.apply("abs", x), a.apply("abs", y))
    distance = a.apply("abs", a.apply("Add", x, a.apply("Mult", -1, y)))
    apart = a.apply("Gt", distance, a.apply("Div", scale, 10**9))
    require(apart, "The sides of a comparison agree to 1e-9, so rounding could decide it.", Doubt)
