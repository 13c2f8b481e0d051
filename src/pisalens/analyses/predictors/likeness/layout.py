"""A flat map on which the countries lie as nearly as possible at their distances."""

from typing import NamedTuple

import numpy as np

from pisalens.analyses.trees.ward import euclidean
from pisalens.design.pooling import Floats

SHAKEN_STARTS = 20


class Layout(NamedTuple):
    points: Floats
    """Shaped (countries, 2), in the distances' own unit, with the widest spread along the first."""
    misfit: Floats
    """For each country, the root mean square error of its distances on the map."""
    correlation: float
    """Between the distances on the map and the measured ones."""


def lay_out(distances: Floats) -> Layout:
    """Minimise the squared errors of the distances, starting from classical scaling."""
    from scipy.optimize import minimize

    count, scale = len(distances), distances.max() or 1.0
    target = distances / scale

    def stress(flat: Floats) -> tuple[float, Floats]:
        points = flat.reshape(count, 2)
        drawn = euclidean(points)
        pull = (drawn - target) / np.where(drawn > 0, drawn, 1)
        gradient = 4 * (pull.sum(axis=1)[:, None] * points - pull @ points)
        return float(np.square(drawn - target).sum()), gradient.ravel()

    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ target**2 @ centring / 2)
    start = vectors[:, -2:] * np.sqrt(values[-2:].clip(min=0))
    # A point can get stuck on the wrong side of others, so shaken starts are tried too.
    shaken = start + start.std() * np.random.default_rng(0).normal(size=(SHAKEN_STARTS, count, 2))
    tried = (
        minimize(stress, points.ravel(), jac=True, method="L-BFGS-B", tol=1e-14)
        for points in (start, *shaken)
    )
    found = min(tried, key=lambda each: round(each.fun, 9))
    points = _upright(scale * found.x.reshape(count, 2))
    drawn, pairs = euclidean(points), np.triu_indices(count, 1)
    misfit = np.sqrt(np.square(drawn - distances).sum(axis=1) / (count - 1))
    varies = drawn[pairs].std() > 0 and distances[pairs].std() > 0
    correlation = np.corrcoef(drawn[pairs], distances[pairs])[0, 1] if varies else np.nan
    return Layout(points, misfit, float(correlation))


def _upright(points: Floats) -> Floats:
    """Turn a map, which could face any way, so that the same distances always give the same one."""
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False).Vh.T
    return np.asarray(points * np.where((points**3).sum(axis=0) < 0, -1, 1))
