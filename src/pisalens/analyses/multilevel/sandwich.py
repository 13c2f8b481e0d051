"""The sandwich estimator, as each school's influence on a fit.

A fit is nudged along each school's influence in turn. Those nudged fits take the place of the
replicates, so that anything computed from them, such as the ICC, gets its standard error too.
"""

import numpy as np

from pisalens.analyses.multilevel.level_weights import LevelWeights
from pisalens.analyses.multilevel.likelihood import FLAT, Profile, Solutions
from pisalens.design.pooling import Floats

NUDGE = 1e-5


def nudged(
    profile: Profile, parameters: Floats, fixed: Floats, outcome: Floats, levels: LevelWeights
) -> Solutions:
    """The one fit in `profile`, and then that fit with a little more weight on each school.

    The coefficients move with the variances held fixed, as in Stata's and WeMix's sandwich.
    """
    sums, variance, bread = profile.sums, profile.variance[0], profile.bread[0]
    weights, students = sums.weights[0], sums.students[0]
    residuals = outcome - profile.coefficients[0] @ fixed
    plain = levels.sums(np.vstack([fixed, residuals]) * residuals)[0]
    residual_sums = profile.residual_sums[0, :, 0]
    effects = np.einsum("abj,bj->aj", profile.shrinkage[0], residual_sums)
    scores = plain[:-1] - np.einsum("aij,aj->ij", sums.zv[0, :, :-1], effects)
    excess = plain[-1] - (residual_sums * effects).sum(axis=0) - variance * levels.sizes

    # How each school's weight moves the gradient, and so the parameters that make it zero.
    by_cell = profile.precision[0] - profile.pull_products[0] / variance
    gradients = profile.directions[0] @ by_cell.reshape(-1, len(weights))
    gradients += np.outer(profile.falls[0], excess) / (students * variance**2)
    gradients += 2 * profile.cross[0] @ bread @ scores / variance
    moves = -np.linalg.pinv(profile.hessian[0], FLAT, hermitian=True) @ gradients

    def along(estimate: Floats, influence: Floats) -> Floats:
        return np.vstack([estimate, estimate + NUDGE * (influence * weights).T])

    return Solutions(
        along(parameters, moves),
        along(profile.coefficients[0], bread @ scores),
        along(profile.variance, (excess - profile.falls[0] @ moves)[None] / students)[:, 0],
    )


def sandwich_variances(draws: Floats, schools: int) -> Floats:
    """Each plausible value's sampling variance, from a term's value in the nudged fits."""
    influences = (draws[:, 1:] - draws[:, :1]) / NUDGE
    return np.asarray(np.square(influences).sum(axis=1) * schools / (schools - 1))
