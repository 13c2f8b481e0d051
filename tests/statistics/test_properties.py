"""What must hold on any data."""

import numpy as np
import polars as pl
import pytest
from helpers import MATH, numbers, relabelled, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pisalens as pisa
from pisalens import InputError
from pisalens.analyses.correlation import spearman
from pisalens.design.quantiles import quantiles
from pisalens.design.replicates import BUILT_REPLICATES, fay_factor, unit_factors
from pisalens.language.equal_groups import EqualGroups

STATISTICS = {
    "mean": lambda d, **o: pisa.mean(d, "math", by="escs_quarter", **o),
    "sd": lambda d, **o: pisa.sd(d, "ESCS", by="sex", **o),
    "percentiles": lambda d, **o: pisa.percentiles(d, "read", **o),
    "shares": lambda d, **o: pisa.shares(d, "ST013Q01TA", where="math > 450", **o),
    "levels": lambda d, **o: pisa.levels(d, **o),
    "spearman": lambda d, **o: pisa.correlation(d, "math", "ESCS", method="spearman", **o),
    "linear": lambda d, **o: pisa.regress(d, "math ~ escs_quarter + AGE", **o),
    "logistic": lambda d, **o: pisa.regress(d, "math > 480 ~ ESCS", **o),
    "gap": lambda d, **o: pisa.gap(d, "math", between="average", **o),
    "describe": lambda d, **o: pisa.describe(d, "ESCS,ST013Q01TA", by="sex", **o),
    "reliability": lambda d, **o: pisa.reliability(d, "math,read,ESCS", **o),
    "decompose": lambda d, **o: pisa.decompose(d, "math ~ ESCS + ST013Q01TA", by="sex", **o),
    "equity": lambda d, **o: pisa.equity(d, **o),
}
values_and_counts = st.lists(
    st.tuples(st.integers(0, 12), st.integers(1, 5)), min_size=2, max_size=150
).map(lambda rows: np.array(rows).T)


@pytest.mark.parametrize("name", STATISTICS)
def test_row_order_weight_scale_and_cores_change_nothing(small, name):
    statistic, students = STATISTICS[name], small.students.filter(pl.col("CNT") < "XAD")
    expected = statistic(students, jobs=1)
    assert statistic(students.sample(fraction=1, shuffle=True, seed=2), jobs=2).table.equals(
        expected.table
    )
    scaled = statistic(students.with_columns(pl.col("^W_FST.*$") * 0.0137))
    np.testing.assert_allclose(numbers(scaled), numbers(expected), rtol=1e-8)


@given(values_and_counts, st.sampled_from([0.1, 0.25, 0.5, 0.9]))
def test_a_weight_counts_as_that_many_students(rows, share):
    values, counts = rows
    found = quantiles(values[None] * 1.0, counts[None] * 0.1, [share]).item()
    assert (
        found
        == np.sort(np.repeat(values, counts))[int(np.ceil(round(share * counts.sum(), 9))) - 1]
    )
    other = np.arange(len(values)) % 4 * 1.0
    if np.ptp(values):
        expected = stats.spearmanr(np.repeat(values, counts), np.repeat(other, counts)).statistic
        assert spearman(
            values[None] * 1.0, other[None], counts[None] * 1.0
        ).item() == pytest.approx(expected, abs=1e-12)


@given(values_and_counts)
def test_each_quarter_holds_a_quarter_despite_ties(rows):
    values, weights = rows[0] * 1.0, np.array([rows[1], rows[1][::-1]], float)
    shares = EqualGroups(values, weights).shares(values)
    np.testing.assert_allclose((shares * weights).sum(axis=-1) / weights.sum(axis=-1), 0.25)
    assert shares.min() >= 0


@given(st.lists(st.integers(2, 30), min_size=1, max_size=8))
def test_built_replicates_give_the_textbook_variance_of_a_total(sizes):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    totals = np.random.default_rng(len(strata)).normal(size=len(strata)) + strata
    factors = unit_factors(strata)
    textbook = sum(size * totals[strata == s].var(ddof=1) for s, size in enumerate(sizes))
    assert fay_factor(BUILT_REPLICATES) * np.sum(
        (factors @ totals - totals.sum()) ** 2
    ) == pytest.approx(textbook)
    assert factors.min() > 0


def test_intervals_cover_the_planted_means():
    simulation = simulated(100, 600)
    table = pisa.mean(simulation.students, "math", average="none").table
    truth = pl.Series([country.mean for country in simulation.truth])
    assert 0.88 <= truth.is_between(table["ci_low"], table["ci_high"]).mean() < 1


