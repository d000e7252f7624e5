"""Predict from stored decision trees."""

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import strict_kernel


@strict_kernel
def mean_of_leaves(
    X: NDArray[np.float32],
    roots: Ints,
    features: NDArray[np.int32],
    cuts: Floats,
    children: NDArray[np.int32],
    leaves: NDArray[np.uint8],
) -> Floats:
    """For each row, the mean over the trees of the row of `leaves` that it reaches.

    A node has a feature, a cut and two children. A child -1 - k is leaf k, and so may a root be.
    """
    totals = np.zeros((len(X), leaves.shape[1]))
    for root in roots:
        for row in range(len(X)):
            node = root
            while node >= 0:
                node = children[node, int(X[row, features[node]] > cuts[node])]
            for k in range(leaves.shape[1]):
                totals[row, k] += leaves[-1 - node, k] / len(roots)
    return totals
