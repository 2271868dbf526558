"""Other ways to write the language's signs and names, as they stand in a paper."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "\N{MINUS SIGN}": "-"})
_LETTERS = {"\N{GREEK SMALL LETTER GAMMA}": "gamma", "β": "beta", "ε": "epsilon"}
_NAME = re.compile(r"(?<![\w.])(\w+)(?=(\s*\()?)")


def plain_spelling(text: str, parameters: Collection[str] = ()) -> str:
    """The same expression with no alias in it. A parameter that has such a name keeps it.

    >>> plain_spelling("β ≤ ε*ln(2)", ["ε"])
    'beta <= ε*log(2)'
    """

    def plain(found: re.Match[str]) -> str:
        name = unicodedata.normalize("NFKC", found[1])  # As Python reads a name.
        if name == "ln" and found[2]:
            return "log"
        return found[1] if name in parameters else _LETTERS.get(name, found[1])

    return _NAME.sub(plain, text.translate(_SIGNS))
