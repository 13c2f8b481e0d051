"""How far each country's profile lies from each other's."""

import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.heatmap import heatmap

MOST_WITH_TIPS = 45
"""Past this many countries, a tooltip on each of the cells would swell the report."""


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.divergence is None or study.groups is None:
        return None
    order = study.groups["country"].to_list()
    cells = study.divergence.unpivot(
        order, index="country", variable_name="column", value_name="value"
    )
    cells = atlas.named(cells, pl.format("{} from {}", pl.col("value").round(2), "column"))
    measure = {"js": "Jensen-Shannon distance", "kl": "Kullback-Leibler divergence"}[
        study.settings.distance
    ]
    return heatmap(
        cells if len(order) <= MOST_WITH_TIPS else cells.drop("tip"),
        atlas,
        order,
        order,
        measure,
        reverse=True,
    )


FIGURE = Figure(
    "Distance between the countries' profiles",
    "The darker a cell, the more alike two countries are in what predicts achievement. Dark blocks "
    "along the diagonal are groups.",
    draw,
)
