"""Weighted quantiles and quarters, under all replicate weights at once."""

from collections.abc import Sequence

import numpy as np

from pisalens.data.codebook import Variable
from pisalens.survey.pooling import Floats

QUARTER = Variable(
    "escs_quarter",
    "Socio-economic quarter",
    {1.0: "Bottom quarter", 2.0: "Second quarter", 3.0: "Third quarter", 4.0: "Top quarter"},
)
BLOCK = 64
# A share that is met exactly must stay met whatever the scale of the weights.
ROUNDING = 1 - 1e-12


def quantiles(values: Floats, weights: Floats, shares: Sequence[float] | Floats) -> Floats:
    """The least value that each share of the weight is at or below: (shares, values, weights).

    Sums over blocks of sorted students find the right block, so that only it needs a running sum.
    """
    count, columns = values.shape[1], np.arange(len(weights))
    by_student = np.vstack([weights.T, np.zeros(len(weights))])
    totals = weights.sum(axis=1)
    targets = np.multiply.outer(np.asarray(shares), totals * ROUNDING)
    found = np.empty((len(shares), len(values), len(weights)))
    for pv, row in enumerate(values):
        order = np.concatenate([np.argsort(row), np.full(-count % BLOCK, count)])
        blocks = by_student.take(order, axis=0).reshape(-1, BLOCK, len(weights))
        sums = np.ones(BLOCK) @ blocks
        reached = sums.cumsum(axis=0)
        block = (reached < targets[:, None]).sum(axis=1).clip(max=len(blocks) - 1)
        before = (reached - sums)[block, columns]
        within = before[..., None] + blocks[block, :, columns].cumsum(axis=-1)
        position = block * BLOCK + (within < targets[..., None]).sum(axis=-1)
        found[:, pv] = row[order[position.clip(max=count - 1)]]
    return np.where(totals > 0, found, np.nan)


class Quantiled:
    """Cuts that leave exact shares of the weight below them, by splitting those tied at a cut."""

    def __init__(self, values: Floats, weights: Floats, shares: Sequence[float]) -> None:
        if (unknown := np.isnan(values)).any():
            values, weights = values[~unknown], weights.compress(~unknown, axis=1)
        self.cuts = self.tied_below = np.full((len(shares), len(weights)), np.nan)
        if len(values):
            self.cuts = quantiles(values[None], weights, shares)[:, 0]
            self.tied_below = np.zeros_like(self.cuts)
            for cut, share, tied_below in zip(self.cuts, shares, self.tied_below, strict=True):
                near = (values >= np.nanmin(cut)) & (values <= np.nanmax(cut))
                close, close_weights = values[near], weights[:, near]
                under = weights @ (values < np.nanmin(cut))
                under += (close_weights * (close < cut[:, None])).sum(axis=1)
                tied = (close_weights * (close == cut[:, None])).sum(axis=1)
                missing = share * weights.sum(axis=1) - under
                tied_below[:] = (missing / np.where(tied > 0, tied, 1)).clip(0, 1)

    def below(self, values: Floats) -> Floats:
        """The share of each student below each cut, shaped (cuts, weights, students)."""
        cuts = self.cuts[..., None]
        return np.where(values == cuts, self.tied_below[..., None], values < cuts)


def quarters(values: Floats, weights: Floats) -> Quantiled:
    return Quantiled(values, weights, (0.25, 0.5, 0.75))


def quarter_shares(cuts: Quantiled, values: Floats) -> Floats:
    """The share of each student in each quarter, (4, weights, students); none without a value."""
    everyone = np.broadcast_to(~np.isnan(values), (1, cuts.cuts.shape[1], len(values)))
    return np.diff(cuts.below(values), axis=0, prepend=0, append=everyone)
