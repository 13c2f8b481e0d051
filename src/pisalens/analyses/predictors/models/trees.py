"""Growing a forest's trees.

A tree is the list of its splits, each followed by those below it. Side 0 of a split has the
students who fail its test, and side 1 those who pass. Indices are unsigned where it matters, which
spares numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.models.base import (
    below,
    compiled,
    next_random,
    second_next_random,
)
from pisalens.lanes import (
    aligned,
    bits_of,
    largest,
    load,
    short_loop,
    spread,
    store,
    where,
    widened,
)

MOST_DRAWS = 2**16 - 1
"""Counts are 16 bits wide, so that one instruction adds up many tests."""
FULL_VOTE = 254
"""A leaf's vote is its share above the threshold, in so many steps, so that it fits in a byte."""
COUNTED_AT_ONCE, JUDGED_AT_ONCE = 256, 16
"""Numbers of tests."""
SPLIT = np.dtype(
    [
        ("test", np.uint16),
        ("depth", np.uint16),
        ("parent", np.uint16),  # Its position within the tree.
        ("side", np.uint8),  # Of its parent.
        ("votes", np.uint8, 2),  # Of each side, if that is taken as a leaf.
        ("goes_on", np.uint8, 2),  # Whether each side is split again.
    ],
    align=True,
)
Splits = NDArray[np.void]
Indices = NDArray[np.int64]
Counts = NDArray[uint16]

_LANE = np.arange(JUDGED_AT_ONCE, dtype=float32)
_ONE = uint64(1)
_BYTE_ENTRIES, _MOST_TIMES = 36, 7
"""So many entries, each of at most so many draws, add up within a byte."""


class Answers(NamedTuple):
    """Whether each training student passes each test."""

    by_student: NDArray[uint64]
    """One bit for each test."""
    by_test: NDArray[uint8]
    first_tests: NDArray[uint32]
    """Each column's first test, and then the number of tests."""


class _Waiting(NamedTuple):
    """The nodes that wait to be split, as a stack. The first three go on by class."""

    students: NDArray[uint64]
    """An entry holds a student's row, and above it up to `_MOST_TIMES` of their draws."""
    sizes: Indices
    """The numbers of entries and of draws."""
    passed: Counts
    """How many draws pass each test."""
    places: Indices
    """A node's parent, its side of that, and its depth."""


