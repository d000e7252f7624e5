"""The RBF kernel, and features whose inner products reproduce it."""

import numpy as np
from scipy.spatial.distance import cdist

from ordcore.core.arrays import Floats, Ints

# A row whose kernel with itself is explained to this is in the span of the landmarks.
EXACT = 1e-13


def rbf(left: Floats, right: Floats, sigma: float) -> Floats:
    exponent = cdist(left, right, "sqeuclidean")
    exponent *= -0.5 / sigma**2
    # Products of smaller values are subnormal, which slows the processor a hundredfold.
    exponent[exponent < -70.0] = -np.inf
    return np.asarray(np.exp(exponent, out=exponent))


def rbf_features(rows: Floats, sigma: float, max_rank: int) -> tuple[Floats, Ints]:
    """Pivoted Cholesky: each landmark is the row that those before it explain worst.

    Return the features, and the landmarks' rows.
    """
    columns = np.empty((min(max_rank, len(rows)), len(rows)))
    left = np.ones(len(rows))
    landmarks: list[int] = []
    while len(landmarks) < len(columns) and left.max() > EXACT:
        rank, pivot = len(landmarks), int(left.argmax())
        column = rbf(rows[pivot : pivot + 1], rows, sigma)[0]
        column -= columns[:rank, pivot] @ columns[:rank]
        column /= np.sqrt(left[pivot])
        column[np.abs(column) < 1e-30] = 0.0
        column[pivot] = np.sqrt(left[pivot])
        columns[rank] = column
        left -= column * column
        left[pivot] = 0.0
        landmarks.append(pivot)
    return columns[: len(landmarks)].T.copy(), np.array(landmarks)
