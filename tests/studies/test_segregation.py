"""Segregation, and its changes between cycles."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import numbers, unexplained
from scipy.stats import spearmanr
from sector_calibration import (
    CHANGES,
    CODES,
    EARLIER,
    as_table,
    changes_of,
    frame,
    isolation_rows,
    said,
    sectors,
    summary,
)

import pisalens
from pisalens import InputError
from pisalens.analyses.sectors.breaks import OTHER_COVER, OTHER_SOURCE
from pisalens.analyses.sectors.compared import PRIVATE_SHARE
from pisalens.analyses.sectors.segregation import BETWEEN, WITHIN, isolation_term
from pisalens.analyses.sectors.tables import GAPS

BOTTOM, TOP = isolation_term("bottom"), isolation_term("top")
SMALL = replace(EARLIER, schools=60, sampled=15, odds=(-0.5, 1, 0))


def cell(table, term, column="estimate", **keys):
    return table.filter(term=term, **keys)[column].item()


@pytest.fixture(scope="module")
def cycles(real):
    return [real / f"pisa{year}-tur" for year in (2018, 2012, 2015)]


@pytest.fixture(scope="module")
def turkish(cycles):
    return pisalens.sectors(*cycles)


def test_three_turkish_cycles_of_which_one_has_two_private_schools(turkish):
    assert all("cycle" in table.columns for table in turkish.tables.values())
    gaps = turkish.sector_gaps.filter(cycle="PISA 2012")
    assert gaps["school_count"].unique().to_list() == [2]
    assert gaps["estimate"].is_null().all() and gaps["flag"].is_not_null().all()
    for table in (
        turkish.segregation.filter(year=2012),
        turkish.segregation_changes.filter(since=2012),
    ):
        given = set(table.drop_nulls("estimate")["term"])
        assert given == {PRIVATE_SHARE, BOTTOM, TOP, "mean score"}
    text = " ".join(said(turkish))
    assert "From 2012 to 2018 in Türkiye, the share of students in private schools rose" in text
    assert "From 2012 to 2018 in Türkiye, the gaps are not compared" in text
    assert "ESCS is not on one scale" in text
    assert "not on one scale" in cell(turkish.segregation_changes, BOTTOM, "flag", since=2015)


def test_the_changes_are_those_of_a_trend(turkish, cycles):
    own = {"where": "ESCS IS NOT NULL", "statistic": "gap", "by": "sector"}
    for term, trend in (
        ("mean score", pisalens.trend(cycles[0], cycles[2])),
        (GAPS[0], pisalens.trend(cycles[0], cycles[2], between="private,public", **own)),
    ):
        found = turkish.segregation_changes.filter(term=term, since=2015).select("estimate", "se")
        np.testing.assert_allclose(found.row(0), numbers(trend)[-1], rtol=1e-5)


def test_the_latest_of_several_cycles_is_as_if_alone(turkish, turkey):
    alone = pisalens.sectors(turkey)
    assert turkish.latest.sector_gaps.drop("cycle").equals(alone.sector_gaps)
    # `equity` counts students among their own schoolmates, of whom about 37 were sampled.
    plain = cell(pisalens.equity(turkey, "math").table, "isolation")
    assert plain - cell(alone.segregation, BOTTOM) == pytest.approx((1 - plain) / 36, abs=0.004)


def test_isolation_against_a_count_of_schoolmates():
    students = frame([replace(SMALL, sampled=8)], 1).with_columns(
        pl.col("^W_FSTU.*$") / pl.col("W_FSTUWT") * 10
    )
    found = sectors(students).segregation
    rank = students["ESCS"].rank().to_numpy() / students.height
    school, private = students["CNTSCHID"].to_numpy(), students["SC013Q01TA"].to_numpy() == 2
    mates = (school[:, None] == school) & ~np.eye(len(school), dtype=bool)
    for quarter, inside in (("bottom", rank <= 0.25), ("top", rank > 0.75)):
        outsiders = (mates @ (1.0 - inside) / mates.sum(axis=1))[inside].mean()
        whole, between, within = (
            cell(found, isolation_term(quarter, part)) for part in ("", BETWEEN, WITHIN)
        )
        assert whole == pytest.approx(1 - outsiders / 0.75)
        assert between + within == pytest.approx(whole)
        assert 0 < np.corrcoef(inside, private)[0, 1] ** 2 - between < 0.01
    assert cell(found, PRIVATE_SHARE) == pytest.approx(100 * private.mean())


def test_sectors_that_are_alike_hold_none_of_it_on_average():
    alike = replace(SMALL, between=0.7, odds=(-0.5, 0, 0))
    rows = as_table(isolation_rows(alike, 2, 2018, 100).values())
    rows = rows.filter(term=isolation_term("top", BETWEEN))
    # Uncorrected, it would be about 0.005.
    assert abs(rows["estimate"].mean()) < 0.0025
    assert (rows["ci_low"] <= 0).mean() > 0.85 and rows["ci_high"].min() > 0.005


@pytest.mark.parametrize("name", CHANGES)
def test_a_planted_rise_is_recovered_and_another_sample_size_shows_none(name):
    earlier, later = CHANGES[name]
    truth = later.isolation()[0] - earlier.isolation()[0]
    study = sectors(frame([earlier] * 6, 1, 2015), frame([later] * 6, 1))
    rows = study.segregation_changes.filter(pl.col("term").is_in([BOTTOM, TOP]))
    counted = changes_of(earlier, later, 1, 6)[0].filter(pl.col("term").is_in([BOTTOM, TOP]))
    np.testing.assert_allclose(rows["ci_low"], counted["ci_low"], atol=1e-6)
    found = summary(rows, truth)
    # Counted plainly, 12 and then 40 students would look like a fall of 0.05.
    assert found["bias"].abs().max() < 0.025 and found["covered"].mean() > 0.8
    claims = [each for each in said(study) if "isolation" in each and "clearly rose" in each]
    assert len(claims) == (2 if truth else 0)
    assert not any("worse" in each or "better" in each for each in said(study))


def test_a_rise_in_segregation_is_set_beside_a_fall_in_results(tmp_path):
    later = [replace(SMALL, between=b, mean=660 - 400 * b) for b in np.linspace(0.2, 0.8, 8)]
    study = sectors(frame([SMALL] * 9, 1, 2015), frame(later, 1))
    wide = study.segregation_changes.pivot("term", index="country", values="estimate")
    expected = spearmanr(wide[BOTTOM], wide["mean score"]).statistic
    assert cell(study.change_correlations, BOTTOM) == pytest.approx(expected)
    assert any("across 8 countries, the more" in each and "worse" in each for each in said(study))
    assert "Not in every cycle, so lacking some or all changes: XAI." in study.notes
    for name in ("over_time", "changes", "and_results"):
        pisalens.plot(study, f"segregation_{name}", focus="XAB").save(tmp_path / f"{name}.svg")
        assert "<path" in (tmp_path / f"{name}.svg").read_text()


def swedish(year):
    return frame([SMALL], 1, year).drop("SIMULATED").with_columns(CNT=pl.lit("SWE"))


@pytest.mark.parametrize("reason", [OTHER_SOURCE, OTHER_COVER])
def test_a_sector_that_is_recorded_anew_has_no_change(reason):
    sector = pl.col("SC013Q01TA")
    changed = {
        OTHER_SOURCE: sector.replace_strict({1: "SWE0101", 2: "SWE0102"}).alias("STRATUM"),
        OTHER_COVER: pl.when(pl.col("CNTSCHID") % 3 > 0).then(sector),
    }
    study = sectors(swedish(2015), swedish(2018).with_columns(changed[reason]))
    changes = study.segregation_changes
    assert set(changes.drop_nulls("estimate")["term"]) == {BOTTOM, TOP, "mean score"}
    assert cell(changes, PRIVATE_SHARE, "flag") == reason
    assert any(reason in each for each in said(study))
    assert any(reason in note and "SWE" in note for note in study.notes)


def test_the_trend_file_puts_the_background_on_one_scale(tmp_path):
    earlier, later = swedish(2015), swedish(2018)
    rescaled = [
        own.select(
            "CNT", CYCLE=year, SCHOOLID="CNTSCHID", STUDENTID="CNTSTUID", ESCS_TREND=-pl.col("ESCS")
        )
        for own, year in ((earlier, 2015), (later, 2018))
    ]
    pl.concat(rescaled).write_csv(tmp_path / "escs_trend.csv")
    plain, study = (
        sectors(earlier, later),
        sectors(earlier, later, escs=tmp_path / "escs_trend.csv"),
    )
    assert cell(study.segregation_changes, TOP) == pytest.approx(
        cell(plain.segregation_changes, BOTTOM)
    )
    assert cell(study.segregation_changes, TOP, "flag") is None
    assert not any("with care" in each for each in said(study))


def test_an_unknown_link_error_costs_only_the_change_in_results():
    both = [own.rename(lambda n: n.replace("MATH", "OWN")) for own in map(swedish, (2015, 2018))]
    study = pisalens.sectors(*both, pvs="own=PV*OWN", score="own")
    assert "mean score" not in study.segregation_changes["term"]
    assert any("`link_error`" in note for note in study.notes)
    study = pisalens.sectors(*both, pvs="own=PV*OWN", score="own", link_error=50)
    assert cell(study.segregation_changes, "mean score", "se") > 50


def test_changes_rest_on_the_design_under_the_papers_protocol_too():
    both = swedish(2015), swedish(2018)
    paper = sectors(*both, protocol="paper", score="math", resamples=3)
    assert paper.segregation_changes.equals(sectors(*both).segregation_changes)


def test_stacked_cycles_are_picked_by_year_and_the_run_repeats(run, tmp_path):
    pl.concat([swedish(2015), swedish(2018)]).write_parquet(data := tmp_path / "both.parquet")
    options = ["--cycle", "2015,2018", "--pvs", "math=PV*MATH", "--focus", "SWE"]
    code, first, errors = run("sectors", data, *options, "--out", tmp_path / "a")
    assert code == 0 and "From 2015 to 2018 in Sweden" in first, errors
    assert json.loads((tmp_path / "a/run.json").read_text())["settings"]["adjustment"] == "overlap"
    assert run("sectors", data, "--settings", tmp_path / "a", "--out", tmp_path / "b")[1] == first


@pytest.mark.parametrize(
    ("years", "options", "message"),
    [
        ((2018, 2018), {}, "two or more cycles"),
        ((2018,), {"link_error": 2}, "`link_error` joins cycles"),
        ((2015, 2018), {"link_error": "2012=2"}, "`link_error` takes score points"),
        ((2018,), {"grade_margin": 0.1}, "Give `grades`"),
    ],
)
def test_slips_are_refused(years, options, message):
    with pytest.raises(InputError, match=message):
        sectors(*map(swedish, years), **options)


def test_a_cycle_without_a_sector_is_named():
    with pytest.raises(InputError, match=r"PISA 2015\) do not say which schools"):
        sectors(swedish(2015).drop("SC013Q01TA"), swedish(2018))


def named(year, *codes):
    students = frame([replace(SMALL, schools=30, sampled=8)] * len(codes), 1, year)
    countries = pl.col("CNT").replace(dict(zip(CODES, codes, strict=False)))
    return students.drop("SIMULATED").with_columns(countries)


def test_the_oecd_is_that_of_the_latest_cycle():
    # Lithuania joined in 2018.
    study = sectors(*(named(year, "LTU", "BRA") for year in (2015, 2018)), countries="oecd")
    assert study.segregation.select("country", "year").unique().sort("year").rows() == [
        ("LTU", 2015),
        ("LTU", 2018),
    ]


def test_chosen_countries_need_not_be_in_every_cycle():
    both = named(2015, "SWE", "FIN", "URY", "BRA"), named(2018, "SWE", "FIN", "PER", "BRA")
    chosen = "SWE,FIN,Uruguay,PER"
    study = sectors(*both, countries=chosen)
    assert set(study.segregation["country"]) == {"SWE", "FIN", "URY", "PER"}
    assert set(study.segregation_changes["country"]) == {"SWE", "FIN"}
    assert "Uruguay" in str(study.run.settings["countries"])
    assert "the data lack it" in said(study, "URY")[0]
    assert any("no change can be given" in each for each in said(study, "PER"))
    alone = said(sectors(*both, countries="SWE,URY"))
    assert any(each.startswith("From 2015 to 2018 in Sweden, the gap") for each in alone)
    few = {"resamples": 2, "trials": 2, "quantiles": 3}
    network = pisalens.network(*both, pvs="math=PV*MATH", countries=chosen, **few)
    assert set(network.clusters["country"]) == {"SWE", "FIN", "URY", "PER"}
    assert "Uruguay is in no cluster" in said(network, "URY")[0]
    with pytest.raises(InputError, match="PISA 2018 holds none of URY"):
        sectors(*both, countries="URY")


def test_a_score_that_is_scaled_anew_is_not_blamed_on_the_background(cycles):
    study = pisalens.sectors(cycles[0], cycles[2], score="BELONG")
    assert "BELONG may not be on one scale" in cell(study.segregation_changes, GAPS[0], "flag")
    assert cell(study.segregation_changes, PRIVATE_SHARE, "flag") is None
    assert any(each.startswith("Read the changes with care") for each in said(study))


@pytest.mark.parametrize("option", ["--escs", "--link-error"])
def test_a_report_on_one_cycle_takes_no_option_that_joins_cycles(run, option):
    code, _, errors = run("report", "nowhere", option, "2")
    assert code == 2 and f"`{option}` joins cycles" in errors


def test_the_manual_explains_every_column(turkish):
    assert not unexplained({name: table.columns for name, table in turkish.tables.items()})


def test_earlier_questions_to_a_dataset_change_no_digit(real):
    fresh, used = (pisalens.load(real / "pisa2018-tur") for _ in range(2))
    pisalens.mean(used, "math")
    assert pisalens.sectors(used).sector_gaps.equals(pisalens.sectors(fresh).sector_gaps)
