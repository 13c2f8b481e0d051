"""A user's own scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents, Singles
from pisalens.analyses.predictors.models import Estimator, Setting
from pisalens.analyses.predictors.models.base import Fitted, Labels, Scores, class_weights
from pisalens.analyses.predictors.splits import undersample
from pisalens.design.pooling import Positions
from pisalens.engine.tasks import ForeignCodeError


@dataclass(frozen=True)
class FittedClassifiers(Fitted):
    classifiers: list[Estimator]

    def one(self, outcome: int) -> "FittedClassifiers":
        return FittedClassifiers([self.classifiers[outcome]])

    def scores(self, students: CodedStudents) -> Scores:
        return np.array([_score(classifier, students.x) for classifier in self.classifiers])


@dataclass(frozen=True)
class Classifier:
    estimator: Estimator

    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Labels,
        included: Labels,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        pairs = list(zip(labels, map(np.flatnonzero, included), strict=True))
        return [
            FittedClassifiers([self._fit(setting, students, *pair, rng) for pair in pairs])
            for setting in settings
        ]

    def _fit(
        self,
        setting: Setting,
        students: CodedStudents,
        labels: Labels,
        rows: Positions,
        rng: np.random.Generator,
    ) -> Estimator:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        seed = int(rng.integers(2**31))
        with _users_code():
            model = clone(self.estimator).set_params(**setting)
            for name, value in model.get_params().items():
                if name.endswith("random_state") and value is None:
                    model.set_params(**{name: seed})
        weighting = {}
        if has_fit_parameter(model, "sample_weight"):
            weighting["sample_weight"] = class_weights(labels[rows])
        else:
            rows = rows[undersample(labels[rows], rng)]
        x, y = students.x[rows], labels[rows]
        with _users_code():
            return model.fit(x, y, **weighting)


def _score(classifier: Estimator, x: Singles) -> Scores:
    with _users_code():
        if hasattr(classifier, "decision_function"):
            return np.asarray(classifier.decision_function(x))
        if hasattr(classifier, "predict_proba"):
            return np.asarray(classifier.predict_proba(x)[:, 1] - 0.5)
        return np.asarray(classifier.predict(x) - 0.5)


@contextmanager
def _users_code() -> Iterator[None]:
    """A classifier may refuse one country's data in any way, which costs only that country."""
    try:
        yield
    except Exception as error:
        raise ForeignCodeError from error
