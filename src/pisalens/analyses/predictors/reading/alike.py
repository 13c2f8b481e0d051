"""The countries that are most like one another in what predicts achievement."""

import re

import polars as pl

from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.words import absence
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.data.countries import find_country, is_region, without_overlaps
from pisalens.errors import listing
from pisalens.present.atlas import Atlas

SUBJECT = "what predicts achievement"
MOST_NAMED = 3
FIRM = 2 / 3
"""The support from which a neighbour is said to be more than this sample's."""


@once_per_study
def overlapping(study: PredictorsStudy) -> frozenset[tuple[str, str]]:
    """Pair each region with its own country, both ways round. Their likeness is no finding."""
    names = study.run.country_names
    # A code can pass to another region between cycles, but a name such as `Florida (USA)` tells.
    brackets = {code: re.findall(r"\((.+)\)$", name) for code, name in names.items()}
    homes = {
        code: home
        for code, found in brackets.items()
        if found and (home := find_country(found[0])) and home != code
    }
    pairs = [
        (region, other)
        for region in names
        if region in homes or is_region(region)
        for other in names
        if without_overlaps([region, other], homes, has_benchmarks=False) == (other,)
    ]
    return frozenset(pairs + [(other, region) for region, other in pairs])


@once_per_study
def pairs_of(study: PredictorsStudy) -> pl.DataFrame | None:
    """Give the `distances` between separate countries, with each one's others by `rank`.

    `support` is that of the table `neighbours`, which only the nearest have.
    """
    if study.distances is None:
        return None
    own, rows = overlapping(study), study.distances.select("country", "other").rows()
    pairs = study.distances.filter(pl.Series([pair not in own for pair in rows]))
    pairs = pairs.sort("country", "distance", "other").with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("country")
    )
    if study.neighbours is None:
        return pairs.with_columns(support=pl.lit(None, pl.Float64))
    supports = study.neighbours.select("country", "support", other="neighbour")
    return pairs.join(supports, ["country", "other"], "left", maintain_order="left")


def others_of(study: PredictorsStudy, country: str) -> pl.DataFrame:
    """Give a country's rows of `pairs_of`, the nearest first, if it was compared."""
    pairs = pairs_of(study)
    return pl.DataFrame() if pairs is None else pairs.filter(country=country)


def most_alike(study: PredictorsStudy, country: str, most: int = MOST_NAMED) -> pl.DataFrame:
    """Give the countries that `alike_sentence` names: `rank`, `other`, `distance` and `is_firm`.

    There are none for a country that cannot be told from most others, since noise would pick them.
    """
    own = others_of(study, country)
    if own.is_empty() or 2 * own["told_apart"].sum() < own.height:
        return pl.DataFrame(schema={"rank": int, "other": str, "distance": float, "is_firm": bool})
    nearest = own.head(min(most, own.height // 2))
    # One that lies closer to the typical distance than to the least is not near.
    least, typical = own.select(least=pl.min("distance"), typical=pl.median("distance")).row(0)
    nearest = nearest.filter(pl.col("distance") <= (least + typical) / 2)
    return nearest.select(
        "rank", "other", "distance", is_firm=pl.col("support").fill_null(0) >= FIRM
    )


def not_compared(study: PredictorsStudy, country: str, atlas: Atlas) -> str:
    """Say why a country is not among those compared, or nothing if it is."""
    if why := absence(study, country, atlas):
        return why
    compared = study.divergence if study.distances is None else study.distances
    if compared is not None and country in compared["country"]:
        return ""
    reason = "it lacks too many of the questions that the others asked"
    if study.sample.height < 2:
        reason = "it is the only one analysed"
    elif study.settings.distance != "models":
        reason = "its answers do not clearly predict achievement"
        reason = "it takes three that can be" if compared is None else reason
    return (
        f"There is no comparison of {atlas.in_a_sentence(country)} with other countries: {reason}."
    )


def alike_sentence(study: PredictorsStudy, country: str, atlas: Atlas) -> str:
    """Name the countries most like one, or say why there are none. Profiles give no sentence."""
    if (why := not_compared(study, country, atlas)) or (
        own := others_of(study, country)
    ).is_empty():
        return why
    name, nearest = atlas.in_a_sentence(country), most_alike(study, country)
    if own.height == 1:
        verb = "clearly differs" if own["told_apart"][0] else "cannot be told apart"
        return f"In {SUBJECT}, {name} {verb} from {atlas.in_a_sentence(own['other'][0])}."
    if nearest.is_empty():
        whom = "most of the other countries" if own["told_apart"].any() else "any other country"
        return f"In {SUBJECT}, {name} cannot be told apart from {whom}."
    named = listing(map(atlas.in_a_sentence, nearest["other"]))
    opening = f"In {SUBJECT}, {name} is most like {named}"
    firm = nearest.filter("is_firm")["other"]
    if len(firm) == nearest.height:
        return f"{opening}."
    if firm.is_empty():
        return f"{opening}, though a new sample of schools might well give others."
    return f"{opening}; of these, only {atlas.listed(firm)} would likely be near in a new sample."
