"""Countries two by two: their distances, the answers that part them, and their models' reach."""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.labels import shortened
from pisalens.analyses.predictors.likeness.views.divergence import DISTANCE, MOST_WITH_TIPS
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    GREY,
    Chart,
    Figure,
    chart,
    country_axis,
    intervals,
    panel,
    rows_axis,
    with_interval,
)
from pisalens.present.figures.heatmap import heatmap

LONGEST_PART = 34


def draw_neighbours(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.distances is None or not (own := _of_focus(study.distances, atlas)).height:
        return None
    frame = atlas.named(
        own.with_columns(country="other", estimate="net_distance"), with_interval(2)
    )
    y = country_axis(atlas, frame["country"].to_list())
    measured = (
        chart(frame, "name", "distance")
        .mark_tick(color=GREY, thickness=1.5, size=9, aria=False)
        .encode(x="distance:Q", y=y)
    )
    drawn = intervals(frame, y, DISTANCE, zero=True, width=460) + measured
    return drawn.properties(title=f"From {atlas.name(own['country'][0])}")


def draw_differences(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    """Show the focus beside its nearest and furthest country, or else the furthest pair of all."""
    if study.distances is None or study.differences is None:
        return None
    pairs = study.distances.sort("net_distance", "country", descending=[True, False]).head(1)
    if (own := _of_focus(study.distances, atlas)).height:
        pairs = pl.concat([own.head(1), own.top_k(1, by="net_distance")])
    panels = []
    for code, other in dict.fromkeys(pairs.filter("told_apart").select("country", "other").rows()):
        frame = study.differences.filter(country=code, other=other)
        names = [_shortened(*row) for row in frame.select("rank", "label", "answer").rows()]
        frame = frame.with_columns(name=pl.Series(names), tip=with_interval(2))
        title = "Difference in the score that goes with the answer (standard deviations)"
        drawn = intervals(frame, rows_axis(names), title, zero=True, width=380)
        panels.append(panel(drawn, f"{atlas.name(code)} less {atlas.name(other)}"))
    return alt.vconcat(*panels).resolve_scale(x="shared") if panels else None


def draw_transfer(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.transfer is None:
        return None
    order = (study.transfer if study.groups is None else study.groups)["country"]
    codes = order.unique(maintain_order=True).to_list()
    cells = study.transfer.select("country", column="model_from", value=100 * pl.col("estimate"))
    cells = atlas.named(cells, pl.format("{}% by {}", pl.col("value").round(1), "column"))
    return heatmap(
        cells if len(codes) <= MOST_WITH_TIPS else cells.drop("tip"),
        atlas,
        codes,
        codes,
        "Variation in scores explained (%)",
    )


def _of_focus(distances: pl.DataFrame, atlas: Atlas) -> pl.DataFrame:
    return distances.filter(country=atlas.focus or "")


def _shortened(rank: int, label: str, answer: str) -> str:
    """Cut the question and the answer apart, so that both show. The rank keeps twins apart."""
    return f"{rank}. {shortened(label, LONGEST_PART)}: {shortened(answer, LONGEST_PART)}"


NEIGHBOURS = Figure(
    "The other countries, from nearest to furthest",
    "How far apart two countries' models put the same student. The grey mark is the distance as "
    "measured, which sampling noise inflates. The point is the distance less that noise, with its "
    "95% interval.",
    draw_neighbours,
    stand_in="country_map",
)
DIFFERENCES = Figure(
    "The answers in which countries differ most",
    "Among students whose other answers are equal, an answer goes with a higher or lower score. A "
    "point to the right of zero means that it counts for more in the first country, with its 95% "
    "interval. Shown are the furthest countries, or the country in focus with its nearest and "
    "furthest. This shows what predicts, not what causes.",
    draw_differences,
)
TRANSFER = Figure(
    "How well one country's model predicts in another",
    "Each row is a country's students, and each column the country whose model predicts their "
    "scores. The darker a cell, the more of the differences between those students it explains. A "
    "row that is evenly dark is a country that most models suit.",
    draw_transfer,
)
