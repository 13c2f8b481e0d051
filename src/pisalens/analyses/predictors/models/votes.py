"""A forest's votes.

No student walks down a tree. A set of students is a row of bits, so each split handles a whole
batch of them at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint8, uint16, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Codes, Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.trees import FULL_VOTE, Indices, Splits
from pisalens.lanes import (
    aligned,
    bits_of,
    load,
    lowest_bit,
    spread,
    store,
    where,
    widened,
)

WORDS = 8
BATCH = 64 * WORDS
MOST_TREES = 128
"""The changes in so many trees' votes add up within 16 bits."""
Words = NDArray[uint64]
Sums = NDArray[uint16]

_VOTING_WORDS, _CHANGING_WORDS = 8 * WORDS, 4 * WORDS
"""Taken in one pass over the trees: as many as the processor's caches hold."""
_ONE, _ALL = uint64(1), ~uint64(0)


class Levels(NamedTuple):
    """How the tests bear on the levels of an encoding."""

    blocks: Indices
    """Each test's block."""
    passing: Words
    """For each test, the levels of its block that pass it, one bit per level."""
    starts: Indices
    """Each block's first level, and then the number of levels."""


class Trees(NamedTuple):
    splits: Splits
    starts: Indices
    """Each tree's first split, and then the end of the last."""
    depth: int
    """At which they are cut off."""

    def in_groups(self) -> Iterator["Trees"]:
        for first in range(0, len(self.starts) - 1, MOST_TREES):
            yield self._replace(starts=self.starts[first : first + MOST_TREES + 1])


