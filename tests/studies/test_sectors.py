import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import MATH, numbers, plain_mean, relabelled, simulated
from scipy.stats import t
from sector_calibration import said

import pisalens
from pisalens.analyses.report import Report
from pisalens.analyses.sectors.compared import Span
from pisalens.analyses.sectors.grades import compare_grades, read_grades
from pisalens.analyses.sectors.measures import band_width, percent_difference
from pisalens.analyses.sectors.request import Sectors
from pisalens.analyses.sectors.views.methods import methods

GRADES = Path(__file__).parents[2] / "examples/swedish_grades.csv"
COUNTRY = "XAD"
"""It has enough private schools for a gap."""


@pytest.fixture(scope="module")
def study(data):
    return pisalens.sectors(data, adjustment="linear")


def values(frame, **keys):
    return frame.filter(country=COUNTRY, **keys).select("estimate", "se").to_numpy()


def test_the_tables_agree_with_the_general_statistics(study, data):
    own = {"countries": COUNTRY, "where": "ESCS IS NOT NULL"}
    checks = [
        (
            values(study.sector_means, variable="math")[1:],
            pisalens.mean(data, "math", by="sector", **own),
        ),
        (
            values(study.sector_correlations)[1:],
            pisalens.correlation(data, "math", "ESCS", method="spearman", by="sector", **own),
        ),
        (
            values(study.sector_gaps, variable="math", gap="private - public"),
            pisalens.gap(data, "math", by="sector", between="private,public", **own),
        ),
        (
            values(study.sector_bands, schools="public", background_from=0),
            pisalens.percentiles(
                data,
                "math",
                at=[50],
                countries=COUNTRY,
                where="sector = 1 AND ESCS >= 0 AND ESCS < 1",
            ),
        ),
    ]
    for found, expected in checks:
        np.testing.assert_allclose(found, numbers(expected), rtol=1e-3)
    adjusted = numbers(pisalens.regress(data, "math ~ sector + ESCS", countries=COUNTRY))[1:2]
    np.testing.assert_allclose(
        values(study.sector_gaps, gap="adjusted for student background"), adjusted, rtol=1e-5
    )
    assert values(study.sector_thirds, schools="public")[:, 0] == pytest.approx(100 / 3)


@pytest.mark.parametrize("weighting", ["equal", "sample", "population"])
def test_the_pool_weighs_countries_as_asked(small, weighting):
    students = small.students.filter(
        pl.col("ESCS") < 90, (pl.col("CNT") > "XAA") | (pl.col("CNTSTUID") % 3 == 0)
    )
    share = pl.col("W_FSTUWT") / pl.col("W_FSTUWT").sum().over("CNT")
    weight = {
        "equal": share,
        "sample": share * pl.len().over("CNT"),
        "population": pl.col("W_FSTUWT"),
    }[weighting]
    found = pisalens.sectors([students, small.schools], weighting=weighting).sector_means
    assert found.filter(country="Pooled", schools="all", variable="math")[
        "estimate"
    ].item() == pytest.approx(plain_mean(students.with_columns(weight)))


def test_adjusting_removes_a_lead_that_is_all_background():
    gaps = pisalens.sectors(
        simulated(1, 9000, effects={}, escs_slope=50, private_bonus=0).dataset()
    ).sector_gaps.filter(variable="math")
    assert gaps.filter(gap="private - public")["ci_low"].item() > 10
    adjusted = gaps.filter(pl.col("gap").str.starts_with("adjusted"))
    assert (adjusted["ci_low"] * adjusted["ci_high"] < 0).to_list() == [True, True]


def test_the_papers_intervals_are_those_of_a_mean_of_resamples(small, data):
    study = pisalens.sectors(data, protocol="paper", score="math", countries=COUNTRY)
    escs = small.students.filter(pl.col("ESCS") < 90, CNT=COUNTRY)["ESCS"]
    assert values(study.sector_means, schools="all", variable="ESCS")[0, 1] == pytest.approx(
        escs.std() / len(escs) ** 0.5 / 10, rel=0.25
    )
    assert any("far narrower" in note for note in study.notes)


