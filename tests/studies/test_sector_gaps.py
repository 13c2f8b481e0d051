"""The adjusted gaps compare like with like, or are withheld."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.interpolate import CubicSpline
from scipy.stats import false_discovery_control, t
from sector_calibration import NULLS, PLANTED, Population, frame, gaps_of, said, sectors, summary

import pisalens
from pisalens.analyses.sectors.adjustment import STUDENT_KNOTS
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW
from pisalens.design.multiplicity import discoveries


def gap(study, name):
    return study.sector_gaps.filter(variable="math", gap=name).row(-1, named=True)


def test_without_an_effect_the_gaps_cover_zero_and_no_report_claims_one():
    reports = [gaps_of(NULLS["strong, curved selection"], seed) for seed in range(2)]
    found = summary(pl.concat([rows for rows, _ in reports], how="vertical_relaxed"), 0)
    assert found["reported"].min() > 0.9
    assert found["covered"].mean() >= 0.93
    assert not any(claims for _, claims in reports)


@pytest.mark.parametrize("population", [NULLS["very strong selection"], PLANTED])
def test_the_study_gives_the_rows_and_claims_that_the_simulations_count(population):
    study, (rows, claims) = sectors(frame([population] * 4, 1)), gaps_of(population, 1, 4)
    own = study.sector_gaps.filter(pl.col("gap").str.starts_with("adjusted"))
    assert_frame_equal(own.select("estimate", "ci_low"), rows.select("estimate", "ci_low"))
    sentences = said(study)[0].split(". ")[1:]
    assert ["score clearly" in each for each in sentences] == [claims] * 2
    assert claims == bool(population.effect)


def test_straight_lines_would_find_an_effect_that_is_not_there():
    students = frame([Population(schools=1500, odds=(-3, 5, 3), peers=50)], 1)
    linear, curved = (
        gap(sectors(students, adjustment=method), LIKE_SCHOOLS) for method in ("linear", "overlap")
    )
    assert linear["ci_low"] > 0
    assert curved["ci_low"] < 0 < curved["ci_high"]


def test_where_the_sectors_overlap_a_planted_gap_is_found():
    rows, claims = gaps_of(PLANTED, 1, countries=12)
    found = summary(rows, PLANTED.effect)
    assert claims and found["reported"].min() == 1
    assert found["bias"].abs().max() < 5 and found["above_zero"].min() > 0.7


def test_the_gap_among_like_students_against_plain_least_squares():
    students = frame([Population()], 3)
    study = sectors(students)
    ends = np.array(
        [
            np.quantile(own["ESCS"], [0.01, 0.99], weights=own["W_FSTUWT"], method="inverted_cdf")
            for own in students.partition_by("SC013Q01TA")
        ]
    )
    inside = students.filter(pl.col("ESCS").is_between(ends[:, 0].max(), ends[:, 1].min()))
    x = inside["ESCS"].to_numpy()
    knots = np.quantile(x, STUDENT_KNOTS)
    spline, within = CubicSpline(knots, np.eye(5), bc_type="natural"), x.clip(knots[0], knots[-1])
    curves = spline(within) + spline(within, 1) * (x - within)[:, None]
    terms = np.column_stack([inside["SC013Q01TA"] == 2, curves])
    scores = inside.select("PV1MATH", "PV2MATH").to_numpy()
    full, *replicates = [
        np.linalg.lstsq(terms * root[:, None], scores * root[:, None])[0][0]
        for root in inside.select(pl.col("^W_FSTU.*$").sqrt()).to_numpy().T
    ]
    plain_se = np.sqrt(np.mean((replicates - full) ** 2) * 4 + 1.5 * full.var(ddof=1))
    found = gap(study, LIKE_STUDENTS)
    assert found["estimate"] == pytest.approx(full.mean())
    assert plain_se <= found["se"] < 1.1 * plain_se
    # The interval is Student's, with fewer degrees of freedom than private schools.
    reach = (found["ci_high"] - found["estimate"]) / found["se"]
    assert t.ppf(0.975, found["school_count"] * 2) < reach < t.ppf(0.975, 5)
    private = (own.filter(SC013Q01TA=2)["W_FSTUWT"].sum() for own in (inside, students))
    assert study.overlap["private_percent"][0] == pytest.approx(100 * next(private) / next(private))


def test_the_gaps_do_not_depend_on_the_backgrounds_scale():
    students = frame([Population()], 4)
    plain, stretched = (sectors(students, background=text) for text in ("ESCS", "50 + 20 * ESCS"))
    for name in (LIKE_STUDENTS, LIKE_SCHOOLS):
        for column in ("estimate", "ci_low"):
            assert gap(stretched, name)[column] == pytest.approx(gap(plain, name)[column], rel=1e-5)


@pytest.mark.parametrize("background", ["ESCS > 0", "school_mean(ESCS)"])
def test_a_background_with_few_values_or_of_the_school_gives_both_gaps(background):
    study = sectors(frame([replace(PLANTED, schools=300)], 5), background=background)
    for name in (LIKE_STUDENTS, LIKE_SCHOOLS):
        assert gap(study, name)["ci_low"] < PLANTED.effect < gap(study, name)["ci_high"]


def test_without_schools_there_is_no_gap_among_like_schools():
    study = sectors(frame([PLANTED], 5).drop("CNTSCHID"))
    assert study.overlap["level"].to_list() == ["students"]
    assert (
        "similar background, private" in said(study)[0] and "similar schools" not in said(study)[0]
    )


def test_one_stray_school_on_each_side_makes_no_overlap():
    students = frame([Population()], 6)
    level = pl.col("ESCS").mean().over("CNTSCHID")
    is_private = (level > 0.4) ^ ((level == level.min()) | (level == level.max()))
    apart = students.filter((level < 0) | (level > 0.6)).with_columns(SC013Q01TA=1 + is_private)
    study = sectors(apart)
    assert study.overlap["private_percent"].min() > 50
    assert gap(study, LIKE_SCHOOLS)["estimate"] is None


@pytest.mark.parametrize("private", [0, 2])
def test_too_few_private_schools_give_a_page_without_gaps(private, tmp_path):
    students = frame([Population(schools=30)] * 2, 1)
    study = sectors(students.with_columns(SC013Q01TA=1 + (pl.col("CNTSCHID") <= private)))
    if private:
        assert study.sector_gaps["estimate"].dtype == pl.Float64
        assert study.sector_gaps["estimate"].is_null().all()
    assert "No country has enough public and private" in pisalens.save(study, tmp_path).read_text()
    assert "are not compared" in said(study, "XAA")[0]


def test_uruguay_has_no_like_schools(real):
    study = pisalens.sectors(real / "pisa2003-world", countries="URY")
    schools = study.overlap.filter(level="schools").row(0, named=True)
    assert schools["private_percent"] == pytest.approx(100 - 67, abs=0.5)
    assert gap(study, LIKE_SCHOOLS)["estimate"] is None
    assert gap(study, LIKE_SCHOOLS)["flag"] == schools["flag"] is not None
    assert "there is no comparison: only 33% of private schools' students" in said(study)[0]


def test_a_finding_gives_all_three_gaps(turkey):
    study = pisalens.sectors(turkey)
    finding = said(study)[0]
    assert "interval {ci_low:.0f} to {ci_high:.0f}".format(**gap(study, RAW)) in finding
    for own in (gap(study, LIKE_STUDENTS), gap(study, LIKE_SCHOOLS)):
        size, low, high = (-own[name] for name in ("estimate", "ci_high", "ci_low"))
        assert (
            f"{size:.0f} points below public ones (95% interval {low:.0f} to {high:.0f})" in finding
        )
    assert "do not differ clearly" in finding.split(". ")[0]


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=15))
def test_discoveries_are_scipys(p_values):
    adjusted = false_discovery_control(p_values)
    sure = abs(adjusted - 0.05) > 1e-9
    assert (discoveries([*p_values, np.nan])[:-1] == (adjusted <= 0.05))[sure].all()


def test_a_condition_does_not_change_what_a_school_is_like():
    students = frame([PLANTED], 2)
    level = pl.col("ESCS").dot("W_FSTUWT").over("CNTSCHID") / pl.sum("W_FSTUWT").over("CNTSCHID")
    chosen = students.with_columns(level=level).filter(pl.col("ESCS") > 0)
    ends = chosen.group_by("SC013Q01TA").agg(low=pl.min("level"), high=pl.max("level"))
    found = sectors(students, where="ESCS > 0").overlap.filter(level="schools")
    assert found.select("background_from", "background_to").row(0) == pytest.approx(
        (ends["low"].max(), ends["high"].min())
    )
    everyone, alone = sectors(students, where="ESCS > -99"), sectors(students)
    assert gap(everyone, LIKE_SCHOOLS) == pytest.approx(gap(alone, LIKE_SCHOOLS))


def test_few_schools_are_not_passed_off_as_little_overlap(world):
    study = pisalens.sectors(world, countries="LUX,NLD,URY")
    assert study.overlap.filter(country="LUX")["private_percent"].min() > 95
    assert "have their like" not in said(study, "LUX")[0]
    assert "the gap would rest on a handful of schools" in said(study, "LUX")[0]
    claims, *withheld = said(study)
    assert "private schools in the Netherlands do not differ clearly" in claims.split(". ")[2]
    assert "similar schools, not all are compared: in 1, too few students" in withheld[1]
    assert "in 1, the gap would" in withheld[1]


def test_a_lead_that_five_schools_cannot_carry_is_not_claimed():
    students = frame([Population(schools=40, odds=(0, 0, 0))], 1)
    is_private = pl.col("CNTSCHID") % 8 == 0
    students = students.with_columns(SC013Q01TA=1 + is_private)
    before = gap(sectors(students), RAW)
    # The normal test takes 1.96 standard errors, and Student's 2.78 with five schools.
    for ratio, words in ((2.3, "may score above"), (3, "points above")):
        shift = ratio * before["se"] - before["estimate"]
        study = sectors(students.with_columns(pl.col("^PV.MATH$") + shift * is_private))
        assert words in said(study)[0].split(". ")[0]


def test_grades_in_a_subject_that_one_country_lacks_do_not_cost_it_the_others():
    students = frame([Population(schools=40, sampled=10, odds=(0, 0, 0))] * 2, 1).with_columns(
        pl.when(CNT="XAA").then(pl.col(f"PV{n}MATH")).alias(f"PV{n}READ") for n in (1, 2)
    )
    grades = pl.DataFrame(
        {"country": ["XAA", "XAB"], "subject": "reading", "public": 9, "private": 7, "sd": 1}
    )
    plain, graded = (
        pisalens.sectors(students, pvs="math=PV*MATH;read=PV*READ", grades=own)
        for own in (None, grades)
    )
    assert_frame_equal(graded.sector_gaps.filter(pl.col("variable") != "read"), plain.sector_gaps)
    trailing, untested = (each for each in said(graded) if each.startswith("Grades"))
    assert "compare worse with public ones in grades" in trailing and "-2.00 in grades" in trailing
    assert "no verdict (no score in the data tests this subject)" in untested


def test_whom_the_sectors_enrol_is_told_by_country_and_never_from_the_pool():
    selective, even = (
        Population(schools=60, sampled=15),
        Population(schools=60, sampled=15, odds=(0, 0, 0)),
    )
    study = sectors(frame([selective, even], 1))
    top = study.sector_thirds.filter(schools="private", third="Highest third")
    shares = dict(top.select("country", "estimate").rows())
    assert shares["XAA"] > 50 > shares["XAB"]
    assert f"from {shares['XAB']:.0f}% in Belovia to {shares['XAA']:.0f}% in" in " ".join(
        said(study)
    )
    assert f"In Belovia, {shares['XAB']:.0f}% of private" in " ".join(said(study, "XAB"))
    for figure in ("intake", "bands", "thirds"):
        one, other = (pisalens.plot(study, figure, focus=c).to_dict() for c in ("XAA", "XAB"))
        assert one["title"]["subtitle"][0] == "Alandria" and one["datasets"] != other["datasets"]
