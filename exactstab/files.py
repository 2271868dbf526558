"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from exactstab.errors import InputError
from exactstab.messages import shorten

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, keep: Iterable[PathLike | None] = ()) -> None:
    """Refuse a hopeless destination now, before hours of work go into it. `keep` are inputs that it must not be."""
    try:
        flaw = _flaw(Path(path), keep)
    except OSError as error:
        flaw = f"{error.strerror or error}. Choose another name."
    if flaw:
        raise InputError(f"Cannot write {shorten(os.fspath(path))}: {flaw}")


def _flaw(target: Path, keep: Iterable[PathLike | None]) -> str | None:
    if target.exists() and any(other and os.path.exists(other) and target.samefile(other) for other in keep):
        return "it is an input of this command. Choose another name."
    if target.is_dir():
        return "it is a folder. Give the name of a file."
    if not target.parent.is_dir():
        return f"the folder {target.parent} does not exist. Create it first."
    with suppress(FileNotFoundError):  # Any other error, as for a name that is too long, is the system's refusal.
        target.lstat()
        if not target.exists():
            return f"it is a link to {target.readlink()}, which does not exist. Remove the link."
    if not os.access(target if _is_stream(target) else target.resolve().parent, os.W_OK):
        return "permission denied. Choose another folder."
    return None


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def atomic(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete. On any failure, `path` is untouched."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name[:32]}.{secrets.token_hex(4)}.tmp")
    try:
        if _is_stream(Path(path)):  # A pipe or a device must be written to, never replaced.
            with open(path, "wb") as file:
                yield file
            return
        with open(temporary, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Nothing was changed there.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))
