"""Searches the codebook."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from pisalens.data.aliases import ALIASES
from pisalens.data.dataset import Dataset
from pisalens.data.keys import COUNTRY
from pisalens.data.missing import UnclearCodesError, read_what_is_clear
from pisalens.data.points import POINTS
from pisalens.errors import InputError, nearest
from pisalens.language.variable import Variable, code_text

COLUMNS_AT_ONCE = 250
"""Bounds the memory that counting the countries takes on a whole cycle."""
MOST_CODES = 12


def search(data: Dataset, words: Sequence[str]) -> pl.DataFrame:
    """The variables whose name or label holds every word, with the countries that have values."""
    wanted = " ".join(words).casefold().split()
    of_teachers = data.teachers.variables if data.teachers else {}
    listed = [*data.codebook.values(), *(v for n, v in of_teachers.items() if not data.has(n))]
    found = [
        variable
        for variable in listed
        if all(
            word in f"{variable.name} {variable.label} {variable.title}".casefold()
            for word in wanted
        )
    ]
    if not found:
        vocabulary = {w for v in listed for w in f"{v.name} {v.label}".split()}
        raise InputError(
            f"No variable matches {' '.join(words)!r}. {nearest(wanted[0], vocabulary)}"
        )
    len(data)  # Reads the keys once, for every batch to share.
    covered: dict[str, int] = {}
    stored = [v for v in found if data.has(v.name) and v not in POINTS and v.name not in ALIASES]
    for start in range(0, len(stored), COLUMNS_AT_ONCE):
        covered |= _count_countries(data, stored[start : start + COLUMNS_AT_ONCE])
    for alias in (variable for variable in found if variable.name in ALIASES):
        with suppress(UnclearCodesError):  # Raised for the column that the alias comes from.
            covered |= _count_countries(data, [alias])
    rows = []
    for variable in found:
        codes = [f"{code_text(code)} = {label}" for code, label in variable.categories.items()]
        codes = codes or [*variable.levels]
        shown = codes[:MOST_CODES]
        if len(codes) > MOST_CODES:
            shown.append(f"{len(codes) - MOST_CODES} more")
        rows.append((variable.name, variable.label, "; ".join(shown), covered.get(variable.name)))
    schema = {"name": pl.String, "label": pl.String, "codes": pl.String, "countries": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


def _count_countries(data: Dataset, batch: list[Variable]) -> dict[str, int]:
    """How many countries have values, for each variable whose missing codes are clear."""
    frame, unclear = read_what_is_clear(partial(data.read, remember=False), batch)
    asked = frame.group_by(COUNTRY).agg(
        pl.col(variable.columns[0]).is_not_null().any().alias(variable.name)
        for variable in batch
        if variable.name not in unclear
    )
    return {column.name: int(column.sum()) for column in asked.drop(COUNTRY)}
