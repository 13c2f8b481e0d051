"""The numbers of a note. A table and a sentence both take theirs from a `Cell`, so they agree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from pisalens.analyses.note.answers import (
    AFTER,
    AFTER_SCHOOLS,
    BEFORE,
    GAP,
    LOW,
    PERCENT,
    TOP,
    UNKNOWN,
    Followed,
)
from pisalens.analyses.note.reasons import Reason, reason_for
from pisalens.present.views import TitledTable

PERCENTAGES = (LOW, TOP, PERCENT, UNKNOWN)
GAPS = (GAP, BEFORE, AFTER, AFTER_SCHOOLS)
MOST_DIGITS = 4
KEYS = {
    r"\*": "A star marks a change or a gap that is clearly more than chance.",
    "^(Change|Difference|Gap)": "Differences are worked out before rounding.",
    "^too few$": "“Too few” stands where too few students or schools were tested.",
    "^too unlike$": "“Too unlike” stands where the sectors differ too much in background.",
}
"""What a table's note explains, by a pattern for the cells that call for it."""


@dataclass(frozen=True)
class Cell:
    """An estimate with its interval, as it is rounded throughout the note."""

    value: float
    low: float
    high: float
    is_percentage: bool = False
    is_difference: bool = False

    @classmethod
    def of(cls, row: Mapping[str, Any], is_percentage: bool, is_difference: bool) -> Self:
        low, high = row["ci_low"], row["ci_high"]
        if is_percentage and not is_difference:
            low, high = max(low, 0), min(high, 100)
        return cls(row["estimate"], low, high, is_percentage, is_difference)

    @property
    def sign(self) -> int:
        """It is 1 or -1 where the interval leaves out zero, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)

    @property
    def digits(self) -> int:
        """Scores are whole and percentages have a decimal, but nothing clear reads as zero."""
        digits = int(self.is_percentage)
        while self.sign and digits < MOST_DIGITS and not round(self.value, digits):
            digits += 1
        return digits

    def number(self, value: float) -> str:
        return f"{value:z.{self.digits}f}"

    @property
    def text(self) -> str:
        return self.number(self.value)

    @property
    def size(self) -> str:
        """How large a difference is, with its unit, for a sentence that gives its direction."""
        return self.points(self.value)

    def points(self, value: float) -> str:
        number = self.number(abs(value))
        unit = "percentage point" if self.is_percentage else "point"
        return f"{number} {unit}{'' if number == '1' else 's'}"

    @property
    def in_a_table(self) -> str:
        star = "*" if self.is_difference and self.sign else ""
        return f"{self.text}{star} ({self.number(self.low)} to {self.number(self.high)})"

    def follows_from(self, one: str, other: str) -> bool:
        """Tell whether a reader who subtracts two rounded numbers gets this difference."""
        return self.number(float(one) - float(other)) == self.text


@dataclass(frozen=True)
class Track:
    """One measure through the cycles. Where it has no estimate, it has the reason."""

    values: Mapping[int, Cell | Reason]
    changes: Mapping[int, Cell | Reason]
    """By the year since which it changed."""

    @classmethod
    def of(cls, part: Followed, measure: str) -> Self:
        values: dict[int, Cell | Reason] = {}
        changes: dict[int, Cell | Reason] = {}
        for row in part.trends.filter(measure=measure).iter_rows(named=True):
            since = row["since"]
            (changes if since else values)[since or row["year"]] = (
                reason_for(row["flag"])
                if row["estimate"] is None
                else Cell.of(row, measure in PERCENTAGES, bool(since) or measure in GAPS)
            )
        return cls(values, changes)

    @property
    def known(self) -> dict[int, Cell]:
        """The cycles that have an estimate."""
        return {year: cell for year, cell in self.values.items() if isinstance(cell, Cell)}

    @property
    def has_clear_change(self) -> bool:
        """Whether a sentence would claim a change."""
        told = (self.changes[since] for since in self.told_since)
        return any(isinstance(change, Cell) and change.sign for change in told)

    @property
    def told_since(self) -> list[int]:
        """Sentences give the change since the cycle before and since the first; tables all."""
        years = [*self.changes]
        return [*dict.fromkeys(years[-1:] + years[:1])]

    def column(self) -> list[str]:
        """Write each cycle's cell, and then each change's."""
        cells = [*self.values.values(), *self.changes.values()]
        return [cell.in_a_table if isinstance(cell, Cell) else cell.short for cell in cells]


def tracks_table(tracks: Mapping[str, Track]) -> pl.DataFrame:
    """Set some tracks side by side under their headings, with a row for each cycle and change."""
    first = next(iter(tracks.values()))
    periods = [*map(str, first.values), *(f"Change since {year}" for year in first.changes)]
    return pl.DataFrame({"Cycle": periods, **{name: own.column() for name, own in tracks.items()}})


def explained(title: str, frame: pl.DataFrame, *notes: str) -> TitledTable:
    """Put some notes under a table of cells, and then the key to what it holds."""
    texts = [*frame.columns, *(cell for row in frame.rows() for cell in row if cell)]
    keys = [key for found, key in KEYS.items() if any(re.search(found, text) for text in texts)]
    said = filter(None, [*notes, "The 95% interval is in brackets.", *keys])
    return TitledTable(title, frame, note=" ".join(said))
