"""A result's numbers in a reader's words, before it is settled which go down and which across."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from pisalens.design.estimate import Summary
from pisalens.present.manuscript.table import Cell


class Role(IntEnum):
    """What tells some numbers apart. An earlier role stands above a later one, or outside it."""

    COUNTRY = 1
    VARIABLE = 2
    GROUP = 3
    COMPARISON = 4
    MODEL = 5
    EQUATION = 6
    """A model's percentile, or its outcome's category."""
    CYCLE = 7
    MEASURE = 8
    """One of several statistics of a row's variable."""


class Facet(NamedTuple):
    role: Role
    title: str = ""
    name: str = ""
    """It keeps apart two that happen to read alike."""


COUNTRY, VARIABLE = Facet(Role.COUNTRY, "Country"), Facet(Role.VARIABLE, "Variable")
COMPARISON, MODEL = Facet(Role.COMPARISON, "Difference"), Facet(Role.MODEL)
EQUATION, CYCLE, MEASURE = Facet(Role.EQUATION), Facet(Role.CYCLE), Facet(Role.MEASURE)
ALL = "All"
"""The level of a number that is not split by a facet by which others are."""


@dataclass(frozen=True)
class Term:
    """What a number is. Equal terms share a row, or a column."""

    label: str
    heading: str = ""
    """What it shares with its neighbours: the variable, if it is a category."""
    section: str = ""
    name: str = ""
    """It keeps apart two terms that happen to read alike."""
    is_foot: bool = False
    """Whether it describes a whole model, and so stands with the counts."""
    tested: str = field(default="", compare=False)
    """Its kind in the plural, such as `coefficients`, if its p-value means something."""
    digits: int | None = field(default=None, compare=False)
    """If there are none, they follow from the standard errors."""
    unit: str = field(default="", compare=False)
    """Terms with one unit have the same digits, as far as their sizes allow."""
    is_counted: bool = field(default=True, compare=False)
    """Whether its respondents are those whom the table counts."""


@dataclass(frozen=True)
class Entry:
    """One cell's content."""

    levels: Mapping[Facet, str]
    term: Term
    value: Summary | str
    is_ratio: bool = False
    is_withheld: bool = False
    flags: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    """By their heading, the respondents and schools behind it."""
    further: Mapping[str, Cell] = field(default_factory=dict)
    """By their heading, cells that follow it in its row, such as a rank."""


@dataclass(frozen=True)
class Contents:
    entries: tuple[Entry, ...]
    levels: Mapping[Facet, list[str]]
    """Each facet's levels in their order."""
    heading: str = "Estimate"
    """That of a sole column."""
    is_model: bool = False
    """Whether the terms belong down the side, with their standard errors below."""
    is_ranked: bool = False
    """Whether the countries go down the side in the order of the entries."""