def test_the_swedish_means_give_the_papers_differences():
    points = {"points": (5.26, 5.79), "points_math": (1.450, 1.62), "points_scie": (3.814, 4.17)}
    gaps = [
        {
            "country": "SWE",
            "gap": "in percent",
            "flag": None,
            "variable": name,
            "estimate": percent_difference(*means),
            "se": 2.5,
            "school_count": 30,
            "ci_low": 5,
            "ci_high": 15,
        }
        for name, means in points.items()
    ]
    assert [round(row["estimate"], 1) for row in gaps] == [10.1, 11.7, 9.3]
    rows = compare_grades(read_grades(GRADES, {"SWE": "Sweden"}), gaps, "points", "PISA")
    assert [(round(row["grade_gap"], 1), round(row["pisa_gap"], 1)) for row in rows] == [
        (10.8, 11.7),
        (10.2, 9.3),
        (9.4, 9.3),
    ]


def test_grades_that_the_data_cannot_judge_are_not_called_in_line(turkey, inputs):
    study = pisalens.sectors(turkey, grades=inputs / "grades.csv")
    row = study.grades.row(0, named=True)
    assert row["ci_low"] < row["grade_gap"] < row["ci_high"]
    assert row["verdict"] == "cannot tell"
    (sentence,) = [each for each in said(study) if each.startswith("Grades")]
    assert "cannot tell" in sentence and "0.2 standard deviations" in sentence
    assert "+0.40 in grades and -0.04 in PISA (95% interval -0.49 to 0.42)" in sentence


@pytest.mark.parametrize(("grade_gap", "se"), [(0.1, 0.05), (0.5, 0.2)])
def test_five_private_schools_give_no_verdict_where_many_would(grade_gap, se):
    grades = pl.DataFrame(
        {"country": "C", "subject": "maths", "public": 10.0, "private": 10 + grade_gap, "sd": 1.0}
    )
    test = {"country": "C", "gap": "in SD units", "flag": None, "variable": "math"}
    few, many = (
        compare_grades(
            grades, [{**test, "estimate": 0, "se": se, "school_count": count}], "math", "PISA"
        )[0]
        for count in (5, 100)
    )
    assert few["verdict"] == "cannot tell" != many["verdict"]
    assert few["p_value"] == pytest.approx(2 * t.sf(grade_gap / se, 4))


@pytest.mark.parametrize(
    ("grade_gaps", "se", "margin", "verdict"),
    [
        ([0.1], 0.06, None, "in line with PISA"),  # 0.1 + 1.645 * 0.06 is just under 0.2.
        ([0.1], 0.062, None, "cannot tell"),
        ([0.0], 0.2, None, "cannot tell"),
        ([0.0], 0.2, 0.4, "in line with PISA"),
        ([0.1], 0.01, None, "in line with PISA"),  # A sure difference, but a small one.
        ([-0.42], 0.2, None, "private schools lead less in grades than in PISA"),
        ([0.42], 0.2, None, "private schools lead more in grades than in PISA"),
        ([0.42, *[0] * 9], 0.2, None, "cannot tell"),  # One of ten stands out this far by chance.
    ],
)
def test_a_verdict_worked_by_hand(grade_gaps, se, margin, verdict):
    codes = [f"C{number}" for number in range(len(grade_gaps))]
    grades = pl.DataFrame({"country": codes, "private": 10 + np.array(grade_gaps)}).with_columns(
        subject=pl.lit("maths"), public=10.0, sd=1.0
    )
    test = {"estimate": 0, "se": se, "ci_low": -1.959964 * se, "ci_high": 1.959964 * se}
    about = {"gap": "in SD units", "flag": None, "variable": "math", "school_count": 1000}
    gaps = [{"country": code, **about, **test} for code in codes]
    assert compare_grades(grades, gaps, "math", "PISA", margin)[0]["verdict"] == verdict


