"""Wald's test that several estimates are all zero, with an F reference."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, nan

import numpy as np

from pisalens.design.estimate import Estimate, Summary
from pisalens.design.pooling import Floats, Replication
from pisalens.errors import InputError

SINGULAR = 1e-10
NO_EFFECT = 1e-3
"""A link error that moves the statistic by a smaller part of itself can be ignored."""


@dataclass(frozen=True)
class Wald:
    """Each is NaN if the design cannot test so many terms at once."""

    statistic: float = nan
    """It follows the F distribution with these degrees of freedom."""
    terms: float = nan
    denominator: float = nan
    p_value: float = nan


@dataclass(frozen=True)
class JointTest(Estimate):
    """Its value is an F statistic, with no standard error.

    The difference of two is the test that their estimates do not differ.
    """

    tested: Mapping[str, Estimate] = field(default_factory=dict)
    design_freedom: Mapping[Replication, float] = field(default_factory=dict)
    """The degrees of freedom of each sample's replicates."""

    @cached_property
    def wald(self) -> Wald:
        """The covariance is a sum of parts, each known to some degrees of freedom.

        Those of the sum are Satterthwaite's, as Krishnamoorthy and Yu (2004) extend them to a
        matrix. The statistic is then referred to Hotelling's distribution.
        """
        from scipy.special import fdtrc

        values = np.array([each.pooled[0] for each in self.tested.values()])
        scales = np.array([each.pooled[1] for each in self.tested.values()])
        if not (count := len(values)) or not (scales > 0).all():
            return Wald()
        parts = [(part / np.outer(scales, scales), free) for part, free in self._covariances()]
        total = np.sum([part for part, _ in parts], axis=0)
        if np.linalg.eigvalsh(total)[0] < SINGULAR:
            return Wald()
        shares = [(np.linalg.solve(total, part), free) for part, free in parts]
        spread = sum((np.trace(own @ own) + np.trace(own) ** 2) / free for own, free in shares)
        freedom = (count + count**2) / spread
        if (denominator := freedom - count + 1) < 1:
            return Wald()
        chi_square = (values / scales) @ np.linalg.solve(total, values / scales)
        statistic = float(chi_square * denominator / (freedom * count))
        return Wald(statistic, count, denominator, float(fdtrc(count, denominator, statistic)))

    @cached_property
    def pooled(self) -> tuple[float, float]:
        return self.wald.statistic, nan

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.wald.statistic, p_value=self.wald.p_value)

    @property
    def samples(self) -> list[Hashable]:
        return [replication.sample for replication in self.design_freedom]

    def __sub__(self, other: Estimate) -> "JointTest":
        if not isinstance(other, JointTest):
            raise InputError("A joint test can only be compared with the same test.")
        ours, theirs = self.design_freedom, other.design_freedom
        return JointTest(
            tested={
                n: own - other.tested[n] for n, own in self.tested.items() if n in other.tested
            },
            design_freedom={
                sample: min(ours.get(sample, inf), theirs.get(sample, inf))
                for sample in {**ours, **theirs}
            },
        )

    def __add__(self, other: Estimate) -> "JointTest":
        """Only a link error is ever added to a test."""
        if other.pooled[1] > NO_EFFECT * (1 + self.wald.statistic):
            raise InputError(
                "The link error moves the tested terms, and a joint test cannot allow for that. "
                "Leave out `test`, and read each term's change."
            )
        return self

    def _covariances(self) -> list[tuple[Floats, float]]:
        """Each sample's sampling and imputation covariance, with their degrees of freedom."""
        found = []
        for replication, freedom in self.design_freedom.items():
            each = (own.parts[replication] for own in self.tested.values())
            draws = np.array(np.broadcast_arrays(*each))
            full, pvs = draws[..., 0], draws.shape[1]
            used = (draws - draws[..., :1])[:, : 1 if replication.first_pv_only else pvs]
            flat = used.reshape(len(draws), -1)
            found.append((replication.factor * flat @ flat.T / used.shape[1], freedom))
            if pvs > 1:
                found.append(((1 + 1 / pvs) * np.atleast_2d(np.cov(full)), pvs - 1))
        return found


def replicate_freedom(directions: Floats, weights: Floats) -> float:
    """The degrees of freedom that replicates leave to estimates which are weighted sums.

    Each row of `directions` says how much each student's outcome counts in one estimate. Where few
    schools carry it, there are few (Bell and McCaffrey, 2002).
    """
    moves, inverse = weights[1:] - weights[0], []
    for direction in directions:
        own = moves * direction
        products = own @ own.T
        inverse.append(np.square(products).sum() / np.trace(products) ** 2)
    return float(1 / np.mean(inverse))


def observed_freedom(contributions: Floats) -> float:
    """The degrees of freedom that each school's actual part in some estimates leaves them.

    These are fewer than the design promises where heavy schools also have extreme outcomes. Taken
    from the parts themselves, Satterthwaite's are a third of the truth, and pairing the schools
    within strata halves that.
    """
    squares = np.square(contributions)
    return float(3 / 2 / np.mean(np.square(squares).sum(axis=1) / squares.sum(axis=1) ** 2))
