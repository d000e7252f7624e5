"""From scores and features to grade probabilities: a mixture of cumulative-link models."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.models.fusion.votes.item_terms import PROBIT_SCALE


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
        product = features @ covariance[:p]
        of_score = (product[:, :p] * features).sum(axis=1, keepdims=True)
        variances = of_score - 2 * product[:, p:] + np.diag(covariance)[p:]
        return mean[p:] - (features @ mean[:p])[:, None], np.maximum(variances, 0.0)

    def scores(self, features: Floats) -> Floats:
        return features @ self.mean[: features.shape[1]]

    def correction_variances(self, features: Floats, n_scores: int) -> Floats:
        """The variance of each row's score, from the coefficients after the first `n_scores`.

        Those first ones only set the scale, which moves the cuts too.
        """
        rest = slice(n_scores, features.shape[1])
        covariance = np.tensordot(self.shares, self.covariances[:, rest, rest], 1)
        return np.asarray(((features[:, rest] @ covariance) * features[:, rest]).sum(axis=1))

    def second_moments(self, columns: slice) -> Floats:
        """For each model, the expected outer product of those coefficients."""
        means = self.means[:, columns]
        return self.covariances[:, columns, columns] + means[:, :, None] * means[:, None, :]


def as_chances(cumulative: Floats) -> Floats:
    """From P(grade <= k) for each cut to P(grade = k) for each grade."""
    return np.diff(cumulative.clip(max=1.0), axis=1, prepend=0.0, append=1.0)
