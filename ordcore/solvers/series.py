"""exp and log as series, exact to rounding, so that a loop which calls them can be vectorised.

The C library's versions take one number at a time, and are several times slower.
"""

import math

import numpy as np

from ordcore.solvers.jit import in_place_kernel

LOG_2 = math.log(2.0)
# Highest power first: exp(r) for |r| <= log(2) / 2, and atanh(s) / s in s^2 for |s| <= 0.172.
EXP_SERIES = np.array([1.0 / math.factorial(power) for power in range(13, -1, -1)])
ATANH_SERIES = 1.0 / np.arange(19, 0, -2)
FURTHEST = 700.0
# The bits of the double sqrt(1 / 2), and how many of a double's bits are its fraction.
ROOT_HALF_BITS, FRACTION_BITS = int(np.float64(0.5**0.5).view(np.int64)), 52


@in_place_kernel
def exp_minus(distance: float) -> float:
    """exp(-distance), for a distance of 0 or more. From FURTHEST on it is 0, as it is for NaN."""
    near = distance if distance < FURTHEST else FURTHEST
    halvings = np.int32(near * (1.0 / LOG_2) + 0.5)
    rest, series = halvings * LOG_2 - near, 0.0
    for k in range(len(EXP_SERIES)):
        series = series * rest + EXP_SERIES[k]
    power_of_two = np.int64((1023 - halvings) << FRACTION_BITS).view(np.float64)
    return series * power_of_two if distance < FURTHEST else 0.0


@in_place_kernel
def log(x: float) -> float:
    """For a finite x above 1e-300."""
    # x = 2^doublings * rest, with the rest within a factor of sqrt(2) from 1.
    bits = np.float64(x).view(np.int64)
    doublings = (bits - ROOT_HALF_BITS) >> FRACTION_BITS
    rest = np.int64(bits - (doublings << FRACTION_BITS)).view(np.float64)
    ratio, series = (rest - 1.0) / (rest + 1.0), 0.0
    for k in range(len(ATANH_SERIES)):
        series = series * (ratio * ratio) + ATANH_SERIES[k]
    return np.int32(doublings) * LOG_2 + 2.0 * ratio * series
