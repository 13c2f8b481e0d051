"""How strongly each variable and theme predicts, by the one measure that the page uses.

That is the permutation importance in percentage points, averaged over the models. Its standard
error is the mean of theirs, which is the most that it can be.
"""

from math import erfc, sqrt

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.evidence import better_than_chance
from pisalens.analyses.predictors.labels import by_member
from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.reading.plain_labels import in_plain_words
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.design.multiplicity import discoveries
from pisalens.design.pooling import Z95
from pisalens.present.figures.picked import ALL_COUNTRIES


def is_tested(study: PredictorsStudy) -> bool:
    """The paper's intervals leave out sampling error, so they support no claim."""
    return study.settings.intervals == "replicates"


@once_per_study
def predictable(study: PredictorsStudy) -> frozenset[str]:
    """Find the countries whose best model clearly beats chance."""
    return frozenset(better_than_chance(study, None)["country"] if is_tested(study) else ())


@once_per_study
def variable_strengths(study: PredictorsStudy) -> pl.DataFrame:
    """Give each country's variables, the strongest first, with near-duplicates as one.

    `is_clear` tells whether one predicts by more than chance, and `rivals_first` whether the
    country's first leads it by no more than the margin of error.
    """
    answers = study.importance.filter(pl.col("variable") != NO_ANSWER)
    return _over_models(in_plain_words(answers, study), study)


@once_per_study
def theme_strengths(study: PredictorsStudy) -> pl.DataFrame | None:
    """Give the same for the themes."""
    if study.themes is None:
        return None
    named = study.themes.with_columns(
        variable="theme", label="theme", moved_with=pl.lit(None, pl.String)
    )
    return _over_models(named, study)


@once_per_study
def comparable_strengths(study: PredictorsStudy) -> pl.DataFrame:
    """Give the variables' strengths under names that all the countries share."""
    return in_plain_words(by_member(variable_strengths(study), study), study)


def over_countries(strengths: pl.DataFrame) -> pl.DataFrame:
    """Average strengths over all the countries, and count where each is clear, and clear and first.

    A country that lacks a variable loses nothing when it is shuffled, and so counts as zero.
    """
    countries = strengths["country"].n_unique()
    means = strengths.group_by("variable", "label").agg(
        pl.col("moved_with").first(),
        country=pl.lit(ALL_COUNTRIES),
        estimate=pl.col("estimate").sum() / countries,
        se=(pl.col("se") ** 2).sum().sqrt() / countries,
        clear_in=pl.col("is_clear").sum(),
        first_in=(pl.col("is_clear") & (pl.col("rank") == 1)).sum(),
    )
    estimate, margin = pl.col("estimate"), Z95 * pl.col("se")
    means = means.with_columns(ci_low=estimate - margin, ci_high=estimate + margin)
    return _ranked(means, pl.col("clear_in").sum() > 0)


@once_per_study
def average_strengths(study: PredictorsStudy) -> pl.DataFrame:
    return over_countries(comparable_strengths(study))


def _over_models(rows: pl.DataFrame, study: PredictorsStudy) -> pl.DataFrame:
    means = rows.group_by("country", "variable", "label").agg(
        pl.col("moved_with").first(), pl.col("estimate", "se", "ci_low", "ci_high").mean() * 100
    )
    return _ranked(means, pl.col("country").is_in([*predictable(study)]))


def _ranked(strengths: pl.DataFrame, may_be_clear: pl.Expr) -> pl.DataFrame:
    rows = strengths.sort("country", "estimate", "variable", descending=[False, True, False])
    above = [each for own in rows.partition_by("country") for each in _clearly_above_zero(own)]
    lead = pl.col("estimate").first() - pl.col("estimate")
    margin = Z95 * (pl.col("se").first() ** 2 + pl.col("se") ** 2).sqrt()
    rank = pl.int_range(1, pl.len() + 1)
    return rows.with_columns(
        rank=rank.over("country"),
        is_clear=may_be_clear & pl.Series(above, dtype=pl.Boolean),
        rivals_first=((rank > 1) & (lead <= margin).fill_null(True)).over("country"),
    )


def _clearly_above_zero(rows: pl.DataFrame) -> list[bool]:
    ratios = (rows["estimate"] / rows["se"]).fill_nan(0).fill_null(0)
    return [*map(bool, discoveries([erfc(max(ratio, 0) / sqrt(2)) for ratio in ratios]))]
