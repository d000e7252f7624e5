"""Stage one: Newton steps on smoothed hinges, to find out which terms end near their kink.

The smoothing shrinks as the steps do. Only terms in the band have curvature, and a sample of
those is enough for a direction, since the line search uses every term.
"""

import numpy as np

from ordcore.solvers.arrays import Floats
from ordcore.solvers.hinges import add_smoothed_gradient, band, slacks, smoothed_slope
from ordcore.solvers.jit import kernel
from ordcore.solvers.label_pairs import add_pair_gradient, pair_band
from ordcore.solvers.likelihood import (
    add_likelihood_gradient,
    add_likelihood_hessian,
    likelihood_value,
)
from ordcore.solvers.linalg import add_outer_products, cholesky, cholesky_solve, dot
from ordcore.solvers.problem import Problem, Terms, add_gradient, difference_rows, node_scores

MAX_STEPS = 60
Slacks = tuple[Floats, Floats, Floats]


@kernel
def smooth_model(problem: Problem, z: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The gradient and Hessian of the part of the objective that has no hinges."""
    width = problem.items.shape[1]
    gradient, hessian = np.empty(len(z)), np.zeros((len(z), len(z)))
    for j in range(width):
        gradient[j] = problem.ridge * z[j]
        hessian[j, j] = problem.ridge
    for j in range(len(problem.pull)):
        gradient[width + j] = problem.pull[j]
    if problem.likelihood:
        node_gradient = np.zeros(len(scores))
        add_likelihood_gradient(problem.labels, scores, node_gradient)
        add_gradient(problem.items, node_gradient, gradient)
        add_likelihood_hessian(problem.items, problem.labels, scores, hessian)
    return gradient, hessian


@kernel
def smooth_value(problem: Problem, z: Floats, scores: Floats) -> float:
    width = problem.items.shape[1]
    value = 0.5 * problem.ridge * dot(z[:width], z[:width]) + dot(problem.pull, z[width:])
    return value + (likelihood_value(problem.labels, scores) if problem.likelihood else 0.0)


@kernel
def approach(
    problem: Problem, start: Floats, mu: float, mu_floor: float, band_size: int
) -> tuple[Floats, float, int]:
    """Step until no family has more than `band_size` terms in the band. Return z, mu, steps."""
    items, terms = problem.items, problem.terms
    z = start.copy()
    scores = node_scores(items, z)
    slack = (
        slacks(terms[0], scores, terms[0].margin),
        slacks(terms[1], scores, terms[1].margin),
        slacks(terms[2], scores, terms[2].margin),
    )
    steps = 0
    while steps < MAX_STEPS:
        steps += 1
        gradient, hessian, in_band = _smoothed_model(problem, z, scores, slack, mu, 2 * band_size)
        direction = cholesky_solve(cholesky(hessian), gradient)
        for j in range(len(z)):
            direction[j] = -direction[j]
        first_slope = dot(gradient, direction)
        if not first_slope < 0.0:
            break
        shift = node_scores(items, direction)
        change = (
            slacks(terms[0], shift, 0.0),
            slacks(terms[1], shift, 0.0),
            slacks(terms[2], shift, 0.0),
        )
        step = _line_search(problem, z, direction, scores, shift, slack, change, mu, first_slope)
        _advance(z, direction, step)
        _advance(scores, shift, step)
        for family in range(3):
            _advance(slack[family], change[family], step)
        # A short step along a long direction shows a poor model, not convergence.
        move = max(step, np.sqrt(step)) * _spread(shift, len(items))
        if move < 0.3 * mu and (in_band <= band_size or mu <= mu_floor):
            break
        if in_band > band_size:
            wanted = 0.7 * mu * band_size / in_band
            mu = min(mu, max(move, 0.2 * mu, wanted, mu_floor))
    return z, mu, steps


@kernel
def _advance(values: Floats, change: Floats, step: float) -> None:
    for k in range(len(values)):
        values[k] += step * change[k]


@kernel
def _spread(shift: Floats, n_items: int) -> float:
    """How far a typical slack moves when the scores move by `shift`."""
    on_items, on_free = shift[:n_items], shift[n_items:]
    return np.sqrt(dot(on_items, on_items) / n_items + dot(on_free, on_free) / max(len(on_free), 1))


@kernel
def _smoothed_model(
    problem: Problem, z: Floats, scores: Floats, slack: Slacks, mu: float, sample_size: int
) -> tuple[Floats, Floats, int]:
    gradient, hessian = smooth_model(problem, z, scores)
    node_gradient = np.zeros(len(scores))
    in_band = 0
    for family in range(3):
        add_smoothed_gradient(problem.terms[family], slack[family], mu, node_gradient)
        sample, count = band(problem.terms[family], slack[family], mu, sample_size)
        _add_curvature(problem.items, sample, mu, hessian)
        in_band = max(in_band, count)
    if problem.pair_cost > 0.0:
        add_pair_gradient(problem.labels, problem.pair_cost, scores, mu, mu > 0.0, node_gradient)
        sample, count = pair_band(problem.labels, problem.pair_cost, scores, mu, sample_size)
        _add_curvature(problem.items, sample, mu, hessian)
        in_band = max(in_band, count)
    add_gradient(problem.items, node_gradient, gradient)
    # A threshold with no term in the band has no curvature: let it move by about the band's width.
    for j in range(problem.items.shape[1], len(z)):
        hessian[j, j] += (0.01 if hessian[j, j] > 0.0 else 0.5) * abs(gradient[j]) / mu
    return gradient, hessian, in_band


@kernel
def _add_curvature(items: Floats, sample: Terms, mu: float, hessian: Floats) -> None:
    for k in range(len(sample.cost)):
        sample.cost[k] *= 0.5 / mu
    rows = difference_rows(items, len(hessian), sample.first, sample.second)
    add_outer_products(rows, sample.cost, hessian)


@kernel
def _line_search(
    problem: Problem,
    z: Floats,
    direction: Floats,
    scores: Floats,
    shift: Floats,
    slack: Slacks,
    change: Slacks,
    mu: float,
    first_slope: float,
) -> float:
    """A step at which the slope is nearly zero, by safeguarded secants."""
    width = problem.items.shape[1]
    level = problem.ridge * dot(z[:width], direction[:width]) + dot(problem.pull, direction[width:])
    growth = problem.ridge * dot(direction[:width], direction[:width])
    low, low_slope, high, high_slope, step = 0.0, first_slope, np.inf, np.inf, 1.0
    for _ in range(60):
        slope = level + step * growth + _label_slope(problem, scores, shift, step, mu)
        for family in range(3):
            cost = problem.terms[family].cost
            slope += smoothed_slope(cost, slack[family], change[family], step, mu)
        if abs(slope) <= -0.15 * first_slope:
            return step
        if slope < 0.0:
            low, low_slope = step, slope
        else:
            high, high_slope = step, slope
        if high == np.inf:
            step *= 2.0
        else:
            share = low_slope / (low_slope - high_slope) if high_slope < np.inf else 0.5
            step = low + (high - low) * min(max(share, 0.05), 0.7)
    return low


@kernel
def _label_slope(problem: Problem, scores: Floats, shift: Floats, step: float, mu: float) -> float:
    if not problem.likelihood and problem.pair_cost == 0.0:
        return 0.0
    moved = scores.copy()
    _advance(moved, shift, step)
    node_gradient = np.zeros(len(scores))
    if problem.pair_cost > 0.0:
        add_pair_gradient(problem.labels, problem.pair_cost, moved, mu, mu > 0.0, node_gradient)
    if problem.likelihood and not add_likelihood_gradient(problem.labels, moved, node_gradient):
        return np.inf
    return dot(node_gradient, shift)
