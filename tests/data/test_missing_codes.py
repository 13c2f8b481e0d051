"""A missing code never counts as a value."""

import re

import numpy as np
import polars as pl
import pyreadstat
import pytest

import pisalens
from pisalens.data.cycles import OWN_TABLE, cycles
from pisalens.data.readers.frame import FrameSource
from pisalens.data.stated import check_stated_names
from pisalens.data.table import Table
from pisalens.language.variable import Variable


def column(name, values, cycle="pisa2018", stated=None, **account):
    """The values that are left of one column."""
    frame = pl.DataFrame({name: values}, strict=False)
    source = FrameSource(frame, "a file", [Variable(name, **account)])
    table = Table([source], cycles().get(cycle, OWN_TABLE), stated)
    return table.read([name])[name].drop_nulls().to_list()


def estimate(*arguments, **options):
    return pisalens.mean(*arguments, **options).table["estimate"].item()


@pytest.mark.parametrize(
    ("cycle", "name", "answers", "codes"),
    [
        ("pisa2018", "WEALTH", [-1.5, 0.5, 2], [99, 9999999]),
        ("pisa2018", "TMINS", [995, 1200, 1800], [9999995, 9999999]),
        ("pisa2018", "ST016Q01NA", [0, 5, 9, 10], [97, 99]),
        ("pisa2018", "ST034Q01TA", [1, 2, 3, 4], [5]),
        ("pisa2015", "ST034Q01TA", [1, 2, 3, 4], [5, 6, 8, 9]),
        ("pisa2018", "ST019AQ01T", [1, 2], [5, 9]),
        ("pisa2018", "ST125Q01NA", [1, 5, 7, 8], [95]),
        ("pisa2018", "ST555Q01TA", [1, 2, 3, 4, 5, 6, 7], []),
        ("pisa2018", "ST111Q01TA", [1, 2, 3, 5, 6], []),
        ("pisa2018", "SC018Q06NA02", [0, 1, 2, 9], []),
        ("pisa2018", "ST060Q01NA", [10, 40, 80], [99]),
        ("pisa2018", "SC048Q01NA", [0, 50, 90, 95, 99], []),
        ("pisa2018", "ST001D01T", [9, 10, 96], [99]),
        ("pisa2018", "SKIPPED", [0, 1] * 20, [9]),
        ("pisa2022", "ST034Q01TA", [1, 2, 3, 4], [95, 97, 99]),
        ("pisa2022", "ST322Q01JA", [1, 2, 3, 5], []),
        ("pisa2022", "EXPECEDU", [2, 3, 4, 5, 6, 7, 8, 9], []),
        ("pisa2022", "SC211Q01JA", [0, 5, 99], [999]),
        ("pisa2009", "ST24Q01", [1, 2, 3, 4], [7, 8, 9]),
        ("pisa2009", "IC01Q01", [], [7]),
        ("pisa2009", "ST01Q01", [8, 9], []),
        ("pisa2009", "SC09Q12", [0, 1, 2, 9], []),
        ("pisa2009", "JOYREAD", [-3.2, 0.1, 3.5], [9997, 9999]),
        ("pisa2000", "PCGIRLS", [0, 0.48, 1], [7, 9]),
        ("pisa2000", "AGE", [182, 190, 195], [997]),
        ("pisa2000", "AGE", [15.25, 16.17], [99]),
        ("timss8-2011", "BSBB22A", [1, 2, 3, 4] * 3, [6] * 10 + [9]),
        ("timss8-2011", "BSBGSLB", [3.6, 9, 12.9], [999996, 999999]),
        ("timss8-2019", "BSBG07", [1, 2, 3, 4, 5, 6], [9]),
        ("timss8-2019", "BSBG08A", [1, 2, 3], [4, 9]),
        ("timss8-2019", "BCBG07", [0, 20, 99], []),
        ("timss8-2023", "JKZONE", [1, 9, 99], []),
        ("pirls2016", "ASDGSB", [1, 2, 3], [9]),
        ("own", "ST034Q01TA", [1, 2, 3, 4], [9]),
        ("own", "LIKERT", [1, 2, 3, 4, 5], [99]),
        ("own", "INDEX", [-2.5, 0.3, 3.1], [9999]),
        ("own", "SCORE", [*range(10)], []),
        ("own", "SCORE", [12, 40, 63, 95], []),
        ("own", "AGE", [7, 8, 9], []),
        ("own", "AGE", [18, 35, 64, 71, 99], []),
        ("own", "PERCENT", [0, 10, 25, 95], []),
        ("own", "PERCENT", [*range(1, 100), *[99] * 20], []),
        ("own", "SIBLINGS", [0] * 50 + [1] * 60 + [2] * 25 + [3] * 8 + [4, 9], []),
        ("own", "RATING", [1, 3, 5, 7, 9] * 20, []),
        ("own", "GRADE", [4, 5, 8, 9] * 20, []),
        ("own", "CHANGE", [-9, -4, 0, 3], []),
    ],
)
def test_codes_are_told_from_answers_where_the_metadata_are_lost(cycle, name, answers, codes):
    assert column(name, [*answers, *codes], cycle) == answers


