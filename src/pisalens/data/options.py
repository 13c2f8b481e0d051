"""The options of `load`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from pisalens.design.facts import Respondents
from pisalens.errors import choose
from pisalens.options import Names, Options, option, options_of

ALL, MAIN = "all", "main"
GRADES = {"3": 4, "4": 4, "7": 8, "8": 8}
"""The grade that each download is named after. Only TIMSS 1995 also tested the one below."""
PvColumns = str | Sequence[str] | Mapping[str, str | Sequence[str]]
"""The columns of one set of plausible values, or of several sets by their names."""


@dataclass(frozen=True, kw_only=True)
class Loading(Options):
    """The options of `load`, which every function that takes data has too."""

    section: ClassVar[str] = "Reading the data"

    countries: str | Sequence[str | int] | None = option(
        None, "Codes, names, oecd or asia-pacific, separated by commas."
    )
    cycle: str | int | Sequence[str | int] | None = option(
        None, "The year, if the data hold several or do not show it. For trend, as in 2015,2018."
    )
    grade: int | str | None = option(None, "4 or 8, for a TIMSS download that holds both.")
    sample: str | None = option(
        None,
        "A sample other than the main one, such as bridge or primary; or all to pool them.",
    )
    respondents: Literal["students", "teachers", "schools", "adults"] | None = option(
        None, "Who the rows are, where a survey samples several kinds; its main one by default."
    )
    define: str | Sequence[str] | Mapping[str, object] | None = option(
        None, 'A variable of your own, as in "Q = quantile_group(ESCS, 5)". Give as many as needed.'
    )
    missing_codes: str | Mapping[str, object] | None = option(
        None, 'The codes for no answer where a file does not say, as in "X=9;Y=95-99;Z=none".'
    )
    difficulties: object = option(None, "A table of variable and difficulty, for points.")
    weight: str | None = option(None, "The weight's column, or none for no weights.")
    replicates: Names = option(
        None, "The replicate weights' columns, such as RW*; or none to build them from schools."
    )
    fay: float | None = option(None, "The Fay coefficient of those replicates.")
    factor: float | None = option(
        None, "In place of `fay`, for a jackknife: what the summed squares are multiplied by."
    )
    pvs: PvColumns | None = option(
        None, 'The plausible values\' columns, such as "math=PV*M;read=PV*R".'
    )
    school: str | None = option(None, "The school ID's column, or none for a simple random sample.")
    stratum: str | None = option(None, "The stratum's column, for replicates built from schools.")
    country: str | None = option(
        None, "The country's column, or none to pool them. To choose among them, use `countries`."
    )

    @property
    def loading(self) -> "Loading":
        """These options alone, without those of a class that inherits them."""
        return Loading(**{name: getattr(self, name) for name in options_of(Loading)})

    def with_choices_of(self, later: "Loading") -> "Loading":
        """These options with the two that can change after loading, where `later` sets them."""
        difficulties = self.difficulties if later.difficulties is None else later.difficulties
        return replace(self, countries=later.countries or self.countries, difficulties=difficulties)

    @property
    def named_cycle(self) -> str | None:
        """The `cycle` as a word in lower case."""
        return _word(self.cycle)

    @property
    def named_sample(self) -> str | None:
        """The `sample` as a word in lower case."""
        return _word(self.sample)

    @property
    def named_respondents(self) -> Respondents | None:
        return Respondents(self.respondents) if self.respondents else None

    @property
    def named_grade(self) -> int | None:
        word = _word(self.grade)
        return int(choose("grade", word, GRADES)) if word else None

    @property
    def main_grade(self) -> int | None:
        """The grade after which the download of the named grade is called."""
        return GRADES[str(self.named_grade)] if self.named_grade else None

    @property
    def pools_samples(self) -> bool:
        """Whether the user asked for all samples or all cycles as one."""
        return ALL in (self.named_sample, self.named_cycle)

    def column_for(self, role: str) -> str | None:
        """The column that the user named for a role, such as `weight`."""
        name = self._stated(role)
        return None if not name or self.is_waived(role) else str(name).strip().upper()

    def is_waived(self, role: str) -> bool:
        """Whether the user set a role, or `replicates`, to none."""
        return _word(self._stated(role)) == "none"

    def _stated(self, role: str) -> object:
        # A role such as `student` has no option, and a request may use the word for its own.
        return getattr(self, role) if role in options_of(Loading) else None


def _word(value: object) -> str | None:
    return None if value is None else str(value).strip().lower() or None
