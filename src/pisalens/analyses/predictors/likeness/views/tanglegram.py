"""The tree of the countries' distances, face to face with that of their indicators."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from pisalens.analyses.predictors.likeness.views.groups import named_groups
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.trees.views.dendrogram import (
    NO_GROUP,
    branches,
    group_colour,
    group_of,
    leaf_scale,
    leaves,
)
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure, chart, panel, row_height
from pisalens.present.sentences import capitalised

WEAK_LINK = 0.3


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.tanglegram is None or study.groups is None:
        return None
    left, right = (study.tanglegram.filter(tree=name) for name in ("profiles", "indicators"))
    groups, order, other = named_groups(study), leaves(left), leaves(right)
    named = group_of(groups)
    ends = pl.DataFrame(
        {
            "country": order,
            "y": range(len(order)),
            "y2": [other.index(code) for code in order],
            "group": [named.get(code, NO_GROUP) for code in order],
        }
    )
    # A phone has room for the two lists of names, but hardly for the trees.
    between, width = (34, 10) if atlas.is_narrow else (110, 150)
    lines = (
        chart(atlas.named(ends))
        .mark_rule(strokeWidth=1.2, opacity=0.8)
        .encode(
            x=alt.value(0),
            x2=alt.value(between),
            y=alt.Y("y:Q", scale=leaf_scale(len(order)), axis=None),
            y2="y2:Q",
            color=group_colour(groups, atlas),
        )
    )
    sides = [
        panel(branches(merges, groups, atlas, width, mirrored=mirrored), title)
        for merges, mirrored, title in (
            (left, False, "By predictors"),
            (right, True, "By indicators"),
        )
    ]
    middle = lines.properties(width=between, height=row_height(len(order)) * len(order))
    return alt.hconcat(sides[0], middle, sides[1], spacing=4)


def _not_in_both(study: PredictorsStudy, code: str, atlas: Atlas) -> str:
    why = alike.not_compared(study, code, atlas)
    if why or (study.indicators is not None and code in study.indicators["country"]):
        return why
    return f"The figure lacks {atlas.in_a_sentence(code)}, for which an indicator is missing."


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    assert study.tree_comparison is not None, "Two trees are always compared."
    link = study.tree_comparison.filter(measure="bakers_gamma").row(0, named=True)
    countries = f"countries that are alike in {alike.SUBJECT}"
    if not link["p_value"] < 0.05:
        yield f"It is not clear that {countries} are also alike socio-economically."
        return
    tend = "tend, weakly," if link["estimate"] < WEAK_LINK else "tend"
    yield f"{capitalised(countries)} {tend} to be alike socio-economically too."
    if study.settings.distance != "models":
        yield (
            "This way of comparing can show such a link just because richer countries give other "
            "answers. A run with `--distance models` tests it."
        )


FIGURE = Figure(
    "Are alike countries also alike socio-economically?",
    "The countries are sorted twice, with alike ones next to each other: on the left by what "
    "predicts achievement, and on the right by socio-economic indicators. A line joins a country's "
    "two places. The more the lines run level, the more the two orders agree.",
    draw,
    findings=findings_of(findings, lambda study: study.tanglegram is not None, _not_in_both),
    is_diagnostic=True,
    has_narrow_layout=True,
)
