"""Runs a statistic in every country and group, under every plausible value and weight."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isfinite

import numpy as np

from pisalens.cores import map_on_threads_if_slow
from pisalens.data.cases import CountryCases
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.data.withheld import score_name, withheld_results
from pisalens.design.estimate import Estimate, from_variances
from pisalens.design.facts import Respondents
from pisalens.design.pooling import Floats, Replication, full_weight_alone
from pisalens.engine.averages import Average, with_average
from pisalens.engine.estimates import MEASURES, SMALL_CELL, Estimates, Row
from pisalens.engine.groups import Codes, cells, grouping
from pisalens.engine.legend import Legend, marked_notes
from pisalens.engine.sample import Sample, Where, checked_cases, condition, is_small, sample_of
from pisalens.errors import UnsupportedError, listing
from pisalens.garbage import reuse_freed_arrays
from pisalens.language.variable import Code, Variable, pv_count, stored_behind, with_inputs

ONE_PV = "one plausible value, so no imputation variance"
MOST_BLANK_GROUPS = 12
"""A country with no students at all shows as empty in this many groups."""
RESERVED = ("country", "term", "variable", *MEASURES, *(who.plural for who in Respondents))


@dataclass(frozen=True)
class Measured:
    """A term's draws, with what else a kernel knows of them."""

    draws: Floats
    flags: tuple[str, ...] = ()
    variances: Floats | None = None
    """Each plausible value's sampling variance, where a formula replaces the replicates."""
    degrees_of_freedom: float = inf
    why_no_error: str | None = None
    """The flag, if the term rests on a part of the group whose error the replicates do not show."""


Terms = Mapping[str, Floats | Measured | str]
"""Each term's draws, shaped (PVs or 1, weights), or else the reason why it has none."""
Kernel = Callable[[Sample], Terms]


@dataclass(frozen=True)
class _Outcome:
    """What a kernel found in one group, under one plausible value or under all."""

    terms: Terms
    students: int
    schools: int | None
    why_no_error: str | None


