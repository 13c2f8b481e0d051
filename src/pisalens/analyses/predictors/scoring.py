"""One task: tune, fit and score one model on one split of one country."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.chances import ChanceSums
from pisalens.analyses.predictors.encoding import CodedStudents, fill_gaps
from pisalens.analyses.predictors.importance import (
    right_when_moved_together,
    right_when_permuted,
    scores_without_gaps,
)
from pisalens.analyses.predictors.models import Estimator, Setting, make_model
from pisalens.analyses.predictors.models.base import (
    Fitted,
    Linear,
    Scores,
    merit_weights,
    merits,
)
from pisalens.analyses.predictors.problem import Outcomes, Problem, Scored, Sums
from pisalens.analyses.predictors.refitting import (
    refits,
    ridge_refits,
    without_answers,
    without_gaps,
)
from pisalens.analyses.predictors.score.explaining import Explainer
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.predictors.splits import Split
from pisalens.analyses.predictors.training import Calibration, Trainer, training_weights
from pisalens.analyses.predictors.weighing import ordered_pairs, sums_by_class
from pisalens.design.pooling import Floats, Positions


def score_split(
    problem: Problem,
    split: Split,
    weights: NDArray[np.float32],
    model: str | Estimator,
    grid: Sequence[Setting],
    refit_grid: Sequence[Setting],
    settings: PredictorSettings,
    seed: int,
) -> Scored:
    """Tune and fit a model, and sum the test students' results under their `weights`.

    With a `refit_grid`, also refit the linear model without each theme and variable.
    """
    source = slice(None) if settings.missing == "drop" else split.train
    codes = fill_gaps(problem.codes, problem.encoding, source, median=settings.missing != "drop")
    train, test = (
        CodedStudents(codes[rows], problem.encoding) for rows in (split.train, split.test)
    )
    is_score, train_weights = problem.is_score, problem.full_weight[split.train]
    learner = make_model(model, settings.svm_students, is_score)
    job = _Job(learner, settings, np.random.default_rng(seed), problem, train_weights)
    labels, truth = (
        problem.labels[split.pvs].take(rows, axis=1) for rows in (split.train, split.test)
    )
    balanced = merit_weights(truth, weights[0])

    tuning = problem.labels[split.tuning_pv, split.train]
    best, inner_fits = job.tune(grid, train, tuning, split.inner, train_weights)
    fitted = job.fit(grid[best], train, labels, train_weights)
    scores = fitted.scores(test)
    right = merits(scores, truth)
    is_calibrated = settings.population and not is_score
    calibration = Calibration.of(scores, truth, weights[0]) if is_calibrated else None
    chances = ChanceSums(problem.cells, weights, calibration)
    watch = None if is_score else chances.add_altered
    losses, column_losses = job.losses(fitted, test, truth, balanced, right, watch)
    theme_losses = right[..., None] - right_when_moved_together(
        fitted, test, truth, balanced, [t for t in problem.moved_themes if len(t) > 1], job.rng
    )
    chances.add_own(scores, problem.codes[split.test])
    for group in problem.duplicates:
        chances.move_together(fitted, test, group, job.rng)

    top_scores = scores
    if len(units := problem.units) > settings.top:
        importance = np.einsum("mi,miv->v", balanced, losses)
        if settings.top_from == "training":
            importance = job.inner_importance(inner_fits, train, tuning, split.inner)
        leading = np.argsort([-importance[unit[0]] for unit in units], kind="stable")
        top = sorted(block for place in leading[: settings.top] for block in units[place])
        reduced = job.fit(grid[best], train.only(top), labels, train_weights)
        top_scores = reduced.scores(test.only(top))

    gap_losses: Scores = losses[..., :0]
    refit_losses = gap_losses
    if problem.encoding.with_no_answer:
        filled = scores_without_gaps(fitted, test, scores, weights[0].astype(float), job.rng)
        gap_losses = np.subtract(right, merits(filled, truth), dtype=float)[..., None]
    if refit_grid:
        linear = replace(job, model=make_model("lr", settings.svm_students, is_score))
        place, full = best, None
        if not (isinstance(model, str) and model == "lr"):
            place, _ = linear.tune(refit_grid, train, tuning, split.inner, train_weights)
        elif not job.undersamples:
            full = fitted
        refit_losses = linear.refit_losses(refit_grid[place], full, train, labels, test, truth)
    classes = [np.ones(truth.shape, bool)] if is_score else [~truth, truth]

    pairs, explained = np.empty((0, len(truth), len(weights))), None
    if is_score:
        everyone = CodedStudents(codes, problem.encoding)
        explainer = Explainer(everyone, problem.full_weight, split.test, weights, problem.units)
        explained = explainer.explain(fitted, len(labels))
    else:
        pairs = np.array([ordered_pairs(s, truth, weights) for s in (scores, top_scores)])
    totals = sums_by_class(
        {
            "students": np.ones((*truth.shape, 1)),
            "right": np.stack([right, merits(top_scores, truth)], axis=-1),
            "variables": losses,
            "columns": column_losses,
            "themes": theme_losses,
            "no_answer": gap_losses,
            "refits": refit_losses,
        },
        classes,
        weights,
    )
    sums = Sums(
        students=totals.pop("students")[0],
        **totals,
        ordered_pairs=pairs,
        predicted_above=chances.predicted_above,
        chances=chances.sums,
    )
    return Scored(best, sums, explained)


@dataclass(frozen=True)
class _Job(Trainer):
    problem: Problem
    train_weights: Scores

    def losses(
        self,
        fitted: Fitted,
        students: CodedStudents,
        labels: Outcomes,
        weights: Floats,
        right: Outcomes,
        watch: Callable[[Positions, Scores], None] | None = None,
    ) -> tuple[Floats, Floats]:
        """Find what each student's chance of a right prediction loses, by variable and column."""
        right, encoding = right[..., None], students.encoding
        columns = np.empty((*labels.shape, 0))
        if watch or self.settings.unit == "variable":
            losses = right - right_when_permuted(fitted, students, labels, weights, watch=watch)
        if self.settings.unit == "column":
            single, answered = students.by_column(), students.answered[:, encoding.block_of_column]
            columns = right - right_when_permuted(fitted, single, labels, weights, answered)
            columns *= encoding.is_answer_column
            losses = np.add.reduceat(columns, encoding.column_starts[:-1], axis=-1)
            columns = columns[..., encoding.is_answer_column]
        duplicates = self.problem.duplicates
        together = right - right_when_moved_together(
            fitted, students, labels, weights, duplicates, self.rng
        )
        for position, group in enumerate(duplicates):
            losses[..., group] = together[..., position, None]
        return losses, columns

    def inner_importance(
        self, fits: Fitted, train: CodedStudents, labels: Outcomes, fold: NDArray[np.int64]
    ) -> Floats:
        """Take importance from the grid search's own folds, which no test student has a part in."""
        weights = training_weights(labels, self.train_weights)
        total = np.zeros(train.codes.shape[1])
        for number in range(fold.max() + 1):
            rows, fitted = fold == number, fits.one(number)
            held, truth = train.take(rows), labels[None, rows]
            right = merits(fitted.scores(held), truth)
            losses, _ = self.losses(fitted, held, truth, weights[None, rows], right)
            total += weights[rows] @ losses[0]
        return total

    def refit_losses(
        self,
        setting: Setting,
        full: Fitted | None,
        train: CodedStudents,
        labels: Outcomes,
        test: CodedStudents,
        truth: Outcomes,
    ) -> Scores:
        """Find the right predictions that each omission loses: (outcomes, students, omissions).

        `full` is the fit to all training students, if there is one already.
        """
        weights, is_score = self.train_weights.astype(float), self.problem.is_score
        if full is None:
            included = merit_weights(labels, weights) if is_score else np.ones_like(labels)
            (full,) = self.model.fit([setting], train, labels, included, self.rng)
        assert isinstance(full, Linear)
        constraints = (
            without_answers(train.encoding, blocks) if blocks else without_gaps(train)
            for blocks in self.problem.omissions
        )
        if is_score:
            fits = [full, *ridge_refits(full, setting["C"], train, weights, constraints)]
        else:
            fits = [full, *refits(full, setting["C"], train, labels, constraints)]
        right = np.stack([merits(fit.scores(test), truth) for fit in fits], 1, dtype=np.float32)
        return (right[:, :1] - right[:, 1:]).transpose(0, 2, 1)
