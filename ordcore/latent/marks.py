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
    fitter = MarkFitter(data.position, data.weight, data.n_grades)
    return fitter.fit(data.rows, data.scale, prior_mean, prior_spread, prior_scale, tol)


class MarkFitter:
    """Fits one model after another to the same marks, as `fit_laplace` does."""

    def __init__(self, position: Ints, weight: Floats, n_grades: int) -> None:
        # The last labels are the prior's.
        grade = np.concatenate([position, np.arange(n_grades)])
        self._labels = Labels(grade, np.append(weight, np.full(n_grades, PRIOR_LABELS)), n_grades)
        below = np.bincount(grade, self._labels.weight).cumsum()
        even = np.arange(1, n_grades) / n_grades  # A little of this keeps the cuts apart.
        self._first_cuts = logit(0.999 * below[:-1] / below[-1] + 0.001 * even)

    def fit(
        self,
        rows: Floats,
        scale: Floats,
        means: Floats,
        spreads: Floats,
        prior_scale: float,
        tol: float,
    ) -> Posterior:
        found = self.unnormalised(rows, scale, means, spreads, prior_scale, tol)
        n_grades = self._labels.n_grades
        of_prior = _log_mass_of_cuts(n_grades) - (n_grades - 1) * math.log(prior_scale)
        return Posterior(found.log_evidence - of_prior, found.solution, found.factor)

    def unnormalised(
        self,
        rows: Floats,
        scale: Floats,
        means: Floats,
        spreads: Floats,
        prior_scale: float,
        tol: float,
    ) -> Posterior:
        """Its evidence leaves out the constant of the cuts' prior."""
        (n, p), n_grades = rows.shape, self._labels.n_grades
        size = p + n_grades - 1
        all_rows, all_scales = np.zeros((n + n_grades, p)), np.empty(n + n_grades)
        all_rows[:n], all_scales[:n], all_scales[n:] = rows, scale, prior_scale
        centre, precision = np.zeros(size), np.zeros((size, size))
        centre[:p], precision[p:, p:] = means, prior_scale**2 * _evenness(n_grades)
        diagonal = precision.ravel()[:: size + 1]
        diagonal[:p] = spreads**-2.0
        diagonal[p:] += 1e-10
        problem = LinkProblem(all_rows, self._labels, all_scales, centre, precision)
        start = np.concatenate([means, self._first_cuts / prior_scale])
        mode, value, gap, steps, factor = find_mode(problem, start, float(tol))
        log_evidence = -value - np.log(np.concatenate([factor.diagonal(), spreads])).sum()
        return Posterior(float(log_evidence), Solution(mode, value, gap, steps), factor)


@cache
def _log_mass_of_cuts(n_grades: int) -> float:
    none = np.empty(0)
    fitter = MarkFitter(np.empty(0, np.int64), none, n_grades)
    return fitter.unnormalised(np.empty((0, 0)), none, none, none, 1.0, 1e-9).log_evidence


@cache
def _evenness(n_grades: int) -> Floats:
    """The prior precision of the cuts, from how far their gaps differ."""
    gaps = np.diff(np.eye(n_grades - 1), axis=0)
    uneven = gaps - gaps.sum(axis=0) / max(len(gaps), 1)
    return np.asarray(uneven.T @ uneven / (GAP_SPREAD * TYPICAL_SPAN / (n_grades - 1)) ** 2)
