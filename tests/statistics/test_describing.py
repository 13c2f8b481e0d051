"""`describe` and `reliability`: against R, and against planted truths."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import numbers

import pisalens as pisa
from pisalens import InputError
from pisalens.present.page.tables import page_tables
from pisalens.present.report import Document

ORACLES = Path(__file__).parents[1] / "oracles"
SAMPLE = ORACLES / "simulated-pisa-2018.csv"
ANSWERS = json.loads((ORACLES / "describing.json").read_text())
MIXED = "ESCS,ST013Q01TA,AGE,IMMIG"
ITEMS = list("ABCDEF")
CASES = {
    "description": lambda: numbers(pisa.describe(SAMPLE, "math,ESCS,C(IMMIG)")),
    "reliability": lambda: numbers(pisa.reliability(SAMPLE, MIXED)),
    "reliability_of_scores": lambda: numbers(pisa.reliability(SAMPLE, "math,read,ESCS")),
    "pairwise_alpha": lambda: numbers(pisa.reliability(SAMPLE, MIXED, pairwise=True))[:1],
}


@pytest.mark.parametrize("case", CASES)
def test_matches_survey_and_mitools(case):
    expected = [ANSWERS[case]["estimate"], ANSWERS[case]["se"]]
    np.testing.assert_allclose(CASES[case]().T, expected, rtol=1e-6, atol=1e-9)


def test_alpha_is_that_of_svycralpha():
    assert CASES["reliability"]()[0, 0] == pytest.approx(ANSWERS["svycralpha"][0])


@pytest.fixture(scope="module")
def answers(extract):
    """Six items that each correlate 0.5 with every other, and one that is noise."""
    frame, rng = extract(2018, ["JPN"] * 10), np.random.default_rng(1)
    trait = rng.normal(size=frame.height)
    items = {name: trait + rng.normal(size=frame.height) for name in ITEMS}
    return frame.with_columns(**items, NOISE=rng.normal(size=frame.height))


def loaded(frame, year=2018):
    return pisa.load(frame, cycle=year)


def test_a_planted_scale_is_recovered(answers):
    result = pisa.reliability(loaded(answers), ITEMS)
    truth = [6 / 7, *[5 / 6] * 6, *[5 / 60**0.5] * 6]
    value, se = numbers(result).T
    assert (abs(value - truth) < 3 * se).all() and se.max() < 0.02
    assert not any("against" in note for note in result.notes)


@pytest.mark.parametrize("turned", ["A", "CE", "BDF"])
def test_reversed_items_are_named_and_the_remedy_works(answers, turned):
    data = loaded(answers.with_columns(-pl.col(*turned)))
    result = pisa.reliability(data, [*ITEMS, "NOISE"])
    named = [item for item in [*ITEMS, "NOISE"] if f"write reverse({item})" in str(result.notes)]
    assert named == [*turned]
    assert f"{turned[0]} runs against" in result.table["flag"][0]
    mended = pisa.reliability(data, [f"reverse({i})" if i in turned else i for i in ITEMS])
    np.testing.assert_allclose(numbers(mended), numbers(pisa.reliability(loaded(answers), ITEMS)))


def test_rotated_forms_need_pairwise(answers):
    unseen = (
        pl.when(pl.col("CNTSTUID") % 6 != place).then(pl.col(item))
        for place, item in enumerate(ITEMS)
    )
    data = loaded(answers.with_columns(unseen))
    with pytest.raises(InputError, match="set `pairwise`"):
        pisa.reliability(data, ITEMS)
    value, se = numbers(pisa.reliability(data, ITEMS, pairwise=True))[0]
    assert abs(value - 6 / 7) < 3 * se < 0.03


def test_two_items_and_a_constant_one(answers):
    data = loaded(answers.with_columns(SAME=pl.lit(0.1)))
    pair = pisa.reliability(data, "A,B")
    assert pair.table["term"].to_list() == ["alpha", "item-total: A", "item-total: B"]
    assert numbers(pair)[1] == pytest.approx(numbers(pisa.correlation(data, "A", "B"))[0])
    table = pisa.reliability(data, "A,B,SAME").table
    assert table.filter(term="item-total: SAME")["flag"].item().startswith("SAME is constant")
    assert "SAME is constant" in table.filter(term="alpha")["flag"].item()
    assert table.filter(term="alpha without: SAME")["estimate"].item() == pytest.approx(
        numbers(pair)[0, 0]
    )


@pytest.mark.parametrize(
    ("items", "message"), [("A", "2 to 100 items"), ("A,B,a", "named twice"), ("A,CNT", "text")]
)
def test_what_is_no_scale_is_refused(answers, items, message):
    with pytest.raises(InputError, match=message):
        pisa.reliability(loaded(answers), items)


def test_gap_and_trend_of_alpha(answers):
    is_odd = pl.col("CNTSTUID") % 2 == 1
    noisy = answers.with_columns(pl.col("A") + 3 * pl.col("NOISE") * is_odd)
    options = {"statistic": "reliability"}
    gap = pisa.gap(loaded(noisy), ITEMS, by="CNTSTUID % 2 = 1", **options)
    trend = pisa.trend(loaded(answers, 2015), loaded(noisy), of=ITEMS, **options)
    for result, term in ((gap, "true - false: alpha"), (trend, "2018 - 2015: alpha")):
        assert result.table.filter(term=term)["ci_high"].item() < 0


def test_numbers_and_categories_are_told_apart_as_in_a_formula(data):
    texts = ["ESCS", "sex", "I(sex)", "ESCS > 0", "escs_quarter", "C(ROUND(AGE))"]
    table = pisa.describe(data, texts, countries="XAA").table
    first = dict(table.group_by("variable").agg(pl.first("term")).rows())
    assert [*map(first.get, texts)] == ["mean", "Female", "mean", "false", "Bottom quarter", "15"]
    missing = dict(table.filter(term="missing").select("variable", "estimate").rows())
    assert missing["ESCS"] > 0
    assert missing["escs_quarter"] == pytest.approx(missing["ESCS"]) == missing["ESCS > 0"]


def test_a_planted_missing_share_is_weighted_and_counts_everyone(extract):
    frame = extract(2018, ["JPN", "KOR"])
    is_asked = (pl.col("CNT") == "JPN") & (pl.col("CNTSTUID") % 2 == 0)
    frame = frame.with_columns(
        X=pl.when(is_asked).then("AGE"),
        W_FSTUWT=pl.when(is_asked).then(30.0).otherwise(10.0),
    )
    data = loaded(frame)
    table = pisa.describe(data, "X").table
    assert table.filter(term="missing")["estimate"].to_list() == pytest.approx([25, 100, 62.5])
    assert table.filter(country="JPN")["students"].to_list() == [150, 150, 300]
    assert "without KOR" in table.filter(country="Average", term="mean")["flag"].item()
    assert pisa.describe(data, "X", countries="KOR").table["term"].to_list() == ["missing"]
    terms = pisa.describe(data, "IF(X IS NULL, 'yes', 'missing')", countries="JPN").table["term"]
    assert terms.to_list() == ["“missing”", "yes", "missing"]


def test_gap_and_trend_of_a_description(small, data):
    options = {"by": "sex", "where": "AGE > 15.5", "countries": "XAA"}
    found = pisa.gap(data, "math,ESCS", statistic="describe", **options).table
    expected = numbers(pisa.gap(data, "ESCS", statistic="sd", **options))[0]
    row = found.filter(variable="ESCS", term="Female - Male: sd")
    assert row.select("estimate", "se").row(0) == pytest.approx(expected)
    later = small.students.filter(CNT="XAA")
    earlier = later.with_columns(CYC=pl.lit("06MS"))
    trend = pisa.trend(earlier, later, of="math,sex", statistic="describe").table
    row = trend.filter(variable="math", term="2018 - 2015")
    assert row.select("estimate", "se").row(0) == pytest.approx(
        numbers(pisa.trend(earlier, later))[2]
    )


def test_the_page_has_one_table_with_a_column_for_each_group(data):
    result = pisa.describe(data, "ESCS,sector", by="sex", countries="XAA")
    (table,) = page_tables(result, Document.of(result).atlas)
    assert [column.heading for column in table.columns] == [
        "Country",
        "Variable",
        "Statistic",
        "Female",
        "Male",
    ]
    value, se = numbers(result)[0]
    digits = len(table.rows[0].cells[3].partition(" ")[0].partition(".")[2])
    assert digits in (2, 3)
    assert table.rows[0].cells[1:4] == [
        "Socio-economic status (ESCS)",
        "Mean",
        f"{value:.{digits}f} ({se:.{digits}f})",
    ]
    assert len({row.cells[1] for row in table.rows}) == 2


@pytest.mark.parametrize("options", [{"by": "sex", "countries": "XAA"}, {}])
def test_each_has_its_figures(data, options):
    described = pisa.describe(data, "math,sector", **options)
    assert "% missing" in pisa.plot(described, "description").to_json()
    scale = pisa.reliability(data, "math,read,0 - scie", **options)
    assert "seem reversed: 0 - scie" in pisa.plot(scale, "alpha").to_json()
    assert "0 - scie (reversed?)" in pisa.plot(scale, "items").to_json()


def test_a_score_as_categories_has_its_levels_and_a_condition_in_i_is_a_number(data):
    found = pisa.describe(data, "C(math)", countries="XAA")
    levels = pisa.levels(data, "math", countries="XAA").table
    both = found.table.join(levels, on="term")
    assert both.height == found.table.height - 1 > 4
    np.testing.assert_allclose(both.select("estimate", "se"), both.select("^(estimate|se)_right$"))
    number, shares = (pisa.describe(data, x, countries="XAA") for x in ("I(ESCS > 0)", "ESCS > 0"))
    assert number.table["term"][0] == "mean"
    assert 100 * numbers(number)[0] == pytest.approx(numbers(shares)[1])
