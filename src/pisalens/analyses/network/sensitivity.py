"""Which countries keep their cluster under another weighting or grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.network.support import Partition, members


class Shift(NamedTuple):
    """How another partition of the countries differs from the reported one."""

    moves: NDArray[np.bool_]
    """For each country, whether it is in another cluster there."""
    mergers: int
    """How many reported clusters are lost by joining others."""
    splits: int
    """How many clusters are gained by breaking off from reported ones."""


def shift(reported: Partition, other: Partition) -> Shift:
    """Compare two partitions of the same countries.

    Two clusters are the same if the countries that they share are most of each. So a cluster
    that a larger one absorbs has moved, and so has the smaller part of one that splits.
    """
    ours, theirs = members(reported), members(other)
    shared = ours @ theirs.T
    most_of_ours = 2 * shared > ours.sum(axis=1)[:, None]
    most_of_theirs = 2 * shared > theirs.sum(axis=1)
    stays = (ours * ((most_of_ours & most_of_theirs) @ theirs)).any(axis=0)
    return Shift(
        ~stays & ((reported >= 0) | (other >= 0)),
        int((most_of_ours.sum(axis=0) - 1).clip(min=0).sum()),
        int((most_of_theirs.sum(axis=1) - 1).clip(min=0).sum()),
    )
