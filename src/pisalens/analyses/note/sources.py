"""Which of the note's questions each cycle holds, and under what name."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import BACKGROUND, IMMIGRANT, SECTOR, SEX, Grouping
from pisalens.analyses.trend.comparable import Datasets
from pisalens.data.aliases import ALIASES
from pisalens.data.codebook import alias_hint
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.errors import InputError, listing

GROUPINGS = (SEX, BACKGROUND, IMMIGRANT, SECTOR)


def holds(data: Dataset, text: str) -> bool:
    """Tell whether any student has a value of a variable."""
    scope = DataScope(data)
    try:
        return bool(scope.frame([scope.variable(text)]).to_series().count())
    except InputError:
        return False


def gives(data: Dataset, grouping: Grouping) -> bool:
    """Tell whether a cycle can put its students into the two groups."""
    return holds(data, grouping.variable) and not _is_unlabelled(data, grouping)


def absence_notes(data: Dataset) -> Iterator[str]:
    """Tell whoever runs the note why a question counts as absent, where they can mend that."""
    for grouping in (SEX, IMMIGRANT, SECTOR):
        name = grouping.variable
        if _is_unlabelled(data, grouping):
            yield (
                f"{data.title}: your own `{name}` does not have the labels "
                f"{listing(grouping.sides)}, so the note cannot use it. Give it those labels, or "
                "another name."
            )
        elif data.has(name):
            try:
                data.read([name])
            except InputError as error:
                yield f"{data.title}: {error}"
        elif name in data.cycle.aliases and not DataScope(data).has(name):
            yield f"{data.title}: the data lack `{name}`. {alias_hint(data.contents, name)}"


def _is_own(data: Dataset, name: str) -> bool:
    """Tell whether a user's column or definition has taken an alias's name."""
    is_alias = data.codebook.get(name.upper()) is ALIASES.get(name)
    return name in ALIASES and DataScope(data).has(name) and not is_alias


def _is_unlabelled(data: Dataset, grouping: Grouping) -> bool:
    """Only labels show which of the user's own codes is which group. `sectors` has its own rule."""
    if grouping is SECTOR or not _is_own(data, grouping.variable):
        return False
    scope = DataScope(data)
    variable = scope.named(grouping.variable)
    return not {*grouping.sides} <= {*map(variable.label_of, scope.distinct(variable))}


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
    if not gives(data, grouping):
        return None
    if _is_own(data, grouping.variable):
        return DataScope(data).named(grouping.variable).name
    if grouping is BACKGROUND:
        return data.layout.background
    rules = sorted(data.contents.alias_rules(grouping.variable), key=lambda rule: rule.partial)
    if not (rule := next((rule for rule in rules if holds(data, rule.column)), None)):
        return data.variable(grouping.variable).name
    return " and ".join(filter(None, (rule.column, rule.beside)))
