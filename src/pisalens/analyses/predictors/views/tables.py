"""The tables of study 1 that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.models import NAMES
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
}


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    model = pl.col("model").replace(NAMES)
    performance = with_se(study.performance.filter(variables="all"), 3).with_columns(
        model, pl.col("metric").replace(METRICS)
    )
    yield TitledTable(
        "Performance of each model (standard error)",
        performance.pivot("metric", index=["country", "model"], values="text"),
    )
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
    yield from likeness.tables(study, atlas)
    yield TitledTable("Students analysed", study.sample.drop("domain"))
