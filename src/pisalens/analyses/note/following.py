"""Follows one country's statistics through the cycles, by `trend` wherever they compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from pisalens.analyses.gap import difference_term
from pisalens.analyses.note.reasons import NOT_COMPARABLE
from pisalens.analyses.study import TableRow
from pisalens.analyses.trend.comparable import Datasets
from pisalens.analyses.trend.request import Trend
from pisalens.design.estimate import Summary
from pisalens.engine.estimates import MEASURES, SMALL_CELL, Row
from pisalens.engine.request import Running
from pisalens.engine.sample import Where
from pisalens.errors import InputError

COLUMNS = {"measure": pl.String, "year": pl.Int64, "since": pl.Int64, **MEASURES}


class Term(NamedTuple):
    """Where a measure is among a statistic's rows."""

    term: str
    group: tuple[str, ...] = ()


@dataclass(frozen=True)
class Asked:
    """A statistic, with the terms to keep under the names of the note's measures."""

    of: str
    measures: Mapping[str, Term]
    options: Mapping[str, object] = field(default_factory=dict)
    """Those of `trend`, such as `statistic` and `by`."""
    among: str = ""
    """A condition on the students, beside the user's own."""


@dataclass
class Found:
    rows: list[TableRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusals: dict[int, str] = field(default_factory=dict)
    """Why some cycles have no result, in the words of the statistic's error."""

    def __add__(self, other: "Found") -> "Found":
        return Found(
            self.rows + other.rows, self.notes + other.notes, other.refusals | self.refusals
        )

    def years_with(self, measures: Iterable[str]) -> list[int]:
        """List the cycles that have an estimate of each of some measures."""
        held = {
            (row["measure"], row["year"])
            for row in self.rows
            if row.get("estimate") is not None and not row["since"]
        }
        years = {year for _, year in held if isinstance(year, int)}
        return [y for y in sorted(years) if all((measure, y) in held for measure in measures)]


@dataclass(frozen=True)
class Follower:
    """One country's cycles in one domain."""

    cycles: Datasets
    where: Where
    link_errors: Mapping[int, float]
    """The user's own."""
    escs: str | None
    running: Running

    @property
    def latest(self) -> int:
        return max(self.cycles)

    def joining(self, years: Sequence[int]) -> dict[str, object]:
        """Give the options with which some cycles are compared."""
        errors = {year: error for year, error in self.link_errors.items() if year in years}
        return {"link_error": errors or None, "escs": self.escs} if len(years) > 1 else {}

    def together(self, years: Sequence[int]) -> list[list[int]]:
        """Group some cycles into runs. A change is always to the latest, so it takes that one."""
        return [[*years]] if self.latest in years else [[year] for year in years]

    def follow(self, asked: Asked, lacking: Mapping[int, str] | None = None) -> Found:
        """Estimate the measures in all cycles but those `lacking`, which get that flag instead."""
        flags, found = {**(lacking or {})}, Found()
        for years in self.together([year for year in self.cycles if year not in flags]):
            found += self._of_those_that_compare(asked, years)
        flags |= dict.fromkeys(found.refusals, NOT_COMPARABLE)
        found.rows = self.completed(found.rows, asked.measures, flags)
        return found

    def completed(
        self, rows: Iterable[TableRow], measures: Iterable[str], flags: Mapping[int, str]
    ) -> list[TableRow]:
        """Give each measure a row for every cycle and change, with a flag where it has none."""
        held = {(row["measure"], row["year"], row["since"]): row for row in rows}
        *earlier, latest = self.cycles
        periods = [*((year, None) for year in self.cycles), *((latest, year) for year in earlier)]
        return [
            held.get((measure, year, since))
            or {
                **{"measure": measure, "year": year, "since": since},
                "flag": flags.get(year) or flags.get(since or year) or SMALL_CELL,
            }
            for measure in measures
            for year, since in periods
        ]

    def _of_those_that_compare(self, asked: Asked, years: Sequence[int]) -> Found:
        try:
            return self._run(asked, years)
        except InputError as error:
            if len(years) == 1:
                return Found(refusals={years[0]: str(error)})
            *earlier, latest = years
            if (alone := self._of_those_that_compare(asked, [latest])).refusals:
                return sum((self._of_those_that_compare(asked, [year]) for year in earlier), alone)
        refusals = {}
        for year in earlier:
            try:
                self._run(asked, [year, latest])
            except InputError as error:
                refusals[year] = str(error)
        kept = [year for year in years if year not in refusals]
        return replace(self._run(asked, kept), refusals=refusals)

    def _run(self, asked: Asked, years: Sequence[int]) -> Found:
        data, latest = [self.cycles[year] for year in years], years[-1]
        request = Trend.from_settings(
            {"of": asked.of, "where": self._among(asked), **self.joining(years), **asked.options}
        )
        periods: dict[tuple[int, int | None], str] = {(latest, None): ""}
        if len(years) > 1:
            result = request.run(data, self.running)
            periods = {(year, None): str(year) for year in years}
            periods |= {(latest, year): f"{latest} - {year}" for year in years[:-1]}
        else:
            result = request.wrapped(asked.of).run(data, self.running)
        by_key = {(row.group, row.term): row for row in result.rows}
        rows: list[TableRow] = [
            {"measure": measure, "year": year, "since": since, **_cells(row)}
            for measure, (term, group) in asked.measures.items()
            for (year, since), name in periods.items()
            if (row := by_key.get((group, difference_term(name, term) if name else term)))
        ]
        return Found(rows, [*result.notes])

    def _among(self, asked: Asked) -> Where:
        if not asked.among or self.where is None:
            return asked.among or self.where
        if isinstance(self.where, str):
            return f"({self.where}) AND {asked.among}"
        return self.where & pl.sql_expr(asked.among)


def _cells(row: Row) -> TableRow:
    """A note quotes no estimate of a small cell, so its tables hold none."""
    return row.measures if row.is_sound else row.measures | dict.fromkeys(vars(Summary()))


def trends_table(rows: Sequence[TableRow], **constants: str) -> pl.DataFrame:
    """Make the table `trends`, with some constant columns in front."""
    frame = pl.DataFrame(rows, COLUMNS).fill_nan(None)
    return frame.select(*(pl.lit(text).alias(name) for name, text in constants.items()), pl.all())
