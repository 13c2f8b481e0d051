import re
import zipfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import inflate64
import numpy as np
import polars as pl

from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries

QUICK = {
    "variables": "ST013Q01TA,ST059Q03TA,ST005Q01TA,ST123Q02NA,ST125Q01NA,ST011Q01TA",
    "folds": 3,
}
REPLICATES = [f"W_FSTURWT{number}" for number in range(1, 81)]
MATH = [f"PV{number}MATH" for number in range(1, 11)]


def simulated(countries, students, groups=3, seed=1, cognitive=False, **changes):
    truth = [replace(country, **changes) for country in invent_countries(countries, groups)]
    return draw(truth, students, seed, cognitive=cognitive)


def relabelled(simulation, codes):
    """The simulated countries under real codes."""
    names = dict(zip((country.code for country in simulation.truth), codes, strict=False))
    return [
        frame.drop("SIMULATED").with_columns(pl.col("CNT").replace(names))
        for frame in (simulation.students, simulation.schools)
    ]


def numbers(result):
    return result.table.select("estimate", "se").to_numpy()


def plain_mean(frame, columns=MATH):
    """The weighted mean of the plausible values, written without pisalens."""
    return np.average(frame.select(columns).to_numpy().mean(axis=1), weights=frame["W_FSTUWT"])


def partition(frame, column):
    return {frozenset(part["country"]) for part in frame.drop_nulls(column).partition_by(column)}


def sets(*groups):
    return {frozenset(group.split()) for group in groups}


def planted_groups(simulation):
    return partition(
        pl.DataFrame([{"country": c.code, "group": c.group} for c in simulation.truth]), "group"
    )


def write_zip(path, members, deflate64=False):
    """`members` maps names to bytes."""

    class Compressor:
        def __init__(self, *_):
            deflater = inflate64.Deflater()
            self.compress, self.flush = deflater.deflate, deflater.flush

    patches = (
        {"_get_compressor": Compressor, "_check_compression": lambda _: None}
        if deflate64
        else {"ZIP_LZMA": zipfile.ZIP_LZMA}
    )
    with (
        mock.patch.multiple(zipfile, **patches),
        zipfile.ZipFile(path, "w", 9 if deflate64 else zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def fixed_width(frame, data_name, missing=None):
    """A frame as the text of a fixed-width file, and of its SPSS control file."""
    cells = [column.cast(pl.String).fill_null("") for column in frame]
    widths = [max(column.str.len_chars().max(), 1) + 1 for column in cells]
    ends = np.cumsum(widths)
    lines = [f"DATA LIST FILE='C:\\PISA\\{data_name}' /"]
    lines += [
        f" {c.name.lower()}\t{end - width + 1} - {end} {'(A)' if c.dtype == pl.String else ''}"
        for c, width, end in zip(frame, widths, ends, strict=True)
    ]
    lines += [
        ".",
        *(f"MISSING VALUES {name} ({codes})." for name, codes in (missing or {}).items()),
    ]
    rows = pl.select(
        pl.concat_str([c.str.pad_start(w) for c, w in zip(cells, widths, strict=True)])
    ).to_series()
    return "\r\n".join([*rows, ""]).encode(), "\r\n".join(lines).encode("cp1252")


def unexplained(columns_by_table):
    """The columns that docs/columns.md explains neither for their table nor for all."""
    page = (Path(__file__).parents[1] / "docs/columns.md").read_text(encoding="utf-8")
    everywhere, known, tables = {"school_count"}, {}, []
    for line in page.splitlines():
        cells = [re.findall(r"`(\w+)`", cell) for cell in line.split("|")[1:-1]]
        if len(cells) == 2:
            everywhere.update(cells[0])
        elif cells:
            tables = cells[0] or tables
            for table in tables:
                known.setdefault(table, set()).update(cells[1])
    # These have a column for each country or indicator.
    named_by_the_data = {"divergence", "indicators"}
    return [
        f"{table}: {column}"
        for table, columns in columns_by_table.items()
        for column in columns
        if table not in named_by_the_data and column not in everywhere | known.get(table, set())
    ]
