"""Newton's method for a cumulative-logit model with no hinges.

minimise   ridge / 2 * |w|^2 + the negative log-likelihood of the labels
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.link.likelihood import Labels, base_rate_cuts, likelihood_model
from ordcore.solvers.solution import Solution, relative_gap

MAX_STEPS = 200
# With more rows than this, a sample of them gives the starting point.
MANY_ROWS, STRIDE = 20_000, 10


def solve_link(
    features: Floats, labels: Labels, ridge: float, tol: float, start: Floats | None = None
) -> Solution:
    """The variables are the coefficients, then the thresholds. The gap is an estimate."""
    width = features.shape[1]
    z = _start(features, labels, ridge) if start is None else start
    penalty = np.where(np.arange(len(z)) < width, ridge, 0.0)

    def evaluate(at: Floats, derivatives: bool) -> tuple[float, Floats, Floats]:
        value, gradient, hessian = likelihood_model(features, labels, at, derivatives)
        return value + 0.5 * float(penalty @ at**2), gradient, hessian

    (value, gradient, hessian), gap, steps = evaluate(z, True), np.inf, 0
    while steps < MAX_STEPS and not gap <= tol:
        steps += 1
        gradient += penalty * z
        diagonal = hessian.reshape(-1)[:: len(z) + 1]
        diagonal += penalty
        if ridge == 0:  # Along a flat direction, rounding must not send the step far away.
            diagonal *= 1.0 + 1e-13
        move = -cholesky_solve(cholesky(hessian), gradient)
        # Four times the fall that Newton's model predicts, as the curvature may fade on the way.
        gap = relative_gap(value, value + 2.0 * float(gradient @ move))
        for _ in range(50):
            if (trial := evaluate(z + move, not gap <= tol))[0] <= value:
                z, (value, gradient, hessian) = z + move, trial
                break
            move *= 0.5
        else:
            break
    return Solution(z, value, gap, steps)


def _start(features: Floats, labels: Labels, ridge: float) -> Floats:
    if len(features) > max(MANY_ROWS, 20 * STRIDE * features.shape[1]):
        grade, weight = labels.grade[::STRIDE].copy(), STRIDE * labels.weight[::STRIDE]
        if np.count_nonzero(np.bincount(grade)) == labels.n_grades:
            sample = Labels(grade, weight, labels.n_grades)
            return solve_link(features[::STRIDE].copy(), sample, ridge + 1.0, 1e-3).variables
    return np.concatenate([np.zeros(features.shape[1]), base_rate_cuts(labels)])
