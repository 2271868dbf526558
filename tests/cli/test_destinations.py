"""Names that cannot be written or read."""

import os

import pytest

from tests.support import run

NEVER = "import exactstab as es\nproblem = es.Problem(domain=[0, 1], learner=lambda s: 1 / 0, loss=lambda h, z: 0)"
WRITERS = [
    "certify never.py --n 1 -o {}.json",
    "graph never.py --n 1 -o {}.graphml",
    "analyze never.py --n 1 --plot {}.png",
    "analyze never.py --n 1 --report {}.html",
    "search gamma<0 never.py --n 1 -o {}.py",
    "worst --m 2 --n 1 --beta 1/2 -o {}.csv",
    "new {}.py",
]


@pytest.fixture(autouse=True)
def _never(folder):
    (folder / "never.py").write_text(NEVER)


@pytest.mark.parametrize("command", WRITERS)
def test_a_name_that_is_too_long_is_refused_before_the_run(command):
    result = run(*command.format("a" * 300).split())
    assert (result.code, result.out, "too long" in result.err) == (2, "", True)


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("target", ["missing", "no/folder", None])
def test_a_dangling_link_is_refused_before_the_run(command, target):
    arguments = command.format("link").split()
    os.symlink(target or arguments[-1], arguments[-1])
    result = run(*arguments)
    assert (result.code, result.out, "it is a link to" in result.err) == (2, "", True)


def test_a_link_to_a_file_is_written_through(folder):
    (folder / "real.json").touch()
    (folder / "link.json").symlink_to("real.json")
    assert run("certify", "constant", "--n", 1, "-o", "link.json").code == 0
    assert (folder / "link.json").is_symlink()
    assert run("verify", "real.json", "constant").code == 0


def test_a_name_of_wide_letters_that_just_fits():
    assert run("certify", "constant", "--n", 1, "-o", "\U0001d6fe" * 62 + ".json").code == 0


@pytest.mark.parametrize(
    "rest", ["{}.py", "{}/a.py", "{}.csv", "constant --checkpoint {}", "constant --checkpoint loop"]
)
def test_other_names_that_the_system_refuses_are_bad_input(rest):
    os.symlink("loop", "loop")
    assert run("analyze", *rest.format("a" * 300).split(), "--n", 1).code == 2
