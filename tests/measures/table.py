"""The table in docs/measures.md, from the records. Write it with: python -m tests.measures.table"""

import re

from exactstab.measures.registry import MEASURES
from tests.support import TESTS

PAGE = TESTS.parent / "docs" / "measures.md"


def _row(measure):
    name = measure.name + (f"({measure.argument.name})" if measure.argument else "")
    definition = re.sub(r"[|*]", r"\\\g<0>", measure.convention)
    return f"| `{name}` | {definition} |\n"


def with_table(page):
    header = "| Name | Definition |\n|---|---|\n"
    before, _, rest = page.partition(header)
    return before + header + "".join(map(_row, MEASURES.values())) + re.sub(r"^(\|.*\n)*", "", rest, count=1)


if __name__ == "__main__":
    PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
