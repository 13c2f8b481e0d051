"""Cell shares as other samples might have given them. The grid's cuts stay where they are."""

import numpy as np
from numpy.typing import NDArray

from pisalens.studies.network.students import Students
from pisalens.survey.pooling import Floats, resample


def in_turn(choices: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Random draws that use every choice once before any twice, so that a hundred spread evenly."""
    return np.concatenate([rng.permutation(choices) for _ in range(count // choices + 1)])[:count]


def resampled_shares(
    students: Students,
    cells: NDArray[np.integer],
    cell_count: int,
    pvs: NDArray[np.int64],
    method: str,
    rng: np.random.Generator,
) -> Floats:
    """Shaped (resamples, cells). `pvs` gives each resample's plausible value."""

    def shares(pv: int, weight: NDArray[np.floating]) -> Floats:
        sums = np.bincount(cells[pv], weight, cell_count)
        return np.asarray(sums / (sums.sum() or 1))

    full = np.array([shares(pv, students.weight) for pv in range(len(cells))])
    if method == "students":
        # Drawing students in proportion to their weights is a multinomial draw over the cells.
        size = len(students.weight)
        return rng.multinomial(size, full[pvs]) / size
    count = len(students.replicates)
    replicated = [
        shares(pv, students.replicates[r])
        for pv, r in zip(pvs, in_turn(count, len(pvs), rng), strict=True)
    ]
    signs = rng.choice([-1, 1], (len(pvs), 1))
    return resample(full[pvs], np.array(replicated), students.design, count, signs)
