"""Groups that hold exact shares of the weight, such as the socio-economic quarters."""

from typing import NamedTuple

import numpy as np

from pisalens.design.pooling import Positions
from pisalens.design.quantiles import Ranked
from pisalens.design.weights import Weights
from pisalens.language.variable import Code, Floats

MOST_GROUPS = 100
_PARTS = {2: "half", 3: "third", 4: "quarter", 5: "fifth", 10: "tenth"}
_ORDINALS = ["Bottom", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth"]


def group_labels(count: int) -> dict[Code, str]:
    """From the lowest group, which is number 1."""
    if count in _PARTS:
        places = ["Bottom", "Middle"] if count == 3 else _ORDINALS[: count - 1]
        labels = [f"{place} {_PARTS[count]}" for place in (*places, "Top")]
    else:
        labels = [f"Group {number + 1} of {count}" for number in range(count)]
    return {number + 1.0: label for number, label in enumerate(labels)}


class Members(NamedTuple):
    """Pairs of a student and a group that holds them under some weight, student by student.

    A student without a value is listed once, in any group.
    """

    students: Positions
    groups: Positions
    partial: Positions
    """The pairs whose student is not wholly in the group under every weight."""
    shares: Floats
    """How much of them is, shaped (those pairs, weights)."""

    def weights(self, whole: Weights) -> Weights:
        """Each pair's part of its student's weights."""
        return whole.split(self.students, self.partial, self.shares)

    def totals(self, whole: Weights, count: int) -> Floats:
        """The weight in each group, shaped (groups, weights). Every student must have a value."""
        is_wholly_in = np.zeros((count, whole.students), bool)
        is_wholly_in[self.groups, self.students] = True
        students, groups = self.students[self.partial], self.groups[self.partial]
        is_wholly_in[groups, students] = False
        parts = whole.sets[whole.sets_at(students)] * self.shares
        return np.asarray(whole.sums(is_wholly_in) + (groups == np.arange(count)[:, None]) @ parts)


class EqualGroups:
    """Cuts under each weight. Students tied at a cut are split between its sides."""

    def __init__(self, values: Floats, weights: Floats | Weights, count: int = 4) -> None:
        weights, known = Weights.of(weights), np.flatnonzero(~np.isnan(values))
        self._cuts, self._tied_below = np.full((2, count - 1, 1, weights.count), np.nan)
        if not len(known):
            return
        ranked = Ranked(values[None, known], weights.take(known))
        for number in range(count - 1):
            target = (number + 1) / count * ranked.totals
            self._cuts[number] = cut = ranked.value_reaching(target)
            under, up_to = ranked.weight_below(cut), ranked.weight_below(cut, or_at=True)
            tied_below = (target - under) / np.where(up_to > under, up_to - under, 1)
            self._tied_below[number] = tied_below.clip(0, 1)

    def shares(self, values: Floats) -> Floats:
        """Each student's share, shaped (groups, weights, students); 0 without a value."""
        by_student = values[:, None]
        shares = np.empty((len(self._cuts) + 1, len(values), self._cuts.shape[-1]))
        shares[:-1], shares[-1] = by_student < self._cuts, ~np.isnan(by_student)
        np.copyto(shares[:-1], self._tied_below, where=by_student == self._cuts)
        for group in range(len(self._cuts), 0, -1):
            shares[group] -= shares[group - 1]
        return shares.swapaxes(1, 2)

    def members(self, values: Floats) -> Members:
        """What `shares` tells, in far less room: only those near a cut have shares."""
        first = np.searchsorted(self._cuts.max(axis=(1, 2)), values, "left")
        last = np.searchsorted(self._cuts.min(axis=(1, 2)), values, "right")
        counts = np.where(np.isnan(values), 1, last - first + 1)
        students = np.repeat(np.arange(len(values)), counts)
        groups = np.arange(len(students)) + (first + counts - counts.cumsum())[students]
        is_near = counts[students] > 1
        near, own = values[students[is_near]], groups[is_near]
        shares = self._below(near, own + 1) - self._below(near, own)
        is_kept, has_share = ~is_near, shares.any(axis=1)
        is_kept[is_near] = has_share
        partial = np.flatnonzero(is_near[is_kept])
        return Members(students[is_kept], groups[is_kept], partial, shares[has_share])

    def _below(self, values: Floats, groups: Positions) -> Floats:
        """The share of each value that lies in lower groups than the given one."""
        edge = np.full((1, self._cuts.shape[-1]), np.inf)
        cuts = np.vstack([-edge, self._cuts[:, 0], edge])[groups]
        tied_below = self._tied_below[(groups - 1).clip(0, len(self._cuts) - 1), 0]
        return np.where(values[:, None] == cuts, tied_below, values[:, None] < cuts)
