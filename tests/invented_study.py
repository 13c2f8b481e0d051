"""A small study whose views use everything that the page offers, with awkward names."""

from dataclasses import dataclass, replace

import altair as alt
import polars as pl

from pisalens.present.figures.base import Figure, chart, country_axis, intervals, panel, rows_axis
from pisalens.present.figures.picked import about, picked_name
from pisalens.present.results import Run, Study
from pisalens.present.views import TitledTable, Views

AWKWARD = "</script><b>\"Q\\u\" & 'R'"
NAMES = {"AAA": "Türland", "BBB": "Beland", "CCC": "=1+1", "DDD": AWKWARD, "EEE": "Emptyland"}
LONG = "A question whose label is far longer than a phone's screen is wide, and so has to wrap"
ROWS = 150


@dataclass(frozen=True, repr=False, kw_only=True)
class Invented(Study):
    means: pl.DataFrame
    parts: pl.DataFrame


def invented(views="VIEWS", names=NAMES):
    means = pl.DataFrame(
        {"country": ["AAA", "BBB", "CCC", "DDD"], "estimate": [510.5, 1490.0, -7.5, 470.0]}
    )
    parts = pl.DataFrame(
        [
            ("AAA", "first", "Books", 3.0),
            ("AAA", "first", LONG, 2.0),
            ("AAA", "second", "Desk", 1.0),
            ("BBB", "first", "Pets", 5.0),
            ("BBB", "first", "Books", 4.0),
            ("DDD", "first", AWKWARD, 4.0),
        ],
        ["country", "panel", "name", "estimate"],
        orient="row",
    )
    return Invented(
        run=Run("invent", {}, "Simulated data", (), names, f"invented_study:{views}"),
        notes=("EEE is left out, since `ESCS` is <missing> there.",),
        means=means.filter(pl.col("country").is_in([*names])),
        parts=parts.filter(pl.col("country").is_in([*names])),
    )


def with_intervals(frame):
    return frame.with_columns(ci_low=pl.col("estimate") - 1, ci_high=pl.col("estimate") + 1)


def draw_means(study, atlas):
    frame = atlas.named(with_intervals(study.means), pl.col("estimate").cast(pl.String))
    return intervals(frame, country_axis(atlas, frame["country"].to_list()), "Score")


def draw_parts(study, atlas):
    frame = about(with_intervals(study.parts)).with_columns(tip="name")
    panels = [
        panel(intervals(part, rows_axis(), "Points", zero=True, width=150), part["panel"][0])
        for part in frame.partition_by("panel")
    ]
    return alt.hconcat(*panels).properties(title=picked_name(atlas))


def draw_check(study, atlas):
    return chart(atlas.named(study.means)).mark_circle().encode(x="estimate:Q")


def mean_findings(study, atlas):
    if not atlas.sole_country:
        yield "The countries differ."
    for value in study.means.filter(country=atlas.sole_country or "")["estimate"]:
        yield f"{atlas.name(atlas.sole_country)} scores {value}, give or take a standard error."


def tables(study, atlas):
    cells = pl.format("{} (2.5)", "estimate")
    yield TitledTable(
        "Means (standard error)",
        study.means.select(
            "country", Mean=cells, Range=pl.lit("\N{MINUS SIGN}1 to 2,000"), Nothing=pl.lit(None)
        ),
    )
    columns = {f"Heading{n}": [f"row{row}" for row in range(ROWS)] for n in range(8)}
    long = pl.DataFrame({"country": ["AAA", "BBB"] * (ROWS // 2), **columns})
    yield TitledTable("Long and wide", long, is_diagnostic=True)


VIEWS = Views(
    figures={
        "means": Figure("The means", "Points.", draw_means, findings=mean_findings, leads=True),
        "parts": Figure(
            "The parts", "One country's parts.", draw_parts, findings=lambda *_: ["Parts differ."]
        ),
        "check": Figure("A check", "Along one line.", draw_check, is_diagnostic=True),
    },
    tables=tables,
    findings=lambda study, atlas: ["The label “Parents' support” is no term."],
    uses_design=False,
)
NOTE = replace(VIEWS, is_about_focus=True, title=lambda study, atlas: "A note")
