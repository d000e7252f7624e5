"""Passes over the triplets of metric learning.

A triplet asks that two near pairs be closer, in summed squared distance, than two far ones by 1.
(A triplet of labels fills its spare places with a pair of no length.) The metric is M = L L', and
symmetric matrices are packed into vectors with the same inner product.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import in_place_kernel, kernel

ROOT_TWO = 2.0**0.5


class Triplets(NamedTuple):
    items: Floats
    # Rows of two items.
    pairs: Indices
    # Rows of four pairs: near, near, far, far.
    members: Indices
    cost: Floats


@kernel
def squared_lengths(mapped: Floats, pairs: Indices) -> Floats:
    lengths = np.empty(len(pairs))
    for k in range(len(pairs)):
        left, right, total = pairs[k, 0], pairs[k, 1], 0.0
        for j in range(mapped.shape[1]):
            total += (mapped[left, j] - mapped[right, j]) ** 2
        lengths[k] = total
    return lengths


@kernel
def triplet_slacks(members: Indices, lengths: Floats) -> Floats:
    slack = np.empty(len(members))
    for k in range(len(members)):
        near = lengths[members[k, 0]] + lengths[members[k, 1]]
        slack[k] = 1.0 + near - lengths[members[k, 2]] - lengths[members[k, 3]]
    return slack


@kernel
def pull_on_items(mapped: Floats, pairs: Indices, members: Indices, force: Floats) -> Floats:
    """Half the gradient of sum(force * slack) with respect to `mapped`."""
    tension, pull = np.zeros(len(pairs)), np.zeros(mapped.shape)
    for k in range(len(members)):
        for place in range(4):
            tension[members[k, place]] += force[k] if place < 2 else -force[k]
    step = np.empty(mapped.shape[1])
    for k in range(len(pairs)):
        left, right, amount = pairs[k, 0], pairs[k, 1], tension[k]
        if amount != 0.0:
            for j in range(len(step)):
                step[j] = amount * (mapped[left, j] - mapped[right, j])
            for j in range(len(step)):
                pull[left, j] += step[j]
            for j in range(len(step)):
                pull[right, j] -= step[j]
    return pull


@kernel
def packed_rows(items: Floats, pairs: Indices, members: Indices) -> Floats:
    """For each triplet, the row whose product with the packed M is 1 - slack."""
    width = items.shape[1]
    rows, steps = np.empty((len(members), width * (width + 1) // 2)), np.empty((4, width))
    for k in range(len(members)):
        for place in range(4):
            pair = members[k, place]
            for j in range(width):
                steps[place, j] = items[pairs[pair, 0], j] - items[pairs[pair, 1], j]
        for i in range(width):
            row = rows[k, i * (i + 1) // 2 :]
            a, b, c, d = steps[0, i], steps[1, i], steps[2, i], steps[3, i]
            for j in range(i + 1):
                far = c * steps[2, j] + d * steps[3, j]
                row[j] = ROOT_TWO * (far - a * steps[0, j] - b * steps[1, j])
            row[i] /= ROOT_TWO
    return rows


@in_place_kernel
def add_symmetric_product(left: Floats, right: Floats, out: Floats) -> None:
    """Add the packed matrix of D -> (left D right + right D left) / 2, in its lower triangle."""
    for i in range(len(left)):
        for j in range(i + 1):
            scale = 0.5 / ROOT_TWO if i == j else 0.5
            for k in range(i + 1):
                row = out[i * (i + 1) // 2 + j, k * (k + 1) // 2 :]
                for m in range(k + 1):
                    value = left[i, k] * right[j, m] + left[i, m] * right[j, k]
                    value += left[j, k] * right[i, m] + left[j, m] * right[i, k]
                    row[m] += scale * value / (ROOT_TWO if k == m else 1.0)


def pack(matrix: Floats) -> Floats:
    """Pack the symmetric part."""
    row, column = np.tril_indices(len(matrix))
    return (matrix[row, column] + matrix[column, row]) / np.where(row == column, 2.0, ROOT_TWO)


def unpack(vector: Floats, width: int) -> Floats:
    row, column = np.tril_indices(width)
    matrix = np.empty((width, width))
    matrix[row, column] = matrix[column, row] = vector / np.where(row == column, 1.0, ROOT_TWO)
    return matrix
