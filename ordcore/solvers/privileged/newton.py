"""Newton's equations for SVORIM+. `solver.py` states the problem and names the variables.

For one threshold, with E = alpha / room and F = beta / slack, the changes obey

    d alpha = push - E (sign (d score - d cut) + d slack)
    d beta  = pull - F d slack
    d slack = K* (d alpha + d beta) / gamma + d offset

Eliminating all but the scores takes one inverse for each threshold, of K* / gamma + 1 / (E + F).
The thresholds then meet in one more system, of the size of the rows.

Each inverse, on the rows that have privileged values, is a diagonal plus, for each block of the
kernel, a multiple of root' root. Where a few columns of the kernel's factor will do, Woodbury's
identity gives a root with as few rows, and the multiple is -1. Otherwise the root is the inverse of
a Cholesky factor, and the multiple is gamma.
"""

from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import in_place_kernel
from ordcore.solvers.linalg import dot
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel
from ordcore.solvers.privileged.lanes import WIDTH, entry, load, store, times, zeros
from ordcore.solvers.privileged.tiles import (
    LARGE,
    add_gram,
    add_gram_product,
    cholesky,
    cholesky_solve,
    empty_squares,
    solve_forward,
)

# The columns left out of the factor count only by their diagonal. This bounds that diagonal's sum,
# in units of 1 / weight. The error is spread over many directions, so it is small in each.
TRUNCATION = 3.0
# The rows of Equations.vectors, for each threshold.
PER_TOTAL, SHARE, SERIES, ON_OFFSET, ON_CUT = range(5)


class SlackInverses(NamedTuple):
    """The first axis of each array but `bounds` and `added` is the threshold."""

    gamma: float
    bounds: Ints
    diagonal: Floats
    # The corner of each block's root is at the block's own corner.
    roots: Floats
    # The number of rows in each block's root.
    ranks: Ints
    # Scratch, for what is added to a block's diagonal before it is factorised.
    added: Floats


@in_place_kernel
def invert(
    star: SlackKernel, weight: Floats, inverses: SlackInverses, j: int, scratch: Floats
) -> None:
    """Fill in the inverse of threshold j."""
    gamma, diagonal, root = inverses.gamma, inverses.diagonal[j], inverses.roots[j]
    matrix, known, factor, added = star.matrix, star.known, star.factor, inverses.added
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


