"""How countries move between the clusters of several networks."""

from itertools import pairwise

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.analyses.network.views.cluster_map import cluster_colour
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    INK,
    Chart,
    Figure,
    chart,
    row_height,
)

BLOCK, BETWEEN, HEADING = 230, 70, 2.7
"""Two widths in pixels, and the rows that a cluster's heading takes."""
LINE = 11


def _alluvial(
    countries: pl.DataFrame, modules: pl.DataFrame, stages: list[str], atlas: Atlas
) -> Chart | None:
    """Both tables have a `stage` column."""
    if len(stages) < 2:
        return None
    step = row_height(countries["country"].n_unique() + 10)
    cluster = {
        (s, c): n
        for s, c, n in countries.drop_nulls("cluster")
        .select("stage", "country", "cluster")
        .iter_rows()
    }
    support = {
        (s, c): share for s, c, share in countries.select("stage", "country", "support").iter_rows()
    }
    places, tiles, headings = {}, [], []
    for column, stage in enumerate(stages):
        x, row = column * (BLOCK + BETWEEN), 1.0
        headings.append((x, 0.0, stage, True))
        for number, words, share in (
            modules.filter(stage=stage).select("cluster", "description", "support").iter_rows()
        ):
            codes = [code for (s, code), n in cluster.items() if (s, n) == (stage, number)]
            if not codes:
                continue
            row += HEADING
            background, _, scores = words.rpartition(", ")
            headings.append((x, (row - 1) * step - LINE, f"{number}: {background},", False))
            headings.append((x, (row - 1) * step, f"{scores}; support {share:.2f}", False))
            for code in sorted(
                codes, key=lambda c: ([cluster.get((s, c), 99) for s in stages], atlas.name(c))
            ):
                places[stage, code] = (x, row * step)
                tiles.append(
                    (
                        code,
                        x,
                        x + BLOCK,
                        row * step,
                        cluster_colour(number),
                        support[stage, code],
                        f"{stage}, {words}",
                    )
                )
                row += 1
            row -= 0.5
    flows = [
        (code, f"{before} {code}", x, y, cluster_colour(cluster[before, code]))
        for before, after in pairwise(stages)
        for stage, code in places
        if stage == before and (after, code) in places
        for (x0, y0), (x1, y1) in [(places[before, code], places[after, code])]
        for x, y in (
            (x0 + BLOCK, y0),
            (x0 + BLOCK + BETWEEN * 0.4, y0),
            (x1 - BETWEEN * 0.4, y1),
            (x1, y1),
        )
    ]
    at = (alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))
    colour = alt.Color("colour:N", scale=None)
    cells = pl.DataFrame(
        tiles, ["country", "x", "x2", "y", "colour", "support", "place"], orient="row"
    )
    blocks = chart(
        atlas.named(cells, pl.format("{}, support {}", "place", pl.col("support").round(2)))
    ).encode(*at)
    titles = pl.DataFrame(headings, ["x", "y", "text", "is_stage"], orient="row")
    layers = [
        blocks.mark_rule(strokeWidth=step - 1).encode(
            x2="x2:Q",
            color=colour,
            opacity=alt.Opacity(
                "support:Q", scale=alt.Scale(domain=[0, 1], range=[0.08, 0.5]), legend=None
            ),
        ),
        blocks.mark_text(align="left", dx=5, color=INK, fontSize=10).encode(text="name:N"),
        chart(titles.filter("is_stage"))
        .mark_text(align="left", color=INK, fontSize=12, fontWeight="bold", aria=False)
        .encode(*at, text="text:N"),
        chart(titles.filter(~pl.col("is_stage")))
        .mark_text(align="left", color=INK, fontSize=10, fontStyle="italic", aria=False)
        .encode(*at, text="text:N"),
    ]
    if flows:
        bands = chart(
            atlas.named(pl.DataFrame(flows, ["country", "flow", "x", "y", "colour"], orient="row"))
        )
        layers.insert(
            0,
            bands.mark_line(interpolate="basis", strokeWidth=step * 0.45, opacity=0.35).encode(
                *at, detail="flow:N", color=colour
            ),
        )
    height = max(y for _, y in places.values()) + step
    return alt.layer(*layers).properties(
        width=len(stages) * (BLOCK + BETWEEN) - BETWEEN, height=height
    )


def draw_sectors(study: NetworkStudy, atlas: Atlas) -> Chart | None:
    stage = pl.format("{} schools", pl.col("schools").str.to_titlecase())
    countries, modules = (
        latest(frame).with_columns(stage=stage) for frame in (study.clusters, study.modules)
    )
    stages = [
        s for s in ("Public schools", "All schools", "Private schools") if s in countries["stage"]
    ]
    return _alluvial(countries, modules, stages, atlas)


def draw_cycles(study: NetworkStudy, atlas: Atlas) -> Chart | None:
    countries, modules = (
        f.filter(schools="all").with_columns(stage="cycle") for f in (study.clusters, study.modules)
    )
    return _alluvial(
        countries, modules, countries["stage"].unique(maintain_order=True).to_list(), atlas
    )


_READING = (
    "Each column is a network of its own, with its own quantiles and its own average; each block "
    "is a cluster, described by its countries' means. A band that changes block is a country that "
    "changes cluster. Paler countries are less sure of their place."
)
SECTORS = Figure("Clusters for public, all and private schools", _READING, draw_sectors)
CYCLES = Figure("Clusters through time", _READING, draw_cycles)
