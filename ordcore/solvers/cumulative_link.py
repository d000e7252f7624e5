"""Newton's method for a cumulative-logit model with no hinges.

minimise   ridge / 2 * |w|^2 + the negative log-likelihood of the labels
"""

import numpy as np

from ordcore.solvers.arrays import Floats
from ordcore.solvers.likelihood import (
    add_likelihood_gradient,
    add_likelihood_hessian,
    base_rate_cuts,
    likelihood_value,
)
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.problem import Labels, add_gradient, node_scores


def fit_link(features: Floats, labels: Labels, ridge: float) -> tuple[Floats, Floats]:
    """The coefficients and the thresholds."""
    features = np.ascontiguousarray(features)
    width = features.shape[1]
    z = np.concatenate([np.zeros(width), base_rate_cuts(labels)])
    penalty = np.where(np.arange(len(z)) < width, ridge, 0.0)

    def objective(at: Floats) -> float:
        return likelihood_value(labels, node_scores(features, at)) + 0.5 * float(penalty @ at**2)

    value = objective(z)
    for _ in range(100):
        scores = node_scores(features, z)
        node_gradient, gradient, hessian = np.zeros(len(scores)), penalty * z, np.diag(penalty)
        add_likelihood_gradient(labels, scores, node_gradient)
        add_gradient(features, node_gradient, gradient)
        add_likelihood_hessian(features, labels, scores, hessian)
        move = -cholesky_solve(cholesky(hessian), gradient)
        if not -(gradient @ move) > 1e-13 * value:
            break
        while not (trial := objective(z + move)) <= value:
            move *= 0.5
        z, value = z + move, trial
    return z[:width], z[width:]
