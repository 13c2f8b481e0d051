"""The quick pass over large SPSS files, against polars-readstat."""

import bz2
import gzip
import lzma
import struct
from functools import partial

import numpy as np
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from pisalens.data.archives import File
from pisalens.data.readers import readstat, sav_columns
from pisalens.data.readers.readstat import ReadstatSource
from pisalens.data.simulation import write_sav
from pisalens.errors import InputError
from pisalens.language.variable import Variable

# The last two hold the bytes of the codes for a cell that follows, and for the file's end.
NUMBERS = [None, 0, 1, 2, 7, 9, 99, 151, 152, -99, -100, 0.5, 1e300, -1.5e308, -0.0]
NUMBERS += [*np.frombuffer(b"\xfd" * 7 + b"\x40" + b"\xfc" * 7 + b"\x40").tolist()]
TEXTS = ["", "a", " a", "12345678", "a" + " " * 16 + "b", "x" * 30, "Türkiye", "a\tb\t", "日本"]


def assert_alike(path, columns=None, keep_codes=False, is_picked=True):
    library, ours = ReadstatSource(File(path)), ReadstatSource(File(path))
    columns = columns or [*library.variables]
    expected = library._read(columns, keep_codes=keep_codes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readstat, "LARGE_SAV", 0)
        patch.setattr(readstat, "BATCH_ROWS", len(expected) // 3 + 1)
        assert ours._can_pick(columns) == is_picked
        whole = ours._read(columns, keep_codes=keep_codes)
        in_batches = pl.concat(ours.batches(columns, keep_codes=keep_codes))
    assert_frame_equal(whole, expected, check_exact=True)
    assert_frame_equal(in_batches, expected, check_exact=True)


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), width=st.integers(1, 40), height=st.integers(1, 200))
def test_any_columns_of_any_table_at_any_boundary(tmp_path_factory, seed, width, height):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("sav") / "a.sav"
    pools = [TEXTS if rng.random() < 0.2 else NUMBERS for _ in range(width)]
    frame = pl.DataFrame(
        pl.Series(
            f"V{n}",
            [pool[each] for each in rng.integers(len(pool), size=height)],
            pl.String if pool is TEXTS else pl.Float64,
        )
        for n, pool in enumerate(pools)
    )
    numeric = [name for name, dtype in frame.schema.items() if dtype == pl.Float64]
    if seed % 2:
        write_sav(frame, [Variable(name, missing=((7, 9),)) for name in numeric], path)
    else:  # This writer pads each row's last word of codes.
        codes = {name: [{"lo": 7, "hi": 9}, 99] for name in numeric}
        pyreadstat.write_sav(frame.to_pandas(), str(path), row_compress=True, missing_ranges=codes)
    columns = rng.permutation(frame.columns)[: rng.integers(1, width + 1)].tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sav_columns, "WORDS_AT_ONCE", int(rng.integers(1, 50)))
        patch.setattr(sav_columns, "CELLS_AT_ONCE", int(rng.integers(1, 200)))
        assert_alike(path, columns, keep_codes=bool(rng.integers(2)))


@pytest.mark.parametrize(
    "name", ["pisa2018-tur/CY07_MSU_STU_QQQ.sav", "timss2019-tur/bsgturm7.sav"]
)
def test_every_column_of_a_real_file(real, name):
    assert_alike(real / name)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (["x" * 300], {"row_compress": True}),
        (["9"], {"row_compress": True, "missing_ranges": {"A": ["9"]}}),
        ([86_400.0], {"row_compress": True, "variable_format": {"A": "DATE11"}}),
        ([1.0], {}),
        ([1.0], {"compress": True}),
    ],
    ids=["long text", "codes of text", "dates", "uncompressed", "zlib"],
)
def test_what_is_unusual_goes_to_the_library(tmp_path, values, options):
    pyreadstat.write_sav(
        pl.DataFrame({"A": values}).to_pandas(), str(path := tmp_path / "a.sav"), **options
    )
    assert_alike(path, is_picked=False)


