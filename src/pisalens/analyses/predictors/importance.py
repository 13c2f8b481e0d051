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
from pisalens.analyses.predictors.models.base import (
    Fitted,
    Scores,
    below,
    compiled,
    merits,
    next_random,
)
from pisalens.analyses.predictors.problem import Outcomes
from pisalens.design.pooling import Floats, Positions

DONORS = 3
"""Drawn for each student, where a group of variables has too many joint values to list."""


GAP_DONORS = 12
MOST_REDRAWS = 100
Answered = NDArray[np.bool_]
"""Shaped (students, blocks)."""


def answer_shares(students: CodedStudents, weights: Floats, answered: Answered) -> Floats:
    """Give each level's share of those who answered its block, under each row of weights."""
    encoding = students.encoding
    held = np.zeros((encoding.level_starts[-1], len(weights)))
    _add_by_level(
        students.own_levels,
        np.ascontiguousarray(answered),
        np.ascontiguousarray(weights.T, float),
        held,
    )
    totals = np.add.reduceat(held, encoding.level_starts[:-1])
    return np.ascontiguousarray((held / np.where(totals > 0, totals, 1)[encoding.block_of_level]).T)


@compiled(allocates=False)
def _add_by_level(levels: Positions, answered: Answered, weights: Floats, held: Floats) -> None:
    for student in range(len(levels)):
        for block in range(levels.shape[1]):
            for row in range(weights.shape[1] if answered[student, block] else 0):
                held[levels[student, block], row] += weights[student, row]


@compiled(allocates=False)
def _mean_merits(
    altered: Scores,
    labels: Floats,
    is_score: bool,
    shares: Floats,
    level_starts: Positions,
    means: Floats,
) -> None:
    """Average the `merits` of scores shaped (levels, students) over each block's shares."""
    for block in range(len(means)):
        mean = means[block]
        mean[:] = 0
        for level in range(level_starts[block], level_starts[block + 1]):
            share, scores = shares[level], altered[level]
            for student in range(len(mean)):
                score, label = scores[student], labels[student]
                merit = -((label - score) ** 2) if is_score else 1.0 * ((score > 0) == (label > 0))
                mean[student] += share * merit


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
    shares, starts = answer_shares(students, weights, answered), students.encoding.level_starts
    right, is_score = np.empty((len(labels), len(starts) - 1, len(students))), labels.dtype != bool
    for rows, part in in_parts(students, len(labels)):
        altered = fitted.altered_scores(part)
        by_level = np.ascontiguousarray(altered.transpose(0, 2, 1))
        means = right if part is students else np.empty((*right.shape[:2], len(part)))
        for scores, truth, own, mean in zip(by_level, labels, shares, means, strict=True):
            _mean_merits(scores, truth[rows].astype(float), is_score, own, starts, mean)
        # Those who gave no answer keep their own level.
        student, block = np.nonzero(~answered[rows])
        unchanged = by_level[:, part.own_levels[student, block], student]
        means[:, block, student] = merits(unchanged, labels[:, rows[student]])
        if means is not right:
            right[..., rows] = means
        if watch:
            watch(rows, altered)
    return right.transpose(0, 2, 1)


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
    if len(rows):
        takers = np.tile(rows, GAP_DONORS)
        donors = rng.choice(len(students), len(takers), p=weights / weights.sum())
        codes, gaps = students.codes[takers], ~students.answered[takers]
        codes = _donated(codes, gaps, students.codes, students.answered, donors, rng)
        filled = fitted.scores(CodedStudents(codes, students.encoding))
        scores[:, rows] = filled.reshape(len(scores), GAP_DONORS, -1).mean(axis=1)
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
    # The copies are in C order, so that one compiled version serves every call.
    codes, wanted, given, answered = codes.copy(), wanted.copy(), given.copy(), answered.copy()
    wanted &= answered[donors].any(axis=0)
    _donate(codes, wanted, given, answered, donors, rng.integers(2**63, dtype=np.uint64))
    return codes


@compiled(allocates=False)
def _donate(
    codes: Codes,
    wanted: Answered,
    given: Codes,
    answered: Answered,
    donors: Positions,
    state: np.uint64,
) -> None:
    for row in range(len(codes)):
        source = donors[row]
        for _ in range(MOST_REDRAWS):
            is_lacking = False
            for block in range(codes.shape[1]):
                if wanted[row, block] & answered[source, block]:
                    codes[row, block], wanted[row, block] = given[source, block], False
                is_lacking |= wanted[row, block]
            if not is_lacking:
                break
            state = next_random(state)
            source = donors[below(state, len(donors))]


def right_when_moved_together(
    fitted: Fitted,
    students: CodedStudents,
    labels: Outcomes,
    weights: Floats,
    groups: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> Floats:
    """Give the chance of being right when each student takes a group of blocks from a donor."""
    right = np.empty((*labels.shape, len(groups)))
    if not groups:
        return right
    donors = draw_donors(weights.mean(axis=0), rng)
    for position, group in enumerate(groups):
        moved = with_donors_answers(students, group, donors, rng)
        scores = fitted.scores(moved).reshape(len(labels), DONORS, -1)
        right[..., position] = merits(scores, labels[:, None]).mean(axis=1)
    return right
