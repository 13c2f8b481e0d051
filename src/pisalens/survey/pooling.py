"""The one routine that turns plausible values and replicates into a standard error."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Z95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Design:
    """How one sample's replicates give a variance. Estimates under equal designs covary."""

    sample: Hashable
    factor: float
    first_pv_only: bool = False
    flags: tuple[str, ...] = field(default=(), compare=False)


def pool(draws: Floats, design: Design) -> tuple[Floats, Floats]:
    """Estimate and variance from draws shaped (..., PVs, full weight then replicates)."""
    full, pvs = draws[..., 0], draws.shape[-2]
    sampling = design.factor * np.square(draws[..., 1:] - full[..., None]).sum(axis=-1)
    variance = sampling[..., 0] if design.first_pv_only else sampling.mean(axis=-1)
    if pvs > 1:
        variance = variance + (1 + 1 / pvs) * full.var(axis=-1, ddof=1)
    return full.mean(axis=-1), variance


def resample(
    full: Floats, replicate: Floats, design: Design, replicates: int, sign: Any = 1
) -> Floats:
    """What another sample might have given, from the estimate under one of the `replicates`.

    A replicate moves less than sampling does, by half under Fay's method, so it is stretched.
    """
    return np.asarray(full + sign * np.sqrt(design.factor * replicates) * (replicate - full))


@dataclass(frozen=True)
class Estimate:
    """One number with its draws in each independent sample, so that arithmetic keeps covariance."""

    parts: Mapping[Design, Floats]

    def pooled(self) -> tuple[float, float]:
        """The value and its standard error."""
        pooled = [pool(draws, design) for design, draws in self.parts.items()]
        value, variance = np.sum(pooled, axis=0)
        return float(value), float(np.sqrt(variance))

    def __add__(self, other: "Estimate") -> "Estimate":
        parts = dict(self.parts)
        for design, draws in other.parts.items():
            parts[design] = parts[design] + draws if design in parts else draws
        return Estimate(parts)

    def __mul__(self, scale: float) -> "Estimate":
        return Estimate({design: draws * scale for design, draws in self.parts.items()})

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean."""
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))


def t_interval(values: Floats) -> tuple[Floats, Floats]:
    """The papers' own way: the standard error of a mean of runs, and its 95% interval's half-width."""
    from scipy.special import stdtrit

    count = values.shape[-1]
    if count < 2:
        return (np.full(values.shape[:-1], np.nan),) * 2
    se = values.std(axis=-1, ddof=1) / np.sqrt(count)
    return se, se * stdtrit(count - 1, 0.975)
