"""The cache saves time and changes no answer, whatever happens to it or to the data."""

import errno
import gzip
import os
import pickle
import resource
import shutil
import stat
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import polars as pl
import pyreadstat
import pytest
from helpers import MATH, REPLICATES, fixed_width, plain_mean, write_zip
from polars.testing import assert_frame_equal
from polars_readstat import write_readstat

import pisalens
from pisalens.data import archives, kept_weights, stamps
from pisalens.data.cache import entries, packs
from pisalens.data.cache.folder import list_cache
from pisalens.data.readers import fixed_width as fixed_width_reader
from pisalens.data.readers import keeping, r_files, readstat, sheets
from pisalens.data.readers.control_file import parse_control_file
from pisalens.data.readers.delimited import DelimitedSource
from pisalens.data.readers.fixed_width import FixedWidthSource
from pisalens.data.readers.readstat import ReadstatSource
from pisalens.engine.tasks import Task, run_tasks
from pisalens.errors import InputError

KEEP_ALL = """
import sys
import pisalens
from pisalens.data import kept_weights
from pisalens.data.cache import entries, packs
from pisalens.data.readers import keeping
keeping.SMALLEST_KEPT = kept_weights.SMALLEST_TABLE = packs.SMALLEST_MAPPED = 0
def mean():
    return pisalens.mean(sys.argv[1], "math").table["estimate"][0]
"""


def write_fixed(frame, path):
    text, control = fixed_width(frame, path.name)
    path.write_bytes(text)
    path.with_suffix(".sps").write_bytes(control)


WRITERS = {
    "sav": lambda frame, path: write_readstat(frame, str(path)),
    "dta": lambda frame, path: write_readstat(frame, str(path)),
    "sas7bdat": lambda frame, path: pyreadstat.write_sas7bdat(frame.to_pandas(), str(path)),
    "csv": lambda frame, path: frame.write_csv(path),
    "xlsx": lambda frame, path: frame.write_excel(path),
    "txt": write_fixed,
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 0)),
    "zip": lambda frame, path: write_zip(path, {"a.csv": frame.write_csv().encode()}),
}


@pytest.fixture(autouse=True)
def keep_all(cache, monkeypatch):
    """Small files are treated as large ones are."""
    monkeypatch.setattr(keeping, "SMALLEST_KEPT", 0)
    monkeypatch.setattr(readstat, "SMALLEST_KEPT_FILE", 0)
    monkeypatch.setattr(sheets, "SMALLEST_KEPT_BOOK", 0)
    monkeypatch.setattr(kept_weights, "SMALLEST_TABLE", 0)
    monkeypatch.setattr(packs, "SMALLEST_MAPPED", 0)


@pytest.fixture(params=["dated", "hashed"])
def file_system(request, monkeypatch):
    """One that dates each change, and one that, like Windows, can tell nothing of it."""
    if request.param == "dated":
        monkeypatch.setattr(stamps, "LONGEST_TICK_NS", 0)
        monkeypatch.setattr(stamps, "is_local", lambda path: True)
    else:
        monkeypatch.setattr(stamps, "LOCAL_FILE_SYSTEMS", set())
        size_alone = classmethod(lambda cls, path: cls(path.stat().st_size, 0, 0, 0))
        monkeypatch.setattr(stamps.Status, "of", size_alone)


@pytest.fixture(scope="module")
def students(small):
    keys = ["CNT", "CNTSCHID", "CNTSTUID", "ST004D01T", "ST013Q01TA", "ESCS", "W_FSTUWT"]
    frame = small.students.filter(pl.col("CNT") == "XAA").gather_every(9)
    return frame.select(*keys, *MATH, *REPLICATES).with_columns(pl.col(pl.Float64).round(3))


@pytest.fixture
def zipped(students, tmp_path):
    return WRITERS["zip"](students, tmp_path / "a.zip")


def mean(path):
    return pisalens.mean(path, "math").table["estimate"][0]


def files(folder):
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


