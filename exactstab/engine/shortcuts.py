"""The forms that do not list their datasets, and their way back to one that does."""

from __future__ import annotations

from abc import abstractmethod

from exactstab.engine.enumerated.form import Enumerated
from exactstab.engine.form import Form, Needs
from exactstab.errors import TooLarge


class Shortcut(Form):
    @property
    @abstractmethod
    def fallback(self) -> Enumerated:
        """The same problem, dataset by dataset."""

    def admit_fallback(self, name: str, needs: Needs) -> None:
        try:
            self.fallback.admit(name, needs)
        except TooLarge as error:
            form = self.problem.learner.form
            raise TooLarge(
                f"{name} has no shortcut for the {form} form, so it goes through every dataset. {error}"
            ) from None


def as_enumerated(form: Form) -> Enumerated:
    """For a measure that needs every dataset."""
    if isinstance(form, Shortcut):
        return form.fallback
    assert isinstance(form, Enumerated)
    return form
