"""Cell shares as other samples might have given them. The grid's cuts stay where they are."""

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.network.students import CountryStudents
from pisalens.design.pooling import Floats, resample


def in_turn(choices: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Draw every choice once before any twice, so that a hundred draws spread evenly."""
    return np.concatenate([rng.permutation(choices) for _ in range(count // choices + 1)])[:count]


def resampled_shares(
    students: CountryStudents,
    cells: NDArray[np.integer],
    cell_count: int,
    pvs: NDArray[np.int64],
    method: str,
    rng: np.random.Generator,
) -> Floats:
    """Give shares shaped (resamples, cells). `pvs` holds each resample's plausible value."""
    full = np.array([np.bincount(own, students.weight, cell_count) for own in cells], float)
    full /= full.sum(axis=1, keepdims=True)
    if method == "students":
        # Drawing students in proportion to their weights is a multinomial draw over the cells.
        size = len(students.weight)
        return rng.multinomial(size, full[pvs]) / size
    count, cells = students.weights.count - 1, cells.astype(np.intp)
    by_weight = np.ascontiguousarray(students.weights.only().by_student.T)
    drawn = zip(pvs, 1 + in_turn(count, len(pvs), rng), strict=True)
    sums = np.array([np.bincount(cells[pv], by_weight[number], cell_count) for pv, number in drawn])
    replicated = sums / sums.sum(axis=1, keepdims=True).clip(min=1e-300)
    return resample(
        full[pvs], replicated, students.replication, count, rng.choice([-1, 1], (len(pvs), 1))
    )
