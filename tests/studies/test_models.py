"""The solvers against scikit-learn, and exact importance against brute force."""

import numpy as np
import pytest
from helpers import simulated
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.features import encode, encoding_of
from pisalens.analyses.predictors.importance import right_when_moved_together, right_when_permuted
from pisalens.analyses.predictors.models import make_model
from pisalens.analyses.predictors.models.base import Fitted
from pisalens.analyses.predictors.refitting import refits, without_answers, without_gaps
from pisalens.analyses.predictors.scoring import _ordered_pairs
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.data.scope import DataScope

SETTINGS = [
    ("lr", {"C": 1}),
    ("rf", {"max_depth": 6}),
    ("rf", {"max_depth": None}),
    *(("svm", {"C": 1, "kernel": kernel}) for kernel in ("rbf", "poly", "linear")),
]


@pytest.fixture(scope="module", params=["simulated", "real"])
def problem(request):
    """Training students with labels for two plausible values, then test students with theirs."""
    data = (
        request.getfixturevalue("turkey")
        if request.param == "real"
        else simulated(1, 3000).dataset()
    )
    variables, _ = choose_variables(DataScope(data), data, "default,ESCS", None, derived=True)
    frame = data.read([variable.name for variable in variables] + ["math"]).sample(
        3000, shuffle=True, seed=1
    )
    features = [encode(v, frame[v.name], no_answer_level=True) for v in variables]
    encoding = encoding_of(features)
    students = CodedStudents(np.column_stack([f.codes for f in features]), encoding)
    labels = frame.select("PV1MATH", "PV2MATH").to_numpy().T >= 489
    return (
        students.take(np.arange(2000)),
        labels[:, :2000],
        students.take(np.arange(2000, 3000)),
        labels[:, 2000:],
    )


def fit(name, settings, students, labels, included=None, cap=6000):
    included = np.ones_like(labels) if included is None else included
    return make_model(name, cap).fit(settings, students, labels, included, np.random.default_rng(1))


def test_logistic_regression_matches_scikit_learn_along_the_path(problem):
    train, labels, test, _ = problem
    path = [0.001, 0.1, 10, 1000]
    for c, fitted in zip(path, fit("lr", [{"C": c} for c in path], train, labels), strict=True):
        theirs = LogisticRegression(
            C=c, class_weight="balanced", solver="newton-cholesky", tol=1e-10
        )
        expected = theirs.fit(train.x.astype(float), labels[1]).decision_function(test.x)
        differences = np.abs(fitted.scores(test)[1] - expected)
        assert np.quantile(differences, 0.99) < 0.005


@pytest.mark.parametrize(
    ("kernel", "tolerance"), [("rbf", 0.005), ("poly", 0.005), ("linear", 0.12)]
)
def test_svm_matches_scikit_learn_with_a_fold_left_out(problem, kernel, tolerance):
    train, labels, test, _ = problem
    fold, gamma = np.arange(len(train)) % 2, 1 / (train.x.shape[1] * train.x.var())
    fits = fit(
        "svm",
        [{"C": c, "kernel": kernel} for c in (0.1, 1)],
        train,
        labels[[0, 0]],
        fold != np.arange(2)[:, None],
    )
    for c, fitted in zip((0.1, 1), fits, strict=True):
        theirs = SVC(C=c, kernel=kernel, gamma=gamma, class_weight="balanced", tol=1e-5).fit(
            train.x[fold == 1], labels[0, fold == 1]
        )
        assert np.abs(fitted.scores(test)[0] - theirs.decision_function(test.x)).max() < tolerance
        held_out = fitted.held_out_scores(train, fold)[fold == 0]
        assert np.abs(held_out - theirs.decision_function(train.x[fold == 0])).max() < tolerance


@pytest.mark.parametrize("depth", [6, None])
def test_the_forest_is_as_close_to_scikit_learns_as_that_is_to_itself(problem, depth):
    train, labels, test, _ = problem
    balanced = np.concatenate([np.flatnonzero(labels[0] == side)[:500] for side in (0, 1)])
    train, labels = train.take(balanced), labels[:1, balanced]
    fits = fit(
        "rf", [{"max_depth": depth, "n_estimators": 400}, {"max_depth": None}], train, labels
    )
    one, other = (
        RandomForestClassifier(400, max_depth=depth, random_state=seed)
        .fit(train.x, labels[0])
        .predict_proba(test.x)[:, 1]
        for seed in (1, 2)
    )
    assert np.abs(fits[0].scores(test)[0] + 0.5 - one).mean() < 1.2 * np.abs(other - one).mean()


def test_a_capped_svm_stays_close_to_the_full_one(problem):
    train, labels, test, _ = problem
    capped, full = (
        fit("svm", [{"C": 0.1, "kernel": "rbf"}], train, labels, cap=cap)[0] for cap in (1000, 6000)
    )
    assert abs(len(capped.kernel.support) - 1000) <= 1
    assert np.corrcoef(capped.scores(test)[0], full.scores(test)[0])[0, 1] > 0.9


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize(("name", "setting"), SETTINGS)
def test_exact_importance_equals_brute_force(problem, name, setting, by_column):
    train, labels, test, truth = problem
    (fitted,) = fit(name, [setting], train, labels)
    test, truth = test.take(np.arange(30)), truth[:, :30]
    test = test.by_column() if by_column else test
    brute = Fitted.altered_scores(fitted, test)
    np.testing.assert_allclose(
        fitted.altered_scores(test), brute, atol=3e-4 if name == "svm" else 1e-10
    )
    weights = np.random.default_rng(1).uniform(1, 3, truth.shape)
    right = right_when_permuted(fitted, test, truth, weights)
    for block in range(0, test.codes.shape[1], 7):
        with_each_donor = (brute[1][:, test.own_levels[:, block]] > 0) == truth[1, :, None]
        answered = test.answered[:, block]
        permuted = np.average(with_each_donor, axis=1, weights=weights[1] * answered)
        expected = np.where(answered, permuted, with_each_donor.diagonal())
        np.testing.assert_allclose(right[1, :, block], expected, atol=1e-6)


