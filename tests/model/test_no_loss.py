"""A problem with no loss has the measures of the law alone."""

import copy
import json
import subprocess
import sys
from fractions import Fraction

import pytest

import exactstab as es
from exactstab.engine.form import Needs
from exactstab.measures.registry import MEASURES
from tests.support import DATA, run


def respond(ones, rng):
    return (ones > 0) != rng.flip(Fraction(1, 4))


def by_counts(loss=None):
    return es.Problem(domain=[0, 1], learner=es.on_counts(lambda c, rng: respond(c[1], rng)), loss=loss)


FORMS = {
    "ordered": lambda loss=None: es.Problem(domain=[0, 1], learner=lambda s, rng: respond(sum(s), rng), loss=loss),
    "counts": by_counts,
    "online": lambda loss=None: es.Problem(
        domain=[0, 1], learner=es.online(0, lambda s, z, t: s + z, respond), loss=loss
    ),
    "cells": lambda loss=None: es.partitioned([es.Cell(by_counts(loss), copies=2)]),
}
OF_THE_LOSS = [name for name, measure in MEASURES.items() if Needs.LOSS in measure.needs]
OF_THE_LAW = ["beta", "dp_ratio", "delta(2)", "dp_ratio_loo", "epsilon", "kl", "mutual_information"]


def zero_one(h, z):
    return h != z


@pytest.mark.parametrize("engine", ["table", "graph"])
@pytest.mark.parametrize("form", FORMS)
def test_the_measures_of_the_law_are_those_under_any_loss_and_the_others_are_undefined(form, engine):
    bare, scored = (es.analyze(FORMS[form](loss), 2, engine=engine) for loss in (None, zero_one))
    assert [bare.measure(name) for name in OF_THE_LAW] == [scored.measure(name) for name in OF_THE_LAW]
    for name in OF_THE_LOSS:
        with pytest.raises(es.Undefined, match=r"no loss. Give Problem\(loss=f\)"):
            bare.measure(name)
    with pytest.raises(es.Undefined, match="no loss"):
        bare.gap_polynomial()
    assert scored.gamma == Fraction(1, 2)


def test_the_default_measures_are_of_the_law():
    assert es.sweep(by_counts(), [2]).rows() == [{"n": 2, "beta": Fraction(1, 2), "epsilon": es.log(3)}]


@pytest.mark.parametrize("form", FORMS)
def test_a_certificate_has_no_losses_and_fits_only_a_target_with_none(form):
    bare, scored = FORMS[form](), FORMS[form](lambda h, z: 0)
    certificate = dict(es.certify(bare, 2, claims="dp_ratio <= 9", measures=["gamma_loo", "G"]))
    assert (certificate["format"], certificate["features"]) == (2, ["no_loss"])
    assert [certificate["values"][name] for name in ("gamma", "gap", "gamma_loo", "G")] == [None] * 4
    assert es.verify(certificate, bare).valid
    assert "Only one of" in es.verify(certificate, scored).summary
    assert "Only one of" in es.verify(es.certify(scored, 2), bare).summary
    forged = copy.deepcopy(certificate)
    forged["values"]["gap"] = "0"
    assert es.verify(forged).status == "invalid"
    assert es.verify({**certificate, "claims": ["gamma <= 1"]}).status == "invalid"
    assert es.verify({**certificate, "format": 1, "features": []}).status == "invalid"


def test_the_graph_has_distances_between_laws_alone():
    graph = es.neighbor_graph(by_counts(), 1)
    assert graph.edges[(0,), (1,)] == {"gamma": None, "tv": Fraction(1, 2)}
    assert "no loss" in graph.graph["notes"]["gamma"]


def test_cells_have_a_loss_each_or_none():
    with pytest.raises(es.InputError, match="Give each of them one, or none"):
        es.partitioned([es.Cell(by_counts()), es.Cell(by_counts(zero_one))])
    assert es.analyze(es.partitioned([es.Cell(by_counts()), es.Cell(by_counts())]), 1).dp_ratio == 9


SOURCE = """
import exactstab as es

problem = es.Problem(domain=[0, 1], learner=lambda sample, rng: sum(z ^ rng.binomial(1, 0.25) for z in sample))
"""


def test_a_counterexample_is_written_with_no_loss(folder):
    (folder / "bare.py").write_text(SOURCE)
    search = ["search", "beta <= 1/3", "bare.py", "--n", 1, "-o"]
    assert "Write a .py file" in run(*search, "found.csv").err
    assert run(*search, "found.py").code == 1
    assert run("analyze", "found.py", "--n", 1, "-m", "beta", "-m", "gap", "--json").json["results"][0]["values"] == {
        "beta": "1/2",
        "gap": None,
    }


def test_the_one_file_checker_decides_a_certificate_with_no_loss(folder):
    def code(path):
        return subprocess.run([sys.executable, "-I", "-S", "check.py", path], check=False).returncode

    sample = DATA / "certificates" / "no_loss"
    assert es.verify(sample / "certificate.json", sample / "target.py").valid
    assert run("checker", "-o", "check.py").code == 0
    forged = json.loads((sample / "certificate.json").read_text())
    forged["values"]["gamma"] = "0"
    (folder / "forged.json").write_text(json.dumps(forged))
    assert (code(sample / "certificate.json"), code("forged.json")) == (0, 1)
