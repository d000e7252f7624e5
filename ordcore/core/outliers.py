"""Values that lie far from all others in their column, such as a slip or -999 for "missing"."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats

# An outlier is this many times further from the median than every ordinary value.
# For a code of three nines or more, which is seldom a real value, the smaller gap is enough.
GAP, GAP_OF_LONG_CODES = 8.0, 2.0
MIN_ROWS = 20
# Outliers are at most this share of a column; or the larger share, if they are codes for "missing".
# Any other value that is so common is a real one.
MAX_SHARE, MAX_SHARE_OF_CODES = 0.02, 0.3
SURVEY_CODES = (77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998)


def ordinary_range(X: Floats) -> Floats:
    """For each column, the limits beyond which its outliers lie. They are infinite if it has none.

    Blanks are ignored. A long tail has no gap, so it has no outliers.
    """
    return np.array([_limits(column[~np.isnan(column)]) for column in X.T]).reshape(-1, 2)


def are_outliers(X: Floats, limits: Floats) -> NDArray[np.bool_]:
    return np.asarray((limits[:, 0] > X) | (limits[:, 1] < X))


def is_missing_code(values: Floats, min_digits: int = 1) -> NDArray[np.bool_]:
    """Whether each is written with nines alone, as are -999, 9999 and -99.9.

    The decimals of a positive one do not count as digits, since 9.99 and 99.9 are common values.
    """
    codes = [
        sign * (10**digits - 1) / 10**places
        for digits, places, sign in product(range(1, 13), (0, 1, 2), (-1, 1))
        if places < digits and digits - places * (sign > 0) >= min_digits
    ]
    return np.isin(values, codes)


def is_survey_code(values: Floats) -> NDArray[np.bool_]:
    """Whether each is all nines, or another of the codes for "refused" and "does not know"."""
    return is_missing_code(values) | np.isin(np.abs(values), SURVEY_CODES)


def _end_in_nine(values: Floats) -> bool:
    """Whether many do, as prices such as 2.99 and 199 do. A value of nines is then one more."""
    digits = [f"{value:.12g}" for value in values[:: len(values) // 200 + 1].tolist()]
    return sum(len(each) > 1 and each.endswith("9") for each in digits) > 0.4 * len(digits)


def _limits(values: Floats) -> tuple[float, float]:
    n = len(values)
    if n < MIN_ROWS:
        return -np.inf, np.inf
    median = float(np.quantile(values, 0.5, method="lower"))
    values = values[np.argsort(np.abs(values - median))]
    distances, n_at_median = np.abs(values - median), np.count_nonzero(values == median)
    for n_near in 1 + np.flatnonzero(distances[1:] > GAP_OF_LONG_CODES * distances[:-1]):
        far, (near_end, far_start) = values[n_near:], distances[n_near - 1 : n_near + 1]
        # In a column that is mostly one value, the few others do not say what is ordinary.
        if n_near - n_at_median < max(len(far), MIN_ROWS // 4):
            continue
        is_wide = far_start > GAP * near_end
        is_few = is_wide and len(far) <= max(2, MAX_SHARE * n)
        is_plain = is_wide or far.max() < 0 <= values[:n_near].min()
        is_coded = bool((is_survey_code(far) if is_plain else is_missing_code(far, 3)).all())
        is_coded = is_coded and not (far.min() > 0 and _end_in_nine(values[:n_near]))
        if is_few or (is_coded and len(far) <= MAX_SHARE_OF_CODES * n):
            reach = 0.5 * min(GAP * near_end, near_end + far_start)
            return median - reach, median + reach
    return -np.inf, np.inf
