"""The examples in the README and the manual print what the pages show, and the site builds with no broken link."""

import re
import shutil
import subprocess
import sys

import pytest

import exactstab as es
from tests.pages import IMAGES, PAGES, ROOT, pictures, refreshed

needs_bash = pytest.mark.skipif(shutil.which("bash") is None, reason="the shell examples need bash")


@needs_bash
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert text == refreshed(text, tmp_path), f"Run: python -m tests.pages {page.relative_to(ROOT)}"
    assert [name for name in pictures(text) if not (tmp_path / name).exists()] == []


@needs_bash
def test_stale_outputs_and_signatures_are_rewritten(tmp_path):
    page = (
        "```python\nx = 2\nprint(0)\n```\n\n```python\nprint(x)\n```\n\n```text\n{}\n```\n\n"
        "```sh\nseq 5\n```\n\n```text\n1\n{}\n...\n```\n\n- `es.bernoulli({})`\n"
    )
    assert refreshed(page.format(7, 7, "q"), tmp_path) == page.format(2, 2, "p")


def test_each_picture_comes_from_an_example():
    made = {name for page in PAGES for name in pictures(page.read_text(encoding="utf-8"))}
    assert made == {path.name for path in IMAGES.iterdir()}


@pytest.mark.slow
def test_the_site_builds_with_every_page_link_and_public_name(tmp_path):
    """Sphinx warns of a link or an anchor that leads nowhere, and of a page that the README's tables leave out."""
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    api = (tmp_path / "api.html").read_text(encoding="utf-8")
    assert sorted(re.findall(r'id="exactstab\.(\w+)"', api)) == sorted(es.__all__)
