"""`predictors`: study 1 from the data to its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import islice
from typing import NamedTuple

import polars as pl

from pisalens.analyses.predictors.countries import Country, Fit, Plan, gather, prepare
from pisalens.analyses.predictors.fitted import FittedModel, Predictor
from pisalens.analyses.predictors.likeness.study import Likeness, background_indicators
from pisalens.analyses.predictors.models import Candidate
from pisalens.analyses.predictors.models.choosing import choose_models
from pisalens.analyses.predictors.problem import Scored
from pisalens.analyses.predictors.profiles import build_profiles
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.predictors.results import model_tables
from pisalens.analyses.predictors.selection import (
    choose_themes,
    choose_threshold,
    choose_variables,
)
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.study import complete_cases, design_notes, main_score, table
from pisalens.analyses.trees.indicators import indicator_values
from pisalens.cores import map_on_threads
from pisalens.data.dataset import Dataset
from pisalens.data.keys import COUNTRY
from pisalens.data.scope import DataScope
from pisalens.data.withheld import withheld_notes
from pisalens.engine.request import Running
from pisalens.engine.sample import Sample, condition, samples_where
from pisalens.engine.tasks import Task, meanwhile, run_tasks
from pisalens.errors import UnsupportedError, check_range, listing
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable, stored_behind
from pisalens.present.results import Study

SCORE_VIEWS = "pisalens.analyses.predictors.score.views:VIEWS"
COUNTRIES_AT_ONCE = 16


@dataclass(frozen=True, repr=False, kw_only=True)
class PredictorsStudy(Study):
    """A table is None where the data or the protocol give no such result; `notes` says why."""

    settings: PredictorSettings
    threshold: str
    """In words. It is empty if the score itself is the outcome."""
    models: Mapping[str, Mapping[str, FittedModel]] = field(default_factory=dict, compare=False)
    """By country and then by name, the models, which `predict` on new rows."""
    performance: pl.DataFrame
    importance: pl.DataFrame
    sample: pl.DataFrame
    best_models: pl.DataFrame
    chosen_settings: pl.DataFrame
    top_against_all: pl.DataFrame
    missingness: pl.DataFrame
    what_if: pl.DataFrame | None = None
    confusion: pl.DataFrame | None = None
    attributions: pl.DataFrame | None = None
    dependence: pl.DataFrame | None = None
    interactions: pl.DataFrame | None = None
    model_differences: pl.DataFrame | None = None
    refit_importance: pl.DataFrame | None = None
    theme_differences: pl.DataFrame | None = None
    top_variables: pl.DataFrame | None = None
    common_variables: pl.DataFrame | None = None
    themes: pl.DataFrame | None = None
    column_importance: pl.DataFrame | None = None
    profiles: pl.DataFrame | None = None
    divergence: pl.DataFrame | None = None
    distances: pl.DataFrame | None = None
    country_map: pl.DataFrame | None = None
    neighbours: pl.DataFrame | None = None
    differences: pl.DataFrame | None = None
    transfer: pl.DataFrame | None = None
    profile_tree: pl.DataFrame | None = None
    groups: pl.DataFrame | None = None
    indicators: pl.DataFrame | None = None
    indicator_tree: pl.DataFrame | None = None
    tanglegram: pl.DataFrame | None = None
    tree_comparison: pl.DataFrame | None = None

    @property
    def is_score(self) -> bool:
        return not self.threshold

    @property
    def labels(self) -> Mapping[str, str]:
        return dict(self.missingness.select("variable", "label").iter_rows())

    @property
    def curves(self) -> pl.DataFrame | None:
        """The table that gives the outcome at each answer."""
        return self.dependence if self.is_score else self.what_if

    @property
    def metric(self) -> str:
        """The metric that chooses the best model, and whose loss is a variable's importance."""
        return "r2" if self.is_score else "accuracy"


