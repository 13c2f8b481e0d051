"""One cycle of one survey: all of its facts, and what follows from them."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import field as toml_field
from msgspec import structs

from pisalens.data.cycles.facts import (
    Addresses,
    AliasRule,
    Domain,
    FileKinds,
    KnownVariable,
    LevelNames,
    LinkFacts,
    ListedVariable,
    OtherRespondents,
    Populations,
    RoleColumns,
    ScoreFacts,
    SideSample,
    TrendGrade,
    WithheldScores,
)
from pisalens.design.facts import DesignFacts, Facts, Respondents
from pisalens.language.variable import Code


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
    """The rules for `sex`, `sector` and `immigrant`, the most trusted first."""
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
                listed.label,
                labels,
                valid,
                listed.theme,
                listed.derived,
                listed.wording,
                listed.asks_about,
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
