"""From a score to a probability for every grade."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints


class Link(NamedTuple):
    """P(grade <= k) = logistic(cuts[k] - slope * score)."""

    slope: float
    cuts: Floats

    def probabilities(self, scores: Floats) -> Floats:
        edges = np.concatenate([[-np.inf], self.cuts, [np.inf]]) - self.slope * scores[:, None]
        low, high = edges[:, :-1], edges[:, 1:]
        # Subtract in the nearer tail, where small probabilities keep their digits.
        return np.where(low > 0, expit(-low) - expit(-high), expit(high) - expit(low))


def median_positions(probabilities: Floats) -> Ints:
    return np.asarray((probabilities.cumsum(axis=1)[:, :-1] < 0.5).sum(axis=1))


def on_full_scale(cuts: Floats, present: Ints, n_grades: int) -> Floats:
    """Thresholds between all declared grades, which leave no room for the absent ones."""
    padded = np.concatenate([[-np.inf], cuts, [np.inf]])
    return padded[np.searchsorted(present, np.arange(n_grades - 1), side="right")]
