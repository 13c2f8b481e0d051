"""Allowance for the number of tests behind one sentence."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FALSE_DISCOVERY_RATE = 0.05


def discoveries(p_values: ArrayLike, rate: float = FALSE_DISCOVERY_RATE) -> NDArray[np.bool_]:
    """Mark the tests that Benjamini and Hochberg's rule rejects. A NaN is no test.

    On average, at most `rate` of the marked ones are false.
    """
    given = np.asarray(p_values, float)
    rising = np.sort(given[~np.isnan(given)])
    passing = rising[rising <= rate * np.arange(1, len(rising) + 1) / len(rising)]
    return np.asarray(given <= passing.max(initial=-1))
