"""A tree with the trees of resampled data, which tell how far each branch can be trusted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.trees.comparison import adjusted_rand
from pisalens.analyses.trees.ward import Branch, Dendrogram

PAIRS = 100
"""How many pairs of half-samples are drawn."""
SUPPORTED = 0.9


@dataclass(frozen=True)
class ResampledTree:
    countries: Sequence[str]
    distances: NDArray[np.float64]
    halves: NDArray[np.float64]
    """The distances in complementary half-samples, shaped (pairs, 2, countries, countries)."""
    told_apart: NDArray[np.bool_] | None = None
    """Which pairs of countries differ by more than noise, if that is known."""

    @cached_property
    def tree(self) -> Dendrogram:
        return Dendrogram.of(self.countries, self.distances)

    @cached_property
    def resampled(self) -> list[list[Dendrogram]]:
        return [[Dendrogram.of(self.countries, half) for half in pair] for pair in self.halves]

    @cached_property
    def support(self) -> dict[Branch, float]:
        """The share of the resampled trees that hold each branch."""
        trees = [tree for pair in self.resampled for tree in pair]
        counts = Counter(branch for tree in trees for branch in tree.branches)
        return {branch: counts[branch] / len(trees) for branch in self.tree.branches}

    def is_supported(self, branch: Branch) -> bool:
        """All countries together, or one alone, are a branch of every tree, and so no finding."""
        if not 1 < len(branch) < len(self.countries) or self.support[branch] < SUPPORTED:
            return False
        if self.told_apart is None:
            return True
        # Among countries that are all alike, the largest samples would join again and again.
        inside = np.array([code in branch for code in self.countries])
        return bool(self.told_apart[inside][:, ~inside].mean() > 0.5)

    def supported_groups(self) -> list[Branch]:
        """Find the smallest supported branches."""
        solid = [branch for branch in self.tree.branches if self.is_supported(branch)]
        return sorted((branch for branch in solid if not any(b < branch for b in solid)), key=min)

    def half_agreement(self, groups: int) -> float:
        """Give the mean adjusted Rand index between the groups from two halves of the schools."""

        def labels(tree: Dendrogram) -> np.ndarray:
            number = {code: n for n, group in enumerate(tree.cut(groups)) for code in group}
            return np.array([number[code] for code in tree.countries])

        return float(
            np.mean([adjusted_rand(labels(one), labels(other)) for one, other in self.resampled])
        )
