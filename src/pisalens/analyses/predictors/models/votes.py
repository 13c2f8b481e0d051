"""A forest's votes.

No student walks down a tree. A set of students is a row of bits, so each split handles a whole
batch of them at once.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint16, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Codes, Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.trees import FULL_VOTE, Indices, Splits
from pisalens.lanes import aligned, bits_of, load, spread, store, where, widened

WORDS = 8
BATCH = 64 * WORDS
Words = NDArray[uint64]

_MOST_WORDS = 8 * WORDS
"""Taken in one pass over the trees: as many as the processor's nearest cache holds."""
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
                no ^= (no ^ defaults[split.depth + 1, 0]) * goes_on(split, 0, depth)
                yes ^= (yes ^ defaults[split.depth + 1, 1]) * goes_on(split, 1, depth)
                defaults[split.depth, split.side] = no
                listed[count, 0] = 2 * split.depth + split.side
                listed[count, 1] = 2 * split.depth + 2
                listed[count, 2], listed[count, 3] = split.test, no ^ yes
                count += _ONE
        switches.starts[tree + 1], switches.defaults[tree] = count, defaults[0, 0]


def add_votes(switches: Switches, answers: Words, votes: Singles) -> None:
    """Add the trees' votes for each student."""
    words = min(answers.shape[1], _MOST_WORDS)
    reaching = aligned((2 * switches.depth + 2, words), uint64)
    _add_votes(switches, answers, reaching, aligned((32, words), uint64), votes)


@compiled(allocates=False)
def _add_votes(
    switches: Switches, answers: Words, reaching: Words, flipping: Words, votes: Singles
) -> None:
    # `reaching` has a row for each depth and side. `flipping` has one for each pattern of a vote's
    # lower four bits, and then of its upper four.
    splits, starts, defaults, _ = switches
    for first in range(0, answers.shape[1], _MOST_WORDS):
        words = min(answers.shape[1] - first, _MOST_WORDS)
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
def goes_on(split: np.void, side: int, depth: int) -> bool:
    return bool((split["goes_on"][side] > 0) & (split["depth"] + 1 < depth))
