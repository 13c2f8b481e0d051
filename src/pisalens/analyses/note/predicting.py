"""Study 1 for one country. Of the other countries it fits only what likeness takes."""

from collections.abc import Iterator
from dataclasses import replace

from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.study import complete_cases, main_score
from pisalens.data.dataset import Dataset
from pisalens.data.scope import DataScope
from pisalens.engine.sample import Sample, condition, is_small, samples_where
from pisalens.errors import UnsupportedError
from pisalens.language.nodes import split_expressions


def with_likeness(study: PredictorsStudy, request: Predictors, latest: Dataset) -> PredictorsStudy:
    """Add the distances between all the cycle's countries to the study of one."""
    from pisalens.analyses.predictors.likeness.comparison import compare_models
    from pisalens.analyses.predictors.likeness.tables import Squares, comparison_tables

    named = split_expressions(request.variables)
    data = request.served_from(latest, request.domain, *named)
    scope = DataScope(data, [*named, request.where])
    score, where = main_score(scope, data, request.domain), condition(scope, request.where)
    variables, _ = choose_variables(
        scope, data, request.variables, request.exclude, request.preset.derived
    )

    def samples() -> Iterator[Sample]:
        scored = (
            complete_cases(s, [score]) for s in samples_where(data, [score, *variables], where)
        )
        return (sample for sample in scored if not is_small(*sample.counts()))

    try:
        comparison = compare_models(
            samples, score, variables, seed=request.seed, weighted=request.preset.weighted
        )
    except UnsupportedError as error:
        return replace(study, notes=(*study.notes, str(error)))
    tables = comparison_tables(comparison, Squares(comparison))
    return replace(
        study,
        run=replace(study.run, country_names=data.country_names),
        notes=(*study.notes, *comparison.notes),
        distances=tables["distances"],
        neighbours=tables.get("neighbours"),
    )
