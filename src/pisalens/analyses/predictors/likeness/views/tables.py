"""The tables on which countries are alike that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    if study.neighbours is not None and study.distances is not None:
        yield TitledTable(
            "Each country's nearest neighbours (distance; share of half-samples that agree)",
            _neighbours(study.neighbours, study.distances, atlas),
        )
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


def _neighbours(neighbours: pl.DataFrame, distances: pl.DataFrame, atlas: Atlas) -> pl.DataFrame:
    rows = []
    for (code,), own in neighbours.group_by("country", maintain_order=True):
        nearest = own.head(3).select("neighbour", "distance", "support").iter_rows()
        alike = distances.filter(country=code, told_apart=False)["other"]
        rows.append(
            {
                "country": code,
                "nearest": ", ".join(
                    f"{atlas.name(other)} ({distance:.2f}; {support:.0%})"
                    for other, distance, support in nearest
                ),
                "cannot_be_told_from": listing(sorted(map(atlas.name, alike)), 4),
            }
        )
    return pl.DataFrame(rows)
