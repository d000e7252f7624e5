"""Newton's equations for SVORIM+. `solver.py` states the problem and names the variables.

For one threshold, with E = alpha / room and F = beta / slack, the changes obey

    d alpha = push - E (sign (d score - d cut) + d slack)
    d beta  = pull - F d slack
    d slack = K* (d alpha + d beta) / gamma + d offset

Eliminating all but the scores takes one inverse for each threshold, of K* / gamma + 1 / (E + F).
The thresholds then meet in one more system, of the size of the rows.
"""

from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import dot
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel
from ordcore.solvers.privileged.lanes import WIDTH, entry, load, store
from ordcore.solvers.privileged.slack_inverse import SlackInverses, add_scaled, invert, multiply
from ordcore.solvers.privileged.tiles import add_gram, cholesky, cholesky_solve, empty_squares

# The rows of Equations.vectors, for each threshold.
PER_TOTAL, SHARE, SERIES, ON_OFFSET, ON_CUT = range(5)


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


def empty_equations(score: ScoreKernel, star: SlackKernel, gamma: float, n_cuts: int) -> Equations:
    size = len(star.matrix)
    squares = empty_squares(n_cuts + 3, size)
    ranks = np.zeros((n_cuts, len(star.bounds) - 1), np.int64)
    inverses = SlackInverses(gamma, star.bounds, np.zeros((n_cuts, size)), squares[3:], ranks)
    _reorder(score.inverse, star.order, squares[0])
    vectors, sums = np.zeros((n_cuts, 5, size)), np.empty((n_cuts, 2))
    return Equations(squares[0], inverses, vectors, sums, squares[1], squares[2])


@kernel
def _reorder(matrix: Floats, order: Ints, out: Floats) -> None:
    """Fill the upper tiles of `out`, and pad it with the identity."""
    n = len(order)
    for i in range(len(out)):
        first = i - i % WIDTH
        for k in range(first, n if i < n else first):
            out[i, k] = entry(matrix, (order[i], order[k]))
        for k in range(n if i < n else first, len(out)):
            out[i, k] = i == k


@kernel
def factorise(
    equations: Equations, star: SlackKernel, sign: Floats, multipliers: Floats, partners: Floats
) -> None:
    """The `multipliers` are (alpha, beta), and their `partners` (room, slack)."""
    n_cuts, n = sign.shape
    inverses, hessian, scratch = equations.inverses, equations.hessian, equations.factor
    size, score_inverse, vectors = len(hessian), equations.score_inverse, equations.vectors
    total, diagonal, outer = np.ones(size), np.zeros(size), np.empty((2 * n_cuts, size))
    for i in range(size):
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


@kernel
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return max(total, 1e-300)


@kernel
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


@kernel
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
    vectors, work = equations.vectors, np.zeros((3, len(equations.factor)))
    scores, scaled, excess = work[0], work[1], work[2]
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
