"""The sums over a task's test students from which the what-if curves are made."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.predictors.cells import Cells
from pisalens.analyses.predictors.encoding import CodedStudents, Codes, Singles
from pisalens.analyses.predictors.importance import DONORS, draw_donors, with_donors_answers
from pisalens.analyses.predictors.models.base import Fitted, Scores
from pisalens.analyses.predictors.training import Calibration
from pisalens.design.pooling import Positions

EVERYONE, OWN = 0, 1


class ChanceSums:
    """Gathers `Sums.chances` if there is a calibration, and `Sums.predicted_above` if not."""

    def __init__(self, cells: Cells, weights: Singles, calibration: Calibration | None) -> None:
        self._cells, self._weights, self._calibration = cells, weights, calibration
        self.sums = np.zeros((2, 2, len(cells) if calibration else 0, len(weights)), np.float32)
        self.predicted_above = np.zeros(0 if calibration else len(cells.counts))

    def add_altered(self, rows: Positions, altered: Scores) -> None:
        """Add some students' scores at every level."""
        weights = self._weights[:, rows]
        if not self._calibration:
            self.predicted_above += np.einsum("i,mil->l", weights[0], altered > 0, dtype=float)
            return
        self.sums[EVERYONE, 0] += self._cells.means(
            weights @ self._calibration.mean_chance(altered)
        ).T
        self.sums[EVERYONE, 1] += weights.sum(axis=1)

    def add_own(self, scores: Scores, codes: Codes) -> None:
        """Add the students' scores to the cells of the answers that they gave."""
        self._set(OWN, scores, codes, range(codes.shape[1]), self._weights)

    def move_together(
        self,
        fitted: Fitted,
        students: CodedStudents,
        group: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        """Replace the sums of some near-duplicates, of which none can change without the others.

        A student who is given one answer takes the others from a donor who gave it.
        """
        if self._calibration:
            donors = draw_donors(self._weights[0].astype(float), rng)
            moved = with_donors_answers(students, group, donors, rng)
            weights = np.tile(self._weights, DONORS)
            self._set(EVERYONE, fitted.scores(moved), moved.codes, group, weights)

    def _set(
        self, whose: int, scores: Scores, codes: Codes, blocks: Sequence[int], weights: Singles
    ) -> None:
        if not self._calibration:
            return
        members = np.hstack([self._cells.members(codes[:, block], block) for block in blocks])
        by_cell = members.T.astype(np.float32)
        chances = weights * self._calibration.mean_chance(scores)
        cells = np.r_[tuple(map(self._cells.of_block, blocks))]
        self.sums[whose, 0, cells] = by_cell @ chances.T
        self.sums[whose, 1, cells] = by_cell @ weights.T
