"""The columns that say who a student is, and the checks on them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pisalens.cores import map_on_threads
from pisalens.data.cycles import Cycle
from pisalens.data.layout import Layout
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.table import as_country, as_identifier
from pisalens.errors import InputError, listing

COUNTRY, SCHOOL, STUDENT, STRATUM, WEIGHT = "_country", "_school", "_student", "_stratum", "_weight"
KEYS = (COUNTRY, SCHOOL, STUDENT, STRATUM, WEIGHT)
ALL_WEIGHTS = "_all_weights"
"""One array per student: the full weight, then the replicate weights."""
ONE_COUNTRY = "All"
ROWS_AT_ONCE = 2**11


def key_sources(layout: Layout) -> dict[str, str]:
    """The file's column for each key that it has."""
    columns = (layout.country, layout.school, layout.student, layout.stratum, layout.weight)
    return {key: column for key, column in zip(KEYS, columns, strict=True) if column}


def student_keys(cycle: Cycle, layout: Layout) -> list[str]:
    """The keys that together tell one student from all others."""
    within_school = cycle.facts.get("design", {}).get("student_ids_restart") and layout.school
    return [COUNTRY, SCHOOL, STUDENT] if within_school else [COUNTRY, STUDENT]


def extract_keys(frame: pl.DataFrame, cycle: Cycle, layout: Layout) -> pl.DataFrame:
    """The `KEYS` of a table's rows, in one form whatever the file's format."""
    keys = {key: pl.repeat(None, frame.height, dtype=pl.Int64, eager=True) for key in KEYS}
    keys[COUNTRY] = pl.repeat(ONE_COUNTRY, frame.height, eager=True)
    keys[WEIGHT] = pl.ones(frame.height, eager=True)
    for key, column in key_sources(layout).items():
        if column not in frame.columns:
            continue
        if key == COUNTRY:
            keys[key] = as_country(frame[column], cycle)
        elif key == WEIGHT:
            keys[key] = require_numbers(frame[column], f"The weight {column}")
        else:
            keys[key] = as_identifier(frame[column])
    return pl.DataFrame(keys)


def weight_arrays(frame: pl.DataFrame, rows: pl.Series, file: str) -> pl.Series:
    """The frame's weights for the given rows, side by side, so that a country's are one block."""
    kept = np.full(frame.height, -1)
    kept[rows.to_numpy()] = np.arange(len(rows))
    frame = pl.DataFrame([require_numbers(column, f"The weight {column.name}") for column in frame])
    weights = np.empty(
        (len(rows) + 1, frame.width)
    )  # The spare last row takes all that are not kept.

    def fill(start: int) -> None:
        places = kept[start : start + ROWS_AT_ONCE]
        weights[places] = frame.slice(start, ROWS_AT_ONCE).to_numpy(order="c")

    map_on_threads(fill, range(0, frame.height, ROWS_AT_ONCE))
    weights = weights[:-1]
    for position in () if weights.min() >= 0 else np.flatnonzero(~(weights.min(axis=0) >= 0)):
        name = frame.columns[position]
        check_weights(pl.Series(weights[:, position], nan_to_null=True), name, file)
    return pl.Series(ALL_WEIGHTS, weights)


def check_complete(values: pl.Series, what: str, file: str) -> None:
    if gaps := values.null_count():
        raise InputError(
            f"In {file}, {what} is missing for {gaps:,} of {len(values):,} rows. "
            "Fill them in from the original file, or remove those rows."
        )


def check_one_cycle(codes: pl.Series, file: str) -> None:
    found = codes.drop_nulls().unique().cast(pl.String).sort()
    if found.str.head(2).n_unique() > 1:
        raise InputError(
            f"{file} mixes cycles: its CYC is {listing(found)}. Keep each cycle in a file of its "
            "own."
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
    named = keys.select(columns).drop_nulls()
    # Hashes settle the usual case at a tenth of the cost.
    if named.hash_rows().n_unique() < named.height and named.n_unique() < named.height:
        twice = named.filter(~named.select(pl.struct(pl.all()).is_first_distinct()).to_series())
        country, *_, identifier = twice.row(0)
        raise InputError(
            f"In {file}, {twice.height:,} {who} IDs are duplicates within a country, such as "
            f"{identifier} in {country}. Each {who} may appear once: remove the repeated rows or "
            "files."
        )
