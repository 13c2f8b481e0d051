"""The columns that say who a student is, and the checks on them."""

from collections.abc import Sequence

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.identifiers import as_country, as_identifier
from pisalens.data.layout import Layout
from pisalens.data.readers.numbers import require_numbers
from pisalens.errors import InputError

COUNTRY, SCHOOL, STUDENT, STRATUM, WEIGHT = "_country", "_school", "_student", "_stratum", "_weight"
KEYS = (COUNTRY, SCHOOL, STUDENT, STRATUM, WEIGHT)
ONE_COUNTRY = "All"


def key_sources(layout: Layout) -> dict[str, str]:
    """The file's column for each key that it has."""
    columns = (layout.country, layout.school, layout.student, layout.stratum, layout.weight)
    return {key: column for key, column in zip(KEYS, columns, strict=True) if column}


def student_keys(students: pl.DataFrame, cycle: Cycle) -> list[str]:
    """The keys that together tell one student from all others."""
    if students[SCHOOL].has_nulls():
        return [COUNTRY, STUDENT]
    is_usual = cycle.design.ids_restart
    # Two cycles in one file repeat an ID twice, and numbering within schools far more often.
    restarts = is_usual or students.select(COUNTRY, STUDENT).n_unique() < students.height / 3
    return [COUNTRY, SCHOOL, STUDENT] if restarts else [COUNTRY, STUDENT]


def extract_keys(frame: pl.DataFrame, cycle: Cycle, layout: Layout) -> pl.DataFrame:
    """The `KEYS` of a table's rows, in one form whatever the file's format."""
    keys = {key: pl.repeat(None, frame.height, dtype=pl.Int64, eager=True) for key in KEYS}
    keys[COUNTRY] = pl.repeat(ONE_COUNTRY, frame.height, eager=True)
    keys[WEIGHT] = pl.ones(frame.height, eager=True)
    for key, column in key_sources(layout).items():
        if column not in frame.columns:
            continue
        if key == COUNTRY:
            keys[key] = as_country(frame[column], cycle, layout.country_numbers)
        elif key == WEIGHT:
            keys[key] = require_numbers(frame[column], f"The weight {column}")
        else:
            keys[key] = as_identifier(frame[column])
    return pl.DataFrame(keys)


def check_complete(values: pl.Series, what: str, file: str) -> None:
    if gaps := values.null_count():
        raise InputError(
            f"In {file}, {what} is missing for {gaps:,} of {len(values):,} rows. "
            "Fill them in from the original file, or remove those rows."
        )


def check_weights(weights: pl.Series, name: str, file: str) -> None:
    check_complete(require_numbers(weights, f"The weight {name}"), f"the weight {name}", file)
    if negative := (weights < 0).sum():
        raise InputError(
            f"In {file}, the weight {name} is negative for {negative:,} rows, as low as "
            f"{weights.min()!r}. Survey weights are never negative: take them from the original "
            "file."
        )


def check_unique(keys: pl.DataFrame, columns: Sequence[str], who: str, file: str) -> None:
    named = keys.drop_nulls(columns)
    if not has_duplicates(named.select(columns)):
        return
    twice = named.filter(~pl.struct(columns).is_first_distinct())
    identifier = twice[columns[-1]][0]
    if named.n_unique() == named.height - twice.height:
        remedy = f"Each {who} may appear once: remove the repeated rows or files."
    else:
        remedy = (
            "Their rows differ, so the data may stack several cycles or samples: keep each in a "
            "folder of its own, or add a YEAR column and choose one with `cycle`."
        )
    if COUNTRY not in columns:
        raise InputError(
            f"In {file}, {twice.height:,} {who} IDs are duplicates, such as {identifier}. Add the "
            f"column of countries if it holds several, or else keep one row for each {who}."
        )
    raise InputError(
        f"In {file}, {twice.height:,} {who} IDs are duplicates within a country, such as "
        f"{identifier} in {twice[COUNTRY][0]}. {remedy}"
    )


def has_duplicates(rows: pl.DataFrame) -> bool:
    # Hashes settle the usual case at a tenth of the cost.
    return rows.hash_rows().n_unique() < rows.height and rows.n_unique() < rows.height
