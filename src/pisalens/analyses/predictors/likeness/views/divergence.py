"""How far each country lies from each other in what predicts achievement."""

import polars as pl

from pisalens.analyses.predictors.likeness.views.nearest import DISTANCE, SAME
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.heatmap import heatmap

MOST_WITH_TIPS = 45
"""Past this many countries, a tooltip on each of the cells would swell the report."""


def _is_drawn(study: PredictorsStudy) -> bool:
    return study.divergence is not None and study.groups is not None


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.divergence is None or study.groups is None:
        return None
    order = study.groups["country"].to_list()
    cells = study.divergence.unpivot(order, index="country", variable_name="other")
    if study.distances is not None:
        same = study.distances.select("country", "other", sure=~pl.col("told_apart"))
        cells = cells.join(same, on=["country", "other"], how="left", maintain_order="left")
    names = {code: atlas.name(code) for code in order}
    cells = cells.with_columns(pl.col("value").round(2), column=pl.col("other").replace(names))
    cells = atlas.named(cells, pl.format("{} from {}", "value", "column"))
    return heatmap(
        cells if len(order) <= MOST_WITH_TIPS and not atlas.is_narrow else cells.drop("tip"),
        atlas,
        order,
        [*names.values()],
        DISTANCE,
        dot="" if study.distances is None else SAME,
        unnamed="The same countries, in the same order",
        reverse=True,
    )


FIGURE = Figure(
    "How alike is each pair of countries?",
    "Each box is a pair of countries: the darker, the more alike they are in what predicts "
    "achievement. The darkest line is each country with itself. Alike countries stand next to each "
    "other, so a group would show as a dark block along that line.",
    draw,
    findings=findings_of(lambda *_: (), _is_drawn, alike.not_compared),
    is_diagnostic=True,
    has_narrow_layout=True,
)
