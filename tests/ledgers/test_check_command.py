import json

import pytest
from typer.testing import CliRunner

from exactstab.cli.app import app
from tests.ledgers.test_ledger import UNDECIDABLE

HOLDS = '"gap <= beta", **COUNT'
FAILS = '"beta <= 1/n**2", **COUNT'


@pytest.fixture
def check(tmp_path):
    def run(*claims, flags=()):
        lines = ["import exactstab as es", "ledger = es.Ledger('Draft')", "print('noise')"]
        lines += ['COUNT = dict(problem="count_classifier", over={"n": range(1, 5)}, wide={"n": range(1, 7)})']
        lines += [f'ledger.claim("c{i}", "({i})", "Text.", {claim})' for i, claim in enumerate(claims)]
        path = tmp_path / "draft.py"
        path.write_text("\n".join([*lines, "test_claim = ledger.as_test()"]))
        return CliRunner().invoke(app, ["check", str(path), *flags])

    return run


@pytest.mark.parametrize(
    ("claims", "code"),
    [
        ([HOLDS], 0),
        ([HOLDS, FAILS], 1),
        ([FAILS + ', expected="refuted"'], 0),
        ([HOLDS + ', expected="refuted"'], 1),
        ([HOLDS, repr(UNDECIDABLE)], 3),
        ([FAILS, repr(UNDECIDABLE)], 1),
        ([FAILS, "lambda: 1/0"], 2),
        ([], 2),
    ],
)
def test_exit_codes(check, claims, code):
    assert check(*claims).exit_code == code


def test_the_table_states_scope_and_evidence(check):
    text = check(HOLDS, FAILS).stdout
    for part in ("n = 1..4; 4 cases", "1/8 <= 1/4, slack 1/8", "refuted (EXPECTED holds)", "S' = ", "no proof"):
        assert part in text


def test_json(check):
    holds, fails = json.loads(check(HOLDS, FAILS + ', given="n > 1"', flags=["--json"]).stdout)["claims"]
    assert [holds[key] for key in ("id", "source", "statement", "verdict")] == ["c0", "(0)", "Text.", "holds"]
    assert [holds[key] for key in ("value", "bound", "slack", "equality", "witness")] == [
        "1/8",
        "1/4",
        "1/8",
        False,
        None,
    ]
    assert holds["tightest"]["case"] == {"n": 4}
    assert (fails["expected"], fails["cases"]["inside"], fails["cases"]["outside"]) == ("holds", 3, 1)
    assert fails["witness"]["case"] == {"n": 2}
    assert len(fails["witness"]["measures"]["beta"]["sample"]) == 2


def test_only_and_wide(check):
    (claim,) = json.loads(check(HOLDS, FAILS, flags=["--json", "--wide", "--only", "c0"]).stdout)["claims"]
    assert claim["axes"] == {"n": [1, 2, 3, 4, 5, 6]}


def test_without_a_paper_it_opens_the_whole_catalog():
    run = CliRunner().invoke(app, ["check", "--only", "count-gap", "--only", "eq-4", "--json"])
    assert list(json.loads(run.stdout)["ledgers"]) == ["distributional_stability", "liu_lu_2020"]


def test_an_unknown_paper_lists_the_known_ones():
    run = CliRunner().invoke(app, ["check", "liu"])
    assert run.exit_code == 2
    assert "liu_lu_2020" in run.stderr


def test_a_mistyped_paper_gets_a_suggestion():
    assert "Did you mean liu_lu_2020?" in CliRunner().invoke(app, ["check", "liu_lu_2002"]).stderr


def test_csv_keeps_a_long_rational_whole(check):
    claim, whole = '"1/3**200 <= 1"', f"1/{3**200} <= 1, slack {3**200 - 1}/{3**200}"
    assert whole in check(claim, flags=["--format", "csv"]).stdout
    assert str(3**200) not in check(claim).stdout
