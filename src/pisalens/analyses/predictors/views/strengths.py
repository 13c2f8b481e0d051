"""The two forms in which variables and themes show their strength: bars, and a grid."""

from collections.abc import Sequence

import polars as pl

from pisalens.analyses.predictors.bars import BLUE, UNSURE, bars
from pisalens.analyses.predictors.labels import measure, short_labels
from pisalens.analyses.predictors.picking import has_several, in_turn
from pisalens.analyses.predictors.reading.strength import is_tested
from pisalens.analyses.predictors.reading.words import everyone, outcome
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.figures.base import Chart, own_title, with_interval
from pisalens.present.figures.heatmap import heatmap
from pisalens.present.figures.picked import about, per_country

CLEAR, CHANCE = "Clearly predicts", "Could be chance"
WIDTH = 440


def axis_title(study: PredictorsStudy) -> str:
    return f"Importance (points of {measure(study)})"


def what_importance_is(study: PredictorsStudy) -> str:
    """Explain the page's one measure, for a caption."""
    models, they_do = "Computer models predict", "they do"
    if study.importance["model"].n_unique() == 1:
        models, they_do = "A computer model predicts", "it does"
    return (
        f"{models} {outcome(study)} from the students' answers. Importance is how much worse "
        f"{they_do} when the answers to one question are shuffled among the students."
    )


def ranked_bars(
    own: pl.DataFrame, average: pl.DataFrame, study: PredictorsStudy, atlas: Atlas
) -> Chart:
    """Draw the picked country's strengths, or else those averaged over the countries."""
    kinds = {CLEAR: BLUE, CHANCE: UNSURE} if is_tested(study) else None
    versions = []
    for rows in (own, average) if has_several(study) else (own,):
        named = short_labels(rows).with_columns(
            name="label",
            kind=pl.when("is_clear").then(pl.lit(CLEAR)).otherwise(pl.lit(CHANCE)),
            tip=with_interval(1),
        )
        versions.append(bars(about(named), axis_title(study), width=WIDTH, kinds=kinds))
    drawn = in_turn(versions, atlas, f"Average of the {everyone(study)}")
    joined = own.filter(pl.col("moved_with").is_not_null())["country"]
    plus = per_country(dict.fromkeys(joined, " · A plus sign joins questions that nearly coincide"))
    return drawn.properties(title=own_title(drawn) + plus)


def bars_caption(study: PredictorsStudy) -> str:
    lines = "95% intervals" if is_tested(study) else "the paper's intervals, which are too narrow"
    return f"The longer a bar, the stronger the predictor. Thin lines are {lines}."


def grid(
    strengths: pl.DataFrame, columns: Sequence[str], legend: str, atlas: Atlas, dot: str = CLEAR
) -> Chart:
    """Draw every country's `estimate` for some variables. The rows go by the first of them."""
    cells = short_labels(strengths.filter(pl.col("variable").is_in(columns))).select(
        "country", "variable", column="label", value="estimate", sure="is_clear"
    )
    labels = dict(cells.select("variable", "column").iter_rows())
    first = dict(cells.filter(variable=columns[0]).select("country", "value").iter_rows())
    order = sorted(set(strengths["country"]), key=lambda code: (-first.get(code, -100), code))
    cells = atlas.named(cells, pl.format("{} {}", "column", pl.col("value").round(1)))
    headings = [labels[name] for name in columns]
    return heatmap(cells, atlas, order, headings, legend, dot=dot, marks_gaps=True)


def grid_caption(strengths: pl.DataFrame, columns: Sequence[str]) -> str:
    shown = strengths.filter(pl.col("variable").is_in(columns))
    has_gaps = shown.height < len(columns) * strengths["country"].n_unique()
    return "Columns run from the strongest on average, and countries are ordered by the first." + (
        " A dash marks what a country did not ask." if has_gaps else ""
    )
