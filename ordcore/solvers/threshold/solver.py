"""The solver of the threshold models. `problem.py` states the objective.

Newton steps on smoothed hinges come close to the optimum. An interior-point method then solves
exactly for the few terms near their kink, and its multipliers bound the optimum from below. If
other terms turn out to matter, the working set grows and that is repeated.

Along a grid, a fit starts from the best of the earlier solutions. If that one solved nearly the
same problem, the interior-point method is tried on it at once, with a small working set.
"""

from functools import partial

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.finishing import finish, least_mu
from ordcore.solvers.threshold.likelihood import base_rate_cuts
from ordcore.solvers.threshold.problem import Problem
from ordcore.solvers.threshold.smoothing import WIDEST_WARM_MU, approach
from ordcore.solvers.threshold.visited import Visited
from ordcore.solvers.threshold.working_set import count_terms

# A problem that is less new than this usually has its optimum so close to the earlier solution
# that stage one would only lead away from it.
FAMILIAR = 4e-3
# A family with less than this share of the band's cost usually moves the optimum so little that
# a second round of stage two is enough for it.
LIGHT = 0.03
COLD_MU = 2.0


def solve(
    problem: Problem,
    tol: float,
    radius: float,
    start: Floats | None = None,
    visited: Visited | None = None,
) -> Solution:
    """Minimise to a relative gap of `tol`. No row of `problem.items` is longer than `radius`.

    The solution joins `visited`, and a better point from there replaces a given `start`.
    """
    problem = problem._replace(terms=tuple(terms for terms in problem.terms if len(terms.cost)))
    z, novelty = _cold_start(problem) if start is None else start, 1.0
    if start is not None and visited is not None:
        z, novelty = visited.best(problem, start)
    n_terms = count_terms(problem)
    size = 100 + 4 * len(z) + int(np.sqrt(n_terms) / 2)
    mu_floor, n_iter = least_mu(size, n_terms), 0
    finish_from = partial(finish, problem, tol, radius, visited)
    if novelty < FAMILIAR:
        few = max(int(size * np.sqrt(novelty / FAMILIAR)), 20 + 2 * len(z))
        solution = finish_from(z, few, max(3.0 * novelty, 1e-5), may_grow=False)
        if solution.gap <= tol:
            return solution
        z, n_iter = solution.variables, solution.n_iter
    # A warm start may be nearly right, and much smoothing would lead it away.
    mu = COLD_MU if start is None else min(120 * mu_floor, WIDEST_WARM_MU)
    if n_terms > 2 * size or problem.likelihood:
        near = approach(problem, z, mu, mu_floor, size, LIGHT)
        if near.cut_short and n_terms > 2 * size:
            solution = finish_from(near.z, size, near.mu, may_grow=False)
            n_iter += near.n_steps + solution.n_iter
            if solution.gap <= tol:
                return solution._replace(n_iter=n_iter)
            near = approach(problem, near.z, near.mu, mu_floor, size, 0.0)
        z, mu, n_iter = near.z, near.mu, n_iter + near.n_steps
    solution = finish_from(z, 2 * size if n_terms <= 2 * size else size, mu, may_grow=True)
    return solution._replace(n_iter=n_iter + solution.n_iter)


def _cold_start(problem: Problem) -> Floats:
    free = base_rate_cuts(problem.labels) if problem.likelihood else np.zeros(len(problem.pull))
    return np.concatenate([np.zeros(problem.items.shape[1]), free])
