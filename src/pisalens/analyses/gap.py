"""Differences between groups, percentiles or countries, with their covariance counted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import polars as pl

from pisalens.analyses.percentiles import Percentiles, parse_percents
from pisalens.analyses.wrapping import Subject, Wrapping
from pisalens.data.countries import find_country, select_countries
from pisalens.data.dataset import Dataset
from pisalens.engine.averages import Average, is_just_oecd
from pisalens.engine.estimates import AVERAGE, OECD_AVERAGE, Estimates, Row
from pisalens.engine.query import Query
from pisalens.errors import InputError, choose, listing, split_names
from pisalens.language.variable import Variable, code_text
from pisalens.options import argument, option

AVERAGES: dict[str, Average] = {"average": "selected", "oecd": "oecd", "oecd average": "oecd"}
Sides = str | Sequence[str | int] | None


@dataclass(frozen=True, kw_only=True)
class Gap(Wrapping):
    """A difference in any statistic, between groups, percentiles or countries.

    With `by`, it is between the groups of the first variable, within those of any others: the first
    minus the second of two, true minus false, the top quarter minus the bottom, or else each minus
    the first.
    """

    views: ClassVar[str] = "pisalens.analyses.gap_views:VIEWS"

    variable: Subject | None = argument(
        "What the statistic takes: a variable, two for a correlation, or a formula. By default, "
        "the survey's main score.",
        default=None,
    )
    between: Sides = option(
        None,
        "The two sides: groups, percentiles (p90,p10), countries (JPN,KOR), or a country and an "
        "average (JPN,oecd). Just average or oecd compares every country with that.",
    )

    @property
    def sides(self) -> list[str]:
        return named_sides(self.between)

    @property
    def has_average_side(self) -> bool:
        return any(side.lower() in AVERAGES for side in self.sides)

    def with_main_score(self, data: Dataset) -> Self:
        return replace(self, variable=data.main_score) if self.variable is None else self

    def expressions(self) -> list[object]:
        return self.wrapped(self.variable).expressions()

    def for_each_variable(self) -> Mapping[str, Self]:
        names = self.wrapped(self.variable).for_each_variable()
        return {name: replace(self, variable=name or self.variable) for name in names}

    def columns_for(self, rows: Sequence[Row]) -> list[pl.Series]:
        return self.wrapped(self.variable).columns_for(rows)

    def estimate(self, query: Query) -> Estimates:
        found = self._differences(query)
        return replace(found, extra_columns=tuple(self.columns_for(found.rows)))

    def _differences(self, query: Query) -> Estimates:
        sides, plain = self.sides, replace(query, average="none")
        wrapped = self.wrapped(self.variable)
        groupings = plain.groupings[wrapped.own_groupings :]
        sides = as_labels(sides, groupings[0]) if groupings else sides
        if len(sides) not in (0, 2) and not (len(sides) == 1 and self.has_average_side):
            raise InputError(
                f"`between` takes two sides, or `average` or `oecd`; got {listing(sides)}."
            )
        if sides and all(re.fullmatch(r"p[\d.]+", side, re.IGNORECASE) for side in sides):
            return query.with_average(self._between_percentiles(plain))
        base = wrapped.estimate(plain)
        if self.has_average_side:
            average = next(AVERAGES[side.lower()] for side in sides if side.lower() in AVERAGES)
            if is_just_oecd(query.data.options.countries):
                average = "oecd"
            base = replace(query, average=average).with_average(base.with_rows(base.rows))
        if self.has_average_side or _are_countries(sides, base):
            return _as_gap(base, _between_countries(base, sides))
        if not groupings:
            groups = "a second variable in" if wrapped.own_groupings else "groups with"
            raise InputError(
                f"Say what to compare: {groups} `by`, or with `between` two percentiles "
                "(p90,p10), two countries (JPN,KOR) or every country and the `average`."
            )
        pairs = pairs_of_groups(base.by[0], base.groups[0], sides, groupings[0])
        gaps = _as_gap(base, _between_groups(base, pairs))
        gaps = replace(gaps, legend=replace(base.legend, compared=tuple(pairs)))
        return query.with_average(replace(gaps, by=base.by[1:], groups=base.groups[1:]))

    def _between_percentiles(self, query: Query) -> Estimates:
        if str(self.statistic).lower() not in ("mean", "percentiles"):
            raise InputError(
                f"A gap between percentiles has no {self.statistic}. Leave out `statistic`."
            )
        if len(percents := parse_percents(self.sides)) < 2:
            raise InputError("`between` takes two different percentiles, as in p90,p10.")
        base = Percentiles(variable=self.variable, at=percents).estimate(query)
        return _as_gap(base, _between_terms(base.rows, *(f"p{each:g}" for each in percents)))


def named_sides(between: Sides) -> list[str]:
    return list(split_names(between) if isinstance(between, str) else map(str, between or ()))


def as_labels(sides: list[str], variable: Variable) -> list[str]:
    """The sides by their labels, if they were given as a variable's codes."""
    labels = {code_text(code): label for code, label in variable.categories.items()}
    return [labels[side] for side in sides] if {*sides} <= labels.keys() else sides


