"""The model of marks: a Bayesian cumulative-logit model, by Laplace's approximation.

    P(grade <= k) = logistic(scale * (cut_k - row . coef)),  coef ~ independent normals

The cuts' prior has two parts. Half a label of each grade, on an item of which nothing is known,
leaves room for a grade that the labels happen to lack. And the gaps between cuts are drawn towards
each other, since a few labels cannot place many cuts one by one.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.link.cumulative_link import LinkProblem, find_mode
from ordcore.solvers.link.likelihood import Labels
from ordcore.solvers.solution import Solution

PRIOR_LABELS = 0.5
# The prior spread of a gap about the mean gap, as a share of the gap of a typical scale.
GAP_SPREAD = 0.35
# In logits, the cuts of a typical scale span about this much.
TYPICAL_SPAN = 4.0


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
) -> tuple[LinkProblem, Floats]:
    """The problem, whose last rows are the prior's labels; and a start for its variables."""
    rows, scale, position, weight, n_grades = data
    n, p = rows.shape
    size, totals = p + n_grades - 1, np.full(n_grades, PRIOR_LABELS)
    problem = LinkProblem(
        np.zeros((n + n_grades, p)),
        Labels(np.arange(-n, n_grades), np.full(n + n_grades, PRIOR_LABELS), n_grades),
        np.full(n + n_grades, prior_scale),
        np.zeros(size),
        np.zeros((size, size)),
    )
    for i in range(n):
        for j in range(p):
            problem.rows[i, j] = rows[i, j]
        problem.scale[i], problem.labels.grade[i] = scale[i], position[i]
        problem.labels.weight[i] = weight[i]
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
