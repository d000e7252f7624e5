"""The logistic loss and its derivatives, from series that the compiler can vectorise.

A call to the C library's exp or log1p handles one number at a time, and takes longer than all the
other arithmetic on a label. The series are exact to rounding.
"""

from math import factorial, log

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel

LOG_2 = log(2.0)
# Highest power first: exp(r) for |r| <= log(2) / 2, and atanh(s) / s in s^2 for s <= 1 / 3.
EXP_SERIES = np.array([1.0 / factorial(power) for power in range(13, -1, -1)])
ATANH_SERIES = 1.0 / np.arange(31, 0, -2)
# Further from zero, exp(-|x|) counts as 0.
FURTHEST = 700.0


@kernel
def logistic_loss(x: Floats, weight: Floats, slope: Floats, curvature: Floats) -> float:
    """The sum of weight * log(1 + exp(x)). Each term's two derivatives are written out."""
    value = 0.0
    for i in range(len(x)):
        # exp(-distance) = 2^-halvings * exp(rest), and the power of two is built from its bits.
        distance = abs(x[i]) if abs(x[i]) < FURTHEST else FURTHEST
        halvings = np.int32(distance * (1.0 / LOG_2) + 0.5)
        rest, decay = halvings * LOG_2 - distance, 0.0
        for k in range(len(EXP_SERIES)):
            decay = decay * rest + EXP_SERIES[k]
        power = np.int64((1023 - halvings) << 52).view(np.float64)
        decay = decay * power if distance < FURTHEST else 0.0
        # log(1 + decay) = 2 * atanh(ratio).
        ratio, series = decay / (2.0 + decay), 0.0
        for k in range(len(ATANH_SERIES)):
            series = series * (ratio * ratio) + ATANH_SERIES[k]
        larger = 1.0 / (1.0 + decay)
        value += weight[i] * ((0.0 if x[i] < 0.0 else x[i]) + 2.0 * ratio * series)
        slope[i] = weight[i] * larger * (decay if x[i] < 0.0 else 1.0)
        curvature[i] = weight[i] * decay * larger * larger
    return value
