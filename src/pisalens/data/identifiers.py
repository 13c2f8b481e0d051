"""IDs and country codes, in one form whatever a file's format did to them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from pisalens.data.countries import country_codes
from pisalens.data.cycles import Cycle
from pisalens.language.variable import code_text


def as_identifier(values: pl.Series) -> pl.Series:
    """IDs in a form that survives every format: `00042`, `42` and `42.0` are all 42."""
    if values.dtype == pl.String:
        whole = values.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count():
            return whole
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() == values.null_count():
        known = numbers.drop_nulls().to_numpy()
        if (known == np.floor(known)).all() and np.abs(known).max(initial=0) < 2**53:
            return numbers.cast(pl.Int64)
    texts = values.cast(pl.String)
    if not (texts.str.starts_with("0") | texts.str.contains(".", literal=True)).any():
        return texts  # As PISA's strata are, which spares each row the pattern.
    return texts.str.replace(r"^0*(\d+)(\.0+)?$", "$1")


def look_rounded(values: pl.Series) -> bool:
    """Whether IDs have lost digits, to scientific notation or to a float that was too short."""
    distinct = values.drop_nulls().unique()
    if distinct.dtype == pl.String:
        parts = distinct.str.extract_groups(r"^\d(?:\.(\d*))?[eE]\+?(\d+)$").struct.unnest()
        digits, exponent = parts[:, 0].fill_null("").str.len_chars(), parts[:, 1].cast(pl.Int64)
        # R writes an exact 100000 as 1e+05, so a few such IDs prove nothing.
        return bool((digits < exponent).sum() > len(distinct) / 2)
    if distinct.is_empty() or not distinct.dtype.is_float():
        return False
    # Stata's default type keeps seven digits, and leaves longer IDs as multiples of 4, 8 or 16.
    fits_short_float = (distinct >= 2**25) & (distinct.cast(pl.Float32) == distinct)
    is_short = len(distinct) > 2 and fits_short_float.all() and (distinct % 10 != 0).any()
    return bool(is_short or (distinct.abs() > 2**53).any())


def as_country(
    values: pl.Series, cycle: Cycle, numbers: Mapping[str, str] | None = None
) -> pl.Series:
    """Three-letter codes, from codes, numbers or names. A user's own table keeps its own.

    `numbers` gives the codes of country numbers that are known only from the files' names.
    """
    distinct = values.drop_nulls().unique().to_list()
    codes = country_codes(distinct) if cycle.is_known else [code_text(value) for value in distinct]
    codes = [(numbers or {}).get(code, code) for code in codes]
    return values.replace_strict(distinct, codes, default=None, return_dtype=pl.String)


def lookup(rows: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """For each of `rows`, the row of `table` with the same keys; null where there is none."""
    keys = rows.columns
    unlike = [pl.col(key).cast(pl.String) for key in keys if rows[key].dtype != table[key].dtype]
    return rows.with_columns(unlike).join(
        table.with_columns(unlike), on=keys, how="left", maintain_order="left"
    )