def test_averages_and_gaps_between_countries(data):
    *countries, average = numbers(pisa.mean(data, "math"))
    values, errors = np.transpose(countries)
    assert average == pytest.approx([values.mean(), np.linalg.norm(errors) / 6])
    pair = pisa.gap(data, "math", between="Alandria,xab")
    assert pair.table["term"].item() == "XAA - XAB"
    assert numbers(pair)[0] == pytest.approx([values[0] - values[1], np.hypot(*errors[:2])])
    # The OECD's formula for a country against an average that includes it.
    se = np.sqrt(((6 - 1) ** 2 - 1) * errors[0] ** 2 + errors @ errors) / 6
    assert numbers(pisa.gap(data, "math", between="XAA,average"))[0] == pytest.approx(
        [values[0] - values.mean(), se]
    )


def test_gaps_between_groups_and_percentiles(data):
    assert pisa.gap(data, "math", by="sex").table["term"][0] == "Female - Male"
    quarters_gap = pisa.gap(data, "math", by="escs_quarter")
    in_equity = pisa.equity(data).table.filter(term="Top quarter - Bottom quarter")
    np.testing.assert_allclose(numbers(quarters_gap), in_equity.select("estimate", "se"))
    spread = pisa.percentiles(data, "math").table.filter(term="p90 - p10")
    assert pisa.gap(data, "math", between="p90,p10").table.equals(spread)
    reverse = pisa.gap(data, "math", by="sex,sector", between="male,female", countries="XAA").table
    assert reverse.select("sector", "term").rows() == [
        ("Public", "Male - Female"),
        ("Private", "Male - Female"),
    ]


def test_a_ranking_says_which_neighbours_differ(data):
    table = pisa.ranking(data).table.drop_nulls("rank")
    assert table["estimate"].is_sorted(descending=True)
    differs = -table["estimate"].diff()[1:] > 1.96 * (table["se"] ** 2).rolling_sum(2)[1:].sqrt()
    assert table["above_next"][:-1].to_list() == differs.to_list()
    assert set(differs) == {True, False}


def test_a_score_on_a_bound_is_in_the_higher_level(small):
    on_bound = small.students.head(300).with_columns(pl.lit(420.07).alias(pv) for pv in MATH)
    shares = dict(pisa.levels(on_bound).table.select("term", "estimate").iter_rows())
    assert (shares["Level 2"], shares["Below Level 2"]) == pytest.approx((100, 0))


def test_subscales_and_expressions_work_anywhere(turkey):
    assert pisa.mean(turkey, "rcli").table["flag"].item() is None
    sql, polars = (
        pisa.mean(turkey, "math", where=w)
        for w in ("escs < 0 AND IMMIG IN ('native')", (pl.col("ESCS") < 0) & (pl.col("IMMIG") == 1))
    )
    assert sql.table.equals(polars.table)


@pytest.mark.parametrize(
    ("formula", "flagged", "flag"),
    [
        ("math ~ AGE + ESCS + I(2 * ESCS)", ["ESCS", "I(2 * ESCS)"], "collinear"),
        ("math ~ ESCS + SIMULATED", ["Intercept", "SIMULATED"], "collinear"),
        ("ESCS > 0.5 ~ ESCS", ["Intercept", "ESCS"], "separated"),
        (
            "ST013Q01TA > 3 ~ AGE + I(ST013Q01TA == 6)",
            ["Intercept", "AGE", "I(ST013Q01TA == 6)"],
            "separated",
        ),
    ],
)
def test_a_fit_that_is_not_identified_gives_no_number(data, formula, flagged, flag):
    table = pisa.regress(data, formula, countries="XAA").table
    assert table.filter(pl.col("estimate").is_null())["term"].to_list() == flagged
    assert table.filter(pl.col("flag").str.contains(flag))["term"].to_list() == flagged


def test_empty_and_small_groups_are_flagged_and_left_out_of_averages(data):
    table = pisa.mean(
        data, "math", where="CNT NOT IN ('XAA', 'XAB') OR (CNT = 'XAB' AND CNTSCHID % 100 < 4)"
    ).table
    assert table["flag"].to_list() == [
        "no students",
        "fewer than 30 students or 5 schools",
        *[None] * 4,
        "without XAA and XAB",
    ]
    assert table["estimate"][-1] == pytest.approx(table["estimate"][2:6].mean())
    one_sided = pisa.gap(data, "math", by="sex", where="CNT != 'XAA' OR sex = 1").table.row(
        0, named=True
    )
    assert (one_sided["estimate"], one_sided["flag"]) == (None, "no students in Male")
    with pytest.raises(InputError, match="No student"):
        pisa.mean(data, "math", where="ESCS > 50")


