"""Boosting against LightGBM, ridge against scikit-learn, and SHAP values against both and more."""

from itertools import combinations
from math import factorial

import lightgbm
import numpy as np
import pytest
from helpers import simulated
from sklearn.linear_model import Ridge as TheirRidge

from pisalens.analyses.predictors.encoding import CodedStudents, Encoding
from pisalens.analyses.predictors.features import encode, encoding_of
from pisalens.analyses.predictors.models.base import Fitted, class_weights
from pisalens.analyses.predictors.models.boosting import (
    LEAF_STUDENTS,
    PENALTY_STUDENTS,
    GradientBoosting,
    possible_tests,
)
from pisalens.analyses.predictors.models.ridge import Ridge

NAMES = ["ST013Q01TA", "ST059Q03TA", "ST012Q06NA", "ST004D01T", "ESCS"]
RNG = np.random.default_rng(1)


@pytest.fixture(scope="module")
def problem():
    """Students with gaps, two plausible values with an interaction, and unequal weights."""
    data = simulated(1, 2000).dataset()
    frame = data.read([*NAMES, "math", "W_FSTUWT"])
    features = [encode(data.variable(name), frame[name], no_answer_level=True) for name in NAMES]
    students = CodedStudents(np.column_stack([f.codes for f in features]), encoding_of(features))
    both = (students.codes[:, 0] > 2) & (students.codes[:, 3] == 1)
    weights = frame["W_FSTUWT"].to_numpy()
    scores = frame.select("PV1MATH", "PV2MATH").to_numpy().T + 40 * both
    return students, scores, np.tile(weights / weights.mean(), (2, 1))


def setting(trees=30, depth=3):
    return {"n_estimators": trees, "max_depth": depth, "learning_rate": 0.15}


def boost(students, outcomes, weights, **changes):
    return GradientBoosting().fit([setting(**changes)], students, outcomes, weights, RNG)[0]


@pytest.mark.parametrize(("depth", "penalty"), [(1, PENALTY_STUDENTS), (3, 0), (5, 0)])
@pytest.mark.parametrize("is_logistic", [False, True])
def test_boosting_grows_the_trees_of_lightgbm(problem, is_logistic, depth, penalty, monkeypatch):
    # Under a penalty, LightGBM never retries a column that gained nothing higher in the tree.
    monkeypatch.setattr(f"{GradientBoosting.__module__}.PENALTY_STUDENTS", penalty)
    students, scores, weights = problem
    outcomes, curvature = (scores > 560, 0.25) if is_logistic else (scores, 1)
    ours = boost(students, outcomes, weights, depth=depth)
    block, first, end = possible_tests(students.encoding).T
    passes = (students.own_levels[:, block] >= first) & (students.own_levels[:, block] < end)
    weights = class_weights(outcomes, weights) if is_logistic else weights
    parameters = {
        "objective": "binary" if is_logistic else "l2",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "learning_rate": 0.15,
        "min_data_in_leaf": 0,
        "min_sum_hessian_in_leaf": LEAF_STUDENTS * curvature,
        "lambda_l2": penalty * curvature,
        "num_threads": 1,
        "verbose": -1,
    }
    x = passes.astype(float)
    theirs = lightgbm.train(parameters, lightgbm.Dataset(x, outcomes[1], weight=weights[1]), 30)
    expected = theirs.predict(x, raw_score=True)
    np.testing.assert_allclose(ours.scores(students)[1], expected, atol=1e-3 * expected.std())


def test_a_shorter_fit_and_students_left_out_are_as_if_fitted_alone(problem):
    students, scores, weights = problem
    kept = np.arange(len(students)) % 3 > 0
    settings = [setting(10), setting(30), setting(10, depth=2)]
    fits = GradientBoosting().fit(settings, students, scores, weights * kept, RNG)
    for each, fitted in zip(settings, fits, strict=True):
        (alone,) = GradientBoosting().fit(
            [each], students.take(kept), scores[:, kept], weights[:, kept], RNG
        )
        np.testing.assert_allclose(fitted.scores(students), alone.scores(students))


@pytest.mark.parametrize("count", [5, 2000])
def test_with_nothing_to_learn_every_score_is_the_mean(problem, count):
    students, scores, weights = problem
    students, weights = students.take(np.arange(count)), weights[:, :count]
    scores = scores[:, :count] if count < LEAF_STUDENTS else np.full_like(scores, 500)
    fitted = boost(students, scores, weights)
    assert fitted.scores(students)[0] == pytest.approx(np.average(scores[0], weights=weights[0]))
    assert np.abs(fitted.shap(students)).max() < 1e-6


def test_the_last_of_64_levels_can_be_split_off():
    codes = np.arange(6400, dtype=np.int64)[:, None] % 64
    students = CodedStudents(codes.astype(np.uint8), Encoding((np.eye(64, dtype=np.float32),)))
    scores = 100.0 * (codes.T == 63)
    fitted = boost(students, scores, np.ones_like(scores), trees=100)
    np.testing.assert_allclose(fitted.scores(students), scores, atol=0.1)


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_altered_scores_equal_brute_force(problem, depth):
    students = problem[0].take(np.arange(40))
    fitted = boost(*problem, depth=depth)
    for each in (students, students.by_column()):
        brute = Fitted.altered_scores(fitted, each)
        np.testing.assert_allclose(fitted.altered_scores(each), brute, atol=1e-3)


