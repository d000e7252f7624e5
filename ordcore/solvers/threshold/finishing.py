"""Stage two: solve exactly for the terms near their kink, and prove the gap for all terms."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.solution import Solution, gap_scale, relative_gap
from ordcore.solvers.threads import thread_map
from ordcore.solvers.threshold.hinges import hinge_sum
from ordcore.solvers.threshold.interior import interior_point, residual_penalty
from ordcore.solvers.threshold.label_pairs import pair_gradient, ranked
from ordcore.solvers.threshold.problem import Problem, node_scores
from ordcore.solvers.threshold.smooth_part import smooth_model, smooth_value
from ordcore.solvers.threshold.visited import Visited
from ordcore.solvers.threshold.working_set import WorkingSet, count_terms, working_set

MAX_ROUNDS = 60
# The last digits cost a step or two, and make the answer independent of the start.
EXTRA_ACCURACY = 1e-3


def objective(problem: Problem, z: Floats) -> float:
    return smooth_value(problem, z) + sum(_hinge_values(problem, node_scores(problem.items, z)))


class Certificate(NamedTuple):
    """At a point: the objective's parts, a lower bound, and what the working set left out."""

    smooth: float
    hinges: list[float]
    bound: float
    crossed: float

    @property
    def value(self) -> float:
        return self.smooth + sum(self.hinges)


def finish(
    problem: Problem,
    tol: float,
    radius: float,
    visited: Visited | None,
    z: Floats,
    size: int,
    mu: float,
    may_grow: bool,
) -> Solution:
    """Solve for a working set of `size` terms a family, until the gap closes.

    `mu` is about how far the slacks are from their optimal values.
    """
    n_terms = count_terms(problem)
    value, bound, failures, n_iter = np.inf, -np.inf, 0, 0
    for n_done in range(MAX_ROUNDS if may_grow else 3):
        scores, model = node_scores(problem.items, z), smooth_model(problem, z)
        if value == np.inf:
            value = model[0] + sum(_hinge_values(problem, scores))
        terms = working_set(problem, z, scores, size, min(mu, least_mu(size, n_terms)))
        reach = _reach(problem, z, value, radius)
        move, force, steps = _solve_reduced(problem, model, terms, mu, tol, reach)
        n_iter += steps
        tried, before = z + move, value
        found = _certify(problem, tried, move, terms, force, reach)
        # The likelihood's bound is an estimate, which holds only close to the optimum.
        bound = found.bound if problem.likelihood else max(bound, found.bound)
        z, value = _descend(problem, z, value, move, found.value)
        allowed = tol * gap_scale(value)
        if n_done == 0 and value == found.value and found.crossed > 0.01 * allowed:
            mu *= 0.1  # The point is now much closer, so a set of the same size should do.
            continue
        if relative_gap(value, bound) <= tol:
            if visited is not None and np.isfinite(found.value):
                visited.add(problem, tried, found.smooth, found.hinges)
            break
        failures = 0 if before - value > 1e-3 * allowed else failures + 1
        if failures > (2 if size >= n_terms else 8):
            break
        if failures or found.crossed > 0.1 * allowed:
            if not may_grow:
                break
            size = min(size * (2 if value == found.value else 4), max(n_terms, size))
    return Solution(z, value, relative_gap(value, bound), n_iter)


def least_mu(size: int, n_terms: int) -> float:
    """If a band this narrow still holds more than `size` terms, they are taken to tie."""
    return 0.02 * size / max(n_terms, size)


def _hinge_values(problem: Problem, scores: Floats) -> list[float]:
    """The summed hinges of each family, and then those of the pairs of labels."""
    each = partial(hinge_sum, scores=scores)
    values = [sum(thread_map(each, terms.chunks()), 0.0) for terms in problem.terms]
    if problem.pair_cost > 0:
        labels = ranked(problem.labels, scores)
        values.append(pair_gradient(labels, problem.pair_cost, 0.0, False)[0])
    return values


def _reach(problem: Problem, z: Floats, value: float, radius: float) -> float:
    """How far a threshold can be from an optimal one, which lies within 1 of some score."""
    drift = np.sqrt(2 * abs(value) / problem.ridge) if problem.ridge > 0 else 0.0
    return float(1.0 + (1.0 + 2.0 * radius) * (np.linalg.norm(z) + drift))


def _solve_reduced(
    problem: Problem,
    model: tuple[float, Floats, Floats],
    terms: WorkingSet,
    mu: float,
    tol: float,
    reach: float,
) -> tuple[Floats, Floats, int]:
    smooth, gradient, hessian = model
    gradient = gradient + terms.outside_gradient
    if not len(terms.cost):  # No term is near its kink.
        return -cholesky_solve(cholesky(hessian), gradient), terms.cost, 1
    offset = smooth + terms.outside_value
    return interior_point(
        hessian,
        gradient,
        terms.rows,
        terms.slack,
        terms.cost,
        0.15 * mu,
        offset,
        max(EXTRA_ACCURACY * tol, 1e-14),
        problem.ridge,
        problem.items.shape[1],
        reach,
    )


def _certify(
    problem: Problem, moved: Floats, move: Floats, terms: WorkingSet, force: Floats, reach: float
) -> Certificate:
    """`moved` is the point at which the working set was chosen, plus `move`."""
    smooth, residual, hessian = smooth_model(problem, moved)
    if not np.isfinite(smooth):
        return Certificate(np.inf, [], -np.inf, 0.0)
    force = np.clip(force, 0.0, terms.cost)
    slack = terms.slack - terms.rows @ move
    outside = terms.outside_value + float(terms.outside_gradient @ move)
    residual += terms.outside_gradient - force @ terms.rows
    if problem.likelihood:
        if problem.ridge == 0:  # Along a flat direction, the optimum is taken to be within reach.
            hessian += np.eye(len(move)) * np.linalg.norm(residual) / reach
        # Four times the fall that Newton's model predicts, as the curvature may fade on the way.
        fall = 2.0 * float(residual @ cholesky_solve(cholesky(hessian), residual))
    else:
        fall = residual_penalty(residual, problem.ridge, problem.items.shape[1], reach)
    hinges = _hinge_values(problem, node_scores(problem.items, moved))
    crossed = sum(hinges) - outside - float(terms.cost @ np.maximum(slack, 0.0))
    return Certificate(smooth, hinges, smooth + outside + float(force @ slack) - fall, crossed)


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
