"""The statistics' sentences and figures say what their tables hold, and no more."""

import json
import re

import polars as pl
import pytest
from helpers import MATH, relabelled, simulated

import pisalens
from pisalens.present.page.findings import findings
from pisalens.present.page.tables import page_tables
from pisalens.present.plotting import to_svg
from pisalens.present.report import Document
from pisalens.present.sentences import ordinal
from pisalens.present.views import views_of

IS_GIRL = pl.col("ST004D01T") == 1


def said(result, focus=None):
    report = Document.of(result, focus)
    return " ".join(findings(report.chapters[0], report.atlas))


def shown(result):
    """The page's tables, each as its columns by their headings."""
    return [
        {c.heading: [row.cells[n] for row in table.rows] for n, c in enumerate(table.columns)}
        for table in page_tables(result, Document.of(result).atlas)
    ]


def rows_drawn(chart):
    """The rows of each of a chart's sets of data."""
    sets = chart.to_dict(validate=False).get("datasets", {}).values()
    return [json.loads(rows) for rows in sets]


def shifted(students, shift):
    return students.with_columns(pl.col(MATH) + shift)


def copies(students, shifts):
    """One sample under several names, so that the countries differ by just these shifts."""
    parts = [shifted(students, shift).with_columns(CNT=pl.lit(c)) for c, shift in shifts.items()]
    return pl.concat(parts)


def earlier(students):
    return students.with_columns(CYC=pl.lit("06MS"))


@pytest.fixture(scope="module")
def one():
    return simulated(1, 900, groups=1).students


@pytest.fixture(scope="module")
def crowd(one):
    """Ten countries within a point of each other, below one and above another."""
    close = {f"XA{letter}": -place / 10 for place, letter in enumerate("BCDEFGHIJK")}
    return pisalens.ranking(copies(one, {"XAA": 100, **close, "XAL": -100}), "math")


def test_a_finding_gives_the_rank_its_range_and_every_peer(crowd):
    text, names = said(crowd, "XAD"), crowd.country_names
    assert "ranks 4th of 12 countries; chance allows any rank from 2nd to 11th" in text
    (table,) = shown(crowd)
    assert (table["Rank"][3], table["Possible ranks"][3]) == ("4", "2 to 11")
    for code, name in names.items():
        is_peer = code not in ("XAA", "XAD", "XAL")
        assert (name in text.partition("is not clearly different from")[2]) == is_peer
        assert (name in table["Not clearly different from"][3]) == is_peer


def test_a_country_without_peers_has_one_rank(crowd):
    assert "clearly above the countries' average" in said(crowd, "XAA")
    assert "ranks 1st of 12 countries. Alandria differs clearly from each" in said(crowd, "XAA")
    assert "clearly below the countries' average" in said(crowd, "XAL")
    assert "not clearly different from the countries' average" in said(crowd, "XAC")
    assert "not clearly ahead" not in said(crowd)


def test_the_figure_shades_the_picked_countrys_peers(crowd):
    def shaded(focus):
        sets = rows_drawn(pisalens.plot(crowd, focus=focus))
        return {row["name"] for rows in sets for row in rows if "meaning" in row}

    assert len(shaded("XAD") - {"Average"}) == 10 and "Alandria" not in shaded("XAD")
    assert shaded("XAA") == shaded(None) == {"Alandria"}


def test_one_country_has_no_rank(one):
    result = pisalens.ranking(one, "math")
    assert "rank" not in said(result)
    assert [*shown(result)[0]] == ["Country", "Mean score (standard error)", "Students", "Schools"]


def test_a_region_is_not_counted_as_a_country_and_names_take_their_article():
    students, _ = relabelled(simulated(3, 300), ["NLD", "QCI", "FIN"])
    result = pisalens.ranking(students, "math")
    assert "Students in the Netherlands" in said(result, "NLD")
    assert "of 3 countries and regions" in said(result, "NLD")
    assert "of 2 countries" in said(pisalens.ranking(students, "math", countries="NLD,FIN"), "NLD")
    assert "regions" not in said(pisalens.ranking(students, "math", countries="NLD,FIN"), "NLD")


@pytest.mark.parametrize("statistic", ["mean", "ranking", "levels", "equity", "percentiles"])
def test_a_country_that_is_too_small_is_told_why(one, statistic):
    tiny = one.head(20).with_columns(CNT=pl.lit("XAD"))
    students = pl.concat([copies(one, {"XAA": 0, "XAB": 9, "XAC": 20}), tiny])
    result = getattr(pisalens, statistic)(students, "math")
    assert re.match("Doresia is not (shown|ranked): .*(fewer|too few)", said(result, "XAD"))
    assert "is not shown" not in said(result, "XAA") + said(result)


