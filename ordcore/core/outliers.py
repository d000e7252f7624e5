"""Values that lie far from all others in their column, such as a slip or -999 for "missing"."""

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats

# An outlier is this many times further from the median than every ordinary value.
GAP = 8.0
MIN_ROWS = 20
# Outliers are at most this share of a column; or the larger share, if they are one or two codes.
MAX_SHARE, MAX_SHARE_OF_CODES = 0.02, 0.3


def ordinary_range(X: Floats) -> Floats:
    """For each column, the limits beyond which its outliers lie. They are infinite if it has none.

    Blanks are ignored. A long tail has no gap, so it has no outliers.
    """
    return np.array([_limits(column[~np.isnan(column)]) for column in X.T]).reshape(-1, 2)


def are_outliers(X: Floats, limits: Floats) -> NDArray[np.bool_]:
    return np.asarray((limits[:, 0] > X) | (limits[:, 1] < X))


def _limits(values: Floats) -> tuple[float, float]:
    n = len(values)
    if n >= MIN_ROWS:
        median = float(np.quantile(values, 0.5, method="lower"))
        distances = np.sort(np.abs(values - median))
        n_at_median = np.count_nonzero(distances == 0)
        for n_near in 1 + np.flatnonzero(distances[1:] > GAP * distances[:-1]):
            far = distances[n_near:]
            is_few = len(far) <= max(2, MAX_SHARE * n)
            are_codes = len(far) <= MAX_SHARE_OF_CODES * n and len(np.unique(far)) <= 2
            # In a column that is mostly one value, the few others do not say what is ordinary.
            if (is_few or are_codes) and n_near - n_at_median >= max(len(far), MIN_ROWS // 4):
                reach = 0.5 * GAP * distances[n_near - 1]
                return median - reach, median + reach
    return -np.inf, np.inf
