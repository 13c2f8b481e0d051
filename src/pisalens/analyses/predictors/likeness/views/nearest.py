"""The picked country's nearest countries, or else the closest pairs of all."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.bars import BLUE, UNSURE, bars
from pisalens.analyses.predictors.picking import findings_of
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.picked import ALL_COUNTRIES, about, per_country
from pisalens.present.sentences import capitalised

NEAREST, MOST_LISTED = 12, 6
APART, SAME = "Clearly different", "Cannot be told apart"
DISTANCE = "Distance (0 means the same)"


def has_pairs(study: PredictorsStudy) -> bool:
    return (pairs := alike.pairs_of(study)) is not None and pairs.height > 0


@once_per_study
def each_pair_once(study: PredictorsStudy) -> pl.DataFrame:
    """Rank all pairs, the closest first. `support` is the lesser of their two."""
    pairs = alike.pairs_of(study)
    assert pairs is not None, "Nothing is drawn or written without distances."
    back = pairs.select(country="other", other="country", support_back="support")
    return (
        pairs.filter(pl.col("country") < pl.col("other"))
        .join(back, ["country", "other"])
        .sort("distance", "country", "other")
        .with_columns(
            rank=pl.int_range(1, pl.len() + 1),
            support=pl.min_horizontal(pl.col("support", "support_back").fill_null(0)),
        )
    )


def draw(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if (pairs := alike.pairs_of(study)) is None or pairs.is_empty():
        return None
    names = {code: atlas.name(code) for code in pairs["country"].unique(maintain_order=True)}
    first, second = (pl.col(side).replace(names) for side in ("country", "other"))
    is_shown = pl.col("rank") <= NEAREST
    own = about(pairs.filter(is_shown)).with_columns(name=second)
    closest = about(each_pair_once(study).filter(is_shown), ALL_COUNTRIES)
    closest = closest.with_columns(name=first + " and " + second).select(own.columns)
    ends = (pl.col(name).round(2) for name in ("distance", "net_distance", "ci_low", "ci_high"))
    rows = pl.concat([own, closest]).with_columns(
        name=pl.format("{}. {}", "rank", "name"),
        estimate="distance",
        kind=pl.when("told_apart").then(pl.lit(APART)).otherwise(pl.lit(SAME)),
        tip=pl.format("{}; without sampling noise, {} ({} to {})", *ends),
    )
    drawn = bars(
        rows.drop("ci_low", "ci_high"), DISTANCE, width=400, kinds={APART: BLUE, SAME: UNSURE}
    )
    titles = {code: f"Distance from {atlas.in_a_sentence(code)}" for code in names}
    return drawn.properties(title=per_country(titles | {ALL_COUNTRIES: "Pairs of countries"}))


def caption(study: PredictorsStudy) -> str:
    parts = [
        "Two countries are alike if the same answers go with high and low scores in both, whatever "
        "their average scores. The shorter a bar, the more alike they are."
    ]
    if each_pair_once(study).height > NEAREST:
        parts.append(f"At most the {NEAREST} nearest are shown.")
    if alike.overlapping(study):
        parts.append("A region is not compared with its own country.")
    return " ".join(parts)


def findings(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    if not code:
        yield from _of_all(each_pair_once(study), atlas)
        return
    yield alike.alike_sentence(study, code, atlas)
    if (nearest := alike.most_alike(study, code)).is_empty():
        return
    own = alike.others_of(study, code)
    same = own.filter(~pl.col("told_apart"))["other"]
    if same.is_empty():
        yield "Still, it clearly differs from every other country."
    elif len(same) <= MOST_LISTED:
        yield f"It cannot be told apart from {atlas.listed(same)}."
    else:
        yield f"It cannot be told apart from {len(same)} countries, which the table names."
    fewer = own.head(nearest.height).filter(pl.col("variables") < own["variables"].max())["other"]
    if len(fewer):
        yield (
            f"Fewer questions could be compared with {atlas.listed(fewer)}, which tends to "
            "shorten a distance."
        )


def _of_all(pairs: pl.DataFrame, atlas: Atlas) -> Iterator[str]:
    apart, opening = pairs["told_apart"].sum(), f"In {alike.SUBJECT}"
    if not apart:
        yield f"{opening}, no two countries can be told apart."
        return
    if pairs.height == 1:
        yield f"{opening}, {atlas.listed(pairs.select('country', 'other').row(0))} clearly differ."
        return
    share = "all" if apart == pairs.height else f"{apart:,} of the"
    differ = f"{share} {pairs.height:,} pairs of countries clearly differ{'s' * (apart == 1)}"
    if 2 * apart < pairs.height:
        # The closest pairs would then be those of the largest samples.
        yield f"{opening}, only {differ}."
        return
    closest = pairs.head(min(alike.MOST_NAMED, pairs.height // 2))
    named = "; ".join(map(atlas.listed, closest.select("country", "other").rows()))
    doubt = "" if (closest["support"] >= alike.FIRM).all() else " A new sample might give others."
    pairs_are = "pairs are" if closest.height > 1 else "pair is"
    yield f"{opening}, the most alike {pairs_are} {named}.{doubt}"
    yield capitalised(f"{differ}.")


FIGURE = Figure(
    "Which countries are most alike in what predicts achievement?",
    caption,
    draw,
    findings=findings_of(findings, has_pairs, alike.not_compared),
    leads=True,
)
