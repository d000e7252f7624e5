"""A Bayesian cumulative-logit model, by Laplace's approximation.

    P(grade <= k) = logistic(scale * (cut_k - row . coef)),  coef ~ independent normals

The cuts' prior has two parts. Half a label of each grade, on an item of which nothing is known,
leaves room for a grade that the labels happen to lack. And the gaps between cuts are drawn towards
each other, since a few labels cannot place many cuts one by one.

Newton's method finds the mode. With z the coefficients and then the cuts, it solves

    minimise  (z - centre)' precision (z - centre) / 2 - sum(weight * log P(the row's grade))

Fusion solves hundreds of these small problems, so the whole search is compiled.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.linalg import (
    add_narrow_gram,
    add_rows,
    cholesky,
    cholesky_solve,
    dot,
    multiply,
)
from ordcore.solvers.solution import Solution

MAX_STEPS, MAX_HALVINGS = 100, 20
PRIOR_LABELS = 0.5
# The prior spread of a gap about the mean gap, as a share of the gap of a typical scale.
GAP_SPREAD = 0.35
# In logits, the cuts of a typical scale span about this much.
TYPICAL_SPAN = 4.0


class Problem(NamedTuple):
    rows: Floats
    scale: Floats
    position: Ints
    weight: Floats
    centre: Floats
    precision: Floats


@strict_kernel
def find_mode(problem: Problem, z: Floats, tol: float) -> tuple[Floats, float, float, int, Floats]:
    """From the start z: the mode, its value and gap, the steps, and the Hessian's lower factor."""
    value, steps = _objective(problem, z), 0
    while True:
        steps += 1
        gradient, hessian = _derivatives(problem, z)
        factor = cholesky(hessian)
        move = cholesky_solve(factor, gradient)
        gap = dot(gradient, move) / value
        if not gap > tol or steps == MAX_STEPS:  # NaN ends it too.
            return z, value, gap, steps, factor
        trial, trial_value, size = z.copy(), np.inf, 1.0
        for _ in range(MAX_HALVINGS):
            for j in range(len(z)):
                trial[j] = z[j] - size * move[j]
            trial_value = _objective(problem, trial)
            if trial_value <= value:
                break
            size *= 0.5
        if not trial_value < value:
            return z, value, gap, steps, factor
        z, value = trial, trial_value


@kernel
def _edges(problem: Problem, z: Floats) -> tuple[Floats, Floats]:
    """For each row, the logits of the cuts above and below its grade."""
    n_rows, width = problem.rows.shape
    scores, high, low = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    multiply(problem.rows, z, scores)
    for i in range(n_rows):
        above = width + problem.position[i]
        high[i] = problem.scale[i] * (z[above] - scores[i]) if above < len(z) else np.inf
        low[i] = problem.scale[i] * (z[above - 1] - scores[i]) if above > width else -np.inf
    return high, low


@kernel
def _prior(problem: Problem, z: Floats) -> tuple[float, Floats]:
    """The prior's part of the objective, and of the gradient."""
    away, pull = np.empty(len(z)), np.empty(len(z))
    for j in range(len(z)):
        away[j] = z[j] - problem.centre[j]
    multiply(problem.precision, away, pull)
    return 0.5 * dot(away, pull), pull


@kernel
def _objective(problem: Problem, z: Floats) -> float:
    value, (high, low) = _prior(problem, z)[0], _edges(problem, z)
    for i in range(len(high)):
        if not low[i] < high[i]:
            return np.inf
        # P(grade) = logistic(high) * logistic(-low) * (1 - exp(low - high)).
        divisor = (1.0 + np.exp(-abs(high[i]))) * (1.0 + np.exp(-abs(low[i])))
        rest = np.log(-np.expm1(low[i] - high[i]) / divisor)
        value -= problem.weight[i] * (min(high[i], 0.0) - max(low[i], 0.0) + rest)
    return value


@kernel
def _derivatives(problem: Problem, z: Floats) -> tuple[Floats, Floats]:
    """The gradient, and the Hessian's lower triangle."""
    rows, width, (high, low) = problem.rows, problem.rows.shape[1], _edges(problem, z)
    gradient, hessian = _prior(problem, z)[1], problem.precision.copy()
    forces, curvatures = np.empty(len(rows)), np.empty(len(rows))
    for i in range(len(rows)):
        over, under = 1.0 / (1.0 + np.exp(high[i])), 1.0 / (1.0 + np.exp(-low[i]))
        squeeze = 1.0 / np.expm1(min(high[i] - low[i], 600.0))
        once = problem.weight[i] * problem.scale[i]
        twice, above = once * problem.scale[i], width + problem.position[i]
        at_high, at_low = twice * over * (1.0 - over), twice * under * (1.0 - under)
        between = twice * squeeze * (1.0 + squeeze)
        forces[i], curvatures[i] = once * (over - under), at_high + at_low
        for cut, force, curvature in (
            (above, -once * (over + squeeze), at_high),
            (above - 1, once * (under + squeeze), at_low),
        ):
            if width <= cut < len(z):
                gradient[cut] += force
                hessian[cut, cut] += curvature + between
                for j in range(width):
                    hessian[cut, j] -= curvature * rows[i, j]
        if width < above < len(z):
            hessian[above, above - 1] -= between
    add_rows(rows, forces, gradient)
    add_narrow_gram(rows, curvatures, hessian)
    return gradient, hessian


