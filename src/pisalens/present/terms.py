"""How a statistic's terms are called and drawn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from pisalens.present.manuscript.names import Names
from pisalens.present.results import Result
from pisalens.present.sentences import digits_for

NO_TERM = pl.lit(False)


class Unit(NamedTuple):
    """What follows a number in a sentence, and what an axis is called."""

    of_level: str = ""
    of_difference: str = ""
    axis: str = ""


POINTS = Unit("", " points", "Score points")
PERCENT = Unit("%", " percentage points", "Percent")


class Wording(NamedTuple):
    """A term in plain words."""

    label: str
    """It stands alone, on an axis or in a table."""
    phrase: str
    """It stands within a sentence, as in `the mean score`."""
    unit: Unit = Unit()
    is_key: bool = True
    """Whether findings are written about it."""

    @property
    def heading(self) -> str:
        """Its label for a table, whose cells have no units."""
        return f"{self.label}, %" if self.unit.of_level == "%" else self.label


def unit_of_variable(result: Result) -> Unit:
    """Scores are in points. An expression of them, such as a z-score, has a far shorter scale."""
    return POINTS if result.is_of_scores and not digits_for(result.rows[:50]) else Unit()


def own_words(term: str, unit: Unit) -> Wording:
    """Word a mean or a standard deviation, and leave any other term as it is."""
    if term == "mean":
        label = "Mean score" if unit == POINTS else "Mean"
        return Wording(label, f"the {label.lower()}", unit)
    if term == "sd":
        return Wording("Standard deviation", "the standard deviation", unit)
    return Wording(term, f"“{term}”")


class Topic(NamedTuple):
    """What the words for a result's terms depend on."""

    unit: Unit
    """That of its variable."""
    name: Callable[[str], str]
    """It puts a variable or an expression into words."""

    @classmethod
    def of(cls, result: Result) -> "Topic":
        return cls(unit_of_variable(result), Names(result, {}).variable)


Words = Callable[[Sequence[str], Topic], dict[str, Wording]]
"""It words some terms. A term that it leaves out is not shown."""


def one_by_one(word: Callable[[str, Unit], Wording]) -> Words:
    return lambda terms, topic: {term: word(term, topic.unit) for term in terms}


PLAIN_WORDS = one_by_one(own_words)


@dataclass(frozen=True, eq=False)
class Axes:
    """What a statistic's terms ask of the axes, and of the words beside them."""

    is_contrast: pl.Expr = field(default_factory=lambda: pl.col("term").str.contains(" - "))
    """It picks the terms that are read against a line at zero: by default, the differences."""
    has_own_scales: bool = False
    """Whether the terms have different units, so that they never share an axis."""
    starts_at_zero: bool = False
    """Whether an axis that the terms share starts at zero."""
    are_ratios: bool = False
    """Whether the contrasts are read against a line at one, on a logarithmic axis."""
    words: Words = PLAIN_WORDS
    more_digits: int = 0
    """How many decimals its figures give beyond those that are certain."""
    question: str = ""
    """The figure's title. Without one, it takes that of the result."""
    explanation: str = ""
    """A sentence for the caption on what the statistic means."""

    def wordings(self, result: Result) -> dict[str, Wording]:
        """Word each of the result's terms that is to be shown, in order."""
        terms = [*dict.fromkeys(row.term for row in result.rows)]
        return self.words(terms, Topic.of(result))

    def contrasts(self, terms: Iterable[str]) -> set[str]:
        """Pick the terms that are read against zero."""
        frame = pl.DataFrame({"term": [*terms]}, {"term": pl.String})
        return set(frame.filter(self.is_contrast)["term"])
