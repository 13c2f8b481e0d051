"""Which students a model is trained on, and which it is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.design.pooling import Positions

Labels = NDArray[np.bool_]
PAPER_RUNS, PAPER_TEST_SHARE = 5, 0.1


@dataclass(frozen=True)
class Split:
    train: Positions
    test: Positions
    inner: Positions
    """Each training student's fold in the grid search."""
    tuning_pv: int
    pvs: list[int]
    """The plausible values to fit."""
    slots: list[int]
    """For each of them, the result that it adds to."""


def make_splits(
    labels: Labels, schools: Positions, settings: PredictorSettings, rng: np.random.Generator
) -> list[Split]:
    if settings.splits == "schools":
        return list(_school_splits(labels, schools, settings.folds, rng))
    return list(_student_splits(labels, settings, rng))


def one_pv_each(splits: list[Split]) -> list[Split]:
    """Part the splits by plausible value, for predictors that change from one to the next."""
    return [
        replace(split, tuning_pv=pv, pvs=[pv], slots=[slot])
        for split in splits
        for pv, slot in zip(split.pvs, split.slots, strict=True)
    ]


def _school_splits(
    labels: Labels, schools: Positions, folds: int, rng: np.random.Generator
) -> Iterator[Split]:
    """Each student is scored once per plausible value, by a model that never saw their school."""
    above, pvs = labels.mean(axis=0), list(range(len(labels)))
    fold = deal(above, schools, folds, rng)
    for number in range(folds):
        train = np.flatnonzero(fold != number)
        inner = deal(above[train], schools[train], folds, rng)
        yield Split(train, np.flatnonzero(fold == number), inner, number % len(pvs), pvs, pvs)


def _student_splits(
    labels: Labels, settings: PredictorSettings, rng: np.random.Generator
) -> Iterator[Split]:
    """Five plausible values are drawn with replacement, and each split at random five times."""
    for slot, pv in enumerate(rng.integers(len(labels), size=PAPER_RUNS).tolist()):
        for _ in range(PAPER_RUNS):
            rows = np.arange(labels.shape[1])
            if settings.balance == "undersample":
                rows = undersample(labels[pv], rng)
            is_test = deal(labels[pv, rows], rows, round(1 / PAPER_TEST_SHARE), rng) == 0
            train = rows[~is_test]
            inner = deal(labels[pv, train], train, settings.folds, rng)
            yield Split(train, rows[is_test], inner, pv, [pv], [slot])


def undersample(labels: Labels, rng: np.random.Generator) -> Positions:
    """Take all of the smaller class, and as many of the larger."""
    classes = np.flatnonzero(labels), np.flatnonzero(~labels)
    size = min(map(len, classes))
    return np.sort(np.concatenate([rng.choice(rows, size, replace=False) for rows in classes]))


def deal(
    above: NDArray[np.generic], units: Positions, folds: int, rng: np.random.Generator
) -> Positions:
    """Give each student a fold. Whole units are dealt like cards, in order of their results."""
    _, unit = np.unique(units, return_inverse=True)
    share = np.bincount(unit, above.astype(float)) / np.bincount(unit)
    order = np.lexsort([rng.random(len(share)), -share])
    rounds = rng.permuted(np.tile(np.arange(folds), (len(share) // folds + 1, 1)), axis=1)
    fold = np.empty(len(share), np.int64)
    fold[order] = rounds.ravel()[: len(share)]
    return fold[unit]
