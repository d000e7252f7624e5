"""The cumulative-logit negative log-likelihood, in a form that neither overflows nor cancels.

A label with score s between thresholds lo and hi costs
softplus(s - hi) + softplus(lo - s) - log(1 - exp(lo - hi)).
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import add_narrow_gram, multiply
from ordcore.solvers.series import exp_minus
from ordcore.solvers.threads import slices, thread_map

# A chunk's rows and working arrays stay in the cache between its passes.
CHUNK_ROWS = 2048
# Highest power first: atanh(s) / s in s^2, for s <= 1 / 3. Unlike log(1 + x), it keeps a small x.
ATANH_SERIES = 1.0 / np.arange(31, 0, -2)


class Labels(NamedTuple):
    """The grades of the first rows of a table. Every grade below `n_grades` occurs."""

    grade: Ints
    weight: Floats
    n_grades: int


def base_rate_cuts(labels: Labels) -> Floats:
    """The best thresholds when every score is zero."""
    totals = np.bincount(labels.grade, labels.weight)
    cuts = np.log(np.cumsum(totals)[:-1] / np.cumsum(totals[::-1])[-2::-1])
    return cuts + 1e-9 * np.arange(len(cuts))  # In strict order even if a grade weighs nothing.


def likelihood_model(
    items: Floats, labels: Labels, z: Floats, derivatives: bool = True
) -> tuple[float, Floats, Floats]:
    """The value, gradient and Hessian. The thresholds are the last variables.

    If they are out of order, the value is infinite and the others mean nothing.
    """
    grade, weight, _ = labels

    def of_chunk(part: slice) -> tuple[float, Floats, Floats]:
        rows = items[part]
        value, gradient, hessian, of_row = _chunk_model(
            rows, grade[part], weight[part], z, derivatives
        )
        if derivatives:  # Called from the kernel, this would be compiled a second time.
            add_narrow_gram(rows, of_row, hessian)
        return value, gradient, hessian

    # Each chunk has its own Hessian, which must be small beside its rows.
    chunks = slices(len(grade), max(CHUNK_ROWS, 16 * len(z)))
    (value, gradient, hessian), *others = thread_map(of_chunk, chunks)
    for own_value, own_gradient, own_hessian in others:
        value += own_value
        gradient += own_gradient
        hessian += own_hessian
    return value, gradient, hessian


@kernel
def label_losses(
    grade: Ints, weight: Floats, scores: Floats, cuts: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """The value, its gradients in the scores and in the thresholds, and the labels' curvatures.

    A label has two curvatures: at the threshold above it, and at the one below.
    """
    n, top = len(grade), len(cuts)
    edges, totals = np.empty(top + 2), np.zeros(top + 1)
    edges[0], edges[top + 1] = -np.inf, np.inf
    for cut in range(top):
        edges[cut + 1] = cuts[cut]
    excess, slope, curvature = np.empty((2, n)), np.empty((2, n)), np.empty((2, n))
    for i in range(n):
        excess[0, i], excess[1, i] = scores[i] - edges[grade[i] + 1], edges[grade[i]] - scores[i]
    value = logistic_loss(excess[0], weight, slope[0], curvature[0])
    value += logistic_loss(excess[1], weight, slope[1], curvature[1])
    score_gradient, edge_gradient = np.empty(n), np.zeros(top + 2)
    for i in range(n):
        score_gradient[i] = slope[0, i] - slope[1, i]
        edge_gradient[grade[i] + 1] -= slope[0, i]
        edge_gradient[grade[i]] += slope[1, i]
        totals[grade[i]] += weight[i]
    for middle in range(1, top):
        width = cuts[middle] - cuts[middle - 1]
        if not width > 0.0:
            value = np.inf
            break
        log_share = np.log(-np.expm1(-width)) if width < 1.0 else np.log1p(-np.exp(-width))
        value -= totals[middle] * log_share
        force = totals[middle] / np.expm1(width)
        edge_gradient[middle + 1] -= force
        edge_gradient[middle] += force
    return value, score_gradient, edge_gradient[1 : top + 1], curvature


@kernel
def _chunk_model(
    items: Floats, grade: Ints, weight: Floats, z: Floats, derivatives: bool
) -> tuple[float, Floats, Floats, Floats]:
    """The value, the gradient, the Hessian's rows for the thresholds, and each row's curvature."""
    n, width = items.shape
    scores, cuts, top = np.empty(n), z[width:], len(z) - width
    multiply(items, z, scores)
    value, score_gradient, cut_gradient, curvature = label_losses(grade, weight, scores, cuts)
    size = len(z) if derivatives else 0
    gradient, hessian = np.zeros(size), np.zeros((size, size))
    of_row = np.empty(n)
    if not derivatives:
        return value, gradient, hessian, of_row
    # For each grade: its rows summed with the curvature above, then with that below; and the
    # totals of those curvatures and of the weights.
    sums, of_grade = np.zeros((top + 1, 2 * width)), np.zeros((top + 1, 3))
    for i in range(n):
        own, force = np.uint64(grade[i]), score_gradient[i]
        above, below = curvature[0, i], curvature[1, i]
        of_row[i] = above + below
        of_grade[own, 0] += above
        of_grade[own, 1] += below
        of_grade[own, 2] += weight[i]
        for j in range(width):
            cell = items[i, j]
            sums[own, j] += above * cell
            sums[own, np.uint64(width + j)] += below * cell
            gradient[j] += force * cell
    for cut in range(top):
        at = width + cut
        gradient[at], hessian[at, at] = cut_gradient[cut], of_grade[cut, 0] + of_grade[cut + 1, 1]
        for j in range(width):
            hessian[at, j] = -sums[cut, j] - sums[cut + 1, width + j]
        if cut > 0:
            inverse = 1.0 / np.expm1(cuts[cut] - cuts[cut - 1])
            of_width = of_grade[cut, 2] * inverse * (1.0 + inverse)
            hessian[at, at] += of_width
            hessian[at - 1, at - 1] += of_width
            hessian[at, at - 1] -= of_width
    return value, gradient, hessian, of_row


@kernel
def logistic_loss(x: Floats, weight: Floats, slope: Floats, curvature: Floats) -> float:
    """The sum of weight * log(1 + exp(x)). Each term's two derivatives are written out.

    It uses series, which are exact to rounding and can be vectorised. The C library's exp or log1p
    would take longer than all the other arithmetic on a label.
    """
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
