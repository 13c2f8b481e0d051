"""The compiled loops that grow boosted trees and walk them.

A tree is complete, and laid out as a heap: the children of node n are 2n + 1, and 2n + 2 for the
students who pass its test. A test is a block and a set of its levels, one bit each. Nobody passes
the empty set, which so stands for a node that was not split.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Codes
from pisalens.analyses.predictors.models.base import compiled
from pisalens.design.pooling import Floats

Indices = NDArray[np.int64]
Pairs = NDArray[np.int64]
"""The slope and the curvature of the loss, as two whole numbers in one word. One addition then
sums both, and a child's sums are exactly its parent's less its sibling's."""
_HALF, _ROOM = 32, 2.0**30
_LOWER = 2**_HALF - 1
_ONE = uint64(1)


class Trees(NamedTuple):
    """Each array has a row for each tree."""

    blocks: Indices
    passing: NDArray[uint64]
    """These two give the test of each inner node."""
    values: Floats
    """What each leaf adds to the score."""
    weights: Floats
    """The weight of the training students in each leaf."""

    @classmethod
    def empty(cls, count: int, depth: int) -> "Trees":
        inner, leaves = (count, 2**depth - 1), (count, 2**depth)
        return cls(
            np.zeros(inner, np.int64), np.zeros(inner, uint64), np.zeros(leaves), np.zeros(leaves)
        )

    def first(self, count: int) -> "Trees":
        return Trees(*(part[:count] for part in self))


class Bundles(NamedTuple):
    """Blocks with few levels, crossed so that one addition counts a student in all of them."""

    cells: NDArray[np.uint16]
    """Shaped (students, bundles): each student's cells, counted through all bundles."""
    links: NDArray[uint32]
    """Each row is a cell and one of the levels that it stands for, in the order of the cells."""


class Growth(NamedTuple):
    is_logistic: bool
    """Whether the loss is the logistic one. Otherwise it is the squared error."""
    learning_rate: float
    least_curvature: float
    """What a leaf must hold. Under the squared error, curvature is the students' weight."""
    penalty: float
    """It is added to a leaf's curvature, and so shrinks a small leaf's value."""


@compiled()
def grow(
    bundles: Bundles,
    by_block: Codes,
    level_starts: Indices,
    runs: Indices,
    targets: Floats,
    weights: Floats,
    start: float,
    growth: Growth,
    trees: Trees,
) -> None:
    """Fill in the trees, each of which takes a Newton step from the scores so far.

    `by_block` holds the students' codes, with a row for each block. Each row of `runs` is a
    possible test: a block, the first level that passes, and the level after the last.
    """
    count, inner = len(targets), trees.blocks.shape[1]
    scores, slopes, curvatures = np.full(count, start), np.empty(count), weights.copy()
    pairs, rows, spare = np.empty(count, np.int64), np.empty(count, uint32), np.empty(count, uint32)
    # For each node: the sums at each level and in all, and its students' stretch of `rows`.
    sums, totals = np.zeros((inner, level_starts[-1]), np.int64), np.zeros(2 * inner + 1, np.int64)
    firsts, ends = np.zeros(2 * inner + 1, np.int64), np.zeros(2 * inner + 1, np.int64)
    running = np.zeros(level_starts[-1] + 1, np.int64)
    in_cells = np.zeros(bundles.links[-1, 0] + 1, np.int64)
    for tree in range(len(trees.blocks)):
        if growth.is_logistic:
            for row in range(count):
                chance = 1 / (1 + np.exp(-scores[row]))
                slopes[row] = weights[row] * (targets[row] - chance)
                curvatures[row] = weights[row] * chance * (1 - chance)
        else:
            for row in range(count):
                slopes[row] = weights[row] * (targets[row] - scores[row])
        slope_unit, curvature_unit = _pack(slopes, curvatures, pairs)
        least, penalty = growth.least_curvature / curvature_unit, growth.penalty / curvature_unit
        for row in range(count):
            rows[row] = row
        ends[0], totals[0] = count, pairs.sum()
        _add_up(bundles, pairs, rows, in_cells, sums[0])

        for node in range(inner):
            failing, passing = 2 * node + 1, 2 * node + 2
            own = rows[firsts[node] : ends[node]]
            best, passed = _best_run(sums[node], totals[node], runs, least, penalty, running)
            middle = ends[node]
            if best >= 0:
                block, first, end = runs[best, 0], runs[best, 1], runs[best, 2]
                chosen = ~uint64(0) >> uint64(64 - (end - first))
                chosen <<= uint64(first - level_starts[block])
                trees.blocks[tree, node], trees.passing[tree, node] = block, chosen
                middle = firsts[node] + _part(own, by_block[block], chosen, spare)
            firsts[failing], ends[failing] = firsts[node], middle
            firsts[passing], ends[passing] = middle, ends[node]
            totals[failing], totals[passing] = totals[node] - passed, passed
            if failing < inner:  # Only the smaller child is counted; the larger is what remains.
                smaller = failing if 2 * middle < firsts[node] + ends[node] else passing
                _add_up(
                    bundles, pairs, rows[firsts[smaller] : ends[smaller]], in_cells, sums[smaller]
                )
                for level in range(sums.shape[1]):
                    remainder = sums[node, level] - sums[smaller, level]
                    sums[failing + passing - smaller, level] = remainder

        for leaf in range(inner + 1):
            total, weight = totals[inner + leaf], 0.0
            step = (total >> _HALF) / max((total & _LOWER) + penalty, 1.0)
            value = growth.learning_rate * step * slope_unit / curvature_unit
            for row in rows[firsts[inner + leaf] : ends[inner + leaf]]:
                scores[row] += value
                weight += weights[row]
            trees.values[tree, leaf], trees.weights[tree, leaf] = value, weight


