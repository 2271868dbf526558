"""Keeping standard output for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def descriptor_to_stderr() -> Iterator[None]:
    """A child process or an extension writes to the descriptor, past `sys.stdout`."""
    saved = os.dup(1)
    try:
        os.dup2(2, 1)
        yield
    finally:
        if sys.__stdout__ is not None:
            sys.__stdout__.flush()
        os.dup2(saved, 1)
        os.close(saved)
