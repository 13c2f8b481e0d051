"""Tables of estimates, reshaped for a figure or for the page."""

from collections.abc import Iterable, Mapping

import altair as alt
import polars as pl

from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import country_axis, rows_axis
from pisalens.present.figures.picked import ALL_COUNTRIES, about, picked_name
from pisalens.present.results import Result
from pisalens.present.sentences import digits_for


def sound_rows(result: Result) -> pl.DataFrame:
    """Take the table without its small cells, and join the `by` columns into `series`."""
    series = [", ".join(row.group) for row in result.rows]
    frame = result.table.drop(result.by).with_columns(series=pl.Series(series, dtype=pl.String))
    return frame.filter(pl.Series([row.is_sound for row in result.rows], dtype=pl.Boolean))


def with_se(frame: pl.DataFrame, digits: int | pl.Expr) -> pl.DataFrame:
    """Add the column `text`, which reads `estimate (standard error)`."""
    numbers = frame.select("estimate", "se", digits=digits)
    texts = [
        None if se is None else f"{value:z.{places}f} ({se:.{places}f})"
        for value, se, places in numbers.iter_rows()
    ]
    return frame.with_columns(text=pl.Series(texts, dtype=pl.String))


def pivot_terms(
    result: Result, headings: Mapping[str, str], digits: int | pl.Expr, atlas: Atlas
) -> pl.DataFrame:
    """Give each country and group one row, with a column for each term that has a heading."""
    frame = with_se(sound_rows(result).filter(pl.col("term").is_in([*headings])), digits)
    index = ["country", "series"] if result.by else ["country"]
    wide = frame.pivot("term", index=index, values="text")
    named = {heading: term for term, heading in headings.items() if term in wide.columns}
    group = [pl.col("series").alias("Group")] if result.by else []
    columns = (wide[term].alias(heading) for heading, term in named.items())
    return in_order(wide.select("country", *group, *columns), atlas)[0]


def in_order(
    frame: pl.DataFrame, atlas: Atlas, values: pl.Series | None = None
) -> tuple[pl.DataFrame, str]:
    """Sort the countries by name, or by some values, with any average last.

    The words that come with it end the title of the table.
    """
    codes = frame["country"].unique().to_list()
    is_average = ~pl.col("country").is_in([*atlas.names])
    if values is None or len(codes) < 2:
        name = pl.col("country").replace({code: atlas.name(code) for code in codes})
        return frame.sort(is_average, name, maintain_order=True), ""
    ordered = frame.sort(is_average, pl.lit(-values), nulls_last=True, maintain_order=True)
    return ordered, ", highest first"


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.drop(column.name for column in frame if column.null_count() == frame.height > 0)


def digits_by_term(rows: Iterable[Row], more: int = 0) -> dict[str, int]:
    """Choose the decimals with which sentences and figures give each term."""
    alike: dict[str, list[Row]] = {}
    for row in rows:
        alike.setdefault(row.term, []).append(row)
    sound = {term: [row for row in own if row.is_sound] or own for term, own in alike.items()}
    return {term: digits_for(own) + more for term, own in sound.items()}


def table_digits(rows: Iterable[Row]) -> dict[str, int]:
    """A table gives one decimal more than a sentence."""
    return digits_by_term(rows, more=1)


def number_texts(frame: pl.DataFrame, digits: Mapping[str, int], unit: str = "") -> pl.Series:
    """Write each row's estimate with the decimals of its term, as the column `text`."""
    rows = frame.select("estimate", "term").iter_rows()
    return pl.Series("text", [f"{v:z.{digits[term]}f}{unit}" for v, term in rows], pl.String)


def named_cells(result: Result, atlas: Atlas, detail: pl.Expr) -> pl.DataFrame:
    """Take the sound rows, with a `tip`, and a `name` of what tells their cells apart."""
    frame = atlas.named(sound_rows(result), detail)
    if frame["series"].n_unique() < 2:
        return frame
    has_one_country = frame["country"].n_unique() == 1
    return frame.with_columns(
        name="series" if has_one_country else pl.format("{}: {}", "name", "series")
    )


def cells_axis(frame: pl.DataFrame, atlas: Atlas) -> alt.Y:
    """Put one row of each of some `named_cells` down the side. Countries go by their estimates."""
    if frame["series"].n_unique() > 1:
        return rows_axis(frame["name"].to_list())
    return country_axis(atlas, frame.sort("estimate", descending=True)["country"].to_list())


def sole_place(frame: pl.DataFrame, atlas: Atlas) -> str:
    """Name the one country of some `named_cells`, if their own names leave it out."""
    is_unnamed = frame["country"].n_unique() == 1 and frame["series"].n_unique() > 1
    return atlas.name(frame["country"][0]) if is_unnamed else ""


def one_at_a_time(frame: pl.DataFrame, atlas: Atlas) -> tuple[pl.DataFrame, str]:
    """Have a figure show the picked country's rows, or else the average's.

    The text that comes with it names whichever is shown.
    """
    is_country = pl.col("country").is_in([*atlas.names])
    average = about(frame.filter(~is_country), ALL_COUNTRIES)
    name = picked_name(atlas, otherwise=average["country"][0] if average.height else "")
    return pl.concat([about(frame.filter(is_country)), average]), name
