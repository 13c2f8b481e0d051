"""ICILS, ICCS and TALIS on their real files, against the publishers' figures."""

import csv
import re
import shutil

import numpy as np
import polars as pl
import pytest
from helpers import numbers

import pisalens
from pisalens.data.discovery import find_sources
from pisalens.data.missing import read_what_is_clear
from pisalens.data.readers.frame import FrameSource
from pisalens.data.table import Table
from pisalens.data.wordings import means_no_answer
from pisalens.errors import InputError


@pytest.fixture(scope="module")
def icils(real):
    return pisalens.load(real / "icils2023-world")


def test_every_published_figure_of_icils_2023(real, icils):
    found = {}
    for row in pisalens.mean(icils).table.iter_rows(named=True):
        found[row["country"], "mean"] = row
    for row in pisalens.mean(icils, by="sex").table.iter_rows(named=True):
        found[row["country"], "mean, girls" if row["sex"] == "Female" else "mean, boys"] = row
    for row in pisalens.gap(icils, by="sex").table.iter_rows(named=True):
        found[row["country"], "girls - boys"] = row
    for row in pisalens.levels(icils).table.iter_rows(named=True):
        found[row["country"], row["term"].lower()] = row
    if not (path := real.parent / "reference/icils2023_published.csv").exists():
        pytest.skip("needs the IEA's published figures beside the real files")
    published = [*csv.DictReader(path.read_text().splitlines())]
    assert len(published) == 34 * 9
    for figure in published:
        row = found[figure["country"], figure["term"]]
        assert row["estimate"] == pytest.approx(float(figure["estimate"]), abs=0.5001), figure
        assert row["se"] == pytest.approx(float(figure["se"]), abs=0.0501), figure


def test_the_average_is_of_the_countries_that_the_user_chose(icils):
    result = pisalens.mean(icils, countries="KOR,USA")
    korea, states, average = numbers(result)
    assert korea == pytest.approx([540.3995, 2.5190], abs=1e-4)
    assert average[0] == pytest.approx((korea[0] + states[0]) / 2)
    thinking = pisalens.mean(icils, "ct").table.filter(country="Average")["estimate"].item()
    assert round(thinking) == icils.cycle.domains["ct"].average


def test_the_change_in_icils_from_2013(real, icils):
    table = pisalens.trend(real / "icils2013", icils).table.filter(term="2023 - 2013")
    changes = {
        c: (round(e), round(se, 1)) for c, e, se in table["country", "estimate", "se"].rows()
    }
    assert (changes["DEU"], changes["KOR"]) == ((-22, 6.4), (4, 6.1))


def test_a_trend_refuses_a_recoded_variable_and_flags_a_rescaled_index(real, icils):
    with pytest.raises(InputError, match="S_TLANG does not mean the same"):
        pisalens.trend(real / "icils2013", icils, by="S_TLANG")
    status = pisalens.trend(real / "icils2013", icils, of="S_HISEI").table
    assert status["flag"].is_null().all()


def test_the_teachers_of_icils(real):
    result = pisalens.shares(real / "icils2023-world", "sex", respondents="teachers")
    women = result.table.filter(country="KOR", term="Female")
    assert women["estimate", "se"].row(0) == pytest.approx((70.0356, 1.7279), abs=1e-4)
    assert (result.source, result.title) == ("ICILS 2023, teachers", "Sex: percentage of teachers")
    assert "teachers" in women.columns and "students" not in women.columns


def test_a_teachers_variable_points_to_the_option(icils):
    with pytest.raises(InputError, match="Set `respondents` to teachers"):
        pisalens.shares(icils, "T_SEX")


def test_the_zones_give_what_the_stored_replicates_give(real):
    stored = pisalens.load(real / "icils2013")
    scores = [f"PV{number}CIL" for number in range(1, 6)]
    frame = stored.to_polars(["IDCNTRY", "IDSCHOOL", "TOTWGTS", "JKZONES", "JKREPS", *scores])
    built = pisalens.mean(frame, cycle=2013)
    assert numbers(built) == pytest.approx(numbers(pisalens.mean(stored)), abs=1e-4)


def test_the_schools_of_icils_have_their_own_replicates(real):
    folder = real / "icils2013"
    names = ["P_PRIV", "TOTWGTC", *(f"CRWGT{number}" for number in range(1, 76))]
    rows = pisalens.load(folder / "BCGKORI1.sav").to_polars(names).drop_nulls().to_numpy()
    shares = 100 * rows[:, 0] @ rows[:, 1:] / rows[:, 1:].sum(axis=0)
    table = pisalens.shares(folder, "sector", respondents="schools").table
    private = table.filter(country="KOR", term="Private")
    expected = (shares[0], np.linalg.norm(shares[1:] - shares[0]), len(rows))
    assert private["estimate", "se", "schools"].row(0) == pytest.approx(expected)


