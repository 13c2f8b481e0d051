"""Who the rows of the main table are, checked and put in their one fixed order."""

import numpy as np
import polars as pl

from pisalens.data.contents import Contents
from pisalens.data.identifiers import look_rounded
from pisalens.data.keys import (
    COUNTRY,
    SCHOOL,
    STRATUM,
    STUDENT,
    WEIGHT,
    check_complete,
    check_unique,
    check_weights,
    extract_keys,
    has_duplicates,
    student_keys,
)
from pisalens.data.pooling_checks import FILE, check_one_sample
from pisalens.design.facts import Respondents
from pisalens.errors import InputError, listing

MOST_UNITS_IN_A_STRATUM = 500
ROW = "_row"
"""A student's place in the table as it is stored."""


def roster(frame: pl.DataFrame, contents: Contents, *, pools_samples: bool) -> pl.DataFrame:
    """The `KEYS` and `ROW` of each row, from a frame that holds the main table's key columns."""
    table, cycle, layout = contents.students, contents.cycle, contents.layout
    respondents = contents.design.respondents
    counts = [source.rows or 0 for source in table.sources]
    keys = extract_keys(frame, cycle, layout).with_row_index(ROW)
    keys = keys.with_columns(pl.Series(FILE, np.repeat(np.arange(len(counts)), counts)))
    if layout.country or layout.weight:
        # SPSS and pandas keep a spreadsheet's empty rows. Any other row has one of these two.
        keys = keys.filter(~frame.select(pl.all_horizontal(pl.all().is_null())).to_series())
    if empty := [s.name for place, s in enumerate(table.sources) if place not in keys[FILE]]:
        raise InputError(f"{empty[0]} has a header but no rows. Save it again, or remove it.")
    check_complete(keys[COUNTRY], f"the country {layout.country}", table.name)
    if layout.weight and respondents is not Respondents.SCHOOLS:
        check_weights(keys[WEIGHT], layout.weight, table.name)
    if layout.school and look_rounded(frame[layout.school]):
        raise InputError(
            f"In {table.name}, the school IDs in {layout.school} look rounded, such as "
            f"{frame[layout.school].drop_nulls()[0]}, which merges schools. Save them again in "
            "full, from the original file."
        )
    if layout.school and layout.stratum:
        keys = _nested_in_strata(keys)
    if not pools_samples:
        if layout.teacher:
            _check_links(keys, frame.select(layout.teacher), table.name)
        elif respondents is Respondents.SCHOOLS and layout.school:
            check_unique(keys.drop(ROW, FILE), [COUNTRY, SCHOOL], "school", table.name)
        elif layout.student and has_duplicates(keys.select(COUNTRY, STUDENT).drop_nulls()):
            keys = _told_apart(keys, frame[layout.student], contents)
        if len(counts) > 1:
            check_one_sample(keys, table, cycle)
    return keys.drop(FILE).sort(COUNTRY, SCHOOL, STUDENT, WEIGHT, ROW)


def _nested_in_strata(keys: pl.DataFrame) -> pl.DataFrame:
    """Sampling units may be numbered 1, 2… within each stratum, as PIAAC's VARUNIT is."""
    if keys[SCHOOL].n_unique() > MOST_UNITS_IN_A_STRATUM:
        return keys
    units = keys.select(COUNTRY, STRATUM, SCHOOL).drop_nulls().unique()
    if units.height < 1.5 * units.n_unique([COUNTRY, SCHOOL]):
        return keys
    return keys.with_columns(pl.concat_str(STRATUM, SCHOOL, separator=" ").alias(SCHOOL))


def _check_links(keys: pl.DataFrame, teachers: pl.DataFrame, file: str) -> None:
    links = teachers[keys[ROW]].hstack(keys.select(COUNTRY, STUDENT)).drop_nulls()
    if has_duplicates(links):
        raise InputError(
            f"In {file}, {links.height - links.n_unique():,} rows repeat a student with the same "
            "teacher. Keep one row for each pair, and each cycle in a folder of its own."
        )


def _told_apart(keys: pl.DataFrame, ids: pl.Series, contents: Contents) -> pl.DataFrame:
    """The keys, where equal IDs prove to be different respondents. Rounded IDs are dropped."""
    if look_rounded(ids):
        return keys.with_columns(pl.lit(None, pl.Int64).alias(STUDENT))
    who, file = contents.design.respondents.singular, contents.students.name
    links, columns = contents.cycle.links, contents.students.variables
    if links and any(name in columns for name in (*links.weights, *links.ids[0], *links.ids[-1])):
        raise InputError(
            f"In {file}, students repeat, as they do for each of their teachers. Such a table "
            f"needs {links.ids[0][0]} and a weight of the link file: {listing(links.weights)}."
        )
    check_unique(keys.drop(ROW, FILE), student_keys(keys, contents.cycle), who, file)
    return keys
