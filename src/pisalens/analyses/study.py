"""What the requests and the computations of all studies have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, TypeVar

import polars as pl

from pisalens.data.countries import select_countries
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data, serving
from pisalens.data.options import Loading
from pisalens.data.scope import DataScope
from pisalens.design.facts import Respondents
from pisalens.design.pooling import Positions as Positions
from pisalens.design.pooling import Replication
from pisalens.engine.request import Request
from pisalens.engine.sample import Sample, Where
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable, stored_behind
from pisalens.options import Options, option, options_of
from pisalens.present.results import Run

Preset = TypeVar("Preset", bound=Options)
TableRow = Mapping[str, object]
"""One row of a study's table, by the names of its columns."""
RowsByTable = dict[str, list[TableRow]]
"""Whole numbers that point at students, schools or folds."""


@dataclass(frozen=True, kw_only=True)
class StudyRequest(Request, Loading):
    """A study, whose protocol is a preset of the settings that it `passes` on."""

    section: ClassVar[str] = "Protocol and students"
    runs_with: ClassVar[tuple[str, ...]] = ("jobs", "scheduler")

    protocol: Literal["survey", "paper"] = option(
        "survey", "survey respects the design; paper does what the paper did."
    )
    where: Where = option(None, "A condition on background variables, such as IMMIG = 1.")
    seed: int = option(1, "The same seed gives the same results on any number of cores.")

    @classmethod
    def repeating(
        cls, earlier: Mapping[str, object], changes: Mapping[str, object]
    ) -> dict[str, object]:
        protocol = str(earlier.get("protocol", "survey"))
        if str(changes.get("protocol", protocol)).lower() != protocol:
            raise InputError(
                "`settings` fixes every setting of its protocol, so leave out `protocol`."
            )
        return super().repeating(earlier, changes)

    def check_focus(self, data: Sequence[Data], focus: str) -> None:
        """Refuse a country to write about that the data lack, before the long work."""
        names: dict[str, str] = {}
        for each in data:
            names |= open_data(each, self.loading).country_names
        select_countries([focus], names)

    def served(self, data: Data, score: str | None, *texts: object) -> Dataset:
        """Open the sample that holds the score, joined to any teachers whom the texts name."""
        return self.served_from(open_data(data, self.loading), score, *texts)

    def served_from(self, opened: Dataset, score: str | None, *texts: object) -> Dataset:
        """As `served`, for data that are already open."""
        own = serving(opened, score or "math")
        return own.with_teachers([score or "math"], self.where, *texts)

    def preset_from(self, protocols: Mapping[str, Preset]) -> Preset:
        """Give the protocol's settings, with the user's changes."""
        return replace(protocols[self.protocol], **self.passed)

    def record(self, data: Dataset, resolved: Mapping[str, object]) -> Run:
        """Describe the run, with the values that its defaults came to."""
        return Run.on(data, self.command(), {**self.settings(), **resolved}, self.views)


def as_first_released(
    earlier: Mapping[str, object], settings: type[Options], later: Mapping[str, object]
) -> Mapping[str, object]:
    """Give the `later` settings their values of 0.1.0, in a record that holds all the others."""
    # A setting without a value is left out of any record.
    recorded = {name for name, each in options_of(settings).items() if each.default is not None}
    is_that_old = recorded - earlier.keys() == later.keys()
    return {**later, **earlier} if is_that_old else earlier


def main_score(scope: DataScope, data: Dataset, text: str | None) -> Variable:
    """Find the named score: by default mathematics, or else the data's first domain."""
    if data.respondents is not Respondents.STUDENTS:
        raise UnsupportedError(
            f"The study is of students, and {data.title} is of {data.respondents.plural}."
        )
    if len(split_expressions(text)) > 1:
        raise InputError(f"A study takes one domain, not {text}. `report` takes several.")
    if not (text or data.domains):
        raise UnsupportedError(f"{data.students.name} holds no plausible values.")
    return scope.variable(text or data.domains[0])


def complete_cases(sample: Sample, variables: Sequence[Variable]) -> Sample:
    """Keep the students who have a value for each of the variables."""
    for variable in variables:
        if sample.count_partly_known(variable):
            raise InputError(
                f"{variable.name} has a value under only some of a student's plausible values, so "
                "each would select other students. Give every student a value, as with ELSE."
            )
    return sample.take(sample.has_values(variables))


def design_notes(replications: Mapping[str, Replication], score: Variable) -> list[str]:
    """Write a sentence for each way in which some countries' design falls short of the full one."""
    notes = []
    if any(len(variable.pvs) == 1 for variable in stored_behind([score])):
        notes.append(
            f"{score.title} has one plausible value, so intervals lack the imputation variance."
        )
    flagged: dict[str, list[str]] = {}
    for country, replication in replications.items():
        for flag in replication.flags:
            flagged.setdefault(flag, []).append(country)
    for flag, codes in flagged.items():
        countries = "all countries" if len(codes) == len(replications) > 1 else listing(codes, 100)
        notes.append(f"{flag.capitalize()}: {countries}.")
    return notes


def table(rows: Sequence[TableRow], **constants: str) -> pl.DataFrame:
    """Make a frame of some rows, with NaN as null and some constant columns in front."""
    frame = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    frame = frame.with_columns(pl.col(pl.Null).cast(pl.String))
    if frame.is_empty():
        return frame
    return frame.select(*(pl.lit(value).alias(name) for name, value in constants.items()), pl.all())
