"""The models. Their solvers are compiled, so they are imported only where a fit is made."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pisalens.analyses.predictors.models.base import Learner

Estimator = Any
"""A user's classifier. scikit-learn declares no type for one."""
Setting = Mapping[str, Any]
"""A value for each of a model's parameters, of whatever type the model asks."""
SearchGrid = Mapping[str, Sequence[object]]
"""The values to try for each of a model's parameters."""

NAMES = {
    "lr": "Logistic regression",
    "rf": "Random forest",
    "svm": "Support vector machine",
    "gb": "Gradient boosting",
}
SCORE_NAMES = {"lr": "Ridge regression", "gb": NAMES["gb"]}
"""The models for the score. They have the grids of their namesakes."""
GRIDS: dict[str, dict[str, Sequence[object]]] = {
    "lr": {"C": (0.001, 0.01, 0.1, 1, 10, 100, 1000)},
    "rf": {"max_depth": (6, 12, None), "n_estimators": (100,)},
    "svm": {"C": (0.1, 1), "kernel": ("rbf", "linear", "poly")},
    "gb": {
        "n_estimators": (25, 50, 100, 150, 200, 300),
        "max_depth": (3,),
        "learning_rate": (0.15,),
    },
}
MOST_BOOSTING_DEPTH = 6
"""A boosted tree is stored whole, so each level doubles its cost."""


class Candidate(NamedTuple):
    """A model, with the settings that the grid search tries."""

    model: str | Estimator
    settings: list[Setting]


def make_model(model: str | Estimator, svm_students: int, for_score: bool = False) -> "Learner":
    """Make a built-in model by its name, or wrap a scikit-learn classifier."""
    from pisalens.analyses.predictors.models import boosting, external, forest, logistic, ridge, svm

    if not isinstance(model, str):
        return external.Classifier(model)
    built_in: dict[str, Learner] = {
        "lr": ridge.Ridge() if for_score else logistic.LogisticRegression(),
        "rf": forest.RandomForest(),
        "svm": svm.SupportVectorMachine(svm_students),
        "gb": boosting.GradientBoosting(),
    }
    return built_in[model]
