"""Which modules are the user's own, as against installed ones."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from types import ModuleType

_PROBLEM_FILE = "_exactstab_file_"


def own_modules() -> dict[str, ModuleType]:
    """The problem files and the main script, and the Python modules beside them or in the working folder."""
    loaded = {name: module for name, module in sys.modules.copy().items() if isinstance(module, ModuleType)}
    files = {name: file for name, module in loaded.items() if isinstance(file := vars(module).get("__file__"), str)}
    own = {name: module for name, module in loaded.items() if name.startswith(_PROBLEM_FILE) or name == "__main__"}
    folders = {os.getcwd(), *(os.path.dirname(os.path.abspath(files[name])) for name in own if name in files)}
    folders = {folder for folder in folders if Path(folder).name not in ("site-packages", "dist-packages")}
    folders.discard(os.path.dirname(os.__file__))
    for name, module in loaded.items():
        if name.partition(".")[0] == "exactstab" or vars(module).get("__name__") != name:
            continue
        if name in files:
            stem = os.path.abspath(files[name]).removesuffix(".py").removesuffix(os.sep + "__init__")
        elif "__path__" in vars(module):  # A folder with no __init__.py.
            stem = next(iter(module.__path__), "")
        else:
            continue
        tail = os.sep + name.replace(".", os.sep)
        if stem.endswith(tail) and stem.removesuffix(tail) in folders:
            own[name] = module
    return own
