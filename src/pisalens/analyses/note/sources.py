"""Which of the note's questions each cycle holds, and under what name."""

import polars as pl

from pisalens.analyses.note.answers import BACKGROUND, IMMIGRANT, SECTOR, SEX, Grouping
from pisalens.analyses.trend.comparable import Datasets
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.errors import InputError

GROUPINGS = (SEX, BACKGROUND, IMMIGRANT, SECTOR)


def holds(data: Dataset, text: str) -> bool:
    """Tell whether any student has a value of a variable."""
    scope = DataScope(data)
    try:
        return bool(scope.frame([scope.variable(text)]).to_series().count())
    except InputError:
        return False


def unread_notes(data: Dataset) -> list[str]:
    """Say why a question that the data hold cannot be read, since it then counts as absent."""
    notes = []
    for name in filter(data.has, (grouping.variable for grouping in GROUPINGS)):
        try:
            data.read([name])
        except InputError as error:
            notes.append(f"{data.title}: {error}")
    return notes


def sources_table(cycles: Datasets) -> pl.DataFrame:
    """Give the column behind each question in each cycle, or null where there is none."""
    rows = [
        (grouping.question, year, _column(data, grouping))
        for grouping in GROUPINGS
        for year, data in cycles.items()
    ]
    schema = {"question": pl.String, "year": pl.Int64, "column": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _column(data: Dataset, grouping: Grouping) -> str | None:
    if not holds(data, grouping.variable):
        return None
    if grouping is BACKGROUND:
        return data.layout.background
    rules = sorted(data.contents.alias_rules(grouping.variable), key=lambda rule: rule.partial)
    if not (rule := next((rule for rule in rules if holds(data, rule.column)), None)):
        return data.variable(grouping.variable).name
    return " and ".join(filter(None, (rule.column, rule.beside)))
