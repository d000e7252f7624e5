"""Bradley-Terry scores, under a normal prior whose variance the votes choose.

The prior keeps an unbeaten item's score finite. Its variance maximises the evidence, by MacKay's
fixed-point rule. Every rater's votes count alike.

With few votes, the posterior's mode is too close to 0 and too sure of itself. So the scores are the
mean of a variational normal approximation, which averages each vote's loss over the uncertainty of
its lead. By MacKay's approximation that turns loss(lead) into loss(slope * lead) / slope, where
slope = (1 + pi / 8 * the lead's variance) ** -1/2. One slope serves all the votes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.core.randomness import stream
from ordcore.data.votes import Comparisons
from ordcore.grading.vote_graph import connected_sets
from ordcore.models.merged_votes import MergedVotes, merge_votes
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.posterior import Posterior, posterior
from ordcore.solvers.paired.strengths import StrengthProblem, Strengths

# The prior's variance starts as if so many items had shown this one, and stays below the last.
PRIOR_ITEMS, USUAL_VARIANCE, MAX_VARIANCE = 1.0, 1.0, 25.0
MIN_DISPERSION = 0.1
MAX_ROUNDS, SETTLED, DRAWS_IN_A_ROUND = 30, 0.01, 12


@dataclass
class Scores:
    merged: MergedVotes
    component: Ints
    variance: float
    # The variance of a vote, as a share of a plain win's or loss's. Ties and strengths lower it.
    dispersion: float
    slope: float
    fit: Strengths

    def weighted(self, factors: Floats | float = 1.0) -> Duels:
        duels = self.merged.duels
        return duels._replace(weight=duels.weight * factors / self.dispersion)

    def refit(self, factors: Floats | float = 1.0) -> Strengths:
        """With each duel's weight times its factor."""
        duels, variance = self.weighted(factors / self.slope), self.variance * self.slope**2
        problem = StrengthProblem(duels, len(self.component), variance, self.merged.sides)
        return _times(problem.solve(self.slope * self.fit.strengths), 1 / self.slope)

    def posterior(self, n_draws: int) -> Posterior:
        duels, variance = self.weighted(1 / self.slope), self.variance * self.slope**2
        fitted = duels, self.merged.sides, _times(self.fit, self.slope), variance, self.component
        variances, draws = posterior(*fitted, n_draws, stream("ranks"))
        return Posterior(variances / self.slope**2, draws / np.float32(self.slope))


def fit_scores(votes: Comparisons) -> Scores:
    """It uses no features. A slight preference counts as little more than a tie."""
    merged = merge_votes(votes.changed(items=votes.items[:, :0]), by_answer=True)
    assert merged is not None
    merged.duels = duels = merged.duels._replace(won=merged.won_by_strength)
    component = connected_sets(len(merged.rows), duels.first, duels.second)
    unfitted = Strengths(np.zeros(len(merged.rows)), *np.empty((2, 0)))
    scores = Scores(merged, component, USUAL_VARIANCE, 1.0, 1.0, unfitted)
    for _ in range(MAX_ROUNDS):
        scores.fit, before = scores.refit(), (scores.variance, scores.dispersion, scores.slope)
        after = scores.variance, scores.dispersion, scores.slope = _next_settings(scores)
        if np.allclose(before, after, rtol=SETTLED):
            break
    scores.fit = scores.refit()
    return scores


def _next_settings(scores: Scores) -> tuple[float, float, float]:
    """The prior's variance, the dispersion and the slope that the present fit implies."""
    duels, strengths = scores.weighted(), scores.fit.strengths
    n_free = len(strengths) - scores.component.max() - 1
    n_determined = max(
        n_free - scores.posterior(DRAWS_IN_A_ROUND).variances.sum() / scores.variance, 0
    )
    squares = (strengths**2).sum() + PRIOR_ITEMS * USUAL_VARIANCE
    variance = min(squares / (n_determined + PRIOR_ITEMS), MAX_VARIANCE)
    # A share won with mean p has the variance p(1 - p), less the mean of won(1 - won).
    chance = expit(scores.slope * duels.leads(strengths))
    partial, whole = (duels.weight @ (each * (1 - each)) for each in (duels.won, chance))
    dispersion = max(1 - float(partial / whole), MIN_DISPERSION)
    # The leads' variances, each times its vote's curvature, add up to n_determined.
    lead_variance = n_determined / (scores.slope * whole)
    return variance, dispersion, float(1 + np.pi / 8 * lead_variance) ** -0.5


def _times(fit: Strengths, factor: float) -> Strengths:
    return Strengths(
        strengths=fit.strengths * factor,
        variances=fit.variances * factor**2,
        biases=fit.biases * factor,
    )
