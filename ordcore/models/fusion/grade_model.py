"""From the votes' score and the features to grades: Bayesian cumulative-link models, averaged.

    P(grade <= k) = logistic(cut_k - trust * the votes' score - a correction from the features)

The models differ in their priors: the votes are ignored, weakly trusted or trusted, and the
correction is absent, linear or smooth, small or large. Each is weighted by its evidence on the
labels, from Laplace's approximation. So votes that judge something else get no weight.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, log_expit, logit

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.item_terms import BLUR
from ordcore.solvers.solution import Solution

# The prior mean and spread of the trust in a score, and the prior odds of that much.
# Careless voters flatten the votes' logits, so a trust well above 1 can be right.
TRUSTS = ((0.0, 1e-4, 1.0), (0.3, 0.3, 1.0), (1.0, 0.4, 3.0), (2.5, 1.0, 1.5), (6.0, 2.5, 1.0))
# The prior spreads of the linear and the smooth correction, in logits.
CORRECTIONS = ((0, 0), (0.7, 0.3), (2, 0), (1.5, 1.5), (5, 0), (4, 4), (12, 4), (10, 12))
NEGLIGIBLE = 0.01


class Labelled(NamedTuple):
    """The features are the scores, then `n_linear` linear ones, then the smooth ones."""

    features: Floats
    n_scores: int
    n_linear: int
    # What each row's logits are multiplied by, for the doubt in its score.
    sharpness: Floats
    position: Ints
    weight: Floats
    n_grades: int


class GradeModel(NamedTuple):
    """For each model kept: its share, and the posterior of (coefficients, cuts)."""

    shares: Floats
    means: Floats
    covariances: Floats

    def cumulative(self, features: Floats, sharpness: Floats) -> Floats:
        """P(grade <= k) for each row and cut."""
        total = np.zeros((len(features), self.means.shape[1] - features.shape[1]))
        for at, share in enumerate(self.shares):
            margins, variances = self.margins(at, features)
            total += share * expit(margins / np.sqrt(sharpness[:, None] ** -2 + BLUR * variances))
        return np.maximum.accumulate(total, axis=1)

    def margins(self, at: int, features: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each cut minus each row's score, in one model."""
        p, mean, covariance = features.shape[1], self.means[at], self.covariances[at]
        product = features @ covariance[:p]
        of_score = (product[:, :p] * features).sum(axis=1, keepdims=True)
        variances = of_score - 2 * product[:, p:] + np.diag(covariance)[p:]
        return mean[p:] - (features @ mean[:p])[:, None], np.maximum(variances, 0.0)


def fit_grade_model(
    data: Labelled, score_spreads: Floats, tol: float
) -> tuple[GradeModel, Solution]:
    """The average, and the fit of its best model. The spreads are the scores' over all items."""
    fits, solutions = [], []
    for log_odds, mean, spread, correction in _priors(data):
        size = np.sum((mean[: data.n_scores] * score_spreads) ** 2) + correction
        evidence, solution, covariance = _laplace(
            data, mean, spread, 1 / np.sqrt(1 + BLUR * size), tol
        )
        fits.append((log_odds + evidence, solution.variables, covariance))
        solutions.append(solution)
    evidences, means, covariances = map(np.array, zip(*fits, strict=True))
    shares = np.exp(evidences - evidences.max())
    kept = np.argsort(-shares, kind="stable")[: np.sum(shares >= NEGLIGIBLE)]
    return GradeModel(shares[kept] / shares[kept].sum(), means[kept], covariances[kept]), solutions[
        kept[0]
    ]


def _priors(data: Labelled) -> Iterator[tuple[float, Floats, Floats, float]]:
    width, first_smooth = data.features.shape[1], data.n_scores + data.n_linear
    choices = [TRUSTS, TRUSTS[:3:2]][: data.n_scores]
    for picks in np.ndindex(*map(len, choices)):
        trusts = np.array([c[pick] for c, pick in zip(choices, picks, strict=True)]).reshape(-1, 3)
        for linear, smooth in CORRECTIONS[: 5 if trusts[:, 0].sum() > 0.5 else None]:
            mean, spread = np.zeros(width), np.full(width, float(smooth))
            spread[:first_smooth] = linear
            mean[: data.n_scores], spread[: data.n_scores] = trusts[:, 0], trusts[:, 1]
            yield float(np.log(trusts[:, 2]).sum()), mean, spread, linear**2 + smooth**2


