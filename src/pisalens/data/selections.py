"""Picks the rows of one cycle, grade, sample or kind from a table that holds several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from pisalens.data.cycles import Cycle
from pisalens.data.dating import COUNTING_COLUMNS, filled_values, row_years
from pisalens.data.identifiers import as_country
from pisalens.data.options import MAIN
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import RowSelection, Selected
from pisalens.data.synonyms import country_column
from pisalens.errors import InputError, listing
from pisalens.language.variable import code_text

NO_WEIGHT = (999_998.0, 999_999.0)
"""The IEA's codes for a weight that a row does not have."""
FEWEST_UNDATED = 0.1
"""Undated rows are a cycle of their own from this share on. Fewer may be gaps left by a merge."""


@dataclass(frozen=True)
class OneCycle(RowSelection):
    dating: tuple[str, ...]
    witness: str
    """A column that every row fills, which tells an undated row from an empty one."""
    year: int | None
    """The one that the user asked for."""
    study: str | None = None
    """None for a table of the user's own."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.dating, self.witness)))

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        if (years := row_years(frame.select(self.dating), self.study)) is None:
            self._check_one_number(frame, file)
            return Selected()
        is_filled = frame[self.witness].cast(pl.String).str.strip_chars().fill_null("") != ""
        is_undated = years.is_null() & is_filled
        held, undated = years.drop_nulls().unique().sort().to_list(), int(is_undated.sum())
        column = " or ".join(self.dating)
        if 0 < undated < FEWEST_UNDATED * frame.height:
            raise InputError(
                f"In {file}, {column} is blank in {undated:,} rows, which may be of another cycle. "
                "Fill it in, or count all rows as one cycle with `cycle` set to all."
            )
        if len(held) + bool(undated) == 1:
            return Selected()
        if self.year is None or (self.year not in held and not undated):
            blank = [f"blank in {undated:,} rows"] if undated else []
            raise InputError(
                f"{file} mixes cycles: its {column} is {listing([*held, *blank])}. Choose one "
                f"with `cycle`, such as {held[-1]}."
            )
        kept = (years == self.year).fill_null(False) if self.year in held else is_undated
        others = int((is_filled & ~kept).sum())
        return Selected(kept, f"Not used, being of another cycle: {others:,} rows of {file}.")

    def _check_one_number(self, frame: pl.DataFrame, file: str) -> None:
        """A survey's table may stack cycles under numbers or names that tell no year."""
        for name in COUNTING_COLUMNS:
            if self.study and name in self.dating and len(held := filled_values(frame[name])) > 1:
                raise InputError(
                    f"{file} seems to mix cycles: its {name} is {listing(map(code_text, held))}. "
                    "Add a YEAR column and choose one with `cycle`, or rename "
                    f"{name} if it means something else."
                )


@dataclass(frozen=True)
class TestedIn(RowSelection):
    """The rows of one study, in a table that stacks grades 4 and 8, or TIMSS and PIRLS."""

    score: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score,)

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        kept = frame[self.score].is_not_null()
        count = frame.height - int(kept.sum())
        return Selected(kept, f"Not used, being of another grade: {count:,} rows of {file}.")


