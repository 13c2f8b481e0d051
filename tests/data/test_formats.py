"""Every format gives the same students."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from helpers import MATH, REPLICATES, numbers, write_zip
from polars_readstat import write_readstat

import pisalens
from pisalens.data.archives import File
from pisalens.data.readers import open_sources

COLUMNS = [
    "CNT",
    "CNTSCHID",
    "CNTSTUID",
    "ESCS",
    "ST004D01T",
    "ST013Q01TA",
    "ST059Q04HA",
    "W_FSTUWT",
    *REPLICATES,
    *MATH,
]


def test_real_spss_files_read_cell_for_cell_as_in_pyreadstat(real):
    paths = sorted(real.glob("*/*sav"))
    assert len(paths) >= 10
    for path in paths:
        expected, metadata = pyreadstat.read_sav(path, output_format="polars")
        source = open_sources(File(path))[0]
        found = source.read([*source.variables])
        for theirs, ours in zip(expected, found, strict=True):
            if ours.dtype == pl.String:
                theirs, ours = theirs.cast(pl.String).fill_null(""), ours.fill_null("")
            assert ours.equals(theirs.cast(ours.dtype)), (path.name, ours.name)
        labels = [variable.label for variable in source.variables.values()]
        assert labels == [(label or "").strip() for label in metadata.column_labels]


def test_fixed_width_school_file_of_2000(real):
    data = pisalens.load(real / "pisa2000-schools")
    assert (data.title, len(data)) == ("PISA 2000, schools", 8526)
    assert data.variable("sc03q01").label == "School public/private - Q3"
    assert data.variable("SC03Q01").categories == {1: "Public", 2: "Private"}
    assert data.variable("SC05Q07").categories == {1: "Yes", 2: "No"}
    lines = (real / "pisa2000-schools/intscho.txt").read_text().splitlines()
    boys = [int(cell) for line in lines if (cell := line[14:18].strip(" .")) and int(cell) < 9997]
    found = data.to_polars("SC02Q01,SC03Q01")
    assert (found["SC02Q01"].count(), found["SC02Q01"].sum()) == (len(boys), sum(boys))
    assert set(found["SC03Q01"]) == {1, 2, None}


@pytest.fixture(scope="module", params=["real", "simulated"])
def original(request):
    """A student file, and some of its columns with their raw missing codes."""
    if request.param == "real":
        path = request.getfixturevalue("real") / "pisa2018-tur/CY07_MSU_STU_QQQ.sav"
    else:
        path = request.getfixturevalue("folder") / "SIMULATED_STU_QQQ.sav"
    frame, _ = pyreadstat.read_sav(path, usecols=COLUMNS, user_missing=True, output_format="polars")
    assert frame["ESCS"].max() >= 99
    return path, frame, results(path)


def results(data):
    data = pisalens.load(data)
    return np.vstack(
        [numbers(pisalens.mean(data, name)) for name in ("math", "ESCS", "ST013Q01TA")]
    )


def titled(frame, path):
    header, *rows = frame.write_csv(separator="\t").splitlines()
    path.write_text(
        "\ufeffPISA extract\r\n\r\n"
        + "\r\n".join([header, *rows[:9], "", "\t" * (frame.width - 1), *rows[9:], "", ""])
    )


def excel(frame, path):
    frame.write_excel(path, position=(2, 1))


def zipped(path, target, deflate64=False):
    write_zip(
        target,
        {"STU/cy07_msu_stu_qqq.SAV": path.read_bytes(), "To Read.txt": b"Read me."},
        deflate64,
    )


def nested(path, target):
    zipped(path, target)
    write_zip(target, {"download/inner.ZIP": target.read_bytes(), "__MACOSX/._x.sav": b"junk"})


WRITERS = {
    "plain.zip": lambda path, _, to: zipped(path, to),
    "deflate64.zip": lambda path, _, to: zipped(path, to, deflate64=True),
    "nested.zip": lambda path, _, to: nested(path, to),
    "extract.dta": lambda _, frame, to: write_readstat(frame, str(to)),
    "extract.sas7bdat": lambda _, frame, to: pyreadstat.write_sas7bdat(frame.to_pandas(), str(to)),
    "undeclared.sav": lambda _, frame, to: write_readstat(frame, str(to)),
    "extract.parquet": lambda _, frame, to: frame.write_parquet(to),
    "codes.csv": lambda _, frame, to: frame.write_csv(to),
    "from_r.csv": lambda _, frame, to: frame.with_row_index("").write_csv(
        to, null_value="NA", quote_style="non_numeric"
    ),
    "semicolons.csv": lambda _, frame, to: frame.write_csv(to, separator=";", decimal_comma=True),
    "lower.csv": lambda _, frame, to: frame.rename(str.lower).write_csv(to),
    "shuffled.parquet": lambda _, frame, to: frame.sample(
        fraction=1, shuffle=True, seed=1
    ).write_parquet(to),
    "titled.txt": lambda _, frame, to: titled(frame, to),
    "extract.xlsx": lambda _, frame, to: excel(frame, to),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_means_and_standard_errors(original, name, tmp_path):
    path, frame, expected = original
    WRITERS[name](path, frame, tmp_path / name)
    before = (tmp_path / name).read_bytes()
    np.testing.assert_allclose(results(tmp_path / name), expected, rtol=1e-12)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_frames_give_the_same(original):
    _, frame, expected = original
    for table in (frame, frame.lazy(), frame.to_pandas(), frame.to_pandas().set_index("CNTSTUID")):
        np.testing.assert_allclose(results(table), expected, rtol=1e-12)


def test_a_frame_with_labels_in_place_of_codes(real, turkey):
    frame = pd.read_spss(real / "pisa2018-tur/CY07_MSU_STU_QQQ.sav", usecols=COLUMNS)
    assert frame["CNT"][0] == "Turkey"
    found, expected = (
        pisalens.mean(data, "ESCS", by="sex", where="sex = 'Male'") for data in (frame, turkey)
    )
    assert found.table.equals(expected.table)


def test_a_folder_of_countries_in_several_formats(small, data, tmp_path):
    for number, part in enumerate(small.students.partition_by("CNT")):
        (place := tmp_path / part["CNT"][0]).mkdir()
        part.write_csv(place / "students.csv") if number % 2 else part.write_parquet(
            place / "students.parquet"
        )
    small.schools.write_csv(tmp_path / "schools.csv")
    (tmp_path / "notes.txt").write_text("Downloaded in May.\n")
    (tmp_path / "gdp.csv").write_text("country,gdp\nJPN,1\n")
    found, expected = (pisalens.mean(each, "math", by="sector") for each in (tmp_path, data))
    np.testing.assert_allclose(numbers(found), numbers(expected))


def test_a_zip_beside_its_unpacked_copy_counts_once(folder, data, tmp_path):
    content = (folder / "SIMULATED_STU_QQQ.sav").read_bytes()
    write_zip(tmp_path / "download.zip", {"STU/students.sav": content})
    (tmp_path / "students.sav").write_bytes(content)
    assert len(pisalens.load(tmp_path)) == len(data)


def test_files_of_countries_are_never_passed_over(small, tmp_path):
    one, other = (part.drop("SIMULATED") for part in small.students.partition_by("CNT")[:2])
    one.drop("CNT").with_columns(CNTRYID=246).write_parquet(tmp_path / "FIN_2018.parquet")
    other.drop("CNT").with_columns(CNTRYID=392).write_parquet(tmp_path / "JPN_2018.parquet")
    assert pisalens.load(tmp_path).countries == ("FIN", "JPN")
    other.drop("CNT", "W_FSTUWT").with_columns(CNTRYID=392).write_parquet(
        tmp_path / "JPN_2018.parquet"
    )
    with pytest.raises(pisalens.InputError, match="not their weight"):
        pisalens.load(tmp_path)
