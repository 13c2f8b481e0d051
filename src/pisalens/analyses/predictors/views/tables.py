"""The tables of study 1 that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import full_names, measure
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.atlas import Atlas
from pisalens.present.cells import with_se
from pisalens.present.views import TitledTable

METRICS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F-score",
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
}
MOST_UNANSWERED = 8


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    model = pl.col("model").replace(full_names(study))
    digits = pl.when((pl.col("metric") == "rmse") & (pl.col("estimate") >= 10)).then(1).otherwise(3)
    performance = with_se(study.performance.filter(variables="all"), digits).with_columns(
        model, pl.col("metric").replace(METRICS)
    )
    yield TitledTable(
        "Performance of each model (standard error)",
        performance.pivot("metric", index=["country", "model"], values="text"),
    )
    yield from _confusion(study)
    yield from _themes(study)
    best = study.best_models.select("country", "model")
    settings = study.chosen_settings.group_by("country", "model", maintain_order=True).agg(
        pl.col("setting").first()
    )
    best = best.join(settings, on=["country", "model"], maintain_order="left")
    if study.top_variables is not None:
        top = study.top_variables.group_by("country", "model").agg(
            pl.col("label").head(6).str.join("; ").alias("Its leading variables")
        )
        best = best.join(top, on=["country", "model"], how="left", maintain_order="left")
    yield TitledTable("The best model in each country", best.with_columns(model))
    if study.common_variables is not None and study.sample.height > 1:
        yield TitledTable(
            "Countries in which a variable is among the top ones of any model",
            study.common_variables.filter(model="any").select(
                pl.col("label").alias("variable"), "countries", "in_all"
            ),
        )
    yield _non_response(study)
    yield from likeness.tables(study, atlas)
    yield TitledTable("Students analysed", study.sample.drop("domain"))


def _confusion(study: PredictorsStudy) -> Iterator[TitledTable]:
    if study.confusion is None:
        return
    best = study.confusion.join(
        study.best_models, ["country", "model"], "semi", maintain_order="left"
    )
    cells = with_se(best, 1).with_columns(cell=pl.format("{}, placed {}", "actual", "predicted"))
    whom = "all students" if study.settings.population else "two equally large classes"
    yield TitledTable(
        f"Where the best model places students, in percent of {whom} (standard error)",
        cells.pivot("cell", index="country", values="text"),
    )


def _themes(study: PredictorsStudy) -> Iterator[TitledTable]:
    if study.refit_importance is None or study.themes is None:
        return
    refits = study.refit_importance.filter(kind="theme").with_columns(
        pl.col("estimate", "se") * 100
    )
    ranked = refits.sort(-pl.col("estimate").mean().over("theme"), "theme", "country")
    yield TitledTable(
        f"Points of {measure(study)} that {full_names(study)['lr'].lower()} loses without each "
        "theme (standard error)",
        with_se(ranked, 1).pivot("theme", index="country", values="text").sort("country"),
    )


def _non_response(study: PredictorsStudy) -> TitledTable:
    """Show each country's non-response, or the most unanswered questions of a single one."""
    rows = study.missingness.filter(pl.col("students") > 0)
    if study.sample.height > 1:
        rows = rows.filter(variable=NO_ANSWER)
    else:
        rows = rows.sort("percent_missing", descending=True, maintain_order=True)
        rows = rows.head(1 + MOST_UNANSWERED)
    words, column, heading = "the percentage who reach the threshold", "percent_above", "above"
    if study.is_score:
        words, column, heading = "the mean score", "mean_score", "score"
    return TitledTable(
        f"Who gave no answer, and {words}",
        rows.select(
            "country",
            pl.col("label").alias("variable"),
            pl.col("percent_missing").alias("percent_without_an_answer"),
            pl.col(f"{column}_answered").alias(f"{heading}_if_answered"),
            pl.col(f"{column}_unanswered").alias(f"{heading}_if_not"),
        ),
    )
