"""The clusters on the grid of background by score, beside the lists of their countries."""

import textwrap
from functools import partial

import altair as alt
import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.analyses.network.views import words
from pisalens.analyses.network.views.places import cluster_colour, main_places
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import INK, Chart, Figure, chart, panel
from pisalens.present.figures.picked import is_picked

SIDE, LINE, COLUMN, NARROW_COLUMN = 230, 15, 165, 140
"""In pixels: the grid's side, a line of text, and a column of names."""
AT = (alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))


def draw(study: NetworkStudy, atlas: Atlas) -> Chart:
    panels = (
        panel(_grid(study), "The students of whom a cluster has more than its share"),
        panel(_lists(main_places(study), atlas), "Its countries"),
    )
    return alt.vconcat(*panels) if atlas.is_narrow else alt.hconcat(*panels, spacing=30)


def _grid(study: NetworkStudy) -> Chart:
    size = study.networks["quantiles"][0]
    cells = latest(study.cells).filter(schools="all").drop_nulls("cluster")
    cells = cells.select(
        "background_quantile",
        "score_quantile",
        "cluster",
        colour=pl.Series([*map(cluster_colour, cells["cluster"])], dtype=pl.String),
        tip=pl.format("Cluster {}", "cluster"),
    )

    def ends(title: str) -> alt.Axis:
        labels = "datum.value == 1 ? 'Lowest' : 'Highest'"
        return alt.Axis(title=title, values=[1, size], labelExpr=labels, labelAngle=0, ticks=False)

    rising = list(range(1, size + 1))
    base = chart(cells).encode(
        x=alt.X(
            "background_quantile:O",
            scale=alt.Scale(domain=rising),
            axis=ends(study.background_label),
        ),
        y=alt.Y(
            "score_quantile:O", scale=alt.Scale(domain=rising[::-1]), axis=ends(study.domain_label)
        ),
    )
    layers = (
        base.mark_rect(stroke="white").encode(color=alt.Color("colour:N", scale=None)),
        base.mark_text(color="white", fontWeight="bold", aria=False).encode(text="cluster:N"),
    )
    return alt.layer(*layers).properties(width=SIDE, height=SIDE)


def _lists(places: pl.DataFrame, atlas: Atlas) -> Chart:
    """List each cluster's countries in columns, under a heading that serves as the legend."""
    columns, step = (2, NARROW_COLUMN) if atlas.is_narrow else (3, COLUMN)
    detail = pl.format("cluster {}", "cluster") + pl.when("is_firm").then(pl.lit("")).otherwise(
        pl.lit(", but its place is uncertain")
    )
    headings, blocks, top = [], [], 0
    for own in atlas.named(places, detail).sort("cluster", "name").partition_by("cluster"):
        number, colour = own["cluster"][0], cluster_colour(own["cluster"][0])
        for line in textwrap.wrap(f"Cluster {number}: {own['words'][0]}", step // 6 * columns):
            headings.append({"x": 0, "y": (top := top + LINE), "text": line})
        rows, place = -(-own.height // columns), pl.int_range(pl.len())
        blocks.append(
            own.with_columns(
                x=place // rows * step + 5,
                y=top + (place % rows + 1) * LINE,
                colour=pl.lit(colour),
                fill=pl.when("is_firm").then(pl.lit(colour)).otherwise(pl.lit("white")),
            )
        )
        top += rows * LINE + LINE // 2
    names = chart(pl.concat(blocks), "country", "name", "x", "y", "colour", "fill", "tip")
    names = names.encode(*AT)
    picked = is_picked(atlas)
    labels = partial(alt.Chart.mark_text, align="left", dx=9, color=INK, limit=step - 18)
    layers = (
        chart(pl.DataFrame(headings))
        .mark_text(align="left", color=INK, fontWeight="bold", aria=False)
        .encode(*AT, text="text:N"),
        names.mark_point(shape="square", size=80, opacity=1).encode(
            stroke=alt.Stroke("colour:N", scale=None), fill=alt.Fill("fill:N", scale=None)
        ),
        labels(names.transform_filter(alt.LogicalNotPredicate(**{"not": picked}))).encode(
            text="name:N"
        ),
        labels(names.transform_filter(picked), fontWeight="bold").encode(text="name:N"),
    )
    width = columns * step - 20
    return alt.layer(*layers).properties(width=width, height=top)


def caption(study: NetworkStudy) -> str:
    sentences = [
        "The grid sorts all students by their background, from left to right, and by their score, "
        "from bottom to top. A box has the number and colour of the cluster whose countries have "
        "more than their share of such students. The words compare the countries' means with "
        "the average of all the countries here, which need not be the survey's own average; "
        "“mixed” means that some lie above it and some below."
    ]
    if latest(study.cells).filter(schools="all")["cluster"].has_nulls():
        sentences.append("A blank box is in no cluster.")
    if not main_places(study)["is_firm"].all():
        sentences.append(
            "A hollow square marks a country whose place is uncertain: another sample, or another "
            "fair way to draw the grid or count the countries, can move it."
        )
    return " ".join(sentences)


FIGURE = Figure(
    "Which countries share a pattern of background and scores?",
    caption,
    draw,
    findings=words.membership,
    leads=True,
    summary=words.summary,
    has_narrow_layout=True,
)
