"""The one routine that turns plausible values and replicates into a standard error."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
Number = TypeVar("Number", bound=np.floating)
Z95 = NormalDist().inv_cdf(0.975)
ROUNDING = 1 - 1e-12
"""A share of the weight that is met exactly must stay met whatever the scale of the weights."""


@dataclass(frozen=True)
class Replication:
    """How one sample's replicates give a variance. Estimates of one `sample` covary."""

    sample: Hashable
    factor: float
    first_pv_only: bool = False
    flags: tuple[str, ...] = field(default=(), compare=False)
    scheme: str = field(default="", compare=False)
    """What a paper calls its replicates."""
    weight: str | None = field(default=None, compare=False)
    """The name of its full weight."""


def of_students(weights: NDArray[Number], rows: NDArray[np.integer]) -> NDArray[Number]:
    """Some students' weights. Each student's lie together in memory, so this is a plain copy."""
    return weights.T.take(rows, axis=0).T


def pool(draws: Floats, replication: Replication) -> tuple[Floats, Floats]:
    """The estimate and its variance, from draws shaped (..., PVs, full weight then replicates)."""
    full, pvs = draws[..., 0], draws.shape[-2]
    estimate, deviations = full.sum(axis=-1) / pvs, draws - draws[..., :1]
    used = deviations[..., :1, :] if replication.first_pv_only else deviations
    sampling = replication.factor * (used * used).sum(axis=(-2, -1)) / used.shape[-2]
    between = np.square(full - estimate[..., None]).sum(axis=-1) / max(pvs - 1, 1)
    return estimate, sampling + (1 + 1 / pvs) * between


def full_weight_alone(draws: Floats) -> Floats:
    """The draws without those of the replicates, which leaves no standard error."""
    return np.where(np.arange(draws.shape[-1]) == 0, draws, np.nan)


def resample(
    full: Floats,
    replicate: Floats,
    replication: Replication,
    replicates: int,
    sign: float | NDArray[np.number] = 1,
) -> Floats:
    """What another sample might have given, from the estimate under one of the `replicates`.

    A replicate moves less than sampling does, by half under Fay's method, so it is stretched.
    """
    return np.asarray(full + sign * np.sqrt(replication.factor * replicates) * (replicate - full))