@dataclass(frozen=True)
class Query:
    """Who a statistic is computed for."""

    data: Dataset
    by: Sequence[str] = ()
    where: Where = field(default=None, compare=False)
    average: Average = "auto"
    expected: Sequence[object] = ()
    """The statistic's own expressions, so that the file is read in one pass."""
    jobs: int | None = None
    members: Container[str] | None = None
    """If given, only these countries count in an average."""

    @cached_property
    def scope(self) -> DataScope:
        return DataScope(self.data, [*self.expected, *self.by, self.where])

    def variable(self, text: str) -> Variable:
        """The variable that a name or an expression stands for."""
        return self.scope.variable(text)

    @cached_property
    def groupings(self) -> list[Variable]:
        return [grouping(self.data, self.variable(text)) for text in self.by]

    @cached_property
    def condition(self) -> Variable | None:
        return condition(self.scope, self.where)

    @property
    def selectors(self) -> list[Variable]:
        """The variables of `where` and `by`."""
        return [self.condition, *self.groupings] if self.condition else self.groupings

    def run(self, kernel: Kernel, variables: Sequence[Variable], title: str) -> Estimates:
        """Apply a kernel to the students who have a value for each of the variables."""
        data, needed = self.data, [*variables, *self.selectors]
        builders = checked_cases(data, needed)
        reuse_freed_arrays()
        found = map_on_threads_if_slow(
            lambda build: self._country(build(), kernel, variables), builders.values(), self.jobs
        )
        if not (keys := {codes for groups in found for codes in groups}):
            raise self.no_students(variables)
        labels = self._labels(keys)
        places = [{code: place for place, code in enumerate(own)} for own in labels]
        order = sorted(keys, key=lambda codes: [*map(dict.__getitem__, places, codes)])
        ranks = {codes: rank for rank, codes in enumerate(order)}
        terms = dict.fromkeys(r.term for groups in found for rows in groups.values() for r in rows)
        stored = stored_behind(needed)
        withheld = withheld_results(data, stored)
        flags = (ONE_PV,) if any(map(self._is_one_pv, stored)) else ()
        rows = []
        for country, groups in zip(builders, found, strict=True):
            own_flags = (withheld[country].flag, *flags) if country in withheld else flags
            if not groups:
                blank = [Row(country, (), term, None, 0, 0, ("no students",)) for term in terms]
                groups = dict.fromkeys(order[:MOST_BLANK_GROUPS], blank)
            for codes in sorted(groups, key=ranks.__getitem__):
                group = tuple(map(dict.__getitem__, labels, codes))
                rows += [
                    row.placed(group, own_flags) if group or own_flags else row
                    for row in groups[codes]
                ]
        estimates = Estimates(
            title=title,
            by=tuple(f"{text}_group" if text in RESERVED else text for text in self.by),
            rows=tuple(rows),
            source=data.title,
            respondents=data.respondents,
            is_of_scores=any(score_name(data, each) for each in stored_behind(variables[:1])),
            country_names=data.country_names,
            notes=marked_notes(data, needed),
            legend=Legend.of(data, self.scope, [*self.expected, *self.by, self.where], needed),
            groups=tuple(tuple(own.values()) for own in labels),
            where=None if self.where is None else str(self.where),
            withheld=withheld,
            grouped_on={
                text: frozenset(each.name for each in stored_behind([variable]))
                for text, variable in zip(self.by, self.groupings, strict=True)
            },
            assumed=frozenset(
                v.derivation.note for v in with_inputs(needed) if v.derivation and v.derivation.note
            ),
        )
        return self.with_average(estimates)

    def with_average(self, estimates: Estimates) -> Estimates:
        """The estimates with the average of their countries, if one is called for."""
        return with_average(estimates, self.data, self.average, self.members)

    def cells(self, variables: Sequence[Variable]) -> Iterator[Sample]:
        """Every group that `run` would give a kernel, but with the full weight alone."""
        data, needed = self.data, [*variables, *self.selectors]
        data.read([*(variable.name for variable in stored_behind(needed)), *data.design_columns])
        for build in checked_cases(data, needed, replicates=False).values():
            for view in self._views(build(), variables):
                yield from (cell for _, cell in self._cells(view, variables))

    def no_students(self, variables: Sequence[Variable]) -> UnsupportedError:
        names = listing(dict.fromkeys(variable.name for variable in (*variables, *self.groupings)))
        meets = "" if self.where is None else f" and meets {self.where}"
        return UnsupportedError(
            f"No {self.data.respondents.singular} has a value for {names}{meets}."
        )

    def _is_one_pv(self, variable: Variable) -> bool:
        sets = self.data.layout.pvs.values()
        return len(variable.pvs) == 1 or any(variable.name in columns for columns in sets)

    def _labels(self, keys: set[Codes]) -> list[dict[Code, str]]:
        """For each `by` column, its codes in order with their labels."""
        labels = []
        for position, variable in enumerate(self.groupings):
            codes = variable.in_order({key[position] for key in keys})
            labels.append(dict(zip(codes, variable.labels_of(codes), strict=True)))
        return labels

    def _views(self, own: CountryCases, variables: Sequence[Variable]) -> Iterator[Sample]:
        """The country once, or once for each plausible value if that decides who is in a group."""
        needed = [*variables, *self.selectors]
        count = pv_count(needed)
        if any(variable.is_cut and variable.pvs for variable in with_inputs(needed)):
            yield from (sample_of(own, needed, pv=pv, split=True) for pv in range(count))
            return
        sample = sample_of(own, needed, split=True)
        uneven = [v for v in variables if v.derivation and sample.count_partly_known(v)]
        yield from sample.each_pv([*self.selectors, *uneven])

    def _cells(self, view: Sample, variables: Sequence[Variable]) -> Iterator[tuple[Codes, Sample]]:
        kept = view.has_values(variables) & view.meets(self.condition)
        for codes, cell in cells(view, kept, self.groupings):
            cell.check_defined(variables)
            yield codes, cell

    def _country(
        self, own: CountryCases, kernel: Kernel, variables: Sequence[Variable]
    ) -> dict[Codes, list[Row]]:
        found: dict[Codes, list[_Outcome]] = {}
        views = 0
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for view in self._views(own, variables):
                views += 1
                for codes, cell in self._cells(view, variables):
                    students, schools = cell.counts()
                    why_no_error = cell.why_no_error() if 1 in (students, schools) else None
                    outcome = _Outcome(kernel(cell), students, schools, why_no_error)
                    found.setdefault(codes, []).append(outcome)
            return {codes: _rows(own, outcomes, views) for codes, outcomes in found.items()}