@compiled()
def answer_bits(by_block: Codes, levels: Levels, answers: Words) -> None:
    """Fill in the answers, shaped (tests, words), from codes shaped (blocks, students)."""
    for test in range(len(levels.blocks)):
        block, passing = uint64(levels.blocks[test]), levels.passing[test]
        for word in range(uint64(by_block.shape[1] // 64)):
            bits = uint64(0)
            for bit in range(uint64(64)):
                code = by_block[block, uint64(64) * word + bit]
                bits |= ((passing >> uint64(code)) & _ONE) << bit
            answers[test, word] = bits


class Switches(NamedTuple):
    """Trees in the form in which they vote.

    A node's default is the vote for a student who fails all tests from there on. Everyone starts
    with the root's, and each test that they pass on their way switches it for that of the passing
    side. A switch flips some bits of the vote, so it is enough to note who flips which.
    """

    splits: NDArray[uint16]
    """From the leaves up: a split's own row of `reaching`, its sides' first, test, and bits."""
    starts: Indices
    defaults: NDArray[uint8]
    """Of each tree's root."""
    depth: int

    @classmethod
    def of(cls, trees: Trees) -> "Switches":
        splits, starts = np.empty((trees.starts[-1], 4), uint16), np.zeros_like(trees.starts)
        switches = cls(splits, starts, np.empty(len(starts) - 1, uint8), trees.depth)
        _list_switches(trees, np.empty((trees.depth + 1, 2), uint8), switches)
        return switches


@compiled(allocates=False)
def _list_switches(trees: Trees, defaults: NDArray[uint8], switches: Switches) -> None:
    splits, starts, depth = trees
    listed, count = switches.splits, uint64(0)
    for tree in range(len(starts) - 1):
        defaults[0, 0] = FULL_VOTE // 2  # Without a split, the classes are equal.
        for position in range(starts[tree + 1] - 1, starts[tree] - 1, -1):
            split = splits[uint64(position)]
            if split.depth < depth:
                no, yes = split.votes[0], split.votes[1]
                no ^= (no ^ defaults[split.depth + 1, 0]) * _goes_on(split, 0, depth)
                yes ^= (yes ^ defaults[split.depth + 1, 1]) * _goes_on(split, 1, depth)
                defaults[split.depth, split.side] = no
                listed[count, 0] = 2 * split.depth + split.side
                listed[count, 1] = 2 * split.depth + 2
                listed[count, 2], listed[count, 3] = split.test, no ^ yes
                count += _ONE
        switches.starts[tree + 1], switches.defaults[tree] = count, defaults[0, 0]


def add_votes(switches: Switches, answers: Words, votes: Singles) -> None:
    """Add the trees' votes for each student."""
    words = min(answers.shape[1], _VOTING_WORDS)
    reaching = aligned((2 * switches.depth + 2, words), uint64)
    _add_votes(switches, answers, reaching, aligned((32, words), uint64), votes)


@compiled(allocates=False)
def _add_votes(
    switches: Switches, answers: Words, reaching: Words, flipping: Words, votes: Singles
) -> None:
    # `reaching` has a row for each depth and side. `flipping` has one for each pattern of a vote's
    # lower four bits, and then of its upper four.
    splits, starts, defaults, _ = switches
    for first in range(0, answers.shape[1], _VOTING_WORDS):
        words = min(answers.shape[1] - first, _VOTING_WORDS)
        for tree in range(len(defaults)):
            for word in range(0, words, WORDS):
                store(reaching, (0, word), spread(_ALL, WORDS))
                for row in range(len(flipping)):
                    store(flipping, (row, word), spread(uint64(0), WORDS))
            for position in range(starts[tree + 1] - 1, starts[tree] - 1, -1):
                own = uint64(position)
                place, lower, test = splits[own, 0], splits[own, 1], splits[own, 2]
                low, high = splits[own, 3] & 15, 16 + (splits[own, 3] >> 4)
                for word in range(0, words, WORDS):
                    here = load(reaching, (place, word), WORDS)
                    passing = here & load(answers, (test, first + word), WORDS)
                    store(reaching, (lower, word), here ^ passing)
                    store(reaching, (lower + 1, word), passing)
                    store(flipping, (low, word), load(flipping, (low, word), WORDS) ^ passing)
                    store(flipping, (high, word), load(flipping, (high, word), WORDS) ^ passing)
            for word in range(words):
                vote, student = spread(defaults[tree], 64), 64 * (first + word)
                for bits in range(1, 16):
                    vote = where(bits_of(flipping[bits, word]), vote ^ bits, vote)
                    vote = where(bits_of(flipping[16 + bits, word]), vote ^ (16 * bits), vote)
                store(votes, student, load(votes, student, 64) + widened(vote, np.float32))


@compiled(inline="always")
def _goes_on(split: np.void, side: int, depth: int) -> bool:
    return bool((split["goes_on"][side] > 0) & (split["depth"] + 1 < depth))


def add_changes(
    trees: Trees, answers: Words, levels: Levels, by_block: Codes, changes: Singles
) -> None:
    """Add what each level would change in the trees' votes, shaped (levels, students).

    From the leaves up, each split gets its vote for every student, as if they had reached it. Its
    lead is what the passing side votes more than the failing one. Another level changes a tree's
    vote by the sum of the leads along the new path, at the splits where that level takes the other
    side than the student's own.
    """
    total = changes.shape[1] // 64
    for part in np.array_split(np.arange(total), -(-total // _CHANGING_WORDS)):
        first, students, words = int(part[0]), 64 * len(part), _CHANGING_WORDS
        own, most = aligned((len(answers), words), uint64), np.diff(trees.starts).max()
        own[:, : len(part)] = answers[:, first : first + len(part)]
        room = _Room(
            np.empty(most, uint64),
            aligned((most, words), uint64),
            aligned((2 * trees.depth + 2, students), uint8),
            aligned((2, students), uint16),
        )
        steps = aligned((levels.starts[-1], students), uint16)
        _add_steps(trees, own, levels, room, steps)
        _sum_steps(steps, levels.starts, by_block, 64 * first, changes)


class _Room(NamedTuple):
    allowed: Words
    reaching: Words
    """For each split: the levels of its block that lead to it, and whose other answers do."""
    held: NDArray[uint8]
    """The votes of the splits below, by depth and side."""
    leads: Sums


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
            no_goes_on = bits_of(uint64(0) - uint64(_goes_on(split, 0, depth)))
            yes_goes_on = bits_of(uint64(0) - uint64(_goes_on(split, 1, depth)))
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
    students = spread(_ALL, _CHANGING_WORDS)
    while lower > uint64(root):
        flip, parent = uint64(splits[lower].side) - _ONE, splits[lower].parent
        lower = uint64(root + parent)
        earlier = splits[lower].test
        if levels.blocks[earlier] == block:
            open_levels = room.allowed[parent] & (levels.passing[earlier] ^ flip)
            students &= load(room.reaching, (parent, 0), _CHANGING_WORDS)
            break
        students &= load(answers, (earlier, 0), _CHANGING_WORDS) ^ flip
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
