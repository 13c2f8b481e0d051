"""`decompose`: against R, against a planted truth, and by what must hold of any decomposition."""

import json
from pathlib import Path

import decomposition_calibration as planted
import numpy as np
import polars as pl
import pytest
from helpers import MATH, numbers, relabelled, simulated

import pisalens as pisa
from pisalens import InputError
from pisalens.present.page.findings import findings
from pisalens.present.report import Document

ORACLES = Path(__file__).parents[1] / "oracles"
BOOKS = "C(ST013Q01TA)"


@pytest.fixture(scope="module")
def students():
    return pl.read_csv(ORACLES / "simulated-pisa-2018.csv")


def as_2015(students):
    return students.with_columns(CYC=pl.lit("06MS"))


def terms(result, **cell):
    table = result.table.filter(**cell) if cell else result.table
    return {term: np.array(own) for term, *own in table.select("term", "estimate", "se").rows()}


def assert_matches_r(result, case):
    expected = json.loads((ORACLES / "describing.json").read_text())[case]
    np.testing.assert_allclose(numbers(result).T, [expected["estimate"], expected["se"]], rtol=1e-6)


@pytest.mark.parametrize(
    ("case", "formula", "by"),
    [
        ("groups", "read ~ ESCS + C(IMMIG)", "sex"),
        ("crossed", "read ~ AGE + ESCS * C(IMMIG)", "sex"),
        ("plausible_predictor", "read ~ math + ESCS", "sex"),
        ("plausible_groups", "read ~ ESCS", "math >= 500"),
    ],
)
def test_a_gap_matches_survey_and_mitools(students, case, formula, by):
    assert_matches_r(pisa.decompose(students, formula, by=by), case)


def test_a_change_matches_survey_on_the_stacked_cycles(students):
    later = students.with_columns(SCORE="PV1MATH")
    books = pl.col("ST013Q01TA") - pl.col("CNTSTUID") % 2
    earlier = as_2015(later.filter(pl.col("CNTSCHID") <= 20)).with_columns(
        SCORE=0.9 * pl.col("SCORE"), ST013Q01TA=books.clip(1)
    )
    result = pisa.decompose(later, f"SCORE ~ AGE + {BOOKS}", against=earlier, link_error=0)
    assert_matches_r(result, "change")
    assert result.table["comparison"].unique().to_list() == ["2018 - 2015"]


@pytest.mark.parametrize("analyse", [planted.between_groups, planted.between_cycles])
def test_the_intervals_cover_a_planted_truth(analyse):
    found = planted.coverage(analyse, 30)
    assert found["covers"].mean() >= 0.88
    assert ((found["estimate"] - found["truth"]).abs() < 3 * found["spread"] / 30**0.5).all()
    assert (found["se"] / found["spread"]).is_between(0.7, 1.4).all()


def test_the_gap_and_the_unexplained_part_are_those_of_gap_and_regress(students):
    complete = students.drop_nulls(["ESCS", "ST013Q01TA"])
    found = terms(pisa.decompose(students, f"read ~ ESCS + {BOOKS}", by="sex"))
    assert found["gap"] == pytest.approx(numbers(pisa.gap(complete, "read", by="sex"))[0])
    model = pisa.regress(students, f"read ~ ESCS + {BOOKS} + C(sex, ref='Male')")
    assert found["unexplained"] == pytest.approx(terms(model)["sex[Female]"])


@pytest.mark.parametrize("formula", ["read ~ AGE + {}", "read ~ AGE + ESCS * {}"])
def test_no_part_depends_on_the_reference(students, formula):
    first, second = (
        terms(pisa.decompose(students, formula.format(own), by="sex", detail=True))
        for own in (BOOKS, "C(ST013Q01TA, ref=4)")
    )
    assert first.keys() == second.keys()
    for term, values in first.items():
        assert second[term] == pytest.approx(values), term


