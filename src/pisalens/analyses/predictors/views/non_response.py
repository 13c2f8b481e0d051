"""How the students who skipped a question do."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.evidence import of_country
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.reading.words import goal, score_digits, some_countries
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.multiplicity import discoveries
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, country_axis, intervals, with_interval
from pisalens.present.views import TitledTable

MOST_UNANSWERED = 8
SIDES = ("unanswered", "answered")


def _gaps(study: PredictorsStudy) -> pl.DataFrame:
    """Keep the countries with enough students on both sides to compare."""
    return study.missingness.filter(variable=NO_ANSWER).drop_nulls("p_value")


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (gaps := _gaps(study)).is_empty():
        return None
    frame = atlas.named(gaps.with_columns(estimate="difference"), with_interval(1))
    y = country_axis(atlas, frame.sort("estimate", "country")["country"].to_list())
    unit = "score points" if study.is_score else "percentage points"
    return intervals(frame, y, f"Difference from the other students ({unit})", zero=True, width=460)


def caption(study: PredictorsStudy) -> str:
    do = "score lower" if study.is_score else f"reach {goal(study)} less often"
    return (
        f"Left of zero, students who lack an answer to at least one question {do} than those who "
        "answered all. Lines are 95% intervals."
    )


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    where = atlas.in_a_sentence(code) if code else "any country"
    if (gaps := of_country(_gaps(study), code)).is_empty():
        yield f"In {where}, too few students lack an answer, or have them all, to compare the two."
        return
    clear = gaps.filter(discoveries(gaps["p_value"].to_numpy()))
    if clear.is_empty():
        yield f"Students who lack an answer do not clearly differ from the others in {where}."
    for sign, score, often in ((-1, "lower", "less"), (1, "higher", "more")):
        if (own := clear.filter(sign * pl.col("difference") > 0)).is_empty():
            continue
        does = f"score {score}" if study.is_score else f"reach {goal(study)} {often} often"
        if not code:
            where = some_countries(study, own.height)
            yield f"In {where}, students who lack an answer to some question {does} than others."
            continue
        row = own.row(0, named=True)
        share = row["percent_missing"]
        if study.is_score:
            sides = [f"{row[f'mean_score_{side}']:.{score_digits(study)}f}" for side in SIDES]
        else:
            sides = [f"{row[f'percent_above_{side}']:.0f}%" for side in SIDES]
        yield (
            f"In {atlas.in_a_sentence(code)}, the {share:.{int(share < 1)}f}% of students "
            f"who lack an answer to some question {does} than others: {' against '.join(sides)}."
        )


def table(study: PredictorsStudy) -> TitledTable:
    """Show each country's non-response, or the most unanswered questions of a single one."""
    rows = in_plain_words(study.missingness.filter(pl.col("students") > 0), study)
    rows = rows.sort("percent_missing", descending=True, maintain_order=True)
    if study.sample.height > 1:
        rows, subject = rows.filter(variable=NO_ANSWER), pl.col("country")
    else:
        any_question = pl.when(variable=NO_ANSWER).then(pl.lit("Any of the questions"))
        rows, subject = (
            rows.head(1 + MOST_UNANSWERED),
            any_question.otherwise("label").alias("question"),
        )
    column, heading = "mean_score", "Mean score"
    if not study.is_score:
        column, heading = "percent_above", f"Reach {goal(study)} (%)"
    return TitledTable(
        "Students who lack an answer, and how they do",
        rows.select(
            subject,
            pl.col("percent_missing").alias("Lack an answer (%)"),
            pl.col(f"{column}_unanswered").alias(f"{heading}: these students"),
            pl.col(f"{column}_answered").alias(f"{heading}: the others"),
        ),
        is_diagnostic=True,
    )


FIGURE = Figure(
    "How do students who skip questions do?",
    caption,
    draw,
    findings=findings_of(findings, lambda study: _gaps(study).height > 0),
    is_diagnostic=True,
)
