"""The clusters on a map of the world, and on one of Europe."""

import json
from functools import cache
from pathlib import Path
from typing import TypedDict

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy
from pisalens.analyses.network.views.places import cluster_colour, main_places
from pisalens.data.countries import is_region, iso_code, iso_number
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import GREY, INK, NARROW_WIDTH, PALE, Chart, Figure, chart, panel

UNCERTAIN = "No certain place"


class World(TypedDict):
    outlines: object
    """The countries as TopoJSON."""
    markers: dict[str, list[float]]
    """The longitude and the latitude of each country that is too small to see."""


@cache
def _world() -> World:
    world: World = json.loads(Path(__file__).with_name("world.json").read_text(encoding="utf-8"))
    return world


def draw(study: NetworkStudy, atlas: Atlas) -> Chart | None:
    places = _on_the_map(study, atlas)
    if 2 * places.height < main_places(study).height:
        return None
    firm = places.filter("is_firm").sort("cluster").unique("key", maintain_order=True)
    keys = dict(zip(firm["key"], map(cluster_colour, firm["cluster"]), strict=True))
    if not places["is_firm"].all():
        keys[UNCERTAIN] = GREY
    colour = alt.Color(
        "key:N",
        scale=alt.Scale(domain=[*keys], range=[*keys.values()]),
        legend=alt.Legend(title=None, orient="bottom", columns=1, symbolType="square"),
    )
    width = NARROW_WIDTH - 24 if atlas.is_narrow else 480
    world = _map(places, colour).project("equalEarth").properties(width=width, height=width // 2)
    europe = (
        _map(places, colour)
        .project("azimuthalEqualArea", rotate=[-14, -52], scale=420, translate=[150, 140])
        .properties(width=300, height=270)
    )
    panels = panel(world, "The world"), panel(europe, "Europe")
    return alt.vconcat(*panels) if atlas.is_narrow else alt.hconcat(*panels)


def _on_the_map(study: NetworkStudy, atlas: Atlas) -> pl.DataFrame:
    places = main_places(study).with_columns(
        key=pl.when("is_firm")
        .then(pl.format("Cluster {}: {}", "cluster", "words"))
        .otherwise(pl.lit(UNCERTAIN))
    )
    ids = pl.Series([_map_id(code, atlas) for code in places["country"]], dtype=pl.String)
    return atlas.named(places, pl.col("key")).with_columns(id=ids).drop_nulls("id")


def _map_id(code: str, atlas: Atlas) -> str | None:
    """A region colours its country, unless that country or an earlier region of it takes part."""
    others = [other for other in atlas.names if iso_code(other) == iso_code(code)]
    if min(others, key=is_region) != code:
        return None
    return "XKX" if iso_code(code) == "XKX" else iso_number(code)


def _map(places: pl.DataFrame, colour: alt.Color) -> alt.LayerChart:
    world, rows = _world(), places.select("id", "key", "tip")
    outlines = alt.Chart(
        {
            "values": json.dumps(world["outlines"]),
            "format": {"type": "topojson", "feature": "countries"},
        }
    )
    shapes = (
        outlines.mark_geoshape(stroke="white", strokeWidth=0.3, clip=True)
        .transform_lookup("id", alt.LookupData({"values": rows.to_dicts()}, "id", ["key", "tip"]))
        .transform_filter("isValid(datum.key)")
    )
    layers = [
        outlines.mark_geoshape(fill=PALE, stroke="white", strokeWidth=0.3, clip=True, aria=False),
        shapes.encode(tooltip="tip:N", description="tip:N", color=colour),
    ]
    if not (small := rows.filter(pl.col("id").is_in([*world["markers"]]))).is_empty():
        points = pl.DataFrame(
            [world["markers"][number] for number in small["id"]],
            {"lon": pl.Float64, "lat": pl.Float64},
            orient="row",
        )
        markers = chart(small.hstack(points)).mark_circle(
            size=30, stroke=INK, strokeWidth=0.5, opacity=1, clip=True
        )
        layers.append(markers.encode(longitude="lon:Q", latitude="lat:Q", color=colour))
    return alt.LayerChart(layer=layers)


def caption(study: NetworkStudy) -> str:
    atlas = Atlas(study.run.country_names)
    mapped = _on_the_map(study, atlas)
    sentences = ["Each country has its cluster's colour. The palest are not in the comparison."]
    if any(number in _world()["markers"] for number in mapped["id"]):
        sentences.append("A dot stands for a place too small to see.")
    if any(map(is_region, mapped["country"])):
        sentences.append("A region that took part alone colours its whole country.")
    if absent := {*main_places(study)["country"]} - {*mapped["country"]}:
        sentences.append(f"The map has no outline for {atlas.listed(absent, len(absent))}.")
    return " ".join([*sentences, "Made with Natural Earth."])


FIGURE = Figure(
    "Where are the clusters?",
    caption,
    draw,
    stand_in="clusters",
    has_narrow_layout=True,
)