def difference_term(difference: str, term: str) -> str:
    """A term that names a difference and, unless it is one of means, what differs."""
    return difference if term == "mean" else f"{difference}: {term}"


def _are_countries(sides: list[str], base: Estimates) -> bool:
    if not sides or not base.by:
        return bool(sides)
    first = sides[0].lower()
    if first in map(str.lower, base.groups[0]):
        return False
    held = {text.lower() for pair in base.country_names.items() for text in pair}
    return first in held or find_country(first) is not None


def _as_gap(base: Estimates, rows: list[Row]) -> Estimates:
    return replace(base.with_rows(rows), title=f"{base.title}, difference")


def _between_terms(rows: Sequence[Row], first: str, second: str) -> list[Row]:
    others = {(row.country, row.group): row for row in rows if row.term == second}
    return [
        r.minus(others[r.country, r.group], f"{first} - {second}") for r in rows if r.term == first
    ]


def _between_countries(base: Estimates, sides: list[str]) -> list[Row]:
    average = next((r.country for r in base.rows if r.country in (AVERAGE, OECD_AVERAGE)), None)
    if not average and any(side.lower() in AVERAGES for side in sides):
        raise InputError("An average to compare with needs at least two countries.")
    *first, second = (
        str(average)
        if side.lower() in AVERAGES
        else select_countries([side], base.country_names)[0]
        for side in sides
    )
    others = {(row.group, row.term): row for row in base.rows if row.country == second}
    return [
        row.minus(
            others[row.group, row.term], difference_term(f"{row.country} - {second}", row.term)
        )
        for row in base.rows
        if row.country in (first or base.country_names) and (row.group, row.term) in others
    ]


def pairs_of_groups(
    name: str, groups: Sequence[str], sides: list[str], variable: Variable
) -> list[tuple[str, str]]:
    """The groups to subtract, each as the one and the other."""
    first, *others = groups
    if sides:
        one, other = (choose(f"{name} group", side, groups) for side in sides)
        return [(one, other)]
    if not others:
        raise InputError(f"{name} has only the group {first}, so there is no gap.")
    if variable.is_cut or variable.is_condition:
        return [(others[-1], first)]
    return [(first, others[0])] if len(others) == 1 else [(group, first) for group in others]


def _between_groups(base: Estimates, pairs: list[tuple[str, str]]) -> list[Row]:
    found = {(row.country, row.group, row.term): row for row in base.rows}
    rows = []
    for country, rest, term in dict.fromkeys((r.country, r.group[1:], r.term) for r in base.rows):
        for pair in pairs:
            one, other = (
                found.get((country, (group, *rest), term))
                or Row(country, (), term, None, 0, 0, (f"no students in {group}",))
                for group in pair
            )
            rows.append(
                replace(one.minus(other, difference_term(" - ".join(pair), term)), group=rest)
            )
    return rows
