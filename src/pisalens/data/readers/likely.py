"""Which columns the next question is likely to need.

Survey files are stored row by row, so one more column costs a whole pass unless it comes along.
"""

from collections.abc import Callable, Collection
from functools import cache

from pisalens.data.cycles import cycles

Ahead = Callable[[Collection[str], bool], list[str]]
"""Picks among a table's columns, given whether it has been read before."""


def likely_columns(names: Collection[str], is_read_again: bool) -> list[str]:
    """The scores, sex and background; and for a user who goes further, the default predictors."""
    likely = _listed() if is_read_again else _central()
    return [name for name in names if name in likely]


def every_column(names: Collection[str], is_read_again: bool) -> list[str]:
    """For a format that is parsed whole in any case."""
    return list(names)


@cache
def _central() -> set[str]:
    names: set[str] = set()
    for cycle in cycles().values():
        names.update(cycle.role_columns, cycle.other_backgrounds)
        names.update(cycle.variables.keys() - cycle.listed_variables.keys())
        names.update(rule.column for rules in cycle.aliases.values() for rule in rules)
    return names


@cache
def _listed() -> set[str]:
    return _central().union(*(cycle.listed_variables for cycle in cycles().values()))