def _laplace(
    data: Labelled, prior_mean: Floats, prior_spread: Floats, blur: float, tol: float
) -> tuple[float, Solution, Floats]:
    """The log evidence, and the posterior's mode and covariance.

    The cuts' prior is one more label of each grade, on an item of which nothing is known. That
    leaves room for a grade that the labels happen to lack.
    """
    n_grades, free = data.n_grades, np.flatnonzero(prior_spread > 1e-3)
    rows = np.vstack([data.features[:, free], np.zeros((n_grades, len(free)))])
    sharpness = np.append(data.sharpness, np.full(n_grades, blur))
    position = np.append(data.position, np.arange(n_grades))
    weight = np.append(data.weight, np.ones(n_grades))
    rows *= sharpness[:, None]
    sides = np.eye(n_grades + 1)[:, 1:-1]
    upper, lower = (sides[position + step] * sharpness[:, None] for step in (1, 0))
    precision = np.append(prior_spread[free] ** -2.0, np.zeros(n_grades - 1))
    centre = np.append(prior_mean[free], np.zeros(n_grades - 1))
    p = len(free)

    def edges(z: Floats) -> tuple[Floats, Floats]:
        score = rows @ z[:p]
        high = np.where(position < n_grades - 1, upper @ z[p:] - score, np.inf)
        return high, np.where(position > 0, lower @ z[p:] - score, -np.inf)

    def objective(z: Floats) -> float:
        if (np.diff(z[p:]) <= 0).any():
            return np.inf
        high, low = edges(z)
        log_chance = log_expit(high) + log_expit(-low) + np.log(-np.expm1(low - high))
        return float(0.5 * precision @ (z - centre) ** 2 - weight @ log_chance)

    totals = np.bincount(position, weight).cumsum()
    z = np.append(centre[:p], logit(totals[:-1] / totals[-1]))
    z[p:] *= np.sqrt(1 + BLUR * np.var(rows @ z[:p]))
    value = objective(z)
    for steps in range(1, 101):  # noqa: B007
        high, low = edges(z)
        over, under, squeeze = expit(-high), expit(low), 1 / np.expm1(np.minimum(high - low, 600))
        at_high, at_low = weight * over * (1 - over), weight * under * (1 - under)
        pull = upper.T @ (-weight * (over + squeeze)) + lower.T @ (weight * (under + squeeze))
        gradient = np.append((weight * (over - under)) @ rows, pull) + precision * (z - centre)
        hessian, span = np.diag(precision), upper - lower
        weighted = rows * np.sqrt(at_high + at_low)[:, None]
        hessian[:p, :p] += weighted.T @ weighted
        hessian[p:, :p] -= (upper.T * at_high + lower.T * at_low) @ rows
        hessian[p:, p:] += (upper.T * at_high) @ upper + (lower.T * at_low) @ lower
        hessian[p:, p:] += (span.T * (weight * squeeze * (1 + squeeze))) @ span
        hessian[p:, p:] += 1e-10 * np.eye(n_grades - 1)
        factor = cho_factor(hessian, lower=True, check_finite=False)
        move = -cho_solve(factor, gradient, check_finite=False)
        if (gap := float(-(gradient @ move) / value)) <= tol:
            break
        while not (lowered := objective(z + move)) <= value:
            move *= 0.5
        z, value = z + move, lowered
    evidence = -value - np.log(np.diag(factor[0])).sum() - np.log(prior_spread[free]).sum()
    placed = np.append(free, len(prior_mean) + np.arange(n_grades - 1))
    size = len(prior_mean) + n_grades - 1
    mode, covariance = np.zeros(size), np.zeros((size, size))
    mode[placed] = z
    covariance[np.ix_(placed, placed)] = cho_solve(factor, np.eye(len(z)), check_finite=False)
    return (
        float(evidence + (n_grades - 1) * np.log(blur)),
        Solution(mode, value, gap, steps),
        covariance,
    )
