"""Opens the data of several cycles of one study."""

from collections.abc import Sequence
from dataclasses import replace

from pisalens.analyses.trend.comparable import Datasets
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.data.options import Loading
from pisalens.engine.averages import is_just_oecd
from pisalens.errors import InputError, UnsupportedError, listing, split_names


def named_years(loading: Loading) -> tuple[str, ...]:
    """List the years that the option `cycle` names."""
    named = loading.cycle if isinstance(loading.cycle, tuple) else [loading.cycle or ""]
    return split_names(map(str, named))


def parts_of(data: Sequence[Data]) -> list[Data]:
    """List the data, whether they were given one by one or as one list."""
    return [*data[0]] if len(data) == 1 and isinstance(data[0], list | tuple) else [*data]


def open_cycles(data: Sequence[Data], loading: Loading) -> Datasets:
    """Open the cycles, the earliest first."""
    by_year = open_in_turn(data, loading)
    return {year: by_year[year] for year in sorted(by_year)}


def open_in_turn(data: Sequence[Data], loading: Loading) -> Datasets:
    """Open each cycle's own data, or pick the named years from data that hold several."""
    if is_just_oecd(loading.countries):
        # Who is in the OECD is known only once the latest cycle is.
        loading = replace(loading, countries=None)
    years = named_years(loading)
    parts = [*data] * len(years) if len(data) == 1 and years else data
    if years and len(years) != len(parts):
        raise InputError(
            f"`cycle` names {listing(years)}, but takes a year for each of the "
            f"{len(parts)} data, in their order and separated by commas."
        )
    opened = [
        open_data(part, replace(loading, cycle=year))
        for part, year in zip(parts, years or [None] * len(parts), strict=True)
    ]
    by_year = {_year(own): own for own in opened}
    is_mixed = len({own.cycle.study for own in opened}) > 1
    if is_mixed or len(by_year) < max(len(opened), 2):
        remedy = (
            "Scores of different surveys or grades are not on one scale, so analyse them apart."
            if is_mixed
            else "Give the data of each cycle once, or pick from data that hold several with "
            "`cycle`, as in 2015,2018."
        )
        raise InputError(
            "A change needs two or more cycles of one study; got "
            f"{listing(own.cycle.title for own in opened) or 'none'}. {remedy}"
        )
    return by_year


def _year(data: Dataset) -> int:
    if not data.cycle.year:
        raise UnsupportedError(
            f"A change needs the year of each cycle, and {data.students.name} does not show it. "
            "Name the years of all the data with `cycle`, in their order, as in 2015,2018."
        )
    return data.cycle.year
