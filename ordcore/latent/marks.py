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
from scipy.special import logit

from ordcore.core.arrays import Floats, Ints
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
    problem = _with_priors(data, prior_mean, prior_spread, float(prior_scale))
    below = np.bincount(problem.labels.grade, problem.labels.weight).cumsum()
    even = np.arange(1, data.n_grades) / data.n_grades
    shares = 0.999 / below[-1] * below[:-1] + 0.001 * even  # Keeps the cuts apart.
    start = np.concatenate([prior_mean, logit(shares) / prior_scale])
    mode, value, gap, steps, factor = find_mode(problem, start, float(tol))
    log_evidence = -value - np.log(np.concatenate([factor.diagonal(), prior_spread])).sum()
    return Posterior(float(log_evidence), Solution(mode, value, gap, steps), factor)


def _with_priors(
    data: Observations, means: Floats, spreads: Floats, prior_scale: float
) -> LinkProblem:
    """The last rows are the prior's labels."""
    (n, p), n_grades = data.rows.shape, data.n_grades
    size, grade = p + n_grades - 1, np.arange(-n, n_grades)
    rows, (scale, weight) = np.zeros((n + n_grades, p)), np.empty((2, n + n_grades))
    rows[:n], scale[:n], weight[:n], grade[:n] = data.rows, data.scale, data.weight, data.position
    scale[n:], weight[n:] = prior_scale, PRIOR_LABELS
    centre, precision = np.zeros(size), np.zeros((size, size))
    centre[:p], precision[p:, p:] = means, prior_scale**2 * _evenness(n_grades)
    diagonal = precision.ravel()[:: size + 1]
    diagonal[:p] = spreads**-2.0
    diagonal[p:] += 1e-10
    return LinkProblem(rows, Labels(grade, weight, n_grades), scale, centre, precision)


@cache
def _evenness(n_grades: int) -> Floats:
    """The prior precision of the cuts, from how far their gaps differ."""
    gaps = np.diff(np.eye(n_grades - 1), axis=0)
    uneven = gaps - gaps.sum(axis=0) / max(len(gaps), 1)
    return np.asarray(uneven.T @ uneven / (GAP_SPREAD * TYPICAL_SPAN / (n_grades - 1)) ** 2)
