"""What predicts achievement in the country and which way, and the countries most like it."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.note.answers import Predicted
from pisalens.analyses.note.views.lines import of_latest
from pisalens.analyses.predictors.likeness.views import nearest
from pisalens.analyses.predictors.reading.alike import alike_sentence
from pisalens.analyses.predictors.reading.top import (
    NO_CAUSE,
    direction_sentence,
    leaders_sentence,
    top_predictors,
)
from pisalens.analyses.predictors.reading.words import goal, outcome, score_digits
from pisalens.analyses.predictors.views import what_if
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.views import TitledTable

ALIKE = "Which countries are most like it?"


def findings(part: Predicted, atlas: Atlas) -> Iterator[str]:
    study = part.study
    yield leaders_sentence(study, part.country, atlas)
    if predictors := top_predictors(study, part.country):
        yield from (direction_sentence(study, each) for each in predictors)
        yield NO_CAUSE


def draw(part: Predicted, atlas: Atlas) -> Chart | None:
    return of_latest(what_if.FIGURE.draw(part.study, atlas), part)


def caption(part: Predicted) -> str:
    return what_if.FIGURE.caption_for(part.study)


def alike_findings(part: Predicted, atlas: Atlas) -> Iterator[str]:
    if part.most_alike is not None:
        yield alike_sentence(part.study, part.country, atlas)
        yield (
            "Alike here means that the same answers go with higher and lower scores, however high "
            "the scores are."
        )


def draw_alike(part: Predicted, atlas: Atlas) -> Chart | None:
    return None if part.most_alike is None else of_latest(nearest.draw(part.study, atlas), part)


def alike_caption(part: Predicted) -> str:
    return nearest.caption(part.study)


def tables(part: Predicted, atlas: Atlas) -> Iterator[TitledTable]:
    study = part.study
    heading = (
        "Points from the average score" if study.is_score else f"Percent who reach {goal(study)}"
    )
    digits = score_digits(study) if study.is_score else 0
    rows = [
        (row["predictor"], row["direction"], row["answer"], _estimate(row, digits))
        for row in ([] if part.top_predictors is None else part.top_predictors.to_dicts())
    ]
    schema = dict.fromkeys(
        (f"Predictor of {outcome(study)}", "Direction", "Answer", heading), pl.String
    )
    yield TitledTable(
        "The strongest predictors, and which way they work",
        pl.DataFrame(rows or [("None stands out", None, None, None)], schema, orient="row"),
        note="Other answers are held equal. The 95% interval is in brackets.",
    )
    if part.most_alike is not None:
        yield TitledTable(
            f"The countries nearest to {atlas.in_a_sentence(part.country)} in what predicts "
            "achievement",
            part.most_alike.head(nearest.NEAREST).select(
                pl.col("other").alias("country"),
                "rank",
                "distance",
                pl.col("told_apart").alias("Clearly different"),
            ),
            section=ALIKE,
        )


def _estimate(row: dict[str, float | None], digits: int) -> str | None:
    value, low, high = (
        None if row[name] is None else f"{row[name]:z.{digits}f}"
        for name in ("estimate", "ci_low", "ci_high")
    )
    return f"{value} ({low} to {high})" if low else value


FIGURE = Figure(
    "How achievement goes with each answer", caption, draw, findings=findings, leads=True
)
ALIKE_FIGURE = Figure(
    "The countries most alike in what predicts achievement",
    alike_caption,
    draw_alike,
    findings=alike_findings,
    leads=True,
    section=ALIKE,
)
