"""Whether two sets of items are alike, and if not, in which columns they differ.

Each value becomes a normal score by its rank in the first set, so units and long tails do not
matter. A column differs if the mean of those scores, or of their sizes, differs both clearly and
by much. The first shows a shift, and the second a change of spread.
"""

from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints

# The chance that any column of two samples of one population differs clearly.
FALSE_ALARMS = 0.002
# A difference of fewer standard deviations is too small to matter.
MIN_DIFFERENCE = 0.5
KNOT_SCORES = np.linspace(-2.5, 2.5, 21)
# The score of a value that is beyond all others by so many times their range.
FAR, RANGES = 6.0, 4.0
# Of more rows than this, a sample serves.
SAMPLE = 5000
_NORMAL = NormalDist()


class Profile(NamedTuple):
    """A set of items, in brief."""

    # For each column, some of its values in order, and their normal scores.
    knots: Floats
    scores: Floats
    # For each column: the mean, deviation and skewness of the scores, and then of their sizes. An
    # infinite deviation leaves out that test.
    means: Floats
    spreads: Floats
    skews: Floats
    # The number of independent items that the set is worth.
    size: Floats

    @classmethod
    def of(cls, X: Floats, weight: Floats | None = None) -> Self:
        """The weights count in the moments. The ranks only fix a scale, and ignore them."""
        X, weight = _sampled(X, weight)
        knots, scores = _normal_scores(X)
        probes, share = _probes(X, knots, scores), weight / weight.sum()
        means = np.tensordot(share, probes, 1)
        variances, thirds = (np.tensordot(share, (probes - means) ** n, 1) for n in (2, 3))
        skews = thirds / (variances + 1e-12) ** 1.5
        return cls(knots, scores, means, np.sqrt(variances), skews, np.array(1 / (share @ share)))

    def is_of(self, X: Floats) -> bool:
        """Whether these are the very items, in any order."""
        knots = _normal_scores(_sampled(X, None)[0])[0]
        return knots.shape == self.knots.shape and np.allclose(knots, self.knots, atol=1e-4)

    def differences(
        self, X: Floats, weight: Floats | None = None, group: Ints | None = None
    ) -> Floats:
        """For each column, by how many standard deviations `X` differs; or 0 if it does not.

        Items of one `group` do not count as independent.
        """
        group = None if group is None else _sampled(X, group)[1]
        X, weight = _sampled(X, weight)
        probes, share = _probes(X, self.knots, self.scores), weight / weight.sum()
        means = np.tensordot(share, probes, 1)
        own_spreads = np.sqrt(np.tensordot(share, (probes - means) ** 2, 1))
        gaps = (means - self.means) / np.maximum(np.maximum(self.spreads, own_spreads), 1e-6)
        inverse_size = share @ share * design_effect(probes, group)
        errors = np.sqrt(inverse_size + 1 / self.size)
        clear = -_NORMAL.inv_cdf(FALSE_ALARMS / (2 * max(np.isfinite(self.spreads).sum(), 1)))
        # The mean of a few skewed values has a long tail (Cornish and Fisher's first term).
        tail = np.sign(gaps) * self.skews * (inverse_size**2 - self.size**-2) / errors**3
        least = errors * (clear + tail.clip(min=0.0) * (clear**2 - 1) / 6)
        differs = np.abs(gaps) > np.maximum(least, MIN_DIFFERENCE)
        return np.asarray((np.abs(gaps) * differs).max(axis=1, initial=0.0))


def design_effect(values: Floats, group: Ints | None) -> Floats:
    """How many times more a mean over the rows varies for their being alike within groups."""
    if group is None or (n_groups := len(np.unique(group))) in (1, len(group)):
        return np.ones(values.shape[1:])
    centred = values - values.mean(axis=0)
    totals = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(totals, group, centred)
    by_group = (totals**2).sum(axis=0) * n_groups / (n_groups - 1)
    return np.asarray(np.maximum(by_group / ((centred**2).sum(axis=0) + 1e-12), 1.0))


def sampled_rows(X: Floats, limit: int) -> Ints:
    """Rows spread evenly through the sorted items, so that their order does not matter."""
    order = np.argsort((X * np.sin(1.0 + np.arange(X.shape[1]))).sum(axis=1))
    return order[:: len(X) // limit + 1]


def _sampled(X: Floats, by_row: Any) -> tuple[Floats, Any]:
    rows = sampled_rows(X, SAMPLE) if len(X) > SAMPLE else slice(None)
    return X[rows], (np.ones(len(X)) if by_row is None else by_row)[rows]


def _normal_scores(X: Floats) -> tuple[Floats, Floats]:
    ordered, n = np.sort(X.T), len(X)
    levels = np.array([0.0, *map(_NORMAL.cdf, KNOT_SCORES), 1.0])
    knots = ordered[:, np.round(levels * (n - 1)).astype(np.int64)]
    # Equal values share the middle of their ranks.
    ranks = [
        column.searchsorted(at, "left") + column.searchsorted(at, "right")
        for column, at in zip(ordered, knots, strict=True)
    ]
    scores = np.vectorize(_NORMAL.inv_cdf, [float])(np.reshape(ranks, knots.shape) / (2 * n))
    low, high = knots[:, :1], knots[:, -1:]
    far = FAR * (high > low)
    reach = RANGES * (high - low)
    return np.hstack([low - reach, knots, high + reach]), np.hstack([-far, scores, far])


def _probes(X: Floats, knots: Floats, scores: Floats) -> Floats:
    """By row and column: the score, and its size."""
    columns = [np.interp(*each) for each in zip(X.T, knots, scores, strict=True)]
    found = np.reshape(columns, X.shape[::-1]).T
    return np.stack([found, np.abs(found)], axis=2)
