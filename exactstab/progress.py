"""How long work tells whoever is watching how far it has come."""

from __future__ import annotations

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the units done, and the units in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default: tell nobody."""
