"""Numbers that stay with a cluster from one network to the next."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.network.support import Partition, jaccard_distances, members

SAME_CLUSTER = 0.75
"""The Jaccard distance below which a module keeps an earlier cluster's number and colour."""


class ClusterNumbers:
    """Numbers modules by size, but one like an earlier network's cluster takes its number."""

    def __init__(self) -> None:
        self._known: list[set[str]] = []

    def assign(self, partition: Partition, nodes: Sequence[str]) -> list[int]:
        """Give each module a number from 1, in the order of the partition's own numbers."""
        own = [
            {node for node, inside in zip(nodes, row, strict=True) if inside}
            for row in members(partition)
        ]
        numbers: dict[int, int] = {}
        if self._known:
            everything = sorted(set().union(*own, *self._known))
            new, old = (
                np.array([[n in s for n in everything] for s in sets], float)
                for sets in (own, self._known)
            )
            distances = jaccard_distances(new, old)
            for module, known in zip(
                *np.unravel_index(np.argsort(distances, None, "stable"), distances.shape),
                strict=True,
            ):
                if (
                    distances[module, known] < SAME_CLUSTER
                    and module not in numbers
                    and known + 1 not in numbers.values()
                ):
                    numbers[int(module)] = int(known) + 1
        for module in sorted(range(len(own)), key=lambda m: (-len(own[m]), min(own[m]))):
            if module not in numbers:
                self._known.append(own[module])
                numbers[module] = len(self._known)
        return [numbers[module] for module in range(len(own))]
