"""A trend's rows taken apart: the estimates in each year, and the changes up to the latest."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pisalens.analyses.gap_words import Comparison
from pisalens.analyses.statistic_axes import AXES, OWN_FUNCTION, wrapped_statistic
from pisalens.engine.estimates import Row
from pisalens.present.atlas import Atlas
from pisalens.present.results import Result
from pisalens.present.terms import Axes, Topic, Wording

_TERM = re.compile(r"(?P<year>\d+)(?: - (?P<since>\d+))?(?:: (?P<term>.*))?", re.DOTALL)
MOST_LINES = 6
"""Of more terms than this, only the key ones are drawn."""


@dataclass(frozen=True)
class Course:
    """Its rows have the terms of the statistic itself, and end their `group` with a year."""

    result: Result
    axes: Axes
    rows: list[Row]
    """Each of the result's rows, in its order."""
    is_change: list[bool]
    """For each row, whether it is the change since its year, or the estimate in it."""
    latest: int

    @classmethod
    def of(cls, result: Result, atlas: Atlas) -> Self:
        parsed = {term: _TERM.fullmatch(term) for term in {row.term for row in result.rows}}
        parts = [found for row in result.rows if (found := parsed[row.term])]
        rows = [
            replace(
                row, group=(*row.group, own["since"] or own["year"]), term=own["term"] or "mean"
            )
            for row, own in zip(result.rows, parts, strict=True)
        ]
        name, _, inner = wrapped_statistic(result).partition(":")
        axes = AXES.get(name, OWN_FUNCTION)
        if name == "gap":
            comparison = Comparison.of(inner or "mean", result, atlas)
            axes, rows = comparison.axes, comparison.alike(rows)
        latest = max(int(own["year"]) for own in parts)
        return cls(result, axes, rows, [bool(own["since"]) for own in parts], latest)

    @cached_property
    def levels(self) -> list[Row]:
        return [row for row, is_it in zip(self.rows, self.is_change, strict=True) if not is_it]

    @cached_property
    def changes(self) -> list[Row]:
        return [row for row, is_it in zip(self.rows, self.is_change, strict=True) if is_it]

    @cached_property
    def wordings(self) -> dict[str, Wording]:
        terms = [*dict.fromkeys(row.term for row in self.rows)]
        return self.axes.words(terms, Topic.of(self.result))

    @cached_property
    def keys(self) -> dict[str, Wording]:
        """The terms that the findings are about."""
        return {term: own for term, own in self.wordings.items() if own.is_key} or self.wordings

    @cached_property
    def drawn(self) -> dict[str, Wording]:
        is_few = len(self.wordings) <= MOST_LINES and not self.axes.has_own_scales
        return self.wordings if is_few else self.keys

    def as_result(self, rows: list[Row]) -> Result:
        """Make a result of some of its rows, in which the year is the last group."""
        return replace(self.result.with_rows(rows), by=(*self.result.by, "Year of the survey"))


def year_of(row: Row) -> int:
    return int(row.group[-1])
