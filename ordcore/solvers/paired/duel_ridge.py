"""Newton's method, with conjugate gradients, for a ridge-penalised Bradley-Terry model."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import add_outer_products, cholesky, cholesky_solve
from ordcore.solvers.paired.duels import Duels, duel_derivatives, duel_loss, hessian_times

Linear = Callable[[Floats], Floats]
# A fit is done when a step promises less than this share of the objective.
GAIN = 1e-3
# Stopping early is on purpose. It shrinks the directions in which items differ but opponents hardly
# do, as between groups that never meet, where a converged fit would extrapolate.
MAX_INNER_STEPS = 6


class RidgeFit(NamedTuple):
    coef: Floats
    # Each item's score as if its own duels had been posterior out, to first order.
    held_out: Floats
    # The lower Cholesky factor of the coefficients' posterior precision.
    factor: Floats
    # The mean share of an item's score that comes from its own duels.
    leverage: float
    # The mean posterior variance of an item's score.
    variance: float


def fit_features(features: Floats, penalty: Floats, duels: Duels, start: Floats) -> RidgeFit:
    """Minimise coef' penalty coef / 2 + the loss of features . coef. They must be centred."""
    coef = start

    def objective(at: Floats) -> float:
        return duel_loss(duels, features @ at) + 0.5 * float(at @ penalty @ at)

    value = objective(coef)
    for _ in range(30):
        gradient, diagonal, curvature = duel_derivatives(duels, features @ coef)
        hessian = penalty.copy()
        add_outer_products(features, diagonal, hessian)  # Leaves out the terms between opponents.
        factor = cholesky(hessian)

        def times(move: Floats, curvature: Floats = curvature) -> Floats:
            return hessian_times(duels, curvature, features @ move) @ features + penalty @ move

        descent = -(gradient @ features + penalty @ coef)
        move = conjugate_gradients(times, partial(cholesky_solve, factor), descent, MAX_INNER_STEPS)
        last = descent @ move < 20 * GAIN * value
        coef, value = backtrack(objective, coef, value, move)
        if last:
            break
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


def fit_items(base: Floats, variance: float, duels: Duels) -> tuple[Floats, Floats]:
    """A term for each item, added to `base`, with that prior variance; and its posterior one."""
    terms = np.zeros(len(base))

    def objective(at: Floats) -> float:
        return duel_loss(duels, base + at) + 0.5 * float(at @ at) / variance

    value = objective(terms)
    for _ in range(30):
        gradient, diagonal, curvature = duel_derivatives(duels, base + terms)
        posterior, descent = 1.0 / (diagonal + 1.0 / variance), -(gradient + terms / variance)

        def times(move: Floats, curvature: Floats = curvature) -> Floats:
            return hessian_times(duels, curvature, move) + move / variance

        move = conjugate_gradients(times, partial(np.multiply, posterior), descent, 15)
        if not descent @ move > 0.01 * GAIN * value:
            break
        terms, value = backtrack(objective, terms, value, move)
    return terms, posterior


def fit_blend(columns: Floats, duels: Duels) -> tuple[Floats, float]:
    """Weights, none negative, for several scores of each item; and the loss of their sum."""
    leads, weights = duels.leads(columns), np.zeros(columns.shape[1])
    # Enough to keep the weights finite when the scores put every duel right.
    ridge = 1e-3 * (duels.weight @ leads**2) / duels.weight.sum() + 1e-12

    def objective(at: Floats) -> float:
        at = np.maximum(at, 0.0)
        return duel_loss(duels, columns @ at) + 0.5 * float(ridge @ at**2)

    value = objective(weights)
    if len(weights) == 1 and (as_it_is := objective(np.ones(1))) < value:  # Most are nearly right.
        weights, value = np.ones(1), as_it_is
    for _ in range(30):
        gradient, _, curvature = duel_derivatives(duels, columns @ weights)
        descent = -(gradient @ columns + ridge * weights)
        free, move = (weights > 0) | (descent > 0), np.zeros(len(weights))
        hessian = (leads.T * curvature) @ leads + np.diag(ridge)
        move[free] = np.linalg.solve(hessian[np.ix_(free, free)], descent[free])
        before = value
        weights, value = backtrack(objective, weights, value, move)
        weights = np.maximum(weights, 0.0)
        if not before - value > 1e-5 * value:
            break
    return weights, value


def conjugate_gradients(
    times: Linear, precondition: Linear, right: Floats, max_steps: int, tol: float = 1e-3
) -> Floats:
    """It stops when the squared residual is down to the share `tol` of the first."""
    solution, residual = np.zeros(len(right)), right.copy()
    direction = precondition(residual)
    size = first_size = float(residual @ direction)
    for _ in range(max_steps):
        if not size > tol * first_size:
            break
        image = times(direction)
        step = size / float(direction @ image)
        solution += step * direction
        residual -= step * image
        guess, before = precondition(residual), size
        size = float(residual @ guess)
        direction = guess + size / before * direction
    return solution


def backtrack(
    objective: Callable[[Floats], float], at: Floats, value: float, move: Floats
) -> tuple[Floats, float]:
    """Halve the move until the objective is no higher. Stay put if it never is."""
    for _ in range(20):
        if (trial := objective(at + move)) <= value:
            return at + move, trial
        move = 0.5 * move
    return at, value