@pytest.fixture(scope="module")
def two_cycles(small):
    codes = ["JPN", "KOR", "TUR", "BRA", "SWE", "PER"]
    later = relabelled(simulated(5, 900, seed=2), codes)[0].with_columns(CYC=pl.lit("08MS"))
    return relabelled(small, codes)[0], later


def changes(result):
    return (
        result.table.filter(pl.col("term").str.starts_with("2022 - 2018"))
        .select("estimate", "se")
        .to_numpy()
    )


def test_a_trend_adds_the_link_error_once_and_only_where_it_applies(two_cycles):
    shared = "BRA,JPN,KOR,SWE,TUR"
    before, after = (numbers(pisa.mean(cycle, "math", countries=shared)) for cycle in two_cycles)
    expected = [after[:, 0] - before[:, 0], np.sqrt(before[:, 1] ** 2 + after[:, 1] ** 2 + 2.24**2)]
    np.testing.assert_allclose(changes(pisa.trend(*two_cycles[::-1])).T, expected)
    before, after = (
        numbers(pisa.gap(cycle, "math", by="sex", countries=shared)) for cycle in two_cycles
    )
    np.testing.assert_allclose(
        changes(pisa.trend(*two_cycles, statistic="gap", by="sex"))[:, 1],
        np.hypot(before[:, 1], after[:, 1]),
    )


def test_the_link_error_of_a_level_follows_the_density_at_its_bound(two_cycles):
    linked, unlinked = (
        changes(pisa.trend(*two_cycles, statistic="levels", link_error=link, countries="KOR"))[
            -2, 1
        ]
        for link in (5, 0)
    )
    mean, sd = (
        numbers(f(two_cycles[1], "math", countries="KOR"))[0, 0] for f in (pisa.mean, pisa.sd)
    )
    assert (linked**2 - unlinked**2) ** 0.5 == pytest.approx(
        100 * 5 * stats.norm.pdf(420.07, mean, sd), rel=0.2
    )


def test_what_a_trend_refuses(two_cycles):
    with pytest.raises(InputError, match="MISCED does not mean the same"):
        pisa.trend(*two_cycles, by="MISCED")
    with pytest.raises(InputError, match="use `trend`"):
        pisa.mean(two_cycles[1], "math") - pisa.mean(two_cycles[0], "math")


def test_the_trend_escs_file_is_used_or_its_absence_flagged(two_cycles, tmp_path):
    plain = pisa.trend(*two_cycles, of="ESCS")
    assert plain.table["flag"].str.contains("not on one scale").all()
    two_cycles[0].select(
        cycle=7, cnt="CNT", schoolid=pl.col("CNTSCHID") % 1e5, studentid=pl.col("CNTSTUID") % 1e5,
        escs_trend=pl.when(pl.col("ESCS") < 90).then(pl.col("ESCS") + 0.25),
    ).write_csv(tmp_path / "escs_trend.csv")  # fmt: skip
    two_cycles[1].write_parquet(tmp_path / "students.parquet")
    rescaled = pisa.trend(two_cycles[0], tmp_path, of="ESCS")
    np.testing.assert_allclose(changes(rescaled), changes(plain) - [0.25, 0])
    assert rescaled.table["flag"].is_null().all()


def test_a_trend_follows_codes_where_the_wording_changed(real):
    cycles = (real / "pisa2015-tur", real / "pisa2018-tur")
    result = pisa.trend(*cycles, of="ST062Q01TA", statistic="shares")
    assert result.table.filter(pl.col("term").str.starts_with("2018:"))[
        "estimate"
    ].sum() == pytest.approx(100)
    assert any("labels of ST062Q01TA differ" in note for note in result.notes)


def test_a_transform_in_a_formula_fits_the_same_curve(data):
    plain, transformed = (
        pisa.regress(data, f"math ~ {terms}", countries="XAA")
        for terms in ("ESCS + I(ESCS**2)", "poly(ESCS, 2)")
    )
    assert numbers(transformed)[-1] == pytest.approx(numbers(plain)[-1])
