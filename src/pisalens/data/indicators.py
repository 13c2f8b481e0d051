"""Country indicators from the World Bank's, UNDP's and Heritage's files, or a table of one's own."""

import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from pisalens.data.countries import find_country
from pisalens.data.discovery import find_files
from pisalens.data.downloads import fetched_folder
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.readers.source import Source
from pisalens.data.small_tables import find_column, open_table
from pisalens.errors import InputError, listing

COUNTRY_COLUMNS = ("country code", "iso3", "cnt", "code", "iso", "country name", "country", "name")
PAPER_TABLE = Path(__file__).with_name("paper_indicators.csv")
UNDP = {"HDI": "Human Development Index", "GII": "Gender Inequality Index"}
_Column = tuple[str, str]
"""An indicator's name, and the column that holds it."""


def read_indicators(tables: Any, year: int) -> pl.DataFrame:
    """A long table of `country`, `indicator` and `value`, for the year where a file has several."""
    parts = [
        part
        for source in _sources(tables)
        if not source.name.startswith("Metadata_")
        for part in _values(source, year)
    ]
    if not parts:
        raise InputError("The indicator files hold no column of numbers.")
    values = pl.concat(parts).drop_nulls().unique(maintain_order=True)
    if not (twice := values.filter(pl.struct("country", "indicator").is_duplicated())).is_empty():
        country, indicator, _ = twice.row(0)
        raise InputError(f"The files give {country} two values for {indicator}. Keep one.")
    return values


def _sources(tables: Any) -> Iterator[Source]:
    for table in tables if isinstance(tables, list | tuple) else [tables]:
        files: Iterable[Any] = [table]
        if isinstance(table, str | PathLike):
            path = PAPER_TABLE if table == "paper" else fetched_folder(str(table)) or Path(table)
            files = find_files([path])
        for file in files:
            yield open_table(file, COUNTRY_COLUMNS)


def _values(source: Source, year: int) -> Iterator[pl.DataFrame]:
    country = find_column(source, COUNTRY_COLUMNS)
    if not country:
        raise InputError(
            f"{source.name} has no column of countries. Name one `country`; its columns are "
            f"{listing(source.variables) or 'not found'}."
        )
    published = _published_columns(source, year)
    others = [(v.name, column) for column, v in source.variables.items() if column != country]
    columns = published or [(name, c) for name, c in others if c not in ("YEAR", "")]
    extra = [c for c in ("INDICATOR NAME", "YEAR") if c in source.variables]
    frame = source.read(list(dict.fromkeys([country, *extra, *(column for _, column in columns)])))
    if "YEAR" in extra and frame["YEAR"].n_unique() > 1:
        frame = frame.filter(require_numbers(frame["YEAR"], f"Year in {source.name}") == year)
    names = frame[country].cast(pl.String).str.strip_chars()
    codes = pl.Series([name and (find_country(name) or name) for name in names], dtype=pl.String)
    for name, column in columns:
        values = frame[column]
        is_text = values.dtype == pl.String
        if (
            is_text
            and not published
            and values.str.contains(r"^[-+\d.,\s]+$").sum() <= values.count() / 2
        ):
            continue  # A column of words, such as regions.
        yield pl.DataFrame({"country": codes}).with_columns(
            indicator=pl.lit(name) if name else frame["INDICATOR NAME"],
            value=require_numbers(values, f"{name or column} in {source.name}")
            .cast(pl.Float64)
            .fill_nan(None),
        )


def _published_columns(source: Source, year: int) -> list[_Column]:
    """The year's columns if the layout is a publisher's; an empty name stands for the row's own."""
    layouts = {
        r"(\d{4})( \[YR\d{4}\])?": "" if "INDICATOR NAME" in source.variables else None,
        r"(\d{4}) SCORE": "Economic freedom",
        **{rf"{prefix}_(\d{{4}})": name for prefix, name in UNDP.items()},
    }
    found = []
    for pattern, name in layouts.items():
        years = {int(m[1]): c for c in source.variables if (m := re.fullmatch(pattern, c))}
        if years and name is not None:
            if year not in years:
                span = "-".join(dict.fromkeys(map(str, (min(years), max(years)))))
                raise InputError(f"{source.name} covers {span}, not {year}. Choose with `year`.")
            found.append((name, years[year]))
    if not found and (overall := find_column(source, ["overall score"])):
        found.append(("Economic freedom", overall))
    return found
