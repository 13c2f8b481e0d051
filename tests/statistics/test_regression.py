"""What `regress` adds for a paper: how its parts agree, compare, fail and are shown."""

import json
import re

import numpy as np
import polars as pl
import pytest
from helpers import MATH, numbers

import pisalens as pisa
from pisalens import InputError
from pisalens.present.plotting import to_svg


@pytest.fixture(scope="module")
def one(data):
    return pisa.load(data, countries="XAA")


@pytest.fixture(scope="module")
def cycles(small):
    later = small.students.filter(CNT="XAA")
    return later.with_columns(pl.col(MATH) - 20, CYC=pl.lit("06MS")), later


def cell(result, term, column="estimate"):
    return result.table.filter(term=term)[column].item()


def test_several_models_share_one_sample_however_they_are_given(one, folder, run, tmp_path):
    formulas = ["math ~ sex", "math ~ sex + ESCS + ST013Q01TA"]
    both = pisa.regress(one, *formulas)
    assert both.table["students"].n_unique() == 1
    complete = pisa.regress(one, formulas[0], where="ESCS IS NOT NULL AND ST013Q01TA IS NOT NULL")
    assert both.table.filter(model="Model 1").drop("model").equals(complete.table)
    assert pisa.regress(one, formula=formulas).table.equals(both.table)
    assert pisa.regress(one, **both.run.settings).table.equals(both.table)
    assert "Put quotes" in run("regress", folder, "math", "~", "ESCS")[2]
    options = ["--countries", "XAA", "--format", "json"]
    _, printed, _ = run("regress", folder, *formulas, *options, "--out", tmp_path)
    assert [row["model"] for row in json.loads(printed)] == both.table["model"].to_list()
    assert run("regress", folder, "--settings", tmp_path, "--format", "json")[1] == printed


def test_losses_are_counted_among_those_whom_where_keeps(one, small):
    result = pisa.regress(one, "math ~ ESCS + ST013Q01TA", where="sex = 'Male'", losses=True)
    boys = one.read(["ESCS", "ST013Q01TA", "ST004D01T"]).filter(ST004D01T=2)
    status, books = boys["ESCS"].is_null(), boys["ST013Q01TA"].is_null()
    assert cell(result, "percent missing: ST013Q01TA", "lacking") == books.sum() > 0
    assert cell(result, "percent missing: ESCS", "lacking_it_alone") == (status & ~books).sum()
    assert cell(result, "ESCS", "students") == boys.height - (lost := (status | books).sum())
    assert f"leave out {lost} of {boys.height} students" in result.notes[-1]
    kept = pisa.regress(
        one, "math ~ ESCS + ST013Q01TA", missing="indicator", where="sex = 'Male'", losses=True
    )
    assert kept.table.tail(4).equals(result.table.tail(4))
    assert not any("leave out" in note for note in pisa.regress(one, "math ~ sex").notes)


def test_indicators_keep_everyone_and_leave_a_full_interaction_as_it_was(one):
    data = one.define(X="CASE WHEN AGE < 16.1 THEN ESCS END")
    options = {"margins": True, "predict": "X=1"}
    kept = pisa.regress(data, "math ~ X * sex + I(X ** 2)", missing="indicator", **options)
    dropped = pisa.regress(data, "math ~ X * sex + I(X ** 2)", **options)
    assert cell(kept, "X", "students") == pisa.mean(one).table["students"].item()
    assert kept.table["estimate"].null_count() == 0
    for term in ("sex[Male]", "X", "X:sex[Male]", "margin: X", "predicted: X = 1"):
        assert cell(kept, term, "se") == pytest.approx(cell(dropped, term, "se"))
        assert cell(kept, term) == pytest.approx(cell(dropped, term))


@pytest.mark.parametrize("terms", ["poly(ESCS, 2)", "ESCS + SQUARE", "ESCS + ESCS:I(ESCS)"])
def test_a_margin_follows_its_variable_through_every_term(one, terms):
    data = one.define(SQUARE="ESCS * ESCS")
    _, slope, curve, _, margin = numbers(pisa.regress(data, f"math ~ {terms}", margins=True))[:, 0]
    assert margin == pytest.approx(slope + 2 * curve * numbers(pisa.mean(one, "ESCS"))[0, 0])


