"""A rater who votes on one pair again may only repeat themselves, which says nothing new.

Or each vote may be about something else, as when the items are systems and no column names the
prompt. The correlation of the votes' residuals shows which it is. At a correlation r, each of m
votes counts for 1 / (1 + (m - 1) r), which is Kish's design effect.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows
from ordcore.latent.merged_votes import MergedVotes

# A correlation starts to count at this many standard errors, and counts in full at one more.
MIN_ERRORS = 2.5


class Repeats:
    def __init__(self, merged: MergedVotes) -> None:
        votes, self._n_raters = merged.votes, len(merged.raters)
        self.factors, self._exist = np.ones(len(votes.first)), False
        if not any(merged.raters):
            return
        keys = [merged.rater, *np.sort([votes.first, votes.second], axis=0)]
        # A question is a pair of items, as put to one rater on one prompt.
        firsts, self.question = distinct_rows(keys + [votes.cluster] * (votes.cluster is not None))
        self._rater, self._count = merged.rater[firsts], np.maximum(votes.counts(), 1.0)
        self._signed = np.where(votes.first < votes.second, self._count, -self._count)
        self._sizes = np.bincount(self.question, self._count)
        self._sizes[np.array(merged.raters)[self._rater] == ""] = 1.0
        self._exist = bool((self._sizes > 1).any())

    def estimate(self, residuals: Floats) -> bool:
        """Set the factor on each row's weight, and say whether any is below 1."""
        if not self._exist:
            return False
        others = self._sizes - 1
        sums = np.bincount(self.question, self._signed * residuals)
        squares = np.bincount(self.question, self._count * residuals**2)
        # The products of different votes' residuals: their sum, its greatest possible value, and
        # its variance if the votes are independent.
        moments = (sums**2 - squares) * (others > 0), others * squares
        variance = 2 * squares**2 * others / self._sizes
        by_rater = np.array(
            [np.bincount(self._rater, each, self._n_raters) for each in (*moments, variance)]
        )
        own, clarity = _correlation(*by_rater)
        common = np.prod(_correlation(*(by_rater @ (1 - clarity))))
        correlation = clarity * own + (1 - clarity) * common
        self.factors = (1 / (1 + others * correlation[self._rater]))[self.question]
        return bool(self.factors.min() < 1)


def _correlation(products: Floats, greatest: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The estimate, and from 0 to 1 how clearly it is above 0."""
    errors = products / np.sqrt(variance + 1e-300)
    return (products / (greatest + 1e-300)).clip(0, 1), (errors - MIN_ERRORS).clip(0, 1)
