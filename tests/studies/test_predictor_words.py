"""What study 1's findings, figures and errors say, on data where they could mislead."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import pisalens
from pisalens.analyses.predictors.labels import by_member
from pisalens.analyses.predictors.likeness.views.differences import row_name
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.report import Report
from pisalens.errors import InputError, UnsupportedError
from pisalens.present.atlas import Atlas
from pisalens.present.views import views_of

CODES = ["DEU", "FRA", "ITA"]
OPTIONS = {"cycle": "pisa2018", "variables": "A,B,C", "models": "lr", "jobs": 1}


@pytest.fixture(scope="module")
def students():
    """Only A counts, and in Italy the other way. In France B copies it, and Italy did not ask C."""
    rng, count = np.random.default_rng(1), 1800
    frame = pl.DataFrame(
        {
            "CNT": np.repeat(CODES, count // 3),
            "CNTSCHID": np.arange(count) // 20,
            "W_FSTUWT": rng.uniform(1, 2, count),
            **{name: rng.normal(size=count).round(1) for name in "ABC"},
        }
    )
    return frame.with_columns(
        PV1MATH=490
        + pl.when(CNT="ITA").then(-70).otherwise(70) * pl.col("A")
        + rng.normal(0, 50, count),
        B=pl.when(CNT="FRA").then("A").otherwise("B"),
        C=pl.when(pl.col("CNT") != "ITA").then("C"),
    )


@pytest.fixture(scope="module", params=["threshold", "score"])
def study(request, students):
    themes = {"one": "A", "two": "C"}
    return pisalens.predictors(students, outcome=request.param, themes=themes, **OPTIONS)


def said(study, focus=None):
    atlas = Atlas({**study.run.country_names, "POL": "Poland"}, focus)
    return " ".join(views_of(study).every_finding(study, atlas))


def test_one_lucky_country_of_many_is_not_said_to_be_predictable(study):
    chance = 0 if study.is_score else 0.5
    best = study.best_models.with_columns(
        estimate=chance + 0.01 * pl.Series([2.1, 0.3, -0.5]), se=0.01
    ).with_columns(ci_low=pl.col("estimate") - 0.0196)
    lucky = replace(study, best_models=best)
    assert "In no country do" in said(lucky) and "strongest" not in said(lucky)
    assert "In Germany, the students' answers do not clearly predict" in said(lucky, "DEU")


def test_one_lucky_variable_of_many_is_not_named(study):
    is_lucky = (pl.col("country") == "DEU") & (pl.col("variable") == "C")
    lucky = study.importance.with_columns(
        pl.when(is_lucky).then(value).otherwise(name).alias(name)
        for name, value in {"estimate": 0.01, "se": 0.005, "ci_low": 0.0001}.items()
    )
    for focus in (None, "DEU"):
        assert "“C”" not in said(replace(study, importance=lucky), focus)


def test_a_near_duplicate_counts_for_its_country_and_an_unasked_variable_gets_a_dash(study):
    assert "“A” comes first in all 3 countries and “B” in 1." in said(study)
    joint = study.importance.filter(country="FRA", label="A + B")["estimate"].item()
    rows = by_member(study.importance, study).filter(pl.col("label") != "C", country="FRA")
    assert rows.select("label", "estimate").rows() == [("A", joint), ("B", joint)]
    assert "is “A + B”. No other" in said(study, "FRA")
    assert "plus sign" in pisalens.plot(study, "country_importance", focus="FRA").to_json()
    assert "plus sign" not in pisalens.plot(study, "country_importance", focus="DEU").to_json()
    figure = json.dumps(pisalens.plot(study, "importance").to_dict(validate=False))
    assert "A + B" not in figure
    assert '{"name":"Italy","column":"C"}' in figure.replace("\\", "").replace(" ", "")


def test_a_refit_names_the_model_that_was_refitted(study):
    linear = "ridge" if study.is_score else "logistic"
    caption = views_of(study).figures["importance_by_model"].caption_for(study)
    assert f"what {linear} regression loses" in caption


def test_a_focus_that_was_left_out_is_said_to_be(study):
    note = "POL is left out of the predictors: only 9 students score above it; set another."
    assert said(replace(study, notes=(note,)), "POL") == (
        "There are no predictors for Poland: only 9 students score above it."
    )


def test_a_country_without_a_model_is_not_said_to_have_one_that_explains(study):
    assert "its own simple model explains" in said(study, "DEU")
    unsure = replace(study, best_models=study.best_models.with_columns(se=1.0))
    assert "explains" not in said(unsure, "DEU")


def test_a_long_answer_leaves_its_question_in_sight():
    answer = "Enough to fill three or more bookcases (more than 200)"
    name = row_name(1, "Books at home", answer, is_clear=True)
    assert name.startswith("1. Books at home: Enough") and name.endswith("(more than 200)")


def test_refusals_name_their_cause_and_a_remedy_that_works(students):
    with pytest.raises(UnsupportedError, match="have a score in math and meet `where`"):
        pisalens.predictors(students, where="A > 9", **OPTIONS)
    with pytest.raises(UnsupportedError, match="setting `outcome` to score"):
        pisalens.predictors(students, threshold=900, **OPTIONS)


def test_an_empty_text_is_no_answer_and_an_infinite_number_is_refused(study):
    model, rows = study.models["DEU"]["lr"], pl.DataFrame({"A": ["", None], "B": 0, "C": 0})
    assert np.ptp(model.predict(rows)) == 0
    with pytest.raises(InputError, match="A is infinite"):
        model.predict(rows.with_columns(A=np.inf))


@pytest.mark.parametrize("kind", [Predictors, Report])
def test_a_record_of_the_first_release_keeps_its_equal_classes(kind):
    first = {
        **{"derived": False, "missing": "fill", "balance": "weights", "splits": "schools"},
        **{"folds": 5, "weighted": True, "intervals": "replicates", "unit": "variable"},
        **{"move_duplicates": True, "top": 12, "top_from": "training", "profile": "average"},
        **{"distance": "js", "svm_students": 6000},
    }
    assert kind.repeating(first, {}) == {**first, "population": False, "refit": False}
    assert kind.repeating(first, {"population": True})["population"]
    assert "population" not in kind.repeating(first, {"outcome": "score"})
    assert kind.repeating({"missing": "fill"}, {}) == {"missing": "fill"}
