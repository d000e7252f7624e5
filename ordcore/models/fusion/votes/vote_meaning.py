"""Whether a vote means "has the higher grade", and if so the grades that the votes then imply.

People mostly vote on a fine scale, and err more on close pairs, as Bradley and Terry have it. But
votes that come from grades say much more: a chain of five wins spans five grades. The data choose
between the two meanings, by which better predicts votes that it has not seen.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows
from ordcore.data.votes import Comparisons
from ordcore.latent.model import VoteModel
from ordcore.solvers.paired.answers import PROBIT_SCALE
from ordcore.solvers.paired.belief_propagation import sweep

# The meanings are fitted and compared on at most about this many pairs.
SAMPLE = 20_000
# The nats by which this meaning must predict the votes better than the strengths do.
CLEAR_GAIN = 8.0
# Votes that are predicted with less loss than this, in nats, cannot be far from meaning grades.
SMALL_LOSS = 0.03
# This meaning is not tried if it trails the strengths by these nats plus this share of their loss.
DEFICIT_NATS, DEFICIT_SHARE = 15.0, 0.05
# An item was not drawn as the others were, if its number of pairs is off by so many deviations.
UNEVEN = 3.0
# The logits of three chances: of the wrong winner, and of a tie, between different grades; and of
# a winner between equal ones. If that were common, the votes would not mean grades.
START, BOUNDS = (-2.5, -3.0, -2.0), ((-6.5, -0.2), (-6.5, 0.0), (-5.0, -2.0))


def count_by_pair(model: VoteModel) -> Comparisons:
    """A row for each pair, from the votes that are no proxy's, each by its rater's slope.

    The column `counts` has the weight of the first item's wins, of the ties, and of its losses.
    `strength_loss` is the loss of those votes under the scores, had they not seen them.
    """
    fit, votes = model.fit, model.fit.merged.votes
    slope, tied = fit.slopes.values[fit.merged.rater], votes.outcome == 0
    won = fit.merged.won - tied / 2
    counts = (fit.weight * np.abs(slope))[:, None] * np.column_stack([won, tied, 1 - won - tied])
    (lead, variance), margin = fit.held_out_leads(), fit.cuts.tie_margins()
    wins, losses = expit([lead - margin, -lead - margin] / np.sqrt(1 + PROBIT_SCALE * variance))
    chances = np.column_stack([wins, 1 - wins - losses, losses])
    loss = -(counts * np.log(chances.clip(min=1e-9))).sum(axis=1)
    is_turned = (votes.first > votes.second) != (slope < 0)
    counts[is_turned] = counts[is_turned, ::-1]
    pairs = np.sort([votes.first, votes.second], axis=0)
    firsts, pair = distinct_rows(pairs)
    sums = np.column_stack([np.bincount(pair, each) for each in counts.T])
    extra = {"counts": sums, "strength_loss": np.bincount(pair, loss)}
    return Comparisons.unchecked(*pairs[:, firsts], extra=extra)


class GradeBeliefs:
    """What the votes say of each compared item's grade, if they mean "has the higher grade"."""

    def __init__(
        self, pairs: Comparisons, n_items: int, n_grades: int, noise: Floats | None = None
    ) -> None:
        """The `noise` of an earlier fit stays as it is."""
        self._first, self._second = (
            np.asarray(each, np.uint32) for each in (pairs.first, pairs.second)
        )
        self._noise, self._fits_noise = np.array(START), noise is None
        self._counts = pairs.extra["counts"]
        self._sample = sample = slice(None, None, len(pairs.first) // SAMPLE + 1)
        self._total = self._counts[sample].sum()
        self._strength_loss = pairs.extra["strength_loss"][sample].sum()
        self._has_ties = bool(self._counts[:, 1].any())
        if noise is not None:
            self._noise, self._has_ties = noise[:-1], bool(noise[-1])
        self._messages = np.zeros((len(pairs.first), 2, n_grades))
        self._received = np.zeros((n_items, n_grades))
        self._relations, self._balance = np.empty((0, 3)), np.zeros((n_items, n_grades))

    def update(self, prior: Floats, rounds: int) -> None:
        """Pass messages from each item's prior, and fit the votes' noise, in turn."""
        if not self._has_ties:
            # Votes that never join equal grades would favour spreading the grades evenly. Dividing
            # by the chance that two items differ in grade, once for each vote, undoes that.
            shares = prior.mean(axis=0)
            self._balance = np.outer(self._n_drawn(shares), shares / (1 - shares @ shares))
        log_prior = np.log(prior + 1e-9) + self._balance
        for _ in range(rounds):
            logs = self._counts @ np.log(self._chances(self._noise)).T
            factors = np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-6
            for _ in range(2):
                self._relations = sweep(
                    self._first, self._second, factors, log_prior, self._received, self._messages
                )
            if self._fits_noise:
                self._noise = minimize(
                    lambda at: self._loss(at) / self._total, self._noise, bounds=BOUNDS
                ).x

    @property
    def noise(self) -> Floats:
        """The three logits, and whether the raters could tie."""
        return np.append(self._noise, self._has_ties)

    def likelihoods(self) -> Floats:
        """For each item and grade, from the votes alone. Each row sums to 1."""
        return np.asarray(softmax(self._received + self._balance, axis=1))

    def fit_better_than_strengths(self) -> bool:
        """Whether this meaning predicts the votes clearly better, or else almost perfectly."""
        loss = self._loss(self._noise)
        return bool(self._strength_loss - loss > CLEAR_GAIN or loss < SMALL_LOSS * self._total)

    def fit_far_worse_than_strengths(self) -> bool:
        """Whether this meaning predicts the votes badly, and much worse than the strengths do."""
        limit = DEFICIT_NATS + (1 + DEFICIT_SHARE) * self._strength_loss
        return self._loss(self._noise) > max(limit, 10 * SMALL_LOSS * self._total)

    def _n_drawn(self, shares: Floats) -> Floats:
        """Each item's number of pairs, as the design would have it whatever the item's grade.

        If pairs are drawn evenly, that is the mean number. An item with far more or fewer than any
        grade would give it was not drawn so, and its own number counts.
        """
        own = np.bincount(np.append(self._first, self._second), minlength=len(self._received))
        fewest, most = own.mean() * (1 - np.sort(shares)[[-1, 0]]) / (1 - shares @ shares)
        is_usual = (own > fewest - UNEVEN * fewest**0.5) & (own < most + UNEVEN * most**0.5)
        return np.where(is_usual, own.mean(), own)

    def _chances(self, noise: Floats) -> Floats:
        """Of a win, a tie and a loss, if the first grade is above, equal to or below the second."""
        wrong, missed, split = expit(noise)
        missed *= self._has_ties
        above = np.array([(1 - missed) * (1 - wrong), missed + 1e-12, (1 - missed) * wrong])
        return np.array([above, [split / 2, 1 - split, split / 2], above[::-1]])

    def _loss(self, noise: Floats) -> float:
        chances = self._relations[self._sample] @ self._chances(noise)
        if not self._has_ties:  # They may have been dropped or forbidden, so only winners count.
            chances /= chances[:, :1] + chances[:, 2:]
        return -float(np.vdot(self._counts[self._sample], np.log(chances)))
