"""Contours of where students lie in score and background."""

import altair as alt
import numpy as np
import polars as pl

from pisalens.analyses.sectors.study import SectorsStudy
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
    contours, rows = contour_generator(xs, ys, shares), []
    for percent in ENCLOSED:
        level = falling.take(np.searchsorted(falling.cumsum(), percent), mode="clip")
        for number, line in enumerate(contours.lines(level)):
            rows += [
                (x, y, step, f"{percent} {number}", f"{percent}%")
                for step, (x, y) in enumerate(np.asarray(line).tolist())
            ]
    frame = pl.DataFrame(rows, ["x", "y", "step", "line", "share"], orient="row")
    scale = alt.Scale(domain=[f"{percent}%" for percent in ENCLOSED], range=SHADES)
    return (
        chart(frame.with_columns(tip=pl.format("Encloses {} of students", "share")))
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("x:Q", title=study.background_label, scale=alt.Scale(zero=False)),
            y=alt.Y("y:Q", title=study.domain_label, scale=alt.Scale(zero=False)),
            order="step:Q",
            detail="line:N",
            color=alt.Color("share:N", scale=scale, title="Students within the line"),
        )
        .properties(width=480, height=320)
    )


FIGURE = Figure(
    "Scores over background",
    "Like a contour map, each line encloses a share of all students. The more the shape leans to "
    "the upper right, the more high scores go with a high value of the background.",
    draw,
)