def start(script, path):
    command = [sys.executable, "-c", KEEP_ALL + script, path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextmanager
def without_reading():
    def refuse(*_, **__):
        pytest.fail("The file was read again.")

    with pytest.MonkeyPatch.context() as patch:
        for kind in (ReadstatSource, DelimitedSource, FixedWidthSource, r_files.RSource):
            patch.setattr(kind, "_read", refuse)
        patch.setattr(sheets.SheetSource, "_columns", property(refuse))
        patch.setattr(archives.File, "_unpack", refuse)
        yield


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_next_question_needs_no_pass_until_the_file_changes(
    students, suffix, file_system, tmp_path
):
    WRITERS[suffix](students, path := tmp_path / f"a.{suffix}")
    assert mean(path) == pytest.approx(plain_mean(students))
    with without_reading():
        assert pisalens.regress(path, "math ~ ESCS + sex").table.height
    before, scores = path.stat(), students["PV1MATH"].to_numpy().copy()
    scores[[50, 51]] = scores[[51, 50]]
    other = students.with_columns(PV1MATH=scores)
    time.sleep(0.02)  # Past the clock's tick, which the fixture takes to be 0.
    WRITERS[suffix](other, path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size or suffix in ("xlsx", "zip")
    assert mean(path) == pytest.approx(plain_mean(other), rel=1e-12)
    assert plain_mean(other) != pytest.approx(plain_mean(students), rel=1e-9)


def test_a_change_within_the_clocks_tick(students, tmp_path, monkeypatch):
    students.write_csv(path := tmp_path / "a.csv")
    status = stamps.Status.of(path)
    monkeypatch.setattr(stamps.Status, "of", lambda _: status)
    monkeypatch.setattr(stamps, "LONGEST_TICK_NS", 10**12)
    for frame in (students, students.with_columns(pl.col("PV1MATH").reverse())):
        frame.write_csv(path)
        assert mean(path) == pytest.approx(plain_mean(frame), rel=1e-12)


def test_another_file_moved_into_its_place(students, file_system, tmp_path):
    other = students.with_columns(pl.col("W_FSTURWT9").reverse())
    for frame, name in ((students, "a.sav"), (other, "b.sav")):
        WRITERS["sav"](frame, tmp_path / name)
        os.utime(tmp_path / name, (1e9, 1e9))
    first, second = (pisalens.mean(tmp_path / name).table for name in ("a.sav", "b.sav"))
    (tmp_path / "b.sav").replace(tmp_path / "a.sav")
    assert pisalens.mean(tmp_path / "a.sav").table["se"][0] == second["se"][0] != first["se"][0]


def test_a_file_that_changes_during_the_pass_leaves_nothing(students, file_system, tmp_path):
    students.write_csv(path := tmp_path / "a.csv")
    other, read = students.with_columns(pl.col("PV1MATH").reverse()), DelimitedSource._read

    def read_another(source, columns):
        time.sleep(0.02)
        other.write_csv(path)
        return read(source, columns)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="has changed"):
        patch.setattr(DelimitedSource, "_read", read_another)
        mean(path)
    assert not list_cache()
    students.write_csv(path)
    assert mean(path) == pytest.approx(plain_mean(students), rel=1e-12)


@pytest.mark.parametrize("way", ["as it is", "blank line", "trimmed", "unix", "end mark"])
def test_fixed_width_records_in_many_batches(students, tmp_path, monkeypatch, way):
    monkeypatch.setattr(archives, "CHUNK", 3000)
    monkeypatch.setattr(fixed_width_reader, "BATCH_BYTES", 5000)
    write_fixed(students.select(pl.exclude("ESCS"), "ESCS"), path := tmp_path / "a.txt")
    lines = path.read_bytes().splitlines(keepends=True)
    changed = {
        "as it is": lines,
        "blank line": [*lines[:50], b" " * (len(lines[0]) - 2) + b"\r\n", *lines[50:]],
        "trimmed": [
            *lines[:50],
            *(line.rstrip().rpartition(b" ")[0].rstrip() + b"\n" for line in lines[50:]),
        ],
        "unix": [line.replace(b"\r", b"") for line in lines],
        "end mark": [*lines, b"\x1a"],
    }
    path.write_bytes(b"".join(changed[way]))
    assert mean(path) == pytest.approx(plain_mean(students), rel=1e-12)


@pytest.mark.parametrize("way", ["shifted", "letter", "longer", "shorter", "cut", "run together"])
def test_a_damaged_fixed_width_record_far_down(students, tmp_path, monkeypatch, way):
    monkeypatch.setattr(fixed_width_reader, "CHECKED_RECORDS", 5)
    numbers = students.select(pl.int_range(pl.len()).alias(name) + 1000 for name in "ABCD")
    write_fixed(numbers, path := tmp_path / "a.txt")
    lines = path.read_bytes().splitlines()
    line = lines[50]
    lines[50] = {
        "shifted": line[:5] + line[7:] + b"  ",
        "letter": line[:-1] + b"x",
        "longer": b"1" * (len(line) + 1),
        "shorter": b"1" * (len(line) - 1),
        "cut": line[:8],
        "run together": line + line,
    }[way]
    path.write_bytes(b"\n".join([*lines, b""]))
    control = parse_control_file("a.sps", path.with_suffix(".sps").read_text())
    with pytest.raises(InputError, match=r"does not fit|record 51 has"):
        FixedWidthSource(archives.File(path), control).read(["A"])


def test_a_changed_control_file(students, tmp_path):
    write_fixed(students, path := tmp_path / "a.txt")
    before = pisalens.mean(path, "PV1MATH").table
    control = path.with_suffix(".sps")
    swapped = control.read_text().replace("pv1math", "@").replace("pv2math", "pv1math")
    control.write_text(swapped.replace("@", "pv2math"))
    assert pisalens.mean(path, "PV2MATH").table.equals(before)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(entries, "__version__", "next"), (keeping, "_readers_version", lambda: "next")],
)
def test_another_version_reads_the_file_again(zipped, monkeypatch, module, name, value):
    mean(zipped)
    size = sum(size for _, size in list_cache())
    monkeypatch.setattr(module, name, value)
    with without_reading(), pytest.raises(pytest.fail.Exception):
        mean(zipped)
    mean(zipped)
    assert sum(size for _, size in list_cache()) == size


