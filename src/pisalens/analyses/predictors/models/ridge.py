"""Weighted ridge regression, in closed form. Its penalty is 1 / C, as in the logistic model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Linear
from pisalens.design.pooling import Floats


@dataclass(frozen=True)
class SquaredLoss:
    """The part of the penalised loss that is the same for every outcome."""

    centre: Floats
    products: Floats
    """The columns' weighted means, and the sums of their products around those."""
    penalties: Floats

    @classmethod
    def of(cls, students: CodedStudents, weights: Floats) -> "SquaredLoss":
        encoding, kept = students.encoding, weights > 0
        scaled = students.x[kept].astype(float)
        centre = weights[kept] @ scaled / weights.sum()
        scaled -= centre
        scaled *= np.sqrt(weights[kept, None])
        products, penalties = scaled.T @ scaled, np.ones(len(centre))
        # One far value squeezes the rest of a number's range, and the penalty would then mute it.
        # So a number is penalised in units of two SDs, which an even yes or no also spans.
        numbers = encoding.column_starts[[*filter(encoding.is_number, range(len(encoding.blocks)))]]
        penalties[numbers] = (4 * products.diagonal()[numbers] / weights.sum()).clip(min=1e-6)
        return cls(centre, products, penalties)

    def curvature(self, c: float) -> Floats:
        return self.products + np.diag(self.penalties / c)


class Ridge:
    def fit(
        self,
        settings: Sequence[Setting],
        students: CodedStudents,
        labels: Floats,
        included: Floats,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        found = np.empty((len(settings), len(labels), students.x.shape[1] + 1))
        # Outcomes with the same weights, as plausible values have, share their cross-products.
        is_shared = (included == included[0]).all()
        for outcomes in [slice(None)] if is_shared else [[n] for n in range(len(labels))]:
            weights, scores = included[outcomes][0], labels[outcomes]
            loss = SquaredLoss.of(students, weights)
            means = scores @ weights / weights.sum()
            with_scores = ((scores - means[:, None]) * weights) @ students.x
            for setting, own in zip(settings, found, strict=True):
                slopes = np.linalg.solve(loss.curvature(setting["C"]), with_scores.T).T
                own[outcomes] = np.column_stack([slopes, means - slopes @ loss.centre])
        return [Linear(coefficients) for coefficients in found]
