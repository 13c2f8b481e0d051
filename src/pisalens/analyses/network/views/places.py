"""Each country's place among the clusters, as all the network's views describe it."""

import polars as pl

from pisalens.analyses.network.description import NEAR_AVERAGE
from pisalens.analyses.network.study import NetworkStudy
from pisalens.present.figures.base import COLOURS

STABLE = 0.7
"""The support from which a cluster, or a country's place in it, is firm."""
NETWORK = ["cycle", "schools"]


def cluster_colour(cluster: int) -> str:
    """Give a cluster the same colour in every figure."""
    return COLOURS[(cluster - 1) % len(COLOURS)]


def places(study: NetworkStudy) -> pl.DataFrame:
    """Take the countries that are in a cluster, with `is_supported`, `is_firm` and `words`.

    The words hold no number. These means leave out the students whose background is unknown, so
    their digits would contradict the ranking's.
    """
    is_supported = pl.min_horizontal(pl.col("support").fill_null(0), "cluster_support") >= STABLE
    return (
        study.clusters.join(
            study.modules.select(*NETWORK, "cluster", cluster_support="support"),
            on=[*NETWORK, "cluster"],
            maintain_order="left",
        )
        .join(study.networks, on=NETWORK, suffix="_of_pool", maintain_order="left")
        .with_columns(
            is_supported=is_supported,
            is_firm=is_supported & pl.col("holds").fill_null(True),
            words=pl.format("background {}, scores {}", _side("background"), _side("score")),
        )
    )


def _side(variable: str) -> pl.Expr:
    """Say where all of a cluster's countries lie beside the pool."""
    lead = (pl.col(f"mean_{variable}") - pl.col(f"mean_{variable}_of_pool")) / pl.col(
        f"sd_{variable}"
    )
    low, high = (end.over(*NETWORK, "cluster") for end in (lead.min(), lead.max()))
    return (
        pl.when(low > NEAR_AVERAGE)
        .then(pl.lit("above average"))
        .when(high < -NEAR_AVERAGE)
        .then(pl.lit("below average"))
        .when(low < -NEAR_AVERAGE, high > NEAR_AVERAGE)
        .then(pl.lit("mixed"))
        .when(high > NEAR_AVERAGE)
        .then(pl.lit("average or above"))
        .when(low < -NEAR_AVERAGE)
        .then(pl.lit("average or below"))
        .otherwise(pl.lit("near average"))
    )


def main_places(study: NetworkStudy) -> pl.DataFrame:
    """Take the places in the latest cycle's network of all schools."""
    return places(study).filter(cycle=study.networks["cycle"][-1], schools="all")
