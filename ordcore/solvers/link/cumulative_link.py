"""Newton's method for a cumulative-logit model under a normal prior, or with no prior at all.

With z the coefficients and then the thresholds, it solves

    minimise  (z - centre)' precision (z - centre) / 2 + the negative log-likelihood of the labels

Fusion solves hundreds of small problems, so the whole search is compiled.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.linalg import cholesky, cholesky_solve, dot, multiply
from ordcore.solvers.link.likelihood import (
    CHUNK_ROWS,
    UNSCALED,
    Labels,
    base_rate_cuts,
    chunk_model,
)
from ordcore.solvers.solution import ROUNDING, Solution

MAX_STEPS, MAX_HALVINGS = 200, 50
# With more rows than this, a sample of them gives the starting point.
MANY_ROWS, STRIDE = 20_000, 10


class LinkProblem(NamedTuple):
    rows: Floats
    labels: Labels
    # What each row's logits are multiplied by. It may be UNSCALED.
    scale: Floats
    centre: Floats
    precision: Floats


def solve_link(
    features: Floats, labels: Labels, ridge: float, tol: float, start: Floats | None = None
) -> Solution:
    """With the penalty ridge / 2 * |coefficients|^2. The gap is an estimate."""
    z = _start(features, labels, ridge) if start is None else start.copy()
    precision = np.diag(np.where(np.arange(len(z)) < features.shape[1], float(ridge), 0.0))
    rows = np.require(features, float, ["C", "W"])
    problem = LinkProblem(rows, labels, UNSCALED, np.zeros(len(z)), precision)
    return Solution(*find_mode(problem, z, float(tol))[:4])


@strict_kernel
def find_mode(
    problem: LinkProblem, z: Floats, tol: float
) -> tuple[Floats, float, float, int, Floats]:
    """From the start z: the mode, its value and gap, the steps, and the Hessian's lower factor."""
    value, gradient, hessian = _objective(problem, z, len(z) > 0)
    for steps in range(1, MAX_STEPS + 1):  # noqa: B007
        for j in range(len(z)):  # Along a flat direction, rounding must not send the step far away.
            hessian[j, j] *= 1.0 + 1e-13
        factor = cholesky(hessian)
        move = cholesky_solve(factor, gradient)
        # Four times the fall that Newton's model predicts, as the curvature may fade on the way.
        gap = 2.0 * abs(dot(gradient, move)) / max(value, 1e-9) + ROUNDING
        trial, trial_value = z.copy(), np.inf
        for halvings in range(MAX_HALVINGS):
            for j in range(len(z)):
                trial[j] = z[j] - move[j] / 2.0**halvings
            trial_value, gradient, hessian = _objective(problem, trial, gap > tol)
            if not trial_value > value:
                break
        if not trial_value <= value:  # NaN ends it too.
            break
        z, value = trial, trial_value
        if not gap > tol:
            break
    return z, value, gap, steps, factor


@kernel
def _objective(problem: LinkProblem, z: Floats, derivatives: bool) -> tuple[float, Floats, Floats]:
    """The value; and if asked, the gradient and the Hessian's lower triangle."""
    away, gradient, hessian = np.empty(len(z)), np.empty(len(z)), problem.precision.copy()
    for j in range(len(z)):
        away[j] = z[j] - problem.centre[j]
    multiply(problem.precision, away, gradient)
    value, (grade, weight, _) = 0.5 * dot(away, gradient), problem.labels
    for start in range(0, len(grade), CHUNK_ROWS):
        at = slice(start, min(start + CHUNK_ROWS, len(grade)))
        rows, scale = problem.rows[at], problem.scale[at]
        value += chunk_model(rows, grade[at], weight[at], scale, z, derivatives, gradient, hessian)
    return value, gradient, hessian


def _start(features: Floats, labels: Labels, ridge: float) -> Floats:
    if len(features) > max(MANY_ROWS, 20 * STRIDE * features.shape[1]):
        grade, weight = labels.grade[::STRIDE].copy(), STRIDE * labels.weight[::STRIDE]
        if np.count_nonzero(np.bincount(grade)) == labels.n_grades:
            sample = Labels(grade, weight, labels.n_grades)
            return solve_link(features[::STRIDE].copy(), sample, ridge + 1.0, 1e-3).variables
    return np.concatenate([np.zeros(features.shape[1]), base_rate_cuts(labels)])