def _rows(own: CountryCases, outcomes: list[_Outcome], views: int) -> list[Row]:
    students = round(sum(outcome.students for outcome in outcomes) / views)
    schools = None
    if outcomes[0].schools is not None:
        schools = round(sum(outcome.schools or 0 for outcome in outcomes) / views)
    shared = own.replication.flags + ((SMALL_CELL,) if is_small(students, schools) else ())
    terms = {
        term: _joined([outcome.terms.get(term, "undefined") for outcome in outcomes])
        if len(outcomes) == views
        else "no students under some plausible values"
        for term in outcomes[0].terms
    }
    measured = {term: each for term, each in terms.items() if isinstance(each, Measured)}
    if reason := _common_reason(outcomes):
        measured = {term: replace(each, why_no_error=reason) for term, each in measured.items()}
    estimates, rows = _pooled(measured, own.replication), []
    for term, each in terms.items():
        estimate, flags = estimates.get(term), (each,) if isinstance(each, str) else each.flags
        if estimate and not isfinite(estimate.pooled[0]):
            flags = ("undefined", *flags)
        elif estimate and not isfinite(estimate.pooled[1]):
            flags = (measured[term].why_no_error or "undefined in some replicates", *flags)
        flags = tuple(dict.fromkeys(flags + shared)) if flags else shared
        rows.append(Row(own.country, (), term, estimate, students, schools, flags))
    return rows


def _common_reason(parts: Sequence[_Outcome | Measured]) -> str | None:
    """Why there is no standard error, if no plausible value gives one."""
    return parts[0].why_no_error if all(part.why_no_error for part in parts) else None


def _joined(parts: Sequence[Floats | Measured | str]) -> Measured | str:
    """One term, from its part under each plausible value."""
    measured = []
    for part in parts:
        if isinstance(part, str):
            return part
        measured.append(part if isinstance(part, Measured) else Measured(part))
    if len(measured) == 1:
        return measured[0]
    variances = [part.variances for part in measured if part.variances is not None]
    return Measured(
        np.concatenate([part.draws for part in measured]),
        tuple(flag for part in measured for flag in part.flags),
        np.concatenate(variances) if variances else None,
        measured[0].degrees_of_freedom,
        _common_reason(measured),
    )


def _pooled(terms: Mapping[str, Measured], replication: Replication) -> dict[str, Estimate]:
    estimates: dict[str, Estimate] = {}
    by_shape: dict[tuple[int, ...], list[str]] = {}
    for term, own in terms.items():
        if own.variances is None:
            by_shape.setdefault(own.draws.shape, []).append(term)
        else:
            estimates[term] = from_variances(
                own.draws[:, 0], own.variances, replication.sample, own.degrees_of_freedom
            )
    for alike in by_shape.values():
        each = (terms[term] for term in alike)
        draws = np.array(
            [full_weight_alone(own.draws) if own.why_no_error else own.draws for own in each], float
        )
        estimates.update(zip(alike, Estimate.of_each(draws, replication), strict=True))
    return estimates
