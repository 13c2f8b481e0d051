"""Brings the columns of school files and supplements to the students."""

from collections.abc import Sequence

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.keys import (
    COUNTRY,
    SCHOOL,
    STRATUM,
    WEIGHT,
    check_unique,
    extract_keys,
    key_sources,
    student_keys,
)
from pisalens.data.layout import Layout
from pisalens.data.table import Table, lookup
from pisalens.errors import InputError

_FOUND = "_found"


def school_columns(
    students: pl.DataFrame, table: Table, columns: Sequence[str], cycle: Cycle, layout: Layout
) -> pl.DataFrame:
    joined = _join(students, table, columns, [COUNTRY, SCHOOL], "school", cycle, layout)
    # IDs repeat from cycle to cycle, so a foreign school file shows in its gaps or its strata.
    both = pl.DataFrame([students[COUNTRY], joined[_FOUND], joined[STRATUM]]).with_columns(
        moved=students[STRATUM].cast(pl.String) != pl.col(STRATUM).cast(pl.String)
    )
    covered = both.filter(pl.col(_FOUND).any().over(COUNTRY))
    found, moved = covered[_FOUND].count(), covered["moved"].sum()
    # Strata that share no value at all are codes on one side, and labels on the other.
    moved *= bool(
        {*students[STRATUM].cast(pl.String).unique()}
        & {*joined[STRATUM].cast(pl.String).unique()} - {None}
    )
    if found == 0 or found < covered.height / 2 or moved > found / 10:
        raise InputError(
            f"The schools in {table.name} are not those of the students: their IDs or strata "
            "disagree. It may be from another cycle; use the school file of the same one."
        )
    return joined.select(columns)


def student_columns(
    students: pl.DataFrame, table: Table, columns: Sequence[str], cycle: Cycle, layout: Layout
) -> pl.DataFrame:
    keys = student_keys(cycle, layout)
    return _join(students, table, columns, keys, "student", cycle, layout).select(columns)


def _join(
    students: pl.DataFrame,
    table: Table,
    columns: Sequence[str],
    on: list[str],
    who: str,
    cycle: Cycle,
    layout: Layout,
) -> pl.DataFrame:
    sources = key_sources(layout)
    for key in on:
        if key != COUNTRY and sources.get(key) not in table.variables:
            raise InputError(f"{table.name} cannot be joined: both files need the {who}'s ID.")
    held = [c for key, c in sources.items() if c in table.variables and key != WEIGHT]
    frame = table.read(list(dict.fromkeys([*held, *columns])), verbatim=held)
    keys = extract_keys(frame, cycle, layout)
    check_unique(keys, on, who, table.name)
    known = keys.select(*on, STRATUM, pl.lit(True).alias(_FOUND)).hstack(frame.select(columns))
    return lookup(students.select(on), known)
