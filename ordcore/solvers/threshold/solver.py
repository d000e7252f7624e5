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
from ordcore.solvers.link.likelihood import base_rate_cuts
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.finishing import count_terms, finish, least_mu
from ordcore.solvers.threshold.problem import Problem
from ordcore.solvers.threshold.smoothing import WIDEST_WARM_MU, approach
from ordcore.solvers.threshold.visited import Visited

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
    if start is None:
        free = base_rate_cuts(problem.labels) if problem.likelihood else np.zeros(len(problem.pull))
        z, novelty = np.concatenate([np.zeros(problem.items.shape[1]), free]), 1.0
    else:
        z, novelty = (start, 1.0) if visited is None else visited.best(problem, start)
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
        z, mu, steps, cut_short = approach(problem, z, mu, mu_floor, size, LIGHT)
        if cut_short and n_terms > 2 * size:
            solution = finish_from(z, size, mu, may_grow=False)
            n_iter += steps + solution.n_iter
            if solution.gap <= tol:
                return solution._replace(n_iter=n_iter)
            z, mu, steps, _ = approach(problem, z, mu, mu_floor, size, 0.0)
        n_iter += steps
    solution = finish_from(z, 2 * size if n_terms <= 2 * size else size, mu, may_grow=True)
    return solution._replace(n_iter=n_iter + solution.n_iter)
