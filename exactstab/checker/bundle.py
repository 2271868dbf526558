"""The kernel as one file that a referee can read, and run with bare Python."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from importlib.resources import files

MODULES = ("arithmetic", "language", "document", "datasets", "evidence", "measures", "statements", "worst", "main")
_HEAD = '''"""Checks a rational certificate of exactstab, on Python 3.11 or later: python -I -S check.py FILE
It exits 0 for valid, 1 for invalid, 2 for unreadable, and 3 for what it cannot decide alone."""
'''


def one_file() -> str:
    """The kernel's own text, with its imports gathered, its docstrings as headings, and fewer blank lines."""
    plain, named, sections = set[str](), defaultdict[str, set[str]](set), []
    for name in MODULES:
        text = files("exactstab.checker.kernel").joinpath(f"{name}.py").read_text(encoding="utf-8")
        tree = ast.parse(text)
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            names = plain if isinstance(node, ast.Import) else named[str(node.module)]
            names.update(alias.name for alias in node.names)
        body = "\n".join(text.splitlines()[imports[-1].end_lineno :])
        sections.append(f"\n# {ast.get_docstring(tree)}\n{body.strip()}\n")
    lines = [f"from {module} import {', '.join(sorted(named[module]))}\n" for module in sorted(named)]
    standard = [f"import {', '.join(sorted(plain))}\n", *(line for line in lines if "exactstab" not in line)]
    return re.sub(r'(?<=""")\n(?=\n    )|\n(?=\n\n)', "", "".join([_HEAD, *standard, *sections]))
