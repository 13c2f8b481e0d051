"""Signs that rows of different samples or countries are about to count as one."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

import polars as pl

from pisalens.data.countries import find_country
from pisalens.data.cycles import Cycle
from pisalens.data.keys import COUNTRY, ONE_COUNTRY, STUDENT
from pisalens.data.layout import Layout
from pisalens.data.readers.source import Source
from pisalens.data.table import Table
from pisalens.errors import InputError, listing

FILE = "_file"
"""The position of a row's source within its table."""
POOLING = "If each holds other respondents, you can pool them with `sample` set to all."


def check_one_sample(keys: pl.DataFrame, table: Table, cycle: Cycle) -> None:
    """A country in several files is one sample only in PISA, whose IDs would otherwise clash."""
    files = keys.group_by(COUNTRY, maintain_order=True).agg(pl.col(FILE).unique().sort())
    for country, positions in files.filter(pl.col(FILE).list.len() > 1).iter_rows():
        sources = [table.sources[position] for position in positions]
        names = listing(_distinct_names(sources), 4)
        alone = "one of them as the data"
        if any(source.part for source in sources):
            alone += ", saved in a file of its own"
        if country == ONE_COUNTRY:
            raise InputError(
                f"{names} have no column of countries, and could be countries, cycles or parts of "
                f"one sample. Name that column with `country`, or give {alone}. {POOLING}"
            )
        if cycle.study != "PISA" or keys.filter(pl.col(COUNTRY) == country)[STUDENT].has_nulls():
            raise InputError(
                f"{country} has rows in {names}, which could be different samples or cycles. Give "
                f"{alone}. {POOLING}"
            )


def _distinct_names(sources: Sequence[Source]) -> list[str]:
    """Namesakes get their folders' names too."""
    names = [source.name for source in sources]
    return [
        str(PurePath(PurePath(source.origin).parent.name, source.name))
        if names.count(source.name) > 1
        else source.name
        for source in sources
    ]


def check_can_pool(sources: Sequence[Source], cycle: Cycle, layout: Layout) -> None:
    """Outside PISA, IDs restart in each country, and PIAAC's countries differ in their design."""
    column = cycle.columns.country
    if not (column and layout.student) or cycle.study == "PISA":
        return
    held = {v for s in sources if column in s.variables for v in s.read([column])[column].unique()}
    if len(held - {None}) > 1:
        raise InputError(
            f"{cycle.title} has IDs and replicates within each country, so its countries cannot "
            "count as one. Leave out `country`: the row Average counts each country once."
        )


def check_one_country(table: Table, layout: Layout, used: Collection[str]) -> None:
    """In a table with no known column of countries, look for another that holds several.

    An analysis that names that column, in `used`, keeps them apart itself.
    """
    source = table.sources[0]
    first_rows = source.head([*source.variables])
    for values in first_rows.select(pl.col(pl.String, pl.Categorical, pl.Enum)):
        if values.name in used or not _are_countries(values):
            continue
        whole = table.read([values.name], verbatim=[values.name])[values.name]
        if whole.drop_nulls().n_unique() > 1 and _are_countries(whole):
            raise InputError(
                f"{values.name} seems to hold several countries. Keep them apart with `country` "
                f"set to {values.name}, or pool them with `country` set to none."
            )
    if layout.school == "CNTSCHID":
        # From 2015, a school's ID starts with its country's number.
        ids = table.read([layout.school], verbatim=[layout.school])[layout.school]
        numbers = (ids.cast(pl.Float64, strict=False) // 100_000).cast(pl.Int64, strict=False)
        named = {find_country(str(number)) for number in numbers.drop_nulls().unique()} - {None}
        if len(named) > 1:
            raise InputError(
                f"The school IDs in {table.name} are those of several countries. Extract CNT too, "
                "or pool them with `country` set to none."
            )


def _are_countries(values: pl.Series) -> bool:
    """Whether most are names or three-letter codes. Shorter ones could be anything."""
    texts = values.cast(pl.String).drop_nulls().unique()
    named = [text for text in texts if len(text) > 2 and text[0].isalpha() and find_country(text)]
    return len(named) > len(texts) / 2