@pytest.mark.parametrize("cycle", ["pisa2018", "icils2023", "timss8-2019"])
def test_low_and_top_performers_are_the_tables_and_the_top_level_stands_once(cycle, tmp_path):
    pisalens.simulate(tmp_path, cycle=cycle, countries=1, students=600)
    result = pisalens.levels(tmp_path)
    scale, value = result.scale, dict(result.table.select("term", "estimate").rows())
    low, top = (float(number) for number in re.findall(r"([\d.]+)% of students", said(result)))
    assert low == pytest.approx(sum(map(value.get, scale.names[: scale.baseline])), abs=0.5)
    assert top == pytest.approx(sum(map(value.get, scale.names[scale.top :])), abs=0.5)
    percents, meanings = shown(result)
    is_top_the_last = scale.top == len(scale.names) - 1
    assert any("or above" in heading for heading in percents) != is_top_the_last
    assert meanings["Meaning"][scale.baseline] == "Basic skills"


def test_the_equity_figure_has_the_rankings_means_and_average(small):
    # Those who lack a background score low, so the mean of the others is far higher.
    known = pl.when(pl.col("PV1MATH") > 400).then("ESCS")
    data = pisalens.load(small.students.with_columns(ESCS=known))
    means = dict(pisalens.ranking(data, "math").table.select("country", "estimate").rows())
    sets = rows_drawn(pisalens.plot(pisalens.equity(data, "math"), "equity"))
    (lines,) = (rows for rows in sets if len(rows) == 1 and "country" not in rows[0])
    assert pytest.approx(means.pop("Average"), abs=0.01) in lines[0].values()
    points = max((rows for rows in sets if rows and "tip" in rows[0]), key=len)
    assert len(points) == len(means)
    for point in points:
        assert f"mean {means[re.search(r'[A-Z]{3}', point['tip'])[0]]:.1f}" in point["tip"]


@pytest.mark.parametrize(
    ("slope", "words"),
    [(40, "points above the least"), (-40, "points below the least"), (0, "do not differ clearly")],
)
def test_the_gap_between_the_quarters_has_its_direction(slope, words):
    students = simulated(1, 900, groups=1, effects={}, escs_slope=slope, private_bonus=0).students
    assert words in said(pisalens.equity(students, "math"))


@pytest.mark.parametrize(
    ("shift", "words"),
    [(40, "has risen by 40 points"), (-40, "has fallen by 40 points"), (1, "not clearly changed")],
)
def test_a_trend_says_its_change(one, shift, words):
    text = said(pisalens.trend(earlier(one), shifted(one, shift)))
    mean = pisalens.mean(one, "math").table["estimate"].item()
    assert f"was {mean:.0f} in 2015 and {mean + shift:.0f} in 2018. Since 2015 it" in text
    assert words in text
    assert ("interval -" in text) == (shift == 1)


def test_a_change_that_the_link_error_could_give_is_not_claimed(one):
    cycles = earlier(one), shifted(one, 40)
    assert "not clearly changed" in said(pisalens.trend(*cycles, link_error=30))


def test_a_trend_counts_countries_and_draws_the_picked_one_over_the_years(one):
    before = copies(earlier(one), {"XAA": 0, "XAB": 0, "XAC": 0})
    result = pisalens.trend(before, copies(one, {"XAA": 50, "XAB": 50, "XAC": 0, "XAD": 0}))
    assert "clearly rose in 2 of 3 countries, and fell in none" in said(result)
    assert "Doresia has no change to show" in said(result, "XAD")
    points = next(r for r in rows_drawn(pisalens.plot(result, focus="XAC")) if "ci_low" in r[0])
    assert [(row["series"], round(row["at"])) for row in points] == [
        (name, year) for name in ("Cormark", "Average") for year in (2015, 2018)
    ]
    assert points[0]["estimate"] == points[1]["estimate"]


@pytest.mark.parametrize(
    ("shift", "words"),
    [(60, r"is \d+ points higher"), (-60, r"is \d+ points lower"), (0, "is not clearly higher")],
)
def test_a_gap_names_the_side_that_is_ahead(one, shift, words):
    result = pisalens.gap(shifted(one, shift * IS_GIRL), "math", by="sex")
    assert re.search(f"{words}.* for “Female” than for “Male”", said(result))