class OnCodes(ClassifierMixin, BaseEstimator):
    """Lets scikit-learn shuffle whole variables."""

    def __init__(self, fitted, encoding):
        self.fitted, self.encoding = fitted, encoding

    def fit(self, *_):
        return self

    def predict(self, codes):
        return self.fitted.scores(CodedStudents(codes, self.encoding))[0] > 0


@pytest.mark.parametrize(("name", "setting"), SETTINGS[:2] + SETTINGS[3:])
def test_exact_importance_is_the_limit_of_shuffling(problem, name, setting):
    train, labels, test, truth = problem
    blocks = np.argsort([-abs(np.corrcoef(codes, labels[0])[0, 1]) for codes in train.codes.T])[
        :5
    ].tolist()
    complete = np.flatnonzero(test.answered[:, blocks].all(axis=1))[:300]
    train, test = train.take(np.arange(800)).only(blocks), test.take(complete).only(blocks)
    truth = truth[:1, complete]
    (fitted,) = fit(name, [setting], train, labels[:1, :800])
    accuracy, weights = ((fitted.scores(test) > 0) == truth).mean(), np.ones(truth.shape)
    exact = accuracy - right_when_permuted(fitted, test, truth, weights)[0].mean(axis=0)
    shuffled = permutation_importance(
        OnCodes(fitted, test.encoding), test.codes, truth[0], n_repeats=150, random_state=1
    )
    assert (
        np.abs(exact - shuffled.importances_mean) <= 4 * shuffled.importances_std / 150**0.5 + 1e-6
    ).all()
    assert exact.max() > 0.01
    by_donors = [
        right_when_moved_together(fitted, test, truth, weights, [[0]], np.random.default_rng(n))
        for n in range(40)
    ]
    assert accuracy - np.mean(by_donors) == pytest.approx(exact[0], abs=0.006)


def test_students_in_parts_give_the_same_importance(problem, monkeypatch):
    train, labels, test, truth = problem
    (fitted,) = fit("lr", [{"C": 1}], train, labels)
    whole = right_when_permuted(fitted, test, truth, np.ones(truth.shape))
    monkeypatch.setattr("pisalens.analyses.predictors.importance.MOST_SCORES", 100_000)
    np.testing.assert_allclose(
        right_when_permuted(fitted, test, truth, np.ones(truth.shape)), whole
    )


@pytest.mark.parametrize("gives_it_away", [False, True])
@pytest.mark.parametrize("c", [0.01, 10])
def test_refits_match_scikit_learn_without_those_columns(problem, c, gives_it_away):
    train, labels, test, _ = problem
    encoding = train.encoding
    last = len(encoding.blocks) - 1
    if gives_it_away:  # The full model is then a poor start for the refit.
        labels = np.tile(train.codes[:, last] > 40, (2, 1))
    (full,) = fit("lr", [{"C": c}], train, labels)
    groups = [[last], list(range(3, 25))]
    fits = refits(full, c, train, labels, [without_answers(encoding, group) for group in groups])
    for group, refit in zip(groups, fits, strict=True):
        kept = ~(np.isin(encoding.block_of_column, group) & encoding.is_answer_column)
        theirs = LogisticRegression(C=c, class_weight="balanced", solver="newton-cholesky")
        expected = theirs.fit(train.x[:, kept].astype(float), labels[1]).decision_function(
            test.x[:, kept]
        )
        assert np.abs(refit.coefficients[:, :-1][:, ~kept]).max() < 1e-6
        assert np.quantile(np.abs(refit.scores(test)[1] - expected), 0.95) < 0.04


def test_a_refit_without_gaps_takes_no_answer_for_the_average_one(problem):
    train, labels, _, _ = problem
    (full,) = fit("lr", [{"C": 1}], train, labels)
    (refit,) = refits(full, 1, train, labels, [without_gaps(train)])
    altered = refit.altered_scores(train.take(np.arange(1)))[0, 0]
    for block, level in zip(
        train.encoding.with_no_answer, train.encoding.no_answer_levels, strict=True
    ):
        answers = train.own_levels[train.answered[:, block], block]
        assert altered[level] == pytest.approx(altered[answers].mean(), abs=1e-5)


def test_auc_matches_scikit_learn_with_ties_and_weights():
    rng = np.random.default_rng(1)
    scores, weights = rng.integers(9, size=(1, 200)), rng.uniform(1, 3, (2, 200))
    labels = scores + rng.normal(0, 4, 200) > 4
    in_order, in_all = _ordered_pairs(scores, labels, weights)[:, 0]
    assert in_order / in_all == pytest.approx(
        [roc_auc_score(labels[0], scores[0], sample_weight=w) for w in weights]
    )