def test_a_category_is_measured_from_the_mean_of_all(students):
    own = students.drop_nulls("IMMIG").with_columns(SCORE="PV1READ")
    found = terms(pisa.decompose(own, "SCORE ~ C(IMMIG)", by="sex", detail=True))
    weight, is_girl = own["W_FSTUWT"].to_numpy(), own["ST004D01T"].to_numpy() == 1
    member = (own["IMMIG"].to_numpy()[:, None] == [1, 2, 3]) * 1.0
    design = np.c_[member, is_girl] * weight[:, None] ** 0.5
    levels = np.linalg.lstsq(design, own["SCORE"].to_numpy() * weight**0.5)[0][:3]
    girls, boys, everyone = (np.average(member, 0, weight * k) for k in (is_girl, ~is_girl, 1))
    parts = [value for term, (value, _) in found.items() if "[" in term]
    assert parts == pytest.approx((girls - boys) * (levels - everyone @ levels))
    assert sum(parts) == pytest.approx(found["explained: IMMIG"][0])


def test_several_groups_are_paired_as_in_gap_and_fitted_pair_by_pair(students):
    options = {"define": "BAND = IF(AGE < 15.6, 'a', IF(AGE < 16, 'b', 'c'))", "by": "BAND"}
    every = pisa.decompose(students, "read ~ ESCS", **options)
    assert every.groups == (("b - a", "c - a"),)
    alone = pisa.decompose(students, "read ~ ESCS", where="BAND != 'b'", between="c,a", **options)
    assert alone.table.equals(every.table.filter(comparison="c - a"))
    quarters = pisa.decompose(students.drop_nulls("ESCS"), "read ~ AGE", by="escs_quarter")
    expected = pisa.gap(students.drop_nulls("ESCS"), "read", by="escs_quarter")
    assert terms(quarters)["gap"] == pytest.approx(numbers(expected)[0])


def test_what_cannot_be_told_apart_is_named_and_the_rest_is_given(students):
    twice = terms(pisa.decompose(students, "read ~ AGE + ESCS + I(2 * ESCS)", by="sex"))
    once = terms(pisa.decompose(students, "read ~ AGE + ESCS", by="sex"))
    for term in ("explained", "unexplained", "explained: AGE"):
        assert twice[term] == pytest.approx(once[term])
    assert twice["explained: ESCS"][0] is None
    constant = pisa.decompose(students.with_columns(K=0.1), "read ~ AGE + ESCS + K", by="sex")
    assert terms(constant)["explained: K"].tolist() == [0, 0]
    table = pisa.decompose(students, "read ~ ESCS + ST004D01T", by="sex").table
    assert "collinear" in table.filter(term="unexplained")["flag"].item()


def test_a_small_or_absent_side_is_flagged(small):
    boys = pl.col("ST004D01T") == 2
    is_kept = (
        ~boys
        | (pl.col("CNT") > "XAB")
        | ((pl.col("CNT") == "XAB") & (pl.col("CNTSTUID") % 40 == 0))
    )
    table = pisa.decompose(small.students.filter(is_kept), "read ~ ESCS", by="sex").table
    flags = dict(table.filter(term="gap").select("country", "flag").rows())
    assert flags["XAA"] == "no students in Male"
    assert "fewer than 30" in flags["XAB"]
    assert flags["Average"] == "without XAA and XAB"


def test_the_average_leaves_out_a_gap_that_cannot_be_decomposed(small):
    twin = pl.when(CNT="XAA").then("ST004D01T").otherwise("AGE")
    result = pisa.decompose(small.students.with_columns(TWIN=twin), "read ~ TWIN", by="sex")
    average = terms(result, country="Average")
    assert average["gap"][0] == pytest.approx(average["explained"][0] + average["unexplained"][0])
    assert set(result.table.filter(country="Average")["flag"]) == {"without XAA"}
    assert "[XAA]" not in pisa.plot(result).to_json()


