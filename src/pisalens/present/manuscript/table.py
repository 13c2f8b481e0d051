"""A finished table, in no format yet. Its cells keep their numbers, and its texts are plain."""

from dataclasses import dataclass
from typing import Literal

MINUS = "\N{MINUS SIGN}"
LONGEST_PLAIN = 1e12
"""A larger number, such as the odds ratio of a nearly separated fit, is written with a power."""
Errors = Literal["beside", "below"]


@dataclass(frozen=True)
class Number:
    value: float
    digits: int = 1
    se: float | None = None
    interval: tuple[float, float] | None = None
    """If it is given, it is shown in place of the standard error."""
    stars: str = ""
    letters: str = ""
    """The footnotes that apply to it."""

    @property
    def text(self) -> str:
        """The value as it is printed, without its marks."""
        return number_text(self.value, self.digits)

    @property
    def error_text(self) -> str:
        """The interval in square brackets, or the standard error in round ones, or nothing."""
        if self.interval:
            return f"[{', '.join(number_text(end, self.digits) for end in self.interval)}]"
        return "" if self.se is None else f"({number_text(self.se, self.digits)})"


@dataclass(frozen=True)
class Absent:
    """A number that is withheld or that does not exist, for the reason in its footnotes."""

    letters: str = ""
    text = "\N{EN DASH}"


Cell = Number | Absent | str | None


@dataclass(frozen=True)
class Line:
    """A row. One without cells heads the rows that follow it."""

    label: str
    cells: tuple[Cell, ...] = ()
    indent: int = 0
    is_bold: bool = False
    is_ruled: bool = False
    """Whether a rule above it sets it apart, as for the counts at a table's foot."""


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str
    stub: str = ""
    """The heading of the rows' labels."""
    columns: tuple[tuple[str, ...], ...]
    """Each column's headings from the top down. Neighbours share those that they have alike."""
    lines: tuple[Line, ...]
    notes: tuple[str, ...] = ()
    """The paragraphs under it."""
    errors: Errors = "beside"
    """Where the standard errors stand. They go below anyway if only then the table fits a page."""

    def cells_of(self, column: int) -> list[Cell]:
        """List one column's cells, without the lines that are headings."""
        return [line.cells[column] for line in self.lines if line.cells]


def number_text(value: float, digits: int) -> str:
    """Write a number with a true minus sign, and with none if it rounds to zero."""
    text = f"{value:.2e}" if abs(value) >= LONGEST_PLAIN else f"{value:z,.{digits}f}"
    return text.replace("-", MINUS)
