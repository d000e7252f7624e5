"""Newton's method for the mode of the posterior in laplace.py.

    minimise  (z - centre)' precision (z - centre) / 2 - sum(weight * log P(the row's grade))

z holds the coefficients and then the cuts. Fusion solves hundreds of these small problems, so the
whole search is compiled.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.linalg import (
    add_rows,
    cholesky,
    cholesky_solve,
    dot,
    multiply,
)
from ordcore.solvers.threshold.gram import add_narrow_gram

MAX_STEPS, MAX_HALVINGS = 100, 20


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
