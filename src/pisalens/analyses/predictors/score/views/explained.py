"""How much of the differences in scores the answers explain."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.evidence import clearly_positive, of_country
from pisalens.analyses.predictors.labels import best_model
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading.words import some_countries
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import accuracy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.sentences import kind_of, some_of, span


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart:
    title = "Percent of the differences in scores that is explained (R²)"
    return accuracy.by_country(study.performance.filter(variables="all"), study, atlas, title, True)


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    if (sure := accuracy.predicting(study, code)).is_empty():
        where = atlas.in_a_sentence(code) if code else "any country"
        yield f"No model clearly does better than guessing the average score in {where}."
        return
    where = atlas.in_a_sentence(code) if code else some_countries(study, sure.height)
    explained = 100 * sure["estimate"].to_numpy()
    yield (
        f"In {where}, the students' answers explain {span(explained.min(), explained.max())}% of "
        f"the differences in their scores, by {best_model(study)}."
    )
    yield from _share_of_gaps(study, code)
    yield from _boosting(study, code)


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
            f"Part of that comes from knowing who skipped questions: {_percentage_points(clear)}"
            f"{'' if code else f' in {some_countries(study, clear.height)}'}."
        )


def _boosting(study: PredictorsStudy, code: str | None) -> Iterator[str]:
    if study.model_differences is None:
        return
    gains = of_country(study.model_differences, code).drop_nulls("p_value")
    if gains.is_empty():
        return
    opening = "Allowing for curves and for combinations of answers (gradient boosting) explains"
    if (ahead := clearly_positive(gains)).is_empty():
        yield f"{opening} no clearly larger share{'' if code else ' in any country'}."
    else:
        where = (
            "" if code else f" in {some_of(ahead.height, gains.height, kind_of(gains['country']))}"
        )
        yield f"{opening} {_percentage_points(ahead)} more{where}."


FIGURE = Figure(
    "How much of the differences in scores do the answers explain?",
    "Each point is a computer model that predicts scores from the students' answers, tried on "
    "schools that it has not seen. At 0 it does no better than to guess the average for everyone, "
    "and at 100 it would get every score right. Lines are 95% intervals.",
    draw,
    findings=findings_of(findings),
)
