"""Prepares and fits every country, and notes those that must be left out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import polars as pl

from pisalens.analyses.predictors.countries import Country, Fit, Plan, gather, prepare
from pisalens.analyses.predictors.likeness.study import background_indicators
from pisalens.analyses.predictors.problem import Scored
from pisalens.analyses.predictors.results import country_rows
from pisalens.analyses.study import RowsByTable, complete_cases
from pisalens.cores import map_on_threads
from pisalens.data.dataset import Dataset
from pisalens.data.keys import COUNTRY
from pisalens.data.scope import DataScope
from pisalens.engine.request import Running
from pisalens.engine.sample import Sample, samples_where
from pisalens.engine.tasks import Failure, Task, finish_tasks
from pisalens.errors import UnsupportedError
from pisalens.language.variable import Variable, stored_behind

COUNTRIES_AT_ONCE = 16


class Prepared(NamedTuple):
    countries: list[Country]
    tasks: dict[Fit, Task[Scored]]
    indicators: list[tuple[str, str, float]]
    notes: list[str]


def prepare_all(data: Dataset, plan: Plan, where: Variable | None, jobs: int | None) -> Prepared:
    def prepare_one(given: tuple[Sample, int]) -> Prepared:
        sample, everyone = given
        try:
            country, tasks = prepare(sample, plan, everyone)
        except UnsupportedError as error:
            note = f"{sample.country} is left out of the predictors: {error}."
            return Prepared([], {}, [], [note])
        return Prepared([country], tasks, background_indicators(data, sample), [])

    found, samples = Prepared([], {}, [], []), samples_of(data, plan, where)
    # A few at a time, since each sample holds all its replicate weights.
    while some := [*islice(samples, COUNTRIES_AT_ONCE)]:
        for own in map_on_threads(prepare_one, some, jobs):
            found.countries.extend(own.countries)
            found.tasks.update(own.tasks)
            found.indicators.extend(own.indicators)
            found.notes.extend(own.notes)
    return found


class Fitted(NamedTuple):
    countries: list[Country]
    rows: list[RowsByTable]
    notes: list[str]


def fit_all(
    prepared: Sequence[Country], tasks: Mapping[Fit, Task[Scored]], plan: Plan, running: Running
) -> Fitted:
    """Each country is tabulated as soon as its tasks are done, whose results are then let go."""
    by_code, left = {own.code: own for own in prepared}, Counter(fit.country for fit in tasks)
    results: dict[Fit, Scored | Failure] = {}
    rows: dict[str, RowsByTable] = {}
    notes: dict[str, str] = {}
    label = f"Fitting models for {plan.score.title.lower()}"
    with closing(finish_tasks(tasks, label, running.jobs, running.scheduler)) as finished:
        for fit, result in finished:
            results[fit] = result
            left[code := fit.country] -= 1
            if left[code]:
                continue
            try:
                by_code[code] = gather(by_code[code], plan.models, results)
            except UnsupportedError as error:
                notes[code] = f"{code} is left out of the predictors: {error}."
            else:
                rows[code] = country_rows(by_code[code], plan)
    return Fitted(
        [country for code, country in by_code.items() if code in rows],
        [rows[code] for code in by_code if code in rows],
        [notes[code] for code in by_code if code in notes],
    )


def samples_of(data: Dataset, plan: Plan, where: Variable | None) -> Iterator[tuple[Sample, int]]:
    """Give each country's students to analyse, and how many it has in all."""
    extras = [
        data.variable(name) for name in ("sex", data.layout.background or "") if data.has(name)
    ]
    needed = [plan.score, *plan.variables, *extras]
    frame = data.read([v.name for v in stored_behind(needed)] + data.design_columns)
    everyone = data.headcounts
    if plan.settings.missing == "drop":
        gaps = _system_missing(data, plan.variables).with_columns(frame[COUNTRY])
        # A question that a country did not ask costs it the variable, not all of its students.
        asked = pl.exclude(COUNTRY).mean().over(COUNTRY) < 0.95
        complete = gaps.select(~pl.any_horizontal(pl.exclude(COUNTRY) & asked)).to_series()
        data = data.with_rows(complete)
    for sample in samples_where(data, needed, where):
        yield complete_cases(sample, [plan.score]), everyone[sample.country]


def _system_missing(data: Dataset, variables: Sequence[Variable]) -> pl.DataFrame:
    """A computed variable counts where it has no value and one of its inputs holds nothing."""
    stored = data.system_missing(variable.name for variable in stored_behind(variables))
    computed = DataScope(data).frame(variables)
    gaps = {}
    for variable in variables:
        inputs = [column for each in stored_behind([variable]) for column in each.columns]
        is_empty = computed[variable.columns[0]].is_null().to_numpy()
        gaps[variable.name] = is_empty & stored[inputs].to_numpy().any(axis=1)
    return pl.DataFrame(gaps)
