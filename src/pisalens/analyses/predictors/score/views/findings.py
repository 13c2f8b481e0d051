"""The findings on the score. None rests on a SHAP value alone."""

from collections.abc import Iterator, Mapping

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.evidence import (
    better_than_chance,
    clearly_positive,
    of_country,
)
from pisalens.analyses.predictors.labels import best_model
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import findings as shared
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import some_of, span


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    return shared.around(_models, study, atlas)


def _models(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    countries = of_country(study.best_models, code).height
    if (sure := better_than_chance(study, code)).is_empty():
        yield (
            "The variables do not clearly predict a student's score better than the average does "
            f"in {atlas.name(code) if code else 'any country'}."
        )
    else:
        where = atlas.name(code) if code else some_of(sure.height, countries)
        explained = 100 * sure["estimate"].to_numpy()
        yield (
            f"In {where}, {best_model(study)} explains {span(explained.min(), explained.max())}% "
            "of the differences in scores (R²) among students whom it has not seen."
        )
        yield from _share_of_gaps(study, code)
        yield from _boosting(study, code)
        yield from shared.themes(study, code, countries)
        yield from shared.variables(study, code, countries)
        yield from _direction(study, code)
    yield from _non_response(study, code, countries)


def points(value: float) -> str:
    """Write a number of score points to suit a scale of any size."""
    return f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _percentage_points(rows: pl.DataFrame) -> str:
    ends = [f"{100 * share:.1f}" for share in rows["estimate"].sort().gather([0, -1])]
    return f"{' to '.join(dict.fromkeys(ends))} percentage points"


def _share_of_gaps(study: PredictorsStudy, code: str | None) -> Iterator[str]:
    """R² counts what non-response tells, which a reader would put down to the answers."""
    if study.refit_importance is None:
        return
    losses = of_country(study.refit_importance, code).filter(variable=NO_ANSWER)
    if (losses := losses.drop_nulls("p_value")).is_empty():
        return
    if not (clear := clearly_positive(losses)).is_empty():
        yield (
            "Part of that comes from who left questions unanswered: without knowing it, ridge "
            f"regression explains {_percentage_points(clear)} less"
            f"{'' if code else f' in {some_of(clear.height, study.sample.height)}'}."
        )


def _boosting(study: PredictorsStudy, code: str | None) -> Iterator[str]:
    if study.model_differences is None:
        return
    gains = of_country(study.model_differences, code).drop_nulls("p_value")
    if gains.is_empty():
        return
    ahead = clearly_positive(gains)
    if ahead.is_empty():
        yield (
            "Gradient boosting, which allows for curves and for combinations of answers, explains "
            f"no clearly larger share than ridge regression{'' if code else ' in any country'}."
        )
        return
    yield (
        "Gradient boosting, which allows for curves and for combinations of answers, explains "
        f"{_percentage_points(ahead)} more than ridge regression"
        f"{'' if code else f' in {some_of(ahead.height, gains.height)}'}."
    )


def _direction(study: PredictorsStudy, code: str | None) -> Iterator[str]:
    """Tell which way the leading variable points, among those whose shuffling costs every model."""
    if not code or study.attributions is None or study.dependence is None:
        return
    model = study.best_models.filter(country=code)["model"].item()
    leading = (
        study.attributions.filter(pl.col("variable") != NO_ANSWER, country=code)
        .filter(pl.col("predicts").all().over("variable"), model=model)
        .filter(pl.col("moved_with").is_null())
        .sort("rank")
    )
    for variable, label in leading.select("variable", "label").head(1).iter_rows():
        curve = study.dependence.filter(country=code, model=model, variable=variable)
        if (curve := curve.drop_nulls("se").sort("estimate")).height < 2:
            return
        low, high = (curve.row(end, named=True) for end in (0, -1))
        if high["ci_low"] > low["ci_high"]:
            yield (
                f"In {best_model(study)}, “{label}” sets the predicted score "
                f"{points(high['estimate'] - low['estimate'])} points higher {_answer(high)} than "
                f"{_answer(low)}."
            )


def _answer(point: Mapping[str, object]) -> str:
    """Quote an answer, but not a number, which may be the mean of a range."""
    value, label = point["value"], point["value_label"]
    if not isinstance(value, float) or label != f"{value:.4g}":
        return f"for “{label}”"
    return f"at {label}" if value.is_integer() else f"at about {label}"


def _non_response(study: PredictorsStudy, code: str | None, countries: int) -> Iterator[str]:
    for sign, gaps in shared.clear_gaps(study, code):
        word, row = "higher" if sign > 0 else "lower", gaps.row(0, named=True)
        if code:
            yield (
                f"The {row['percent_missing']:.0f}% of students who lack an answer to some "
                f"question score {points(abs(row['difference']))} points {word} than the others."
            )
        else:
            yield (
                f"In {some_of(gaps.height, countries)}, students who lack an answer to some "
                f"question score {word} than the others."
            )
