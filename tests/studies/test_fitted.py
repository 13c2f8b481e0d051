"""The fitted models, and their predictions on new rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import MATH, simulated
from sklearn.linear_model import LogisticRegression

import pisalens
from pisalens import InputError
from pisalens.analyses.predictors.training import Calibration

VARIABLES = "ST013Q01TA,ST059Q03TA,ST012Q06NA,ESCS,AGE > 15.8"
ONE_STUDENT = {"ST013Q01TA": 3, "ST059Q03TA": 4, "ST012Q06NA": 2, "ESCS": 0.5, "AGE": 16.0}


@pytest.fixture(scope="module")
def models():
    """They are trained on a population of which about an eighth reach the threshold."""
    study = pisalens.predictors(
        simulated(1, 1800, mean=395).dataset(), variables=VARIABLES, folds=3, jobs=1
    )
    return pickle.loads(pickle.dumps(study)).models["XAA"]


@pytest.mark.parametrize("name", ["lr", "rf", "svm"])
def test_chances_hold_in_a_fresh_sample(models, name):
    fresh = simulated(1, 4500, mean=395, seed=2)
    chances = models[name].predict(fresh.students)
    above = (fresh.students.select(MATH).to_numpy() >= 489).mean(axis=1)
    assert chances.mean() == pytest.approx(above.mean(), abs=0.03)
    likeliest = chances > np.quantile(chances, 0.8)
    assert chances[likeliest].mean() == pytest.approx(above[likeliest].mean(), abs=0.07)
    assert above[likeliest].mean() > 3 * above.mean()
    np.testing.assert_allclose(models[name].predict(fresh.dataset()), chances, atol=1e-5)


def test_labels_missing_codes_and_pandas_mean_the_same(models):
    model = models["lr"]
    books = model.features[0]

    def chance(**changes):
        return model.predict(pl.DataFrame([ONE_STUDENT | changes])).item()

    assert chance(ST013Q01TA=books.labels[2]) == chance()
    assert chance(ST013Q01TA=99) == chance(ST013Q01TA=None) == chance(ST013Q01TA="No Response")
    assert chance(ST013Q01TA=1) < chance() < chance(ST013Q01TA=6)
    assert chance(ST059Q03TA=30) == chance(ST059Q03TA=8)
    assert model.predict(pd.DataFrame([ONE_STUDENT]).rename(columns=str.lower)) == chance()
    assert model.predict(pl.DataFrame([ONE_STUDENT]).clear()).shape == (0,)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (pl.DataFrame([ONE_STUDENT]).drop("AGE"), "no column AGE"),
        (pl.DataFrame([ONE_STUDENT | {"ST013Q01TA": 7}]), "'7' in some rows"),
        (pl.DataFrame([ONE_STUDENT | {"ST013Q01TA": "plenty"}]), "'plenty' in some rows"),
        (pl.DataFrame([ONE_STUDENT | {"ESCS": "high"}]), "holds text"),
        (ONE_STUDENT, "takes a data frame"),
    ],
)
def test_rows_that_do_not_fit_are_refused(models, rows, message):
    with pytest.raises(InputError, match=message):
        models["lr"].predict(rows)


def test_predictors_with_plausible_values_or_from_the_whole_country(small, data):
    study = pisalens.predictors(
        data, countries="XAA", variables="read,z(ESCS)", models="lr", folds=2, jobs=1
    )
    model = study.models["XAA"]["lr"]
    low, high = model.predict(pl.DataFrame({"read": [350, 650], model.variables[1]: [0, 0]}))
    assert low < 0.05 < 0.95 < high
    with pytest.raises(InputError, match="depends on a country's other students"):
        model.predict(small.students)
    assert len(model.predict(data)) == len(data)


def test_calibration_matches_scikit_learn():
    rng = np.random.default_rng(1)
    scores, weights = rng.normal(size=(1, 20_000)), rng.uniform(1, 3, 20_000)
    labels = 2 * scores - 4 + rng.logistic(size=20_000) > 0
    theirs = LogisticRegression(C=1e6, tol=1e-8).fit(scores.T, labels[0], sample_weight=weights)
    ours = Calibration.of(scores, labels, weights).mean_chance(scores)
    np.testing.assert_allclose(ours, theirs.predict_proba(scores.T)[:, 1], atol=0.004)
    backwards = Calibration.of(-scores, labels, weights).mean_chance(-scores)
    np.testing.assert_allclose(backwards, np.average(labels[0], weights=weights), atol=0.001)


def test_an_answer_that_no_student_gave_is_named_by_its_label(data):
    settings = {"variables": "ST013Q01TA,ESCS", "models": "lr", "folds": 2, "jobs": 1}
    study = pisalens.predictors(data, countries="XAA", where="ST013Q01TA != 2", **settings)
    with pytest.raises(InputError, match=r"'2' \(11-25\) in some rows"):
        study.models["XAA"]["lr"].predict(pl.DataFrame({"ST013Q01TA": [2], "ESCS": [0.0]}))
