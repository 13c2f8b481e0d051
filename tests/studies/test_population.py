"""Study 1's results for the population: curves, non-response, refits and their intervals."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import simulated
from scipy.stats import norm

import pisalens
from pisalens.analyses.predictors.cells import Cells
from pisalens.analyses.predictors.features import encode, encoding_of, near_duplicates
from pisalens.analyses.predictors.views import VIEWS
from pisalens.language.variable import Variable
from pisalens.present.atlas import Atlas

STUDENTS, THRESHOLD = 4500, 560
STEP, SLOPE, NOISE = 20, 30, 70
OPTIONS = {"threshold": THRESHOLD, "folds": 3, "jobs": 1}
THEMES = {"Strong": "LEVEL,INDEX", "Idle": "IDLE"}


def true_share(shift, spread):
    return 100 * norm.sf(THRESHOLD, 480 + shift, spread)


@pytest.fixture(scope="module")
def planted():
    """Scores rise with LEVEL and INDEX. Low scorers skip LEVEL, whose commonest answer is its top.

    COPY nearly repeats INDEX, IDLE means nothing, and twelve students give LESSONS of 40.
    """
    rng, simulation = np.random.default_rng(1), simulated(1, STUDENTS)
    level = rng.choice(4, STUDENTS, p=[0.2, 0.2, 0.2, 0.4])
    index = rng.normal(size=STUDENTS)
    score = 480 + STEP * (level - 1.8) + SLOPE * index + rng.normal(0, NOISE, STUDENTS)
    skips = rng.random(STUDENTS) < np.where(score < 440, 0.5, 0.02)
    lessons = np.where(np.arange(STUDENTS) % 375 == 0, 40, rng.integers(1, 10, STUDENTS))
    columns = {
        "LEVEL": np.where(skips, np.nan, level),
        "INDEX": index,
        "COPY": index + rng.normal(0, 0.2, STUDENTS),
        "IDLE": np.where(rng.random(STUDENTS) < 0.3, np.nan, rng.integers(3, size=STUDENTS)),
        "LESSONS": lessons.astype(float),
        "PV1MATH": score,
    }
    students = simulation.students.drop(pl.col(r"^PV([2-9]|10)\D+$")).with_columns(
        pl.Series(name, values, nan_to_null=True) for name, values in columns.items()
    )
    return replace(simulation, students=students)


@pytest.fixture(scope="module")
def study(planted):
    return pisalens.predictors(
        planted.dataset(),
        variables="LEVEL,INDEX,IDLE,LESSONS",
        themes=THEMES,
        svm_students=1500,
        **OPTIONS,
    )


def findings(study):
    return " ".join(VIEWS.every_finding(study, Atlas({"XAA": "Anywhere"})))


@pytest.mark.parametrize("model", ["lr", "rf", "svm"])
def test_curves_recover_planted_slopes(study, model):
    curves = study.what_if.filter(model=model)
    index = curves.filter(variable="INDEX")
    truth = true_share(SLOPE * index["value"].to_numpy(), np.hypot(NOISE, STEP * 1.17))
    slope, true_slope = (
        np.polyfit(index["value"], y, 1)[0] for y in (index["percent_above"], truth)
    )
    assert slope == pytest.approx(true_slope, rel=0.15)
    assert (np.abs(index["percent_above"].to_numpy() - truth) < 3.5 * index["se"].to_numpy()).all()
    level = curves.filter(variable="LEVEL")
    truth = true_share(STEP * (np.arange(4) - 1.8), np.hypot(NOISE, SLOPE))
    assert level["percent_above"].is_sorted()
    np.testing.assert_allclose(level["percent_above"], truth, atol=2.5)


def test_filling_gaps_blames_the_commonest_answer_for_non_response(planted, study):
    filled = pisalens.predictors(
        planted.dataset(),
        variables="LEVEL,INDEX",
        models="lr",
        missing="fill",
        population=False,
        **OPTIONS,
    )
    assert not filled.what_if.filter(variable="LEVEL")["percent_above"].is_sorted()
    assert "no_answer" not in filled.importance["variable"]
    for table in (study.importance, study.refit_importance):
        assert (table.filter(variable="no_answer")["ci_low"] > 0).all()


def test_gaps_that_fall_at_random_have_no_importance(planted):
    gaps = pl.when(pl.col("IDLE").is_not_null()).then("INDEX").alias("INDEX")
    data = replace(planted, students=planted.students.with_columns(gaps)).dataset()
    study = pisalens.predictors(data, variables="INDEX,LESSONS", models="lr", **OPTIONS)
    for table in (study.importance, study.refit_importance):
        assert table.filter(variable="no_answer")["ci_low"].item() <= 0
        assert table.filter(variable="INDEX")["ci_low"].item() > 0.03
    assert "lack an answer do not clearly differ" in findings(study)


def test_curves_stop_at_small_cells(study):
    assert study.what_if.filter(variable="LESSONS")["value"].max() == 9
    assert study.what_if["students"].min() >= 30


def test_missingness_matches_a_plain_count(planted, study):
    students = planted.students.with_columns(
        gap=pl.col("LEVEL").is_null(), above=pl.col("PV1MATH") >= THRESHOLD
    )

    def percent(frame, column):
        return pytest.approx(100 * np.average(frame[column], weights=frame["W_FSTUWT"]), abs=1e-3)

    row = study.missingness.row(by_predicate=pl.col("variable") == "LEVEL", named=True)
    assert row["students"] == students["gap"].sum()
    assert row["percent_missing"] == percent(students, "gap")
    assert row["percent_above_answered"] == percent(students.filter(gap=False), "above")
    assert row["percent_above_unanswered"] == percent(students.filter(gap=True), "above")
    assert study.missingness.filter(variable="INDEX")["difference"].item() is None
    assert "points less often than others" in findings(study)


def test_precision_and_confusion_are_the_populations(study):
    cells = study.confusion.filter(model="lr")
    _, false_alarms, missed, found = cells["estimate"]
    metrics = dict(
        study.performance.filter(model="lr", variables="all").select("metric", "estimate").rows()
    )
    assert cells["estimate"].sum() == pytest.approx(100)
    assert found + missed == pytest.approx(study.sample["percent_above"].item(), abs=1e-3)
    assert metrics["precision"] == pytest.approx(found / (found + false_alarms))
    assert metrics["f1"] == pytest.approx(2 * found / (2 * found + false_alarms + missed))
    assert metrics["precision"] < 0.4 < 0.6 < metrics["recall"]


def test_a_theme_leads_only_if_it_does_by_every_measure(study):
    assert study.refit_importance.filter(kind="theme").sort("rank")["theme"].to_list() == [*THEMES]
    assert "“Strong” clearly predicts best" in findings(study)
    for doubtful in (pl.col("measure") == "refit", pl.col("model") == "rf"):
        unsure = pl.when(doubtful).then(0.06).otherwise("p_value")
        doubted = replace(
            study, theme_differences=study.theme_differences.with_columns(p_value=unsure)
        )
        assert "leaves its lead in doubt" in findings(doubted)


def test_near_duplicates_are_one_row_and_keep_their_curve(planted):
    study = pisalens.predictors(
        planted.dataset(),
        variables="LEVEL,INDEX,COPY",
        themes={"One": "INDEX", "Other": "LEVEL"},
        models="rf",
        grid={"rf": {"max_depth": [6], "n_estimators": [30]}},
        **OPTIONS,
    )
    for table in (study.importance, study.refit_importance.filter(kind="variable")):
        row = table.drop_nulls("rank").row(by_predicate=pl.col("variable") != "LEVEL", named=True)
        assert (row["label"], row["moved_with"], row["rank"]) == ("INDEX + COPY", "COPY", 1)
        assert row["estimate"] > 0.01
    assert study.refit_importance.filter(label="One")["estimate"].item() == row["estimate"]
    ends = study.what_if.filter(variable="COPY")["percent_above"].gather([0, -1])
    assert ends[1] - ends[0] > 20
    assert set(study.common_variables["variable"]) == {"LEVEL", "INDEX", "COPY"}


def coded(*columns):
    features = [encode(Variable("X"), pl.Series(c, nan_to_null=True), True) for c in columns]
    return np.column_stack([feature.codes for feature in features]), encoding_of(features)


def test_shared_gaps_make_no_near_duplicates_and_own_gaps_hide_none():
    rng = np.random.default_rng(1)
    one, other = rng.integers(4, size=(2, 2000)).astype(float)
    shared, *own = np.where(rng.random((3, 2000)) < 0.5, np.nan, 0)
    assert near_duplicates(*coded(one + shared, other + shared)) == []
    assert near_duplicates(*coded(one + own[0], other, one + own[1])) == [[0, 2]]


@pytest.mark.parametrize("students", [120, 900, 20_000])
def test_a_number_with_many_values_is_cut_into_even_ranges(students):
    values = np.random.default_rng(students).normal(size=students)
    codes, encoding = coded(np.append(values, np.nan))
    assert len(encoding.blocks[0]) <= 64
    *ranges, no_answer = Cells.of([codes], encoding).members(codes[:, 0], 0).sum(axis=0)
    assert (sum(ranges), no_answer) == (students, 1)
    assert 30 <= min(ranges) <= max(ranges) < 1.3 * min(ranges)


def test_curves_and_precision_of_2003_match_the_population(world):
    study = pisalens.predictors(world, countries="TUN,IDN", models="lr", jobs=1)
    mean = (pl.col("students") * pl.col("percent_above")).sum() / pl.col("students").sum()
    means = study.what_if.group_by("country", "variable").agg(mean=mean)
    both = means.join(study.sample, on="country")
    assert (both["mean"] - both["percent_above"]).abs().max() < 3
    books = study.what_if.filter(country="TUN", variable="BOOKS", value_label="26-100")
    assert books["ci_low"].item() < 8 < books["ci_high"].item() < 12
    precision = study.performance.filter(country="IDN", variables="all", metric="precision")
    assert precision["estimate"].item() == pytest.approx(0.12, abs=0.03)


def test_standard_errors_match_the_spread_over_samples():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))
    scenario = benchmark["Scenario"](students=900)
    found = pl.concat(benchmark["estimates"](scenario, seed) for seed in range(40))
    summary = benchmark["coverage"](found)
    assert summary["covered"].min() >= 0.85  # Of 40 true 95% intervals, seldom do 7 miss.
    assert 0.75 < summary.filter(kind="accuracy")["se_to_spread"].item() < 1.35
