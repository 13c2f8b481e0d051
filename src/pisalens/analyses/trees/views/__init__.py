"""How a tree of indicators is shown."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.papers import BAYIRLI
from pisalens.analyses.trees.indicators import TreeStudy
from pisalens.analyses.trees.views.dendrogram import HOW_TO_READ, dendrogram, group_of
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.results import Run
from pisalens.present.views import TitledTable, Views

MOST_LISTED = 30


def _groups(study: TreeStudy) -> dict[str, list[str]]:
    rows = study.groups.group_by("group", maintain_order=True).agg("country")
    return {f"Group {number}": codes for number, codes in rows.iter_rows()}


def draw(study: TreeStudy, atlas: Atlas) -> Chart:
    return dendrogram(study.indicator_tree, _groups(study), atlas)


def tables(study: TreeStudy, atlas: Atlas) -> Iterator[TitledTable]:
    names = pl.Series([*map(atlas.name, study.groups["country"])])
    rows = study.groups.sort("group", names).join(
        study.indicators, "country", maintain_order="left"
    )
    # The page would give decimals to only the smaller values of an income.
    large = [each for each in rows[:, 2:] if max(each.abs()) >= 1000]
    whole = (pl.Series(each.name, [f"{value:,.0f}" for value in each]) for each in large)
    yield TitledTable("The indicators, group by group", rows.with_columns(whole))


def findings(study: TreeStudy, atlas: Atlas) -> Iterator[str]:
    groups = _groups(study)
    if not atlas.focus:
        count = f"{len(groups)} groups" if len(groups) > 1 else "one group"
        yield f"By their indicators, the {study.groups.height} countries were sorted into {count}."
        yield from (
            f"{name}: {atlas.listed(codes, MOST_LISTED)}." for name, codes in groups.items()
        )
        return
    name = atlas.in_a_sentence(atlas.focus)
    if not (own := group_of(groups).get(atlas.focus)):
        yield f"The tree lacks {name}, for which an indicator is missing."
        return
    peers = atlas.listed(set(groups[own]) - {atlas.focus}, MOST_LISTED)
    yield f"By its indicators, {name} is in {own.lower()}, {f'with {peers}' if peers else 'alone'}."


def methods(study: TreeStudy) -> Iterator[str]:
    yield (
        "Following Bayirli, Kaygun and Öz (2023), countries were clustered by Ward's method on "
        f"{listing(study.indicators.columns[1:])} ({scaling_words(study.run)})."
    )


def scaling_words(run: Run) -> str:
    return "scaled to 0..1" if run.settings["scaling"] == "minmax" else "not scaled"


INDICATORS = Figure(
    "Which countries are alike socio-economically?",
    f"{HOW_TO_READ} in the indicators. Colours mark the groups.",
    draw,
    findings=findings,
    leads=True,
    has_narrow_layout=True,
)
VIEWS = Views(
    section="Socio-economic groups",
    figures={"indicator_tree": INDICATORS},
    tables=tables,
    methods=methods,
    references=(BAYIRLI,),
    uses_design=False,
)
