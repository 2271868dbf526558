"""The site: `sphinx-build -W docs build/site`.

The pages are plain Markdown, written to be read in a checkout. `adapt` adds what only a site can have.
"""

import re
from pathlib import Path

from pygments.lexers import TextLexer

import exactstab

DOCS = Path(__file__).parent

project = html_title = "exactstab"
author = copyright = "the exactstab contributors"
release = exactstab.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_copy_source = False
myst_heading_anchors = 4
smartquotes = False  # They would turn --flag into a dash.
default_role = "literal"  # Docstrings mark code as Markdown does.
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"
# Members that the package's own modules share, and that the manual does not promise.
INTERNAL = (
    "advice, ball, catcher, cut_hint, defined, how_to_raise, key, long_decimals, merges_rounding, neighbors_text, "
    "proof_text, replaced_neighbors, table_bytes, with_floats, with_measures, with_traceback"
)
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": "BaseException, Continuous, Mapping, str",  # Up to these bases.
    "exclude-members": INTERNAL,
}


def front_page():
    """The README, as seen from docs/. Each of its tables of pages is a group in the navigation."""
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    text = re.sub(r"\]\((?!#|https?:)", "](../", readme).replace("](../docs/", "](")
    for caption, rows in re.findall(r"^\| (.+?) \|.*\n\|---.*\n((?:\| \[.*\n)+)", text, re.MULTILINE):
        pages = "".join(f"{title} <{page}>\n" for title, page in re.findall(r"^\| \[(.+?)\]\((.+?)\)", rows, re.M))
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}```\n"
    return text


def entry(name, signature):
    """The name's typed signature, docstring and members."""
    if not isinstance(value := getattr(exactstab, name), type):
        directive = f"autofunction:: exactstab.{name}"
    else:
        # A class that users are only handed has no signature in api.md, and gets none here.
        arguments = "" if signature else "()"
        directive = f"{'autoexception' if issubclass(value, Exception) else 'autoclass'}:: exactstab.{name}{arguments}"
    return f"```{{eval-rst}}\n.. {directive}\n```\n\n"


def entries(item):
    """In place of a list item of api.md, which has one name or several."""
    return "".join(entry(*found) for found in re.findall(r"`es\.(\w+)(\(?)", item[0]))


def adapt(app, page, source):
    text = front_page() if page == "index" else source[0].replace("](../README.md", "](index.md")
    if page == "api":
        text = re.sub(r"^- `es\..*\n", entries, text, flags=re.MULTILINE)
    # A linked file of the checkout becomes a download. A folder cannot, so its link becomes text.
    source[0] = re.sub(r"\[([^][]+)\]\((\.\./[^)]+)\)", lambda m: m[1] if (DOCS / m[2]).is_dir() else m[0], text)


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", adapt)
    app.connect("env-get-outdated", lambda *_: ["index", "api"])  # Their sources lie outside docs/.
