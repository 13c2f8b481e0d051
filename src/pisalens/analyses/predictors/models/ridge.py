"""Weighted ridge regression, in closed form. Its penalty is 1 / C, as in the logistic model."""

from collections.abc import Sequence

import numpy as np

from pisalens.analyses.predictors.encoding import CodedStudents
from pisalens.analyses.predictors.models import Setting
from pisalens.analyses.predictors.models.base import Fitted, Linear
from pisalens.design.pooling import Floats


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
            centre, products = cross_products(students, weights)
            means = scores @ weights / weights.sum()
            with_scores = ((scores - means[:, None]) * weights) @ students.x
            for setting, own in zip(settings, found, strict=True):
                penalty = np.eye(len(products)) / setting["C"]
                slopes = np.linalg.solve(products + penalty, with_scores.T).T
                own[outcomes] = np.column_stack([slopes, means - slopes @ centre])
        return [Linear(coefficients) for coefficients in found]


def cross_products(students: CodedStudents, weights: Floats) -> tuple[Floats, Floats]:
    """Give the columns' weighted means, and the sums of their products around those."""
    kept = weights > 0
    scaled = students.x[kept].astype(float)
    centre = weights[kept] @ scaled / weights.sum()
    scaled -= centre
    scaled *= np.sqrt(weights[kept, None])
    return centre, scaled.T @ scaled
