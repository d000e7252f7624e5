"""The cumulative-logit negative log-likelihood, in a form that neither overflows nor cancels.

A label with score s between thresholds lo and hi costs
softplus(s - hi) + softplus(lo - s) - log(1 - exp(lo - hi)).
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import add_outer_products
from ordcore.solvers.threshold.problem import Labels


def base_rate_cuts(labels: Labels) -> Floats:
    """The best thresholds when every score is zero."""
    totals = np.bincount(labels.grade, labels.weight)
    cuts = np.log(np.cumsum(totals)[:-1] / np.cumsum(totals[::-1])[-2::-1])
    return cuts + 1e-9 * np.arange(len(cuts))  # In strict order even if a grade weighs nothing.


@kernel
def _grade_weights(labels: Labels) -> Floats:
    totals = np.zeros(labels.n_grades)
    for i in range(len(labels.grade)):
        totals[labels.grade[i]] += labels.weight[i]
    return totals


@kernel
def likelihood_value(labels: Labels, scores: Floats) -> float:
    """Infinite where the thresholds, which are the last nodes, are out of order."""
    top = labels.n_grades - 1
    cuts = scores[len(scores) - top :]
    totals = _grade_weights(labels)
    value = 0.0
    for grade in range(1, top):
        if not cuts[grade] > cuts[grade - 1]:
            return np.inf
        width = cuts[grade] - cuts[grade - 1]
        log_share = np.log(-np.expm1(-width)) if width < 1.0 else np.log1p(-np.exp(-width))
        value -= totals[grade] * log_share
    for i in range(len(labels.grade)):
        grade = labels.grade[i]
        for cut, sign in ((grade, 1.0), (grade - 1, -1.0)):
            if 0 <= cut < top:
                excess = sign * (scores[i] - cuts[cut])
                value += labels.weight[i] * (max(excess, 0.0) + np.log1p(np.exp(-abs(excess))))
    return value


@kernel
def add_likelihood_gradient(labels: Labels, scores: Floats, node_gradient: Floats) -> bool:
    """Return whether the thresholds are in order; if not, the gradient means nothing."""
    top = labels.n_grades - 1
    cuts, cut_gradient = scores[len(scores) - top :], node_gradient[len(scores) - top :]
    totals = _grade_weights(labels)
    for grade in range(1, top):
        if not cuts[grade] > cuts[grade - 1]:
            return False
        force = totals[grade] / np.expm1(cuts[grade] - cuts[grade - 1])
        cut_gradient[grade] -= force
        cut_gradient[grade - 1] += force
    for i in range(len(labels.grade)):
        grade = labels.grade[i]
        for cut, sign in ((grade, 1.0), (grade - 1, -1.0)):
            if 0 <= cut < top:
                force = sign * labels.weight[i] / (1.0 + np.exp(sign * (cuts[cut] - scores[i])))
                node_gradient[i] += force
                cut_gradient[cut] -= force
    return True


@kernel
def add_likelihood_hessian(items: Floats, labels: Labels, scores: Floats, hessian: Floats) -> None:
    n, width, top = len(labels.grade), items.shape[1], labels.n_grades - 1
    cuts = scores[len(scores) - top :]
    totals = _grade_weights(labels)
    for grade in range(1, top):
        inverse = 1.0 / np.expm1(cuts[grade] - cuts[grade - 1])
        curvature = totals[grade] * inverse * (1.0 + inverse)
        at = width + grade
        hessian[at, at] += curvature
        hessian[at - 1, at - 1] += curvature
        hessian[at, at - 1] -= curvature
    row_curvature = np.zeros(n)
    for i in range(n):
        for cut in range(max(labels.grade[i] - 1, 0), min(labels.grade[i] + 1, top)):
            decay = np.exp(-abs(scores[i] - cuts[cut]))
            curvature = labels.weight[i] * decay / ((1.0 + decay) * (1.0 + decay))
            row_curvature[i] += curvature
            cut_row = hessian[width + cut]
            cut_row[width + cut] += curvature
            for j in range(width):
                cut_row[j] -= curvature * items[i, j]
    add_outer_products(items[:n], row_curvature, hessian)
