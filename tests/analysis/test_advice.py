"""What is advised on a wrong option or question leads to a result."""

from fractions import Fraction

import pytest

import exactstab as es

HALF = Fraction(1, 2)


def bits(learner=max, **options):
    return es.Problem(**{"domain": [0, 1], "learner": learner, "loss": lambda h, z: h} | options)


@pytest.mark.parametrize(
    ("option", "wrong", "advice", "mended"),
    [
        ("engine", "networkx", '"table" or "graph"', ["table", "graph"]),
        ("floats", True, '"exact", "binary" or "approx"', ["exact", "binary", "approx"]),
    ],
)
def test_an_option(option, wrong, advice, mended):
    with pytest.raises(es.InputError, match=advice):
        es.analyze(bits(), 2, **{option: wrong})
    assert {es.analyze(bits(), 2, **{option: value}).gamma for value in mended} == {1}


def test_a_limit_is_a_whole_number():
    with pytest.raises(es.InputError, match="a whole number"):
        es.Limits(datasets=1e9)
    assert es.analyze(bits(), 2, limits=es.Limits(datasets=10**9)).gamma == 1


def test_what_has_no_witness():
    with pytest.raises(es.InputError, match="such as beta or gamma"):
        es.analyze(bits(), 1).witness("gap")
    assert {es.analyze(bits(), 1).witness(name).index for name in ("beta", "gamma")} == {0}
    with pytest.raises(es.InputError, match="a domain of one point"):
        es.analyze(bits(domain=[0]), 1).witness(lambda S, T: 0)
    assert es.analyze(bits(), 1).witness(lambda S, T: T[0]).neighbor == (1,)


def test_a_comparison_that_rounding_could_decide():
    binary = es.analyze(problem := bits(lambda s: sum(s) / 3, floats="binary"), 3)
    assert not binary.measure("gamma <= 1/3")
    assert any("Use exact numbers" in note and 'floats="approx"' in note for note in binary.assumptions)
    rounded = es.analyze(problem, 3, floats="approx")
    with pytest.raises(es.Undecided, match=r"Move the bound by .* 1e-6, or compute with Fraction"):
        rounded.measure("gamma <= 1/3")
    assert rounded.measure("gamma <= 1/3 + 1e-6")
    assert es.analyze(bits(lambda s: Fraction(sum(s), 3)), 3).measure("gamma <= 1/3")


def test_hypotheses_that_do_not_compare():
    def learn(s):
        return lambda z: z * s[0]

    with pytest.raises(es.Undefined, match="the tuple of predictions"):
        es.analyze(bits(learn, loss=None), 1).measure("beta")
    assert es.analyze(bits(learn, loss=None, identify=lambda h: (h(0), h(1))), 1).beta == 1


def test_a_quotient_graph():
    with pytest.raises(es.InputError, match=r"@es\.on_counts"):
        es.neighbor_graph(bits(), 2, quotient=True)
    assert es.neighbor_graph(bits(es.on_counts(max)), 2, quotient=True).number_of_edges() == 2


def test_a_claim_is_a_comparison():
    with pytest.raises(es.InputError, match="such as 'beta <= 1/n'"):
        es.certify(bits(), 1, claims="beta")
    assert es.verify(es.certify(bits(), 1, claims="beta <= 1/n")).valid


def test_an_analysis_that_was_asked_nothing(monkeypatch):
    monkeypatch.setattr("exactstab.analysis.notebook._RUNS", 1)
    assert "Ask for .gamma, .beta, .gap yourself" in (analysis := es.analyze(bits(), 1))._repr_html_()
    assert (analysis.gamma, analysis.gap) == (1, 0)
    assert "Ask for .beta yourself" in analysis._repr_html_()


def test_a_domain_of_one_point_is_named_as_the_reason_for_no_witness():
    def witness(domain):
        return es.analyze(es.Problem(domain=domain, learner=max, loss=lambda h, z: h), 2).witness("gamma")

    with pytest.raises(es.InputError, match="On a domain of one point"):
        witness([0])
    assert witness([0, 1]).neighbor == (0, 0)