def test_a_step_adds_nothing_to_a_slope_but_counts_in_a_prediction(one):
    data = one.define(X="ROUND(ESCS)")
    result = pisa.regress(data, "math ~ X + I(X > 0)", margins=True, predict="X=0,1,50")
    assert cell(result, "margin: X") == pytest.approx(cell(result, "X"))
    rise = cell(result, "predicted: X = 1") - cell(result, "predicted: X = 0")
    assert rise == pytest.approx(cell(result, "X") + cell(result, "I(X > 0)"))
    assert "outside" in cell(result, "predicted: X = 50", "flag")


def test_absorbing_equals_entering_the_schools_as_categories(one):
    options = {"margins": True, "predict": "sex", "test": "ESCS:sex", "standardise": True}
    absorbed = pisa.regress(one, "math ~ ESCS * sex | school", **options).table
    entered = pisa.regress(one, "math ~ ESCS * sex + C(CNTSCHID)", **options).table
    both = absorbed.join(entered, on="term")
    assert both.height == absorbed.height - 1
    np.testing.assert_allclose(both["estimate"], both["estimate_right"], rtol=1e-6)
    np.testing.assert_allclose(both["se"], both["se_right"], rtol=1e-6)


def test_an_empty_model_gives_the_percentiles_and_the_shares(one):
    quantiles = pisa.regress(one, "math ~ 1", family="quantile")
    np.testing.assert_allclose(numbers(quantiles), numbers(pisa.percentiles(one, at="10,50,90")))
    predicted = pisa.regress(one, "C(ST013Q01TA) ~ sex", predict="sex=Male").table.tail(6)
    shares = pisa.shares(one, "ST013Q01TA", where="sex = 'Male'")
    np.testing.assert_allclose(100 * predicted.select("estimate", "se").to_numpy(), numbers(shares))


def test_two_categories_make_a_logistic_fit_and_a_reference_turns_it_round(one):
    logistic = numbers(pisa.regress(one, "sex = 'Female' ~ math + ESCS"))
    result = pisa.regress(one, "C(sex, ref='Male') ~ math + ESCS")
    np.testing.assert_allclose(numbers(result), logistic, rtol=1e-5)
    assert result.table["term"][0] == "Female: Intercept"


@pytest.mark.parametrize(
    ("formula", "options", "term", "flag"),
    [
        ("math ~ AGE + ESCS + I(2 * ESCS)", {}, "ESCS", r"told from I\(2 \* ESCS\)$"),
        ("math ~ ESCS + I(AGE > 99)", {}, "I(AGE > 99)", "0 for everyone"),
        ("math ~ ESCS + sector | school", {}, "sector[Private]", "not vary within school"),
        ("math ~ ESCS + sector | school", {"margins": True}, "margin: sector[Private]", "no est"),
        ("math ~ ESCS + z(ESCS)", {"predict": "ESCS=0"}, "predicted: ESCS = 0", "no estimate"),
        ("ESCS > 0.5 ~ AGE + ESCS + sex", {}, "AGE", "certainty from ESCS$"),
        ("ESCS > 0 ~ AGE + I(ESCS > 1) + sex", {}, "AGE", r"certainty from I\(ESCS > 1\)$"),
        ("escs_quarter ~ AGE + I(ESCS > 1)", {"family": "multinomial"}, "Top quarter: AGE", "> 1"),
        ("ESCS > 99 ~ AGE", {}, "AGE", "the same for everyone"),
        ("ST013Q01TA ~ sex", {"family": "quantile"}, "p50: sex[Male]", "tie"),
        ("math ~ sex", {"family": "quantile", "at": [99.5]}, "p99.5: sex[Male]", "lie beyond"),
        ("PV1MATH ~ C(CNTSTUID % 90)", {"test": "CNTSTUID % 90"}, "test: CNTSTUID % 90", "so many"),
    ],
)
def test_what_spoils_a_term_is_named(one, formula, options, term, flag):
    assert re.search(flag, cell(pisa.regress(one, formula, **options), term, "flag"))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("math > 400 ~ ESCS | school", {}, "Set `family` to linear"),
        ("math ~ 1 | school", {}, "no term beside"),
        ("math ~ ESCS | school + sex", {}, "one variable after"),
        ("math ~ ESCS", {"odds": True}, "needs a logistic"),
        ("math ~ ESCS", {"at": "10"}, "Set `family` to quantile"),
        ("math ~ ESCS", {"family": "quantile", "at": "0"}, "between 0 and 100"),
        ("math > 400 ~ ESCS", {"family": "quantile"}, "true or false"),
        ("math > 400 ~ ESCS", {"standardise": True}, r"z\(X\)"),
        ("ESCS ~ AGE", {"family": "multinomial"}, "2 to 12 categories"),
        ("C(sex) ~ AGE", {"family": "linear"}, "is multinomial"),
        ("math ~ ESCS", {"test": "ESC"}, "Did you mean ESCS"),
        ("math ~ ESCS", {"test": ""}, "no term"),
        ("math ~ ESCS, math ~ AGE", {"test": "ESCS,AGE"}, "no one formula"),
        ("math ~ ESCS", {"predict": "AGE"}, "Choose from ESCS"),
        ("math ~ ESCS", {"predict": "ESCS=high"}, "takes numbers"),
        ("math ~ sex", {"predict": "sex=Mael"}, "Did you mean Male"),
        ([], {}, "1 to 20 formulas"),
    ],
)
def test_a_request_that_means_nothing_is_refused(one, formula, options, message):
    with pytest.raises(InputError, match=message):
        pisa.regress(one, formula, **options)


