"""The methods of study 1, from the settings that were used."""

from collections.abc import Iterable, Iterator

import polars as pl

from pisalens.analyses.predictors.answers import NO_ANSWER
from pisalens.analyses.predictors.labels import full_names, measure
from pisalens.analyses.predictors.likeness import views as likeness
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
            "No answer was a level of its own. Answers were permuted only among the students who "
            "gave one. The importance of non-response is the {measure} lost when other students' "
            "answers fill the gaps."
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
            "predicts clearly more than another only if the paired 95% interval of their "
            "difference lies above zero for the refits and for every model's permutation."
        ),
        False: "No model was refitted without a theme, so no theme is said to lead.",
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
MANY_TESTS = (
    "Where a finding picks countries or variables, the false discovery rate among them is held at "
    "5%, so it can name fewer than the intervals would."
)


def methods(study: PredictorsStudy) -> Iterator[str]:
    yield (
        "Following Bayirli, Kaygun and Öz (2023), students in each country were classified as "
        f"reaching a threshold in {study.domain_in_a_sentence} ({study.threshold}) "
        f"{variables_and_models(study)}."
    )
    yield from choices(study, CHOICES)
    if study.settings.intervals == "replicates":
        yield MANY_TESTS
    yield "Importance measures prediction, not cause."
    yield from likeness.methods(study)


def variables_and_models(study: PredictorsStudy) -> str:
    variables = study.missingness.filter(pl.col("variable") != NO_ANSWER)["variable"].n_unique()
    models = listing(
        full_names(study).get(name, name).lower()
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
