"""Each fault gives one error that names it, and never a number."""

import errno
import random
import struct
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import polars as pl
import pyreadstat
import pytest
from helpers import MATH, REPLICATES, fixed_width, write_zip
from polars_readstat import write_readstat

import pisalens
from pisalens import InputError
from pisalens.data import archives
from pisalens.data.readers.control_file import parse_control_file


@pytest.fixture(scope="module")
def students(small):
    return small.students.select(
        "CNT", "CNTSCHID", "CNTSTUID", "CYC", "STRATUM", "W_FSTUWT", *MATH, *REPLICATES
    ).head(1800)


def write_fixed(frame, path):
    text, control = fixed_width(frame, path.name)
    path.write_bytes(text)
    path.with_suffix(".sps").write_bytes(control)


WRITERS = {
    "sav": lambda frame, path: write_readstat(frame, str(path)),
    "bytecode.sav": lambda frame, path: write_readstat(frame, str(path), compressed=True),
    "zsav": lambda frame, path: pyreadstat.write_sav(frame.to_pandas(), str(path), compress=True),
    "dta": lambda frame, path: write_readstat(frame, str(path)),
    "sas7bdat": lambda frame, path: pyreadstat.write_sas7bdat(frame.to_pandas(), str(path)),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "csv": lambda frame, path: frame.write_csv(path),
    "xlsx": lambda frame, path: frame.head(200).write_excel(path),
    "txt": write_fixed,
    "zip": lambda frame, path: write_zip(path, {"a.csv": frame.write_csv().encode()}),
}


@pytest.mark.parametrize("share", [0.0, 0.02, 0.5, 0.97])
@pytest.mark.parametrize("suffix", WRITERS)
def test_a_truncated_file(students, suffix, share, tmp_path):
    WRITERS[suffix](students, path := tmp_path / f"students.{suffix}")
    assert pisalens.mean(path, "math").table.height
    content = path.read_bytes()
    path.write_bytes(content[: max(int(len(content) * share) - 7, 0)])
    with pytest.raises(InputError, match="truncated|damaged" if share > 0.1 else path.name):
        pisalens.mean(path, "math")


@pytest.mark.parametrize("deflate64", [False, True])
def test_a_damaged_zip(students, deflate64, tmp_path, cache):
    path = write_zip(tmp_path / "a.zip", {"a.csv": students.write_csv().encode()}, deflate64)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0x10
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.zip is damaged"):
        pisalens.load(path)
    assert not [*cache.rglob("*.csv")]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.vstack(f.head(1)), "1 student IDs are duplicates within a country"),
        (lambda f: f.drop("W_FSTURWT80"), "79 of the 80 replicate weights.*lack W_FSTURWT80"),
        (lambda f: f.drop(MATH[5:]), "5 of the 10 plausible values"),
        (lambda f: f.with_columns(f["W_FSTUWT"].clone().scatter(3, -1)), "W_FSTUWT is negative"),
        (
            lambda f: f.with_columns(f["W_FSTURWT7"].clone().scatter(3, -1)),
            "W_FSTURWT7 is negative",
        ),
        (
            lambda f: f.with_columns(f["W_FSTURWT7"].clone().scatter(3, None)),
            "W_FSTURWT7 is missing",
        ),
        (lambda f: f.with_columns(f["CNT"].clone().scatter(3, None)), "country CNT is missing"),
        (
            lambda f: f.with_columns(f["PV2MATH"].cast(pl.String).scatter(3, "oops")),
            "text such as 'oops'",
        ),
        (
            lambda f: f.with_columns(f["PV2MATH"].clone().scatter(3, None)),
            "some of their plausible values",
        ),
        (lambda f: f.drop("W_FSTUWT"), "no student weight"),
        (lambda f: f.with_columns(cnt="CNT"), "two columns named CNT"),
        (lambda f: f.with_columns(f["CYC"].clone().scatter(900, "06MS")), "mixes cycles"),
        (lambda f: f.with_columns(pl.col("PV2MATH") * 10), "If you recoded it"),
        (lambda f: f.clear(), "no rows"),
    ],
)
def test_a_spoilt_table(students, spoil, message):
    with pytest.raises(InputError, match=message):
        pisalens.mean(spoil(students), "math")


def test_an_undated_school_file_from_another_cycle(small, students):
    foreign = small.schools.drop("CYC").with_columns(pl.col("STRATUM").reverse().over("CNT"))
    with pytest.raises(InputError, match="another cycle"):
        pisalens.mean([students, foreign], "math", by="sector")


def test_a_real_school_file_from_another_cycle(real):
    with pytest.raises(InputError, match="mix cycles"):
        pisalens.load(
            [
                real / "pisa2018-tur/CY07_MSU_STU_QQQ.sav",
                real / "pisa2015-tur/CY6_MS_CMB_SCH_QQQ.sav",
            ]
        )


def test_fixed_width_text_without_its_control_file(students, tmp_path):
    (tmp_path / "a.txt").write_bytes(fixed_width(students, "a.txt")[0])
    with pytest.raises(InputError, match="SPSS control file"):
        pisalens.load(tmp_path)


