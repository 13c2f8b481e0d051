"""The report claims only what the data bear out, and says what it rests on."""

import pytest
from helpers import QUICK, simulated

import pisalens
from pisalens.present.page.findings import findings
from pisalens.present.report import Document


def said(result):
    report = Document.of(result)
    return " ".join(findings(report.chapters[0], report.atlas))


@pytest.fixture(scope="module")
def noise():
    unrelated = {"effects": {}, "escs_slope": 0, "private_bonus": 0}
    return simulated(4, 900, groups=1, mean=489, **unrelated).dataset()


def test_noise_gives_no_claim(noise):
    text = said(pisalens.report(noise, models="lr", resamples=20, groups=1, **QUICK))
    for claim in (
        "cannot be told apart",
        "No model clearly does better than guessing",
        "No group of countries",
    ):
        assert claim in text
    assert "strongest predictor" not in text


def test_the_papers_intervals_single_out_no_variable(data):
    assert "strongest predictor" in said(
        pisalens.predictors(data, countries="XAA", models="lr", **QUICK)
    )
    assert "strongest predictor" not in said(
        pisalens.predictors(data, countries="XAA", models="lr", protocol="paper", **QUICK)
    )


def test_supported_groups_are_named_whatever_the_cut():
    study = pisalens.predictors(simulated(6, 2400).dataset(), models="lr", groups=6, **QUICK)
    assert "Alandria and Doresia" in said(study)


@pytest.mark.parametrize("indicators", [None, "paper"])
def test_without_indicators_there_is_no_second_tree(small, indicators, tmp_path):
    study = pisalens.predictors(
        small.students.drop("ESCS"), models="lr", indicators=indicators, **QUICK
    )
    assert (study.tanglegram, study.tree_comparison.height) == (None, 1)
    assert "no socio-economic tree" in pisalens.save(study, tmp_path).read_text()


def test_a_condition_is_stated_on_the_page_and_in_each_figure(data, tmp_path):
    report = pisalens.report(data, countries="XAA", where="AGE = 15.83 OR sex = 1", out=tmp_path)
    assert report.notes[0] == "Only students with AGE = 15.83 OR sex = 1 are counted."
    for path in [tmp_path / "report.html", *(tmp_path / "figures").iterdir()]:
        assert "Only students with AGE" in path.read_text()


def test_a_report_on_timss(real, tmp_path):
    report = pisalens.report(real / "timss2019-tur", out=tmp_path)
    assert "20% of students" in said(report)
    assert [reason.partition(":")[0] for reason in report.left_out] == [
        "Patterns of background and scores",
        "Public and private schools",
    ]
    assert "Books at home" in said(report)
    assert (tmp_path / "figures/levels.svg").exists()