def grow(
    answers: Answers,
    classes: tuple[NDArray[uint32], NDArray[uint32]],
    size: int,
    depth: int,
    seed: uint64,
) -> tuple[Splits, Indices]:
    """Grow trees on bootstrap samples, drawn half from the rows of each class.

    Give all their splits, and where each tree's start and the last one's end.
    """
    draws, most = min(sum(map(len, classes)), MOST_DRAWS), max(map(len, classes))
    height = draws.bit_length() + 1  # The smaller child is split first, so few nodes ever wait.
    waiting = _Waiting(
        np.empty((height, 2, draws // 2 + 2), uint64),
        np.empty((height, 2, 2), np.int64),
        aligned((height, 2, 64 * answers.by_student.shape[1] + 32), uint16),
        np.empty((height, 3), np.int64),
    )
    splits = np.empty(size * min(draws, 2 ** min(depth, 16)), SPLIT)
    starts, times = np.zeros(size + 1, np.int64), np.zeros(most, uint32)
    columns = np.arange(len(answers.first_tests) - 1, dtype=uint32)
    _grow(answers, classes, draws, depth, seed, waiting, times, columns, splits, starts)
    # Copied as bytes, which is many times quicker than field by field.
    return splits[: starts[-1]].view(uint8).copy().view(SPLIT), starts


# Sums keep their order and rounding, or each kind of processor would grow other trees.
@compiled(allocates=False, fastmath={"nnan", "ninf", "nsz"})
def _grow(
    answers: Answers,
    classes: tuple[NDArray[uint32], NDArray[uint32]],
    draws: int,
    max_depth: int,
    state: uint64,
    waiting: _Waiting,
    times: NDArray[uint32],
    columns: NDArray[uint32],
    splits: Splits,
    starts: Indices,
) -> None:
    _, sizes, passed, places = waiting
    for tree in range(len(starts) - 1):
        root, used, top = starts[tree], 0, 0
        for label in range(2):
            state = _draw(classes[label], (draws + 1 - label) // 2, state, times, waiting, label)
            _count(answers.by_student, waiting, 0, label)
        places[0, 0] = places[0, 1] = places[0, 2] = 0
        while top >= 0:
            node = uint64(top)
            state, test = _best_test(waiting, node, answers.first_tests, columns, state)
            if test < 0:
                top -= 1
                continue
            yes0, yes1 = np.int64(passed[node, 0, test]), np.int64(passed[node, 1, test])
            no0, no1 = sizes[node, 0, 1] - yes0, sizes[node, 1, 1] - yes1
            parent, side, depth = places[node, 0], places[node, 1], places[node, 2]
            split = splits[uint64(root + used)]
            split.test, split.depth, split.parent, split.side = test, depth, parent, side
            split.votes[0], split.votes[1] = _vote(no0, no1), _vote(yes0, yes1)
            split.goes_on[0] = split.goes_on[1] = 0
            splits[uint64(root + parent)].goes_on[uint64(side)] = depth > 0
            used += 1
            is_no_mixed, is_yes_mixed = no0 * no1 > 0, yes0 * yes1 > 0
            if depth + 1 == max_depth or not (is_no_mixed | is_yes_mixed):
                top -= 1
                continue
            smaller = np.int64(yes0 + yes1 < no0 + no1)
            for label in range(2):
                _part(answers, waiting, node, label, uint64(test), smaller)
            for child, own_side in ((node, 1 - smaller), (node + _ONE, smaller)):
                places[child, 0], places[child, 1], places[child, 2] = used - 1, own_side, depth + 1
            top += is_yes_mixed if smaller else is_no_mixed
        starts[tree + 1] = root + used


@compiled(inline="always")
def _vote(below_threshold: int, above: int) -> uint8:
    share = float32(above) / float32(below_threshold + above)
    return uint8(float32(FULL_VOTE) * share + float32(0.5))


@compiled(inline="always")
def _draw(
    rows: NDArray[uint32],
    draws: int,
    state: uint64,
    times: NDArray[uint32],
    waiting: _Waiting,
    label: int,
) -> uint64:
    """Give the root its students of one class."""
    for _ in range(draws // 2):
        times[below(next_random(state), len(rows))] += 1
        state = second_next_random(state)
        times[below(state, len(rows))] += 1
    if draws % 2:
        state = next_random(state)
        times[below(state, len(rows))] += 1
    entries = uint64(0)
    for position in range(uint64(len(rows))):
        drawn, times[position] = np.int64(times[position]), 0
        while drawn > _MOST_TIMES:
            waiting.students[0, label, entries] = rows[position] | uint64(_MOST_TIMES << 32)
            entries, drawn = entries + _ONE, drawn - _MOST_TIMES
        waiting.students[0, label, entries] = rows[position] | (uint64(drawn) << uint64(32))
        entries += uint64(drawn > 0)
    waiting.sizes[0, label, 0], waiting.sizes[0, label, 1] = entries, draws
    return state


@compiled(inline="always")
def _count(by_student: NDArray[uint64], waiting: _Waiting, node: int, label: int) -> None:
    """Count those who pass each test: a few at a time in bytes, of which lanes hold the most."""
    entries = waiting.sizes[node, label, 0]
    for word in range(0, by_student.shape[1], 4):
        a = b = c = d = spread(uint16(0), 64)
        for first in range(0, entries, _BYTE_ENTRIES):
            e = f = g = h = spread(uint8(0), 64)
            for place in range(uint64(first), uint64(min(first + _BYTE_ENTRIES, entries))):
                short_loop()
                entry = waiting.students[node, label, place]
                row, times = uint32(entry), uint8(entry >> uint64(32))
                e = where(bits_of(by_student[row, uint64(word)]), e + times, e)
                f = where(bits_of(by_student[row, uint64(word + 1)]), f + times, f)
                g = where(bits_of(by_student[row, uint64(word + 2)]), g + times, g)
                h = where(bits_of(by_student[row, uint64(word + 3)]), h + times, h)
            a, b = a + widened(e, uint16), b + widened(f, uint16)
            c, d = c + widened(g, uint16), d + widened(h, uint16)
        store(waiting.passed, (node, label, 64 * word), a)
        store(waiting.passed, (node, label, 64 * word + 64), b)
        store(waiting.passed, (node, label, 64 * word + 128), c)
        store(waiting.passed, (node, label, 64 * word + 192), d)


@compiled(inline="always")
def _part(answers: Answers, waiting: _Waiting, node: int, label: int, test: int, side: int) -> None:
    """Move one side's students of a class to a new node on top. The other side keeps this one.

    Only those who move are counted, so they should be the fewer.
    """
    students, sizes, passed, _ = waiting
    top, stayed, moved = node + _ONE, uint64(0), uint64(0)
    for place in range(uint64(sizes[node, label, 0])):
        short_loop()
        # Written to both sides and kept in one, because a branch would often be guessed wrong.
        entry = students[node, label, stayed] = students[node, label, place]
        students[top, label, moved] = entry
        stayed += uint64(answers.by_test[test, uint32(entry)]) ^ uint64(side)
        moved = place + _ONE - stayed
    passing, draws = np.int64(passed[node, label, test]), sizes[node, label, 1]
    moved_draws = passing if side else draws - passing
    sizes[node, label, 0], sizes[node, label, 1] = stayed, draws - moved_draws
    sizes[top, label, 0], sizes[top, label, 1] = moved, moved_draws
    _count(answers.by_student, waiting, top, label)
    for first in range(0, 64 * answers.by_student.shape[1], COUNTED_AT_ONCE):
        rest = load(passed, (node, label, first), COUNTED_AT_ONCE)
        store(
            passed, (node, label, first), rest - load(passed, (top, label, first), COUNTED_AT_ONCE)
        )


@compiled(inline="always")
def _best_test(
    waiting: _Waiting,
    node: int,
    first_tests: NDArray[uint32],
    columns: NDArray[uint32],
    state: uint64,
) -> tuple[uint64, int]:
    """Find the test that lowers the Gini impurity most, in some random columns, or else give -1."""
    passed, total0, total1 = waiting.passed, waiting.sizes[node, 0, 1], waiting.sizes[node, 1, 1]
    tries = max(int(np.sqrt(len(columns))), 1)
    lane, best = load(_LANE, 0, JUDGED_AT_ONCE), spread(float32(0), JUDGED_AT_ONCE)
    # With ties the column that was tried first wins, so a test's rank falls with both.
    best_rank, tried, gain = best, 0, float32(0)
    # As in scikit-learn, go on past `tries` columns only while all were constant.
    while total0 * total1 > 0 and gain == 0 and tried < len(columns):
        for turn in range(tried, max(tries, tried + 1)):
            state = next_random(state)
            pick = uint64(turn) + below(state, len(columns) - turn)
            column = columns[pick]
            columns[pick] = columns[uint64(turn)]
            columns[uint64(turn)] = column
            first, last = np.int64(first_tests[column]), np.int64(first_tests[column + _ONE])
            test = first
            while True:
                yes0 = widened(load(passed, (node, 0, test), JUDGED_AT_ONCE), float32)
                yes1 = widened(load(passed, (node, 1, test), JUDGED_AT_ONCE), float32)
                sizes = (yes0 + yes1) * (total0 + total1 - (yes0 + yes1))
                lead = yes1 * total0 - yes0 * total1
                # A split that gains nothing is still better than none.
                gains = (lead * lead + 1e-3) / (sizes + 1e-3)
                gains = where((lane < last - test) & (sizes > 0), gains, 0)
                best_rank = where(gains > best, first - test - 64 * turn - lane, best_rank)
                best = where(gains > best, gains, best)
                test += JUDGED_AT_ONCE
                if test >= last:
                    break
        tried, gain = max(tries, tried + 1), largest(best)
    if gain == 0:
        return state, -1
    rank = uint32(-largest(where(best == gain, best_rank, -1e9)))
    column = columns[rank >> uint32(6)]
    test = end = uint64(first_tests[column] + (rank & uint32(63)))
    # Tests that the same students pass lie in a gap between two values; the middle one halves it.
    while end + _ONE < first_tests[column + _ONE] and (
        (passed[node, 0, end + _ONE] == passed[node, 0, test])
        & (passed[node, 1, end + _ONE] == passed[node, 1, test])
    ):
        end += _ONE
    return state, int(np.int64(test + end)) // 2
