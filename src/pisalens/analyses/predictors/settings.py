"""The two protocols of study 1. Each setting can also be changed on its own."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pisalens.options import Options, option


@dataclass(frozen=True, kw_only=True)
class PredictorSettings(Options):
    """The defaults are the `survey` protocol."""

    section: ClassVar[str] = "Predictors: single settings of the protocol"

    derived: bool = option(
        False, "Keep the default variables that are computed from others.", negative="no-derived"
    )
    missing: Literal["level", "fill", "drop"] = option(
        "level",
        "Make no answer a level of its own, fill gaps from training students, or drop "
        "system-missing rows and fill in the mode.",
    )
    balance: Literal["weights", "undersample"] = option(
        "weights", "How the two classes come to count equally."
    )
    splits: Literal["schools", "students"] = option(
        "schools", "Folds of whole schools, or the paper's repeated 90/10 splits."
    )
    folds: int = option(5, "Folds for scoring and for the grid search.", within=(2, 20))
    weighted: bool = option(True, "Use the survey weights in the results.", negative="unweighted")
    intervals: Literal["replicates", "runs"] = option(
        "replicates", "From the design, or a t interval over the plausible values' means."
    )
    unit: Literal["variable", "column"] = option(
        "variable", "What is permuted: a whole variable, or each one-hot column."
    )
    move_duplicates: bool = option(
        True, "Permute near-duplicate variables together.", negative="no-move-duplicates"
    )
    refit: bool = option(
        True,
        "Also refit logistic regression without each theme and variable.",
        negative="no-refit",
    )
    population: bool = option(
        True,
        "Give what-if curves, precision and F-score for the population, not for equal classes.",
        negative="equal-classes",
    )
    top: int = option(12, "How many variables the reduced model keeps.", within=(1, 1000))
    top_from: Literal["training", "test"] = option("training", "Whose importances choose them.")
    profile: Literal["average", "best"] = option(
        "average", "Profiles from all models, or from the best model's top variables."
    )
    distance: Literal["models", "js", "kl"] = option(
        "models", "Compare countries by their models on the same students, or by their profiles."
    )
    svm_students: int = option(
        6000, "The most students that an SVM is trained on.", within=(200, 30_000)
    )


PROTOCOLS = {
    "survey": PredictorSettings(),
    "paper": PredictorSettings(
        derived=True,
        missing="drop",
        balance="undersample",
        splits="students",
        weighted=False,
        intervals="runs",
        unit="column",
        move_duplicates=False,
        refit=False,
        population=False,
        top_from="test",
        profile="best",
        distance="kl",
        svm_students=12_000,
    ),
}
