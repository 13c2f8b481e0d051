"""The countries on a flat map of their distances."""

import altair as alt
import numpy as np
import polars as pl

from pisalens.analyses.predictors.likeness.views.label_places import anchors, label_places
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.pooling import Floats
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import ACCENT, COLOURS, GREY, INK, Chart, Figure, chart

WIDTH, TALLEST, MARGIN = 680, 620, 56
MOST_WITH_NAMES = 50
"""Past this many countries, the map shows their codes."""
IS_MOSTLY_NOISE = pl.col("noise_share") > 0.5


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.country_map is None or study.neighbours is None:
        return None
    points = study.country_map.select("x", "y").to_numpy()
    spans = np.ptp(points, axis=0).clip(min=1e-9)
    # Both axes have one scale, or the map would not show the distances.
    pixels = float(((np.array([WIDTH, TALLEST]) - 2 * MARGIN) / spans).min())
    size = WIDTH, round(pixels * spans[1] + 2 * MARGIN)
    points = pixels * (points - points.min(axis=0) - spans / 2) + np.array(size) / 2

    nearest = study.neighbours.filter(rank=1).select("country", "neighbour")
    frame = study.country_map.select(
        "country", x=points[:, 0], y=points[:, 1], is_noisy=IS_MOSTLY_NOISE
    ).join(nearest, on="country", maintain_order="left")
    names = {code: atlas.name(code) for code in frame["country"]}
    frame = atlas.named(frame, pl.format("nearest to {}", pl.col("neighbour").replace(names)))
    x = alt.X("x:Q", scale=alt.Scale(domain=[0, size[0]], nice=False), axis=None)
    y = alt.Y("y:Q", scale=alt.Scale(domain=[0, size[1]], nice=False), axis=None)
    layers = [*_marks(frame, atlas), *_names(frame, points, size, atlas), *_scale_bar(pixels)]
    correlation = study.country_map["correlation"][0]
    fit = ""
    if correlation is not None:
        fit = f"Its distances correlate {correlation:.2f} with the measured ones; 1 is perfect"
    return alt.layer(*(layer.encode(x=x, y=y) for layer in layers)).properties(
        width=size[0], height=size[1], title=fit
    )


def _marks(frame: pl.DataFrame, atlas: Atlas) -> list[alt.Chart]:
    ends = frame.select(neighbour="country", x2="x", y2="y")
    links = frame.join(ends, on="neighbour", maintain_order="left")
    colour = pl.when(pl.col("country") == (atlas.focus or "")).then(pl.lit(ACCENT))
    frame = frame.with_columns(colour=colour.otherwise(pl.lit(COLOURS[0])))
    frame = frame.with_columns(fill=pl.when("is_noisy").then(pl.lit("white")).otherwise("colour"))
    return [
        chart(links, "x", "y", "x2", "y2")
        .mark_rule(color=COLOURS[5], opacity=0.55, strokeWidth=1.4, aria=False)
        .encode(x2="x2:Q", y2="y2:Q"),
        chart(frame, "x", "y", "colour", "fill", "tip")
        .mark_point(size=42, opacity=1, strokeWidth=1.4)
        .encode(stroke=alt.Stroke("colour:N", scale=None), fill=alt.Fill("fill:N", scale=None)),
    ]


def _names(
    frame: pl.DataFrame, points: Floats, size: tuple[int, int], atlas: Atlas
) -> list[alt.Chart]:
    texts = frame["name" if frame.height <= MOST_WITH_NAMES else "country"].to_list()
    places = label_places(points, texts, size)
    ends = anchors(points, texts, places)
    leaders = frame.select("x", "y", x2=ends[:, 0], y2=ends[:, 1])
    leaders = leaders.filter(np.linalg.norm(ends - points, axis=1) > 10)
    labels = frame.select("country", "tip", x=places[:, 0], y=places[:, 1], text=pl.Series(texts))
    is_focus = pl.col("country") == (atlas.focus or "")
    return [
        chart(leaders)
        .mark_rule(color=GREY, strokeWidth=0.7, strokeDash=[1.5, 1.5], aria=False)
        .encode(x2="x2:Q", y2="y2:Q"),
        *(
            chart(part, "x", "y", "text", "tip")
            .mark_text(fontSize=10, color=INK, fontWeight="bold" if is_bold else "normal")
            .encode(text="text:N")
            for (is_bold,), part in labels.group_by(is_focus, maintain_order=True)
        ),
    ]


def _scale_bar(pixels: float) -> list[alt.Chart]:
    length = 10 ** np.floor(np.log10(160 / pixels))
    length *= max(step for step in (1, 2, 5) if step * length * pixels <= 161)
    text = f"{length:g} standard deviations of the score"
    bar = chart(pl.DataFrame({"x": [0.0], "y": 0.0, "x2": length * pixels, "text": text}))
    return [
        bar.mark_rule(color=INK, strokeWidth=1.5, aria=False).encode(x2="x2:Q"),
        bar.mark_text(align="left", dy=10, fontSize=10, color=GREY).encode(text="text:N"),
    ]


FIGURE = Figure(
    "A map of what predicts achievement",
    "The closer two countries lie, the more alike the scores that their models give to the same "
    "students. Only distances count: the directions mean nothing. A flat map cannot get every "
    "distance right, so a blue line joins each country to the one that is truly nearest. A hollow "
    "point is a country whose distances are mostly sampling noise, so its place is unsure.",
    draw,
)
