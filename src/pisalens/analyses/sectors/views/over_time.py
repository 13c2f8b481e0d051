"""The figures of segregation: its level and parts, its course, and its tie with results."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.breaks import OTHER_COVER, OTHER_SOURCE
from pisalens.analyses.sectors.changes import MEAN, OTHER_ITEMS
from pisalens.analyses.sectors.compared import PRIVATE_SHARE
from pisalens.analyses.sectors.segregation import BETWEEN, QUARTERS, isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.gaps import GAPS
from pisalens.analyses.sectors.views.over_time_words import quarter_names
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    COLOURS,
    Chart,
    Figure,
    chart,
    country_axis,
    intervals,
    panel,
    with_interval,
)
from pisalens.present.figures.scatter import Axis, country_points

PARTS = ("Between all schools", "Between the sectors alone")
SIDE = 300


def _isolated(study: SectorsStudy) -> dict[str, str]:
    """Give each whole index a heading."""
    names = quarter_names(study).items()
    return {isolation_term(quarter): name[0].upper() + name[1:] for quarter, name in names}


def draw_isolation(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.segregation is None:
        return None
    sound = study.segregation.drop_nulls("se")
    order = sound.filter(term=isolation_term("bottom")).sort("estimate", descending=True)["country"]
    if order.is_empty():
        return None
    panels = []
    for quarter in QUARTERS:
        terms = {isolation_term(quarter): PARTS[0], isolation_term(quarter, BETWEEN): PARTS[1]}
        own = sound.filter(pl.col("term").is_in([*terms]), pl.col("country").is_in(order.to_list()))
        frame = atlas.named(
            own.with_columns(series=pl.col("term").replace(terms)),
            pl.format("{} {}", "series", with_interval(3)),
        )
        rows = country_axis(atlas, order.to_list())
        drawn = intervals(frame, rows, "Isolation index", series=PARTS, zero=True, width=260)
        panels.append(panel(drawn, _isolated(study)[isolation_term(quarter)]))
    both = alt.hconcat(*panels).resolve_scale(x="shared")
    return both.properties(title=atlas.name(order[0])) if len(order) == 1 else both


def draw_course(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.segregation is None or study.segregation_changes is None:
        return None
    if not (code := atlas.sole_among(study.segregation_changes["country"].to_list())):
        return None
    # A line would join points that do not compare.
    broken = study.segregation_changes.filter(
        pl.col("flag").str.contains_any([OTHER_SOURCE, OTHER_COVER, OTHER_ITEMS]), country=code
    ).select("term", year="since")
    own = study.segregation.filter(country=code).drop_nulls("se")
    own = own.join(broken, on=["term", "year"], how="anti", maintain_order="left")
    subjects = {
        "Percent of students in private schools": {PRIVATE_SHARE: "Private share"},
        "Isolation index": _isolated(study),
        "Private minus public, in score points": GAPS,
        "Mean score": {MEAN: "Mean score"},
    }
    panels = [
        panel(_course(frame, names, study.years, atlas), title)
        for title, names in subjects.items()
        if (frame := own.filter(pl.col("term").is_in([*names]))).height
    ]
    return (
        alt.concat(*panels, columns=2)
        .resolve_scale(color="independent", shape="independent")
        .properties(title=atlas.name(code))
    )


def _course(
    frame: pl.DataFrame, names: dict[str, str], years: tuple[int, ...], atlas: Atlas
) -> Chart:
    series = [*names.values()]
    # Series stand a little apart, so that their intervals do not hide each other.
    step = (years[-1] - years[0]) / 40
    shifts = {term: (n - (len(names) - 1) / 2) * step for n, term in enumerate(names)}
    frame = frame.with_columns(
        series=pl.col("term").replace(names),
        at=pl.col("year") + pl.col("term").replace_strict(shifts, return_dtype=pl.Float64),
    )
    frame = atlas.named(frame, pl.format("{}, {}: {}", "series", "year", with_interval(3)))
    legend = alt.Legend(title=None, orient="bottom", columns=1) if len(series) > 1 else None
    domain = [years[0] - 4 * step, years[-1] + 4 * step]
    base = chart(frame, "at", "estimate", "ci_low", "ci_high", "series", "tip").encode(
        x=alt.X(
            "at:Q",
            title=None,
            scale=alt.Scale(domain=domain, nice=False),
            axis=alt.Axis(values=[*years], format="d"),
        ),
        color=alt.Color("series:N", scale=alt.Scale(domain=series, range=COLOURS), legend=legend),
    )
    y = alt.Y("estimate:Q", title=None, scale=alt.Scale(zero=MEAN not in names))
    shape = alt.Shape("series:N", scale=alt.Scale(domain=series), legend=legend)
    layers = (
        base.mark_line(strokeWidth=1.5).encode(y=y),
        base.mark_rule().encode(y="ci_low:Q", y2="ci_high:Q"),
        base.mark_point(filled=True, opacity=1, size=46).encode(y=y, shape=shape),
    )
    return alt.layer(*layers).properties(width=SIDE, height=170)


def longest_changes(study: SectorsStudy) -> pl.DataFrame | None:
    """Take the sound changes over the longest period that has any."""
    if study.segregation_changes is None:
        return None
    sound = study.segregation_changes.drop_nulls("se")
    return sound.filter(pl.col("since") == pl.col("since").min()) if sound.height else None


def draw_changes(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (changes := longest_changes(study)) is None:
        return None
    frame = changes.filter(pl.col("term").is_in([*_isolated(study)]))
    if frame["country"].n_unique() < 2:
        return None
    order = frame.sort("term", "estimate", descending=[False, True])["country"]
    frame = atlas.named(
        frame.with_columns(series=pl.col("term").replace(_isolated(study))),
        pl.format("{} {}", "series", with_interval(3)),
    )
    return intervals(
        frame,
        country_axis(atlas, order.unique(maintain_order=True).to_list()),
        f"Change in the isolation index, {frame['since'][0]} to {frame['year'][0]}",
        series=[*_isolated(study).values()],
        zero=True,
    )


def draw_beside_results(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if (changes := longest_changes(study)) is None:
        return None
    means = changes.filter(term=MEAN).select("country", y="estimate")
    panels = []
    for term, name in _isolated(study).items():
        frame = changes.filter(term=term).select("country", x="estimate")
        if (frame := frame.join(means, on="country", maintain_order="left")).height < 3:
            return None
        panels.append(panel(_scatter(frame, atlas), name))
    return alt.hconcat(*panels).properties(title=f"{changes['since'][0]} to {changes['year'][0]}")


def _scatter(frame: pl.DataFrame, atlas: Atlas) -> Chart:
    detail = pl.format("isolation {}, score {}", pl.col("x").round(3), pl.col("y").round(1))
    x, y = Axis("x", "Change in isolation", SIDE), Axis("y", "Change in the mean score", SIDE)
    no_change = pl.DataFrame({"x": [0.0], "y": [0.0]})
    return country_points(atlas.named(frame, detail), x, y, no_change, atlas)


ISOLATION = Figure(
    "How far students of like background keep to their own schools",
    "At 0, a quarter of the students is spread evenly over schools; at 1, it has schools to "
    "itself. The second mark, where a country has enough public and private schools, is the part "
    "that comes from the divide between them. Lines are 95% intervals.",
    draw_isolation,
)
COURSE = Figure(
    "The sectors and segregation over time",
    "Each point is one cycle, with its 95% interval. A point is missing where there were too few "
    "schools or too little overlap, or where that cycle does not compare with the latest.",
    draw_course,
)
CHANGES = Figure(
    "Where segregation rose or fell",
    "Right of zero, that quarter of the students came to share its schools less with the others. "
    "Lines are 95% intervals, so about one in twenty leaves out zero by chance.",
    draw_changes,
)
BESIDE_RESULTS = Figure(
    "The change in segregation beside the change in results",
    "Each point is a country. In the lower right, segregation rose and scores fell. Both changes "
    "are estimates, and a pattern across countries does not show a cause.",
    draw_beside_results,
)
