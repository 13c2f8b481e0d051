"""How far each country lies from each other in what predicts achievement."""

import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.heatmap import heatmap

MOST_WITH_TIPS = 45
"""Past this many countries, a tooltip on each of the cells would swell the report."""
DISTANCE = "Distance (standard deviations of the score)"
MEASURES = {
    "models": DISTANCE,
    "js": "Jensen-Shannon distance",
    "kl": "Kullback-Leibler divergence",
}


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.divergence is None or study.groups is None:
        return None
    order = study.groups["country"].to_list()
    cells = study.divergence.unpivot(
        order, index="country", variable_name="column", value_name="value"
    )
    cells = atlas.named(cells, pl.format("{} from {}", pl.col("value").round(2), "column"))
    if study.distances is not None:
        alike = study.distances.select("country", column="other", sure=~pl.col("told_apart"))
        cells = cells.join(alike, on=["country", "column"], how="left", maintain_order="left")
    return heatmap(
        cells if len(order) <= MOST_WITH_TIPS else cells.drop("tip"),
        atlas,
        order,
        order,
        MEASURES[study.settings.distance],
        reverse=True,
    )


FIGURE = Figure(
    "Distance between the countries",
    "The darker a cell, the more alike two countries are in what predicts achievement. Dark blocks "
    "along the diagonal are groups. Any dot marks two countries that cannot be told apart.",
    draw,
)
