"""What we write compiles, and fits the page."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from exactstab.report.latex import as_latex
from tests.report.test_formats import TEXTS, Cells
from tests.support import run

pytestmark = pytest.mark.skipif(not os.environ.get("CI") and not shutil.which("pdflatex"), reason="It needs pdflatex.")

SAMPLE = {
    "sizes": "analyze count_classifier --n 1..5 -m gamma -m beta -m gap -m 'P(G >= 1/8)' --layout wide",
    "reals": "analyze randomized_response --n 1..3 -m epsilon -m 'delta(2)' -m kl -m 'sqrt(beta/n)' --layout wide",
    "steps": "analyze gradient_descent --n 4 --vary step=1/4,1/2,1 --layout wide --bare --plot steps.pdf",
    "majority": "analyze majority_vote --n 1..9 -m hypothesis_stability -m gap --bound 1/sqrt(2*n) --plot majority.pdf",
    "tail": "analyze sample_mean --n 8,16,32 -m G --plot-kind tail --log-scale --bare --plot tail.pdf",
    "worst": "worst --m 2 --n 2..4 --beta 1/n",
    "witnesses": "analyze sample_mean --n 3 -m gamma -m gamma_loo -m G",
    "ledger": "check classical_bounds --only mean-remove-one --only same-constant",
    "law": "analyze sample_mean --n 12 -m G --bound gamma --bare --plot law.pdf",
    "privacy": "analyze randomized_response --n 1..3 -m beta --plot-kind privacy --bare --plot privacy.pdf",
}


def compiled(folder, text):
    """The log of a run that has no error, and nothing that sticks out of the page."""
    (folder / "main.tex").write_text(text, encoding="ascii")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall("Overfull.*", done.stdout)
    return done.stdout


def paper(body, options=""):
    packages = r"\usepackage{booktabs,graphicx,longtable}"
    return rf"\documentclass[{options}]{{article}}{packages}\begin{{document}}{body}\typeout{{GOES ON}}\end{{document}}"


def latex_of(command):
    result = run(*shlex.split(command), "--format", "latex")
    assert result.code in (0, 1), result.err
    return result.out


def test_the_sample_fills_two_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, command in SAMPLE.items():
        Path(f"{name}.tex").write_text(latex_of(command), encoding="ascii")
    assert "(2 pages" in compiled(tmp_path, Path(__file__).with_name("sample.tex").read_text(encoding="ascii"))
    assert r"$\gamma \leq \gamma_{\mathrm{loo}}$" in Path("ledger.tex").read_text(encoding="ascii")
    assert "collision is the chance" in Path("worst.tex").read_text(encoding="ascii")
    assert Path("steps.tex").read_text(encoding="ascii").startswith(r"\begin{tabular}")


@pytest.mark.parametrize("repeats", [1, 8])
def test_any_text_compiles_alone_and_inside_a_paper(tmp_path, repeats):
    table = as_latex(Cells([*TEXTS, "é β Ω 漢 \x00 \ud800", '[1] "q" !`', "*", "9" * 300] * repeats))
    assert ("begin{longtable}" in table) == (repeats > 1)
    compiled(tmp_path, table)
    (tmp_path / "table.tex").write_text(table)
    assert "GOES ON" in compiled(tmp_path, paper(r"\input{table}"))


def test_long_values_and_many_columns_fit(tmp_path, awkward):
    many = " ".join(f"-m 'gap*{k}/7 + sqrt({k})'" for k in range(2, 11))
    long = (
        "-m 1/3**60 -m 1/3**200 -m 'sqrt(" + "+".join(["gamma*beta"] * 12) + ")' -m '" + "+".join(["exp(n)"] * 30) + "'"
    )
    short = [
        f"analyze count_classifier --n 1..3 {many} --layout wide",
        f"analyze {shlex.quote(str(awkward))} --n 1,2 -m beta -m G -m sqrt(2) --vary tag=$_,%",
        f"analyze count_classifier --n 2 {long}",
        "analyze liu_lu --n 300 -m 'P(G >= 1/2)' --enclose",
        "worst --m 2 --n 2,3 --dp-ratio 3/2",
        "search beta<1/n count_classifier --n 3",
    ]
    tall = [f"analyze count_classifier --n 1..32 {many} --layout wide", f"analyze count_classifier --n 1..3 {long}"]
    tall.append("analyze sample_mean --n 1..20")
    short, tall = list(map(latex_of, short)), list(map(latex_of, tall))
    for options, tables in [("", short + tall), ("12pt", short + tall), ("twocolumn", short)]:
        compiled(tmp_path, paper("\n".join(tables), options))


def test_letters_that_are_written_as_escapes_fit(tmp_path):
    (path := tmp_path / "pets.py").write_text(
        "import exactstab as es\nproblem = es.Problem(domain=['кошка', 'собака'], learner=es.Law.uniform)\n", "utf-8"
    )
    compiled(
        tmp_path,
        paper(
            latex_of(
                f"analyze {shlex.quote(str(path))} --n 3 -m beta -m 'exp(1)/7+exp(2)/9+exp(3)/11+log(5)+log(7)+sqrt(3)'"
            ),
            "twocolumn",
        ),
    )
