"""Performance against equity, with a point for each country."""

import polars as pl

from pisalens.analyses.equity.request import QUARTERS
from pisalens.present.atlas import Atlas
from pisalens.present.cells import sound_rows
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.scatter import Axis, country_points
from pisalens.present.results import Result

WIDTH, HEIGHT = 620, 440


def draw(result: Result, atlas: Atlas) -> Chart | None:
    rows = sound_rows(result).filter(pl.col("country").is_in([*atlas.names]))
    frame = (
        rows.group_by("country", maintain_order=True)
        .agg(
            score=pl.col("estimate").filter(pl.col("term").is_in(QUARTERS)).mean(),
            strength=pl.col("estimate").filter(pl.col("term") == "strength").first(),
        )
        .drop_nulls()
    )
    if result.by or frame.height < 3:
        return None
    frame = atlas.named(
        frame,
        pl.format(
            "mean {}, {}% explained",
            pl.col("score").round(0).cast(pl.Int64),
            pl.col("strength").round(1),
        ),
    )
    x = Axis("strength", "Percent of the variance in scores that background explains", WIDTH)
    centre = frame.select(pl.col("strength", "score").mean())
    return country_points(
        frame,
        x,
        Axis("score", "Mean score of the students whose background is known", HEIGHT),
        centre,
        atlas,
    )


FIGURE = Figure(
    "Performance against equity",
    "Higher is better performance, and further left a weaker tie between scores and "
    "socio-economic background. Dashed lines are the countries' averages. In a crowd, point at a "
    "mark for its name.",
    draw,
)
