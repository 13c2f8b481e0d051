"""The countries on a flat map of their distances."""

from collections.abc import Iterator

import altair as alt
import numpy as np
import polars as pl

from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import COLOURS, NARROW_WIDTH, Chart, Figure, chart
from pisalens.present.figures.scatter import names_beside, point_colour

WIDE, NARROW = (720, 680), (NARROW_WIDTH - 24, 680)
"""The most room that the map takes, in pixels."""
MARGIN = 36
IS_MOSTLY_NOISE = pl.col("noise_share") > 0.5
FEWEST_FOR_ENDS = 9
"""With fewer countries, the map's ends are plain at a glance."""
FAITHFUL = 0.8
"""A map whose distances correlate less than this with the true ones is not described."""


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.country_map is None or (pairs := alike.pairs_of(study)) is None:
        return None
    # Directions mean nothing, so on a phone the map's long side runs down.
    points = study.country_map.select(("y", "x") if atlas.is_narrow else ("x", "y")).to_numpy()
    room, spans = np.array(NARROW if atlas.is_narrow else WIDE), np.ptp(points, axis=0).clip(1e-9)
    # Both axes have one scale, or the map would not show the distances.
    pixels = float(((room - 2 * MARGIN) / spans).min())
    size = int(room[0]), round(pixels * spans[1] + 2 * MARGIN)
    points = pixels * (points - points.min(axis=0) - spans / 2) + np.array(size) / 2

    nearest = pairs.filter(rank=1).select("country", "other")
    frame = study.country_map.select(
        "country", x=points[:, 0], y=points[:, 1], is_noisy=IS_MOSTLY_NOISE
    ).join(nearest, on="country", how="left", maintain_order="left")
    names = {code: atlas.in_a_sentence(code) for code in frame["country"]}
    frame = atlas.named(frame, pl.format("nearest to {}", pl.col("other").replace(names)))
    x = alt.X("x:Q", scale=alt.Scale(domain=[0, size[0]], nice=False), axis=None)
    y = alt.Y("y:Q", scale=alt.Scale(domain=[0, size[1]], nice=False), axis=None)
    ends = np.column_stack([[0, 0], size])
    layers = [*_marks(frame, atlas), *names_beside(frame, ends, size, atlas)]
    return alt.layer(*(layer.encode(x=x, y=y) for layer in layers)).properties(
        width=size[0], height=size[1]
    )


def _marks(frame: pl.DataFrame, atlas: Atlas) -> list[alt.Chart]:
    ends = frame.select(other="country", x2="x", y2="y")
    links = frame.join(ends, on="other", maintain_order="left")
    return [
        chart(links, "x", "y", "x2", "y2")
        .mark_rule(color=COLOURS[5], opacity=0.55, strokeWidth=1.4, aria=False)
        .encode(x2="x2:Q", y2="y2:Q"),
        chart(frame, "country", "x", "y", "tip")
        .mark_circle(size=60, opacity=1)
        .encode(color=point_colour(atlas)),
        chart(frame.filter("is_noisy"), "x", "y", "tip").mark_circle(
            size=22, opacity=1, color="white"
        ),
    ]


def caption(study: PredictorsStudy) -> str:
    assert study.country_map is not None, "Only a map that is drawn has a caption."
    text = (
        "This is no map of the world: the closer two countries lie, the more alike they are in "
        "what predicts achievement. Up, down, left and right mean nothing. A flat picture cannot "
        "get every distance right, so a blue line joins each country to its true nearest."
    )
    if study.country_map.select(IS_MOSTLY_NOISE.any()).item():
        text += " A hollow point is a country whose sample leaves its place unsure."
    return text


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    assert study.country_map is not None and study.distances is not None
    if not study.distances["told_apart"].any():
        yield "No two countries can be told apart, so their places here could be chance."
    elif code and (nearest := alike.most_alike(study, code, 1)).height:
        name, other = atlas.in_a_sentence(code), atlas.in_a_sentence(nearest["other"][0])
        yield f"A line joins {name} to {other}, the nearest to it."
    elif code:
        yield f"The place of {atlas.in_a_sentence(code)} could be chance."
    else:
        yield from _ends(study.country_map, study.distances, atlas)


def _ends(places: pl.DataFrame, distances: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    placed = places.filter(~IS_MOSTLY_NOISE).sort("x")["country"]
    if len(placed) < FEWEST_FOR_ENDS or (places["correlation"][0] or 0) < FAITHFUL:
        return
    left, right = placed.head(3).to_list(), placed.tail(3).to_list()
    across = distances.filter(pl.col("country").is_in(left), pl.col("other").is_in(right))
    if across["told_apart"].all():
        yield f"At one end lie {atlas.listed(left)}; at the other, {atlas.listed(right)}."


FIGURE = Figure(
    "Where does each country lie among the others?",
    caption,
    draw,
    findings=findings_of(findings, lambda study: study.country_map is not None, alike.not_compared),
    has_narrow_layout=True,
)
