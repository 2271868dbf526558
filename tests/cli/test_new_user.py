"""Starter files, completion, suggestions and a light --help."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from exactstab.cli import options
from exactstab.cli.app import app
from exactstab.cli.starters import STARTERS
from tests.support import run


@pytest.mark.parametrize("form", STARTERS)
def test_a_starter_runs_as_it_stands(folder, form):
    assert run("new", "mine.py", "--form", form).code == 0
    report = run("analyze", "mine.py", "--n", "1..2", "--json").json
    assert report["form"] == (form if form in ("counts", "online", "partitioned") else "ordered")
    assert None not in report["results"][1]["values"].values()
    assert run("certify", "mine.py", "--n", 2, "-o", "c.json").code == 0
    assert run("verify", "c.json", "mine.py").code == 0


def test_a_copy_of_a_catalog_entry(folder):
    run("new", "mine.py", "--from", "knn")
    mine, original = (run("analyze", target, "--n", 2, "--json").json["results"] for target in ("mine.py", "knn"))
    assert mine == original


def test_new_never_overwrites(folder):
    (folder / "mine.py").write_text("precious")
    assert "exists already" in run("new", "mine.py").err
    assert (folder / "mine.py").read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("analyse knn --n 2", "analyze"),
        ("analyze knn --n 2 --mesure gap", "--measure"),
        ("analyze majority_vot --n 2", "majority_vote"),
        ("analyze knn --n 2 --set point=3", "Did you mean points"),
        ("analyze knn --n 2 --measure gama", "Did you mean gamma"),
        ("analyze lerner.csv --loss loss.csv --n 2", "Did you mean learner.csv"),
        ("new a.py --form onlin", "Did you mean online"),
        ("new a.py --from gibs", "Did you mean gibbs"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(folder, line, meant):
    result = run(*line.split())
    assert result.code == 2
    assert meant in result.err
    assert not (folder / "a.py").exists()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ana", {"analyze"}),
        ("analyze knn --mul", {"--multisets"}),
        ("analyze gib", {"gibbs"}),
        ("analyze lear", {"learner.csv"}),
        ("new a.py --form par", {"partitioned"}),
        ("new a.py --from gib", {"gibbs"}),
    ],
)
def test_completion(folder, line, offered):
    words = {"COMP_WORDS": f"exactstab {line}", "COMP_CWORD": str(len(line.split()))}
    result = CliRunner().invoke(app, prog_name="exactstab", env={"_EXACTSTAB_COMPLETE": "complete_bash", **words})
    assert set(result.stdout.split()) == offered


def test_a_measure_is_completed_at_the_end_of_an_expression():
    assert "gap/gamma_loo" in options.complete_measure("gap/gam")


def test_help_imports_no_heavy_library():
    script = """
import sys
from exactstab.cli.app import app
for words in [[], *([command.name] for command in app.registered_commands)]:
    assert app([*words, "--help"], standalone_mode=False) == 0
sys.exit(" ".join({"numpy", "flint", "networkx", "matplotlib", "sklearn"} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "--multisets" in result.stdout
