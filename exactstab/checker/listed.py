"""Evidence that lists one domain with its hypotheses and laws: that of every form but the partitioned one."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from exactstab.checker.document import Document, Invalid, field, text_of
from exactstab.checker.evidence import Evidence
from exactstab.checker.laws import Listing
from exactstab.codec import encode_item
from exactstab.errors import TooLarge
from exactstab.expressions import Query
from exactstab.messages import count_text
from exactstab.model.problem import Problem
from exactstab.model.witnesses import Finding
from exactstab.reference.definitions import DEFINITIONS
from exactstab.reference.pairs import Outcome
from exactstab.running.outputs import Outputs


def match_points(problem: Problem, domain: list[Any], distribution: list[Any], listing: Listing) -> None:
    if [text_of(encode_item(point)) for point in problem.domain] != list(map(text_of, domain)):
        raise Invalid("The target has another domain than the certificate.")
    if list(problem.distribution) != distribution:
        raise Invalid("The target has another distribution than the certificate.")
    if (problem.identify is not None) != listing.identified:
        raise Invalid("The target and the certificate differ in their use of `identify`.")


def match_floats(outputs: Outputs, document: Document) -> None:
    if outputs.floats and not field(document.data, "floats", bool):
        raise Invalid("The target meets a float, and the certificate says that none was met.")


class Listed(Evidence):
    def __init__(self, document: Document) -> None:
        domain, distribution = document.points(document.data)
        super().__init__(domain, distribution, document.n, document.limits)
        self.document, self.listing = document, Listing(document.evidence, self.m, self.limits)
        self.identified = self.listing.identified
        self._places = {text_of(point): z for z, point in enumerate(domain)}
        self.comparable_at: dict[int, bool] = {}
        """By each size that the evidence covers."""
        self.lacks_smaller = False
        """Whether a statement rests on the learner's failing on n - 1 points."""

    @abstractmethod
    def cmi_steps(self) -> int:
        """The datasets that `supersamples` lists."""

    def place(self, point: Any) -> int:
        if text_of(point) not in self._places:
            raise Invalid(f"A witness has the point {text_of(point)}, which is not in the domain.")
        return self._places[text_of(point)]

    def label(self, outcome: Outcome) -> str:
        return self.listing.labels[outcome]

    def comparable(self, size: int) -> bool:
        return self.comparable_at[size]

    def find(self, measure: Query) -> Finding:
        self.lacks_smaller |= self.n - DEFINITIONS[measure.name].neighbors.dropped not in self.comparable_at
        return super().find(measure)

    def cmi(self) -> Finding:
        if (steps := self.cmi_steps()) > self.limits.steps:
            raise TooLarge(
                f"cmi by its definition takes {count_text(steps)} steps. {self.limits.how_to_raise('steps')}"
            )
        return super().cmi()

    def match_points(self, problem: Problem) -> None:
        match_points(problem, list(self.domain), list(self.p), self.listing)

    @staticmethod
    def answers_on_fewer() -> Invalid:
        return Invalid("Remove-one measures are stated to have no value, and the target answers on n - 1 points.")