def test_options_in_any_order_give_what_they_give_alone(small, tmp_path, monkeypatch):
    frame = small.students.select("CNT", "CNTSCHID", "ESCS", "W_FSTUWT", *MATH, *REPLICATES)
    frame = frame.gather_every(9).sample(fraction=1, shuffle=True, seed=0)
    years = pl.Series(np.random.default_rng(0).choice([2015, 2018], frame.height))
    frame.with_columns(YEAR=years, W=pl.col("W_FSTUWT") / 3).write_csv(path := tmp_path / "a.csv")
    choices = [{"countries": "XAB"}, {}, {"countries": "XAC,XAE"}, {"weight": "W"}]
    choices += [
        {"cycle": 2015},
        {"missing_codes": "ESCS=0"},
        {"replicates": "W_FSTURWT*", "fay": 0},
    ]
    choices = [{"cycle": 2018} | own for own in choices * 2]
    kept = [pisalens.mean(path, "math,ESCS", **own) for own in choices]
    monkeypatch.setenv("PISALENS_CACHE", "off")
    for own, result in zip(choices, kept, strict=True):
        alone = pisalens.mean(path, "math,ESCS", **own)
        assert result.table.equals(alone.table) and result.notes == alone.notes


def test_notes_and_errors_come_back_and_a_spare_column_raises_none(students, tmp_path):
    text = students.with_columns(ESCS=pl.lit("é")).write_csv() + "Total,,,,,,1\n"
    (path := tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    first = pisalens.mean(path, "math")
    with without_reading():
        assert pisalens.mean(path, "math").notes == first.notes
    assert any("the row 'Total'" in note for note in first.notes)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(DelimitedSource, "_data_rows")
        assert pisalens.mean(path, "math", where="ST013Q01TA > 0").notes == first.notes
    for _ in range(2):
        with pytest.raises(InputError, match="not UTF-8"):
            pisalens.shares(path, "ESCS")


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("pisa2018-tur", "regress math~ESCS+sector+ST011Q01TA"),
        ("pisa2006-ury", "gap scie --by sex"),
        ("timss2019-download", "mean math --grade 8 --by BTBG02"),
        ("timss2019-download", "mean math"),
        ("icils2013", "mean cil --by sex"),
        ("piaac2012", "mean lit"),
    ],
)
def test_real_files_give_the_same_from_the_cache(real, run, monkeypatch, name, question):
    command, *rest = question.split()
    first, second = (run(command, real / name, *rest, "--format", "csv") for _ in range(2))
    assert list_cache() or first[0] == 2
    monkeypatch.setenv("PISALENS_CACHE", "off")
    assert first == second == run(command, real / name, *rest, "--format", "csv")


