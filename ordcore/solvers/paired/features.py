"""The loops behind Fusion's scores: scaling, similarities and trees."""

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.linalg import dot
from ordcore.solvers.series import exp_minus

N_BINS = 32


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


@kernel
def grow_tree(
    bins: NDArray[np.uint8],
    gradient: Floats,
    curvature: Floats,
    offered: Ints,
    noise: Floats,
    ridge: float,
) -> tuple[Ints, Ints, Floats, Ints]:
    """Newton's step as an oblivious tree, of which each level asks one question of every row.

    `bins` is features by rows, and `offered` has the features of each level.
    `noise` scales the gain of each level, offered feature and bin, so that trees differ.
    Return each level's feature and bin, the leaves' values, and each row's leaf.
    """
    depth, n = len(offered), len(gradient)
    features, cuts = np.zeros(depth, np.int64), np.zeros(depth, np.int64)
    leaf, sums = np.zeros(n, np.int64), np.empty((2 ** (depth - 1) * N_BINS, 2))
    active, slots, n_active = np.empty(n, np.uint32), np.empty(n, np.uint32), 0
    for i in range(n):
        active[n_active] = i
        n_active += curvature[i] > 0.0
    gains = np.empty(N_BINS)
    for level in range(depth):
        for k in range(n_active):
            slots[k] = leaf[active[k]] * N_BINS
        best = -np.inf
        for choice in range(offered.shape[1]):
            column = bins[offered[level, choice]]
            for slot in range(2**level * N_BINS):
                sums[slot, 0] = sums[slot, 1] = 0.0
            for k in range(n_active):
                i = active[k]
                slot = slots[k] + column[i]
                sums[slot, 0] += gradient[i]
                sums[slot, 1] += curvature[i]
            _split_gains(sums[: 2**level * N_BINS], ridge, gains)
            for cut in range(N_BINS - 1):
                gain = (gains[cut] - gains[-1]) * noise[level, choice, cut]
                if gain > best:
                    best, features[level], cuts[level] = gain, offered[level, choice], cut
        column = bins[features[level]]
        for i in range(n):
            leaf[i] = 2 * leaf[i] + (column[i] > cuts[level])
    values, masses = np.zeros(2**depth), np.zeros(2**depth)
    for i in range(n):
        values[leaf[i]] -= gradient[i]
        masses[leaf[i]] += curvature[i]
    for at in range(len(values)):
        values[at] /= masses[at] + ridge
    return features, cuts, values, leaf


@kernel
def _split_gains(sums: Floats, ridge: float, gains: Floats) -> None:
    """The gain from each cut of one feature. The last entry is for not splitting."""
    for cut in range(N_BINS):
        gains[cut] = 0.0
    for start in range(0, len(sums), N_BINS):
        running = sums[start : start + N_BINS]
        for cut in range(1, N_BINS):
            running[cut, 0] += running[cut - 1, 0]
            running[cut, 1] += running[cut - 1, 1]
        force, mass = running[-1, 0], running[-1, 1]
        for cut in range(N_BINS if mass > 0.0 else 0):
            left, right = running[cut, 0], force - running[cut, 0]
            gains[cut] += left * left / (running[cut, 1] + ridge) + right * right / (
                mass - running[cut, 1] + ridge
            )


@strict_kernel
def forest_scores(columns: Floats, features: Ints, cuts: Floats, values: Floats) -> Floats:
    """`columns` is features by rows; the other arrays have a row for each tree."""
    n = columns.shape[1]
    scores, leaf = np.zeros(n), np.empty(n, np.uint32)
    for tree in range(len(features)):
        for i in range(n):
            leaf[i] = 0
        for level in range(features.shape[1]):
            column, cut = columns[features[tree, level]], cuts[tree, level]
            for i in range(n):
                leaf[i] = 2 * leaf[i] + (column[i] > cut)
        for i in range(n):
            scores[i] += values[tree, leaf[i]]
    return scores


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
