"""A tree of countries as a figure."""

from collections.abc import Collection, Mapping, Sequence

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import COLOURS, GREY, INK, chart, legend_columns, row_height
from pisalens.present.figures.picked import is_picked
from pisalens.text import join_codes, split_codes

Groups = Mapping[str, Sequence[str]]
"""Each group's countries, by its name in the legend."""
NO_GROUP = "In no group"
HOW_TO_READ = (
    "Follow the lines from two countries' names to the left: the sooner they meet, the more alike "
    "the countries are"
)
NARROW_NAMES = 105


def leaves(merges: pl.DataFrame) -> list[str]:
    return split_codes(f"{merges['left'][-1]} {merges['right'][-1]}")


def leaf_scale(count: int) -> alt.Scale:
    return alt.Scale(domain=[-0.5, count - 0.5], reverse=True, nice=False)


def group_of(groups: Groups) -> dict[str, str]:
    return {code: name for name, codes in groups.items() for code in codes}


def group_colour(groups: Groups, atlas: Atlas) -> alt.Color:
    """Colour the column `group`. Branches between the groups are grey, and not in the legend."""
    colours = [COLOURS[place % len(COLOURS)] for place in range(len(groups))]
    legend = None
    if groups:
        columns = legend_columns([*groups])
        legend = alt.Legend(
            title=None,
            values=[*groups],
            columns=max(columns // 3, 1) if atlas.is_narrow else columns,
            symbolType="stroke",
            symbolStrokeWidth=3,
        )
    scale = alt.Scale(domain=[*groups, NO_GROUP], range=[*colours, GREY])
    return alt.Color("group:N", scale=scale, legend=legend)


def dendrogram(
    merges: pl.DataFrame, groups: Groups, atlas: Atlas, dotted: Collection[Sequence[str]] = ()
) -> alt.LayerChart:
    """Draw a tree by itself, with a dot on the branches that hold some sets of countries."""
    width = 190 if atlas.is_narrow else 460
    return branches(
        merges, groups, atlas, width, title="← less alike · more alike →", dotted=dotted
    )


def branches(
    merges: pl.DataFrame,
    groups: Groups,
    atlas: Atlas,
    width: int,
    *,
    mirrored: bool = False,
    title: str = "",
    dotted: Collection[Sequence[str]] = (),
) -> alt.LayerChart:
    """Draw the leaves on the right, or on the left if `mirrored`."""
    order, named = leaves(merges), group_of(groups)
    nodes = {join_codes([code]): (0.0, float(row)) for row, code in enumerate(order)}
    segments, dots = [], []
    for left, right, height in merges.select("left", "right", "height").iter_rows():
        (_, top), (_, bottom), both = nodes[left], nodes[right], f"{left} {right}"
        segments += [
            (*nodes[left], height, top, _shared_group(left, named)),
            (*nodes[right], height, bottom, _shared_group(right, named)),
            (height, top, height, bottom, _shared_group(both, named)),
        ]
        nodes[both] = (height, (top + bottom) / 2)
        if set(split_codes(both)) in map(set, dotted):
            dots.append(nodes[both])
    axis = alt.Axis(title=title, grid=False, labels=False, ticks=False) if title else None
    x = alt.X("x:Q", scale=alt.Scale(reverse=not mirrored, nice=False), axis=axis)
    y = alt.Y("y:Q", scale=leaf_scale(len(order)), axis=None)
    layers = [
        chart(pl.DataFrame(segments, ["x", "y", "x2", "y2", "group"], orient="row"))
        .mark_rule(strokeWidth=1.6, strokeCap="square", aria=False)
        .encode(x2="x2:Q", y2="y2:Q", color=group_colour(groups, atlas)),
        *_names(order, named, atlas, mirrored),
    ]
    if dots:
        marks = chart(pl.DataFrame(dots, ["x", "y"], orient="row"))
        layers.append(marks.mark_circle(size=45, color=INK, opacity=1, aria=False))
    return alt.LayerChart(
        layer=[layer.encode(x=x, y=y) for layer in layers],
        width=width,
        height=row_height(len(order)) * len(order),
    )


def _shared_group(codes: str, named: Mapping[str, str]) -> str:
    found = {named.get(code, NO_GROUP) for code in split_codes(codes)}
    return found.pop() if len(found) == 1 else NO_GROUP


def _names(
    order: Sequence[str], named: Mapping[str, str], atlas: Atlas, mirrored: bool
) -> list[alt.Chart]:
    frame = pl.DataFrame({"country": order, "y": range(len(order)), "x": 0.0})
    # With many groups, two share a colour, and the tooltip tells them apart.
    group = pl.col("country").replace_strict(named, default=NO_GROUP) if named else None
    labels, picked = chart(atlas.named(frame, group)), is_picked(atlas)
    return [
        labels.transform_filter(test)
        .mark_text(
            align="right" if mirrored else "left",
            dx=-5 if mirrored else 5,
            color=INK,
            fontWeight="bold" if test is picked else "normal",
            limit=NARROW_NAMES if atlas.is_narrow else 0,
        )
        .encode(text="name:N")
        for test in (picked, alt.LogicalNotPredicate(**{"not": picked}))
    ]
