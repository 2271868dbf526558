"""Runs the examples in the README and the manual.

`python -m tests.pages [PAGE...]` rewrites what the pages show of the product: outputs, pictures and signatures.

- A `python` block that begins with `# name.py` is saved as that file.
- Each `sh` block runs in turn, beside the scripts in docs/. A command that must fail ends in `# exits N`.
- The other `python` blocks then run as one program.
- A `text` block straight after an example is its standard output; if its last line is `...`, the start of that.
- A picture in docs/images is the file of that name which the examples of a page that shows it write.
"""

import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

import exactstab as es

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs" / "images"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = r"(?:(?!```).*\n)*"
EXAMPLE = re.compile(rf"^```(python|sh)\n({FENCED})```\n(?:\n```text\n({FENCED})```\n)?", re.MULTILINE)
# Setting up and testing are the business of .ci/run, and benchmarks take too long.
SETUP = re.compile(r"venv|\buv |pip install|pytest|sphinx-build|python -m tests\.|\.ci/run")
MUST_FAIL = re.compile(r"^(.*?)\s+# exits (\d).*$", re.MULTILINE)


def refreshed(text, folder):
    """The page with the outputs and signatures that the product gives now. Its examples run in `folder`."""
    printed, program = {}, {}
    shutil.copytree(ROOT / "docs", folder / "docs", ignore=shutil.ignore_patterns("*.md", "images"), dirs_exist_ok=True)
    for example in EXAMPLE.finditer(text):
        language, code, _ = example.groups()
        if named := re.match(r"# (\w+\.py)\n", code):
            (folder / named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            program[example.start()] = code
        elif not SETUP.search(code):
            script = MUST_FAIL.sub(r"code=0; \1 || code=$?; test $code = \2", code)
            printed[example.start()] = run(["bash", "-e", "-c", script], folder)
    if program:
        (folder / "examples.py").write_text("print(end='\\0')\n".join(program.values()), encoding="utf-8")
        printed.update(zip(program, run([sys.executable, "examples.py"], folder).split("\0"), strict=True))

    def with_output(example):
        language, code, shown = example.groups()
        if shown is None or example.start() not in printed:
            return example[0]
        lines = [line.rstrip() + "\n" for line in printed[example.start()].splitlines()]
        if shown.endswith("\n...\n"):
            lines[shown.count("\n") - 1 :] = ["...\n"]
        return f"```{language}\n{code}```\n\n```text\n{''.join(lines)}```\n"

    return re.sub(r"^- `es\.(\w+)\([^`]*\)`$", with_signature, EXAMPLE.sub(with_output, text), flags=re.MULTILINE)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout[-1000:]}\n{done.stderr[-2000:]}"
    return done.stdout


class Text(str):
    __repr__ = str.__str__


def with_signature(item):
    """An item of api.md, with the signature of its name and no types."""

    def plain(parameter):
        default = parameter.default
        if isinstance(default, es.Limits) and default == es.Limits():
            default = Text("Limits()")
        elif inspect.isfunction(default):
            default = Text("...")
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = inspect.signature(getattr(es, item[1])).parameters.values()
    return f"- `es.{item[1]}{inspect.Signature([plain(parameter) for parameter in parameters])}`"


def pictures(text):
    """The pictures that a page shows and its own examples name."""
    code = "".join(example[2] for example in EXAMPLE.finditer(text))
    return {name for name in re.findall(r"\]\((?:docs/)?images/(.+?)\)", text) if name in code}


def regenerate(page):
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        page.write_text(refreshed(text, Path(folder)), encoding="utf-8")
        for name in pictures(text):
            shrunk(Image.open(Path(folder, name))).save(IMAGES / name, optimize=True)


def shrunk(picture):
    """Plots are drawn for print, and Markdown shows a picture pixel for pixel. A palette keeps the file small."""
    picture.thumbnail((max(640, picture.width // 2), picture.height), Image.Resampling.LANCZOS)
    return picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        print(page.name)
        regenerate(page)
