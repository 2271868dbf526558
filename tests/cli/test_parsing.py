from fractions import Fraction

import pytest

import exactstab as es
from exactstab.cli.parsing import read_sizes, read_value
from exactstab.inputs.distribution_file import with_distribution_file
from exactstab.model.problem import Problem
from tests.support import PROBLEMS, run


def read_distribution(path, domain):
    problem = with_distribution_file(Problem(domain=domain, learner=len), path)
    return {point: p for point, p in zip(domain, problem.distribution, strict=True) if p}


def test_sizes():
    assert read_sizes("8, 1..3,2, 1_000") == [1, 2, 3, 8, 1000]


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [
        ("0.1", Fraction(1), Fraction(1, 10)),
        ("1e-3", None, Fraction(1, 1000)),
        ("3", 1, 3),
        ("3", Fraction(1), Fraction(3)),
        ("3", "word", "3"),
        ("False", True, False),
        ("none", 2, None),
        ("low", None, "low"),
        ("1,1/2", None, (1, Fraction(1, 2))),
        ("[(0,1),(2,3)]", None, ((0, 1), (2, 3))),
        ("2", (1, 2), (2,)),
    ],
)
def test_values(text, default, value):
    found = read_value(text, default)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("point,probability\n0,0.75\n1,0.25", "utf-8"),
        ("Point;Probability\r\n0;0,75\r\n1;0,25\r\n;\r\n", "utf-8-sig"),
        ("probability\tpoint\n75%\t0\n25%\t1.0\n", "utf-16"),
        ("Caf\xe9 survey\n\npoint, probability, note\n1, 1/4, \xe9\n\n0, 3/4\n", "cp1252"),
        ("point,probability\n0,\uff10\uff0e\uff17\uff15\n1,2.5E-1\n", "utf-8"),
    ],
)
def test_a_distribution_file_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "p.csv").write_bytes(text.encode(encoding))
    result = run("analyze", PROBLEMS / "count_classifier.py", "--n", 1, "--p", tmp_path / "p.csv", "--json")
    assert result.json["results"][0]["values"]["gap"] == "3/8"
    assert read_distribution(tmp_path / "p.csv", [0, 1]) == {0: Fraction(3, 4), 1: Fraction(1, 4)}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("0,0,75\n1,0,25", "line 2: it has more cells"),
        ("0,0.5\n0,0.5", "line 3: the point 0 has a row already"),
        ("0,n/a\n1,1", "line 2: the probability 'n/a' is not a number"),
        ("0,75\n1,25", "Mark a percentage"),
        ('0,"1,000"', "could be a decimal or a whole number"),
        ("0,0.333\n1,0.666", "sum to 999/1000"),
        ("2,1", "line 2: '2' is not a point"),
        ("", "no rows"),
    ],
)
def test_a_doubtful_distribution_file_is_refused(tmp_path, body, message):
    (tmp_path / "p.csv").write_text(f"point,probability\n{body}")
    with pytest.raises(es.InputError, match=message):
        read_distribution(tmp_path / "p.csv", [0, 1])


def test_points_are_found_by_any_plain_spelling(tmp_path):
    (tmp_path / "p.csv").write_text('point,probability\n"(0.5, A)",1/2\nTRUE,1/2\n')
    found = read_distribution(tmp_path / "p.csv", [(Fraction(1, 2), "a"), True, "other"])
    assert list(found) == [(Fraction(1, 2), "a"), True]


def test_a_problem_file_saved_on_windows(tmp_path):
    text = (PROBLEMS / "count_classifier.py").read_text()
    (tmp_path / "p.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert run("analyze", tmp_path / "p.py", "--n", 3, "--json").json["results"][0]["values"]["gap"] == "1/6"
