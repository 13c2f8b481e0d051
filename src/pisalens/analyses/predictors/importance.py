"""Permutation importance without shuffling.

Accuracy is a sum over students, and a random permutation gives a student each value with that
value's share as its probability. So the expected accuracy follows from the predictions at every
value. Importance concerns the answers: a student who gave none neither gives nor takes one.
With the score as the outcome, minus the squared error takes the place of being right.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import MOST_SCORES, CodedStudents, Codes
from pisalens.analyses.predictors.models.base import Fitted, Labels, Scores, merits
from pisalens.analyses.predictors.problem import Outcomes
from pisalens.design.pooling import Floats, Positions

DONORS = 3
"""Drawn for each student, where a group of variables has too many joint values to list."""


GAP_DONORS = 12
MOST_REDRAWS = 100
Answered = NDArray[np.bool_]
"""Shaped (students, blocks)."""


def answer_shares(students: CodedStudents, weights: Floats, answered: Answered) -> Floats:
    """Give each level's weighted share of those who answered its block."""
    encoding = students.encoding
    by_answer = (weights[:, None] * answered).ravel()
    held = np.bincount(students.own_levels.ravel(), by_answer, encoding.level_starts[-1])
    totals = np.add.reduceat(held, encoding.level_starts[:-1])
    return np.asarray(held / np.where(totals > 0, totals, 1)[encoding.block_of_level])


def mean_when_permuted(
    at_levels: Scores | Labels, students: CodedStudents, shares: Floats, answered: Answered
) -> Floats:
    """Average values shaped (students, levels) over the permutations of each block's answers.

    The result is shaped (students, blocks), and `shares` are the `answer_shares`.
    """
    means = np.add.reduceat(at_levels * shares, students.encoding.level_starts[:-1], axis=1)
    return np.where(answered, means, np.take_along_axis(at_levels, students.own_levels, axis=1))


def in_parts(students: CodedStudents, outcomes: int) -> Iterator[tuple[Positions, CodedStudents]]:
    """Part the students so that their scores at every level fit in memory."""
    scores = len(students) * outcomes * int(students.encoding.level_starts[-1])
    parts = min(-(-scores // MOST_SCORES), len(students))
    for rows in np.array_split(np.arange(len(students)), parts):
        yield rows, students if parts == 1 else students.take(rows)


def right_when_permuted(
    fitted: Fitted,
    students: CodedStudents,
    labels: Outcomes,
    weights: Floats,
    answered: Answered | None = None,
    watch: Callable[[Positions, Scores], None] | None = None,
) -> Floats:
    """Give the chance of being right with each block permuted: (outcomes, students, blocks).

    `weights` are those of the accuracy. `answered` replaces the students' own, for blocks that are
    single columns and so cannot tell. `watch` is shown each part's scores at every level.
    """
    answered = students.answered if answered is None else answered
    shares = [answer_shares(students, own, answered) for own in weights]
    right = np.empty((len(labels), *students.codes.shape))
    for rows, part in in_parts(students, len(labels)):
        altered = fitted.altered_scores(part)
        for means, scores, truth, own in zip(right, altered, labels, shares, strict=True):
            at_levels = merits(scores, truth[rows, None])
            means[rows] = mean_when_permuted(at_levels, part, own, answered[rows])
        if watch:
            watch(rows, altered)
    return right


def draw_donors(weights: Floats, rng: np.random.Generator) -> Positions:
    """Draw `DONORS` students for each student, by weight: every student's first, then second."""
    # Systematic draws give each donor their fair number of turns.
    marks = (np.arange(DONORS * len(weights)) + rng.random()) / (DONORS * len(weights))
    return rng.permutation(
        np.searchsorted(weights.cumsum() / weights.sum(), marks).clip(max=len(weights) - 1)
    )


def with_donors_answers(
    students: CodedStudents,
    group: Sequence[int],
    donors: Positions,
    rng: np.random.Generator,
) -> CodedStudents:
    """Repeat the students for each donor, whose answers to a group of blocks replace theirs."""
    given, answered = students.codes[:, group], students.answered[:, group]
    codes = np.tile(students.codes, (DONORS, 1))
    wanted = np.tile(answered, (DONORS, 1))
    codes[:, group] = _donated(codes[:, group], wanted, given, answered, donors, rng)
    return CodedStudents(codes, students.encoding)


def scores_without_gaps(
    fitted: Fitted,
    students: CodedStudents,
    scores: Scores,
    weights: Floats,
    rng: np.random.Generator,
) -> Scores:
    """Replace the scores of students with gaps by their mean with donors' answers in the gaps.

    Permuting the gaps would also erase answers, and so find a loss where gaps fall at random.
    """
    scores, rows = scores.astype(float), np.flatnonzero(~students.answered.all(axis=1))
    scores[:, rows] = 0
    for _ in range(GAP_DONORS if len(rows) else 0):
        donors = rng.choice(len(students), len(rows), p=weights / weights.sum())
        gaps = ~students.answered[rows]
        codes = _donated(students.codes[rows], gaps, students.codes, students.answered, donors, rng)
        scores[:, rows] += fitted.scores(CodedStudents(codes, students.encoding)) / GAP_DONORS
    return scores


def _donated(
    codes: Codes,
    wanted: Answered,
    given: Codes,
    answered: Answered,
    donors: Positions,
    rng: np.random.Generator,
) -> Codes:
    """Replace the wanted codes by each row's donor's. What a donor lacks comes from another."""
    codes, wanted = codes.copy(), wanted & answered[donors].any(axis=0)
    rows, sources = np.arange(len(donors)), donors
    for _ in range(MOST_REDRAWS):
        codes[rows] = np.where(wanted[rows] & answered[sources], given[sources], codes[rows])
        wanted[rows] &= ~answered[sources]
        if not len(rows := rows[wanted[rows].any(axis=1)]):
            break
        sources = rng.choice(donors, len(rows))
    return codes


def right_when_moved_together(
    fitted: Fitted,
    students: CodedStudents,
    labels: Outcomes,
    weights: Floats,
    groups: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> Floats:
    """Give the chance of being right when each student takes a group of blocks from a donor."""
    donors = draw_donors(weights.mean(axis=0), rng)
    right = np.empty((*labels.shape, len(groups)))
    for position, group in enumerate(groups):
        moved = with_donors_answers(students, group, donors, rng)
        scores = fitted.scores(moved).reshape(len(labels), DONORS, -1)
        right[..., position] = merits(scores, labels[:, None]).mean(axis=1)
    return right
