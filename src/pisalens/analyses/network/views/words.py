"""What the page says of the network: its findings and its methods."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.network.description import NEAR_AVERAGE, rounded
from pisalens.analyses.network.study import NetworkStudy, latest
from pisalens.present.atlas import Atlas

STABLE = 0.7
"""The support from which a network's cluster is named."""
MOST = 20
"""How many of a cluster's countries a sentence names."""


def findings(study: NetworkStudy, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    if len(cycles := study.networks["cycle"].unique(maintain_order=True)) > 1:
        yield f"These findings are about {cycles[-1]}, the latest of the {len(cycles)} cycles."
    modules, countries = (
        latest(frame).filter(schools="all") for frame in (study.modules, study.clusters)
    )
    stable = modules.filter(pl.col("support") >= STABLE)
    is_supported = pl.col("cluster").is_in(stable["cluster"].to_list()) & (
        pl.col("support").fill_null(0) >= STABLE
    )
    sure = countries.filter(is_supported, "holds")
    sentences = [
        _membership(named, countries.filter(cluster=cluster).height, words, share, atlas)
        for cluster, words, share in stable.select("cluster", "description", "support").iter_rows()
        if (named := sure.filter(cluster=cluster)["country"].to_list())
        and (not code or code in named)
    ]
    yield from sentences
    if sentences:
        yield _average(study)
    unsure = countries.filter(~is_supported | ~pl.col("holds"))
    if code and code not in countries["country"]:
        yield (
            f"{atlas.name(code)} is not in the network: the data lack it, or hold too few of its "
            "students with a score and background."
        )
    elif (unsure := unsure.filter(country=code) if code else unsure).height:
        who = atlas.name(code) if code else f"{unsure.height} of {countries.height} countries"
        verb, whose = ("has", "its") if unsure.height == 1 else ("have", "their")
        causes = ["another sample"] if unsure.filter(~is_supported).height else []
        if not unsure["holds"].all():
            causes.append("another weighting of the countries or another grid")
        yield (
            f"{who} {verb} no stable place among the patterns of background and performance: "
            f"{whose} cluster can change with {', '.join(causes)}."
        )


def _membership(named: list[str], size: int, words: str, support: float, atlas: Atlas) -> str:
    """Name the countries whose place in a cluster of `size` countries holds."""
    others = [code for code in named if code != atlas.focus]
    if size == 1:
        who = f"{atlas.name(named[0])} is a cluster of its own"
    elif len(named) == 1:
        who = f"{atlas.name(named[0])} is the one stable member of a cluster of {size} countries"
    elif atlas.focus in named:
        who = f"{atlas.name(atlas.focus or '')} shares a pattern with {atlas.listed(others, MOST)}"
    else:
        who = f"{atlas.listed(named, MOST)} share a pattern of background and performance"
    whose = "Its means" if size == 1 else "The means of that cluster's countries"
    return f"{who} (support {support:.2f}). {whose}: {words}."


def _average(study: NetworkStudy) -> str:
    pool = latest(study.networks).filter(schools="all").row(0, named=True)
    background, score = (
        rounded(pool[f"mean_{n}"], pool[f"sd_{n}"]) for n in ("background", "score")
    )
    return (
        "The average here is that of all the network's countries together, among students whose "
        f"background is known: {score} in "
        f"{study.domain_in_a_sentence}, and {background} in {study.background_label}."
    )


def methods(study: NetworkStudy) -> Iterator[str]:
    settings, seed = study.settings, study.run.settings["seed"]
    weighting = {
        "equal": "equally",
        "sample": "by its sample size",
        "population": "by its population",
    }
    resampling = {
        "design": "of the survey design and the plausible values",
        "students": "of students in proportion to their weights",
    }
    reference = {
        "full": "the full sample's",
        "typical": "that of the resample nearest to the others",
    }
    yield (
        f"Following Neuman (2022), scores ({study.domain_label}) and background "
        f"({study.background_label}) were each cut at {study.networks['quantiles'][0]} pooled "
        f"quantiles, each country counting {weighting[settings.weighting]}. A country was "
        "linked to each cell in which its share of students exceeds the pool's, by that excess, "
        "and the network clustered with two-level Infomap (Edler, Holmgren and Rosvall; best of "
        f"{settings.trials} trials). The partition shown is "
        f"{reference[settings.reference]}. Over {settings.resamples} resamples "
        f"{resampling[settings.resampling]} (seed {seed}), a cluster's support is "
        f"the share with a module within a Jaccard distance of {settings.tau}, and a country's "
        "or cell's is the share that put it in the best-matching module. A finding names a "
        f"country only if both supports are at least {STABLE}, and it keeps its cluster under each "
        "of three weightings and with two quantiles more or fewer; a cluster that merges into "
        "another, or the smaller part of one that splits, is not kept. A cluster is described as "
        "above or below average only if every member's mean lies on that side of the pool's, by "
        f"more than {NEAR_AVERAGE} of a standard deviation."
    )