class Observations(NamedTuple):
    rows: Floats
    # What each row's logits are multiplied by, to allow for the variance of its score.
    scale: Floats
    position: Ints
    weight: Floats
    n_grades: int


class Posterior(NamedTuple):
    """The posterior of the coefficients, then the cuts. The solution's variables are its mode."""

    log_evidence: float
    solution: Solution
    # The lower Cholesky factor of the precision.
    factor: Floats

    @property
    def covariance(self) -> Floats:
        return np.asarray(lapack.dpotrs(self.factor, np.eye(len(self.factor)), lower=True)[0])


def fit_laplace(
    data: Observations, prior_mean: Floats, prior_spread: Floats, prior_scale: float, tol: float
) -> Posterior:
    """`prior_scale` is the `scale` of an item of which nothing is known. It sets the cuts' unit."""
    log_evidence, solution, factor = _unnormalised(data, prior_mean, prior_spread, prior_scale, tol)
    of_prior = _log_mass_of_cuts(data.n_grades) - (data.n_grades - 1) * math.log(prior_scale)
    return Posterior(log_evidence - of_prior, solution, factor)


@cache
def _log_mass_of_cuts(n_grades: int) -> float:
    none = np.empty(0)
    data = Observations(np.empty((0, 0)), none, np.empty(0, np.int64), none, n_grades)
    return _unnormalised(data, none, none, 1.0, 1e-9).log_evidence


def _unnormalised(
    data: Observations, prior_mean: Floats, prior_spread: Floats, prior_scale: float, tol: float
) -> Posterior:
    data, evenness = data._replace(rows=np.ascontiguousarray(data.rows)), _evenness(data.n_grades)
    problem, start = _with_priors(data, prior_mean, prior_spread, float(prior_scale), evenness)
    mode, value, gap, steps, factor = find_mode(problem, start, float(tol))
    log_evidence = -value - _log_product(factor.diagonal().copy()) - _log_product(prior_spread)
    return Posterior(log_evidence, Solution(mode, value, gap, steps), factor)


@kernel
def _with_priors(
    data: Observations, means: Floats, spreads: Floats, prior_scale: float, evenness: Floats
) -> tuple[Problem, Floats]:
    """The problem, whose last rows are the prior's labels; and a start for its variables."""
    rows, scale, position, weight, n_grades = data
    n, p = rows.shape
    size, totals = p + n_grades - 1, np.full(n_grades, PRIOR_LABELS)
    problem = Problem(
        np.zeros((n + n_grades, p)),
        np.full(n + n_grades, prior_scale),
        np.arange(-n, n_grades),
        np.full(n + n_grades, PRIOR_LABELS),
        np.zeros(size),
        np.zeros((size, size)),
    )
    for i in range(n):
        for j in range(p):
            problem.rows[i, j] = rows[i, j]
        problem.scale[i], problem.position[i] = scale[i], position[i]
        problem.weight[i] = weight[i]
        totals[position[i]] += weight[i]
    for j in range(p):
        problem.centre[j], problem.precision[j, j] = means[j], 1.0 / spreads[j] ** 2
    start, below = problem.centre.copy(), 0.0
    for k in range(n_grades - 1):
        for other in range(n_grades - 1):
            problem.precision[p + k, p + other] = prior_scale**2 * evenness[k, other]
        problem.precision[p + k, p + k] += 1e-10
        below += totals[k] / totals.sum()
        share = 0.999 * below + 0.001 * (k + 1) / n_grades  # Keeps the cuts apart.
        start[p + k] = np.log(share / (1.0 - share)) / prior_scale
    return problem, start


@kernel
def _log_product(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += np.log(value)
    return total


@cache
def _evenness(n_grades: int) -> Floats:
    """The prior precision of the cuts, from how far their gaps differ."""
    gaps = np.diff(np.eye(n_grades - 1), axis=0)
    uneven = gaps - gaps.sum(axis=0) / max(len(gaps), 1)
    return np.asarray(uneven.T @ uneven / (GAP_SPREAD * TYPICAL_SPAN / (n_grades - 1)) ** 2)
