"""The clusters on the grid of background by score, and on a map."""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.data.countries import is_region, iso_code, iso_number
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    COLOURS,
    INK,
    PALE,
    Chart,
    Figure,
    chart,
    panel,
)

MAP_WIDTH, HEIGHT = 560, 270


class Style(TypedDict):
    """How a cell or a country shows its cluster and its support."""

    color: alt.Color
    opacity: alt.Opacity


class World(TypedDict):
    outlines: object
    """The countries as TopoJSON."""
    markers: dict[str, list[float]]
    """The longitude and the latitude of each country that is too small to see."""


def cluster_colour(cluster: int) -> str:
    """Give a cluster the same colour in every figure."""
    return COLOURS[(cluster - 1) % len(COLOURS)]


@cache
def _world() -> World:
    world: World = json.loads(Path(__file__).with_name("world.json").read_text(encoding="utf-8"))
    return world


def draw(study: NetworkStudy, atlas: Atlas) -> Chart:
    modules, cells, countries = (
        latest(f).filter(schools="all") for f in (study.modules, study.cells, study.clusters)
    )
    modules = modules.with_columns(
        key=pl.format(
            "{}: {} (the cluster's support is {})",
            "cluster",
            "description",
            pl.col("support").round(2),
        )
    )
    scale = alt.Scale(
        domain=modules["key"].to_list(), range=[cluster_colour(n) for n in modules["cluster"]]
    )
    legend = alt.Legend(
        title=None, orient="bottom", columns=1, symbolType="square", symbolOpacity=1
    )
    style = Style(
        color=alt.Color("key:N", scale=scale, legend=legend),
        opacity=alt.Opacity(
            "support:Q", scale=alt.Scale(domain=[0, 1], range=[0.15, 1]), legend=None
        ),
    )
    detail = pl.format("cluster {}, own support {}", "cluster", pl.col("support").round(2))
    keys, size = modules.select("cluster", "key"), study.networks["quantiles"][0]
    quantiles = alt.Scale(domain=list(range(1, size + 1)))
    grid = chart(
        cells.join(keys, on="cluster").with_columns(tip=detail),
        "background_quantile",
        "score_quantile",
        "key",
        "support",
        "tip",
    )
    grid = grid.mark_rect(stroke="white").encode(
        x=alt.X(
            "background_quantile:O",
            scale=quantiles,
            title=f"{study.background_label}, quantile",
            axis=alt.Axis(labelAngle=0),
        ),
        y=alt.Y(
            "score_quantile:O",
            scale=alt.Scale(domain=list(range(size, 0, -1))),
            title=f"{study.domain_label}, quantile",
        ),
        **style,
    )
    countries = atlas.named(countries.join(keys, on="cluster", maintain_order="left"), detail)
    mapped = countries.with_columns(
        id=pl.Series([_map_id(code, atlas) for code in countries["country"]], dtype=pl.String)
    )
    beside = (
        _list(countries, style)
        if mapped["id"].null_count() > mapped.height / 2
        else _map(mapped, style)
    )
    return alt.hconcat(
        panel(grid.properties(width=HEIGHT - 30, height=HEIGHT - 30), "Cells"),
        panel(beside, "Countries"),
    )


def _map_id(code: str, atlas: Atlas) -> str | None:
    """A region colours its country, unless that country or an earlier region of it takes part."""
    others = [other for other in atlas.names if iso_code(other) == iso_code(code)]
    if min(others, key=is_region) != code:
        return None
    return "XKX" if iso_code(code) == "XKX" else iso_number(code)


def _map(countries: pl.DataFrame, style: Style) -> Chart:
    world = _world()
    outlines = alt.Chart(
        {
            "values": json.dumps(world["outlines"]),
            "format": {"type": "topojson", "feature": "countries"},
        }
    )
    rows = countries.drop_nulls("id").select("id", "key", "support", "tip")
    shapes = (
        outlines.mark_geoshape(stroke="white", strokeWidth=0.3)
        .transform_lookup(
            "id", alt.LookupData({"values": rows.to_dicts()}, "id", ["key", "support", "tip"])
        )
        .transform_filter("isValid(datum.key)")
    )
    layers = [
        outlines.mark_geoshape(fill=PALE, stroke="white", strokeWidth=0.3, aria=False),
        shapes.encode(tooltip="tip:N", description="tip:N", **style),
    ]
    if not (small := rows.filter(pl.col("id").is_in([*world["markers"]]))).is_empty():
        places = pl.DataFrame(
            [world["markers"][number] for number in small["id"]],
            {"lon": pl.Float64, "lat": pl.Float64},
            orient="row",
        )
        markers = chart(small.hstack(places)).mark_circle(size=30, stroke=INK, strokeWidth=0.5)
        layers.append(markers.encode(longitude="lon:Q", latitude="lat:Q", **style))
    return alt.layer(*layers).project("equalEarth").properties(width=MAP_WIDTH, height=HEIGHT)


def _list(countries: pl.DataFrame, style: Style) -> Chart:
    """List the countries in place of the map, if most of them are on none."""
    per_column = max(-(-countries.height // 5), min(countries.height, 12))
    frame = (
        countries.sort("cluster", "name")
        .with_row_index()
        .with_columns(
            x=pl.col("index") // per_column * 112 + 8, y=pl.col("index") % per_column * 18 + 9
        )
    )
    base = chart(frame, "x", "y", "name", "key", "support", "tip").encode(
        x=alt.X("x:Q", scale=None), y=alt.Y("y:Q", scale=None)
    )
    layers = (
        base.mark_square(size=130).encode(**style),
        base.mark_text(align="left", dx=10, color=INK).encode(text="name:N"),
    )
    return alt.layer(*layers).properties(
        width=112 * -(-countries.height // per_column), height=18 * per_column
    )


FIGURE = Figure(
    "Clusters of background and performance",
    "A cluster is a set of countries together with the cells in which they have more students than "
    "all countries together. Its words describe its countries' means, beside the average of all. "
    "The paler a cell or a country, the less often other samples would keep it in its cluster. The "
    "findings name only countries that other grids and weightings keep there too. A "
    "region colours its whole country. A blank cell is in no cluster. Map made with Natural Earth.",
    draw,
)
