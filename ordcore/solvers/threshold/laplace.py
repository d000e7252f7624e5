"""A Bayesian cumulative-logit model, by Laplace's approximation.

    P(grade <= k) = logistic(sharpness * (cut_k - row . coef)),  coef ~ independent normals

The cuts' prior has two parts. Half a label of each grade, on an item of which nothing is known,
leaves room for a grade that the labels happen to lack. And the gaps between cuts are drawn towards
each other, since a few labels cannot place many cuts one by one.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import logit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.laplace_mode import Problem, find_mode

PRIOR_LABELS = 0.5
# The prior spread of a gap about the mean gap, as a share of the gap of a typical scale.
GAP_SPREAD = 0.35
# In logits, the cuts of a typical scale span about this much.
TYPICAL_SPAN = 4.0


class Observations(NamedTuple):
    rows: Floats
    # What each row's logits are multiplied by, for the doubt in its score.
    sharpness: Floats
    position: Ints
    weight: Floats
    n_grades: int


class Posterior(NamedTuple):
    """Of the coefficients, then the cuts. The solution's variables are the mode."""

    log_evidence: float
    solution: Solution
    # The lower Cholesky factor of the precision.
    factor: Floats

    @property
    def covariance(self) -> Floats:
        identity = np.eye(len(self.factor))
        return np.asarray(cho_solve((self.factor, True), identity, check_finite=False))


def fit_laplace(
    data: Observations, prior_mean: Floats, prior_spread: Floats, blur: float, tol: float
) -> Posterior:
    """`blur` is the sharpness of an item of which nothing is known, so it sets the cuts' scale."""
    posterior = _unnormalised(data, prior_mean, prior_spread, blur, tol)
    of_prior = _log_mass_of_cuts(data.n_grades) - (data.n_grades - 1) * np.log(blur)
    return posterior._replace(log_evidence=float(posterior.log_evidence - of_prior))


@cache
def _log_mass_of_cuts(n_grades: int) -> float:
    none = np.empty(0)
    data = Observations(np.empty((0, 0)), none, np.empty(0, np.int64), none, n_grades)
    return _unnormalised(data, none, none, 1.0, 1e-9).log_evidence


def _unnormalised(
    data: Observations, prior_mean: Floats, prior_spread: Floats, blur: float, tol: float
) -> Posterior:
    n_grades, p = data.n_grades, len(prior_mean)
    rows = np.concatenate([data.rows, np.zeros((n_grades, p))])
    sharpness = np.concatenate([data.sharpness, [blur] * n_grades])
    position = np.concatenate([data.position, np.arange(n_grades)])
    weight = np.concatenate([data.weight, [PRIOR_LABELS] * n_grades])
    precision = np.diag(np.concatenate([prior_spread**-2.0, [1e-10] * (n_grades - 1)]))
    precision[p:, p:] += blur**2 * _evenness(n_grades)
    centre = np.concatenate([prior_mean, np.zeros(n_grades - 1)])
    totals = np.bincount(position, weight).cumsum()
    even = np.arange(1, n_grades) / n_grades  # Keeps the cuts apart, whatever the weights.
    start = centre.copy()
    start[p:] = logit(0.999 * totals[:-1] / totals[-1] + 0.001 * even) / blur
    problem = Problem(np.ascontiguousarray(rows), sharpness, position, weight, centre, precision)
    mode, value, gap, steps, factor = find_mode(problem, start, float(tol))
    log_evidence = -value - np.log(factor.diagonal()).sum() - np.log(prior_spread).sum()
    return Posterior(float(log_evidence), Solution(mode, value, gap, steps), factor)


@cache
def _evenness(n_grades: int) -> Floats:
    """The prior precision of the cuts, from how far their gaps differ."""
    gaps = np.diff(np.eye(n_grades - 1), axis=0)
    uneven = gaps - gaps.sum(axis=0) / max(len(gaps), 1)
    return np.asarray(uneven.T @ uneven / (GAP_SPREAD * TYPICAL_SPAN / (n_grades - 1)) ** 2)