def test_every_kind_of_column_comes_back_as_it_was(cache):
    numbers = [[1, None, 254], [1, 255, 0], [-0.0, 1, 2], [np.nan, None, 1], [np.inf, 0.5, None]]
    frame = pl.DataFrame([pl.Series(str(n), each, pl.Float64) for n, each in enumerate(numbers)])
    frame = frame.with_columns(
        text=pl.Series(["", None, "é" * 20]), whole=2**60, none=None, day=pl.date(2020, 1, 1)
    )
    for rows in (frame, frame.clear()):
        packs.write_pack(path := cache / "columns/pack", rows.get_columns())
        found = pl.DataFrame(packs.read_pack(path, frame.columns)[1])
        assert_frame_equal(found, rows, check_exact=True)
        assert np.signbit(found["2"].to_numpy()).sum() == bool(rows.height)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:-1] + b"\xff",
        lambda content: bytes(byte ^ (n % 97 == 6) for n, byte in enumerate(content)),
    ],
    ids=["empty", "halved", "zeroed", "last byte", "flipped bits"],
)
def test_damaged_entries_are_made_again(zipped, cache, damage):
    expected = pisalens.mean(zipped, "math").table
    for section in ("columns", ""):
        for path in files(cache / section):
            path.write_bytes(damage(path.read_bytes()))
        assert pisalens.mean(zipped, "math").table.equals(expected)
    with without_reading():
        assert pisalens.mean(zipped, "math").table.equals(expected)


