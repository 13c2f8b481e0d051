"""The tables on which countries are alike that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    if study.groups is not None and study.tree_comparison is not None:
        yield TitledTable("Groups of countries", study.groups.drop("domain"))
        yield TitledTable(
            "Agreement between the trees",
            study.tree_comparison.select(
                pl.col("measure").str.replace_all("_", " "),
                "estimate",
                pl.col("p_value").round(4).cast(pl.String),
            ),
        )
