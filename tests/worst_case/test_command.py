import json
import re

import pytest

from tests.support import run

TAIL = ("--gamma", "1/2", "--maximize", "P(Gbar >= 1/3)")


def worst(*arguments, m=3, n=2):
    return run("worst", "--m", m, "--n", n, *arguments)


def test_json_for_one_size_and_for_several():
    one = worst("--beta", "2/5", "--json", n=3)
    assert (one.code, one.json["optimum"], one.json["certified"]) == (0, "32/135", True)
    several = worst("--gamma", "1/n", "--json", n="1..3").json
    assert "optimum" not in several
    assert [result["optimum"] for result in several["results"]] == ["2/3", "1/3", "2/9"]


def test_the_table_has_the_known_bounds():
    rows = [re.split(r"\s{2,}", line.strip()) for line in worst("--dp-ratio", 2, n="2..3").out.splitlines()]
    assert ["3", "7/54", "yes", "1/3", "2/9"] in [row[:2] + row[3:] for row in rows]
    for threshold, expected in (("gamma/4 + 1/64", "3/64"), ("gamma/4 + 1/63", None)):
        found = worst("--gamma", "1/2", "--maximize", f"P(Gbar >= {threshold})", "--json", m=2, n=4)
        assert found.json["bounds"] == {"Liu-Lu": expected}


@pytest.mark.parametrize(
    ("options", "claim", "objective"),
    [
        (("--gamma", "2/5"), "gamma <= 2/5", "gap"),
        (("--beta", "2/5"), "beta <= 2/5", "gap"),
        (("--dp-ratio", "2"), "dp_ratio <= 2", "gap"),
        (TAIL, "gamma <= 1/2", TAIL[-1]),
        ((*TAIL, "--order-invariant"), "gamma <= 1/2", TAIL[-1]),
    ],
)
def test_the_files_replay(tmp_path, options, claim, objective):
    certificate, learner = tmp_path / "c.json", tmp_path / "learner.py"
    found = worst(*options, "--p", "1/2,1/3,1/6", "-o", certificate, "-o", learner, "--json")
    values = run("analyze", learner, "--n", 2, "-m", claim, "-m", objective, "--json").json["results"][0]["values"]
    assert values == {claim: True, objective: found.json["optimum"]}
    assert run("verify", certificate, learner).code == 0


def test_the_learner_as_tables(tmp_path):
    certificate, learner = tmp_path / "c.json", tmp_path / "learner.csv"
    assert worst("--beta", "2/5", "-o", certificate, "-o", learner).code == 0
    (loss,) = tmp_path.glob("*loss*")
    assert run("verify", certificate, learner, "--loss", loss).code == 0


def test_a_distribution_from_a_file(tmp_path):
    (path := tmp_path / "p.csv").write_text("point,probability\n0,1/4\n2,3/4\n")
    assert worst("--gamma", 1, "--p", path, "--json").json["distribution"] == ["1/4", "0", "3/4"]
    assert "an input" in worst("--gamma", 1, "--p", path, "-o", path).err


@pytest.mark.parametrize("options", [TAIL, ("--beta", "1/3")])
def test_out_of_budget(tmp_path, options):
    found = worst(*options, "--budget", 0, "--json", "-o", tmp_path / "c.json")
    assert (found.code, found.json["optimum"], found.json["certified"]) == (3, None, False)
    assert json.loads((tmp_path / "c.json").read_text())["upper"] == found.json["upper"]
    assert run("verify", tmp_path / "c.json").code == 3
    assert "Raise --budget" in worst(*options, "--budget", 0).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--m 3 --n 2", "got none"),
        ("--m 3 --n 2 --gamma 1 --beta 1", "gamma and beta"),
        ("--m 0 --n 2 --gamma 1", "m is 0"),
        ("--m 3 --n 2 --gamma -1", "0 or more"),
        ("--m 3 --n 2 --dp-ratio 0.5", "not epsilon"),
        ("--m 3 --n 2 --dp-ratio exp(1)", "not a rational"),
        ("--m 3 --n 2 --gamma beta", "cannot depend on beta"),
        ("--m 3 --n 1..2 --gamma 1/(n-1)", "no value at n = 1"),
        ("--m 3 --n 2 --gamma 1 --p 1/2,1/2", "2 entries for 3 points"),
        ("--m 3 --n 2 --beta 1 --maximize P(Gbar>=1/3)", "gamma alone"),
        ("--m 3 --n 2 --gamma 1 --maximize P(G>=1/3)", "Cannot maximize"),
        ("--m 3 --n 2 --gamma 1 --maximize P(Gbar>1/3)", "Cannot maximize"),
        ("--m 3 --n 2 --gamma 1 --maximize P(Gbar<=1/3)", "Cannot maximize"),
        ("--m 3 --n 2 --gamma 1 --budget nan", "budget"),
        ("--m 3 --n 1..2 --gamma 1 -o c.json", "one sample size"),
        ("--m 3 --n 2 --gamma 1 -o c.txt", ".json for the certificate"),
        ("--m 3 --n 2 --gamma 1 -o missing/c.json", "does not exist"),
        ("--m 3 --n 1..500 --beta 1", "--max-steps"),
        ("--m 40 --n 2 --beta 1", "No size fits"),
        ("--m 1000000 --n 2 --beta 1", "No size fits"),
        ("--m 3 --n 1000000000000000000000 --gamma 1 --maximize P(Gbar>=1/3)", "--order-invariant"),
    ],
)
def test_refusals(arguments, message):
    result = run("worst", *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
