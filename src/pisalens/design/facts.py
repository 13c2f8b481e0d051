"""A survey's design as its TOML file states it. Which of it some data can use is settled later."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal

from msgspec import Struct

Scheme = Literal["JK1", "JK2", "BRR", "FAY"]
"""How replicates were made: by a jackknife of single or of paired units, or by half-samples."""


class Facts(Struct, frozen=True, forbid_unknown_fields=True):
    """A table in a TOML file. A key that is not declared is refused, so that no typo passes."""


class Respondents(Enum):
    """Who the rows of a table are."""

    STUDENTS = "students"
    SCHOOLS = "schools"
    TEACHERS = "teachers"
    ADULTS = "adults"

    @property
    def plural(self) -> str:
        return self.value

    @property
    def singular(self) -> str:
        return self.value.removesuffix("s")


class SchemeColumns(Facts, frozen=True):
    """The columns in which each country states how its replicates were made."""

    scheme: str
    codes: Mapping[float, Scheme]
    """What each value of the column `scheme` stands for."""
    count: str
    """The column that says how many of the replicates the country uses."""
    fay: str
    """The column of Fay's coefficient."""
    in_words: str = ""
    """A column that names the scheme, and serves where `scheme` is absent."""


class ReplicateFacts(Facts, frozen=True):
    """Replicate weights that the files hold. They have either one scheme, or one `by_country`."""

    count: int
    columns: str | None = None
    """The pattern of their names, such as `W_FSTURWT{}`."""
    scheme: Scheme = "FAY"
    fay: float | None = None
    by_country: SchemeColumns | None = None


class ZoneFacts(Facts, frozen=True):
    """The columns from which a paired jackknife's replicates are built."""

    zone: str
    half: str
    count: int = 125
    """Empty zones add nothing to a variance, so the largest count serves if the year is unknown."""
    both_halves: bool | None = None
    """Whether each zone gives two replicates. It is None if the year is unknown."""
    all_pvs: bool = False
    """Whether every plausible value counts in the sampling variance, even without both halves."""


class DesignFacts(Facts, frozen=True):
    """Who was sampled, with which weights, and where the sampling variance comes from."""

    respondents: Respondents = Respondents.STUDENTS
    weights: Mapping[Respondents, str] = {}
    """The column of the weight at each level, such as the students' and the schools'."""
    ids_restart: bool = False
    """Whether respondents are numbered within each school."""
    replicates: ReplicateFacts | None = None
    zones: ZoneFacts | None = None

    @property
    def weight(self) -> str | None:
        """The column of the respondents' own weight."""
        return self.weights.get(self.respondents)
