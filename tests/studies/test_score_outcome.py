"""`predictors` with the score as its outcome, against scikit-learn and a planted truth."""

import re
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import MATH, simulated, unexplained
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, root_mean_squared_error

import pisalens
from pisalens.analyses.predictors import countries
from pisalens.analyses.predictors.models.choosing import choose_models
from pisalens.analyses.predictors.score.views import VIEWS
from pisalens.analyses.report import Report
from pisalens.errors import InputError, UnsupportedError
from pisalens.present.atlas import Atlas

BOOKS, LESSONS, COMPUTERS = "ST013Q01TA", "ST059Q03TA", "ST012Q06NA"
QUICK = {"outcome": "score", "variables": [BOOKS, LESSONS, COMPUTERS, "AGE"], "jobs": 1}
STUDENTS = 2400


def invented(score, students=STUDENTS, **columns):
    """One simulated country with normal predictors, and two plausible values of a planted score."""
    rng = np.random.default_rng(1)
    normal = {name: rng.normal(size=students).round(1) for name in ("A", "B", "C", "NOISE")}
    frame = simulated(1, students).students.drop(MATH).with_columns(**normal)
    frame = frame.with_columns(
        (500 + score + 40 * pl.col("NOISE") + rng.normal(0, 10, students)).alias(pv)
        for pv in MATH[:2]
    )
    return frame.with_columns(**columns)


def study_of(frame, **options):
    return pisalens.predictors(
        frame, **{**QUICK, "variables": "A,B,C", "pvs": {"math": MATH[:2]}, **options}
    )


def sentences(study):
    return " ".join(VIEWS.every_finding(study, Atlas(study.run.country_names)))


def one(table, **about):
    return table.filter(**about).row(0, named=True)


LINEAR = 30 * pl.col("A") + 10 * pl.col("B")


@pytest.fixture(scope="module")
def additive():
    return study_of(invented(LINEAR))


def test_ridge_and_its_tables_equal_scikit_learns_on_the_same_folds(monkeypatch):
    frame, splits, make_splits = invented(LINEAR), [], countries.make_splits

    def recording(*arguments):
        splits.extend(make_splits(*arguments))
        return splits

    monkeypatch.setattr(countries, "make_splits", recording)
    frame = frame.with_columns(pl.col("A", "B", "C").clip(-2.5, 2.5))  # So that none is binned.
    study = study_of(frame, models="lr", grid={"lr": {"C": [0.1]}}, themes={"AB": "A,B"})
    raw = frame.select("A", "B", "C").to_numpy()
    y, w = frame.select(MATH[:2]).to_numpy(), frame["W_FSTUWT"].to_numpy()
    predicted, without_a, shuffled, shap = np.zeros((4, *y.shape))
    for split in splits:
        train, test, weight = split.train, split.test, w[split.train] / w.mean()
        assert not set(frame["CNTSCHID"][train]) & set(frame["CNTSCHID"][test])
        x = raw / (2 * np.cov(raw[train].T, aweights=weight, ddof=0).diagonal() ** 0.5)
        model = Ridge(alpha=10).fit(x[train], y[train], weight)
        predicted[test], slope = model.predict(x[test]), model.coef_[:, 0]
        without_a[test] = Ridge(alpha=10).fit(x[train, 1:], y[train], weight).predict(x[test, 1:])
        shap[test] = (x[test, :1] - np.average(x[train, 0], weights=weight)) * slope
        with_donors = predicted[test] + (x[test, 0, None] - x[test, 0])[..., None] * slope
        shuffled[test] = np.average((y[test] - with_donors) ** 2, axis=0, weights=w[test])

    r2 = r2_score(y, predicted, sample_weight=w)
    variance = np.cov(y.T, aweights=w, ddof=0).diagonal()
    expected = [
        (study.performance.filter(metric="r2"), r2),
        (
            study.performance.filter(metric="rmse"),
            root_mean_squared_error(y, predicted, sample_weight=w),
        ),
        (study.importance, r2 - 1 + np.mean(np.average(shuffled, 0, w) / variance)),
        (study.refit_importance.filter(variable="A"), r2 - r2_score(y, without_a, sample_weight=w)),
        (study.attributions, np.average(np.abs(shap), 0, w).mean()),
    ]
    for table, value in expected:
        assert table["estimate"][0] == pytest.approx(value, rel=1e-4)


