"""Each rater's slope, from how well the other raters' votes predict theirs.

A rater is sound, guesses (a slope of 0) or is reversed (a negative one). The sound ones' slopes
have a normal prior, whose spread the votes choose. So raters who are alike all get about 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ordcore.core import distinct
from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.answers import Answers, log_chances

# The prior counts of raters who are sound, who guess, and who are reversed.
PRIOR_KINDS = np.array([19.2, 0.6, 0.2])
# The spread of the sound raters' slopes starts as if so many raters had shown this one.
PRIOR_RATERS, USUAL_SPREAD = 1.0, 0.25
LEAST_SLOPE, MOST_SLOPE = 0.15, 4.0
# Until the raters are judged, none has more than this share of the votes' weight.
MAX_SHARE = 0.25
# The step in a slope by which its derivatives are measured.
STEP = 0.05


class HeldOut(NamedTuple):
    """For each row, what the other raters' votes say of it."""

    answers: Answers
    rater: Ints
    # The part of the lead that the rater's slope multiplies, its variance, and the other part.
    lead: Floats
    variance: Floats
    offset: Floats
    # A rater's votes on one item share the error in its score, so each counts for less.
    weight: Floats

    def log_likelihoods(self, slopes: Floats) -> Floats:
        """Of each rater's votes, at that rater's slope."""
        slope = slopes[self.rater]
        logs = log_chances(self.answers, slope * self.lead + self.offset, slope**2 * self.variance)
        return distinct.totals(self.rater, self.weight * logs, len(slopes))


class Slopes:
    def __init__(self, totals: Floats, names: list[str]) -> None:
        """`totals` has the weight of each rater's votes."""
        # Votes that have no name may be many people's, so they count as that many typical raters.
        is_named = (np.array(names) != "") & (totals > 0)
        typical = np.median(totals[is_named]) if is_named.any() else np.inf
        self._people = np.where(is_named, 1.0, np.maximum(totals / typical, totals > 0))
        # As multiples of the slope of the typical sound vote.
        self.values = np.ones(len(totals))
        self._totals, self._sizes, self._signs = totals, np.ones(len(totals)), np.ones(len(totals))
        self._mean, self._spread = 1.0, USUAL_SPREAD
        # Each rater's probability of being sound, of guessing and of being reversed.
        self.kinds = np.outer([1.0, 0.0, 0.0], np.ones(len(totals)))
        # From -1 to 1, how clearly each rater's own votes show that they are sound.
        self._leaning = np.zeros(len(totals))

    def first_weights(self) -> Floats:
        """A factor on each rater's votes, so that the busiest cannot outvote those who judge."""
        totals = self._totals
        most = (totals.sum() - totals) * MAX_SHARE / (1 - MAX_SHARE)
        most = np.maximum(most, np.median(totals[totals > 0]))
        return np.asarray(most / np.maximum(totals, most))

    def update(self, held: HeldOut, pace: float) -> float:
        """Take the share `pace` of a step. It returns the mean change of a vote's slope."""
        signed, before = self._signs * self._sizes, self.values
        here, above, below, opposite, guessing = (
            held.log_likelihoods(signed * factor) for factor in (1, 1 + STEP, 1 - STEP, -1, 0)
        )
        gradient = (above - below) / (2 * STEP * self._sizes)
        information = np.maximum(2 * here - above - below, 0.0) / (STEP * self._sizes) ** 2
        variance = (self._spread * self._mean) ** 2
        # The log of the likelihood's average over the prior, less its value at the present size.
        averaging = -0.5 * np.log1p(information * variance)
        averaging -= 0.5 * (self._sizes - self._mean) ** 2 / variance
        along, against = np.where(self._signs > 0, [here, opposite], [opposite, here]) + averaging
        counts = PRIOR_KINDS + self.kinds @ (self._totals > 0)
        self.kinds = softmax(np.array([along, guessing, against]) + np.log(counts)[:, None], axis=0)
        self._leaning = np.tanh((along - against) / 2) * (1 - self.kinds[1])
        stays = self._turn_round(np.abs(along - against))
        self._resize(gradient * stays, information * stays, 1 - self.kinds[1])
        values = (self.kinds[0] - self.kinds[2]) * self._sizes
        # Where the signs were not all changed at once, a rater keeps theirs for now.
        values = np.abs(values) * self._signs
        judging = self._totals * (1 - self.kinds[1]) + 1e-300
        values /= max(np.average(np.abs(values), weights=judging), LEAST_SLOPE)
        self.values = before + pace * (values - before)
        return float(np.average(np.abs(values - before), weights=self._totals))

    def majority(self) -> float:
        """How many more of the raters are sound than reversed, as far as their votes show."""
        return float(self._people @ (self._signs * np.abs(self._leaning)))

    def mirror(self) -> None:
        """For scores that have all changed their sign. The votes are then just as likely."""
        self.values, self._signs, self.kinds = -self.values, -self._signs, self.kinds[::-1]

    def _turn_round(self, evidence: Floats) -> Floats:
        """Change the signs that are wrong, and say which raters' were right.

        Two equal camps each find the other reversed, so at most half of the votes turn at once.
        """
        is_wrong = self._signs * (self.kinds[0] - self.kinds[2]) < 0
        weight = self._totals * self.first_weights()
        wrong = np.flatnonzero(is_wrong)[np.argsort(-evidence[is_wrong], kind="stable")]
        self._signs[wrong[: max((weight[wrong].cumsum() <= weight.sum() / 2).sum(), 1)]] *= -1
        return 1.0 * ~is_wrong

    def _resize(self, gradient: Floats, information: Floats, judges: Floats) -> None:
        """Newton's step for the sizes of the slopes, and then their prior's mean and spread."""
        variance = (self._spread * self._mean) ** 2
        share = judges / (1 + information * variance)
        by_mean = share @ (gradient + information * (self._sizes - self._mean)) + 1 - self._mean
        step = np.clip(by_mean / (share @ information + 1), -0.3, 0.3)
        self._mean = float(np.clip(self._mean + step, 2 * LEAST_SLOPE, MOST_SLOPE))
        step = (gradient + (self._mean - self._sizes) / variance) / (information + 1 / variance)
        self._sizes = (self._sizes + step.clip(-0.5, 0.5)).clip(LEAST_SLOPE, MOST_SLOPE)
        squares = judges @ (self._sizes / self._mean - 1) ** 2 + PRIOR_RATERS * USUAL_SPREAD**2
        self._spread = float(np.sqrt(squares / ((judges - share).sum() + PRIOR_RATERS)))