def test_a_category_that_a_replicate_drops_leaves_the_errors_known():
    frame = pl.read_csv(ORACLES / "simulated-timss-2019.csv")
    data = pisa.load(frame, cycle="timss8-2019", define="RARE = IDSCHOOL = 7")
    result = pisa.decompose(data, "math ~ BSBGHER + RARE", by="IDSTUD % 2 = 0")
    assert (numbers(result)[:, 1] > 0).all()


def test_the_link_error_falls_on_the_gap_and_the_unexplained_part(students):
    earlier = as_2015(students.filter(pl.col("CNTSCHID") > 10))
    linked, exact = (
        terms(pisa.decompose(students, "math ~ AGE + sex", against=earlier, link_error=error))
        for error in (None, 0)
    )
    for term, (_, se) in linked.items():
        link = 2.33 if term in ("gap", "unexplained") else 0
        assert se**2 == pytest.approx(exact[term][1] ** 2 + link**2), term
    assert linked["gap"] == pytest.approx(terms(pisa.trend(earlier, students))["2018 - 2015"])


def test_a_change_has_the_countries_groups_and_average_of_trend(cycle):
    earlier, later = cycle(2012, "JPN KOR FIN ESP"), cycle(2018, "JPN KOR ESP DEU")
    by = "ESCS > 0"
    result = pisa.decompose(later, "read ~ AGE", against=earlier, by=by)
    expected = pisa.trend(earlier, later, of="read", by=by).table.filter(term="2018 - 2012")
    found = result.table.filter(term="gap")
    assert found.select("country", by).equals(expected.select("country", by))
    np.testing.assert_allclose(found["estimate", "se"], expected["estimate", "se"])
    assert "Not in both cycles, so lacking a change: DEU and FIN." in result.notes
    assert all("ESCS is not on one scale" in flag for flag in found["flag"])


def test_a_category_of_one_cycle_is_noted_and_counted(students):
    later = students.drop_nulls("ST013Q01TA")
    earlier = as_2015(later.filter(pl.col("ST013Q01TA") > 1))
    result = pisa.decompose(later, f"math ~ {BOOKS}", against=earlier)
    assert any(note.startswith("In one cycle only: ST013Q01TA[") for note in result.notes)
    # Within each category that both hold, the students are the same.
    assert terms(result)["unexplained"][0] == pytest.approx(0, abs=1e-8)


def test_gap_and_trend_take_it(data, students):
    formula, wrapped = "read ~ ESCS", {"statistic": "decompose"}
    within = pisa.decompose(data, formula, by="sex,escs_quarter", countries="XAA")
    top, bottom = (terms(within, escs_quarter=f"{end} quarter") for end in ("Top", "Bottom"))
    gap = terms(pisa.gap(data, formula, by="sex,escs_quarter", countries="XAA", **wrapped))
    expected = top["explained"][0] - bottom["explained"][0]
    assert gap["Top quarter - Bottom quarter: explained"][0] == pytest.approx(expected)

    is_boy = pl.col("ST004D01T") == 2
    earlier = as_2015(students.with_columns(pl.col(MATH) + 9 * is_boy))
    trend = terms(pisa.trend(earlier, students, of="math ~ AGE", by="sex", **wrapped))
    assert trend["2018 - 2015: unexplained"][0] == pytest.approx(9)
    changes = terms(pisa.gap(students, "math ~ AGE", by="sex", against=earlier, **wrapped))
    assert changes["Female - Male: unexplained"] == pytest.approx(
        trend["2018 - 2015: unexplained"], rel=0.05
    )
    with pytest.raises(InputError, match="a second variable in `by`"):
        pisa.gap(students, formula, by="sex", **wrapped)
    with pytest.raises(InputError, match="each compare cycles"):
        pisa.trend(earlier, students, of=formula, against=earlier, **wrapped)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("read ~ ESCS", {}, "Say what to decompose"),
        ("read ~ 1", {"by": "sex"}, "names nothing that could explain"),
        ("read ~ ESCS | school", {"by": "sex"}, "Absorbed effects"),
        ("read ~ 0 + ESCS", {"by": "sex"}, "needs the intercept"),
        ("read ~ ESCS + sex", {"by": "sex"}, "between its own groups"),
        ("read ~ ESCS", {"by": "sex", "between": "Male"}, "takes two groups"),
        ("read ~ ESCS", {"by": "sex", "between": "Male,male"}, "two different groups"),
        ("read ~ ESCS", {"by": "sex", "where": "sex = 'Male'"}, "only the group Male"),
        ("read ~ ESCS", {"by": "AGE"}, "past the limit"),
        ("read ~ ESCS", {"by": "sex", "link_error": 2}, "Give it with `against`"),
        ("read ~ ESCS", {"against": "06MS", "between": "1,2"}, "Leave out `between`"),
        ("read ~ z(AGE)", {"against": "06MS"}, "set anew within each cycle"),
        ("read ~ escs_quarter", {"against": "06MS"}, "set anew within each cycle"),
        ("read ~ AGE", {"against": "08MS"}, "Swap the two"),
        ("read ~ AGE", {"against": "07MS"}, "two or more cycles"),
    ],
)
def test_what_means_nothing_is_refused(students, formula, options, message):
    if code := options.get("against"):
        options = options | {"against": students.with_columns(CYC=pl.lit(code))}
    with pytest.raises(InputError, match=message):
        pisa.decompose(students, formula, **options)


