"""Contours of where students lie in score and background."""

import altair as alt
import numpy as np
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.marks import background_axis, pool_name
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, chart

ENCLOSED = (95, 80, 60, 40, 20)
SHADES = ["#bdd7e7", "#6baed6", "#3182bd", "#08519c", "#08306b"]


def draw(study: SectorsStudy, atlas: Atlas) -> Chart:
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    xs, ys = (
        study.density[name].unique(maintain_order=True).to_numpy()
        for name in ("background", "score")
    )
    shares = gaussian_filter(study.density["percent"].to_numpy().reshape(len(xs), len(ys)), 1.2).T
    falling = np.sort(shares, axis=None)[::-1]
    # A rim of zeros closes every contour, so that it can be filled.
    xs, ys = (np.r_[2 * each[0] - each[1], each, 2 * each[-1] - each[-2]] for each in (xs, ys))
    contours, rows = contour_generator(xs, ys, np.pad(shares, 1)), []
    for percent in ENCLOSED:
        level = falling.take(np.searchsorted(falling.cumsum(), percent), mode="clip")
        for number, line in enumerate(contours.lines(level)):
            rows += [
                (x, y, step, number, f"{percent}%")
                for step, (x, y) in enumerate(np.asarray(line).tolist())
            ]
    frame = pl.DataFrame(rows, ["x", "y", "step", "line", "share"], orient="row")
    scale = alt.Scale(domain=[f"{percent}%" for percent in ENCLOSED], range=SHADES)
    legend = alt.Legend(title="Students in this shade or a darker one", symbolType="square")
    rings = [
        chart(own.with_columns(tip=pl.format("Holds {} of the students", "share")))
        .mark_line(strokeWidth=0, fillOpacity=1)
        .encode(
            x=alt.X("x:Q", title=background_axis(study), scale=alt.Scale(zero=False)),
            y=alt.Y("y:Q", title=f"Score: {study.domain_label}", scale=alt.Scale(zero=False)),
            order="step:Q",
            detail="line:N",
            fill=alt.Fill("share:N", scale=scale, legend=legend),
        )
        for own in frame.partition_by("share")
    ]
    return alt.layer(*rings).properties(width=480, height=320, title=pool_name(study, atlas))


FIGURE = Figure(
    "Where do students lie in background and score?",
    "The darker the area, the more crowded it is with students. The more the shape leans to the "
    "upper right, the more high scores go with a high background.",
    draw,
    is_diagnostic=True,
)
