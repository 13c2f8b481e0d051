"""How countries move between the clusters of several networks."""

import textwrap
from itertools import pairwise
from typing import NamedTuple

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.analyses.network.views import words
from pisalens.analyses.network.views.places import cluster_colour, places
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import GREY, INK, Chart, Figure, chart

LINE, STEP = 11, 14
"""The heights in pixels of a line of a heading, and of a country."""
MOST_ON_A_PHONE = 3
ABSENT = "Not in that column"
AT = (alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))


class Widths(NamedTuple):
    """In pixels, of a column and of the gap between two."""

    block: int
    between: int


class Heading(NamedTuple):
    x: float
    y: float
    text: str
    is_stage: bool


def _alluvial(placed: pl.DataFrame, stages: list[str], main: str, atlas: Atlas) -> Chart | None:
    """Draw a column for each `stage`. A country keeps the colour of its cluster in the main one."""
    if len(stages) < 2:
        return None
    widths = Widths(92, 18) if atlas.is_narrow else Widths(170, 70)
    stages = stages[-MOST_ON_A_PHONE:] if atlas.is_narrow else stages
    homes = placed.filter(stage=main).select("country", home="cluster")
    placed = placed.join(homes, on="country", how="left").with_columns(
        key=pl.format("Cluster {}", "home").fill_null(ABSENT)
    )
    detail = pl.format("{}, with {}", "stage", "words")
    tiles, headings = _lay_out(atlas.named(placed, detail), stages, widths)
    keys = {f"Cluster {n}": cluster_colour(n) for n in homes["home"].unique().sort()}
    keys |= {ABSENT: GREY} if tiles["home"].has_nulls() else {}
    legend = alt.Legend(
        title=f"A country's colour is its cluster under “{main}”",
        symbolType="stroke",
        symbolOpacity=0.45,
        symbolStrokeWidth=10,
        columns=3 if atlas.is_narrow else 8,
    )
    colour = alt.Color(
        "key:N", scale=alt.Scale(domain=[*keys], range=[*keys.values()]), legend=legend
    )
    blocks = chart(tiles, "x", "x2", "y", "key", "name", "tip").encode(*AT)
    titles, room = pl.DataFrame(headings), sum(widths) - 4
    layers = [
        chart(_flows(tiles, stages, widths))
        .mark_line(interpolate="basis", strokeWidth=1.5)
        .encode(*AT, detail="flow:N", color=colour),
        blocks.mark_rule(strokeWidth=STEP - 1, opacity=0.45).encode(x2="x2:Q", color=colour),
        blocks.mark_text(align="left", dx=3, color=INK, fontSize=10, limit=widths.block - 4).encode(
            text="name:N"
        ),
        chart(titles.filter("is_stage"))
        .mark_text(align="left", color=INK, fontWeight="bold", limit=room, aria=False)
        .encode(*AT, text="text:N"),
        chart(titles.filter(~pl.col("is_stage")))
        .mark_text(align="left", color=INK, aria=False, fontSize=10, fontStyle="italic")
        .encode(*AT, text="text:N"),
    ]
    width = len(stages) * sum(widths) - widths.between
    return alt.layer(*layers).properties(width=width, height=max(tiles["y"]) + STEP)


def _lay_out(
    placed: pl.DataFrame, stages: list[str], widths: Widths
) -> tuple[pl.DataFrame, list[Heading]]:
    headings, tiles = [], []
    # Countries that go the same way lie together, so that fewer lines cross.
    in_order = pl.col("stage").replace_strict(stages, range(len(stages)), default=None)
    placed = placed.with_columns(
        route=pl.col("cluster").sort_by(in_order).cast(pl.String).str.join().over("country")
    )
    for column, stage in enumerate(stages):
        x, y = column * sum(widths), LINE
        headings.append(Heading(x, y, stage, is_stage=True))
        ordered = placed.filter(stage=stage).sort("cluster", "home", "route", "name")
        for cluster in ordered.partition_by("cluster"):
            y += STEP // 2
            for part in cluster["words"][0].split(", "):
                for line in textwrap.wrap(part.capitalize(), widths.block // 5):
                    headings.append(Heading(x, y := y + LINE, line, is_stage=False))
            rows = y + STEP * (pl.int_range(pl.len()) + 1)
            tiles.append(cluster.with_columns(x=x, x2=x + widths.block, y=rows))
            y += STEP * cluster.height
    return pl.concat(tiles), headings


def _flows(tiles: pl.DataFrame, stages: list[str], widths: Widths) -> pl.DataFrame:
    """Give the four points of each line from a country's tile to its next."""
    lines, bend = [], 0.4 * widths.between
    for before, after in pairwise(stages):
        ends = tiles.filter(stage=before).join(tiles.filter(stage=after), on="country")
        for row in ends.iter_rows(named=True):
            start, end = row["x2"], row["x_right"]
            left, right = row["y"], row["y_right"]
            for x, y in ((start, left), (start + bend, left), (end - bend, right), (end, right)):
                lines.append((f"{before} {row['country']}", x, y, row["key"], row["tip"]))
    schema = {"flow": pl.String, "x": pl.Float64, "y": pl.Int64, "key": pl.String, "tip": pl.String}
    return pl.DataFrame(lines, schema, orient="row")


def draw_sectors(study: NetworkStudy, atlas: Atlas) -> Chart | None:
    stage = pl.format("{} schools", pl.col("schools").str.to_titlecase())
    placed = latest(places(study)).with_columns(stage=stage)
    stages = ("Public schools", "All schools", "Private schools")
    return _alluvial(placed, [s for s in stages if s in placed["stage"]], "All schools", atlas)


def draw_cycles(study: NetworkStudy, atlas: Atlas) -> Chart | None:
    placed = places(study).filter(schools="all").with_columns(stage="cycle")
    stages = placed["stage"].unique(maintain_order=True).to_list()
    return _alluvial(placed, stages, stages[-1], atlas)


_READING = (
    "Each column clusters the countries anew, and each block is a cluster. Its heading compares "
    "its countries' means with the average of that column. A line follows one country, so a block "
    "of several colours holds countries that are apart {}. Some moves are chance."
)
SECTORS = Figure(
    "Do the same countries go together in public and in private schools?",
    _READING.format("when all schools count"),
    draw_sectors,
    findings=words.by_sector,
    has_narrow_layout=True,
)
CYCLES = Figure(
    "Do the same countries go together in each cycle?",
    _READING.format("in the latest cycle"),
    draw_cycles,
    has_narrow_layout=True,
)
