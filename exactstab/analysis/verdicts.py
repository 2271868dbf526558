"""What a claim can come to."""

from __future__ import annotations

from enum import StrEnum


class Verdict(StrEnum):
    """Each member equals its text, as in `verdict == "holds"`."""

    HOLDS = "holds"
    REFUTED = "refuted"
    UNDEFINED = "undefined"
    NOT_CHECKABLE = "not_checkable"
    UNDECIDED = "undecided"
