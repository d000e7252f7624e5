"""Bradley-Terry scores, under a normal prior whose variance the votes choose.

The prior keeps an unbeaten item's score finite. Its variance maximises the evidence, by MacKay's
fixed-point rule. Every rater's votes count alike.

With few votes, the posterior's mode is too close to 0 and too sure of itself. So the scores are the
mean of a variational normal approximation, which averages each vote's loss over the doubt in its
lead. By MacKay's approximation that turns loss(lead) into loss(slope * lead) / slope, where
slope = (1 + pi / 8 * the lead's variance) ** -1/2. One slope serves all the votes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import occurring
from ordcore.core.randomness import stream
from ordcore.inputs.votes.all_files import Votes
from ordcore.models.merged_votes import margins, merge
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.posterior import Posterior, posterior
from ordcore.solvers.paired.strengths import Sides, StrengthProblem, Strengths

# The prior's variance starts as if so many items had shown this one, and stays below the last.
PRIOR_ITEMS, USUAL_VARIANCE, MAX_VARIANCE = 1.0, 1.0, 25.0
MIN_DISPERSION = 0.1
MAX_ROUNDS, SETTLED, DRAWS_IN_A_ROUND = 30, 0.01, 12


class Contests(NamedTuple):
    """The votes in an order that does not depend on the files'. Equal votes are one duel."""

    # The rows of the items that have votes, sorted by id. Duels name items by their place here.
    items: Ints
    duels: Duels
    # Folded names, and for each duel an index into them.
    raters: NDArray[Any]
    rater: Ints
    # 1 if the duel's first item was listed on the first side, -1 if not, 0 if there are no sides.
    side: Floats
    is_sided: NDArray[np.bool_]
    ranking: Ints

    @classmethod
    def of(cls, votes: Votes, ids: Sequence[str]) -> Self:
        items = np.array(
            sorted(occurring(len(ids), votes.first, votes.second).tolist(), key=ids.__getitem__)
        )
        place = np.zeros(len(ids), np.int64)
        place[items] = np.arange(len(items))
        first, second = place[votes.first], place[votes.second]
        lead: Any = votes.outcome
        direction = 2 * (first < second) - 1
        answer = direction * lead
        if votes.strength is not None:
            lead = lead * margins(votes.strength, votes.weight)
            answer = np.unique(direction * lead, return_inverse=True)[1]
        side = direction * votes.has_sides
        apart = [votes.rater, answer, votes.is_sided, side, votes.ranking]
        duels, _, _, vote = merge(first, second, lead, votes.weight, apart)
        parts = votes.rater[vote], side[vote] * 1.0, votes.is_sided[vote], votes.ranking[vote]
        return cls(items, duels, votes.raters, *parts)

    @property
    def sides(self) -> Sides | None:
        """Those whose bias is to be removed."""
        return Sides(self.side * self.is_sided, self.rater) if self.is_sided.any() else None

    def components(self) -> Ints:
        """For each item, the number of its set of items that meet, from 0 for the largest."""
        shape, duels = (len(self.items),) * 2, self.duels
        links = coo_array((np.ones(len(duels.won)), (duels.first, duels.second)), shape)
        component = connected_components(links, directed=False)[1]
        return np.asarray(np.argsort(np.argsort(-np.bincount(component), kind="stable"))[component])


@dataclass
class Scores:
    contests: Contests
    component: Ints
    variance: float
    # The variance of a vote, as a share of a plain win's or loss's. Ties and strengths lower it.
    dispersion: float
    slope: float
    fit: Strengths

    def weighted(self, factors: Floats | float = 1.0) -> Duels:
        duels = self.contests.duels
        return duels._replace(weight=duels.weight * factors / self.dispersion)

    def refit(self, factors: Floats | float = 1.0) -> Strengths:
        """With each duel's weight times its factor."""
        duels, variance = self.weighted(factors / self.slope), self.variance * self.slope**2
        problem = StrengthProblem(duels, len(self.component), variance, self.contests.sides)
        return _times(problem.solve(self.slope * self.fit.strengths), 1 / self.slope)

    def doubt(self, n_draws: int) -> Posterior:
        duels, variance = self.weighted(1 / self.slope), self.variance * self.slope**2
        fitted = duels, self.contests.sides, _times(self.fit, self.slope), variance, self.component
        variances, draws = posterior(*fitted, n_draws, stream("ranks"))
        return Posterior(variances / self.slope**2, draws / np.float32(self.slope))


def fit_scores(votes: Votes, ids: Sequence[str]) -> Scores:
    contests = Contests.of(votes, ids)
    unfitted = Strengths(np.zeros(len(contests.items)), *np.empty((2, 0)))
    scores = Scores(contests, contests.components(), USUAL_VARIANCE, 1.0, 1.0, unfitted)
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
    n_determined = max(n_free - scores.doubt(DRAWS_IN_A_ROUND).variances.sum() / scores.variance, 0)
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