def test_a_test_of_one_term_is_its_t_ratio_squared_also_in_a_gap(one):
    options = {"statistic": "regress", "by": "sex", "test": "ESCS"}
    for result in (
        pisa.regress(one, "math ~ ESCS", test="escs"),
        pisa.gap(one, "math ~ ESCS", **options),
    ):
        (slope, se), (f, _) = numbers(result)[[1, -1]]
        assert f == pytest.approx((slope / se) ** 2)


def test_an_average_odds_ratio_is_tested_against_one_and_a_test_has_no_average(data):
    formula = "math > 480 ~ I(CNTSTUID % 2) + ESCS"
    table = pisa.regress(data, formula, odds=True, test="ESCS").table
    assert "Average" not in table.filter(term="test: ESCS")["country"]
    *countries, average = table.filter(term="odds ratio: I(CNTSTUID % 2)").iter_rows(named=True)
    assert average["estimate"] == pytest.approx(np.mean([row["estimate"] for row in countries]))
    assert average["p_value"] > 0.01


def test_a_gap_compares_groups_within_each_model(one):
    formulas, options = ["math ~ ESCS", "math ~ ESCS + AGE"], {"family": "quantile", "at": [25]}
    gap = pisa.gap(one, formulas, statistic="regress", by="sex", **options)
    both = pisa.regress(one, formulas, by="sex", **options).table
    girls, boys = (both.filter(sex=sex) for sex in ("Female", "Male"))
    assert gap.table["model"].equals(girls["model"])
    np.testing.assert_allclose(gap.table["estimate"], girls["estimate"] - boys["estimate"])
    with pytest.raises(InputError, match="Say what to compare"):
        pisa.gap(one, formulas, statistic="regress")


def test_the_link_error_falls_on_predictions_and_not_on_slopes(cycles):
    options = {"statistic": "regress", "family": "quantile", "at": [50], "link_error": 30}
    trend = pisa.trend(*cycles, of="math ~ sex", predict="sex", test="sex", **options)
    assert cell(trend, "2018 - 2015: predicted: p50: sex = Male") == pytest.approx(20)
    assert cell(trend, "2018 - 2015: predicted: p50: sex = Male", "se") > 30
    slope_se = cell(trend, "2018: p50: sex[Male]", "se")
    assert cell(trend, "2018 - 2015: p50: sex[Male]", "se") == pytest.approx(slope_se * 2**0.5)
    assert cell(trend, "2018 - 2015: test: p50: sex", "p_value") == pytest.approx(1)
    with pytest.raises(InputError, match="Leave out `test`"):
        pisa.trend(*cycles, of="math ~ sex", test="Intercept", **options)


@pytest.mark.parametrize(
    ("formula", "options", "title", "text"),
    [
        ("math ~ ESCS", {"family": "quantile"}, "at each percentile", "Percentile of the outcome"),
        ("math ~ ESCS * sex", {"predict": "sex,ESCS"}, "Predicted values", "sex = Male"),
        ("math ~ sex", {"predict": "sex"}, "Predicted values", "Sex = Male"),
        ("math > 450 ~ ESCS + sex", {"odds": True}, "Odds ratios", "log scale"),
        (["math ~ ESCS", "math ~ ESCS | school"], {}, "Which variables go with", "Model 2"),
    ],
)
def test_the_first_figure_suits_the_request(one, formula, options, title, text):
    svg = to_svg(pisa.plot(pisa.regress(one, formula, **options)))
    assert title in svg and text in svg