@pytest.mark.parametrize(
    ("cycle", "name", "values", "doubtful"),
    [
        ("pisa2009", "ST99Q01", [1, 2, 3, 4, 5, 6, 7, 9] * 10, [7]),
        ("pisa2018", "HOURS", [10, 40, 80, 99], [99]),
        ("pisa2022", "SC999Q01JA", [0, 3, 12, 99], [99]),
        ("timss8-2011", "BSBG07", [1, 2, 3, 4, 5, 6], [6]),
        ("own", "SMOKER", [0, 1] * 20 + [9], [9]),
        ("own", "AGREES", [1, 2, 3, 4] * 20 + [8, 9], [8, 9]),
        ("own", "OFTEN", [1, 2, 3] * 50 + [4] + [8] * 10, [8]),
        ("own", "BORN", [1998, 1999, 2000, 9998], [9998]),
        ("own", "AGE", [14, 15, 16, 99], [99]),
        ("own", "AGE", [*range(18, 80), *[99] * 9], [99]),
        ("own", "SCORE", [310.5, 502.1, 688.8, 999], [999]),
        ("own", "INCOME", [-99, 1200, 3400], [-99]),
    ],
)
def test_an_open_case_is_refused_and_either_remedy_works(cycle, name, values, doubtful):
    with pytest.raises(pisalens.InputError, match="could be a value or a code") as refusal:
        column(name, values, cycle)
    if_codes, if_values = re.findall(r'"(\w+=[^"]+)"', str(refusal.value))
    with_them, without = (column(name, values, cycle, each) for each in (if_values, if_codes))
    assert sorted(set(with_them) - set(without)) == doubtful


@pytest.mark.parametrize(
    ("file", "name", "options", "expected"),
    [
        ("index-code-9", "BSDGSCM", {}, 2.0525),
        ("binary-code-9.csv", "REPEAT", {"countries": "JPN"}, 0.1170),
        ("labelled-code", "ST999Q01JA", {}, 2.2744),
    ],
)
def test_means_leave_out_the_codes(inputs, file, name, options, expected):
    assert estimate(inputs / file, name, **options) == pytest.approx(expected, abs=5e-5)


def test_a_label_for_no_answer_counts_beside_declared_codes_and_in_text():
    labels = {1.0: "Yes", 2.0: "No", 94.0: "Not reached", 99.0: "No Response"}
    assert column("X", [1, 2, 94, 99], value_labels=labels, missing=((95, 99),)) == [1, 2]
    jobs = {"2341": "Teacher", "9999": "No Response"}
    assert column("JOB", ["2341", "9999"], value_labels=jobs) == ["2341"]
    offered = {1.0: "Not applicable", 2.0: "Teachers"}
    assert column("X", [1, 2, 9], value_labels=offered, missing=((7, 9),)) == [1, 2]


def test_labels_show_which_values_are_answers():
    assert column("X", [1, 2, 9], "own", value_labels={1.0: "Yes", 2.0: "No"}) == [1, 2]
    assert column("X", [1, 99], "own", value_labels={1.0: "Bus", 99.0: "Other"}) == [1, 99]
    assert column("X", [1, 5, 9], "own", value_labels={1.0: "Low", 10.0: "High"}) == [1, 5, 9]


def test_a_variable_that_lost_its_declaration_in_a_file_that_has_others():
    frame = pl.DataFrame({"KEPT": [1, 99], "BELONG": [0.5, 99]})
    source = FrameSource(frame, "a file", [Variable("KEPT", missing=((95, 99),))])
    assert Table([source], cycles()["pisa2018"]).read(frame.columns).row(1) == (None, None)


def test_codes_that_are_wider_than_the_declared_ones(real):
    ratios = pisalens.load(real / "pisa2000-schools").to_polars("RATCOMP")["RATCOMP"]
    assert ratios.max() == 51.5


def test_stacked_files_are_judged_together():
    def stacked(*parts):
        sources = [FrameSource(pl.DataFrame({"X": v}), "a file", account) for v, account in parts]
        return Table(sources, cycles()["pisa2018"]).read(["X"])["X"].to_list()

    assert stacked(([2, 5, 99], []), ([60, 100], [])) == [2, 5, 99, 60, 100]
    declared = [Variable("X", missing=((99, 99),))]
    assert stacked(([80, 99], []), ([60, 99], declared)) == [80, None, 60, None]


def test_special_missing_values_of_stata_and_sas(inputs):
    cells = pl.read_csv(inputs / "stata-missing.csv", infer_schema=False)
    assert ".a" in cells["ST013Q01TA"]
    numbers = cells.with_columns(pl.exclude("CNT", "CYC").cast(pl.Float64, strict=False))
    found, expected = (
        pisalens.shares(each, "ST013Q01TA").table
        for each in (inputs / "stata-missing.csv", numbers)
    )
    assert found.equals(expected)
    assert column("X", ["1.5", ".z", ".M", "._", "N", "V", "I", "R", "M"], "own") == [1.5]
    assert column("X", ["1,5", ".a", "2"], "own") == [1.5, 2]
    assert column("X", ["Bus", ".a"], "own") == ["Bus"]
    assert column("X", ["M", "F", "M"], "own") == ["M", "F", "M"]
    assert column("X", ["M", "N"], "own") == ["M", "N"]


