"""Training a model on all of a country's students, for predictions on new rows."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pisalens.analyses.predictors.countries import Country
from pisalens.analyses.predictors.encoding import CodedStudents, fill_gaps
from pisalens.analyses.predictors.fitted import Predictor
from pisalens.analyses.predictors.models import Candidate, make_model
from pisalens.analyses.predictors.models.base import Fitted
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.predictors.splits import deal
from pisalens.analyses.predictors.training import Calibration, Trainer
from pisalens.design.pooling import Floats
from pisalens.engine.tasks import task_seed


@dataclass(frozen=True)
class CalibratedClassifier:
    fitted: Fitted
    calibration: Calibration

    def __call__(self, students: CodedStudents) -> Floats:
        return self.calibration.mean_chance(self.fitted.scores(students)).astype(float)


@dataclass(frozen=True)
class Regression:
    fitted: Fitted

    def __call__(self, students: CodedStudents) -> Floats:
        return np.asarray(self.fitted.scores(students).mean(axis=0), float)


def train_on_all(
    country: Country, name: str, candidate: Candidate, settings: PredictorSettings, seed: int
) -> list[Predictor]:
    """Fit the setting that won most often, and calibrate a classifier on held-out schools."""
    model, grid = candidate
    setting = grid[country.chosen[name].most_common(1)[0][0]]
    rng = np.random.default_rng(task_seed(seed, country.code, name, "all students"))
    learner = make_model(model, settings.svm_students, country.problem.is_score)
    trainer, weights = Trainer(learner, settings, rng), country.problem.full_weight
    fold = deal(country.problem.labels.mean(axis=0), country.schools, settings.folds, rng)
    predictors: list[Predictor] = []
    with threadpool_limits(1):  # As in the tasks, so that the cores do not change the result.
        for pv, problem in enumerate(country.problems):
            codes = fill_gaps(problem.codes, problem.encoding, slice(None), median=True)
            students = CodedStudents(codes, problem.encoding)
            labels = problem.labels if len(country.problems) == 1 else problem.labels[[pv]]
            if problem.is_score:
                predictors.append(Regression(trainer.fit(setting, students, labels, weights)))
                continue
            scores = np.empty(labels.shape)
            for held in (fold == number for number in np.unique(fold)):
                fitted = trainer.fit(
                    setting, students.take(~held), labels[:, ~held], weights[~held]
                )
                scores[:, held] = fitted.scores(students.take(held))
            calibration = Calibration.of(scores, labels, weights)
            fitted = trainer.fit(setting, students, labels, weights)
            predictors.append(CalibratedClassifier(fitted, calibration))
    return predictors
