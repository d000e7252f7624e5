"""The solver of the threshold models. `problem.py` states the objective.

Newton steps on smoothed hinges come close to the optimum. An interior-point method then solves
exactly for the few terms near their kink, and its multipliers bound the optimum from below. If
other terms turn out to matter, the working set grows and that is repeated.
"""

from functools import partial

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.solution import Solution, gap_scale, relative_gap
from ordcore.solvers.threads import spread
from ordcore.solvers.threshold.hinges import hinge_sum
from ordcore.solvers.threshold.interior import interior_point, residual_penalty
from ordcore.solvers.threshold.label_pairs import add_pair_gradient
from ordcore.solvers.threshold.likelihood import base_rate_cuts
from ordcore.solvers.threshold.problem import Problem, node_scores
from ordcore.solvers.threshold.smoothing import approach, smooth_model, smooth_value
from ordcore.solvers.threshold.working_set import WorkingSet, count_terms, working_set

MAX_ROUNDS = 60
# The last digits cost a step or two, and make the answer independent of the start.
EXTRA_ACCURACY = 1e-3


def objective(problem: Problem, z: Floats) -> float:
    scores = node_scores(problem.items, z)
    return smooth_value(problem, z) + _hinge_value(problem, scores)


def solve(problem: Problem, tol: float, radius: float, start: Floats | None = None) -> Solution:
    """Minimise to a relative gap of `tol`. No row of `problem.items` is longer than `radius`."""
    problem = problem._replace(terms=tuple(terms for terms in problem.terms if len(terms.cost)))
    z = _cold_start(problem) if start is None else start
    n_terms = count_terms(problem)
    size = 160 + 4 * len(z) + int(np.sqrt(n_terms) / 2)
    mu, n_iter = 2.0 if start is None else 0.3, 0
    if n_terms > 2 * size or problem.likelihood:
        z, mu, n_iter = approach(
            problem, z, start is not None, 0.02 * size / max(n_terms, size), size * 2 // 3
        )
    if n_terms <= 2 * size:
        size = 2 * size
    value, bound, failures = np.inf, -np.inf, 0
    for _ in range(MAX_ROUNDS):
        scores = node_scores(problem.items, z)
        if value == np.inf:
            value = smooth_value(problem, z) + _hinge_value(problem, scores)
        terms = working_set(problem, z, scores, size, mu)
        reach = _reach(problem, z, value, radius)
        move, force, steps = _solve_reduced(problem, z, terms, mu, tol, reach)
        n_iter += steps
        new_value, new_bound, crossed = _certify(problem, z, move, terms, force, reach)
        # The likelihood's bound is an estimate, which holds only close to the optimum.
        bound = new_bound if problem.likelihood else max(bound, new_bound)
        before = value
        z, value = _descend(problem, z, value, move, new_value)
        if relative_gap(value, bound) <= tol:
            break
        failures = 0 if before - value > 1e-3 * tol * gap_scale(value) else failures + 1
        if failures > (2 if size >= n_terms else 8):
            break
        if failures or crossed > 0.1 * tol * gap_scale(value):
            size = min(size * (2 if value == new_value else 4), max(n_terms, size))
    return Solution(z, value, relative_gap(value, bound), n_iter)


def _cold_start(problem: Problem) -> Floats:
    free = base_rate_cuts(problem.labels) if problem.likelihood else np.zeros(len(problem.pull))
    return np.concatenate([np.zeros(problem.items.shape[1]), free])


def _hinge_value(problem: Problem, scores: Floats) -> float:
    each = partial(hinge_sum, scores=scores)
    value = sum((sum(spread(each, terms.chunks())) for terms in problem.terms), 0.0)
    if problem.pair_cost > 0:
        unused = np.zeros(len(scores))
        value += add_pair_gradient(problem.labels, problem.pair_cost, scores, 0.0, False, unused)
    return value


def _reach(problem: Problem, z: Floats, value: float, radius: float) -> float:
    """How far a threshold can be from an optimal one, which lies within 1 of some score."""
    drift = np.sqrt(2 * abs(value) / problem.ridge) if problem.ridge > 0 else 0.0
    return float(1.0 + (1.0 + 2.0 * radius) * (np.linalg.norm(z) + drift))


def _solve_reduced(
    problem: Problem,
    z: Floats,
    terms: WorkingSet,
    mu: float,
    tol: float,
    reach: float,
) -> tuple[Floats, Floats, int]:
    smooth, gradient, hessian = smooth_model(problem, z)
    gradient += terms.outside_gradient
    if not len(terms.cost):  # No pair of labels is near its kink.
        return -cholesky_solve(cholesky(hessian), gradient), terms.cost, 1
    offset = smooth + terms.outside_value
    return interior_point(
        hessian,
        gradient,
        terms.rows,
        terms.slack,
        terms.cost,
        0.5 * mu,
        offset,
        max(EXTRA_ACCURACY * tol, 1e-14),
        problem.ridge,
        problem.items.shape[1],
        reach,
    )


def _certify(
    problem: Problem, z: Floats, move: Floats, terms: WorkingSet, force: Floats, reach: float
) -> tuple[float, float, float]:
    """At z + move: the objective, a lower bound, and what the working set left out."""
    moved = z + move
    scores = node_scores(problem.items, moved)
    smooth, residual, hessian = smooth_model(problem, moved)
    if not np.isfinite(smooth):
        return np.inf, -np.inf, 0.0
    force = np.clip(force, 0.0, terms.cost)
    slack = terms.slack - terms.rows @ move
    outside = terms.outside_value + float(terms.outside_gradient @ move)
    residual += terms.outside_gradient - force @ terms.rows
    if problem.likelihood:
        if problem.ridge == 0:  # Along a flat direction, the optimum is taken to be within reach.
            hessian += np.eye(len(z)) * np.linalg.norm(residual) / reach
        # Four times the fall that Newton's model predicts, as the curvature may fade on the way.
        fall = 2.0 * float(residual @ cholesky_solve(cholesky(hessian), residual))
    else:
        fall = residual_penalty(residual, problem.ridge, problem.items.shape[1], reach)
    hinges = _hinge_value(problem, scores)
    crossed = hinges - outside - float(terms.cost @ np.maximum(slack, 0.0))
    return smooth + hinges, smooth + outside + float(force @ slack) - fall, crossed


def _descend(
    problem: Problem, z: Floats, value: float, move: Floats, new_value: float
) -> tuple[Floats, float]:
    """Take the move, or the first of a few shorter ones that lowers the objective."""
    for _ in range(6):
        if new_value <= value:
            return z + move, new_value
        move = 0.25 * move
        new_value = objective(problem, z + move)
    return z, value