def test_the_cycle_that_lacks_a_variable_is_named(students):
    with pytest.raises(InputError, match="2015 lack AGE"):
        pisa.decompose(students, "read ~ AGE", against=as_2015(students.drop("AGE")))


def test_a_change_repeats_from_its_record(run, tmp_path):
    later = relabelled(simulated(2, 300), ["JPN", "KOR"])[0]
    later.write_parquet(tmp_path / "2018.parquet")
    as_2015(later.sample(fraction=0.8, seed=1)).write_parquet(tmp_path / "2015.parquet")
    start = ["decompose", tmp_path / "2018.parquet"]
    options = ["--against", tmp_path / "2015.parquet", "--define", "OLD = AGE > 16"]
    code, first, errors = run(*start, "math ~ OLD + sex", *options, "--out", tmp_path / "a")
    assert code == 0, errors
    assert run(*start, "--settings", tmp_path / "a")[1] == first
    assert len(json.loads((tmp_path / "a/run.json").read_text())["inputs"]) == 2
    assert {path.stem for path in tmp_path.glob("a/figures/*")} == {"decomposition", "parts"}


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("math ~ STATUS", "account for a part of it"),
        ("math ~ I(CNTSTUID % 2)", "account for no clear part"),
        ("math - 40 * AHEAD ~ STATUS + TRACK", "would by themselves lead to"),
    ],
)
def test_the_finding_says_only_what_holds(formula, words):
    data = planted.sample(np.random.default_rng(1), 2018, 0.5, schools=200)
    report = Document.of(pisa.decompose(data, formula, by="AHEAD = 1"))
    (sentence,) = findings(report.chapters[0], report.atlas)
    assert words in sentence


def test_a_gap_in_a_change_records_both_cycles(students, tmp_path):
    earlier, later = tmp_path / "earlier.parquet", tmp_path / "later.parquet"
    as_2015(students).write_parquet(earlier)
    students.write_parquet(later)
    gap = pisa.gap(later, "math ~ AGE", statistic="decompose", by="sex", against=earlier)
    change = pisa.decompose(later, "math ~ AGE", against=earlier)
    assert len(gap.run.inputs) == 2 and gap.run.inputs == change.run.inputs
    assert "2015" in gap.run.source and "2018" in gap.run.source


def test_no_refusal_of_a_change_speaks_of_a_trend(students):
    earlier = as_2015(students)
    for options in (
        {"against": students},
        {"against": earlier.drop("AGE")},
        {"against": earlier, "link_error": "read=2"},
    ):
        with pytest.raises(InputError) as refusal:
            pisa.decompose(students, "math ~ AGE", **options)
        assert "trend" not in str(refusal.value)
