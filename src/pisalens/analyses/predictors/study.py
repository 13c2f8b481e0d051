"""`predictors`: study 1 from the data to its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

import polars as pl

from pisalens.analyses.predictors.all_countries import fit_all, prepare_all, samples_of
from pisalens.analyses.predictors.countries import Country, Plan
from pisalens.analyses.predictors.fitted import FittedModel, Predictor
from pisalens.analyses.predictors.likeness.study import Likeness
from pisalens.analyses.predictors.models import Candidate
from pisalens.analyses.predictors.models.choosing import choose_models
from pisalens.analyses.predictors.profiles import build_profiles
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.predictors.results import model_tables
from pisalens.analyses.predictors.selection import (
    choose_themes,
    choose_threshold,
    choose_variables,
)
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.study import design_notes, main_score, table
from pisalens.analyses.trees.indicators import indicator_values
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.data.withheld import withheld_notes
from pisalens.engine.request import Running
from pisalens.engine.sample import condition
from pisalens.engine.tasks import meanwhile
from pisalens.errors import UnsupportedError, check_range, listing
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import stored_behind
from pisalens.present.results import Study

SCORE_VIEWS = "pisalens.analyses.predictors.score.views:VIEWS"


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

    prepared, tasks, own_indicators, more = prepare_all(data, plan, where, running.jobs)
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
        lambda: (sample for sample, _ in samples_of(data, plan, where)),
        score,
        chosen,
        known_indicators,
    )
    # The intervals take SciPy.
    with likeness.beside_tasks(), meanwhile(partial(import_module, "scipy.special")):
        countries, rows, more = fit_all(prepared, tasks, plan, running)
    tasks.clear()  # They make room for the tables.
    notes += more
    if not countries:
        raise UnsupportedError(" ".join(["No country can be analysed.", *notes[-3:]]))

    tables = model_tables(countries, rows, plan, data.pool)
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
