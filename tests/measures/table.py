"""The tables in docs/measures.md, from the records. Write them with: python -m tests.measures.table"""

import re

from exactstab.measures.registry import MEASURES
from tests.support import TESTS

PAGE = TESTS.parent / "docs" / "measures.md"


def _row(measure):
    name = measure.name + (f"({measure.argument.name})" if measure.argument else "")
    definition = re.sub(r"[|*]", r"\\\g<0>", measure.convention)
    return f"| `{name}` | {definition} |\n"


def _witness_rows():
    names = {}
    for measure in MEASURES.values():
        names.setdefault(measure.witness.value, []).append(measure.name)
    return (f"| {_listed(group)} | {_listed(fields)} |\n" for fields, group in names.items() if fields)


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def with_table(page):
    for head, rows in ("Name | Definition", map(_row, MEASURES.values())), ("Measures | Fields", _witness_rows()):
        header = f"| {head} |\n|---|---|\n"
        before, _, rest = page.partition(header)
        page = before + header + "".join(rows) + re.sub(r"^(\|.*\n)*", "", rest, count=1)
    return page


if __name__ == "__main__":
    PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
