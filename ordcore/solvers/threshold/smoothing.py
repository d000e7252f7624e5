"""Stage one: Newton steps on smoothed hinges, to find out which terms end near their kink.

The smoothing shrinks as the steps do. Only terms in the band have curvature, and a sample of
those is enough for a direction, since the line search uses every term.
"""

from collections.abc import Callable
from functools import partial
from math import sqrt

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.threads import spread
from ordcore.solvers.threshold.hinges import band, slacks, smoothed_pass, smoothed_slope
from ordcore.solvers.threshold.label_pairs import add_pair_gradient, pair_band
from ordcore.solvers.threshold.likelihood import label_losses, likelihood_model, likelihood_value
from ordcore.solvers.threshold.problem import (
    Band,
    Problem,
    Terms,
    add_curvature,
    add_gradient,
    node_scores,
)

MAX_STEPS = 60
COLD_MU, WIDEST_WARM_MU = 2.0, 0.5


def smooth_model(problem: Problem, z: Floats) -> tuple[float, Floats, Floats]:
    """The value, gradient and Hessian of the part of the objective that has no hinges."""
    width = problem.items.shape[1]
    if problem.likelihood:
        value, gradient, hessian = likelihood_model(problem.items, problem.labels, z)
    else:
        value, gradient, hessian = 0.0, np.zeros(len(z)), np.zeros((len(z), len(z)))
    gradient[:width] += problem.ridge * z[:width]
    gradient[width:] += problem.pull
    hessian.reshape(-1)[: width * (len(z) + 1) : len(z) + 1] += problem.ridge
    return value + _penalty(problem, z), gradient, hessian


def smooth_value(problem: Problem, z: Floats) -> float:
    fit = likelihood_value(problem.items, problem.labels, z) if problem.likelihood else 0.0
    return fit + _penalty(problem, z)


def _penalty(problem: Problem, z: Floats) -> float:
    w, free = z[: problem.items.shape[1]], z[problem.items.shape[1] :]
    return float(0.5 * problem.ridge * w.dot(w) + problem.pull.dot(free))


def approach(
    problem: Problem, z: Floats, warm: bool, mu_floor: float, band_size: int
) -> tuple[Floats, float, int]:
    """Step until no family has more than `band_size` terms in the band. Return z, mu, steps."""
    families = [terms.chunks() for terms in problem.terms]
    # A warm start may be nearly right, and much smoothing would lead it away.
    mu = min(150 * mu_floor, WIDEST_WARM_MU) if warm else COLD_MU
    scores, n_items = node_scores(problem.items, z), len(problem.items)
    for steps in range(1, MAX_STEPS + 1):
        gradient, hessian, slack, in_band = _model(problem, families, z, scores, mu, 2 * band_size)
        direction = -cholesky_solve(cholesky(hessian), gradient)
        first_slope = float(gradient.dot(direction))
        if not first_slope < 0.0:
            break
        shift = node_scores(problem.items, direction)
        step = _line_search(
            _slope(problem, families, slack, z, direction, scores, shift, mu), first_slope
        )
        z, scores = z + step * direction, scores + step * shift
        # How far a typical slack moved. A short step along a long direction shows a poor model.
        on_items, on_free = shift[:n_items], shift[n_items:]
        move = sqrt(on_items.dot(on_items) / n_items + on_free.dot(on_free) / max(len(on_free), 1))
        move *= max(step, sqrt(step))
        if move < mu and (in_band <= band_size or mu <= mu_floor):
            break
        if warm and steps == 1 and move > mu:
            mu = min(move, WIDEST_WARM_MU)
        elif in_band > band_size:
            mu = min(mu, max(move, 0.2 * mu, 0.7 * mu * band_size / in_band, mu_floor))
    return z, mu, steps


def _model(
    problem: Problem,
    families: list[list[Terms]],
    z: Floats,
    scores: Floats,
    mu: float,
    sample_size: int,
) -> tuple[Floats, Floats, list[list[Floats]], int]:
    """The gradient, the Hessian, each chunk's slacks, and the fullest band's count."""
    _, gradient, hessian = smooth_model(problem, z)
    node_gradient, bands, all_slacks = np.zeros(len(scores)), [], []
    for chunks in families:
        passes = spread(partial(_chunk_model, scores, mu, sample_size // len(chunks) + 1), chunks)
        all_slacks.append([slack for slack, _, _ in passes])
        bands.append([sample for _, _, sample in passes])
        for _, forces, _ in passes:
            node_gradient += forces
    if problem.pair_cost > 0.0:
        add_pair_gradient(problem.labels, problem.pair_cost, scores, mu, True, node_gradient)
        bands.append([pair_band(problem.labels, problem.pair_cost, scores, mu, sample_size)])
    if not bands:
        return gradient, hessian, all_slacks, 0
    for first, second, cost, _ in (sample for family in bands for sample in family):
        add_curvature(problem.items, first, second, cost * (0.5 / mu), hessian)
    add_gradient(problem.items, node_gradient, gradient)
    # A threshold with no term in the band has no curvature: let it move by about the band's width.
    width = problem.items.shape[1]
    free = hessian.reshape(-1)[width * (len(z) + 1) :: len(z) + 1]
    free += np.where(free > 0, 0.01 / mu, 0.5 / mu) * np.abs(gradient[width:])
    return gradient, hessian, all_slacks, max(sum(each[-1] for each in family) for family in bands)


def _chunk_model(
    scores: Floats, mu: float, limit: int, terms: Terms
) -> tuple[Floats, Floats, Band]:
    slack, node_gradient = smoothed_pass(terms, scores, mu)
    return slack, node_gradient, band(terms, slack, mu, limit)


def _slope(
    problem: Problem,
    families: list[list[Terms]],
    slack: list[list[Floats]],
    z: Floats,
    direction: Floats,
    scores: Floats,
    shift: Floats,
    mu: float,
) -> Callable[[float], float]:
    """The smoothed objective's derivative along `direction`, as a function of the step."""
    width = problem.items.shape[1]
    turn = direction[:width]
    level = float(problem.ridge * z[:width].dot(turn) + problem.pull.dot(direction[width:]))
    growth = float(problem.ridge * turn.dot(turn))
    lines = [
        (
            [terms.cost for terms in chunks],
            family_slack,
            spread(lambda terms: slacks(terms, shift, 0.0), chunks),
        )
        for chunks, family_slack in zip(families, slack, strict=True)
    ]
    n = len(problem.labels.grade)

    def slope(step: float) -> float:
        total = level + step * growth
        for line in lines:
            total += sum(spread(partial(smoothed_slope, step, mu), *line))
        if problem.pair_cost > 0.0:
            forces = np.zeros(n)
            moved = scores[:n] + step * shift[:n]
            add_pair_gradient(problem.labels, problem.pair_cost, moved, mu, True, forces)
            total += float(forces.dot(shift[:n]))
        if problem.likelihood:
            moved, cuts = scores[:n] + step * shift[:n], z[width:] + step * direction[width:]
            value, of_scores, of_cuts, _ = label_losses(*problem.labels[:2], moved, cuts)
            if value == np.inf:
                return np.inf
            total += float(of_scores.dot(shift[:n]) + of_cuts.dot(direction[width:]))
        return total

    return slope


def _line_search(slope_at: Callable[[float], float], first_slope: float) -> float:
    """A step at which the slope is nearly zero, by safeguarded secants."""
    low, low_slope, high, high_slope, step = 0.0, first_slope, np.inf, np.inf, 1.0
    for _ in range(60):
        slope = slope_at(step)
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
