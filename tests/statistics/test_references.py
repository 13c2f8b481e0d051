"""Against the OECD's and the IEA's published figures, and against R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import numbers

import pisalens as pisa

ORACLES = Path(__file__).parents[1] / "oracles"


@pytest.mark.parametrize(
    ("name", "estimate", "se"),
    [
        ("pisa2012-tur", 447.9844, 4.8297),
        ("pisa2015-tur", 420.4540, 4.1289),
        ("pisa2018-tur", 453.5078, 2.2604),
        ("timss2015-jpn", 592.8260, 1.9503),
        ("timss2019-tur", 495.6297, 4.2943),
    ],
)
def test_published_maths_means(real, name, estimate, se):
    assert numbers(pisa.mean(real / name, "math"))[0] == pytest.approx([estimate, se], abs=1e-4)


def test_every_published_figure_for_turkey(real):
    if not (path := real.parent / "reference/pisa_published_turkey.csv").exists():
        pytest.skip("needs the table of published figures beside the real files")
    terms = {
        "mean": "mean",
        "sd": "sd",
        "pct_below_level2": "Below Level 2",
        "pct_level5_plus": "Level 5 or above",
        "p90_minus_p10": "p90 - p10",
    }
    published = pl.read_csv(path).filter(pl.col("statistic").is_in([*terms]))
    assert published.height == 30
    for (cycle, domain), rows in published.group_by("cycle", "domain"):
        data = pisa.load(real / f"pisa{cycle}-tur")
        found = pl.concat(
            f(data, domain).table for f in (pisa.mean, pisa.sd, pisa.levels, pisa.percentiles)
        )
        for statistic, *expected in rows.select("statistic", "estimate", "se").iter_rows():
            row = found.filter(term=terms[statistic]).select("estimate", "se").row(0)
            assert row == pytest.approx(expected, abs=0.01 if "p90" in statistic else 0.001), (
                cycle,
                domain,
                statistic,
            )


def skewness(frame, weights):
    deviations = frame["math"].to_numpy() - np.average(frame["math"], weights=weights)
    return (
        np.average(deviations**3, weights=weights)
        / np.average(deviations**2, weights=weights) ** 1.5
    )


def as_timss_2011(data):
    """The same students under the jackknife that TIMSS used before 2015."""
    columns = ["IDCNTRY", "IDSCHOOL", "IDSTUD", "TOTWGT", "JKZONE", "JKREP", "math"]
    return pisa.load(pisa.load(data).to_polars(columns), cycle="timss8-2011")


def equity_without_models(data):
    """The two terms of a two-level model are compared with WeMix, and the mean with `mean`."""
    found = pisa.equity(data, "math")
    others = ("between_schools", "social_inclusion", "mean of all")
    return found.with_rows(row for row in found.rows if row.term not in others)


CASES = {
    "mean_by_small_groups": lambda d: pisa.mean(d, "math", by="IMMIG"),
    "mean_with_gaps": lambda d: pisa.mean(d, "ESCS"),
    "mean_where_pv": lambda d: pisa.mean(d, "read", where="math >= 420.07 AND sex = 'Female'"),
    "mean_by_pv": lambda d: pisa.mean(d, "ESCS", by="math >= 500"),
    "mean_by_quarter": lambda d: pisa.mean(d, "read", by="escs_quarter"),
    "sd_by_small_groups": lambda d: pisa.sd(d, "ESCS", by="IMMIG"),
    "percentiles_by_small_groups": lambda d: pisa.percentiles(d, "math", at=[25], by="IMMIG"),
    "percentiles_with_ties": lambda d: pisa.percentiles(d, "ESCS", at="5,50"),
    "shares": lambda d: pisa.shares(d, "ST013Q01TA"),
    "levels": lambda d: pisa.levels(d, "math", cuts=[400, 550]),
    "pearson_pvs": lambda d: pisa.correlation(d, "math", "read"),
    "pearson_small_groups": lambda d: pisa.correlation(d, "math", "ESCS", by="IMMIG"),
    "spearman_pvs": lambda d: pisa.correlation(d, "math", "read", method="spearman"),
    "spearman_ties": lambda d: pisa.correlation(d, "math", "ST013Q01TA", method="spearman"),
    "linear": lambda d: pisa.regress(d, "read ~ ESCS + AGE + I(AGE**2)"),
    "linear_categories": lambda d: pisa.regress(d, "read ~ ESCS * sex + C(IMMIG)"),
    "linear_pvs": lambda d: pisa.regress(d, "read ~ math + ESCS"),
    "logistic": lambda d: pisa.regress(d, "math >= 420.07 ~ ESCS + sex"),
    "logistic_pv_predictor": lambda d: pisa.regress(d, "sex = 'Female' ~ read + math"),
    "gap": lambda d: pisa.gap(d, "math", by="sex"),
    "gap_between_statistics": lambda d: pisa.mean(d, "read") - pisa.mean(d, "math"),
    "difference_of_domains": lambda d: pisa.mean(d, "math - read"),
    "equity": equity_without_models,
    "skewness": lambda d: pisa.statistic(d, skewness, "math"),
    "timss_mean": lambda d: pisa.mean(d, "math"),
    "timss_mean_as_in_2011": lambda d: pisa.mean(as_timss_2011(d), "math"),
    "timss_linear": lambda d: pisa.regress(d, "math ~ BSBGHER"),
    "timss_percentile": lambda d: pisa.percentiles(d, "math", at=[90]),
}


def assert_matches_r(case, data, answers):
    expected = json.loads((ORACLES / answers).read_text())[case]
    np.testing.assert_allclose(
        numbers(CASES[case](data)).T, [expected["estimate"], expected["se"]], rtol=1e-6
    )


@pytest.mark.parametrize("case", CASES)
def test_matches_survey_and_mitools_on_simulated_samples(case):
    file = "simulated-timss-2019.csv" if case.startswith("timss") else "simulated-pisa-2018.csv"
    assert_matches_r(case, ORACLES / file, "survey-simulated.json")


@pytest.mark.parametrize("case", CASES)
def test_matches_survey_and_mitools_on_real_files(case, turkey, real):
    data = real / "timss2019-tur" if case.startswith("timss") else turkey
    assert_matches_r(case, data, "survey-real.json")


@pytest.mark.parametrize(("stratum", "se"), [(None, 2.0), ("none", 5.3)])
def test_replicates_built_from_schools(real, stratum, se):
    result = pisa.mean(real / "pisa2018-tur", "PV1MATH", replicates="none", stratum=stratum)
    assert numbers(result)[0, 1] == pytest.approx(se, abs=0.06)
    assert "replicates built from schools" in result.table["flag"].item()
    assert "one plausible value" in result.table["flag"].item()
