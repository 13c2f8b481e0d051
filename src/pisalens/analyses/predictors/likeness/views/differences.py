"""The answers that most set a country apart from the one that is least like it."""

import re
from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.predictors.labels import shortened
from pisalens.analyses.predictors.likeness.views.nearest import each_pair_once, has_pairs
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    COLOURS,
    GREY,
    Chart,
    Figure,
    chart,
    reference_line,
    rows_axis,
)
from pisalens.present.figures.picked import ABOUT, ALL_COUNTRIES, about

LONGEST_PART = 34
_STEP = re.compile(r"[\d.e+-]+ more")
"""How the table names a rise of about one standard deviation in a number."""


@once_per_study
def _furthest(study: PredictorsStudy) -> pl.DataFrame:
    """Give the differences from each country's furthest, and those of the furthest pair of all."""
    pairs = alike.pairs_of(study)
    if pairs is None or study.differences is None:
        return pl.DataFrame()
    # By the measured distance, the smallest sample would be everyone's furthest.
    apart = pairs.filter("told_apart").sort("net_distance", "country", descending=[True, False])
    own, overall = apart.group_by("country", maintain_order=True).first(), apart.head(1)
    keys = ["country", "other"]
    chosen = pl.concat([about(own.select(keys)), about(overall.select(keys), ALL_COUNTRIES)])
    return chosen.join(in_plain_words(study.differences, study), keys).sort(ABOUT, "rank")


def _is_drawn(study: PredictorsStudy) -> bool:
    return has_pairs(study) and _furthest(study).height > 0


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not _is_drawn(study):
        return None
    rows = _furthest(study)
    names = [row_name(*row) for row in rows.select("rank", "label", "answer", "clear").rows()]
    rows = rows.with_columns(name=pl.Series(names))
    countries = {code: atlas.name(code) for code in atlas.names}
    points = pl.concat(
        rows.select(ABOUT, "name", series=pl.col(side).replace(countries), effect=effect)
        for side, effect in (("country", "effect"), ("other", "other_effect"))
    ).with_columns(tip=pl.format("{}: {}", "series", pl.col("effect").round(2)))
    x = alt.X(
        "effect:Q",
        title="← goes with lower scores · with higher scores →",
        scale=alt.Scale(padding=14),
        axis=alt.Axis(labelExpr="datum.value == 0 ? 'no link' : ''", grid=False, ticks=False),
    )
    legend = alt.Legend(title=None)
    links = chart(rows, "name", "effect", "other_effect").mark_rule(color=GREY, aria=False)
    return alt.layer(
        reference_line(0),
        links.encode(x=x, x2="other_effect:Q", y=rows_axis()),
        chart(points)
        .mark_point(filled=True, size=90, opacity=1)
        .encode(
            x=x,
            y=rows_axis(),
            color=alt.Color("series:N", sort=None, scale=alt.Scale(range=COLOURS), legend=legend),
            shape=alt.Shape("series:N", sort=None, legend=legend),
        ),
    ).properties(width=380, height=alt.Step(32))


def row_name(rank: int, label: str, answer: str, is_clear: bool) -> str:
    """Cut the question and the answer apart, so that both show. The rank keeps twins apart."""
    answer = "higher" if _STEP.fullmatch(answer) else shortened(answer, LONGEST_PART)
    doubt = "" if is_clear else " (could be chance)"
    return f"{rank}. {shortened(label, LONGEST_PART)}: {answer}{doubt}"


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    rows = _furthest(study).filter(pl.col(ABOUT) == (code or ALL_COUNTRIES))
    if code and rows.is_empty():
        name = atlas.in_a_sentence(code)
        yield f"No country clearly differs from {name}, so the furthest pair of all is shown."
        return
    first, second = map(atlas.in_a_sentence, rows.select("country", "other").row(0))
    if each_pair_once(study).height > 1:
        differ = (
            f"{first} differs most from {second}" if code else f"{first} and {second} differ most"
        )
        yield f"Allowing for chance, {differ}."
    for row in rows.filter("clear").head(1).iter_rows(named=True):
        better, worse = (first, second) if row["estimate"] > 0 else (second, first)
        sign = f"the answer “{row['answer']}” to “{row['label']}”"
        if _STEP.fullmatch(row["answer"]):
            sign = f"a higher value of “{row['label']}”"
        yield (
            f"Other answers being equal, {sign} is a better sign for a student's score in "
            f"{better} than in {worse}."
        )


FIGURE = Figure(
    "Where do the least alike countries differ?",
    "Each row is an answer, and each point shows how that answer goes with the score in one "
    "country, among students whose other answers are equal. The longer the line between the "
    "points, the more the two countries differ on it.",
    draw,
    findings=findings_of(findings, _is_drawn, alike.not_compared),
)
