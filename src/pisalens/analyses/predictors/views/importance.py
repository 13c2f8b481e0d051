"""Which variables predict best: in the picked country, and in all side by side."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.picking import findings_of, has_several
from pisalens.analyses.predictors.reading import top
from pisalens.analyses.predictors.reading.strength import (
    average_strengths,
    comparable_strengths,
    is_tested,
    variable_strengths,
)
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import strengths
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, Figure
from pisalens.present.figures.heatmap import MOST_NAMED as MOST_COLUMNS
from pisalens.present.sentences import kind_of, some_of

MOST_BARS, USUAL_COLUMNS = 10, 12


def strongest(ranked: pl.DataFrame, most: int) -> pl.DataFrame:
    """Keep each country's first rows, but make room for those that a finding names."""
    is_named = pl.col("is_clear") & (pl.col("is_clear").cum_sum() <= top.MOST_NAMED)
    priority = pl.when(is_named).then(0).otherwise("rank").rank("ordinal")
    return ranked.filter(priority.over("country") <= most)


def draw_strongest(study: PredictorsStudy, atlas: Atlas) -> Chart:
    own, average = variable_strengths(study), average_strengths(study)
    return strengths.ranked_bars(
        strongest(own, MOST_BARS), strongest(average, MOST_BARS), study, atlas
    )


def caption_of_strongest(study: PredictorsStudy) -> str:
    shown = strongest(variable_strengths(study), MOST_BARS)
    parts = [
        strengths.what_importance_is(study),
        strengths.bars_caption(study),
    ]
    if shown.height < variable_strengths(study).height:
        parts.append(f"Only the {MOST_BARS} leading questions are shown.")
    if is_tested(study) and shown.filter(~pl.col("is_clear"), pl.col("ci_low") > 0).height:
        parts.append("Among so many questions, a line can just clear zero by chance.")
    return " ".join([*parts, top.NO_CAUSE])


def leaders(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    yield top.leaders_sentence(study, code, atlas) if code else top.average_leaders_sentence(study)


def grid_columns(study: PredictorsStudy) -> list[str]:
    """Take the strongest on average, and those that come first in some country."""
    wanted = average_strengths(study).filter(
        (pl.col("rank") <= USUAL_COLUMNS) | (pl.col("first_in") > 0)
    )
    kept = wanted.sort("first_in", "rank", descending=[True, False]).head(MOST_COLUMNS)
    return kept.sort("rank")["variable"].to_list()


def draw_by_country(study: PredictorsStudy, atlas: Atlas) -> Chart | None:
    if not has_several(study):
        return None
    legend = strengths.axis_title(study)
    return strengths.grid(comparable_strengths(study), grid_columns(study), legend, atlas)


def caption_by_country(study: PredictorsStudy) -> str:
    rows = comparable_strengths(study)
    text = "The darker a box, the better that question predicts in that country. "
    text += strengths.grid_caption(rows, grid_columns(study))
    if rows.height > variable_strengths(study).height:
        text += " Where two questions nearly always go together, each shows their joint importance."
    return text


def first_places(study: PredictorsStudy, atlas: Atlas, code: str | None) -> Iterator[str]:
    return where_first(comparable_strengths(study), average_strengths(study), atlas, code)


def where_first(
    own: pl.DataFrame, average: pl.DataFrame, atlas: Atlas, code: str | None
) -> Iterator[str]:
    """Count the countries in which a variable or a theme comes first, and clearly predicts."""
    countries, kind = own["country"].n_unique(), kind_of(own["country"].unique())
    firsts = average.filter(pl.col("first_in") > 0)
    if code:
        for label in own.filter("is_clear", country=code, rank=1)["label"].head(1):
            others = firsts.filter(label=label)["first_in"].sum() - 1
            also = f"and in {others} of the other {countries - 1} {kind}"
            if others == countries - 1:
                also = "and in every other country" if others > 1 else "and in the other country"
            name = atlas.in_a_sentence(code)
            yield f"“{label}” comes first in {name}, {also if others else 'but nowhere else'}."
    elif firsts.height:
        ranked = firsts.sort("first_in", "rank", descending=[True, False]).head(top.MOST_NAMED)
        (label, count), *others_first = ranked.select("label", "first_in").rows()
        parts = [f"“{label}” comes first in {some_of(count, countries, kind)}"]
        yield f"{listing(parts + [f'“{label}” in {count}' for label, count in others_first])}."


STRONGEST = Figure(
    "Which questions best predict achievement?",
    caption_of_strongest,
    draw_strongest,
    findings=findings_of(leaders),
    leads=True,
)
BY_COUNTRY = Figure(
    "Do the same questions predict in every country?",
    caption_by_country,
    draw_by_country,
    stand_in="country_importance",
    findings=findings_of(first_places, has_several),
    has_narrow_layout=True,
)
