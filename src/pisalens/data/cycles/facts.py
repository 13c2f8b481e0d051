"""The typed facts that a cycle's TOML file can state."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import field as toml_field
from msgspec import structs

from pisalens.design.facts import DesignFacts, Facts, Respondents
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
    """For each of the alias's labels, a regular expression for the column's codes or labels."""
    partial: bool = False
    """Whether the column has other values too, which say nothing about the alias."""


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

    def fits(self, label: str) -> bool:
        """Whether the column that a file labels so is this variable."""
        return bool(re.search(self.wording, label, re.IGNORECASE))


class Cycle(Facts, frozen=True, dict=True):
    """One cycle of one study. Cycles are equal if their keys are."""

    key: str
    """The name of its TOML file, such as `pisa2018`."""
    study: str = "IEA study"
    year: int | None = None
    grade: int | None = None
    """The grade that the IEA tested; PISA samples by age."""
    two_grades: bool = False
    """Whether the files also hold the grade below."""
    trend_grades: Mapping[str, TrendGrade] = {}
    """The countries whose trends do not use the upper of two grades."""
    samples: Mapping[str, str] = {}
    """Each sample's name, by the code that ends the names of its files."""
    letters: Mapping[str, str] = {}
    """The same by the letter that starts them, for samples of other grades or school levels."""
    populations: Populations | None = None
    side_samples: Mapping[str, SideSample] = {}

    number: float | None = None
    """What stands for the cycle in the OECD's trend files of ESCS."""
    cyc: str | None = None
    """What the values of the column CYC start with."""
    files: str | None = None
    """A regular expression for the names of the publisher's files."""
    country_file: str | None = None
    """The name of one country's file, from its code, where the IEA's way of naming is not used."""
    marks: tuple[str, ...] = ()
    """Columns that speak for this cycle, each perhaps with a word of its label after a colon."""
    questions: str = ""
    """A regular expression for the start of the names that only this cycle's questions have."""
    lacks: tuple[str, ...] = ()
    """Columns that speak against this cycle."""
    kinds: FileKinds = FileKinds()
    download: Addresses | None = None

    columns: RoleColumns = RoleColumns()
    design: DesignFacts = DesignFacts()
    others: Mapping[Respondents, OtherRespondents] = toml_field(default={}, name="respondents")
    """Who else is sampled in their own right."""
    links: LinkFacts | None = None

    scores: ScoreFacts = ScoreFacts()
    domains: Mapping[str, Domain] = {}
    levels: LevelNames = LevelNames()
    score_labels: Mapping[str, str] = {}
    """The labels of the scores that are no main domain."""
    aliases: Mapping[str, tuple[AliasRule, ...]] = {}
    """The rules for `sex` and `sector`, the most trusted first."""
    scales: Mapping[str, Mapping[float, str]] = {}
    """Value labels that several variables share."""
    listed_variables: Mapping[str, ListedVariable] = toml_field(default={}, name="variables")
    reuses_names: bool = False
    """Whether other cycles give the names of its default predictors to other questions."""
    other_backgrounds: tuple[str, ...] = ()
    """The columns that serve as the socio-economic index, in order, if the data lack its own."""

    oecd: tuple[str, ...] = ()
    """The OECD's members in this cycle's reports."""
    regions: Mapping[str, str] = {}
    """The country of each region whose code has meant different places."""
    withheld: Mapping[str, WithheldScores] = {}
    has_benchmarks: bool = True
    """Whether the regions that the IEA calls benchmarking participants stay out of averages."""
    outside_average: tuple[str, ...] = ()
    """The countries that the publisher's average of all participants leaves out."""

    needs_link_error: bool = True
    link_errors: Mapping[str, Mapping[int, float]] = {}
    """For each score, the link error from each earlier year."""
    new_scales: tuple[str, ...] = ()
    """The domains whose earlier scores are on another scale."""
    redefines: str = ""
    """A regular expression for the variables whose meaning differs from the cycle before."""
    new_respondents: str = ""
    """A column that is 1 for respondents of a kind that earlier cycles did not reach."""
    scaled_anew: str = ""
    """A regular expression for the indices whose scale may be another in each cycle."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cycle) and self.key == other.key

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Cycle {self.key}>"

    @property
    def is_known(self) -> bool:
        """Whether it is a survey's cycle, as against a table of the user's own."""
        return self != OWN_TABLE

    @property
    def survey(self) -> str:
        """The study without its grade, in lower case: `pisa`, `timss` or `pirls`."""
        return self.study.split()[0].lower()

    @property
    def title(self) -> str:
        return f"{self.study} {self.year}" if self.year else self.study

    @property
    def sampled(self) -> list[Respondents]:
        """Everyone whom it samples in their own right, its main respondents first."""
        return [self.design.respondents, *self.others]

    def of_respondents(self, who: Respondents) -> "Cycle":
        """The facts that hold when the rows are some of those whom it has `sampled`."""
        if who is self.design.respondents:
            return self
        own, design = self.others[who], self.design
        replicates, zones = None, None
        if own.replicates and design.replicates:
            replicates = structs.replace(design.replicates, columns=own.replicates)
        if own.zone and own.half and design.zones:
            zones = structs.replace(design.zones, zone=own.zone, half=own.half)
        return structs.replace(
            self,
            design=DesignFacts(who, design.weights, replicates=replicates, zones=zones),
            columns=structs.replace(self.columns, student=own.id, background=""),
            aliases={**self.aliases, "sex": own.sex},
            others={},
            links=None,
            scores=ScoreFacts(),
            domains={},
            outside_average=(),
        )

    @property
    def role_columns(self) -> list[str]:
        """The columns that have a role, such as the country's and the respondents' weight."""
        return [name for name in (*structs.astuple(self.columns), self.design.weight) if name]

    @cached_property
    def variables(self) -> dict[str, KnownVariable]:
        """The plausible values and the listed variables, by their names."""
        score = KnownVariable(valid=self.scores.valid)
        known = {d.pvs.format(n): score for d in self.domains.values() for n in range(1, 11)}
        for name, listed in self.listed_variables.items():
            scale = self.scales.get(listed.scale, {})
            valid = listed.valid or ((min(scale), max(scale)) if scale else ())
            labels: dict[Code, str] = dict(scale.items())
            known[name] = KnownVariable(
                listed.label, labels, valid, listed.theme, listed.derived, listed.wording
            )
        return known

    @cached_property
    def signatures(self) -> list[tuple[str, ...]]:
        """For each kind of table, the columns that tell this cycle's layout from the others'."""
        # PISA's schools have only a weight of their own, whose name is no sure sign of the year.
        own = [who for who, other in self.others.items() if other.replicates or other.zone]
        found = [self._signature, *(self.of_respondents(who)._signature for who in own)]
        if self.links:
            ids = dict.fromkeys(name for ids in self.links.ids for name in ids)
            found.append((*found[0], *ids, *self.links.weights))
        return found

    @property
    def _signature(self) -> tuple[str, ...]:
        roles, replicates, zones = self.columns, self.design.replicates, self.design.zones
        patterns = [domain.pvs for domain in self.domains.values()]
        if replicates and replicates.columns:
            patterns.append(replicates.columns)
        last = self.scores.pvs or 2
        numbered = [pattern.format(n) for pattern in patterns for n in (1, last)]
        names = (roles.country, roles.school, roles.student, self.design.weight, *numbered)
        return tuple(name for name in (*names, zones.zone if zones else None) if name)


OWN_TABLE = Cycle("own", study="Own table")
