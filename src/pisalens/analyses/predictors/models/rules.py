"""Boosted trees as a sum of rules, from which altered scores and SHAP values follow exactly.

A rule is a leaf: it adds its value v to the score of a student who meets all of its conditions.
Let z be 1 where a student meets a condition and else 0, and p the share of the training weight
that the tree sent that way. With some variables unknown, the rule is worth v times the product of
z over the known conditions and p over the others. The Shapley value of condition j in that game is

    v (z[j] - p[j]) * integral from 0 to 1 of the product over k != j of (p[k] + t (z[k] - p[k])) dt

and the interaction of two conditions takes both out of the product. These are the values of
path-dependent TreeSHAP. The integrand is a polynomial, so a few Gauss-Legendre points are exact.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from pisalens.analyses.predictors.encoding import Codes, Singles
from pisalens.analyses.predictors.models.base import compiled
from pisalens.analyses.predictors.models.boosted_trees import Indices, Trees
from pisalens.design.pooling import Floats

_ONE = uint64(1)


class Rules(NamedTuple):
    values: Floats
    sizes: Indices
    """How many conditions each rule has. No two of them are about one block."""
    blocks: Indices
    passing: NDArray[uint64]
    shares: Floats
    """These three give the conditions, shaped (rules, depth)."""

    @classmethod
    def of(cls, trees: Trees) -> "Rules":
        count, depth = trees.values.size, trees.blocks.shape[1].bit_length()
        rules = cls(
            trees.values.ravel(),
            np.zeros(count, np.int64),
            np.zeros((count, depth), np.int64),
            np.full((count, depth), ~uint64(0)),
            np.ones((count, depth)),
        )
        _find_conditions(trees, rules)
        is_reached = trees.weights.ravel() > 0
        return cls(*(part[is_reached] for part in rules))


class Quadrature(NamedTuple):
    points: Singles
    weights: Singles

    @classmethod
    def exact_for(cls, factors: int) -> "Quadrature":
        """It integrates a product of so many linear factors from 0 to 1."""
        points, weights = np.polynomial.legendre.leggauss(max(factors, 0) // 2 + 1)
        return cls(((points + 1) / 2).astype(float32), (weights / 2).astype(float32))


@compiled()
def _find_conditions(trees: Trees, rules: Rules) -> None:
    inner = trees.blocks.shape[1]
    weights = np.empty(2 * inner + 1)
    for tree in range(len(trees.blocks)):
        for node in range(2 * inner, -1, -1):
            if node >= inner:
                weights[node] = trees.weights[tree, node - inner]
            else:
                weights[node] = weights[2 * node + 1] + weights[2 * node + 2]
        for leaf in range(inner + 1):
            rule, node = tree * (inner + 1) + leaf, inner + leaf
            while node > 0 and weights[node] > 0:
                parent = (node - 1) // 2
                block, passing = trees.blocks[tree, parent], trees.passing[tree, parent]
                if passing:
                    place = 0
                    while place < rules.sizes[rule] and rules.blocks[rule, place] != block:
                        place += 1
                    rules.sizes[rule] = max(rules.sizes[rule], place + 1)
                    rules.blocks[rule, place] = block
                    rules.passing[rule, place] &= ~passing if node % 2 else passing
                    rules.shares[rule, place] *= weights[node] / weights[parent]
                node = parent


@compiled()
def _test(rules: Rules, rule: int, by_block: Codes, met: Singles) -> None:
    """Set `met`, shaped (conditions, students), to 1 where a student meets a condition."""
    for place in range(rules.sizes[rule]):
        block, passing = rules.blocks[rule, place], rules.passing[rule, place]
        for student in range(met.shape[1]):
            met[place, student] = (passing >> uint64(by_block[block, student])) & _ONE


@compiled()
def _weigh_others(
    rules: Rules,
    rule: int,
    one: int,
    other: int,
    met: Singles,
    point: float,
    scale: float,
    product: Singles,
) -> None:
    """Give `scale` times the integrand at a point, without the conditions `one` and `other`."""
    for student in range(len(product)):
        product[student] = scale
    for place in range(rules.sizes[rule]):
        if place != one and place != other:
            unknown, known = float32((1 - point) * rules.shares[rule, place]), float32(point)
            for student in range(len(product)):
                product[student] *= unknown + known * met[place, student]


@compiled()
def add_by_level(rules: Rules, by_block: Codes, level_starts: Indices, sums: Singles) -> None:
    """Sum the rules that each level would let a student meet, shaped (levels, students)."""
    met = np.empty((rules.blocks.shape[1], by_block.shape[1]), float32)
    product = np.empty(by_block.shape[1], float32)
    for rule in range(len(rules.values)):
        _test(rules, rule, by_block, met)
        for place in range(rules.sizes[rule]):
            _weigh_others(rules, rule, place, place, met, float32(1), rules.values[rule], product)
            block = rules.blocks[rule, place]
            for level in range(level_starts[block], level_starts[block + 1]):
                if (rules.passing[rule, place] >> uint64(level - level_starts[block])) & _ONE:
                    for student in range(len(product)):
                        sums[level, student] += product[student]


@compiled()
def add_shap(rules: Rules, by_block: Codes, quadrature: Quadrature, shap: Singles) -> None:
    """Sum the SHAP values, shaped (blocks, students)."""
    met = np.empty((rules.blocks.shape[1], by_block.shape[1]), float32)
    product = np.empty(by_block.shape[1], float32)
    for rule in range(len(rules.values)):
        _test(rules, rule, by_block, met)
        for place in range(rules.sizes[rule]):
            block, share = rules.blocks[rule, place], float32(rules.shares[rule, place])
            for step in range(len(quadrature.points)):
                point, scale = (
                    quadrature.points[step],
                    quadrature.weights[step] * rules.values[rule],
                )
                _weigh_others(rules, rule, place, place, met, point, scale, product)
                for student in range(len(product)):
                    shap[block, student] += product[student] * (met[place, student] - share)


@compiled()
def add_interactions(
    rules: Rules, by_block: Codes, quadrature: Quadrature, rows: Indices, found: Singles
) -> None:
    """Sum the interaction of each two blocks in their row of `found`, unless `rows` has -1."""
    met = np.empty((rules.blocks.shape[1], by_block.shape[1]), float32)
    product = np.empty(by_block.shape[1], float32)
    for rule in range(len(rules.values)):
        is_tested = False
        for one in range(rules.sizes[rule]):
            for other in range(one):
                row = rows[rules.blocks[rule, one], rules.blocks[rule, other]]
                if row < 0:
                    continue
                if not is_tested:
                    _test(rules, rule, by_block, met)
                    is_tested = True
                first, second = float32(rules.shares[rule, one]), float32(rules.shares[rule, other])
                for step in range(len(quadrature.points)):
                    scale = quadrature.weights[step] * rules.values[rule]
                    point = quadrature.points[step]
                    _weigh_others(rules, rule, one, other, met, point, scale, product)
                    for student in range(len(product)):
                        both = (met[one, student] - first) * (met[other, student] - second)
                        found[row, student] += product[student] * both