def test_civic_knowledge_in_iccs(real):
    data = pisalens.load(real / "iccs2016")
    chile = pisalens.mean(data, countries="CHL")
    assert (chile.source, *numbers(chile)[0]) == pytest.approx(
        ("ICCS 2016", 482.455, 3.109), abs=6e-4
    )
    assert pisalens.levels(data).scale.names == ["Below Level D", *(f"Level {x}" for x in "DCBA")]


@pytest.fixture(scope="module")
def talis(real):
    return pisalens.load(real / "talis2013", countries="JPN")


def test_the_teachers_of_talis(talis):
    assert numbers(pisalens.shares(talis, "sex"))[0] == pytest.approx([39.0261, 0.7952], abs=1e-4)
    assert numbers(pisalens.mean(talis, "TT2G16"))[0] == pytest.approx([53.9191, 0.4364], abs=1e-4)
    with pytest.raises(InputError, match="no test scores"):
        pisalens.mean(talis)


def test_schools_from_a_merged_file_count_once(real, talis):
    names = ["IDSCHOOL", "TC2G02", "SCHWGT", *(f"SRWGT{number}" for number in range(1, 101))]
    rows = talis.to_polars(names).unique().drop_nulls().to_numpy()
    means = rows[:, 1] @ rows[:, 2:] / rows[:, 2:].sum(axis=0)
    schools = pisalens.load(real / "talis2013", countries="JPN", respondents="schools")
    expected = [means[0], 0.2 * np.linalg.norm(means[1:] - means[0])]
    assert numbers(pisalens.mean(schools, "TC2G02"))[0] == pytest.approx(expected)
    with pytest.raises(InputError, match="TT2G16 varies within schools"):
        pisalens.mean(schools, "TT2G16")


def test_pisas_schools_beside_their_students(real, tmp_path):
    folder = real / "pisa2018-tur"
    shutil.copy(folder / "CY07_MSU_SCH_QQQ.sav", tmp_path)
    rows = pisalens.load(tmp_path).to_polars(["SC013Q01TA", "W_SCHGRNRABWT"]).drop_nulls()
    table = pisalens.shares(folder, "sector", respondents="schools").table
    private = np.average(rows["SC013Q01TA"] == 2, weights=rows["W_SCHGRNRABWT"])
    assert table.filter(term="Private")["estimate"].item() == pytest.approx(100 * private)
    with pytest.raises(InputError, match=r"no sample of teachers.*takes students or schools"):
        pisalens.load(folder, respondents="teachers")


@pytest.mark.parametrize(
    ("path", "respondents"),
    [
        ("icils2023-world/BSGKORI3.Rdata", None),
        ("icils2023-world/BSGCHLI3.Rdata", None),
        ("icils2023-world/BCGDEUI3.Rdata", "schools"),
        ("icils2023-world/BTGSWEI3.Rdata", "teachers"),
        ("iccs2016", None),
        ("talis2013", None),
    ],
)
def test_files_that_have_lost_their_labels_keep_their_values(real, path, respondents):
    data = pisalens.load(real / path, respondents=respondents)
    source = data.students.sources[0]
    names = [
        name for name in source.variables if "WGT" not in name and name[:2] not in ("ID", "JK")
    ]
    raw = source.read(names, keep_codes=True).select(pl.selectors.numeric())
    bare = Table([FrameSource(raw, "a file")], data.cycle)
    found, unclear = read_what_is_clear(bare.read, [*bare.variables.values()])
    expected = Table([source], data.cycle).read(raw.columns)
    assert unclear == []
    assert [column.name for column in expected if not found[column.name].equals(column)] == []


def test_stacked_cycles_of_icils_spell_their_replicates_differently(real):
    parts = []
    for year, path in ((2013, "icils2013/BSGKORI1.sav"), (2023, "icils2023-world/BSGKORI3.Rdata")):
        (source,) = find_sources([real / path], ())
        names = [n for n in source.variables if re.match(r"ID[CS]|TOTWGTS|SRWGT|PV.CIL", n)]
        parts.append(source.read(names).with_columns(YEAR=year))
    change = pisalens.trend(pl.concat(parts, how="diagonal"), cycle="2013,2023").table.row(
        -1, named=True
    )
    assert (round(change["estimate"]), round(change["se"], 1)) == (4, 6.1)


def test_icils_words_for_no_answer_are_known():
    assert means_no_answer("Not administered/not scored/score out of range")


def test_equity_names_countries_where_many_lack_a_background(icils):
    notes = pisalens.equity(icils, countries="AZE,CZE").notes
    assert any(note.endswith("are many in AZE (34%).") for note in notes)
