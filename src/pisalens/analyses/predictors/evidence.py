"""Which results are clear enough for a finding, given how many were tested."""

from math import erfc, sqrt

import polars as pl

from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.multiplicity import discoveries


def of_country(frame: pl.DataFrame, code: str | None) -> pl.DataFrame:
    return frame.filter(country=code) if code else frame


def clearly_positive(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows whose `estimate` lies above zero, at a false discovery rate of 5%."""
    return rows.filter(discoveries(rows["p_value"].to_numpy()), pl.col("estimate") > 0)


def all_clearly_positive(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Do the same for groups of rows. A group is as clear as the least clear of its rows."""
    p_value = pl.when(pl.col("estimate") > 0).then("p_value").fill_null(1)
    groups = rows.group_by(keys, maintain_order=True)
    return clearly_positive(groups.agg(pl.col("estimate").mean(), p_value.max()))


def better_than_chance(study: PredictorsStudy, code: str | None) -> pl.DataFrame:
    """Keep the best models that clearly predict: the one country's, or else any country's."""
    best = of_country(study.best_models, code)
    gains = best["estimate"] - (0 if study.is_score else 0.5)
    p_values = [erfc(abs(z) / sqrt(2)) for z in (gains / best["se"]).fill_null(0)]
    return best.filter(discoveries(p_values), gains > 0)
