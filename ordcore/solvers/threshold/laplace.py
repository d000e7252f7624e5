"""A Bayesian cumulative-logit model, by Laplace's approximation.

    P(grade <= k) = logistic(sharpness * (cut_k - row . coef)),  coef ~ independent normals

The cuts' prior has two parts. Half a label of each grade, on an item of which nothing is known,
leaves room for a grade that the labels happen to lack. And the gaps between cuts are drawn towards
each other, since a few labels cannot place many cuts one by one.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, log_expit, logit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duel_ridge import downhill
from ordcore.solvers.solution import Solution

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
    covariance: Floats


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
    sharpness = np.append(data.sharpness, np.full(n_grades, blur))[:, None]
    rows = np.vstack([data.rows, np.zeros((n_grades, p))]) * sharpness
    position = np.append(data.position, np.arange(n_grades))
    weight = np.append(data.weight, np.full(n_grades, PRIOR_LABELS))
    sides = np.eye(n_grades + 1)[:, 1:-1]
    upper, lower = sides[position + 1] * sharpness, sides[position] * sharpness
    precision = np.diag(np.append(prior_spread**-2.0, np.full(n_grades - 1, 1e-10)))
    precision[p:, p:] += blur**2 * _evenness(n_grades)
    centre = np.append(prior_mean, np.zeros(n_grades - 1))

    def edges(z: Floats) -> tuple[Floats, Floats]:
        score = rows @ z[:p]
        high = np.where(position < n_grades - 1, upper @ z[p:] - score, np.inf)
        return high, np.where(position > 0, lower @ z[p:] - score, -np.inf)

    def objective(z: Floats) -> float:
        high, low = edges(z)
        if not (low < high).all():
            return np.inf
        log_chance = log_expit(high) + log_expit(-low) + np.log(-np.expm1(low - high))
        return float(0.5 * (z - centre) @ precision @ (z - centre) - weight @ log_chance)

    totals = np.bincount(position, weight).cumsum()
    even = np.arange(1, n_grades) / n_grades  # Keeps the cuts apart, whatever the weights.
    z = np.append(prior_mean, logit(0.999 * totals[:-1] / totals[-1] + 0.001 * even) / blur)
    value = objective(z)
    for steps in range(1, 101):  # noqa: B007
        high, low = edges(z)
        over, under, squeeze = expit(-high), expit(low), 1 / np.expm1(np.minimum(high - low, 600))
        at_high, at_low = weight * over * (1 - over), weight * under * (1 - under)
        pull = upper.T @ (-weight * (over + squeeze)) + lower.T @ (weight * (under + squeeze))
        gradient = np.append((weight * (over - under)) @ rows, pull) + precision @ (z - centre)
        hessian, span = precision.copy(), upper - lower
        weighted = rows * np.sqrt(at_high + at_low)[:, None]
        hessian[:p, :p] += weighted.T @ weighted
        hessian[p:, :p] -= (upper.T * at_high + lower.T * at_low) @ rows
        hessian[p:, p:] += (upper.T * at_high) @ upper + (lower.T * at_low) @ lower
        hessian[p:, p:] += (span.T * (weight * squeeze * (1 + squeeze))) @ span
        factor = cho_factor(hessian, lower=True, check_finite=False)
        move = -cho_solve(factor, gradient, check_finite=False)
        if not (gap := float(-(gradient @ move) / value)) > tol:  # NaN ends it too.
            break
        before = value
        z, value = downhill(objective, z, value, move)
        if not value < before:
            break
    log_evidence = -value - np.log(np.diag(factor[0])).sum() - np.log(prior_spread).sum()
    covariance = cho_solve(factor, np.eye(len(z)), check_finite=False)
    return Posterior(float(log_evidence), Solution(z, value, gap, steps), covariance)


@cache
def _evenness(n_grades: int) -> Floats:
    """The prior precision of the cuts, from how far their gaps differ."""
    gaps = np.diff(np.eye(n_grades - 1), axis=0)
    uneven = gaps - gaps.sum(axis=0) / max(len(gaps), 1)
    return np.asarray(uneven.T @ uneven / (GAP_SPREAD * TYPICAL_SPAN / (n_grades - 1)) ** 2)
