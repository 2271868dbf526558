"""Comparisons that rounding could decide."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from exactstab.analysis.assumptions import APPROXIMATE_NOTE, ROUNDING_NOTE
from exactstab.display.text import decimal_text
from exactstab.errors import Undecided
from exactstab.exact.floats import TOLERANCE
from exactstab.exact.reals import Real
from exactstab.expressions import Node
from exactstab.expressions.arithmetic import Operand, apply, compare
from exactstab.limits import DEFAULT_LIMITS
from exactstab.measures.registry import SIZES


def too_close(a: Operand, b: Operand) -> bool:
    """Whether they may agree to 1e-9 of the larger. An exact 0 has no scale, so beside it that is 1e-9 itself.

    >>> from fractions import Fraction
    >>> too_close(10**10, 10**10 + 1), too_close(Fraction(1, 10**12), Fraction(2, 10**12)), too_close(0, 0)
    (True, False, True)
    """

    def of(kind: str, *operands: Operand) -> Operand:
        return apply(kind, operands, DEFAULT_LIMITS)

    if isinstance(a, float) or isinstance(b, float):
        return False
    scale = 1 if any(not isinstance(x, Real) and x == 0 for x in (a, b)) else of("max", of("abs", a), of("abs", b))
    try:
        return compare("<=", of("abs", of("+", a, of("-", b))), of("*", TOLERANCE, scale))
    except Undecided:
        return True


@dataclass
class CloseCalls:
    """It is shown each comparison. Under "approx" a close one is undecided; otherwise it earns a note."""

    approximate: bool
    rounded: Callable[[], bool]
    """Whether anything that was measured so far may have been rounded."""
    close: bool = False
    """Whether a close comparison was decided."""

    def __call__(self, comparison: Node, a: Operand, b: Operand) -> None:
        """One of sizes, parameters and numbers alone has nothing rounded in it."""
        if any(node.kind in ("measure", "variable") and node.name not in SIZES for node in comparison.walk()):
            self.weigh(a, b)

    def weigh(self, a: Operand, b: Operand) -> None:
        if not self.approximate:
            self.close = self.close or (self.rounded() and too_close(a, b))
        elif too_close(a, b):
            raise Undecided(
                f"The sides of a comparison, {decimal_text(a)} and {decimal_text(b)}, agree to 1e-9, so rounding could "
                "decide it. Move the bound by a margin such as 1e-6, or compute with Fraction and drop --floats approx."
            )

    @property
    def notes(self) -> list[str]:
        return [APPROXIMATE_NOTE] * self.approximate + [ROUNDING_NOTE] * self.close


def flagged(approximate: bool) -> dict[str, bool]:
    """What JSON gains under "approx"."""
    return {"approximate": True} if approximate else {}
