"""The methods of study 1, from the settings that were used."""

from collections.abc import Iterable, Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import full_names, measure
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.reading.strength import is_tested
from pisalens.analyses.predictors.reading.words import explained_goal, in_lower_case
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.analyses.predictors.uncertainty import PERMUTATION_ALLOWANCE, TUNING_ALLOWANCE
from pisalens.engine.sample import FEWEST_SCHOOLS, FEWEST_STUDENTS
from pisalens.errors import listing

CHOICES: dict[str, dict[str | bool, str]] = {
    "splits": {
        "schools": (
            "Each student was scored once per plausible value by models trained on other "
            "schools ({folds} folds of whole schools)."
        ),
        "students": (
            "Five plausible values were drawn with replacement, and the students split 90/10 "
            "at random five times for each."
        ),
    },
    "balance": {
        "weights": "The two classes were weighted equally in training.",
        "undersample": "The larger class was under-sampled.",
    },
    "missing": {
        "level": (
            "A missing answer was a category of its own. Answers were permuted only among the "
            "students who gave one. The importance of non-response is the {measure} lost when "
            "other students' answers fill the gaps."
        ),
        "fill": (
            "Missing answers were filled with the training students' mode, or median for numbers."
        ),
        "drop": (
            "Students with a system-missing value were dropped, and missing codes replaced "
            "by the mode."
        ),
    },
    "weighted": {
        True: "Metrics are survey-weighted, and the classes count equally in the accuracy.",
        False: "Metrics are unweighted.",
    },
    "population": {
        True: (
            "Precision, F-score and the confusion matrix are those of the population. A what-if "
            "curve is the share above the threshold among the students with each answer, adjusted "
            "for their other answers by the model's calibrated probabilities and centred on the "
            "population's share, with Wilson intervals from the design. It leaves out answers of "
            f"under {FEWEST_STUDENTS} students or {FEWEST_SCHOOLS} schools."
        ),
        False: "Precision, F-score and what-if curves are those of two equally large classes.",
    },
    "unit": {
        "variable": (
            "A variable's importance is the expected loss of {measure} when it is permuted "
            "among the test students, computed exactly."
        ),
        "column": (
            "Importance is the expected loss of accuracy when a one-hot column is permuted "
            "among the test students, computed exactly and summed per variable."
        ),
    },
    "refit": {
        True: (
            "{linear} was also refitted without each theme and variable. A theme "
            "clearly predicts best only if the paired 95% interval of its lead over each other "
            "lies above zero for the refits and for every model's permutation."
        ),
        False: "No model was refitted without a theme, so no theme is said to be clearly the best.",
    },
    "intervals": {
        "replicates": (
            "Metrics and importance were averaged over the plausible values under every replicate "
            "weight. Replicates do not vary the training, so their variance was multiplied by "
            f"{PERMUTATION_ALLOWANCE} for permutation importance, and otherwise by between 1, for "
            "a clear gain in {measure}, and 2, for none. For the metrics it was multiplied by a "
            f"further {TUNING_ALLOWANCE}, to allow for the tuning."
        ),
        "runs": (
            "Intervals are t intervals over the plausible values' means, and leave out "
            "sampling error."
        ),
    },
}
"""A sentence for each value of some settings."""


def methods(study: PredictorsStudy) -> Iterator[str]:
    yield (
        "Following Bayirli, Kaygun and Öz (2023), students in each country were classified as "
        f"reaching {explained_goal(study)} in {study.domain_in_a_sentence} or not, "
        f"{variables_and_models(study)}."
    )
    yield from choices(study, CHOICES)
    yield from how_read(study)
    yield from likeness.methods(study)


def how_read(study: PredictorsStudy) -> Iterator[str]:
    """Say how the page gets from the tables to its findings."""
    if study.importance["model"].n_unique() > 1:
        yield (
            "The page ranks variables and themes by their mean importance over the models, with "
            "the mean of their standard errors. Directions are those of each country's best model."
        )
    if is_tested(study):
        yield (
            "A variable clearly predicts if its importance is above zero at a false discovery rate "
            "of 5% within the country, which is stricter than its interval. It is clearly ahead of "
            "another if it leads by more than the 95% margin of their difference. A direction is "
            "told only from answers whose 95% intervals do not overlap."
        )


def variables_and_models(study: PredictorsStudy) -> str:
    variables = study.missingness.filter(pl.col("variable") != NO_ANSWER)["variable"].n_unique()
    models = listing(
        in_lower_case(full_names(study).get(name, name))
        for name in study.performance["model"].unique(maintain_order=True)
    )
    return (
        f"from {variables} variables, by {models}, each tuned by {study.settings.folds}-fold "
        f"cross-validation on its training data (seed {study.run.settings['seed']})"
    )


def choices(study: PredictorsStudy, names: Iterable[str]) -> Iterator[str]:
    """Give the sentence for each of some settings."""
    for name in names:
        yield CHOICES[name][getattr(study.settings, name)].format(
            folds=study.settings.folds, measure=measure(study), linear=full_names(study)["lr"]
        )
