"""Regressions against R's survey, quantreg and nnet, against scikit-learn, and by simulation."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import regression_calibration as calibration
from sklearn.linear_model import QuantileRegressor

import pisalens as pisa
from pisalens.analyses.regression import quantile
from pisalens.analyses.regression.fitting import Basis

ORACLES = Path(__file__).parents[1] / "oracles"
THIRDS = "C(CASE WHEN math >= 510 THEN 3 WHEN math >= 430 THEN 2 ELSE 1 END) ~ ESCS + sex"
CURVED = "math >= 420.07 ~ ESCS * sex + I(ESCS ** 2)"
CASES = {
    # The formula, the options, and a pattern for the terms that R gave.
    "quantile": ("read ~ ESCS + sex + AGE", {"family": "quantile"}, r"^p\d+:"),
    "quantile_jackknife": ("math ~ BSBGHER", {"family": "quantile", "at": [25]}, ""),
    "quantile_pv_predictor": ("read ~ math", {"family": "quantile", "at": "75"}, ""),
    "absorbed": ("read ~ ESCS + sex | school", {}, ""),
    "absorbed_survey": ("read ~ ESCS + sex | CNTSCHID", {}, "ESCS|sex"),
    "absorbed_jackknife": ("math ~ BSBGHER | school", {}, ""),
    "one_sample": (["read ~ sex", "math ~ 0 + ESCS:I(IMMIG)"], {}, "Intercept|sex"),
    "multinomial": (THIRDS, {}, ""),
    "multinomial_margins": (THIRDS, {"margins": True}, "^margin"),
    "logistic_effects": (CURVED, {"margins": True, "predict": "ESCS=-1,1"}, "^margin|^predicted"),
    "predictive_means": ("read ~ ESCS + sex", {"predict": "sex"}, "^predicted"),
    "standardised": ("read ~ ESCS + sex", {"standardise": True}, "^standardised"),
    "indicators": ("read ~ ESCS + C(IMMIG)", {"missing": "indicator"}, "^[^R]"),
    "losses": ("read ~ ESCS + C(IMMIG)", {"losses": True}, "missing: [^r]"),
}


@pytest.fixture(scope="module")
def students():
    return pisa.load(ORACLES / "simulated-pisa-2018.csv")


def answer(case, samples="simulated"):
    return json.loads((ORACLES / f"regression-{samples}.json").read_text())[case]


def assert_matches(case, data, expected):
    formula, options, terms = CASES[case]
    table = pisa.regress(data, formula, **options).table.filter(pl.col("term").str.contains(terms))
    # nnet's own search stops short of the optimum.
    tolerance = 2e-5 if case.startswith("multinomial") else 1e-6
    for column in ("estimate", "se"):
        np.testing.assert_allclose(table[column], expected[column], rtol=tolerance, atol=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_matches_r_on_simulated_samples(case, students):
    data = ORACLES / "simulated-timss-2019.csv" if "jackknife" in case else students
    assert_matches(case, data, answer(case))


def test_matches_quantreg_on_a_real_file(turkey):
    assert_matches("quantile", turkey, answer("quantile", "real"))


def test_an_odds_ratio_has_the_interval_and_the_test_of_its_logarithm(students):
    table = pisa.regress(students, "math >= 420.07 ~ ESCS + sex", odds=True).table
    ratios, expected = table[3:], answer("odds")
    for ours, theirs in (("estimate", "estimate"), ("ci_low", "low"), ("ci_high", "high")):
        np.testing.assert_allclose(ratios[ours], expected[theirs], rtol=1e-6)
    np.testing.assert_allclose(ratios["p_value"], table["p_value"][1:3])


@pytest.mark.parametrize(("outcome", "case"), [("PV1READ", "one_pv"), ("read", "all_pvs")])
def test_a_joint_test_rests_on_the_chi_square_of_survey_and_mitools(students, outcome, case):
    table = pisa.regress(students, f"{outcome} ~ ESCS + C(IMMIG)", test="IMMIG").table
    f, count, denominator = table.select("estimate", "df", "df_denominator").row(-1)
    chi_square = f * count * (denominator + count - 1) / denominator
    assert (count, chi_square) == (2, pytest.approx(answer("chi_square")[case][0]))
    assert denominator < 20, "The sample has 20 variance zones."


@pytest.mark.parametrize("seed", range(12))
def test_every_quantile_fit_has_the_least_loss_even_with_ties_and_zero_weights(seed, monkeypatch):
    # So few near students that most replicates need a second try.
    monkeypatch.setattr(quantile, "NEAR", 1)
    rng = np.random.default_rng(seed)
    size, share = int(rng.integers(40, 400)), rng.choice([0.03, 0.25, 0.5, 0.9])
    x = np.vstack([np.ones(size), rng.integers(0, 2, (2, size)), rng.standard_t(2, size).round()])
    y = (x.sum(axis=0) + rng.standard_t(2, size)).round(seed % 3)
    weights = rng.integers(0, 3, (4, size)) * (rng.uniform(1, 50, size) if seed % 2 else 1.0)
    weights[0] = weights.mean(axis=0)
    found = quantile.fit_quantiles(Basis.of(x, weights[0]), y[None], weights, [share])[0, :, 0]
    for ours, weight in zip(found, weights, strict=True):
        theirs = QuantileRegressor(quantile=share, alpha=0, fit_intercept=False).fit(x.T, y, weight)
        residuals = y - np.array([ours, theirs.coef_]) @ x
        losses = (residuals * (share - (residuals < 0))) @ weight
        assert losses[0] == pytest.approx(losses[1], rel=1e-7)


def test_intervals_cover_and_tests_hold_their_level_under_informative_sampling():
    design = calibration.Design(zones=40, students=10)
    samples = [calibration.sample(design, seed) for seed in range(40)]
    assert np.mean([[*calibration.covered(data).values()] for data in samples]) > 0.88
    assert np.mean([[*calibration.rejected(data, ["linear"]).values()] for data in samples]) < 0.12


def test_absorbs_the_schools_of_mexico(world):
    table = pisa.regress(world, "PV1MATH ~ ESCS | school", countries="MEX").table
    names = ["SCHOOLID", "PV1MATH", "ESCS", "W_FSTUWT"]
    frame = pisa.load(world, countries="MEX").read(names).select(names).drop_nulls()
    weight = pl.col("W_FSTUWT")
    y, x = (
        pl.col(name) - ((pl.col(name) * weight).sum() / weight.sum()).over("SCHOOLID")
        for name in ("PV1MATH", "ESCS")
    )
    slope = frame.select((x * y * weight).sum() / (x * x * weight).sum()).item()
    assert table["estimate"][0] == pytest.approx(slope)
    assert table["schools"][0] > 1100
