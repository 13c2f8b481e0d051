"""Regressions under `gap` and `trend`, and figures whose terms need care with the axis."""

import polars as pl
import pytest
from scipy import stats

import pisalens as pisa


@pytest.fixture(scope="module")
def one(small):
    return small.students.filter(CNT="XAA")


def test_a_test_of_differences_has_the_degrees_of_freedom_behind_its_p_value(one):
    formula, options = "math ~ ESCS + AGE", {"statistic": "regress", "test": "ESCS,AGE"}
    earlier = one.with_columns(pl.col("AGE").reverse(), CYC=pl.lit("06MS"))
    gap = pisa.gap(one, formula, by="sex", **options)
    trend = pisa.trend(earlier, one, of=formula, **options)
    for result, sides in ((gap, "Female - Male"), (trend, "2018 - 2015")):
        (row,) = result.table.filter(term=f"{sides}: test: ESCS, AGE").to_dicts()
        assert row["df"] == 2
        assert row["p_value"] == pytest.approx(
            stats.f.sf(row["estimate"], 2, row["df_denominator"])
        )


def test_a_test_of_a_constant_outcome_does_not_blame_the_number_of_terms(one):
    table = pisa.regress(one, "I(0 * AGE) ~ sex", test="sex").table
    assert table.filter(term="test: sex")["flag"].item().endswith("have no sampling error")


def test_odds_ratios_near_one_have_ticks_within_their_axis(one):
    result = pisa.regress(one, "math > 480 ~ read", odds=True)
    high = result.table.filter(term="odds ratio: read")["ci_high"].item()
    (panel,) = pisa.plot(result, "odds").to_dict()["concat"]
    ticks = panel["layer"][1]["encoding"]["x"]["axis"]["values"]
    assert high < 1.1 and any(1 < tick <= high for tick in ticks)