@pytest.mark.parametrize(
    "codes",
    [[{"lo": 9, "hi": 7}], [{"lo": -np.inf, "hi": 5}], [{"lo": 8, "hi": np.inf}, 1], [1, 5, 10]],
    ids=["reversed", "from the lowest", "to the highest", "three"],
)
def test_every_way_to_declare_missing_codes(tmp_path, codes):
    frame = pl.DataFrame({"A": [1.0, 5, 7, 8, 9, 10, -1e300, 1e300, None]}).to_pandas()
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, str(path), row_compress=True, missing_ranges={"A": codes})
    assert_alike(path)


def test_text_in_the_windows_encoding(tmp_path):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(pl.DataFrame({"A": ["TQrkiye"]}).to_pandas(), str(path), row_compress=True)
    utf8, windows = b"\x05\0\0\0UTF-8", b"\x0c\0\0\0windows-1252"
    path.write_bytes(path.read_bytes().replace(b"TQr", b"T\xfcr").replace(utf8, windows))
    assert ReadstatSource(File(path)).read(["A"]).item() == "Türkiye"
    assert_alike(path)


@pytest.mark.parametrize("lost", [16, 4000])
def test_a_truncated_file_is_refused_though_the_wanted_cells_are_there(tmp_path, monkeypatch, lost):
    write_sav(pl.DataFrame(np.random.default_rng(0).random((50, 20))), [], tmp_path / "a.sav")
    (tmp_path / "a.sav").write_bytes((tmp_path / "a.sav").read_bytes()[:-lost])
    monkeypatch.setattr(readstat, "LARGE_SAV", 0)
    with pytest.raises(InputError, match="truncated"):
        ReadstatSource(File(tmp_path / "a.sav")).read(["COLUMN_0"])


def with_row_count(path, count):
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, 80, count)
    if (wide := content.find(struct.pack("<4i", 7, 16, 8, 2))) > 0:
        struct.pack_into("<q", content, wide + 24, count)
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("count", "smallest", "cause"),
    [(49, 0, "more than its 49 rows"), (-1, 0, "does not say"), (-1, 10**9, "does not say")],
)
def test_a_wrong_or_absent_number_of_rows_is_named(tmp_path, monkeypatch, count, smallest, cause):
    write_sav(pl.DataFrame(np.random.default_rng(0).random((50, 3))), [], tmp_path / "a.sav")
    with_row_count(tmp_path / "a.sav", count)
    monkeypatch.setattr(readstat, "LARGE_SAV", smallest)
    with pytest.raises(InputError, match=cause):
        ReadstatSource(File(tmp_path / "a.sav")).read(["COLUMN_1"])


@pytest.mark.parametrize("smallest", [0, 10**9])
@pytest.mark.parametrize("name", ["a.sav.gz", "A.SAV.BZ2", "a.sav.xz", "a.dta.gz"])
def test_a_compressed_file_reads_as_the_plain_one(tmp_path, monkeypatch, name, smallest):
    frame = pl.DataFrame({"A": [1.5, None, 3], "B": ["x", "y", "z"]})
    write = (
        pyreadstat.write_dta if "dta" in name else partial(pyreadstat.write_sav, row_compress=True)
    )
    write(frame.to_pandas(), str(tmp_path / "plain"))
    packer = {"gz": gzip, "BZ2": bz2, "xz": lzma}[name.split(".")[-1]]
    (tmp_path / name).write_bytes(packer.compress((tmp_path / "plain").read_bytes()))
    monkeypatch.setattr(readstat, "LARGE_SAV", smallest)
    source = ReadstatSource(File(tmp_path / name))
    assert_frame_equal(source.head(["A", "B"]), frame)
    assert_frame_equal(source.read(["A", "B"]), frame)