@dataclass(frozen=True)
class OneGrade(RowSelection):
    """TIMSS 1995 tested two adjacent grades. Its trends use the upper, with two exceptions."""

    country: str | None
    grades: Sequence[str]
    """Whichever of IDGRADER and IDGRADE the table has."""
    cycle: Cycle
    is_lower: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.country, *self.grades) if self.country else tuple(self.grades)

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        country = as_country(frame[self.country], self.cycle) if self.country else pl.lit("")
        rows = pl.DataFrame([_grade_codes(frame[name]) for name in self.grades])
        rows = rows.with_columns(country=country)
        if "IDGRADER" not in rows.columns:
            lowest = pl.col("IDGRADE").min().over("country")
            is_alone = pl.col("IDGRADE").max().over("country") == lowest
            place = pl.when(is_alone).then(2).otherwise(pl.col("IDGRADE") - lowest + 1)
            rows = rows.with_columns(IDGRADER=place)
        wanted = pl.col("IDGRADER") == (1 if self.is_lower else 2)
        exceptions = {} if self.is_lower else self.cycle.trend_grades
        for code, rule in exceptions.items():
            if rule.column in rows.columns:
                is_own = pl.col(rule.column) == rule.code
                wanted = pl.when(pl.col("country") == code).then(is_own).otherwise(wanted)
        kept = rows.select(wanted.fill_null(False)).to_series()
        grade = int(self.cycle.grade or 0)
        other = grade if self.is_lower else grade - 1
        if not kept.any():
            raise InputError(
                f"{file} holds no students of the {'lower' if self.is_lower else 'upper'} grade. "
                f"Choose the other with `grade` set to {other}, or leave this file out."
            )
        unused = "upper" if self.is_lower else "lower"
        return Selected(
            kept,
            f"Not used, being of the {unused} of the two grades tested in {self.cycle.year}: "
            f"the students whom `grade` set to {other} chooses.",
        )


def _grade_codes(values: pl.Series) -> pl.Series:
    """The codes, also where a file holds labels such as "Upper Grade" or "Grade 4"."""
    text = values.cast(pl.String).str.to_lowercase()
    digits = text.str.replace_many({"lower": "1", "upper": "2"}).str.extract(r"(\d+)")
    return digits.cast(pl.Int64)


@dataclass(frozen=True)
class OnePopulation(RowSelection):
    """One sample of a table that stacks several, such as TALIS's levels of schooling."""

    column: str
    names: Mapping[int, str]
    wanted: str | None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        digits = frame[self.column].cast(pl.String).str.extract(r"(\d)(?:\.0)?\D*$")
        codes = digits.cast(pl.Int64)
        held = {code: self.names.get(code, str(code)) for code in codes.drop_nulls().unique()}
        wanted = self.wanted or MAIN
        if len(held) < 2 and (not self.wanted or self.wanted not in self.names.values()):
            return Selected()
        if not (own := [code for code, name in held.items() if name == wanted]):
            raise InputError(
                f"By its {self.column}, {file} holds no {wanted} sample. Choose one with "
                f"`sample`: {listing(sorted(held.values()))}."
            )
        kept = codes.is_in(own).fill_null(False)
        others = listing(sorted(set(held.values()) - {wanted}))
        return Selected(
            kept,
            f"Not used, being of other samples ({others}), which `sample` can choose: "
            f"{(~kept).sum():,} rows of {file}.",
        )


@dataclass(frozen=True)
class Weighted(RowSelection):
    """The rows of a link file that have a weight, such as those of the mathematics teachers."""

    weight: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.weight,)

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        return Selected(_has_weight(frame[self.weight]))


@dataclass(frozen=True)
class OnePerSchool(RowSelection):
    """A row for each school, from a table in which its students or teachers repeat its answers."""

    keys: tuple[str, ...]
    weight: str

    @classmethod
    def of(
        cls, source: Source, country: str | None, school: str | None, weight: str | None
    ) -> Self:
        if not (school and weight and school in source.variables):
            raise InputError(f"{source.name} needs {school} to tell its schools apart.")
        return cls((*filter(None, [country_column(source.variables, country)]), school), weight)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.keys, self.weight)

    def select(self, frame: pl.DataFrame, file: str) -> Selected:
        firsts = frame.with_row_index("_row").select(pl.first("_row").over(self.keys)).to_series()
        kept = (firsts == pl.int_range(frame.height, eager=True)) & _has_weight(frame[self.weight])
        note = (
            f"The schools come from {file}, which repeats their answers. Any school that is not "
            "in it is missed, so prefer the school file."
        )
        return Selected(kept, note, firsts)


def _has_weight(values: pl.Series) -> pl.Series:
    weights = require_numbers(values, f"The weight {values.name}").cast(pl.Float64).fill_nan(None)
    return ((weights > 0) & ~weights.is_in(NO_WEIGHT)).fill_null(False)
