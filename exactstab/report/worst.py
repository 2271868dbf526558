"""The worst learner over several sizes, beside the known bounds, as rows of text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactstab.display.text import Style, decimal_text, exact_text, sizes_text
from exactstab.exact.rationals import rational_text
from exactstab.messages import shorten
from exactstab.report.formats import Entry, Exactly, Mathematical, Rounded
from exactstab.report.formulas import recognised
from exactstab.worst_case.optimum import Worst
from exactstab.worst_case.task import Task

_LIU_LU = Fraction(3, 64)

_GAP_BOUNDS = {
    "gamma": ("gamma", "since the gap is a mean of changes of the loss between neighbours"),
    "beta": ("beta", 'by the theorem of "Distributional Stability for Randomized Learners"'),
    "dp_ratio": (
        "(r-1)/(r+1)",
        'by the theorem of "Distributional Stability for Randomized Learners", since dp_ratio <= r caps beta at that',
    ),
}


@dataclass(frozen=True)
class WorstRow:
    """What was found at one n. It holds no learner, so a long range of sizes takes little memory."""

    task: Task
    lower: Fraction
    upper: Fraction
    stated: dict[str, Any]

    @staticmethod
    def of(task: Task, found: Worst) -> WorstRow:
        stated = {key: x for key, x in found.certificate.items() if key == "distribution" or not isinstance(x, list)}
        return WorstRow(
            task, found.lower, found.upper, {k: x for k, x in stated.items() if k not in ("format", "kind")}
        )

    def gap_bounds(self) -> dict[str, Fraction]:
        task, x = self.task, self.task.bound
        name, bound = _GAP_BOUNDS[task.constraint][0], (x - 1) / (x + 1) if task.constraint == "dp_ratio" else x
        return {name: bound, f"{name}*(1-collision)": bound * (1 - sum(p * p for p in task.distribution))}

    def liu_lu(self) -> Fraction | None:
        """Their probability, where t <= gamma/4 + 1/(32 sqrt(n)) and 0 < gamma <= 1."""
        task = self.task
        assert task.threshold is not None
        over = max(task.threshold - task.bound / 4, Fraction(0))
        return _LIU_LU if 0 < task.bound <= 1 and (32 * over) ** 2 * task.n <= 1 else None

    def bounds(self) -> dict[str, Fraction | None]:
        return dict(self.gap_bounds()) if self.task.threshold is None else {"Liu-Lu": self.liu_lu()}


@dataclass(frozen=True)
class WorstReport:
    objective: str
    constraint: str
    """As typed, such as 1/n."""
    sizes: Sequence[WorstRow]

    def title(self) -> str:
        task = self.sizes[0].task
        uniform = len(set(task.distribution)) == 1
        p = "uniform P" if uniform else f"P = ({shorten(', '.join(map(rational_text, task.distribution)))})"
        who = "order-invariant learner" if task.threshold is not None and not task.ordered else "learner"
        objective, constraint = map(recognised, (self.objective, f"{task.constraint} <= {shorten(self.constraint)}"))
        setting = f" (m = {task.m:,}, {p}, losses in [0, 1])"
        return Mathematical.of("The largest ", objective, f" of any {who} with ", constraint, setting)

    def header(self) -> tuple[str, ...]:
        first = self.sizes[0]
        bounds = (Mathematical.of(recognised(x)) if first.task.threshold is None else x for x in first.bounds())
        return "n", "optimum", "decimal", "certified", *bounds

    def rows(self, style: Style) -> list[tuple[Entry, ...]]:
        rows = []
        for size in self.sizes:
            found: list[Entry] = [Exactly(size.lower), Rounded(size.lower), "yes"]
            if size.lower != size.upper:
                found = [
                    *(f"{text(size.lower, style)} to {text(size.upper, style)}" for text in (exact_text, decimal_text)),
                    "no",
                ]
            bounds = ("does not apply" if x is None else Exactly(x) for x in size.bounds().values())
            rows.append((size.task.n, *found, *bounds))
        return rows

    def notes(self, verbose: bool = False) -> list[str]:
        task, lines = self.sizes[0].task, []
        if open_ := [size.task.n for size in self.sizes if size.lower != size.upper]:
            lines.append(
                f"The budget ended at n = {sizes_text(open_)}: a learner attains the lower end, and none passes the "
                "upper end. Raise --budget to bring them together."
            )
        if task.threshold is None:
            lines.append("The last two columns are known upper bounds on the gap.")
            lines.append("collision is the chance that two independent points are equal.")
        else:
            lines.append(
                "Liu and Lu (2020), Theorem 3.1: for 0 < gamma <= 1, some problem has a gap of at least "
                "gamma/4 + 1/(32 sqrt(n)) with probability 3/64 or more. Its domain grows with n, so the optimum on "
                "these points may be lower. Their upper bounds (4) to (6) are rates with no constants."
            )
        lines.append(f"The bound on {task.constraint} is for replace-one neighbours, and for no other relation.")
        if not verbose:
            return lines
        if task.threshold is None:
            name, reason = _GAP_BOUNDS[task.constraint]
            lines.append(f"The gap is at most {name}, {reason}.")
            lines.append("The factor 1-collision holds since collision is the chance that a redrawn point is the same.")
        lines.append("The independent checker confirmed each learner and each upper bound, in exact arithmetic.")
        return lines

    def json(self) -> dict[str, Any]:
        results = [
            {**size.stated, "bounds": {k: None if x is None else rational_text(x) for k, x in size.bounds().items()}}
            for size in self.sizes
        ]
        top = results[0] if len(results) == 1 else {"certified": all(result["certified"] for result in results)}
        return {**top, "results": results}