def test_gaps_from_the_average_share_one_panel(one):
    students = copies(one, {"XAA": 60, "XAB": 0, "XAC": -60})
    result = pisalens.gap(students, "math", between="average")
    assert len(pisalens.plot(result).to_dict()["concat"]) == 1
    assert "60 points lower than the countries' average" in said(result, "XAC")
    assert "higher than the countries' average in 1 of 3 countries, and lower in 1" in said(result)


@pytest.mark.parametrize("shift", [0, 60])
def test_groups_that_chance_could_part_are_said_to_be_so(one, shift):
    result = pisalens.mean(shifted(one, shift * IS_GIRL), "math", by="sex")
    assert ("Chance alone" in said(result)) == (not shift)


def test_the_groups_of_a_condition_are_called_after_it(one):
    for statistic in (pisalens.mean, pisalens.gap):
        text = said(statistic(one, "math", by="ESCS > 0"))
        assert re.search("for “ESCS > 0” .*for “not ESCS > 0”", text) and "true" not in text


def test_a_standardised_score_is_not_in_points(one):
    assert "points" not in said(pisalens.gap(one, "z(math)", by="ESCS > 0"))
    assert "points" in said(pisalens.gap(one, "math", by="ESCS > 0"))


def test_a_difference_of_two_results_is_not_called_a_mean(one):
    data = pisalens.load(one)
    assert "the difference in" in said(pisalens.mean(data, "math") - pisalens.mean(data, "read"))


def test_several_models_stand_in_one_figure_without_intercept_or_fit(one):
    result = pisalens.regress(shifted(one, 60 * IS_GIRL), "math ~ ESCS", "math ~ ESCS + sex")
    points = next(rows for rows in rows_drawn(pisalens.plot(result)) if "series" in rows[0])
    assert [(row["series"], row["name"]) for row in points] == [
        ("Model 1", "Socio-economic status (ESCS)"),
        ("Model 2", "Socio-economic status (ESCS)"),
        ("Model 2", "Sex = Male"),
    ]
    assert re.search("Model 2.* higher with “Socio.* lower with “Sex = Male", said(result))
    assert "compared with Sex = Female" in views_of(result).figures["estimates"].caption_for(result)


def test_a_main_effect_beside_an_interaction_is_not_read_alone(one):
    text = said(pisalens.regress(one, "math ~ ESCS * sex"))
    assert "above zero for “Socio" in text and "higher with" not in text


@pytest.mark.parametrize("third", ["scie", "0 - scie"])
def test_only_an_item_that_lowers_alpha_is_named(one, third):
    text = said(pisalens.reliability(one, f"math,read,{third}"))
    assert (f"clearly higher without {third}" in text) == (third != "scie")


@pytest.mark.parametrize(
    ("result", "figure"),
    [
        (lambda data: pisalens.regress(data, "math ~ ESCS"), "estimates"),
        (lambda data: pisalens.reliability(data, "math,read,scie"), "items"),
        (lambda data: pisalens.decompose(data, "math ~ ESCS", by="sex"), "parts"),
    ],
)
def test_a_figure_about_one_country_shows_the_picked_one_or_the_average(data, result, figure):
    found = result(data)
    for focus, codes in (("XAB", {"XAB"}), ("XAC", {"XAC"}), (None, set())):
        svg = to_svg(pisalens.plot(found, figure, focus=focus))
        assert set(re.findall(r"\[(X..)\]", svg)) == codes


def test_the_plain_table_is_in_order_and_has_no_idle_column(data):
    (table,) = shown(pisalens.mean(data, "math"))
    assert [*table] == [
        "Country",
        "Mean score",
        "Standard error",
        "95% interval",
        "Students",
        "Schools",
    ]
    means = [*map(float, table["Mean score"][:-1])]
    assert means == sorted(means, reverse=True) and table["Country"][-1] == "Average"


def test_a_caption_speaks_of_small_groups_only_where_there_are_some(one):
    def caption(by):
        result = pisalens.mean(one, "math", by=by)
        return views_of(result).figures["estimates"].caption_for(result)

    assert "left out" in caption("CNTSTUID % 100 = 0") and "left out" not in caption("sex")


def test_ordinals():
    numbers = (1, 2, 3, 4, 11, 12, 13, 21, 112, 2.5)
    assert " ".join(map(ordinal, numbers)) == "1st 2nd 3rd 4th 11th 12th 13th 21st 112th 2.5th"