def test_a_member_cannot_land_outside_the_cache(students, tmp_path, cache):
    content = students.write_csv().encode()
    for name in ("../../escaped.csv", f"{tmp_path}/escaped.csv"):
        assert len(pisalens.load(write_zip(tmp_path / "a.zip", {name: content}))) == students.height
    assert not [*tmp_path.parent.rglob("escaped*"), *tmp_path.parent.parent.glob("escaped*")]


def test_an_oversized_member_is_refused_before_unpacking(students, tmp_path, cache, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_MEMBER", 1000)
    with pytest.raises(InputError, match="past the limit"):
        pisalens.load(write_zip(tmp_path / "a.zip", {"a.csv": students.write_csv().encode()}))
    assert not [*cache.iterdir()]


@pytest.mark.parametrize("deflate64", [False, True])
def test_a_member_that_lies_about_its_size(students, deflate64, tmp_path):
    path = write_zip(tmp_path / "a.zip", {"a.csv": students.write_csv().encode()}, deflate64)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(zipfile.stringCentralDir) + 24, 5000)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        pisalens.load(path)


def test_a_full_disk_leaves_nothing_in_the_cache(students, tmp_path, cache, monkeypatch):
    def fill_up(self, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write_zip(tmp_path / "a.zip", {"a.csv": students.write_csv().encode()})
    monkeypatch.setattr(archives.File, "_unpack", fill_up)
    with pytest.raises(InputError, match="No space left"):
        pisalens.load(path)
    assert not [*cache.rglob("*.csv")]


def test_the_cache_follows_its_source_and_can_be_cleared(students, tmp_path, cache, run):
    for rows in (900, 600):
        path = write_zip(tmp_path / "a.zip", {"a.csv": students.head(rows).write_csv().encode()})
        assert len(pisalens.load(path)) == rows
    (entry,) = cache.rglob("*.csv")
    entry.write_bytes(entry.read_bytes()[:5000])
    assert len(pisalens.load(path)) == 600
    (cache / "mine.txt").touch()
    assert "a.zip/a.csv" in run("cache")[1]
    assert run("cache", "clear")[0] == 0
    assert [file.name for file in cache.rglob("*")] == ["mine.txt"]


def test_two_processes_share_the_cache(students, tmp_path, cache):
    path = write_zip(tmp_path / "a.zip", {"a.csv": students.write_csv().encode()})
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        one, other = pool.map(pisalens.mean, [path] * 2, ["math"] * 2)
    assert one.table.equals(other.table)
    assert len([*cache.rglob("*.csv")]) == 1


CONTROL = """* A comment that mentions DATA LIST.
DATA LIST FILE   'C:\\X\\Students.txt'/
  cnt 1-3(a)  Q1\t4 - 4 (F,0)
  Q2 5-5
  Q3 6 - 6
  Score 7 - 12 (F,2) .
EXECUTE.
VARIABLE LABELS cnt "Country" / Q1 'Mother''s "job"' Score "Part one " + "and two".
value labels cnt 'ALB' "Albania" / q1 TO q3 1 "Yes" 2 'No' 9 "Missing"
MISSING VALUES Q1 to Q2 (7,8, 9) / Score (9996 thru 9999) / cnt ("999").
"""


def test_control_file_syntax(tmp_path):
    control = parse_control_file("a.sps", CONTROL)
    cnt, q1, q2, q3, score = (field.variable for field in control.fields)
    assert (control.data_name, control.width, cnt.value_labels) == (
        "Students.txt",
        12,
        {"ALB": "Albania"},
    )
    assert (q1.label, score.label) == ('Mother\'s "job"', "Part one and two")
    assert q2.categories == {1: "Yes", 2: "No"}
    assert (q3.missing, score.missing) == ((), ((9996, 9999),))


def test_implied_decimals_apply_only_without_a_point(tmp_path):
    (tmp_path / "a.sps").write_text(CONTROL.replace("Q3 6 - 6", "Q3 6 - 6\n W 13-40"))
    weight = "1".rjust(28)
    (tmp_path / "Students.txt").write_text(
        "".join(f"ALB111{s:>6}{weight}\n" for s in ("12345", "12.5", "9997", "."))
    )
    data = pisalens.load(Path(tmp_path), weight="W")
    assert data.to_polars("score")["SCORE"].to_list() == [123.45, 12.5, None, None]


def test_the_control_file_parser_survives_fuzzing():
    rng, parsed = random.Random(1), 0
    pieces = [
        *"()/.,-'\"\n\t *+\0é",
        " TO ",
        " thru ",
        " LO ",
        "9" * 30,
        "-1",
        "MISSING VALUES ",
        "\nDATA LIST /",
    ]
    for _ in range(4000):
        text = CONTROL
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *pieces]) + text[at + rng.choice([0, 1, 5, 40]) :]
        with suppress(InputError):
            assert parse_control_file("a.sps", text).width > 0
            parsed += 1
    assert 500 < parsed < 3900
