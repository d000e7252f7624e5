"""The logistic loss and its derivatives, from series that the compiler can vectorise.

A call to the C library's exp or log1p handles one number at a time, and takes longer than all the
other arithmetic on a label. The series are exact to rounding.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.series import exp_minus

# Highest power first: atanh(s) / s in s^2, for s <= 1 / 3. Unlike log(1 + x), it keeps a small x.
ATANH_SERIES = 1.0 / np.arange(31, 0, -2)


@kernel
def logistic_loss(x: Floats, weight: Floats, slope: Floats, curvature: Floats) -> float:
    """The sum of weight * log(1 + exp(x)). Each term's two derivatives are written out."""
    value = 0.0
    for i in range(len(x)):
        odds = exp_minus(abs(x[i]))
        # log(1 + odds) = 2 * atanh(ratio).
        ratio, total = odds / (2.0 + odds), 0.0
        for k in range(len(ATANH_SERIES)):
            total = total * (ratio * ratio) + ATANH_SERIES[k]
        larger = 1.0 / (1.0 + odds)
        value += weight[i] * ((0.0 if x[i] < 0.0 else x[i]) + 2.0 * ratio * total)
        slope[i] = weight[i] * larger * (odds if x[i] < 0.0 else 1.0)
        curvature[i] = weight[i] * odds * larger * larger
    return value
