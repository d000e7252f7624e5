"""One threshold's inverse of K* / gamma + 1 / weight, on the rows that have privileged values.

It is a diagonal plus, for each block of the kernel, a multiple of root' root. Where a few columns
of the kernel's factor will do, Woodbury's identity gives a root with as few rows, and the multiple
is -1. Otherwise the root is the inverse of a Cholesky factor, and the multiple is gamma.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.privileged.kernels import SlackKernel
from ordcore.solvers.privileged.lanes import WIDTH, entry, load, store, times, zeros
from ordcore.solvers.privileged.tiles import (
    LARGE,
    add_gram,
    add_gram_product,
    cholesky,
    solve_forward,
)

# The columns left out of the factor count only by their diagonal. This bounds that diagonal's sum,
# in units of 1 / weight. The error is spread over many directions, so it is small in each.
TRUNCATION = 3.0


class SlackInverses(NamedTuple):
    """The first axis of each array but `bounds` is the threshold."""

    gamma: float
    bounds: Ints
    diagonal: Floats
    # The corner of each block's root is at the block's own corner.
    roots: Floats
    # The number of rows in each block's root.
    ranks: Ints


@kernel
def invert(
    star: SlackKernel, weight: Floats, inverses: SlackInverses, j: int, scratch: Floats
) -> None:
    """Fill in the inverse of threshold j."""
    gamma, diagonal, root = inverses.gamma, inverses.diagonal[j], inverses.roots[j]
    matrix, known, factor, added = star.matrix, star.known, star.factor, np.empty(len(weight))
    for i in range(len(weight)):
        diagonal[i] = known[i] * gamma / (matrix[i, i] + gamma / weight[i])
    for block in range(len(star.bounds) - 1):
        start, stop = star.bounds[block], star.bounds[block + 1]
        size, largest = stop - start, 0.0
        for i in range(start, stop):
            largest = max(largest, matrix[i, i])
        lift = 1e-11 * largest  # Without it, Woodbury's subtraction would leave no digits.
        rank = _rank(star.left, weight, gamma, lift, start, size)
        inverses.ranks[j, block], direct = rank, rank == size
        if direct:  # root = U'^-1, where U'U = K* + gamma / weight.
            for i in range(start, stop):
                diagonal[i], added[i] = 0.0, gamma / weight[i] + 1e-12 * matrix[i, i]
                for k in range(start, stop if size > LARGE else i + 1, WIDTH):
                    store(root, (i, k), zeros())
                root[i, i] = known[i]
            cholesky(matrix, added, start, size, scratch)
        else:  # root = U'^-1 factor' D, where U'U = gamma + factor' D factor, D the diagonal.
            for i in range(start, stop):
                left_out = star.left[rank // WIDTH - 1, i] + lift
                diagonal[i] = known[i] * gamma / (left_out + gamma / weight[i])
                added[i], by = gamma, np.sqrt(diagonal[i])
                for k in range(0, rank, WIDTH):
                    store(scratch, (i, start + k), times(load(factor, (i, k)), by))
                    if i < start + rank:
                        store(root, (i, start + k), zeros())
            add_gram(scratch, start, size, rank, direct, 1.0, root)
            cholesky(root, added, start, rank, scratch)
            for k in range(rank):
                row = root[start + k, start:stop]
                for i in range(size):
                    row[i] = entry(factor, (start + i, k)) * entry(diagonal, start + i)
        solve_forward(scratch, start, rank, size, direct, root)


@kernel
def _rank(left: Floats, weight: Floats, gamma: float, lift: float, start: int, size: int) -> int:
    """How many columns of a block's factor will do, or its size if that is more than half."""
    for tile in range(size // 2 // WIDTH):
        error = 0.0
        for i in range(start, start + size):
            error += entry(left, (tile, i)) / (gamma / entry(weight, i) + lift)
        if error <= TRUNCATION:
            return (tile + 1) * WIDTH
    return size


@kernel
def multiply(inverses: SlackInverses, j: int, vector: Floats, out: Floats) -> None:
    """out = the inverse of threshold j times the vector."""
    diagonal, root, bounds = inverses.diagonal[j], inverses.roots[j], inverses.bounds
    for i in range(len(vector)):
        out[i] = diagonal[i] * vector[i]
    for block in range(len(bounds) - 1):
        start, size = bounds[block], bounds[block + 1] - bounds[block]
        rank = inverses.ranks[j, block]
        scale = inverses.gamma if rank == size else -1.0
        add_gram_product(root, start, rank, size, rank == size, scale, vector, out)


@kernel
def add_scaled(inverses: SlackInverses, j: int, by: Floats, scratch: Floats, out: Floats) -> None:
    """The upper triangle of `out` += diag(by) (the inverse of threshold j) diag(by)."""
    root, bounds = inverses.roots[j], inverses.bounds
    for i in range(len(by)):
        out[i, i] += by[i] * by[i] * inverses.diagonal[j, i]
    for block in range(len(bounds) - 1):
        start, size = bounds[block], bounds[block + 1] - bounds[block]
        rank = inverses.ranks[j, block]
        direct = rank == size
        for i in range(start, start + rank):
            for k in range(start, i + 1 if direct and size <= LARGE else start + size, WIDTH):
                store(scratch, (i, k), times(load(root, (i, k)), load(by, k)))
        add_gram(scratch, start, rank, size, direct, inverses.gamma if direct else -1.0, out)
