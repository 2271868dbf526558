"""Telling a user which call of their code went wrong."""

from __future__ import annotations

import traceback
from pathlib import Path

from exactstab.errors import BadValue, CallbackError, ExactstabError, TooLarge

FAILURES = (Exception, SystemExit)
"""What a callback may raise. `sys.exit(1)` in one must not read as our exit code 1."""

_PACKAGE = Path(__file__).parents[1]


def _is_ours(filename: str) -> bool:
    path = Path(filename)
    return filename.startswith("<frozen") or (path.is_relative_to(_PACKAGE) and "catalog" not in path.parts)


def explain(error: BaseException, call: str) -> ExactstabError:
    """The error to raise for a failure inside `call`: it names the call, and shows the user's frames alone."""
    if isinstance(error, BadValue):
        return CallbackError(str(error.given_by(call)))
    if isinstance(error, TooLarge):
        return TooLarge(f"In {call}: {error}")
    if isinstance(error, CallbackError) or (isinstance(error, ExactstabError) and error.exit_code == 4):
        return error
    if isinstance(error, ExactstabError):
        return CallbackError(f"In {call}: {error}")
    if isinstance(error, MemoryError):
        return TooLarge(f"{call} ran out of memory. Try a smaller n.")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not _is_ours(frame.filename)]
    lines = traceback.format_list(frames[-12:]) + traceback.format_exception_only(error)
    return CallbackError(f"{call} raised {type(error).__name__}:\n{''.join(lines).rstrip()}")
