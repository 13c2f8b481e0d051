"""What analyses return: their tables, and the record of how they came about."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Self, cast

import polars as pl

from pisalens.data.dataset import Dataset
from pisalens.design.facts import Respondents
from pisalens.engine.estimates import Estimates
from pisalens.errors import choose

if TYPE_CHECKING:
    import pandas as pd

    from pisalens.present.report import Document, Part


@dataclass(frozen=True)
class Run:
    """How a result came about: what run.json records."""

    command: str
    settings: Mapping[str, object]
    """The keyword arguments with which the function repeats the run."""
    source: str = ""
    """The data's title, which also says when they are simulated."""
    inputs: tuple[Mapping[str, object], ...] = ()
    country_names: Mapping[str, str] = field(default_factory=dict)
    views: str = ""
    """Where its figures and findings are, as `module:name`. They load only when they are shown."""
    respondents: Respondents = Respondents.STUDENTS
    has_scores: bool = True
    """Whether the data hold plausible values."""

    @property
    def scope(self) -> str:
        """Which students the results are about, if not all."""
        where = self.settings.get("where")
        return "" if where is None else f"Only {self.respondents.plural} with {where}"

    @classmethod
    def on(
        cls, data: Dataset, command: str, settings: Mapping[str, object], views: str = ""
    ) -> Self:
        """A run on some data, whose settings include those that the data were loaded with."""
        loaded = {**data.options.given(), "define": dict(data.definitions) or None}
        settings = {**settings, **{name: v for name, v in loaded.items() if v is not None}}
        return cls(
            command,
            settings,
            data.title,
            tuple(data.inputs),
            data.country_names,
            views,
            data.respondents,
            has_scores=bool(data.layout.pvs),
        )


class Displayable:
    """What every result can do: show itself, and hand its tables to pandas."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table by name, the main one first."""
        raise NotImplementedError

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """One of the tables as a pandas frame.

        Args:
            table: Its name; by default the main one.
        """
        import pandas as pd

        tables = self.tables
        chosen = tables[choose("table", table or next(iter(tables)), tables)]
        # Polars' own conversion needs pyarrow.
        return pd.DataFrame({column.name: column.to_numpy() for column in chosen})

    def __repr__(self) -> str:
        (name, table), *others = self.tables.items()
        more = f"\nOther tables: {', '.join(name for name, _ in others)}" if others else ""
        return f"{name}\n{table}{more}"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        # Only a notebook pays for the plotting libraries.
        from pisalens.present.notebook import mime_bundle

        return mime_bundle(cast("Part | Document", self))


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Displayable, Estimates):
    """What every statistic returns. `a - b` is their difference, with the covariance counted."""

    run: Run

    @classmethod
    def of(cls, estimates: Estimates, run: Run) -> Self:
        values = {entry.name: getattr(estimates, entry.name) for entry in fields(Estimates)}
        return cls(run=run, **values)

    @property
    def statistic(self) -> str:
        """The function that made it, such as `mean`."""
        return self.run.command

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {self.statistic: self.table}

    def __sub__(self, other: "Result") -> "Result":
        if not isinstance(other, Result):
            return NotImplemented
        sides = [{"command": each.statistic, **each.run.settings} for each in (self, other)]
        views = "pisalens.present.default_views:DIFFERENCE"
        run = replace(self.run, command="gap", settings={"difference_of": sides}, views=views)
        return replace(self.minus(other), run=run)


@dataclass(frozen=True, repr=False, kw_only=True)
class Study(Displayable):
    """Each field that holds a frame is one of the study's tables, saved under the field's name."""

    run: Run
    notes: tuple[str, ...] = ()
    """Everything that was dropped, flagged or left out, as sentences."""
    domain: str = ""
    """The name of the score that it is about, if it is about one."""
    domain_label: str = ""

    @property
    def labels(self) -> Mapping[str, str]:
        """The labels of the variables that its notes may name."""
        return {}

    @property
    def domain_in_a_sentence(self) -> str:
        """Its label in lower case. A variable with no label keeps its name as it is."""
        return self.domain if self.domain == self.domain_label else self.domain_label.lower()

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}
