"""The figures of several cycles: the course of segregation, and its tie with results."""

import altair as alt
import polars as pl

from pisalens.analyses.sectors.breaks import OTHER_COVER, OTHER_SOURCE
from pisalens.analyses.sectors.changes import MEAN, OTHER_ITEMS
from pisalens.analyses.sectors.compared import PRIVATE_SHARE
from pisalens.analyses.sectors.segregation import isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views import over_time_words
from pisalens.analyses.sectors.views.phrases import quarter_names
from pisalens.analyses.sectors.views.words import GAPS
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import (
    Chart,
    Figure,
    country_axis,
    intervals,
    panel,
    with_interval,
)
from pisalens.present.figures.over_years import lines_over_years
from pisalens.present.figures.picked import about, picked_name
from pisalens.present.figures.scatter import Axis, country_points
from pisalens.present.sentences import capitalised

SIDE = 300


def _isolated(study: SectorsStudy) -> dict[str, str]:
    """Give each whole index a heading."""
    names = quarter_names(study).items()
    return {isolation_term(quarter): capitalised(name) for quarter, name in names}


def draw_course(study: SectorsStudy, atlas: Atlas) -> Chart | None:
    if study.segregation is None or (changes := study.segregation_changes) is None:
        return None
    # A line would join points that do not compare.
    broken = changes.filter(
        pl.col("flag").str.contains_any([OTHER_SOURCE, OTHER_COVER, OTHER_ITEMS])
    ).select("country", "term", year="since")
    points = study.segregation.drop_nulls("se").join(
        changes, on="country", how="semi", maintain_order="left"
    )
    points = points.join(broken, on=broken.columns, how="anti", maintain_order="left")
    subjects = {
        "Percent of students in private schools": {PRIVATE_SHARE: ""},
        "Mean score": {MEAN: ""},
        "Isolation, from 0 (evenly mixed) to 1": _isolated(study),
        "Private minus public, in score points": GAPS,
    }
    panels = []
    for title, names in subjects.items():
        parts = [
            points.filter(term=term).with_columns(series=pl.lit(n)) for term, n in names.items()
        ]
        if (frame := pl.concat(parts)).height:
            tip = pl.format("{} {}: {}", "series", "year", with_interval(3)).str.strip_chars()
            lines = lines_over_years(
                about(frame.with_columns(tip=tip)),
                None,
                years=study.years,
                zero=MEAN not in names,
                width=SIDE,
                height=170,
            )
            panels.append(panel(lines, title))
    if not panels:
        return None
    both = alt.concat(*panels, columns=2).resolve_scale(color="independent")
    return both.properties(title=picked_name(atlas))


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
        f"Change in isolation, {frame['since'][0]} to {frame['year'][0]}",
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
    layout = alt.vconcat if atlas.is_narrow else alt.hconcat
    return layout(*panels).properties(title=f"{changes['since'][0]} to {changes['year'][0]}")


def _scatter(frame: pl.DataFrame, atlas: Atlas) -> Chart:
    detail = pl.format("isolation {}, score {}", pl.col("x").round(3), pl.col("y").round(1))
    x, y = Axis("x", "Change in isolation", SIDE), Axis("y", "Change in the mean score", SIDE)
    no_change = pl.DataFrame({"x": [0.0], "y": [0.0]})
    return country_points(atlas.named(frame, detail), x, y, no_change, atlas)


COURSE = Figure(
    "How have the sectors and isolation changed?",
    "Each point is one survey year, and the upright line through it the 95% interval. A year has "
    "no point if it had too few schools to compare, or if it does not compare with the latest.",
    draw_course,
    findings=over_time_words.of_course,
    leads=True,
)
CHANGES = Figure(
    "Where did isolation rise or fall?",
    "Right of zero, that quarter of the students came to share its schools less with the others. "
    "Each line is a 95% interval. About one in twenty misses zero by chance, which the findings "
    "allow for.",
    draw_changes,
    findings=over_time_words.of_changes,
    leads=True,
)
BESIDE_RESULTS = Figure(
    "Did results fall where isolation rose?",
    "Each point is a country, and the dashed lines mark no change. In the lower right, isolation "
    "rose and scores fell. A pattern across countries does not show a cause.",
    draw_beside_results,
    findings=over_time_words.beside_results,
    has_narrow_layout=True,
)
