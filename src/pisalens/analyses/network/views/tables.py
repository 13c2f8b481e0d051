"""The tables of the network that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable
from pisalens.text import split_codes


def tables(study: NetworkStudy, atlas: Atlas) -> Iterator[TitledTable]:
    several = ["cycle"] if study.clusters["cycle"].n_unique() > 1 else []
    schools = pl.format("{} schools", "schools")
    yield TitledTable(
        "The clusters (a cluster's support is how often other samples show it again)",
        study.modules.select(
            *several,
            schools.alias("network"),
            "cluster",
            pl.col("description").alias("its countries' means"),
            pl.col("support").alias("the cluster's support"),
        ),
    )
    index = ["country", *several]
    text = pl.format("{} ({})", "cluster", pl.col("support").round(2))
    places = study.clusters.with_columns(text=text, schools=pl.format("cluster, {}", schools))
    own = study.clusters.filter(schools="all").select(
        *index,
        pl.col("holds").alias("holds under other grids and weightings"),
        "mean_background",
        pl.col("mean_score").alias("mean score where background is known"),
    )
    yield TitledTable(
        "Each country's cluster (and its own support: how often other samples keep it there)",
        places.pivot("schools", index=index, values="text").join(
            own, on=index, maintain_order="left"
        ),
    )
    sensitivity = latest(study.sensitivity).drop("domain", "cycle", "schools")
    moving = [
        listing(map(atlas.name, split_codes(codes)), 20)
        for codes in sensitivity["countries_that_move"]
    ]
    yield TitledTable(
        "How far the clusters depend on the grid and the weighting (agreement is 1 for the same "
        "clusters, 0 for chance)",
        sensitivity.with_columns(countries_that_move=pl.Series(moving)),
    )
