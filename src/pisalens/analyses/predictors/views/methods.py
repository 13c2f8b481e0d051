"""The methods of study 1, from the settings that were used."""

from collections.abc import Iterator

from pisalens.analyses.predictors.countries import TRAINING_ALLOWANCE
from pisalens.analyses.predictors.likeness import views as likeness
from pisalens.analyses.predictors.models import NAMES
from pisalens.analyses.predictors.study import PredictorsStudy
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
            "gave one."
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
        True: "Metrics are survey-weighted, with the classes counting equally.",
        False: "Metrics are unweighted.",
    },
    "unit": {
        "variable": (
            "A variable's importance is the expected loss of accuracy when it is permuted "
            "among the test students, computed exactly."
        ),
        "column": (
            "Importance is the expected loss of accuracy when a one-hot column is permuted "
            "among the test students, computed exactly and summed per variable."
        ),
    },
    "intervals": {
        "replicates": (
            "To allow for training, the sampling variance was multiplied by 1 + "
            f"{TRAINING_ALLOWANCE}/M, for M plausible values."
        ),
        "runs": (
            "Intervals are t intervals over the plausible values' means, and leave out "
            "sampling error."
        ),
    },
}
"""A sentence for each value of some settings."""


def methods(study: PredictorsStudy) -> Iterator[str]:
    settings, seed = study.settings, study.run.settings["seed"]
    models = listing(
        NAMES.get(name, name).lower()
        for name in study.performance["model"].unique(maintain_order=True)
    )
    yield (
        "Following Bayirli, Kaygun and Öz (2023), students in each country were classified as "
        f"reaching a threshold in {study.domain_in_a_sentence} ({study.threshold}) from "
        f"{study.importance['variable'].n_unique()} variables, by {models}, each tuned by "
        f"{settings.folds}-fold cross-validation on its training data (seed {seed})."
    )
    for name, sentences in CHOICES.items():
        yield sentences[getattr(settings, name)].format(folds=settings.folds)
    yield "It measures prediction, not cause."
    yield from likeness.methods(study)