@compiled()
def _pack(slopes: Floats, curvatures: Floats, pairs: Pairs) -> tuple[float, float]:
    """Round both to the finest units in which no sum can overflow, and give those units."""
    all_slopes = all_curvatures = 1e-100
    for row in range(len(pairs)):
        all_slopes += abs(slopes[row])
        all_curvatures += curvatures[row]
    per_slope, per_curvature = _ROOM / all_slopes, _ROOM / all_curvatures
    for row in range(len(pairs)):
        slope = np.int64(np.rint(slopes[row] * per_slope))
        pairs[row] = (slope << _HALF) + np.int64(np.rint(curvatures[row] * per_curvature))
    return 1 / per_slope, 1 / per_curvature


@compiled()
def _add_up(
    bundles: Bundles, pairs: Pairs, rows: NDArray[uint32], in_cells: Pairs, sums: Pairs
) -> None:
    """Sum some students' pairs in each cell, and from those at each level."""
    cells, links = bundles
    for cell in range(len(in_cells)):
        in_cells[cell] = 0
    for row in rows:
        pair = pairs[row]
        for bundle in range(uint64(cells.shape[1])):
            in_cells[cells[row, bundle]] += pair
    for level in range(len(sums)):
        sums[level] = 0
    for link in range(len(links)):
        sums[links[link, 1]] += in_cells[links[link, 0]]


@compiled()
def _best_run(
    sums: Pairs, total: int, runs: Indices, least: float, penalty: float, running: Pairs
) -> tuple[int, int]:
    """Find the test that lowers the loss most, or -1, and the sum of those who pass it."""
    # These sums may wrap around, which leaves the differences within a block right.
    for level in range(len(sums)):
        running[level + 1] = running[level] + sums[level]
    best, best_passed = -1, 0
    most = np.float64(total >> _HALF) ** 2 / max((total & _LOWER) + penalty, 1.0)
    for run in range(len(runs)):
        passed = running[uint64(runs[run, 2])] - running[uint64(runs[run, 1])]
        failed = total - passed
        if min(passed & _LOWER, failed & _LOWER) >= least:
            gain = np.float64(passed >> _HALF) ** 2 / ((passed & _LOWER) + penalty)
            gain += np.float64(failed >> _HALF) ** 2 / ((failed & _LOWER) + penalty)
            if gain > most:
                best, best_passed, most = run, passed, gain
    return best, best_passed


@compiled()
def _part(rows: NDArray[uint32], codes: Codes, passing: uint64, spare: NDArray[uint32]) -> np.int64:
    """Put the students who fail a test before those who pass it, and count the former."""
    failed = passed = uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        passes = (passing >> uint64(codes[row])) & _ONE
        rows[failed] = spare[passed] = row
        failed, passed = failed + (_ONE - passes), passed + passes
    for place in range(passed):
        rows[failed + uint64(place)] = spare[place]
    return np.int64(failed)


@compiled()
def add_scores(trees: Trees, by_block: Codes, scores: Floats) -> None:
    """All students take each test together, which is quicker than each following their path."""
    inner = trees.blocks.shape[1]
    at = np.empty(len(scores), np.uint8)
    for tree in range(len(trees.blocks)):
        for student in range(len(at)):
            at[student] = 0
        for node in range(inner):
            codes, passing = by_block[trees.blocks[tree, node]], trees.passing[tree, node]
            here, failing = np.uint8(node), np.uint8(2 * node + 1)
            for student in range(len(at)):
                child = np.uint8(failing + np.uint8((passing >> uint64(codes[student])) & _ONE))
                at[student] = child if at[student] == here else at[student]
        for student in range(len(at)):
            scores[student] += trees.values[tree, uint64(at[student] - inner)]
