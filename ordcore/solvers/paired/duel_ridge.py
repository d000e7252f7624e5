"""What the items' features say of who wins: a ridge-penalised fit, and a blend of scores."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import add_outer_products, cholesky, cholesky_solve
from ordcore.solvers.newton import conjugate_gradients, minimise
from ordcore.solvers.paired.duels import Duels, duel_derivatives, duel_loss, hessian_times

# A fit is done when a step promises less than this share of the objective.
GAIN = 0.02
# Stopping early is on purpose. It shrinks the directions in which items differ but opponents hardly
# do, as between groups that never meet, where a converged fit would extrapolate.
MAX_INNER_STEPS = 6


class RidgeFit(NamedTuple):
    coef: Floats
    # Each item's score as if its own duels had been left out, to first order.
    held_out: Floats
    # The lower Cholesky factor of the coefficients' posterior precision.
    factor: Floats
    # The mean share of an item's score that comes from its own duels.
    leverage: float
    # The mean posterior variance of an item's score.
    variance: float


def fit_features(features: Floats, penalty: Floats, duels: Duels, start: Floats) -> RidgeFit:
    """Minimise coef' penalty coef / 2 + the loss of features . coef. They must be centred."""
    diagonal = factor = np.empty(0)

    def objective(at: Floats) -> float:
        return duel_loss(duels, features @ at) + 0.5 * float(at @ penalty @ at)

    def newton_step(at: Floats) -> tuple[Floats, Floats]:
        nonlocal diagonal, factor
        by_item, diagonal, curvature = duel_derivatives(duels, features @ at)
        hessian = penalty.copy()
        add_outer_products(features, diagonal, hessian)  # Leaves out the terms between opponents.
        factor, gradient = cholesky(hessian), by_item @ features + penalty @ at

        def times(move: Floats) -> Floats:
            return hessian_times(duels, curvature, features @ move) @ features + penalty @ move

        roughly = partial(cholesky_solve, factor)
        return gradient, conjugate_gradients(times, roughly, -gradient, MAX_INNER_STEPS, 1e-3)

    coef = minimise(objective, newton_step, start, GAIN)
    scores, spread = features @ coef, _score_variances(features, factor)
    gradient = duel_derivatives(duels, scores)[0]
    leverage = np.minimum(diagonal * spread, 0.98)
    return RidgeFit(
        coef,
        scores + gradient * spread / (1 - leverage),
        factor,
        float(leverage.mean()),
        float(spread.mean()),
    )


def _score_variances(features: Floats, factor: Floats) -> Floats:
    """Each row's variance. Multiplying by the factor's inverse is twice as quick as solving."""
    inverse, variances = lapack.dtrtri(factor.T)[0], np.empty(len(features))
    for at in range(0, len(features), 4096):
        whitened = blas.dtrmm(1.0, inverse, features[at : at + 4096].T, trans_a=True)
        variances[at : at + 4096] = np.einsum("ij,ij->j", whitened, whitened)
    return variances


def fit_blend(columns: Floats, duels: Duels) -> tuple[Floats, float]:
    """Weights, none negative, for several scores of each item; and the loss of their sum."""
    leads, starts = duels.leads(columns), [np.zeros(columns.shape[1])]
    # Enough to keep the weights finite when the scores put every duel right.
    ridge = 1e-3 * (duels.weight @ leads**2) / duels.weight.sum() + 1e-12

    def objective(at: Floats) -> float:
        at = np.maximum(at, 0.0)
        return duel_loss(duels, columns @ at) + 0.5 * float(ridge @ at**2)

    def newton_step(at: Floats) -> tuple[Floats, Floats]:
        weights = np.maximum(at, 0.0)
        by_item, _, curvature = duel_derivatives(duels, columns @ weights)
        gradient = by_item @ columns + ridge * weights
        free, move = (weights > 0) | (gradient < 0), np.zeros(len(weights))
        hessian = (leads.T * curvature) @ leads + np.diag(ridge)
        move[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        return gradient * free, move + (weights - at) * free

    starts += [np.ones(1)] * (columns.shape[1] == 1)  # Most single scores are nearly right.
    weights = np.maximum(minimise(objective, newton_step, min(starts, key=objective), 1e-4), 0.0)
    return weights, objective(weights)
