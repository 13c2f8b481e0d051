"""The tables on the score that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.score.views.shifts import named_pairs
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import tables as shared
from pisalens.present.atlas import Atlas
from pisalens.present.cells import with_se
from pisalens.present.views import TitledTable


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    yield from shared.tables(study, atlas)
    if study.interactions is not None and study.sample.height > 1:
        strongest = with_se(named_pairs(study.interactions.filter(rank=1), study), 1)
        yield TitledTable(
            "The two questions that most work together; chance also gives such pairs",
            strongest.sort("estimate", descending=True).select(
                "country",
                pl.col("name").alias("pair"),
                pl.col("text").alias("Joint shift in score points (standard error)"),
            ),
            is_diagnostic=True,
        )
