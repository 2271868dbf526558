"""What the checker needs of the evidence of any form."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from exactstab.checker.document import Document
from exactstab.exact.reals import maximum, minimum
from exactstab.model.datasets import Dataset
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.parallel.execution import Execution
from exactstab.progress import Progress
from exactstab.reference.definitions import Definitions
from exactstab.reference.pairs import Outcome, Output


class Evidence(Definitions):
    """The definitions, read off a certificate in place of a learner."""

    document: Document

    @abstractmethod
    def place(self, point: Any) -> int:
        """The place in the domain of a point in JSON. Raises `Invalid` for any other value."""

    @abstractmethod
    def label(self, outcome: Outcome) -> str:
        """The hypothesis as a witness's event names it, through `text_of`."""

    def compared(self, sample: Dataset, neighbor: Dataset) -> tuple[Output, Output]:
        """The output laws on two neighbours, up to a factor that both share."""
        return self.output(sample), self.output(neighbor)

    def loss(self, sample: Dataset, z: int) -> Any:
        """l(S, z)."""
        return self.output(sample).losses[z]

    def possible(self, sample: Dataset, z: int) -> Iterable[tuple[str, Any]]:
        """Each hypothesis that the dataset can give, by its label, with its loss at z."""
        return ((self.label(h), h.losses[z]) for h in self.output(sample).law)

    def cells_of_event(self, sides: Sequence[Dataset], z: int | None) -> list[list[int]] | None:
        """The `cells` that a witness with these datasets, and with this point if it has one, must name."""
        return None

    def loss_bound(self, name: str, outcomes: Iterable[Outcome]) -> Finding:
        """`loss_min`, `loss_max` or `loss_range` over these hypotheses."""
        losses = {loss for h in outcomes for loss in h.losses}
        low, high = minimum(losses), maximum(losses)
        return Finding({"loss_min": low, "loss_max": high, "loss_range": high - low}[name])

    @abstractmethod
    def replay(self, problem: Problem, most: int | None, progress: Progress, execution: Execution) -> tuple[int, int]:
        """Run the problem's callbacks on the entries, or on `most` of them, and raise `Invalid` at a difference.

        Gives the number of entries that were run, and the number in all.
        """
