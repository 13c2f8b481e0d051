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
        scores: Floats,
        weights: Floats,
        rng: np.random.Generator,
    ) -> list[Fitted]:
        found = np.empty((len(settings), len(scores), students.x.shape[1] + 1))
        # Outcomes with the same weights, as plausible values have, share their cross-products.
        is_shared = (weights == weights[0]).all()
        for outcomes in (
            [slice(None)] if is_shared else [slice(n, n + 1) for n in range(len(scores))]
        ):
            weight = weights[outcomes][0]
            centre, means = (
                weight @ students.x / weight.sum(),
                scores[outcomes] @ weight / weight.sum(),
            )
            scaled = (students.x[weight > 0] - centre) * np.sqrt(weight[weight > 0, None])
            products = scaled.T @ scaled
            with_scores = (scores[outcomes] * np.sqrt(weight))[:, weight > 0] @ scaled
            for setting, own in zip(settings, found, strict=True):
                penalty = np.eye(len(products)) / setting["C"]
                slopes = np.linalg.solve(products + penalty, with_scores.T).T
                own[outcomes] = np.column_stack([slopes, means - slopes @ centre])
        return [Linear(coefficients) for coefficients in found]
