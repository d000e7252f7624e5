"""From scores to probabilities, by a mixture of cumulative links; and from those to a grade."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import blas
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.answers import PROBIT_SCALE

DECISIONS = ("mae", "mze", "mmae", "c_index", "c_error")
N_CANDIDATES = 200


class GradeModel(NamedTuple):
    """For each model: its share, and the normal posterior of its (coefficients, cuts)."""

    shares: Floats
    means: Floats
    covariances: Floats
    # For each model, the variance of what an item's features do not show. None stands for 0.
    unexplained: Floats | None = None

    @property
    def mean(self) -> Floats:
        return self.shares @ self.means

    def cumulative(self, features: Floats, scale: Floats, extra: Floats | None = None) -> Floats:
        """P(grade <= k) for each row and cut. `extra` is more variance, by row and model."""
        total = np.zeros((len(features), self.means.shape[1] - features.shape[1]))
        for at, share in enumerate(self.shares):
            margins, variances = self.margins(at, features)
            variances += 0.0 if self.unexplained is None else self.unexplained[at]
            variances += 0.0 if extra is None else extra[:, at, None]
            total += share * expit(
                margins / np.sqrt(scale[:, None] ** -2 + PROBIT_SCALE * variances)
            )
        return np.maximum.accumulate(total, axis=1)

    def margins(self, at: int, features: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each cut minus each row's score, in one model."""
        p, mean, covariance = features.shape[1], self.means[at], self.covariances[at]
        of_score = _variances(features, covariance[:p, :p])[:, None]
        variances = of_score - 2 * (features @ covariance[:p, p:]) + np.diag(covariance)[p:]
        return mean[p:] - (features @ mean[:p])[:, None], np.maximum(variances, 0.0)

    def scores(self, features: Floats) -> Floats:
        return features @ self.mean[: features.shape[1]]

    def correction_variances(self, features: Floats, n_scores: int) -> Floats:
        """The variance of each row's score, from the coefficients after the first `n_scores`.

        Those first ones only set the scale, which moves the cuts too.
        """
        rest = slice(n_scores, features.shape[1])
        covariance = np.tensordot(self.shares, self.covariances[:, rest, rest], 1)
        return _variances(features[:, rest], covariance)

    def with_feature(self, at: int, coefficient: float) -> Self:
        """With one more feature in that place, whose coefficient is certain."""
        covariances = np.insert(np.insert(self.covariances, at, 0.0, axis=1), at, 0.0, axis=2)
        means = np.insert(self.means, at, coefficient, axis=1)
        return self._replace(means=means, covariances=covariances)

    def second_moments(self, columns: slice) -> Floats:
        """For each model, the expected outer product of those coefficients."""
        means = self.means[:, columns]
        return self.covariances[:, columns, columns] + means[:, :, None] * means[:, None, :]


def _variances(rows: Floats, covariance: Floats) -> Floats:
    """Of each row times the coefficients. One triangle gives that with half the work."""
    if not rows.size:
        return np.zeros(len(rows))
    triangle = np.array(covariance, order="C")
    np.fill_diagonal(triangle, covariance.diagonal() / 2)
    return np.asarray(np.einsum("ij,ji->i", rows, blas.dtrmm(2.0, triangle.T, rows.T)))


def as_chances(cumulative: Floats) -> Floats:
    """From P(grade <= k) for each cut to P(grade = k) for each grade."""
    return np.diff(cumulative.clip(max=1.0), axis=1, prepend=0.0, append=1.0)


class Decider(NamedTuple):
    """Picks the grade that is best for a measure. Each row is decided alone."""

    # How common each grade is among the items of training, by the model's own account.
    shares: Floats
    # Where to cut the expected rank, for the C-index.
    rank_cuts: Floats

    @classmethod
    def fit(cls, chances: Floats) -> Self:
        shares = np.maximum(chances.mean(axis=0), 1e-6)
        return cls(
            shares, _least_spread_cuts(np.sort(_expected_rank(chances, shares)), len(shares))
        )

    def __call__(self, chances: Floats, measure: str) -> Ints:
        if measure == "mze":
            return np.asarray(chances.argmax(axis=1))
        if measure.startswith("c_"):
            return np.searchsorted(self.rank_cuts, _expected_rank(chances, self.shares))
        running = (chances / self.shares if measure == "mmae" else chances).cumsum(axis=1)
        return np.asarray((running < 0.5 * running[:, -1:]).sum(axis=1))


def narrowest_ranges(chances: Floats, centre: Ints, level: float) -> Ints:
    """For each row, the ends of the fewest grades in a run that hold `centre` and have `level`."""
    n_grades, below = chances.shape[1], np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0)))
    ends = np.tile([0, n_grades - 1], (len(chances), 1))
    for size in range(n_grades - 1, 0, -1):
        low = np.arange(n_grades - size + 1)
        holds = (low <= centre[:, None]) & (centre[:, None] < low + size)
        masses = (below[:, low + size] - below[:, low]) * holds
        enough = masses.max(axis=1) >= level
        ends[enough] = masses.argmax(axis=1)[enough, None] + [0, size - 1]
    return ends


def _expected_rank(chances: Floats, shares: Floats) -> Floats:
    return np.asarray((chances * (shares.cumsum() - 0.5 * shares)).sum(axis=1))


def _least_spread_cuts(ranks: Floats, n_grades: int) -> Floats:
    """Cut the sorted expected ranks into `n_grades` runs, so as to lose least of the C-index.

    Two items in one run tie, which loses about the distance between their ranks. Dynamic
    programming finds the runs with the least sum of those distances.
    """
    ranks = ranks[np.linspace(0, len(ranks) - 1, N_CANDIDATES).round().astype(int)]
    place = np.arange(N_CANDIDATES + 1)
    sums = np.append(0.0, ranks.cumsum())
    moments = np.append(0.0, (place[:-1] * ranks).cumsum())
    start, stop = place[:, None], place[None, :]
    spread = 2 * (moments[stop] - moments[start]) - (start + stop - 1) * (sums[stop] - sums[start])
    spread[start >= stop] = np.inf
    cost, choices = spread[0], []
    for _ in range(n_grades - 1):
        options = cost[:, None] + spread
        cost = options.min(axis=0)
        choices.append(options.argmin(axis=0))
    stops = [N_CANDIDATES]
    for choice in reversed(choices):
        stops.append(choice[stops[-1]])
    cuts = np.array(stops[:0:-1])
    return np.asarray(0.5 * (ranks[cuts - 1] + ranks[cuts]))
