"""A point for each country, with its code beside it where there is room."""

from typing import NamedTuple

import altair as alt
import numpy as np
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import ACCENT, COLOURS, GREY, INK, Chart, chart

LABEL_WIDTH, LABEL_HEIGHT = 25, 10


class Axis(NamedTuple):
    column: str
    title: str
    pixels: int


def country_points(
    frame: pl.DataFrame, x: Axis, y: Axis, centre: pl.DataFrame, atlas: Atlas
) -> Chart:
    """Draw a frame from `Atlas.named`, with dashed lines through the one row of `centre`."""
    spans = [_padded(pl.concat([frame[axis.column], centre[axis.column]])) for axis in (x, y)]
    lows, sizes = np.array(spans)[:, 0], np.diff(spans).ravel() / (x.pixels, y.pixels)
    is_focus = frame["country"] == (atlas.focus or "")
    pixels = (frame.select(x.column, y.column).to_numpy() - lows) / sizes
    places = lows + sizes * _label_places(pixels, int(is_focus.arg_max() or 0))
    frame = frame.with_columns(
        label_x=places[:, 0],
        label_y=places[:, 1],
        colour=pl.when(is_focus).then(pl.lit(ACCENT)).otherwise(pl.lit(COLOURS[0])),
    ).fill_nan(None)
    across = alt.X(f"{x.column}:Q", title=x.title, scale=alt.Scale(domain=spans[0], nice=False))
    up = alt.Y(f"{y.column}:Q", title=y.title, scale=alt.Scale(domain=spans[1], nice=False))
    lines = chart(centre).mark_rule(color=GREY, strokeDash=[4, 3], aria=False)
    return alt.layer(
        lines.encode(x=across),
        lines.encode(y=up),
        chart(frame)
        .mark_circle(size=45, opacity=1)
        .encode(x=across, y=up, color=alt.Color("colour:N", scale=None)),
        chart(frame.drop_nulls())
        .mark_text(fontSize=9, color=INK)
        .encode(x="label_x:Q", y="label_y:Q", text="country:N"),
    ).properties(width=x.pixels, height=y.pixels)


def _padded(values: pl.Series) -> list[float]:
    low, high = values.to_numpy().min(), values.to_numpy().max()
    return [float(low - 0.07 * (high - low) - 1e-6), float(high + 0.07 * (high - low) + 1e-6)]


def _label_places(points: np.ndarray, first: int) -> np.ndarray:
    """Find a free place beside each point for its code, or NaN where a crowd leaves none."""
    offsets = np.array(
        [(17, 0), (-17, 0), (0, 10), (0, -10), (15, 8), (-15, 8), (15, -8), (-15, -8)]
    )
    places = np.full(points.shape, np.nan)
    for n in sorted(range(len(points)), key=lambda n: n != first):
        for place in points[n] + offsets:
            on_label = (np.abs(places - place) < (LABEL_WIDTH, LABEL_HEIGHT)).all(axis=1).any()
            on_point = (
                (np.abs(points - place) < (LABEL_WIDTH / 2 + 2, LABEL_HEIGHT / 2 + 2.5))
                .all(axis=1)
                .any()
            )
            if not (on_label or on_point):
                places[n] = place
                break
    return places
