"""The cumulative-logit negative log-likelihood, in a form that neither overflows nor cancels.

A label with score s between thresholds lo and hi costs
softplus(s - hi) + softplus(lo - s) - log(1 - exp(lo - hi)). Each label may have a scale, which
multiplies all three differences, to allow for the variance of its score.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import in_place_kernel, kernel
from ordcore.solvers.linalg import add_narrow_gram, multiply
from ordcore.solvers.series import exp_minus
from ordcore.solvers.threads import slices, thread_map

# A chunk's rows and working arrays stay in the cache between its passes.
CHUNK_ROWS = 2048
UNSCALED = np.empty(0)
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
        gradient, hessian = np.zeros(len(z)), np.zeros((len(z), len(z)))
        rows = items[part], grade[part], weight[part], UNSCALED
        return chunk_model(*rows, z, derivatives, gradient, hessian), gradient, hessian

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
    grade: Ints, weight: Floats, scale: Floats, scores: Floats, cuts: Floats
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """The value, its gradients in the scores and in the thresholds, and two sets of curvatures.

    Each label has two: at the threshold above it, and at the one below. Each grade has one, in the
    distance between its thresholds.
    """
    n, top = len(grade), len(cuts)
    edges, totals = np.empty(top + 2), np.zeros(top + 1)
    edges[0], edges[top + 1] = -np.inf, np.inf
    for cut in range(top):
        edges[cut + 1] = cuts[cut]
    excess, slope, curvature = np.empty((2, n)), np.empty((2, n)), np.empty((2, n))
    for i in range(n):
        excess[0, i], excess[1, i] = scores[i] - edges[grade[i] + 1], edges[grade[i]] - scores[i]
    value = 0.0
    for side in range(2):
        for i in range(len(scale)):
            excess[side, i] *= scale[i]
        value += logistic_loss(excess[side], weight, slope[side], curvature[side])
        for i in range(len(scale)):
            slope[side, i] *= scale[i]
            curvature[side, i] *= scale[i] * scale[i]
    score_gradient, edge_gradient, of_widths = np.empty(n), np.zeros(top + 2), np.zeros(top + 1)
    for i in range(n):
        score_gradient[i] = slope[0, i] - slope[1, i]
        edge_gradient[grade[i] + 1] -= slope[0, i]
        edge_gradient[grade[i]] += slope[1, i]
        totals[grade[i]] += weight[i]
    # Without scales, the labels of one grade all have the same last term.
    for i in range(len(scale) or top):
        own, total, factor = (grade[i], weight[i], scale[i]) if len(scale) else (i, totals[i], 1.0)
        if not 0 < own < top:
            continue
        width = factor * (cuts[own] - cuts[own - 1])
        if not width > 0.0:
            value = np.inf
            break
        inverse = 1.0 / np.expm1(width)
        value += total * np.log1p(inverse)
        edge_gradient[own + 1] -= total * factor * inverse
        edge_gradient[own] += total * factor * inverse
        of_widths[own] += total * factor * factor * inverse * (1.0 + inverse)
    return value, score_gradient, edge_gradient[1 : top + 1], curvature, of_widths


@kernel
def chunk_model(
    items: Floats,
    grade: Ints,
    weight: Floats,
    scale: Floats,
    z: Floats,
    derivatives: bool,
    gradient: Floats,
    hessian: Floats,
) -> float:
    """The value. With `derivatives`, it adds to the gradient and the Hessian's lower triangle."""
    n, width = items.shape
    scores, cuts, top = np.empty(n), z[width:], len(z) - width
    multiply(items, z, scores)
    value, by_score, by_cut, curvature, of_widths = label_losses(grade, weight, scale, scores, cuts)
    if not derivatives:
        return value
    # For each grade: its rows summed with the curvature above, then with that below; and the
    # totals of those curvatures.
    sums, of_grade, of_row = np.zeros((top + 1, 2 * width)), np.zeros((top + 1, 2)), np.empty(n)
    for i in range(n):
        own, force = np.uint64(grade[i]), by_score[i]
        above, below = curvature[0, i], curvature[1, i]
        of_row[i] = above + below
        of_grade[own, 0] += above
        of_grade[own, 1] += below
        for j in range(width):
            cell = items[i, j]
            sums[own, j] += above * cell
            sums[own, np.uint64(width + j)] += below * cell
            gradient[j] += force * cell
    for cut in range(top):
        at = width + cut
        gradient[at] += by_cut[cut]
        hessian[at, at] += of_grade[cut, 0] + of_grade[cut + 1, 1]
        hessian[at, at] += of_widths[cut] + of_widths[cut + 1]
        for j in range(width):
            hessian[at, j] -= sums[cut, j] + sums[cut + 1, width + j]
        if cut > 0:
            hessian[at, at - 1] -= of_widths[cut]
    # In Fusion, whose labels have scales, an item with a chance of each grade repeats its row.
    for i in range(1, len(scale)):
        same = 0
        while same < width and items[i, same] == items[i - 1, same]:
            same += 1
        if same == width:
            of_row[i], of_row[i - 1] = of_row[i] + of_row[i - 1], 0.0
    add_narrow_gram(items, of_row, hessian)
    return value


@in_place_kernel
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
