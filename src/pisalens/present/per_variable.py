"""A result for several variables is shown one variable at a time, since their scales differ."""

from dataclasses import replace
from typing import TypeVar

from pisalens.present.manuscript.names import Names
from pisalens.present.report import Part
from pisalens.present.results import Result

COLUMN = "variable"
Each = TypeVar("Each")


def by_variable(part: Part) -> dict[str, Part]:
    """Split a result by the names of its variables. Any other stays whole, under no name."""
    if isinstance(part, Result):
        part = _with_conditions_named(part)
    if not isinstance(part, Result) or COLUMN not in part.by:
        return {"": part}
    names = part.table[COLUMN].unique(maintain_order=True)
    return {name: _of_variable(part, name) for name in names}


def named(part: Part, name: str) -> str:
    """Put one of a result's variables into words."""
    return Names(part, {}).variable(name) if isinstance(part, Result) else name


def labelled(part: Part, name: str, text: str) -> str:
    """Put a variable's name before a title or a sentence, if it has one."""
    return f"{named(part, name)}: {text}" if name else text


def _with_conditions_named(result: Result) -> Result:
    """Call the two groups of a condition after it, since `true` alone tells a reader nothing."""
    labels = [
        {"true": name, "false": f"not {name}"} if set(own) <= {"true", "false"} else {}
        for name, own in zip(result.by, result.groups, strict=False)
    ]
    if not any(labels) or len(labels) < len(result.by):
        return result
    rows = (
        replace(row, group=tuple(map(dict.get, labels, row.group, row.group)))
        for row in result.rows
    )
    return replace(result, rows=tuple(rows))


def _of_variable(result: Result, name: str) -> Result:
    place = result.by.index(COLUMN)

    def others(values: tuple[Each, ...]) -> tuple[Each, ...]:
        return values[:place] + values[place + 1 :]

    is_own = result.table[COLUMN] == name
    own = (row for row in result.rows if row.group[place] == name)
    return replace(
        result,
        by=others(result.by),
        groups=others(result.groups),
        rows=tuple(replace(row, group=others(row.group)) for row in own),
        extra_columns=tuple(column.filter(is_own) for column in result.extra_columns),
        scale=result.scales.get(name),
    )