@in_place_kernel
def _rank(left: Floats, weight: Floats, gamma: float, lift: float, start: int, size: int) -> int:
    """How many columns of a block's factor will do, or its size if that is more than half."""
    for tile in range(size // 2 // WIDTH):
        error = 0.0
        for i in range(start, start + size):
            error += entry(left, (tile, i)) / (gamma / entry(weight, i) + lift)
        if error <= TRUNCATION:
            return (tile + 1) * WIDTH
    return size


@in_place_kernel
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


@in_place_kernel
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


class Equations(NamedTuple):
    """Rows are in the order of the slack kernel, and padded as it is."""

    score_inverse: Floats
    inverses: SlackInverses
    vectors: Floats
    # For each threshold, the sums of its ON_OFFSET and ON_CUT.
    sums: Floats
    # The matrix of the system in the scores, and its Cholesky factor, which is scratch till then.
    hessian: Floats
    factor: Floats
    # Scratch: three vectors, and two for each threshold.
    work: Floats


def empty_equations(score: ScoreKernel, star: SlackKernel, gamma: float, n_cuts: int) -> Equations:
    size = len(star.matrix)
    squares = empty_squares(n_cuts + 3, size)
    ranks = np.zeros((n_cuts, len(star.bounds) - 1), np.int64)
    diagonal, vectors = np.zeros((n_cuts, size)), np.zeros((n_cuts, 5, size))
    inverses = SlackInverses(gamma, star.bounds, diagonal, squares[3:], ranks, np.empty(size))
    _reorder(score.inverse, star.order, squares[0])
    sums, work = np.empty((n_cuts, 2)), np.empty((3 + 2 * n_cuts, size))
    return Equations(squares[0], inverses, vectors, sums, squares[1], squares[2], work)


@in_place_kernel
def _reorder(matrix: Floats, order: Ints, out: Floats) -> None:
    """Fill the upper tiles of `out`, and pad it with the identity."""
    n = len(order)
    for i in range(len(out)):
        first = i - i % WIDTH
        for k in range(first, n if i < n else first):
            out[i, k] = entry(matrix, (order[i], order[k]))
        for k in range(n if i < n else first, len(out)):
            out[i, k] = i == k


@in_place_kernel
def factorise(
    equations: Equations, star: SlackKernel, sign: Floats, multipliers: Floats, partners: Floats
) -> None:
    """The `multipliers` are (alpha, beta), and their `partners` (room, slack)."""
    n_cuts, n = sign.shape
    inverses, hessian, scratch = equations.inverses, equations.hessian, equations.factor
    size, score_inverse, vectors = len(hessian), equations.score_inverse, equations.vectors
    total, diagonal, outer = equations.work[0], equations.work[1], equations.work[3:]
    for i in range(size):
        total[i], diagonal[i] = 1.0, 0.0
        for k in range(i - i % WIDTH, size, WIDTH):
            store(hessian, (i, k), load(score_inverse, (i, k)))
    for j in range(n_cuts):
        per_total, share, series = vectors[j, PER_TOTAL], vectors[j, SHARE], vectors[j, SERIES]
        on_offset, on_cut = vectors[j, ON_OFFSET], vectors[j, ON_CUT]
        for i in range(n):
            E = multipliers[0, j, i] / partners[0, j, i]
            F = multipliers[1, j, i] / partners[1, j, i]
            total[i], per_total[i] = E + F, 1.0 / (E + F)
            share[i], series[i] = sign[j, i] * E * per_total[i], E * F * per_total[i]
        invert(star, total, inverses, j, scratch)
        add_scaled(inverses, j, share, scratch, hessian)
        multiply(inverses, j, star.known, on_offset)
        equations.sums[j, 0] = _total(on_offset)
        _excess(equations, j, share, 0.0, on_cut)
        for i in range(size):
            on_cut[i] = series[i] + share[i] * on_cut[i]
            diagonal[i] += series[i]
        equations.sums[j, 1] = _total(on_cut)
        by_offset, by_cut = 1.0 / np.sqrt(equations.sums[j, 0]), 1.0 / np.sqrt(equations.sums[j, 1])
        for i in range(size):
            outer[2 * j, i] = by_offset * share[i] * on_offset[i]
            outer[2 * j + 1, i] = by_cut * on_cut[i]
    # Eliminating each offset and each cut takes one outer product away.
    corner: Any = np.int64(0)  # Numba would compile the callees again for literals.
    lower: Any = np.bool_(False)
    add_gram(outer, corner, len(outer), size, lower, -1.0, hessian)
    cholesky(hessian, diagonal, corner, size, equations.factor)


@in_place_kernel
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return max(total, 1e-300)


@in_place_kernel
def _excess(equations: Equations, j: int, right: Floats, wanted_sum: float, out: Floats) -> float:
    """Fill in the change in alpha + beta. Return the offset's, which gives it the wanted sum."""
    multiply(equations.inverses, j, right, out)
    on_offset, total = equations.vectors[j, ON_OFFSET], 0.0
    for i in range(len(out)):
        total += out[i]
    offset = (total - wanted_sum) / equations.sums[j, 0]
    for i in range(len(out)):
        out[i] -= offset * on_offset[i]
    return float(offset)


@in_place_kernel
def solve_equations(
    equations: Equations,
    sign: Floats,
    force: Floats,
    imbalance: Floats,
    change: Floats,
    intercepts: Floats,
) -> None:
    """Fill in the `change` in (alpha, beta, room, slack), and in the `intercepts`: (cuts, offsets).

    `force` is (push, pull). `imbalance` holds each threshold's sums of sign * alpha and of the
    excess, which should be 0. Room and slack change as their defining expressions do.
    """
    n_cuts, n = sign.shape
    vectors, work = equations.vectors, equations.work
    scores, scaled, excess = work[0], work[1], work[2]
    for i in range(len(scores)):
        scores[i] = scaled[i] = 0.0
    for j in range(n_cuts):
        per_total, share, on_cut = vectors[j, PER_TOTAL], vectors[j, SHARE], vectors[j, ON_CUT]
        push, pull, signs = force[0, j], force[1, j], sign[j]
        for i in range(n):
            scaled[i] = (push[i] + pull[i]) * per_total[i]
        _excess(equations, j, scaled, -imbalance[1, j], excess)
        cut = -imbalance[0, j]
        for i in range(n):
            free = signs[i] * push[i] + share[i] * (excess[i] - push[i] - pull[i])
            scores[i] += free
            cut -= free
        intercepts[0, j] = cut = cut / equations.sums[j, 1]
        for i in range(n):
            scores[i] += cut * on_cut[i]
    cholesky_solve(equations.factor, scores)
    for j in range(n_cuts):
        per_total, share, on_cut = vectors[j, PER_TOTAL], vectors[j, SHARE], vectors[j, ON_CUT]
        push, pull, signs = force[0, j], force[1, j], sign[j]
        intercepts[0, j] = cut = intercepts[0, j] + dot(on_cut, scores) / equations.sums[j, 1]
        for i in range(n):
            scaled[i] = (push[i] + pull[i]) * per_total[i] - share[i] * (scores[i] - cut)
        intercepts[1, j] = _excess(equations, j, scaled, -imbalance[1, j], excess)
        alpha, beta, room, slack = change[0, j], change[1, j], change[2, j], change[3, j]
        for i in range(n):
            moved = share[i] * (excess[i] - push[i] - pull[i])
            alpha[i] = push[i] + signs[i] * (moved - vectors[j, SERIES, i] * (scores[i] - cut))
            beta[i] = excess[i] - alpha[i]
        for i in range(n):
            slack[i] = scaled[i] - excess[i] * per_total[i]
            room[i] = signs[i] * (scores[i] - cut) + slack[i]