def test_age_in_months_is_read_and_has_no_trend_with_years(small, tmp_path):
    names = {"CNTSCHID": "SCHOOLID", "CNTSTUID": "STIDSTD"}
    frame = small.students.head(900).select("CNT", *names, "W_FSTUWT", "PV1READ", "AGE")
    frame = frame.rename(names)
    frame.write_csv(tmp_path / "pisa2003.csv")
    frame.with_columns(pl.col("AGE") * 12).write_csv(tmp_path / "pisa2000.csv")
    years = np.average(frame["AGE"], weights=frame["W_FSTUWT"])
    assert estimate(tmp_path / "pisa2000.csv", "AGE") == pytest.approx(12 * years)
    with pytest.raises(pisalens.InputError, match="AGE does not mean the same"):
        pisalens.trend(*sorted(tmp_path.iterdir()), of="AGE")


@pytest.mark.parametrize(
    ("stated", "kept"),
    [
        ("x = 9", [-1, 1, 95, 99]),
        ("X=9,95-99;", [-1, 1]),
        ("X=-9--1", [1, 9, 95, 99]),
        ("*=1; X=none", [-1, 1, 9, 95, 99]),
        ("*=99", [-1, 1, 9, 95]),
        ({"x": [9, 99.0]}, [-1, 1, 95]),
        ({"X": 9}, [-1, 1, 95, 99]),
        ({"X": "95-99"}, [-1, 1, 9]),
        ({"X": []}, [-1, 1, 9, 95, 99]),
    ],
)
def test_the_users_codes_override_all_else(stated, kept):
    account = {"missing": ((95, 99),), "value_labels": {9.0: "Invalid"}}
    assert column("X", [-1, 1, 9, 95, 99], stated=stated, **account) == kept


def test_the_users_codes_override_those_that_spss_declares(folder):
    path = folder / "SIMULATED_STU_QQQ.sav"
    raw, _ = pyreadstat.read_sav(path, user_missing=True, output_format="polars")
    data = pisalens.load(path, missing_codes="ST013Q01TA=1;W_FSTUWT=0-9999")
    found = data.to_polars("ST013Q01TA,ST012Q01TA,W_FSTUWT")
    assert found["ST013Q01TA"].sum() == raw.filter(pl.col("ST013Q01TA") != 1)["ST013Q01TA"].sum()
    assert (found["ST013Q01TA"].max(), found["ST012Q01TA"].max()) == (99, 4)
    assert not found["W_FSTUWT"].has_nulls()


@pytest.mark.parametrize("stated", ["9", "X", "X=", "X=nine", "X=99-95", "X=1;x=2", 9, ["X=9"]])
def test_malformed_codes_are_refused(stated):
    with pytest.raises(pisalens.InputError, match="`missing_codes`"):
        column("X", [1], stated=stated)


def test_codes_for_an_unknown_variable_are_refused():
    check_stated_names("escs=99;ST*=9", ["ESCS", "ST013Q01TA"])
    with pytest.raises(pisalens.InputError, match=r"ESSC, which is no column .* ESCS"):
        check_stated_names("ESSC=99", ["ESCS", "ST013Q01TA"])


def test_an_unclear_variable_stops_only_what_uses_it(small, run, tmp_path):
    frame = small.students.head(900).with_columns(HOURS=pl.Series([10, 40, 80, 99] * 225))
    frame.with_columns(pl.col("ST004D01T") - 1).write_csv(path := tmp_path / "students.csv")
    assert run("mean", path, "math")[0] == 0
    code, _, message = run("mean", path, "math", "--where", "HOURS > 20")
    assert code == 2
    assert '"HOURS=99"' in message
    assert run("mean", path, "HOURS", "--missing-codes", "HOURS=99")[0] == 0
    answered = frame.filter(pl.col("HOURS") < 99)
    assert estimate(path, "HOURS", missing_codes="HOURS=99") == pytest.approx(
        np.average(answered["HOURS"], weights=answered["W_FSTUWT"])
    )
    listed = dict(pisalens.variables(path).select("name", "countries").rows())
    assert (listed["HOURS"], listed["sex"], listed["ESCS"]) == (None, None, 1)
    with pytest.warns(UserWarning, match="ST004D01T and HOURS"):
        assert set(frame.columns) - set(pisalens.load(path).to_polars().columns) == {
            "ST004D01T",
            "HOURS",
        }


def test_a_misspelt_name_in_missing_codes_is_refused(inputs):
    with pytest.raises(pisalens.InputError, match=r"ESCZ, which is no column.*ESCS"):
        pisalens.load(inputs / "codes.csv", missing_codes="ESCZ=99")
