"""Tables of estimates, reshaped for a figure or for the page."""

from collections.abc import Mapping

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import country_axis, rows_axis
from pisalens.present.results import Result


def sound_rows(result: Result) -> pl.DataFrame:
    """Take the table without its small cells, and join the `by` columns into `series`."""
    series = [", ".join(row.group) for row in result.rows]
    frame = result.table.drop(result.by).with_columns(series=pl.Series(series, dtype=pl.String))
    return frame.filter(pl.Series([row.is_sound for row in result.rows], dtype=pl.Boolean))


def with_se(frame: pl.DataFrame, digits: int | pl.Expr) -> pl.DataFrame:
    """Add the column `text`, which reads `estimate (standard error)`."""
    numbers = frame.select("estimate", "se", digits=digits)
    texts = [
        None if se is None else f"{value:.{places}f} ({se:.{places}f})"
        for value, se, places in numbers.iter_rows()
    ]
    return frame.with_columns(text=pl.Series(texts, dtype=pl.String))


def pivot_terms(result: Result, headings: Mapping[str, str], digits: int | pl.Expr) -> pl.DataFrame:
    """Give each country and group one row, with a column for each term that has a heading."""
    frame = with_se(sound_rows(result).filter(pl.col("term").is_in([*headings])), digits)
    index = ["country", "series"] if result.by else ["country"]
    headed = frame.with_columns(pl.col("term").replace(headings))
    return headed.pivot("term", index=index, values="text")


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


def leading_country(frame: pl.DataFrame, atlas: Atlas) -> str | None:
    """Pick whose rows to show in full: the focus, the only country, or else the average."""
    codes = frame["country"].unique(maintain_order=True).to_list()
    return atlas.sole_among(codes) or next((c for c in codes if c not in atlas.names), None)