@pytest.mark.parametrize("model", ["lr", "gb"])
def test_planted_slopes_are_recovered_and_a_useless_variable_is_not_said_to_predict(
    additive, model
):
    assert one(additive.performance, model=model, metric="r2")["estimate"] == pytest.approx(
        1000 / 2700, abs=0.04
    )
    sizes = additive.attributions.filter(model=model)
    assert sizes.select("variable", "predicts").rows() == [("A", True), ("B", True), ("C", False)]
    assert sizes["estimate"][:2].to_list() == pytest.approx([24, 8], abs=2.5)
    assert sizes["estimate"][2] > 0 and "p_value" not in sizes.columns
    curve = additive.dependence.filter(model=model, variable="A")
    assert np.polyfit(curve["value"], curve["estimate"], 1)[0] == pytest.approx(30, abs=3)


def test_findings_claim_only_what_is_planted(additive):
    said = sentences(additive)
    assert "is “A”, clearly ahead of “B”." in said and "“C”" not in said
    assert "no clearly larger share" in said and "than others" not in said
    assert re.search("as “A” goes up from .* to .*, the expected score rises from", said)
    said = sentences(study_of(invented(pl.lit(0))))
    assert "do not clearly predict a student's score" in said and "“" not in said


def test_a_planted_interaction_is_the_strongest_and_puts_boosting_ahead(additive):
    study = study_of(invented(LINEAR + 20 * pl.col("B").sign() * pl.col("C").sign()))
    strongest, second = study.interactions.head(2).iter_rows(named=True)
    assert (strongest["variable"], strongest["other_variable"]) == ("B", "C")
    assert strongest["ci_low"] > max(second["ci_high"], additive.interactions["estimate"].max())
    assert re.search(r"boosting\) explains [\d.]+ percentage points more", sentences(study))


def test_non_response_has_its_own_row_and_lends_nothing_to_the_answers():
    skips = (pl.col("NOISE") < -0.5) & (pl.int_range(pl.len()) % 3 > 0)
    study = study_of(invented(LINEAR, C=pl.when(~skips).then("C")))
    for model in ("lr", "gb"):
        gaps, answers = (
            one(study.attributions, model=model, variable=v) for v in ("no_answer", "C")
        )
        assert gaps["predicts"] and gaps["estimate"] > 14
        assert not answers["predicts"] and answers["estimate"] < 2.5
    assert study.dependence.filter(variable="C")["estimate"].abs().max() < 6
    said = sentences(study)
    assert "score lower than others" in said and "who skipped questions" in said


def test_gaps_that_fall_at_random_are_no_finding():
    study = study_of(invented(LINEAR, C=pl.when(pl.int_range(pl.len()) % 4 > 0).then("C")))
    assert not study.attributions.filter(variable="no_answer")["predicts"].any()
    assert "unanswered" not in sentences(study) and "than others" not in sentences(study)


def test_near_duplicates_share_one_value(additive):
    study = study_of(invented(LINEAR, C=pl.col("A") + 0.1 * pl.col("C")))
    for model in ("lr", "gb"):
        both, alone = (one(s.attributions, model=model, variable="A") for s in (study, additive))
        assert both["moved_with"] == "C"
        assert both["estimate"] == pytest.approx(alone["estimate"], abs=1)
    assert study.interactions.select("variable", "other_variable").rows() == [("A", "B")]


def test_results_follow_the_scale_of_the_score(additive):
    study = study_of(invented(LINEAR).with_columns(pl.col(MATH[:2]) / 128 + 700))
    for name, factor in (("importance", 1), ("attributions", 128), ("interactions", 128)):
        ours, theirs = (
            s.tables[name].select("estimate", "se").to_numpy() for s in (study, additive)
        )
        np.testing.assert_allclose(factor * ours, theirs, rtol=0.02, atol=1e-4)


def test_the_models_predict_the_score_of_new_rows(additive):
    rows = pl.DataFrame({"A": [-1.0, 0.0, 1.0], "B": 0.0, "C": 0.0})
    for model in additive.models["XAA"].values():
        assert model.predict(rows) == pytest.approx([470, 500, 530], abs=10)


def test_a_predictor_with_plausible_values_is_paired_with_the_scores(small):
    data = small.students.filter(CNT="XAA")
    study = study_of(data, variables=["read", "AGE"], pvs=None, folds=3)
    assert (study.performance.filter(metric="r2")["estimate"] > 0.6).all()
    leading = study.attributions.filter(pl.col("rank") == 1)
    assert leading["variable"].to_list() == ["read", "read"]
    assert leading["se"].is_between(0.5, 6).all()