def predictors(request: Predictors, data: Dataset, running: Running) -> PredictorsStudy:
    settings, groups = request.preset, request.groups
    scope = DataScope(data, [*split_expressions(request.variables), request.where])
    score = main_score(scope, data, request.domain)
    chosen, notes = choose_variables(
        scope, data, request.variables, request.exclude, settings.derived
    )
    is_score = request.outcome == "score"
    cut, threshold_words = (
        (None, "") if is_score else choose_threshold(data, score, request.threshold)
    )
    plan = Plan(
        score,
        cut,
        chosen,
        choose_themes(data, chosen, request.themes),
        choose_models(request.models, request.grid, is_score),
        settings,
        request.seed,
        request.where is not None,
    )
    where = condition(scope, request.where)
    known_indicators = None
    if request.indicators is not None:
        known_indicators, _, more = indicator_values(
            request.indicators, request.year or data.cycle.year
        )
        notes += more
    if (
        settings.splits == "schools"
        and not data.layout.school
        and "school" not in data.layout.waived
    ):
        raise UnsupportedError(
            "Holding out whole schools takes their IDs. Name the column with `school`, or set it "
            "to none to split by student, which overstates accuracy."
        )

    prepared, tasks, own_indicators, more = _prepare_all(data, plan, where, running.jobs)
    notes += more
    if groups is not None and len(prepared) > 2:
        check_range("groups", groups, 1, len(prepared))
    if known_indicators is None:
        known_indicators = pl.DataFrame(
            own_indicators, ["country", "indicator", "value"], orient="row"
        )
    likeness = Likeness(
        request,
        [country.code for country in prepared],
        lambda: (sample for sample, _ in _samples(data, plan, where)),
        score,
        chosen,
        known_indicators,
    )
    # The intervals take SciPy.
    with likeness.beside_tasks(), meanwhile(partial(import_module, "scipy.special")):
        results = run_tasks(
            tasks, f"Fitting models for {score.title.lower()}", running.jobs, running.scheduler
        )
    tasks.clear()  # Here and in `gather`, what is done with makes room for the tables.
    countries = []
    for country in prepared:
        try:
            countries.append(gather(country, plan.models, results))
        except UnsupportedError as error:
            notes.append(f"{country.code} is left out of the predictors: {error}.")
    if not countries:
        raise UnsupportedError(" ".join(["No country can be analysed.", *notes[-3:]]))

    tables = model_tables(countries, plan, data.pool)
    tables["sample"] = table([country.description for country in countries])
    notes += _country_notes(countries, plan)
    notes += withheld_notes(data, stored_behind([score]), (country.code for country in countries))
    if len(countries) < len(prepared):
        likeness = replace(likeness, countries=[country.code for country in countries])
    trees, more = likeness.tables(
        build_profiles(countries, tables["best_models"], chosen, settings)
    )

    models = ",".join(plan.models) if request.models is None else request.models
    run = request.record(data, {"domain": score.name, "models": models, **settings.values()})
    return PredictorsStudy(
        run=replace(run, views=SCORE_VIEWS) if is_score else run,
        notes=(*data.notes_on([score, *chosen]), *notes, *more),
        settings=settings,
        domain=score.name,
        domain_label=score.title,
        threshold=threshold_words,
        models={country.code: _fitted_models(country, plan) for country in countries},
        **{
            name: frame.select(pl.lit(score.name).alias("domain"), pl.all())
            for name, frame in (tables | trees).items()
            if not frame.is_empty()
        },
    )


class _Prepared(NamedTuple):
    countries: list[Country]
    tasks: dict[Fit, Task[Scored]]
    indicators: list[tuple[str, str, float]]
    notes: list[str]


def _prepare_all(data: Dataset, plan: Plan, where: Variable | None, jobs: int | None) -> _Prepared:
    def prepare_one(given: tuple[Sample, int]) -> _Prepared:
        sample, everyone = given
        try:
            country, tasks = prepare(sample, plan, everyone)
        except UnsupportedError as error:
            note = f"{sample.country} is left out of the predictors: {error}."
            return _Prepared([], {}, [], [note])
        return _Prepared([country], tasks, background_indicators(data, sample), [])

    found, samples = _Prepared([], {}, [], []), _samples(data, plan, where)
    # A few at a time, since each sample holds all its replicate weights.
    while some := [*islice(samples, COUNTRIES_AT_ONCE)]:
        for own in map_on_threads(prepare_one, some, jobs):
            found.countries.extend(own.countries)
            found.tasks.update(own.tasks)
            found.indicators.extend(own.indicators)
            found.notes.extend(own.notes)
    return found


def _fitted_models(country: Country, plan: Plan) -> dict[str, FittedModel]:
    lean, models = replace(country, sums={}, splits=[], cells=[], explained={}), {}
    for name, candidate in plan.models.items():
        train = partial(_train, lean, name, candidate, plan.settings, plan.seed)
        models[name] = FittedModel(country.code, name, country.features, train)
    return models


def _train(
    country: Country, name: str, candidate: Candidate, settings: PredictorSettings, seed: int
) -> Sequence[Predictor]:
    # The solvers load only where a fit is made.
    from pisalens.analyses.predictors.final_fit import train_on_all

    return train_on_all(country, name, candidate, settings, seed)


def _samples(data: Dataset, plan: Plan, where: Variable | None) -> Iterator[tuple[Sample, int]]:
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


def _country_notes(countries: list[Country], plan: Plan) -> list[str]:
    affected: dict[str, list[str]] = {}
    for country in countries:
        if absent := [v.name for v in plan.variables if v.name not in country.names]:
            was = "were" if len(absent) > 1 else "was"
            what = f"{listing(absent, 50)} {was} not asked or had only one answer, so {was} dropped"
            affected.setdefault(what, []).append(country.code)
        for group in country.problem.duplicates:
            together = listing(country.names[member] for member in group)
            affected.setdefault(
                f"{together} nearly determine one another, so they are moved together and "
                "reported as one",
                [],
            ).append(country.code)
    notes = [f"In {listing(codes, 100)}, {what}." for what, codes in affected.items()]
    notes += design_notes({country.code: country.replication for country in countries}, plan.score)
    return notes
