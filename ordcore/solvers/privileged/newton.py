"""Newton's equations for SVORIM+. `solver.py` states the problem and names the variables.

For one threshold, with E = alpha / room and F = beta / slack, the changes obey

    d alpha = push - E (sign (d score - d cut) + d slack)
    d beta  = pull - F d slack
    d slack = K* (d alpha + d beta) / gamma + d offset

Eliminating all but the scores takes one inverse for each threshold, of K* / gamma + 1 / (E + F).
The thresholds then meet in one more system, of the size of the rows.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import (
    add_outer_products,
    cholesky,
    cholesky_solve,
    dot,
    invert_factored,
    subtract_projected,
    symmetric_product,
)
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel

# The share of a Newton step that may be wrong for leaving out the kernel's last columns.
TRUNCATION = 1e-2
# The rows of Equations.vectors, for each threshold.
TOTAL, SHARE, SERIES, DIAGONAL, ON_OFFSET, ON_CUT = range(6)


class Equations(NamedTuple):
    """Each threshold's inverse is vectors[DIAGONAL] plus a block on the kernel's core."""

    blocks: Floats
    vectors: Floats
    factor: Floats


@kernel
def factorise(
    score: ScoreKernel,
    star: SlackKernel,
    gamma: float,
    sign: Floats,
    E: Floats,
    F: Floats,
    blocks: Floats,
) -> Equations:
    n_cuts, n = sign.shape
    core, vectors = star.core, np.zeros((n_cuts, 6, n))
    hessian, on_core = score.inverse.copy(), np.empty(len(core))
    for j in range(n_cuts):
        cut_vectors, block = vectors[j], blocks[j]
        for i in range(n):
            total = E[j, i] + F[j, i]
            cut_vectors[TOTAL, i], cut_vectors[SHARE, i] = total, sign[j, i] * E[j, i] / total
            cut_vectors[SERIES, i] = E[j, i] * F[j, i] / total
            cut_vectors[DIAGONAL, i] = star.known[i] / (star.matrix[i, i] / gamma + 1.0 / total)
        _invert_core(star, gamma, cut_vectors, block)
        on_offset = _inverse_times(star, cut_vectors, block, star.known)
        for i in range(n):
            cut_vectors[ON_OFFSET, i] = on_offset[i]
        on_cut = _excess(star, cut_vectors, block, cut_vectors[SHARE], 0.0)[0]
        for i in range(n):
            cut_vectors[ON_CUT, i] = cut_vectors[SERIES, i] + cut_vectors[SHARE, i] * on_cut[i]
            on_offset[i] *= cut_vectors[SHARE, i]
            hessian[i, i] += (
                cut_vectors[SERIES, i] + cut_vectors[SHARE, i] ** 2 * cut_vectors[DIAGONAL, i]
            )
        by_offset, by_cut = 1.0 / _total(cut_vectors[ON_OFFSET]), 1.0 / _total(cut_vectors[ON_CUT])
        on_cut = cut_vectors[ON_CUT]
        for i in range(n):
            row, a, b = hessian[i], on_offset[i] * by_offset, on_cut[i] * by_cut
            for k in range(i + 1):
                row[k] -= a * on_offset[k] + b * on_cut[k]
        for i in range(len(core)):
            on_core[i] = cut_vectors[SHARE, core[i]]
        for i in range(len(core)):
            row, source, a = hessian[core[i]], block[i], on_core[i]
            if len(core) == n:
                for k in range(i + 1):
                    row[k] += a * source[k] * on_core[k]
            else:
                for k in range(i + 1):
                    row[core[k]] += a * source[k] * on_core[k]
    return Equations(blocks, vectors, cholesky(hessian))


@kernel
def _total(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return max(total, 1e-300)


@kernel
def _invert_core(star: SlackKernel, gamma: float, cut_vectors: Floats, block: Floats) -> None:
    """By Woodbury's identity where a few columns of the factor will do, else directly."""
    core = star.core
    if len(core) == 0:
        return
    weight = np.empty(len(core))
    for i in range(len(core)):
        weight[i] = cut_vectors[TOTAL, core[i]]
    rank, allowed = 1, max(TRUNCATION / _total(weight), 1e-13) * gamma
    while rank < len(star.left) and star.left[rank] > allowed:
        rank += 1
    if rank < len(star.left):
        rows, inner = np.empty((len(core), rank)), np.zeros((rank, rank))
        for i in range(len(core)):
            weight[i] = 1.0 / (1.0 / weight[i] + 1e-11 * star.left[0] / gamma)
            cut_vectors[DIAGONAL, core[i]] = weight[i]
            for k in range(rank):
                rows[i, k] = star.factor[i, k]
        for k in range(rank):
            inner[k, k] = gamma
        add_outer_products(rows, weight, inner)
        for i in range(len(core)):
            for k in range(rank):
                rows[i, k] *= weight[i]
        subtract_projected(rows, cholesky(inner), block)
        return
    scale = 1.0 / gamma
    for i in range(len(core)):
        row, source = block[i], star.matrix[core[i]]
        for k in range(i + 1):
            row[k] = source[core[k]] * scale
        row[i] += 1.0 / weight[i] + 1e-12 * row[i]
        cut_vectors[DIAGONAL, core[i]] = 0.0
    inverse = cholesky(block)
    invert_factored(inverse)
    for i in range(len(core)):
        for k in range(i + 1):
            block[i, k] = inverse[i, k]


