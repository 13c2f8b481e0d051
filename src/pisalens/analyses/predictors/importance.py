"""Permutation importance without shuffling.

Accuracy is a sum over students, and a random permutation gives a student each value with that
value's share as its probability. So the expected accuracy follows from the predictions at every
value. Importance concerns the answers: a student who gave none neither gives nor takes one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models.base import Fitted, Labels
from pisalens.design.pooling import Floats

DONORS = 3
"""Drawn for each student, where a group of variables has too many joint values to list."""


MOST_REDRAWS = 100


def right_when_permuted(
    above: Labels,
    students: CodedStudents,
    labels: Labels,
    weights: Floats,
    answered: NDArray[np.bool_] | None = None,
) -> Floats:
    """Give the chance of being right with each block permuted: (outcomes, students, blocks).

    `above` holds the predictions at every level, and `weights` those of the accuracy.
    """
    chance_above = np.array(
        [
            mean_when_permuted(own, students, weight, answered)
            for own, weight in zip(above, weights, strict=True)
        ]
    )
    return np.where(labels[..., None], chance_above, 1 - chance_above)


def mean_when_permuted(
    at_levels: NDArray[np.floating] | Labels,
    students: CodedStudents,
    weights: Floats,
    answered: NDArray[np.bool_] | None = None,
) -> Floats:
    """Average values shaped (students, levels) over the permutations of each block's answers.

    The result is shaped (students, blocks). `answered` replaces the students' own, for blocks
    that are single columns and so cannot tell.
    """
    encoding, starts = students.encoding, students.encoding.level_starts[:-1]
    answered = students.answered if answered is None else answered
    own_levels = students.own_levels
    held = np.bincount(
        own_levels.ravel(), (weights[:, None] * answered).ravel(), at_levels.shape[1]
    )
    totals = np.add.reduceat(held, starts)
    shares = held / np.where(totals > 0, totals, 1)[encoding.block_of_level]
    means = np.add.reduceat(at_levels * shares, starts, axis=1)
    return np.where(answered, means, np.take_along_axis(at_levels, own_levels, axis=1))


def draw_donors(weights: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """Draw `DONORS` students for each student, by weight: every student's first, then second."""
    # Systematic draws give each donor their fair number of turns.
    marks = (np.arange(DONORS * len(weights)) + rng.random()) / (DONORS * len(weights))
    return rng.permutation(
        np.searchsorted(weights.cumsum() / weights.sum(), marks).clip(max=len(weights) - 1)
    )


def with_donors_answers(
    students: CodedStudents,
    group: Sequence[int],
    donors: NDArray[np.intp],
    rng: np.random.Generator,
) -> CodedStudents:
    """Repeat the students for each donor, whose answers to a group of blocks they take.

    What a donor left unanswered comes from a further one.
    """
    given, answered = students.codes[:, group], students.answered[:, group]
    taken, wanted = np.tile(given, (DONORS, 1)), np.tile(answered, (DONORS, 1))
    rows, sources = np.arange(len(donors)), donors
    for _ in range(MOST_REDRAWS):
        taken[rows] = np.where(wanted[rows] & answered[sources], given[sources], taken[rows])
        wanted[rows] &= ~answered[sources]
        if not len(rows := rows[wanted[rows].any(axis=1)]):
            break
        sources = rng.choice(donors, len(rows))
    codes = np.tile(students.codes, (DONORS, 1))
    codes[:, group] = taken
    return CodedStudents(codes, students.encoding)


def with_donors_gaps(students: CodedStudents, donors: NDArray[np.intp]) -> CodedStudents:
    """Repeat the students for each donor, and let them answer just what the donor answered.

    They keep their own answers, and take the donor's where they gave none.
    """
    keeps = np.tile(students.answered, (DONORS, 1)) & students.answered[donors]
    codes = np.where(keeps, np.tile(students.codes, (DONORS, 1)), students.codes[donors])
    return CodedStudents(codes, students.encoding)


def right_when_moved_together(
    fitted: Fitted,
    students: CodedStudents,
    labels: Labels,
    weights: Floats,
    groups: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> Floats:
    """Give the chance of being right when each student takes a group of blocks from a donor."""
    donors = draw_donors(weights.mean(axis=0), rng)
    right = np.empty((*labels.shape, len(groups)))
    for position, group in enumerate(groups):
        moved = with_donors_answers(students, group, donors, rng)
        right[..., position] = share_right(fitted, moved, labels)
    return right


def share_right(fitted: Fitted, repeated: CodedStudents, labels: Labels) -> Floats:
    """Give the share of each student's repeats that are predicted right: (outcomes, students)."""
    above = (fitted.scores(repeated) > 0).reshape(len(labels), DONORS, -1)
    return np.asarray((above == labels[:, None]).mean(axis=1))
