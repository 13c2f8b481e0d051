"""A point for each country, with its name beside it where there is room."""

from typing import NamedTuple

import altair as alt
import numpy as np
import polars as pl

from pisalens.design.pooling import Floats
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import ACCENT, COLOURS, GREY, INK, NARROW_WIDTH, Chart, chart
from pisalens.present.figures.label_places import TOUCHING, anchors, are_legible, label_places
from pisalens.present.figures.picked import is_picked

AXIS_ROOM = 70
"""What the upright axis and the margins take of a phone's width."""


class Axis(NamedTuple):
    column: str
    title: str
    pixels: int


def country_points(
    frame: pl.DataFrame, x: Axis, y: Axis, centre: pl.DataFrame, atlas: Atlas
) -> Chart:
    """Draw a frame from `Atlas.named`, with dashed lines through the one row of `centre`.

    The names are placed by pixels, so the figure should set `has_narrow_layout`.
    """
    size = min(x.pixels, NARROW_WIDTH - AXIS_ROOM) if atlas.is_narrow else x.pixels, y.pixels
    spans = [_padded(pl.concat([frame[axis.column], centre[axis.column]])) for axis in (x, y)]
    across = alt.X("x:Q", title=x.title, scale=alt.Scale(domain=spans[0], nice=False))
    up = alt.Y("y:Q", title=y.title, scale=alt.Scale(domain=spans[1], nice=False))
    frame = frame.select("country", "name", "tip", x=x.column, y=y.column)
    lines = chart(centre.select(x=x.column, y=y.column)).mark_rule(
        color=GREY, strokeDash=[4, 3], aria=False
    )
    points = chart(frame).mark_circle(size=45, opacity=1).encode(color=point_colour(atlas))
    layers = [points, *names_beside(frame, np.array(spans), size, atlas)]
    return alt.layer(
        lines.encode(x=across),
        lines.encode(y=up),
        *(layer.encode(x=across, y=up) for layer in layers),
    ).properties(width=size[0], height=size[1])


def point_colour(atlas: Atlas) -> alt.ColorValue:
    return alt.ColorValue(COLOURS[0], condition={"test": is_picked(atlas), "value": ACCENT})


def names_beside(
    frame: pl.DataFrame, spans: Floats, size: tuple[int, int], atlas: Atlas
) -> list[alt.Chart]:
    """Name the points at `x` and `y`: all that there is room for, and always the picked one.

    `spans` holds the ends of both axes. The layers are yet to be given those axes.
    """
    lows, per_pixel = spans[:, 0], np.diff(spans).ravel() / size
    points, texts = (frame.select("x", "y").to_numpy() - lows) / per_pixel, frame["name"].to_list()
    places = label_places(points, texts, size)
    shown, ends = are_legible(points, texts, places), anchors(points, texts, places)
    is_far = np.linalg.norm(ends - points, axis=1) > TOUCHING
    places, ends = lows + per_pixel * places, lows + per_pixel * ends
    leaders = frame.select("country", "x", "y", x2=ends[:, 0], y2=ends[:, 1], shown=shown)
    labels = frame.select("country", "name", "tip", x=places[:, 0], y=places[:, 1])
    picked = is_picked(atlas)
    names = [
        chart(labels.filter(shown))
        .transform_filter(alt.LogicalNotPredicate(**{"not": picked}))
        .mark_text(fontSize=10, color=INK),
        chart(labels).transform_filter(picked).mark_text(fontSize=10, fontWeight="bold", color=INK),
    ]
    return [
        chart(leaders.filter(is_far))
        .transform_filter(alt.LogicalOrPredicate(**{"or": ["datum.shown", picked]}))
        .mark_rule(color=GREY, strokeWidth=0.8, aria=False)
        .encode(x2="x2:Q", y2="y2:Q"),
        *(layer.encode(text="name:N") for layer in names),
    ]


def _padded(values: pl.Series) -> list[float]:
    low, high = values.to_numpy().min(), values.to_numpy().max()
    return [float(low - 0.07 * (high - low) - 1e-6), float(high + 0.07 * (high - low) + 1e-6)]
