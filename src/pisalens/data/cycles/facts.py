"""The typed tables within a cycle's TOML file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pisalens.design.facts import Facts
from pisalens.language.variable import Code


class RoleColumns(Facts, frozen=True):
    """The names under which the publisher ships the columns that have a role."""

    country: str | None = None
    school: str | None = None
    student: str | None = None
    stratum: str | None = None
    background: str = "ESCS"
    """The socio-economic index. It is empty for a survey that has none."""


class ScoreFacts(Facts, frozen=True):
    """How the plausible values are laid out, in a survey that has any."""

    pvs: int | None = None
    """How many plausible values each score has."""
    subscales: str | None = None
    """A regular expression for the first column of any set of plausible values, with a `stem`."""
    subscale_pvs: str = ""
    """The names in such a set, from its `stem` and a `number`."""
    valid: tuple[float, ...] = ()
    """The lowest and highest value that is a score."""
    average_is: str = "the international average"
    """What each domain's `average` is, in the words of a sentence."""


class Domain(Facts, frozen=True):
    """A main score, such as mathematics."""

    label: str
    pvs: str
    """The pattern of its plausible values' names, such as `PV{}MATH`."""
    average: int | float | None = None
    """The international average as first published."""
    levels: Mapping[str, float] = {}
    """Each proficiency level's lower bound."""


class LevelNames(Facts, frozen=True):
    """What the proficiency levels are called, and which of them reports single out."""

    name: str = "Level {}"
    baseline: str = ""
    """Students below this level are low performers."""
    top: str = ""
    """Students at or above this level are top performers."""


class AliasRule(Facts, frozen=True):
    """One way to get an alias, such as `sex`, from a column."""

    column: str
    matches: Mapping[str, str]
    """By the alias's labels, a regular expression for the column's codes or labels."""
    partial: bool = False
    """Whether the column has other values too, which say nothing about the alias."""
    beside: str | None = None
    """Another column, without which the rule does not hold."""


class OtherRespondents(Facts, frozen=True):
    """The columns of teachers or schools that a survey samples beside its main respondents."""

    id: str | None = None
    replicates: str | None = None
    """The pattern of their replicate weights' names."""
    zone: str | None = None
    half: str | None = None
    sex: tuple[AliasRule, ...] = ()
    variables: str = ""
    """A regular expression for the names of their answers, where these cannot be joined."""


class Subject(Facts, frozen=True):
    """What a student's teacher may teach."""

    weight: str
    """The link file's column that splits a student's weight among the teachers of this subject."""
    scores: str
    variables: str
    """Regular expressions for its scores, and for the questions that only its teachers answer."""


class LinkFacts(Facts, frozen=True):
    """How teachers are joined to their students, where only students are sampled."""

    ids: tuple[tuple[str, ...], ...]
    """The sets of columns that can each tell one teacher's class from another."""
    weight: str
    """The column that splits a student's weight among all their teachers."""
    subjects: Mapping[str, Subject] = {}

    @property
    def weights(self) -> list[str]:
        return [self.weight, *(subject.weight for subject in self.subjects.values())]

    def ids_in(self, columns: Collection[str]) -> tuple[str, ...]:
        """The first set of IDs that a table holds; empty if it holds none."""
        return next((ids for ids in self.ids if all(name in columns for name in ids)), ())

    def weights_in(self, columns: Collection[str]) -> list[str]:
        """The weights that a table holds, if it is a link file."""
        return [name for name in self.weights if name in columns] if self.ids_in(columns) else []


class Populations(Facts, frozen=True):
    """What tells a survey's samples apart where one table holds several."""

    columns: tuple[str, ...]
    """Any of these serves. Its last digit is the code."""
    codes: Mapping[int, str]

    def column_in(self, held: Collection[str]) -> str | None:
        return next((name for name in self.columns if name in held), None)


class ListedVariable(Facts, frozen=True):
    """A variable as a TOML file describes it. `KnownVariable` has its scale filled in."""

    label: str = ""
    scale: str = ""
    """The name of its value labels in the cycle's `scales`."""
    valid: tuple[float, ...] = ()
    theme: str = ""
    derived: bool = False
    wording: str = ""
    asks_about: str = ""


class FileKinds(Facts, frozen=True):
    """Regular expressions for the names of files whose columns do not show what they are."""

    other: str | None = None
    """Files that are no student, school or cognitive file."""
    supplement: str | None = None
    """Files that add columns to the student file."""
    by_domain: Mapping[str, str] = {}
    """Each domain's own student file, where the domains have different weights."""


class SideSample(Facts, frozen=True):
    """An optional assessment that comes in files of its own."""

    files: str
    """A regular expression for their names."""
    pvs: tuple[str, ...]
    """The first plausible value of each of its scores."""


class WithheldScores(Facts, frozen=True):
    """Scores of one country that the publisher leaves out of its trends."""

    because: str
    scores: str = ".+"
    """A regular expression for the scores concerned."""
    not_in_average: str = ""
    """A regular expression for those that the first published average left out too."""


class TrendGrade(Facts, frozen=True):
    """The students whom a country's trends use: those with this code in this column."""

    column: str
    code: int


class Addresses(Facts, frozen=True):
    """Where some files are published."""

    page: str
    """Where to download them by hand."""
    files: tuple[str, ...]
    cognitive: tuple[str, ...] = ()
    """The files of test items, which are fetched only when asked for."""
    base: str = ""
    """What every file's address starts with."""


@dataclass(frozen=True)
class KnownVariable:
    """What is known of a variable, whatever a file says of it."""

    label: str = ""
    value_labels: Mapping[Code, str] = field(default_factory=dict)
    valid: Sequence[float] = ()
    """The lowest and highest value that is an answer."""
    theme: str = ""
    """The default predictors have one."""
    derived: bool = False
    """Whether it is computed from other default predictors."""
    wording: str = ""
    """A regular expression that the file's label must hold, where the name alone is no proof."""
    asks_about: str = ""
    """What it asks about, if other cycles' questions of the same label ask something else."""

    def fits(self, label: str) -> bool:
        """Whether the column that a file labels so is this variable."""
        return bool(re.search(self.wording, label, re.IGNORECASE))