@pytest.mark.parametrize("umask", [0, 0o277])
def test_it_is_private_whatever_the_umask(zipped, tmp_path, monkeypatch, umask):
    monkeypatch.setenv("PISALENS_CACHE", str(cache := tmp_path / "new"))
    before = os.umask(umask)
    try:
        mean(zipped)
        run_tasks({"task": Task("math:sqrt", (4,))}, "", jobs=1)
    finally:
        os.umask(before)
    assert {path.name for path in cache.iterdir()} == {"columns", "tasks", "unpacked"}
    for path in (cache, *cache.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


def test_what_was_used_longest_ago_goes_first(students, tmp_path, monkeypatch):
    for name in "abc":
        students.write_csv(tmp_path / f"{name}.csv")
    monkeypatch.setattr(stamps, "LONGEST_TICK_NS", 10**12)
    mean(tmp_path / "a.csv")
    limit = 2.05 * sum(size for _, size in list_cache())
    monkeypatch.setenv("PISALENS_CACHE_GB", str(limit / 2**30))
    for name in "bac":
        mean(tmp_path / f"{name}.csv")
    assert sum(size for _, size in list_cache()) <= limit
    assert not any("b.csv" in what for what, _ in list_cache())
    with without_reading():
        assert mean(tmp_path / "a.csv") == mean(tmp_path / "c.csv")
    monkeypatch.setenv("PISALENS_CACHE_GB", "much")
    with pytest.raises(InputError, match="PISALENS_CACHE_GB"):
        mean(tmp_path / "b.csv")


def test_a_file_larger_than_the_limit_goes_when_its_run_ends(students, zipped, cache, monkeypatch):
    monkeypatch.setenv("PISALENS_CACHE_GB", "0")
    found = start("print(mean())", zipped).communicate()[0]
    assert float(found) == pytest.approx(plain_mean(students))
    assert not list_cache()


def test_a_users_own_files_are_neither_evicted_nor_cleared(zipped, cache, run, monkeypatch):
    names = ["tasks/todo.txt", "tasks/a.draft", "tasks/fit.pickle", f"tasks/{'a' * 32}/log.txt"]
    names += ["columns/origin.txt", "unpacked/2018/a.sav", f"unpacked/{'a' * 32}/a.sav"]
    for name in names:
        (cache / name).parent.mkdir(0o755, parents=True, exist_ok=True)
        (cache / name).write_text("mine")
    (cache / "unpacked").chmod(0o755)
    (cache / "unpacked/empty").mkdir()
    before = {path: path.stat().st_mode for path in cache.rglob("*")}
    assert not list_cache()
    monkeypatch.setenv("PISALENS_CACHE_GB", "0")
    mean(zipped)
    run_tasks({"task": Task("math:sqrt", (4,))}, "", jobs=1)
    run("cache", "clear")
    assert {path: path.stat().st_mode for path in cache.rglob("*")} == before


def test_what_the_first_release_left_is_cleared(cache, run):
    shelf, task = f"unpacked/{'a' * 24}", "c" * 40
    names = [f"{shelf}/{name}" for name in (f"{'b' * 24}-4.sav", "origin.txt", ".new.7.draft.sav")]
    for name in [*names, f"{shelf}.lock", f"tasks/{task}.pickle", f"tasks/.{task}.7.draft.pickle"]:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("old")
    assert [what for what, _ in list_cache()] == ["old (unpacked)", "2 finished tasks"]
    run("cache", "clear")
    assert not [*cache.iterdir()]


def test_a_cache_among_the_data_is_not_data(students, zipped, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PISALENS_CACHE", "~/cache")
    first = pisalens.mean(tmp_path, "math")
    assert files(tmp_path / "cache")
    WRITERS["zip"](students.with_columns(CNT=pl.lit("XAB")), zipped)
    second = pisalens.mean(tmp_path, "math")
    assert second.table["country"].to_list() == ["XAB"] and second.notes == first.notes


@pytest.mark.parametrize("way", ["private", "open folder", "open file", "another owner"])
def test_a_task_that_others_could_have_written_is_not_loaded(cache, monkeypatch, way):
    tasks = {0: Task("math:sqrt", (4,))}
    run_tasks(tasks, "", jobs=1)
    (path,) = files(cache)
    path.write_bytes(entries.sealed(pickle.dumps("planted"), path))
    if way == "another owner":
        monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)
    elif way != "private":
        (path if way == "open file" else path.parent).chmod(0o777)
    assert run_tasks(tasks, "", jobs=1)[0] == ("planted" if way == "private" else 2)


def test_a_compressed_file_in_a_zip_that_fills_the_cache(students, tmp_path, cache, monkeypatch):
    path = write_zip(tmp_path / "a.zip", {"a.csv.gz": gzip.compress(students.write_csv().encode())})
    write = archives.File._write

    def fill_up(file, chunks, target):
        write(file, chunks, target)
        if cache in target.parents:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(archives.File, "_write", fill_up)
    assert mean(path) == pytest.approx(plain_mean(students))


def test_switched_off_it_leaves_no_copy(students, zipped, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    for name in ("HOME", "XDG_CACHE_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("PISALENS_CACHE", "off")
    found = start("print(mean())", zipped).communicate()[0]
    assert float(found) == pytest.approx(plain_mean(students))
    assert not files(home)


@pytest.mark.parametrize("blocked", ["", "columns", "unpacked"])
def test_a_cache_that_cannot_be_written(students, zipped, cache, blocked):
    shutil.rmtree(cache / blocked, ignore_errors=True)
    (cache / blocked).touch()  # A file in the place of a folder stops even root from writing.
    assert mean(zipped) == mean(zipped) == pytest.approx(plain_mean(students))


@pytest.mark.parametrize("room", [0, 10, 30_000])
def test_a_disk_that_fills_up(students, tmp_path, cache, room):
    WRITERS["sav"](students, path := tmp_path / "a.sav")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        found = mean(path), mean(path), run_tasks({0: Task("math:sqrt", (4,))}, "", jobs=1)[0]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert found == (mean(path), pytest.approx(plain_mean(students)), 2)
    assert not [*cache.rglob("*.draft")]


@pytest.mark.parametrize("entry", [0, 1, 2])
def test_a_run_that_is_killed_while_it_writes(students, zipped, cache, entry):
    script = f"""
import itertools, os
publish, count = entries.Draft.publish, itertools.count()
entries.Draft.publish = lambda *all: os.kill(os.getpid(), 9) if next(count) == {entry} else publish(*all)
mean()"""  # noqa: E501
    with start(script, zipped) as killed:
        assert killed.wait() == -9
    assert [*cache.rglob("*.draft")]
    assert mean(zipped) == pytest.approx(plain_mean(students))
    assert not [*cache.rglob("*.draft")]


def test_clearing_spares_only_the_file_that_another_run_is_reading(zipped, cache, run):
    with start("print(mean(), flush=True); input()", zipped) as other:
        other.stdout.readline()
        assert "a.zip/a.csv (unpacked)" in run("cache", "clear")[1]
        assert len(list_cache()) == 1
        other.communicate("\n")
    run("cache", "clear")
    assert not [*cache.iterdir()]


def test_loaded_data_outlive_their_entries(students, zipped, run):
    pisalens.load(zipped)
    data = pisalens.load(zipped)
    run("cache", "clear")
    assert not list_cache()
    found = pisalens.mean(data, "math", by="ST013Q01TA").table
    assert found.equals(pisalens.mean(students, "math", by="ST013Q01TA").table)


def test_runs_at_once_while_the_cache_is_cleared(students, zipped, run):
    runs = [start("print(*{mean() for _ in range(8)})", zipped) for _ in range(2)]
    while any(each.poll() is None for each in runs):
        assert run("cache", "clear")[0] == run("cache", "list")[0] == 0
        time.sleep(0.02)
    found = [float(each.communicate()[0]) for each in runs]
    assert found == pytest.approx([plain_mean(students)] * 2)
