"""The network's findings. They name a country only where its place is firm."""

from collections.abc import Iterator
from math import inf

import polars as pl

from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.analyses.network.views.places import main_places, places
from pisalens.present.atlas import Atlas
from pisalens.present.sentences import capitalised, kind_of, some_of

PATTERN = "a pattern of background and scores"
MOST_IN_SUMMARY = 5
HERE = ", compared with all the countries here"
"""A country can be below the survey's own average, which the page also gives, and above theirs."""


def membership(study: NetworkStudy, atlas: Atlas) -> Iterator[str]:
    placed = main_places(study)
    if code := atlas.sole_country:
        yield _own_place(placed, code, atlas)
    else:
        yield from _all_places(placed, atlas)
    if len(cycles := study.networks["cycle"].unique(maintain_order=True)) > 1:
        yield f"These findings are about {cycles[-1]}, the latest of the {len(cycles)} cycles."


def summary(study: NetworkStudy, atlas: Atlas) -> str:
    """Count a large cluster's countries, since a list of them would fill the page's opening."""
    if code := atlas.sole_country:
        return _own_place(main_places(study), code, atlas, MOST_IN_SUMMARY)
    return next(membership(study, atlas))


def _own_place(placed: pl.DataFrame, code: str, atlas: Atlas, most: float = inf) -> str:
    name = capitalised(atlas.in_a_sentence(code))
    if (own := placed.filter(country=code)).is_empty():
        return (
            f"{name} is in no cluster: the data lack it, or hold too few of its students with a "
            "score and background."
        )
    number = own["cluster"][0]
    if not own["is_firm"][0]:
        return (
            f"{name} has no certain place among the patterns of background and scores. It lies "
            f"in cluster {number} here, but that can change with {_causes(own)}."
        )
    cluster = placed.filter(cluster=number)
    others = cluster.filter("is_firm", pl.col("country") != code)["country"]
    if others.is_empty():
        return _named(cluster, atlas, HERE)
    company = atlas.listed(others, len(others))
    if len(others) > most:
        company = f"{len(others)} other {kind_of(others)}"
    return f"{name} shares {PATTERN} with {company} (cluster {number}: {own['words'][0]}{HERE})."


def _all_places(placed: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    firm, unsure = placed.filter("is_firm"), placed.filter(~pl.col("is_firm"))
    numbers = firm["cluster"].unique().sort()
    if placed["cluster"].n_unique() == 1:
        yield f"The countries do not fall into clusters by {PATTERN}."
        return
    if firm.is_empty():
        yield f"No cluster by {PATTERN} is certain: each can change with {_causes(unsure)}."
        return
    clusters = "one cluster" if len(numbers) == 1 else f"{len(numbers)} clusters"
    who = some_of(firm.height, placed.height, kind_of(placed["country"]))
    have = "has" if firm.height == 1 else "have"
    place = f"a certain place, in {clusters}"
    yield f"By their patterns of background and scores, {who} {have} {place}."
    yield from (_named(placed.filter(cluster=number), atlas) for number in numbers)
    if unsure.height:
        whose = "the other" if unsure.height == 1 else f"the other {unsure.height}"
        yield f"The place of {whose} can change with {_causes(unsure)}."


def _named(cluster: pl.DataFrame, atlas: Atlas, remark: str = "") -> str:
    """Name those of a cluster's countries whose place is firm."""
    firm = cluster.filter("is_firm")["country"]
    who = capitalised(atlas.listed(firm, len(firm)))
    which = f"(cluster {cluster['cluster'][0]}: {cluster['words'][0]}{remark})"
    if cluster.height == 1:
        return f"{who} has {PATTERN} of its own {which}."
    if len(firm) == 1:
        return f"{who} is the one certain member among the {cluster.height} of its cluster {which}."
    return f"{who} share a pattern {which}."


def _causes(unsure: pl.DataFrame) -> str:
    causes = [] if unsure["is_supported"].all() else ["another sample"]
    if not unsure["holds"].all():
        causes.append("another fair way to draw the grid or count the countries")
    return ", or with ".join(causes)


def by_sector(study: NetworkStudy, atlas: Atlas) -> Iterator[str]:
    """Tell the picked country's place in the networks of public and of private schools."""
    placed, code = latest(places(study)), atlas.sole_country
    if not code or code not in placed["country"]:
        return
    name = atlas.in_a_sentence(code)
    for schools in latest(study.networks).filter(pl.col("schools") != "all")["schools"]:
        network = placed.filter(schools=schools)
        opening = f"Among {schools} schools alone, {name}"
        if (own := network.filter(country=code)).is_empty():
            yield f"{opening} is left out: too few of its schools are known to be {schools}."
        elif not own["is_firm"][0]:
            yield f"{opening} has no certain place: another sample can change its cluster."
        else:
            others = network.filter(
                "is_firm", pl.col("country") != code, cluster=own["cluster"][0]
            )["country"]
            company = atlas.listed(others, len(others)) or "no other country for certain"
            yield f"{opening} is in a cluster with {company}."
