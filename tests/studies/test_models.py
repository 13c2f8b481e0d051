"""The solvers against scikit-learn, and exact importance against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import simulated
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from pisalens.analyses.predictors.encoding import CodedStudents, Encoding
from pisalens.analyses.predictors.features import encode, encoding_of
from pisalens.analyses.predictors.importance import right_when_moved_together, right_when_permuted
from pisalens.analyses.predictors.models import make_model
from pisalens.analyses.predictors.models.base import Fitted
from pisalens.analyses.predictors.models.losses import Loss
from pisalens.analyses.predictors.refitting import refits, without_answers, without_gaps
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.analyses.predictors.weighing import ordered_pairs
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


@pytest.mark.parametrize("rare", [0.01, 0.03])
def test_logistic_regression_matches_scikit_learn_with_a_rare_class(problem, rare):
    train, labels, _, _ = problem
    [usual] = fit("lr", [{"C": 1}], train, labels)
    noise = np.random.default_rng(2).logistic(size=(10, len(train)))
    merit = usual.scores(train)[0] + noise
    labels, path = merit > np.quantile(merit, 1 - rare), [1, 100, 1000]
    for c, fitted in zip(path, fit("lr", [{"C": c} for c in path], train, labels), strict=True):
        theirs = LogisticRegression(
            C=c, class_weight="balanced", solver="newton-cholesky", tol=1e-10
        )
        for scores, outcome in zip(fitted.scores(train), labels, strict=True):
            expected = theirs.fit(train.x.astype(float), outcome).predict_proba(train.x)[:, 1]
            np.testing.assert_allclose(expit(scores), expected, atol=0.001)


def test_logistic_regression_settles_as_soon_in_a_large_country(problem, monkeypatch):
    train, labels, test, _ = problem
    evaluate, passes = Loss.evaluate, []
    monkeypatch.setattr(Loss, "evaluate", lambda *given: passes.append(1) or evaluate(*given))
    # Thirty copies of each student are the same problem as thirty times the C.
    copies = np.tile(np.argsort(labels[0]), 30)
    *_, fitted = fit("lr", [{"C": 0.1}, {"C": 30}], train.take(copies), labels[:, copies])
    theirs = LogisticRegression(C=900, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    expected = theirs.fit(train.x.astype(float), labels[1]).decision_function(test.x)
    assert np.quantile(np.abs(fitted.scores(test)[1] - expected), 0.99) < 0.005
    assert len(passes) < 100


def assert_close(ours, theirs, tolerance):
    """The scores have a standard deviation of about 1."""
    assert np.quantile(np.abs(ours - theirs), 0.99) < tolerance
    assert np.square(ours - theirs).mean() ** 0.5 < 0.4 * tolerance


@pytest.mark.parametrize(
    ("kernel", "students", "tolerance"),
    [
        ("rbf", 1000, 0.005),
        ("poly", 1000, 0.005),
        ("rbf", 2000, 0.08),
        ("poly", 2000, 0.08),
        ("linear", 2000, 0.1),
    ],
)
def test_svm_matches_scikit_learn_with_a_fold_left_out(problem, kernel, students, tolerance):
    train, labels, test, _ = problem
    train, labels = train.take(np.arange(students)), labels[:, :students]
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
        assert_close(fitted.scores(test)[0], theirs.decision_function(test.x), tolerance)
        held_out = fitted.held_out_scores(train, fold)[fold == 0]
        assert_close(held_out, theirs.decision_function(train.x[fold == 0]), tolerance)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize("rare", [False, True])
def test_svm_matches_scikit_learn_on_a_few_numbers(kernel, rare):
    """Many students are then nearly alike, which stalls coordinate descent."""
    rng = np.random.default_rng(1)
    numbers = np.linspace(0, 1, 64, dtype=np.float32)[:, None]
    codes = rng.normal(30, 10, (1500, 3)).clip(0, 63).astype(np.uint8)
    students = CodedStudents(codes, Encoding((numbers,) * 3))
    labels = students.x @ [4, 2, 0] + rng.normal(size=1500) > (4.5 if rare else 3)
    (fitted,) = fit("svm", [{"C": 1, "kernel": kernel}], students, labels[None])
    theirs = SVC(kernel=kernel, class_weight="balanced").fit(students.x, labels)
    assert_close(fitted.scores(students)[0], theirs.decision_function(students.x), 0.12)


def test_many_trees_and_students_vote_as_they_do_one_by_one(problem):
    train, labels, test, _ = problem
    (forest,) = fit("rf", [{"max_depth": None, "n_estimators": 130}], train, labels[:1])
    students = test.take(np.arange(4200) % len(test))
    answers = students.x[:, forest.tests.columns] > forest.tests.bounds
    splits, starts, *_ = forest.forests[0]
    for depth in (3, 100):
        total = np.zeros(len(students))
        for tree in np.split(splits, starts[1:-1]):
            children = np.full((len(tree), 2), -1)
            children[tree["parent"][1:], tree["side"][1:]] = np.arange(1, len(tree))
            at, votes = np.zeros(len(students), int), np.zeros(len(students))
            for _ in range(depth):
                if not len(rows := np.flatnonzero(at >= 0)):
                    break
                side = answers[rows, tree["test"][at[rows]]].astype(int)
                votes[rows], at[rows] = tree["votes"][at[rows], side], children[at[rows], side]
            total += votes
        cut_off = replace(forest, depth=depth)
        np.testing.assert_allclose(cut_off.scores(students)[0], total / 130 / 254 - 0.5, atol=1e-6)
    students = students.take(np.arange(2100))
    some = np.linspace(0, 2099, 12, dtype=int)
    np.testing.assert_array_equal(
        forest.altered_scores(students)[:, some], Fitted.altered_scores(forest, students.take(some))
    )


@pytest.mark.parametrize("above", [1, 3, 150, 1000])
def test_a_tree_counts_every_draw_of_a_rare_class(problem, above):
    train = problem[0].take(np.arange(1999))
    labels = np.arange(len(train)) < above
    (forest,) = fit("rf", [{"max_depth": 4, "n_estimators": 1}], train, labels[None])
    state, drawn = int(np.random.default_rng(1).integers(2**63, dtype=np.uint64)), []
    for rows, draws in ((np.flatnonzero(~labels), 1000), (np.flatnonzero(labels), 999)):
        for _ in range(draws):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            drawn.append(rows[(state >> 32) * len(rows) >> 32])
    answers, sides = train.x[:, forest.tests.columns] > forest.tests.bounds, []
    for split in forest.forests[0].splits:
        rows = sides[split["parent"]][split["side"]] if sides else np.array(drawn)
        sides.append([rows[answers[rows, split["test"]] == side] for side in (0, 1)])
        shares = [254 * labels[own].mean() for own in sides[-1]]
        np.testing.assert_allclose(split["votes"], shares, atol=0.501)
    assert sides


@pytest.mark.parametrize(("name", "setting"), SETTINGS)
@pytest.mark.parametrize("side", [False, True])
def test_training_students_of_one_class_predict_that_class(problem, name, setting, side):
    train, labels, test, _ = problem
    (fitted,) = fit(name, [setting], train, labels[:1], labels[:1] == side)
    assert ((fitted.scores(test) > 0) == side).all()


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
    assert abs(len(capped.support) - 1000) <= 1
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
    in_order, in_all = ordered_pairs(scores, labels, weights)[:, 0]
    assert in_order / in_all == pytest.approx(
        [roc_auc_score(labels[0], scores[0], sample_weight=w) for w in weights]
    )
