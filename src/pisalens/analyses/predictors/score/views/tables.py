"""The tables on the score that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.score.views.figures import named_pairs
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import tables as shared
from pisalens.present.atlas import Atlas
from pisalens.present.cells import with_se
from pisalens.present.views import TitledTable


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    performance, *others = shared.tables(study, atlas)
    yield performance
    if study.interactions is not None and study.sample.height > 1:
        strongest = with_se(named_pairs(study.interactions.filter(pl.col("rank") == 1)), 2)
        yield TitledTable(
            "The strongest interaction in score points (standard error); chance also gives some",
            strongest.select("country", pair="name", mean_absolute_interaction="text"),
        )
    yield from others
