"""The one table of estimates, with the draws behind each of its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite, nan
from typing import NamedTuple, Self

import polars as pl

from pisalens.data.withheld import Withheld
from pisalens.design.estimate import Estimate, Summary
from pisalens.design.facts import Respondents
from pisalens.engine.groups import Scale
from pisalens.engine.legend import NO_LEGEND, Legend
from pisalens.engine.sample import FEWEST_SCHOOLS, FEWEST_STUDENTS
from pisalens.errors import InputError, listing

SMALL_CELL = f"fewer than {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools"
AVERAGE, OECD_AVERAGE = "Average", "OECD average"
MEASURES = {
    **dict.fromkeys(("estimate", "se", "ci_low", "ci_high"), pl.Float64),
    **dict.fromkeys(("students", "schools"), pl.Int64),
    "flag": pl.String,
    "p_value": pl.Float64,
}
"""The columns that follow a row's country, groups and term."""


class Key(NamedTuple):
    """What a row is about."""

    country: str
    group: tuple[str, ...]
    term: str


@dataclass(frozen=True)
class Row:
    country: str
    group: tuple[str, ...]
    """One value label per `by` column."""
    term: str
    estimate: Estimate | None
    """None if there is none, for the reason in the flags."""
    students: int
    schools: int | None
    flags: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.country, self.group, self.term)

    @property
    def pooled(self) -> tuple[float, float]:
        return self.estimate.pooled if self.estimate else (nan, nan)

    @property
    def measures(self) -> dict[str, float | str | None]:
        """Its cells under `MEASURES`."""
        summary = self.estimate.summary if self.estimate else Summary()
        counts = {"students": self.students, "schools": self.schools}
        cells = {**vars(summary), **counts, "flag": "; ".join(self.flags) or None}
        return {name: cells[name] for name in MEASURES}

    @property
    def is_sound(self) -> bool:
        """Whether it may enter an average, a ranking or a figure."""
        return isfinite(self.pooled[1]) and SMALL_CELL not in self.flags

    def placed(self, group: tuple[str, ...], flags: tuple[str, ...] = ()) -> "Row":
        """The row in a group, with further flags."""
        counts = self.students, self.schools
        return Row(self.country, group, self.term, self.estimate, *counts, self.flags + flags)

    def minus(self, other: "Row", term: str) -> "Row":
        """The difference. Its counts are those of the smaller side."""
        estimate = self.estimate - other.estimate if self.estimate and other.estimate else None
        smaller = min(self, other, key=lambda row: row.students)
        flags = tuple(dict.fromkeys(self.flags + other.flags))
        if estimate and estimate.analytic and not isfinite(estimate.pooled[1]):
            flags = (*flags, "no standard error, as the two sides' covariance is unknown")
        return Row(
            self.country, self.group, term, estimate, smaller.students, smaller.schools, flags
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class Estimates:
    """A statistic in each country and group."""

    title: str
    by: tuple[str, ...]
    rows: tuple[Row, ...]
    source: str = ""
    """The data's title, which also says when they are simulated."""
    inputs: tuple[Mapping[str, object], ...] = ()
    """The files behind it, if the statistic opened others than those of its query."""
    respondents: Respondents = Respondents.STUDENTS
    is_of_scores: bool = True
    """Whether its first variable comes from the test, as against a questionnaire."""
    country_names: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    """The labels of each `by` column, in the order of their codes."""
    where: str | None = None
    extra_columns: tuple[pl.Series, ...] = ()
    withheld: Mapping[str, Withheld] = field(default_factory=dict)
    """By country, the scores behind it that the OECD withholds."""
    scale: Scale | None = None
    """The proficiency levels that its terms stand for, if they do."""
    scales: Mapping[str, Scale] = field(default_factory=dict)
    """The same for each of several variables."""
    references: Mapping[str, str] = field(default_factory=dict)
    """By variable, the category that its terms are compared with."""

    grouped_on: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each `by` column, the stored variables that it is computed from."""
    assumed: frozenset[str] = frozenset()
    """What its expressions took from the values that occur, in the words of their notes."""
    legend: Legend = NO_LEGEND

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each country, group and term."""
        records = [(r.country, *r.group, r.term, *r.measures.values()) for r in self.rows]
        schema = dict.fromkeys(("country", *self.by, "term"), pl.String) | MEASURES
        frame = _worded(
            pl.DataFrame(records, schema, orient="row").fill_nan(None), self.respondents
        )
        # Last of all, so that scripts which count columns keep working.
        return frame.drop("p_value").hstack([*self.extra_columns, frame["p_value"]])

    def minus(self, other: "Estimates") -> Self:
        """The difference in each row that both have, with the covariance counted."""
        if [name.upper() for name in self.by] != [name.upper() for name in other.by]:
            ours, theirs = (listing(each.by) or "nothing" for each in (self, other))
            raise InputError(
                f"One result is by {ours} and the other by {theirs}, so their groups hold "
                f"different {self.respondents.plural}. Give both the same `by`."
            )
        for ours, theirs in zip(self.by, other.by, strict=True):
            if self.grouped_on.get(ours) != other.grouped_on.get(theirs):
                raise InputError(
                    f"{ours} is defined on other variables in each result, so its groups hold "
                    f"different {self.respondents.plural}. Give both the same `define`."
                )
        if self._samples().isdisjoint(other._samples()):
            raise InputError(
                "The two results rest on different samples or weights, so their covariance is "
                "unknown. Compute both from one `load`; for two cycles, use `trend`."
            )
        check_references([self, other])
        has_one_term = all(len({row.term for row in each.rows}) == 1 for each in (self, other))

        def key(row: Row) -> Key:
            return row.key._replace(term="") if has_one_term else row.key

        others = {key(row): row for row in other.rows}
        rows = [
            row.minus(match, row.term if row.term == match.term else f"{row.term} - {match.term}")
            for row in self.rows
            if (match := others.get(key(row)))
        ]
        if not rows:
            raise InputError("The two results share no country, group and term to subtract.")
        titles = (f"{e.title} where {e.where}" if e.where else e.title for e in (self, other))
        notes = tuple(dict.fromkeys(self.notes + other.notes))
        if unmatched := len(self.rows) + len(other.rows) - 2 * len(rows):
            notes += (f"Left out, as only one of the two results has them: {unmatched:,} rows.",)
        title, legend = ", minus ".join(titles), Legend.joined([self.legend, other.legend])
        return replace(self.with_rows(rows), title=title, where=None, notes=notes, legend=legend)

    def with_rows(self, rows: Iterable[Row]) -> Self:
        """With rows of another kind, such as differences, and without what described the old."""
        return replace(self, rows=tuple(rows), extra_columns=(), scale=None, scales={})

    def _samples(self) -> set[object]:
        return {sample for row in self.rows if row.estimate for sample in row.estimate.samples}


def counted(who: Respondents) -> list[str]:
    """The columns that count a row's respondents, and their schools if they have any."""
    return (
        [who.plural]
        if who in (Respondents.ADULTS, Respondents.SCHOOLS)
        else [who.plural, "schools"]
    )


def too_few(who: Respondents) -> str:
    """What makes a cell small, in words that fit the respondents."""
    few = f"fewer than {FEWEST_STUDENTS} {who.plural}"
    return f"{few} or {FEWEST_SCHOOLS} schools" if len(counted(who)) > 1 else few


def _worded(table: pl.DataFrame, who: Respondents) -> pl.DataFrame:
    """Rows are made in the words of students. A table speaks of whoever its respondents are."""
    if who is Respondents.STUDENTS:
        return table
    flag = pl.col("flag").str.replace_all(SMALL_CELL, too_few(who), literal=True)
    table = table.with_columns(flag.str.replace_all(r"\b(no|more) students", f"$1 {who.plural}"))
    if len(counted(who)) == 1:
        table = table.drop("schools")
    return table.rename({"students": who.plural})


def stacked(parts: Mapping[str, Estimates]) -> Estimates:
    """The estimates of several variables in one table, whose column `variable` tells them apart."""
    first, *others = every = list(parts.values())
    if not others:
        return first
    labels = zip(*(part.groups for part in every), strict=True)
    extras = zip(*(part.extra_columns for part in every), strict=True)
    statistic = first.title.rpartition(": ")[2]
    return replace(
        first,
        title=f"{listing(part.title.rpartition(': ')[0] for part in every)}: {statistic}",
        by=(*first.by, "variable"),
        rows=tuple(replace(r, group=(*r.group, name)) for name, p in parts.items() for r in p.rows),
        notes=tuple(dict.fromkeys(note for part in every for note in part.notes)),
        groups=(*(tuple(dict.fromkeys(sum(own, ()))) for own in labels), tuple(parts)),
        extra_columns=tuple(pl.concat(columns) for columns in extras),
        legend=Legend.joined([part.legend for part in every]),
        scale=None,
        scales={name: part.scale for name, part in parts.items() if part.scale},
    )


def check_references(parts: Sequence[Estimates]) -> None:
    """Coefficients compare only if each is measured from the same category."""
    for name, label in parts[0].references.items():
        if others := {part.references.get(name, label) for part in parts} - {label}:
            raise InputError(
                f"The reference category of {name} is {listing([label, *sorted(others)])} in turn, "
                f"so its terms do not compare. Choose one, as in C({name}, ref='{others.pop()}')."
            )
