"""How far a country's fitted model may be from that of its whole population."""

from dataclasses import dataclass

import numpy as np

from pisalens.analyses.predictors.encoding import Singles
from pisalens.design.pooling import Floats, Replication


@dataclass(frozen=True)
class ModelErrors:
    """A model's covariance by the usual pooling, as rows whose summed outer products give it.

    Any weighted sum of the coefficients has the variance that `pool` would give its draws.
    """

    rows: Floats
    resampled: Singles
    """The errors of some imagined samples, shaped (samples, columns)."""
    sampling: Floats
    """Like `rows`, for the sampling error alone of the mean over the plausible values."""

    @classmethod
    def of(cls, draws: Singles, replication: Replication, signs: Floats) -> "ModelErrors":
        """Take draws shaped (PVs, weights, columns), and random signs (samples, PVs x weights)."""
        full, pvs = draws[:, 0].astype(float), len(draws)
        moves = np.sqrt(replication.factor) * (draws[:, 1:] - full[:, None])
        used = moves[:1] if replication.first_pv_only else moves
        between = np.sqrt((1 + 1 / pvs) / max(pvs - 1, 1)) * (full - full.mean(axis=0))
        rows = np.vstack([*used / np.sqrt(len(used)), between])
        # One jackknife replicate moves one zone, so it takes all of them to mimic another sample.
        resampled = signs[:, : len(rows)] @ rows
        return cls(rows, resampled.astype(np.float32), moves.mean(axis=0))