def as_lightgbm(trees, variables):
    """Write trees in LightGBM's format, with the codes as categories and weights as counts."""
    names = " ".join(f"v{number}" for number in range(variables))
    lines = ["tree", "version=v4", "num_class=1", "num_tree_per_iteration=1", "label_index=0"]
    lines += [f"max_feature_idx={variables - 1}", "objective=regression"]
    lines += [f"feature_names={names}", "feature_infos=" + " ".join(["none"] * variables), ""]
    for number, (blocks, passing, values, weights) in enumerate(zip(*trees, strict=True)):
        inner = len(blocks)
        counts = [0] * inner + np.rint(1e5 * weights).astype(int).tolist()
        for node in reversed(range(inner)):
            counts[node] = counts[2 * node + 1] + counts[2 * node + 2]
        splits, leaves = np.flatnonzero(passing).tolist(), np.flatnonzero(weights).tolist()

        def child(node, inner=inner, splits=splits, leaves=leaves):
            while node < inner and node not in splits:
                node = 2 * node + 1
            return splits.index(node) if node < inner else ~leaves.index(node - inner)

        fields = {
            "Tree": [number],
            "num_leaves": [len(leaves)],
            "num_cat": [len(splits)],
            "split_feature": blocks[splits],
            "threshold": range(len(splits)),
            "decision_type": [1] * len(splits),
            "left_child": [child(2 * node + 2) for node in splits],
            "right_child": [child(2 * node + 1) for node in splits],
            "leaf_value": values[leaves],
            "leaf_count": [counts[inner + leaf] for leaf in leaves],
            "internal_count": [counts[node] for node in splits],
            "cat_boundaries": range(0, 2 * len(splits) + 1, 2),
            "cat_threshold": passing[splits].view(np.uint32),
        }
        lines += [f"{name}={' '.join(map(str, own))}" for name, own in fields.items()] + ["", ""]
    return lightgbm.Booster(model_str="\n".join([*lines, "end of trees", ""]))


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_shap_values_equal_lightgbms_for_the_same_trees(problem, depth):
    students, fitted = problem[0], boost(*problem, depth=depth)
    theirs, x = as_lightgbm(fitted.trees[1], len(NAMES)), students.codes.astype(float)
    scores = fitted.scores(students)[1] - fitted.starts[1]
    np.testing.assert_allclose(scores, theirs.predict(x, num_threads=1), atol=1e-9)
    expected = theirs.predict(x, pred_contrib=True, num_threads=1)[:, :-1]
    assert np.abs(expected).max() > 20
    np.testing.assert_allclose(fitted.shap(students)[1].T, expected, atol=1e-3)


def worth(trees, codes, known):
    """What the trees predict from the known variables, averaging over each other split."""
    total = 0
    for blocks, passing, values, weights in zip(*trees, strict=True):
        values = np.tile(values, (len(codes), 1))
        while len(weights) > 1:
            nodes = slice(len(weights) // 2 - 1, len(weights) - 1)
            passed, weights = weights[1::2], weights[::2] + weights[1::2]
            passes = (passing[nodes] >> codes[:, blocks[nodes]].astype(np.uint64)) % 2
            share = np.where(np.isin(blocks[nodes], known), passes, passed / weights.clip(1e-9))
            values = share * values[:, 1::2] + (1 - share) * values[:, ::2]
        total += values[:, 0]
    return total


@pytest.mark.parametrize("depth", [2, 3, 5])
def test_interactions_equal_the_shapley_interaction_index_by_its_definition(problem, depth):
    students, fitted = problem[0].take(np.arange(25)), boost(*problem, trees=12, depth=depth)
    count = len(NAMES)
    pairs, rows = list(combinations(range(count), 2)), np.full((count, count), -1)
    expected = np.zeros((len(pairs), len(students)))
    for row, (one, other) in enumerate(pairs):
        rows[one, other] = rows[other, one] = row
        for size in range(count - 1):
            chance = factorial(size) * factorial(count - size - 2) / factorial(count - 1)
            for rest in combinations({*range(count)} - {one, other}, size):
                for sign, more in ((1, [one, other]), (-1, [one]), (-1, [other]), (1, [])):
                    known = [*rest, *more]
                    expected[row] += sign * chance * worth(fitted.trees[0], students.codes, known)
    assert np.abs(expected).max() > 1
    np.testing.assert_allclose(fitted.interactions(students, rows)[0], expected, atol=1e-4)


@pytest.mark.parametrize("with_folds", [False, True])
def test_ridge_equals_scikit_learns(problem, with_folds):
    students, scores, weights = problem
    if with_folds:
        weights = weights * (np.arange(len(students)) % 2 != np.arange(2)[:, None])
    path, x = [0.001, 1, 1000], students.x.astype(float)
    numbers = students.encoding.column_starts[[NAMES.index("ST059Q03TA"), NAMES.index("ESCS")]]
    x[:, numbers] /= 2 * np.cov(x[:, numbers].T, aweights=weights[1], ddof=0).diagonal() ** 0.5
    fits = Ridge().fit([{"C": c} for c in path], students, scores, weights, RNG)
    for c, fitted in zip(path, fits, strict=True):
        theirs = TheirRidge(alpha=1 / c).fit(x, scores[1], sample_weight=weights[1])
        np.testing.assert_allclose(fitted.scores(students)[1], theirs.predict(x), atol=1e-4)
