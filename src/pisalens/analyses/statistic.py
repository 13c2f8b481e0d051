"""What every statistic's request has. A new one declares its own fields and writes `estimate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import polars as pl

from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data, serving
from pisalens.data.options import Loading
from pisalens.engine.averages import Average
from pisalens.engine.estimates import Estimates, Row, stacked
from pisalens.engine.query import Query
from pisalens.engine.request import Request, Running
from pisalens.engine.sample import Where
from pisalens.errors import InputError
from pisalens.language.nodes import split_expressions
from pisalens.options import Names, argument, option, options_of
from pisalens.present.results import Result, Run


@dataclass(frozen=True, kw_only=True)
class Statistic(Request, Loading):
    section: ClassVar[str] = "Students and groups"
    runs_with: ClassVar[tuple[str, ...]] = ("jobs", "table", "digits")

    by: Names = option(
        None, "Variables or expressions that split the students, or a domain for its levels."
    )
    where: Where = option(
        None, """A condition on the students, such as "ESCS < 0 AND sex = 'Female'"."""
    )
    average: Average = option("auto", "Which average of countries to add.")

    def estimate(self, query: Query) -> Estimates:
        """The statistic for the students and groups of a query."""
        raise NotImplementedError

    @property
    def own_groupings(self) -> int:
        """How many of the first `by` variables it compares itself, so that they split no result."""
        return 0

    def columns_for(self, rows: Sequence[Row]) -> list[pl.Series]:
        """Further columns that its rows need, as do their differences."""
        return []

    def expressions(self) -> list[object]:
        """The texts that name its variables: by default, its arguments."""
        declared = options_of(type(self))
        values = (getattr(self, name) for name, each in declared.items() if each.is_positional)
        return [text for value in values for text in (value if type(value) is tuple else [value])]

    def served(self, data: Dataset) -> Dataset:
        """The sample that holds its scores, joined to any teachers whose variables it names."""
        texts = self.expressions()
        return serving(data, *texts).with_teachers(texts, *split_expressions(self.by), self.where)

    def with_main_score(self, data: Dataset) -> Self:
        """The request with the data's main score in place of a variable that was left out."""
        return self

    def for_each_variable(self) -> Mapping[str, Self]:
        """A request for each of several variables, by its name."""
        return {"": self}

    def query(self, data: Dataset, jobs: int | None, expected: Sequence[object] = ()) -> Query:
        by, expected = split_expressions(self.by), [*self.expressions(), *expected]
        return Query(data, by, self.where, self.average, expected, jobs)

    def run(self, data: Sequence[Data], running: Running) -> Result:
        opened = open_data(data[0], self.loading)
        request, parts = self.with_main_score(opened), {}
        for name, part in request.for_each_variable().items():
            own = part.served(opened)
            parts[name] = part.estimate(part.query(own, running.jobs, request.expressions()))
        found = stacked(parts)
        run = Run.on(own, self.command(), request.settings(), self.views)
        if found.inputs:
            run = replace(run, source=found.source, inputs=found.inputs)
        return Result.of(found, run)


@dataclass(frozen=True, kw_only=True)
class OfVariable(Statistic):
    """A statistic of one variable, which is computed for each where several are given."""

    variable: str | Sequence[str] | None = argument(
        'A variable or an expression, such as math or "math - read"; or several, with commas. By '
        "default, the survey's main score.",
        default=None,
    )

    def with_main_score(self, data: Dataset) -> Self:
        return replace(self, variable=data.main_score) if self.variable is None else self

    def for_each_variable(self) -> Mapping[str, Self]:
        if not (texts := split_expressions(self.variable)):
            raise InputError("Name a variable, such as math.")
        return {text: replace(self, variable=text) for text in texts}

    @property
    def text(self) -> str:
        """Its one variable, as `estimate` sees it."""
        (text,) = split_expressions(self.variable)
        return text
