"""How a forest's votes would change with each other answer of a student.

From the leaves up, each split gets its vote for every student, as if they had reached it. Its lead
is what the passing side votes more than the failing one. Another level changes a tree's vote by the
sum of the leads along the new path, at the splits where that level takes the other side than the
student's own.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint16, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Codes, Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.trees import Indices, Splits
from pisalens.analyses.predictors.models.votes import Levels, Trees, Words, goes_on
from pisalens.lanes import aligned, bits_of, load, lowest_bit, spread, store, where, widened

MOST_TREES = 128
"""The changes in so many trees' votes add up within 16 bits."""
MOST_WORDS = 32
"""Taken in one pass over the trees. Lanes are quick only if this is a power of two."""
Sums = NDArray[uint16]

_ONE, _ALL = uint64(1), ~uint64(0)


def add_changes(
    trees: Trees, answers: Words, levels: Levels, by_block: Codes, changes: Singles
) -> None:
    """Add what each level would change in the trees' votes, shaped (levels, students)."""
    total, words = changes.shape[1] // 64, aligned((len(answers), MOST_WORDS), uint64)
    for part in np.array_split(np.arange(total), -(-total // MOST_WORDS)):
        first = int(part[0])
        words[:, : len(part)] = answers[:, first : first + len(part)]
        for tree in range(0, len(trees.starts) - 1, MOST_TREES):
            some = trees._replace(starts=trees.starts[tree : tree + MOST_TREES + 1])
            steps = aligned((levels.starts[-1], 64 * len(part)), uint16)
            _add_steps(some, words, levels, _Room.of(some, 64 * len(part)), steps)
            _sum_steps(steps, levels.starts, by_block, 64 * first, changes)


class _Room(NamedTuple):
    allowed: Words
    reaching: Words
    """For each split: the levels of its block that lead to it, and whose other answers do."""
    held: NDArray[uint8]
    """The votes of the splits below, by depth and side."""
    leads: Sums

    @classmethod
    def of(cls, trees: Trees, students: int) -> "_Room":
        splits = np.diff(trees.starts).max()
        return cls(
            np.empty(splits, uint64),
            aligned((splits, MOST_WORDS), uint64),
            aligned((2 * trees.depth + 2, students), uint8),
            aligned((2, students), uint16),
        )


@compiled(allocates=False)
def _add_steps(trees: Trees, answers: Words, levels: Levels, room: _Room, steps: Sums) -> None:
    """Sum the changes from each level to the next. They wrap around, and come right in the end."""
    splits, starts, depth = trees
    blocks, passing, level_starts = levels
    allowed, reaching, held, leads = room
    words = steps.shape[1] // 64
    for tree in range(len(starts) - 1):
        root, count = starts[tree], starts[tree + 1] - starts[tree]
        for place in range(count):
            if splits[uint64(root + place)].depth < depth:
                _find_way(splits, root, place, answers, levels, room)
        for place in range(count - 1, -1, -1):
            split = splits[uint64(root + place)]
            if split.depth >= depth:
                continue
            test, own, lower = split.test, 2 * split.depth + split.side, 2 * split.depth + 2
            no, yes = spread(split.votes[0], 64), spread(split.votes[1], 64)
            no_goes_on = bits_of(uint64(0) - uint64(goes_on(split, 0, depth)))
            yes_goes_on = bits_of(uint64(0) - uint64(goes_on(split, 1, depth)))
            for word in range(words):
                if_no = where(no_goes_on, load(held, (lower, 64 * word), 64), no)
                if_yes = where(yes_goes_on, load(held, (lower + 1, 64 * word), 64), yes)
                passes = bits_of(answers[test, uint64(word)])
                store(held, (own, 64 * word), where(passes, if_yes, if_no))
                lead = widened(if_yes, uint16) - widened(if_no, uint16)
                is_here = bits_of(reaching[uint64(place), uint64(word)])
                store(leads, (0, 64 * word), where(is_here, lead, 0))
            # Levels that pass gain the lead, and students who passed anyway lose it again.
            block, open_levels = uint64(blocks[test]), allowed[uint64(place)]
            first, end = level_starts[block], level_starts[block + _ONE]
            _add_to_levels(steps, first, end, open_levels & passing[test], leads, 0)
            if open_levels != _ALL:
                for word in range(words):
                    lead = load(leads, (0, 64 * word), 64)
                    passes = bits_of(answers[test, uint64(word)])
                    store(leads, (1, 64 * word), where(passes, 0 - lead, 0))
                _add_to_levels(steps, first, end, open_levels, leads, 1)


@compiled(inline="always")
def _find_way(
    splits: Splits, root: int, place: int, answers: Words, levels: Levels, room: _Room
) -> None:
    """Fill in `allowed` and `reaching` for a split, going up to the last one on its block."""
    lower, open_levels = uint64(root + place), _ALL
    block = levels.blocks[splits[lower].test]
    students = spread(_ALL, MOST_WORDS)
    while lower > uint64(root):
        flip, parent = uint64(splits[lower].side) - _ONE, splits[lower].parent
        lower = uint64(root + parent)
        earlier = splits[lower].test
        if levels.blocks[earlier] == block:
            open_levels = room.allowed[parent] & (levels.passing[earlier] ^ flip)
            students &= load(room.reaching, (parent, 0), MOST_WORDS)
            break
        students &= load(answers, (earlier, 0), MOST_WORDS) ^ flip
    room.allowed[uint64(place)] = open_levels
    store(room.reaching, (place, 0), students)


@compiled(inline="always")
def _add_to_levels(
    steps: Sums, first: int, end: int, chosen: uint64, leads: Sums, row: int
) -> None:
    """Step up where a run of chosen levels starts, and down after it.

    There is no step up to the first level: what all levels gain, a student's own gains too.
    """
    edges = (chosen ^ (chosen << _ONE)) & (_ALL >> uint64(64 - (end - first))) & ~_ONE
    while edges:
        level = lowest_bit(edges)
        edges &= edges - _ONE
        sign = uint16(2 * np.int64((chosen >> level) & _ONE) - 1)
        for student in range(0, steps.shape[1], 64):
            place = (uint64(first) + level, student)
            store(steps, place, load(steps, place, 64) + sign * load(leads, (row, student), 64))


@compiled()
def _sum_steps(
    steps: Sums, level_starts: Indices, by_block: Codes, offset: int, changes: Singles
) -> None:
    """Add up each block's steps, and measure them from the student's own level."""
    for block in range(len(level_starts) - 1):
        first, end = level_starts[block], level_starts[block + 1]
        for student in range(0, steps.shape[1], 32):
            codes = load(by_block, (block, offset + student), 32)
            total = own = spread(uint16(0), 32)
            for level in range(first, end):
                total += load(steps, (level, student), 32)
                own = where(codes == level - first, total, own)
                store(steps, (level, student), total)
            for level in range(first, end):
                raised = widened(load(steps, (level, student), 32) - own + 2**15, np.float32)
                place = (level, offset + student)
                store(changes, place, load(changes, place, 32) + (raised - 2**15))
