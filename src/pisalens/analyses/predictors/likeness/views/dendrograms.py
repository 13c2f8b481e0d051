"""The tree of the countries' distances, alone and face to face with that of their indicators."""

import altair as alt
import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.trees.support import SUPPORTED
from pisalens.analyses.trees.views.dendrogram import dendrogram, group_colours, leaf_scale, leaves
from pisalens.analyses.trees.ward import Branch
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import GREY, Chart, Figure, chart, panel, row_height
from pisalens.text import split_codes


def _supports(study: PredictorsStudy) -> dict[Branch, float]:
    """Find the supported branches, each with its support."""
    merges = (
        []
        if study.profile_tree is None
        else study.profile_tree.select("left", "right", "support").rows()
    )
    return {
        frozenset(split_codes(f"{left} {right}")): share
        for left, right, share in merges
        if share >= SUPPORTED
    }


def draw_profiles(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.profile_tree is None or study.groups is None:
        return None
    return dendrogram(
        study.profile_tree,
        group_colours(study.groups, "group"),
        atlas,
        mirrored=False,
        width=460,
        supports=_supports(study),
    )


def draw_tanglegram(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if study.tanglegram is None or study.groups is None:
        return None
    left, right = (study.tanglegram.filter(tree=name) for name in ("profiles", "indicators"))
    colours, order, other = group_colours(study.groups, "group"), leaves(left), leaves(right)
    ends = pl.DataFrame(
        {
            "country": order,
            "y": range(len(order)),
            "y2": [other.index(c) for c in order],
            "colour": [colours.get(c, GREY) for c in order],
        }
    )
    lines = (
        chart(atlas.named(ends))
        .mark_rule(strokeWidth=1.2, opacity=0.8)
        .encode(
            x=alt.value(0),
            x2=alt.value(110),
            y=alt.Y("y:Q", scale=leaf_scale(len(order)), axis=None),
            y2="y2:Q",
            color=alt.Color("colour:N", scale=None),
        )
    )
    return alt.hconcat(
        panel(
            dendrogram(left, colours, atlas, mirrored=False, width=190, supports=_supports(study)),
            "By what predicts achievement",
        ),
        lines.properties(width=110, height=row_height(len(order)) * len(order)),
        panel(
            dendrogram(
                right,
                group_colours(study.groups, "indicator_group"),
                atlas,
                mirrored=True,
                width=190,
                supports={},
            ),
            "By socio-economic indicators",
        ),
        spacing=6,
    )


PROFILES = Figure(
    "Countries by what predicts achievement",
    "Countries that join near their names are alike in what predicts achievement. A dot marks a "
    f"branch that at least {SUPPORTED:.0%} of half-samples reproduce; the other branches may well "
    "be noise.",
    draw_profiles,
)
TANGLEGRAM = Figure(
    "The two trees, face to face",
    "A line joins each country's place in the two trees. The fewer lines cross between groups, the "
    "more the countries that are alike in predictors are also alike socio-economically.",
    draw_tanglegram,
)