def test_no_table_or_figure_holds_a_small_group():
    rare = (
        pl.when(pl.int_range(pl.len()) % 300 == 0).then(pl.lit("rare")).otherwise(pl.lit("usual"))
    )
    school = pl.when(pl.int_range(pl.len()) < 90).then(pl.lit("three schools")).otherwise(rare)
    study = study_of(invented(LINEAR, C=school))
    assert study.dependence.filter(variable="C")["value_label"].unique().to_list() == ["usual"]
    assert study.dependence["students"].min() >= 30
    for figure in ("summary", "dependence"):
        drawn = pisalens.plot(study, figure).to_json()
        assert "rare" not in drawn and drawn.count("estimate") < STUDENTS / 4


def test_the_command_writes_a_report_on_several_countries_and_repeats_it(folder, run, tmp_path):
    options = ["--variables", ",".join(QUICK["variables"]), "--folds", 3, "--jobs", 1]
    options += ["--countries", "XAA,XAB,XAD", "--focus", "XAA", "--out", tmp_path / "a"]
    code, first, errors = run("predictors", folder, "--outcome", "score", *options)
    assert code == 0, errors
    figures = {path.stem for path in (tmp_path / "a/figures").iterdir()}
    assert figures >= {"r2", "attributions", "summary", "dependence", "interactions", "country_map"}
    page = (tmp_path / "a/report.html").read_text(encoding="utf-8")
    for word in ("threshold (", "ccuracy", "ogistic"):
        assert word not in page
    assert "no evidence that" in page
    again = run("predictors", folder, "--settings", tmp_path / "a", "--out", tmp_path / "b")
    assert again[1] == first


def test_a_report_runs_the_score_and_boosting_only_when_asked():
    for given, models in (({}, ["lr", "rf", "svm"]), ({"outcome": "score"}, ["lr", "gb"])):
        requests = Report.from_settings(given).requests("math", is_first=True)
        (request,) = (each for each in requests if each.command() == "predictors")
        assert [*choose_models(request.models, None, request.outcome == "score")] == models


def test_boosting_serves_the_threshold_too():
    curved = invented(40 * pl.col("A").abs() - 32)
    study = study_of(curved, outcome="threshold", threshold=500, models="lr,gb")
    linear, boosted = study.performance.filter(variables="all", metric="accuracy")["estimate"]
    assert linear < 0.56 and boosted > 0.64
    assert study.attributions is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": "rf"}, "no model rf"),
        ({"models": Ridge()}, "no model Ridge"),
        ({"threshold": 500}, "Leave out `threshold`"),
        ({"protocol": "paper"}, "Leave out `protocol`"),
        ({"splits": "students"}, "Leave out `splits`"),
        ({"grid": {"gb": {"max_depth": [None]}}}, "between 1 and 6"),
        ({"grid": {"gb": {"learning_rate": [0]}}}, "learning_rate"),
    ],
)
def test_what_does_not_go_with_the_score_is_refused(data, options, words):
    with pytest.raises(InputError, match=words):
        pisalens.predictors(data, **QUICK, **options)


def test_too_few_students_or_one_score_for_all_are_refused():
    frame = invented(LINEAR, students=600)
    with pytest.raises(UnsupportedError, match="only 90 students in 3 schools"):
        study_of(frame.head(90))
    with pytest.raises(UnsupportedError, match="the same score"):
        study_of(frame.with_columns(pl.col(MATH[:2]) * 0))


def test_intervals_match_the_spread_over_samples():
    """The small version of the benchmark, whose 400 samples give the coverage itself."""
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/score_calibration.py")
    studies = benchmark["studies"](24, pvs=2, students=1200, variables=QUICK["variables"])
    rows = benchmark["coverage"](studies)
    for table in ("performance", "importance", "attributions", "dependence", "interactions"):
        assert rows.filter(table=table)["covered"].mean() >= 0.88, table
    for table in ("performance", "attributions"):
        assert 0.75 < rows.filter(table=table)["se_ratio"].median() < 1.6, table


def test_r2_in_turkey(turkey):
    study = pisalens.predictors(turkey, outcome="score", jobs=1)
    ridge, boosting = study.performance.filter(variables="all", metric="r2")["estimate"]
    assert 0.335 < ridge < 0.36 and 0.35 < boosting < 0.39


def test_the_manual_explains_every_column(additive):
    assert not unexplained({name: table.columns for name, table in additive.tables.items()})
