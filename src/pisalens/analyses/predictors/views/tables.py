"""The tables of study 1 that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.labels import best_model, full_names, measure
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.picking import has_several
from pisalens.analyses.predictors.reading.strength import (
    average_strengths,
    is_tested,
    variable_strengths,
)
from pisalens.analyses.predictors.reading.words import goal, in_lower_case
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.views import non_response
from pisalens.engine.estimates import AVERAGE
from pisalens.present.atlas import Atlas
from pisalens.present.cells import with_se
from pisalens.present.views import TitledTable

PERCENTAGES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "r2": "R²"}
METRICS = {
    **{metric: f"{name} (%)" for metric, name in PERCENTAGES.items()},
    "f1": "F-score",
    "auc": "AUC",
    "rmse": "RMSE",
}
PLACES = ("Strongest", "Second", "Third")
MOST_QUESTIONS = 20


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    by_name = [*_leaders(study), _performance(study), *_confusion(study), *_refits(study)]
    yield _questions(study)
    for each in [*by_name, _sample(study)]:
        yield each._replace(frame=_by_name(each.frame, atlas))
    yield non_response.table(study)
    yield from likeness.tables(study, atlas)


def _by_name(frame: pl.DataFrame, atlas: Atlas) -> pl.DataFrame:
    """Order the countries by the alphabet, with their average last."""
    names = pl.Series([*map(atlas.name, frame["country"])], dtype=pl.String)
    return frame.sort(pl.col("country") == AVERAGE, names, maintain_order=True)


def _questions(study: PredictorsStudy) -> TitledTable:
    if not has_several(study):
        rows = with_se(variable_strengths(study).head(MOST_QUESTIONS), 1)
        verdict = [pl.col("is_clear").alias("clearly_predicts")] if is_tested(study) else []
        return TitledTable(
            f"The leading questions, with their importance in points of {measure(study)} "
            "(standard error)",
            rows.select(
                pl.col("label").alias("question"), pl.col("text").alias("importance"), *verdict
            ),
        )
    rows = average_strengths(study).head(MOST_QUESTIONS)
    counts = {
        "clear_in": "Countries where it clearly predicts",
        "first_in": "Of those, where it is first",
    }
    return TitledTable(
        f"The leading questions, with their average importance in points of {measure(study)}",
        rows.select(
            pl.col("label").alias("question"),
            pl.Series("importance", [f"{value:z.1f}" for value in rows["estimate"]]),
            *(pl.col(name).alias(heading) for name, heading in counts.items() if is_tested(study)),
        ),
    )


def _leaders(study: PredictorsStudy) -> Iterator[TitledTable]:
    if not has_several(study):
        return
    named = pl.col("label")
    if is_tested(study):
        named = pl.when("is_clear").then("label").otherwise(named + " (could be chance)")
    is_ahead = pl.col("is_clear").first() & ~pl.col("rivals_first").any()
    leaders = (
        variable_strengths(study)
        .group_by("country")
        .agg(
            *(named.slice(place, 1).first().alias(heading) for place, heading in enumerate(PLACES)),
            *([is_ahead.alias("The strongest is clearly ahead")] if is_tested(study) else []),
        )
    )
    yield TitledTable("The strongest predictors in each country", leaders)


def _performance(study: PredictorsStudy) -> TitledTable:
    is_percentage = pl.col("metric").is_in([*PERCENTAGES])
    rows = study.performance.filter(variables="all").with_columns(
        pl.col("estimate", "se") * pl.when(is_percentage).then(100).otherwise(1)
    )
    digits = pl.when(is_percentage | (pl.col("estimate") >= 10)).then(1).otherwise(3)
    cells = with_se(rows, digits).with_columns(pl.col("metric").replace(METRICS))
    wide = cells.pivot("metric", index=["country", "model"], values="text")
    best = study.best_models.select("country", "model", mark=pl.lit(" (best)"))
    model = pl.col("model").replace(full_names(study))
    if rows["model"].n_unique() > 1:
        model += pl.col("mark").fill_null("")
    marked = wide.join(best, ["country", "model"], "left", maintain_order="left")
    return TitledTable(
        "How well each model predicts (standard error)",
        marked.with_columns(model).drop("mark"),
        is_diagnostic=True,
    )


def _confusion(study: PredictorsStudy) -> Iterator[TitledTable]:
    if study.confusion is None:
        return
    best = study.confusion.join(
        study.best_models, ["country", "model"], "semi", maintain_order="left"
    )
    cell = pl.format("Truly {}, predicted {}", "actual", "predicted")
    whom = "all students" if study.settings.population else "two equally large classes"
    yield TitledTable(
        f"On which side of {goal(study)} {best_model(study)} puts students, in percent of {whom} "
        "(standard error)",
        with_se(best, 1).with_columns(cell=cell).pivot("cell", index="country", values="text"),
        is_diagnostic=True,
    )


def _refits(study: PredictorsStudy) -> Iterator[TitledTable]:
    if study.refit_importance is None or study.themes is None:
        return
    refits = study.refit_importance.filter(kind="theme").with_columns(
        pl.col("estimate", "se") * 100
    )
    ranked = refits.sort(-pl.col("estimate").mean().over("theme"), "theme", "country")
    yield TitledTable(
        f"A stricter check on the themes: the points of {measure(study)} that "
        f"{in_lower_case(full_names(study)['lr'])} loses when it is fitted again without each "
        "(standard error)",
        with_se(ranked, 1).pivot("theme", index="country", values="text"),
        is_diagnostic=True,
    )


def _sample(study: PredictorsStudy) -> TitledTable:
    headings = {"variables": "questions", "left_out": "students_left_out"}
    if not study.is_score:
        headings["percent_above"] = f"Reach {goal(study)} (%)"
    frame = study.sample.drop("domain").rename(headings)
    return TitledTable("The students behind the predictors", frame, is_diagnostic=True)
