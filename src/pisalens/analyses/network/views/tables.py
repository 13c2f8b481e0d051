"""The tables of the network that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.analyses.network.views.places import places
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable
from pisalens.text import split_codes


def tables(study: NetworkStudy, atlas: Atlas) -> Iterator[TitledTable]:
    several = ["cycle"] if study.clusters["cycle"].n_unique() > 1 else []
    placed = places(study).with_columns(name=pl.col("country").replace(dict(atlas.names)))
    yield TitledTable(
        "Each country's cluster",
        placed.filter(schools="all")
        .sort(*several, "cluster", "name")
        .select(
            *several,
            "cluster",
            "country",
            pl.col("words").alias("the cluster's countries have"),
            pl.col("is_firm").alias("its place is certain"),
        ),
    )
    yield TitledTable(
        "How often other samples give the same clusters",
        placed.sort(*several, "schools", "cluster", "name").select(
            *several,
            pl.format("{} schools", "schools").alias("among"),
            "cluster",
            _percent("cluster_support").alias("the whole cluster comes out again"),
            "country",
            _percent("support").alias("this country stays with its cluster's core"),
            pl.col("holds").alias("it stays under other grids and weightings"),
        ),
        is_diagnostic=True,
    )
    sensitivity = latest(study.sensitivity).drop("domain", "cycle", "schools")
    moving = [
        listing(map(atlas.name, split_codes(codes)), 200)
        for codes in sensitivity["countries_that_move"]
    ]
    yield TitledTable(
        "How far the clusters depend on the grid and the weighting (agreement is 1 for the same "
        "clusters, 0 for chance)",
        sensitivity.with_columns(countries_that_move=pl.Series(moving, dtype=pl.String)).rename(
            {"weighting": "weighting of the countries", "quantiles": "boxes on a side of the grid"}
        ),
        is_diagnostic=True,
    )


def _percent(share: str) -> pl.Expr:
    return pl.format("{}%", (100 * pl.col(share)).round().cast(pl.Int64))
