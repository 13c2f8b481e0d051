"""The parts of a note. Each answers one question, and holds the tables that its sentences quote."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from pisalens.errors import InputError
from pisalens.language.variable import Variable
from pisalens.present.report import Document
from pisalens.present.results import Result, Study

if TYPE_CHECKING:
    from pisalens.analyses.predictors.study import PredictorsStudy

MEAN, LOW, TOP = "mean", "low performers", "top performers"
WEAKEST, MIDDLE, STRONGEST, SPREAD = "p10", "p50", "p90", "p90 - p10"
GAP, PERCENT, UNKNOWN = "gap", "percent", "percent unknown"
BEFORE, AFTER = "gap where background is known", "gap after background"
AFTER_SCHOOLS = "gap after student and school background"
"""The measures of the table `trends`. A group's mean score goes by the group's label."""


@dataclass(frozen=True)
class Grouping:
    """Two groups of students, whose gap is the first minus the second."""

    question: str
    variable: str
    sides: tuple[str, str]
    subject: str
    """What sets them apart, in words."""


SEX = Grouping("sex", "sex", ("Female", "Male"), "sex")
BACKGROUND = Grouping("background", "escs_quarter", ("Top quarter", "Bottom quarter"), "background")
IMMIGRANT = Grouping(
    "immigrant", "immigrant", ("Immigrant", "Non-immigrant"), "immigrant background"
)
SECTOR = Grouping("sector", "sector", ("Private", "Public"), "school sector")


class Note(Document):
    """What `report` gives for several cycles. Its tables are attributes, as in any report."""

    def with_focus(self, focus: str) -> Document:
        if super().with_focus(focus).focus != self.focus:
            raise InputError(
                f"This note is about {self.focus}. For one on {focus}, run `report` again with "
                "that `focus`."
            )
        return self


@dataclass(frozen=True, repr=False, kw_only=True)
class Answer(Study):
    country: str
    year: int
    """That of the latest cycle."""
    limits: tuple[str, ...] = ()
    """What the data cannot show of this question, in plain sentences."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Standing(Answer):
    """Where the country stands in the latest cycle."""

    ranking: Result
    standing: pl.DataFrame
    """The ranking, with each average and the country's `difference` from it."""
    average_name: str = ""
    """What sentences call the average in that table."""
    is_among_chosen: bool = False
    """Whether the user chose the countries, so that the data may hold others."""
    caveat: str = ""
    """What a reader must know before quoting the mean."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Followed(Answer):
    """Some measures in each cycle, and their changes from each earlier cycle to the latest."""

    trends: pl.DataFrame
    """A row with `since` is a change. One without an estimate has the reason in `flag`."""
    words: Mapping[str, str] = field(default_factory=dict)
    """The survey's own name for some measures, such as `Below Level 2`."""
    population: pl.DataFrame | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class OtherDomains(Answer):
    """The standing and the mean's trend in the domains that have no chapter."""

    domains: tuple[tuple[Standing, Followed], ...]

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        standings, means = zip(*self.domains, strict=True)
        return {
            "standing": pl.concat(own.standing for own in standings),
            "trends": pl.concat(own.trends for own in means),
        }


@dataclass(frozen=True, repr=False, kw_only=True)
class Predicted(Answer):
    """Study 1 for the country, with its distances from the others."""

    study: "PredictorsStudy"
    top_predictors: pl.DataFrame | None = None
    most_alike: pl.DataFrame | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Sources(Answer):
    """Where each cycle holds the questions that the note uses."""

    sources: pl.DataFrame
    background: Variable | None = None
    """What measures it in the latest cycle."""
