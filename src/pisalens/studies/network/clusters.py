"""Numbers that stay with a cluster from one network to the next, and words that describe it."""

from collections.abc import Sequence

import numpy as np

from pisalens.studies.network.support import Partition, jaccard_distances, members
from pisalens.survey.pooling import Floats

SAME_CLUSTER = 0.75
"""The Jaccard distance below which a module keeps an earlier cluster's number and colour."""


class ClusterNumbers:
    """Numbers modules by size, except that one like an earlier network's cluster takes its number."""

    def __init__(self) -> None:
        self._known: list[set[str]] = []

    def assign(self, partition: Partition, nodes: Sequence[str]) -> list[int]:
        """A number from 1 for each module, in the order of the partition's own numbers."""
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


def describe(weights: Floats, background: str | None) -> str:
    """Where a cluster's cells lie, from their link weights shaped (background, score).

    `background` names the variable if it is not the socio-economic index.
    """
    if not weights.any():
        return "no cells of its own"
    statuses = ("less privileged", "middle backgrounds", "privileged", "all backgrounds")
    if background:
        statuses = (
            f"low {background}",
            f"middle {background}",
            f"high {background}",
            f"any {background}",
        )
    scores = ("low scores", "middle scores", "high scores", "all scores")
    return f"{statuses[_place(weights.sum(axis=1))]}, {scores[_place(weights.sum(axis=0))]}"


def _place(weights: Floats) -> int:
    """Low, middle or high; or 3 if spread over the whole axis."""
    positions = (np.arange(len(weights)) + 0.5) / len(weights)
    centre = np.average(positions, weights=weights)
    if abs(centre - 0.5) > 0.1:
        return 0 if centre < 0.5 else 2
    return 3 if np.average((positions - centre) ** 2, weights=weights) > 0.22**2 else 1
