"""The findings on which countries are alike."""

from collections.abc import Iterator, Mapping

import polars as pl

from pisalens.analyses.predictors.evidence import better_than_chance, of_country
from pisalens.analyses.predictors.likeness.views.country_map import IS_MOSTLY_NOISE
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.errors import listing
from pisalens.present.atlas import Atlas

MOST_NAMED = 8
FIRM, FIRM_IN_WORDS = 2 / 3, "at least two thirds of half-samples"
"""The support from which a neighbour is named as more than this sample's."""
FEWEST_FOR_ENDS = 9
"""With fewer countries, the map's ends are plain at a glance."""
FAITHFUL = 0.8
"""A map whose distances correlate less than this with the true ones is not described."""
WEAK_LINK = 0.2
SUBJECT = "what predicts achievement"
IN_SDS = " standard deviations of the score"


def findings(study: PredictorsStudy, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    if study.distances is not None:
        if code and code not in study.distances["country"]:
            return
        if not study.distances["told_apart"].any():
            yield (
                f"No two countries can be told apart in {SUBJECT}: sampling alone could give the "
                "distances between their models. No group of countries stands out."
            )
            return
        if code:
            yield from _of_country(study, study.distances.filter(country=code), atlas)
        else:
            yield from _of_all(study, study.distances, atlas)
        yield from _transfer(study, code, atlas)
    yield from _groups(study, code, atlas)
    yield from _link(study)


def _of_all(study: PredictorsStudy, distances: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    pairs = distances.filter(pl.col("country") < pl.col("other"))
    apart, typical = pairs.select(pl.sum("told_apart"), pl.median("net_distance")).row(0)
    furthest = pairs.filter("told_apart").top_k(1, by="net_distance").row(0, named=True)
    if pairs.height == 1:
        yield (
            f"The two countries differ by more than sampling noise in {SUBJECT}. Net of that "
            "noise, their models put the same student apart by "
            f"{_with_interval(furthest, IN_SDS)}.{_difference(study, furthest, atlas)}"
        )
        return
    how_many = "All" if apart == pairs.height else f"{apart:,} of the"
    yield (
        f"{how_many} {pairs.height:,} pairs of countries "
        f"{'differs' if apart == 1 else 'differ'} by more than sampling noise in {SUBJECT}. Net of "
        f"that noise, two countries' models typically put the same student {typical:.2f}{IN_SDS} "
        "apart."
    )
    yield from _map(study, distances, atlas)
    if study.neighbours is not None:
        yield from _closest_pairs(_firm(study.neighbours, distances), atlas)
    names = atlas.listed([furthest["country"], furthest["other"]])
    yield (
        f"Furthest apart are {names}, at {_with_interval(furthest)}."
        f"{_difference(study, furthest, atlas)}"
    )


def _map(study: PredictorsStudy, distances: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    if study.country_map is None or study.country_map.height < FEWEST_FOR_ENDS:
        return
    placed = study.country_map.filter(~IS_MOSTLY_NOISE).sort("x")
    left, right = placed["country"].head(3).to_list(), placed["country"].tail(3).to_list()
    across = distances.filter(pl.col("country").is_in(left), pl.col("other").is_in(right))
    correlation = study.country_map["correlation"][0] or 0
    if placed.height >= FEWEST_FOR_ENDS and correlation >= FAITHFUL and across["told_apart"].all():
        yield (
            f"The map of these distances runs from {atlas.listed(left)} at one end to "
            f"{atlas.listed(right)} at the other."
        )


def _distinct(distances: pl.DataFrame) -> list[str]:
    """List the countries that are told apart from at least half of the others."""
    shares = distances.group_by("country").agg(pl.col("told_apart").mean())
    return shares.filter(pl.col("told_apart") >= 0.5)["country"].to_list()


def _firm(neighbours: pl.DataFrame, distances: pl.DataFrame) -> pl.DataFrame:
    """Keep the neighbours that another sample would find again, for a reason other than noise."""
    return neighbours.filter(
        pl.col("support") >= FIRM, pl.col("country").is_in(_distinct(distances))
    )


def _closest_pairs(firm: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    mutual = firm.join(
        firm.select(country="neighbour", neighbour="country"), on=["country", "neighbour"]
    ).filter(pl.col("country") < pl.col("neighbour"))
    if mutual.height:
        closest = mutual.sort("distance", "country").head(MOST_NAMED)
        named = "; ".join(map(atlas.listed, closest.select("country", "neighbour").rows()))
        more = f"; and {mutual.height - MOST_NAMED} more" if mutual.height > MOST_NAMED else ""
        yield (f"These pairs are among each other's nearest in {FIRM_IN_WORDS}: {named}{more}.")


def _of_country(study: PredictorsStudy, own: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    code = own["country"][0]
    name, alike = atlas.name(code), own.filter(~pl.col("told_apart"))["other"]
    if len(alike) == own.height:
        yield f"In {SUBJECT}, {name} cannot be told apart from any other country."
        return
    if study.neighbours is not None and _distinct(own):
        nearest = study.neighbours.filter(country=code)
        firm = _firm(nearest, own)["neighbour"]
        sure = f"{FIRM_IN_WORDS} keep {atlas.listed(firm)} among them"
        yield (
            f"In {SUBJECT}, the nearest to {name} {'are' if nearest.height > 1 else 'is'} "
            f"{listing(map(atlas.name, nearest['neighbour']))}; "
            f"{sure if len(firm) else 'another sample might well give others'}."
        )
        most = own["variables"].max()
        if len(fewer := nearest.filter(pl.col("variables") < most)["neighbour"]):
            yield (
                f"The comparison with {atlas.listed(fewer)} rests on fewer variables than others "
                "do, which tends to shorten a distance."
            )
    if len(alike):
        yield f"{name} cannot be told apart from {atlas.listed(alike, MOST_NAMED)}."
    furthest = own.filter("told_apart").top_k(1, by="net_distance").row(0, named=True)
    yield (
        f"{name} differs {'most ' if own.height > 1 else ''}from {atlas.name(furthest['other'])}: "
        "their models put the same student apart by "
        f"{_with_interval(furthest, IN_SDS)}."
        f"{_difference(study, furthest, atlas)}"
    )


def _with_interval(pair: Mapping[str, object], unit: str = "") -> str:
    low, high = pair["ci_low"], pair["ci_high"]
    return f"{pair['net_distance']:.2f}{unit} (95% interval {low:.2f} to {high:.2f})"


def _difference(study: PredictorsStudy, pair: Mapping[str, object], atlas: Atlas) -> str:
    """Write a sentence to follow another, on the clear difference that parts a pair most."""
    if study.differences is None:
        return ""
    clear = study.differences.filter("clear", country=pair["country"], other=pair["other"])
    if clear.is_empty():
        return ""
    row = clear.row(0, named=True)
    return (
        f" With the other answers equal, “{row['label']}: {row['answer']}” goes with "
        f"{row['effect']:+z.2f} standard deviations in {atlas.name(row['country'])} and "
        f"{row['other_effect']:+z.2f} in {atlas.name(row['other'])}."
    )


def _transfer(study: PredictorsStudy, code: str | None, atlas: Atlas) -> Iterator[str]:
    if study.transfer is None:
        return
    rows = of_country(study.transfer, code)
    is_own = pl.col("country") == pl.col("model_from")
    if rows.filter(is_own).select(pl.median("ci_low") <= 0).item():
        return
    # A country's own R² here is not from held-out schools, so in a few schools it can flatter.
    if 2 * better_than_chance(study, code).height <= of_country(study.best_models, code).height:
        return
    own, foreign = rows.filter(~is_own).select(pl.col("own_model", "estimate").median()).row(0)
    where = f"In {atlas.name(code)}" if code else "In the typical country"
    yield (
        f"{where}, and with non-response left aside, its own additive model explains {own:z.0%} of "
        "the differences in scores. Another country's model typically explains "
        f"{f'{foreign:.0%}' if foreign > 0 else 'none'}."
    )


def _groups(study: PredictorsStudy, code: str | None, atlas: Atlas) -> Iterator[str]:
    if study.groups is None or (code and code not in study.groups["country"]):
        return
    column = "smallest_supported_group"
    groups = [
        part["country"].to_list() for part in study.groups.drop_nulls(column).partition_by(column)
    ]
    widest: list[str] = max(groups, key=len, default=[])
    peers = [other for group in groups if code in group for other in group if other != code]
    if not groups:
        yield (
            f"No group of countries stands reliably apart in {SUBJECT}: another sample might well "
            "give another tree."
        )
    elif len(widest) > max(2 * study.groups.height / 3, 3):
        # So wide a branch shows who is outside it, and not that its members are alike.
        outside = set(study.groups["country"]).difference(widest)
        yield f"The tree reliably parts {atlas.listed(outside)} from the other {len(widest)}."
    elif not code:
        yield (
            f"By {SUBJECT}, the tree reliably groups these countries: "
            f"{'; '.join(atlas.listed(group) for group in groups)}."
        )
    elif peers:
        yield f"The tree reliably groups {atlas.name(code)} with {atlas.listed(peers)}."
    else:
        yield f"{atlas.name(code)} is in none of the tree's reliable groups."


def _link(study: PredictorsStudy) -> Iterator[str]:
    if study.tree_comparison is None:
        return
    gammas = study.tree_comparison.filter(pl.col("p_value") < 0.05, measure="bakers_gamma")
    for gamma, p_value in gammas.select("estimate", "p_value").iter_rows():
        tend = "tend, weakly," if gamma < WEAK_LINK else "tend"
        yield (
            f"Countries that are alike in their predictors {tend} to be alike "
            f"socio-economically (Baker's gamma {gamma:.2f}, p = {p_value:.2g})."
        )
        if study.settings.distance != "models":
            yield (
                "Profiles can show such a link even if every answer means the same everywhere, "
                "because richer countries give other answers. `--distance models` tests it."
            )
