"""Sums of SHAP values, which add up across folds, and the estimates that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.splits import Split
from pisalens.design.estimate import Analytic, Estimate
from pisalens.design.pooling import Floats, Replication

Keys = NDArray[np.int64]


class Tally(NamedTuple):
    """One task's weighted sums of some quantities. Each array has a row for each of `keys`."""

    keys: Keys
    by_pv: NDArray[np.floating]
    """Over the test students under the full weight, for each plausible value."""
    by_weight: NDArray[np.floating]
    """Over the test students and the plausible values, under each weight."""
    everyone: NDArray[np.floating]
    """Over all students and the plausible values, under the full weight.

    Every fold explains the same students here, so only their models differ.
    """


class Explained(NamedTuple):
    """What a task finds out about its models' predictions."""

    sizes: Tally
    """Absolute SHAP values, for each unit and then for non-response."""
    at_levels: Tally
    """The SHAP values of the students at each level."""
    weights: Tally
    """The weight of those students."""
    interactions: Tally
    """Absolute interaction values, for the pairs of units that some tree combines."""


@dataclass(frozen=True)
class Pooled:
    """The sums of all of a model's tasks."""

    keys: Keys
    by_pv: Floats
    by_weight: Floats
    """This and the next are means over the plausible values."""
    by_fold: Floats
    """Each fold's models on all students."""

    @classmethod
    def of(cls, tallies: Sequence[Tally], splits: Sequence[Split]) -> "Pooled":
        """Add up the tasks. A quantity that a task has no key for is zero there."""
        keys = np.unique(np.concatenate([tally.keys for tally in tallies]))
        pvs = 1 + max(max(split.slots) for split in splits)
        _, folds = np.unique([split.test[0] for split in splits], return_inverse=True)
        by_pv, by_fold = np.zeros((len(keys), pvs)), np.zeros((len(keys), folds.max() + 1))
        by_weight = np.zeros((len(keys), tallies[0].by_weight.shape[1]))
        for tally, split, fold in zip(tallies, splits, folds, strict=True):
            rows = np.searchsorted(keys, tally.keys)
            by_pv[rows[:, None], split.slots] += tally.by_pv
            by_weight[rows] += tally.by_weight
            by_fold[rows, fold] += tally.everyone
        return cls(keys, by_pv, by_weight / pvs, by_fold / pvs)

    def mean(self, rows: int | slice, totals: Floats, replication: Replication) -> Estimate:
        """Estimate a mean from the sum of some rows, and their students' total of each weight.

        Replicates vary who is explained, but most of the error lies in who is trained on. The
        folds are a delete-a-group jackknife of that, since each fold's models lack one group of
        schools.
        """
        by_pv, by_weight, by_fold = (
            np.atleast_2d(sums[rows]).sum(axis=0)
            for sums in (self.by_pv, self.by_weight, self.by_fold)
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            replicated = by_weight / totals
        draws = by_pv[:, None] / totals[0] + (replicated - replicated[0])
        degrees = len(by_fold) - 1
        variance = degrees * float(np.var(by_fold / totals[0]))
        training = Analytic((replication.sample, "training"), 0, variance, degrees)
        return Estimate({replication: draws}, (training,))
