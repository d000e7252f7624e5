"""The loops that make the features of Fusion's scores."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.linalg import dot
from ordcore.solvers.series import exp_minus


@strict_kernel
def interpolate(X: Floats, knots: Floats, values: Floats) -> Floats:
    """`np.interp` for each column of X, with its own row of `knots` and of `values`."""
    mapped, last = np.empty(X.shape), knots.shape[1] - 1
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            x, at = X[i, j], -1
            for k in range(last + 1):
                at += knots[j, k] <= x
            if 0 <= at < last:
                slope = (values[j, at + 1] - values[j, at]) / (knots[j, at + 1] - knots[j, at])
                mapped[i, j] = slope * (x - knots[j, at]) + values[j, at]
            else:
                mapped[i, j] = values[j, max(at, 0)]
    return mapped


@kernel
def turn_into_similarities(products: Floats, rows: Floats, landmarks: Floats) -> None:
    """From rows @ landmarks.T to exp(-distance^2 / 2), in place."""
    halves = np.empty(len(landmarks))
    for j in range(len(landmarks)):
        halves[j] = 0.5 * dot(landmarks[j], landmarks[j])
    for i in range(len(rows)):
        half, row = 0.5 * dot(rows[i], rows[i]), products[i]
        for j in range(len(halves)):
            row[j] = exp_minus(min(max(half + halves[j] - row[j], 0.0), 60.0))