@kernel
def _inverse_times(star: SlackKernel, cut_vectors: Floats, block: Floats, vector: Floats) -> Floats:
    on_core, product = np.empty(len(star.core)), np.empty(len(vector))
    for i in range(len(on_core)):
        on_core[i] = vector[star.core[i]]
    on_core = symmetric_product(block, on_core)
    for i in range(len(vector)):
        product[i] = cut_vectors[DIAGONAL, i] * vector[i]
    for i in range(len(on_core)):
        product[star.core[i]] += on_core[i]
    return product


@kernel
def _excess(
    star: SlackKernel, cut_vectors: Floats, block: Floats, right: Floats, wanted_sum: float
) -> tuple[Floats, float]:
    """The change in alpha + beta, and the change in the offset that gives it the wanted sum."""
    change = _inverse_times(star, cut_vectors, block, right)
    offset = (dot(change, star.known) - wanted_sum) / _total(cut_vectors[ON_OFFSET])
    for i in range(len(change)):
        change[i] -= offset * cut_vectors[ON_OFFSET, i]
    return change, offset


@kernel
def newton_step(
    equations: Equations,
    star: SlackKernel,
    sign: Floats,
    push: Floats,
    pull: Floats,
    imbalance: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The changes in (alpha, beta, room, slack), in the cuts and in the offsets.

    `imbalance` holds each threshold's sums of sign * alpha and of the excess, which should be 0.
    The changes in room and slack are those of their defining expressions.
    """
    n_cuts, n = sign.shape
    change, cuts, offsets = np.empty((4, n_cuts, n)), np.empty(n_cuts), np.empty(n_cuts)
    right, scaled = np.zeros(n), np.empty(n)
    for j in range(n_cuts):
        cut_vectors = equations.vectors[j]
        for i in range(n):
            scaled[i] = (push[j, i] + pull[j, i]) / cut_vectors[TOTAL, i]
        excess = _excess(star, cut_vectors, equations.blocks[j], scaled, -imbalance[1, j])[0]
        cuts[j] = -imbalance[0, j]
        for i in range(n):
            free = sign[j, i] * push[j, i] + cut_vectors[SHARE, i] * (
                excess[i] - push[j, i] - pull[j, i]
            )
            right[i] += free
            cuts[j] -= free
        cuts[j] /= _total(cut_vectors[ON_CUT])
        for i in range(n):
            right[i] += cuts[j] * cut_vectors[ON_CUT, i]
    scores = cholesky_solve(equations.factor, right)
    for j in range(n_cuts):
        cut_vectors = equations.vectors[j]
        cuts[j] += dot(cut_vectors[ON_CUT], scores) / _total(cut_vectors[ON_CUT])
        for i in range(n):
            both = push[j, i] + pull[j, i]
            scaled[i] = both / cut_vectors[TOTAL, i] - cut_vectors[SHARE, i] * (scores[i] - cuts[j])
        excess, offsets[j] = _excess(
            star, cut_vectors, equations.blocks[j], scaled, -imbalance[1, j]
        )
        for i in range(n):
            margin = sign[j, i] * (scores[i] - cuts[j])
            alpha = sign[j, i] * cut_vectors[SHARE, i] * (excess[i] - push[j, i] - pull[j, i])
            alpha += push[j, i] - cut_vectors[SERIES, i] * margin
            slack = scaled[i] - excess[i] / cut_vectors[TOTAL, i]
            change[0, j, i], change[1, j, i] = alpha, excess[i] - alpha
            change[2, j, i], change[3, j, i] = margin + slack, slack
    return change, cuts, offsets
