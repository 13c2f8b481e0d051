"""Summing the test students' results under every replicate weight."""

from collections.abc import Mapping, Sequence

import numpy as np

from pisalens.analyses.predictors.encoding import Singles
from pisalens.analyses.predictors.models.base import Labels, Scores, compiled
from pisalens.design.pooling import Floats, Positions


def sums_by_class(
    values: Mapping[str, Scores | Labels], classes: Sequence[Labels], weights: Singles
) -> dict[str, Singles]:
    """Turn each (PVs, students, k) into weighted sums shaped (k, classes, PVs, weights)."""
    parts = [part.transpose(0, 2, 1) for part in values.values()]
    together = np.concatenate(parts, axis=1, dtype=np.float32)
    sums = [
        [
            own.compress(rows, axis=1) @ weights.T[rows]
            for own, rows in zip(together, members, strict=True)
        ]
        for members in classes
    ]
    ends = np.cumsum([part.shape[1] for part in parts])
    return dict(zip(values, np.split(np.array(sums).transpose(2, 0, 1, 3), ends), strict=False))


def ordered_pairs(scores: Scores, labels: Labels, weights: Singles) -> Floats:
    """Weigh the pairs across classes that the scores put in order, and all such pairs."""
    found, by_student = np.empty((2, len(labels), len(weights))), np.ascontiguousarray(weights.T)
    for pv, (values, above) in enumerate(zip(scores.astype(float), labels, strict=True)):
        in_order, (passed, tied) = np.zeros(len(weights)), np.zeros((2, 2, len(weights)))
        _count_pairs(values, np.argsort(values), above, by_student, in_order, passed, tied)
        found[:, pv] = in_order, passed[0] * passed[1]
    return found


@compiled(allocates=False)
def _count_pairs(
    scores: Floats,
    order: Positions,
    labels: Labels,
    weights: Singles,
    in_order: Floats,
    passed: Floats,
    tied: Floats,
) -> None:
    """Go up through the scores, holding each class's weight. A tied pair is half in order."""
    for place, student in enumerate(order):
        for w in range(weights.shape[1]):
            tied[int(labels[student]), w] += weights[student, w]
        if place + 1 == len(order) or scores[order[place + 1]] > scores[student]:
            for w in range(weights.shape[1]):
                in_order[w] += tied[1, w] * (passed[0, w] + tied[0, w] / 2)
            for label in range(2):
                for w in range(weights.shape[1]):
                    passed[label, w] += tied[label, w]
                    tied[label, w] = 0