@pytest.mark.parametrize(("inflation", "verdict"), [(0, "in line"), (1.5, "lead more in grades")])
def test_planted_grade_inflation_is_told_from_none(inflation, verdict):
    def sweden(students, seed):
        frame, schools = relabelled(simulated(1, students, seed=seed), ["SWE"])
        private = pl.col("CNTSCHID").is_in(schools.filter(SC013Q01TA=2)["CNTSCHID"].to_list())
        return frame.with_columns(
            STRATUM=pl.when(private).then(pl.lit("SWE0102")).otherwise(pl.lit("SWE0101"))
        )

    # Grades are a fair rescaling of ability in a much larger sample, plus the inflation.
    census = sweden(60_000, seed=2)
    public, private = (
        plain_mean(census.filter(STRATUM=code)) / 25 - 8 for code in ("SWE0101", "SWE0102")
    )
    grades = pl.DataFrame(
        {
            "country": "Sweden",
            "subject": "Mathematics",
            "public": public,
            "private": private + inflation,
            "sd": census[MATH[0]].std() / 25,
        }
    )
    assert (
        verdict in pisalens.sectors(sweden(15_000, seed=1), grades=grades).grades["verdict"].item()
    )
    assert (
        "needs the grades' sd"
        in pisalens.sectors(sweden(1500, seed=1), grades=grades.drop("sd")).grades["verdict"].item()
    )


def test_a_subject_that_pisa_does_not_test_gets_no_verdict():
    subjects = ["Physics", "Physical education", "Music", "Overall"]
    grades = pl.DataFrame(
        {"country": "XAB", "subject": subjects, "public": 10, "private": 11, "sd": 3}
    )
    found = pisalens.sectors(simulated(2, 2400).dataset(), grades=grades).grades
    assert found["variable"].to_list() == ["scie", None, None, "math"]


def test_without_any_sector_the_school_file_is_asked_for(small):
    with pytest.raises(pisalens.InputError, match="Add the school file"):
        pisalens.sectors(small.students)


def test_histograms_hold_the_students_on_their_upper_edge(data):
    study = pisalens.sectors(data, score="LEAST(math, 550)")
    totals = study.sector_histograms.group_by("schools", "variable").agg(pl.sum("percent"))
    assert totals["percent"].min() > 98


@pytest.mark.parametrize("folder", ["timss2019-tur", "icils2023-world/BSGLUXI3.Rdata"])
def test_a_survey_without_a_sector_says_so_and_asks_for_no_file(real, run, folder, tmp_path):
    code, _, errors = run("sectors", real / folder, "--out", tmp_path)
    assert code == 2 and "do not say which schools are public or private" in errors
    assert "school file" not in errors


def test_another_surveys_page_speaks_of_its_own_variables(real, tmp_path):
    grades = pl.DataFrame(
        {"country": "KOR", "subject": "ICT", "public": 10, "private": 14, "sd": 3}
    )
    study = pisalens.sectors(real / "icils2013", grades=grades)
    bands = study.sector_bands.filter(country="KOR", schools="public")
    assert bands["background_from"].to_list() == [*range(10, 80, 10)]
    assert (bands["background_below"] - bands["background_from"] == 10).all()
    assert study.grades["verdict"].item() == "private schools lead more in grades than in ICILS"
    words = " ".join([*said(study), *said(study, "DEU"), *methods(study), *study.notes])
    assert not re.search("PISA|ESCS|OECD|math", words)


@pytest.mark.parametrize(
    ("low", "high", "width"), [(-5, 3, 1), (4, 14, 1), (11, 89, 10), (150, 800, 50), (0, 0.5, 0.05)]
)
def test_bands_suit_the_backgrounds_scale(low, high, width):
    assert band_width(Span(low, high)) == pytest.approx(width)


def test_the_papers_protocol_keeps_straight_lines_and_withholds_nothing(real):
    data = pisalens.load(real / "pisa2012-tur")
    gaps = pisalens.sectors(data, protocol="paper", score="math", resamples=4).sector_gaps
    fits = [
        pisalens.regress(data, f"math ~ sector + ESCS{more}", where="sector IS NOT NULL")
        for more in ("", " + school_mean(ESCS)")
    ]
    adjusted = gaps.filter(pl.col("gap").str.starts_with("adjusted"))["estimate"]
    assert adjusted.to_list() == pytest.approx([numbers(fit)[1, 0] for fit in fits], rel=1e-4)
    assert gaps["estimate"].null_count() == 0


@pytest.mark.parametrize("kind", [Sectors, Report])
def test_a_record_of_the_first_release_keeps_its_straight_lines(kind):
    first = {"protocol": "survey", "weighting": "equal", "resampling": "design", "resamples": 100}
    assert kind.repeating(first, {}) == {**first, "adjustment": "linear"}
    assert kind.repeating(first, {"adjustment": "overlap"})["adjustment"] == "overlap"
    assert kind.repeating({"resamples": 20}, {}) == {"resamples": 20}
