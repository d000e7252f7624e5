"""How far each rater can be trusted, and whether any favours a side."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.data.names import as_keys
from ordcore.data.votes import Comparisons
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.strengths import Sides, StrengthProblem

# The prior spread of a rater's slope about that of the typical rater, which is 1.
SLOPE_SPREAD, MAX_SLOPE = 0.5, 1.5
# The prior odds that a rater answers the opposite question.
REVERSED_RATER_ODDS = 0.01
# A bias for a side is worth naming at this many standard errors, and this many logits.
BIAS_ERRORS, BIAS_LOGITS = 4.0, 0.3
MAX_NAMED = 10


def rater_slopes(duels: Duels, leads: Floats, rater: Ints) -> Floats:
    """Each rater's logistic slope on the held-out leads, as a multiple of the typical one.

    It is near 0 for one who guesses, and negative only for one who clearly reverses the others.
    """
    sign = np.ones(rater.max() + 1)
    for _ in range(2):
        typical = _slopes(duels, leads * sign[rater], 0 * rater, 1.0, 3.0)[0].item()
        scaled = leads * max(typical, 0.05)
        along, fit_along = _slopes(duels, scaled, rater, 1.0, SLOPE_SPREAD)
        against, fit_against = _slopes(duels, scaled, rater, -1.0, SLOPE_SPREAD)
        sign = np.where(fit_against + np.log(REVERSED_RATER_ODDS) > fit_along, -1.0, 1.0)
    return np.asarray(sign * np.where(sign > 0, along, -against).clip(0.0, MAX_SLOPE))


def _slopes(
    duels: Duels, leads: Floats, rater: Ints, mean: float, spread: float
) -> tuple[Floats, Floats]:
    """Each rater's most probable slope under a normal prior, and its log posterior."""
    slope = np.zeros(rater.max() + 1)
    for _ in range(25):
        logits = slope[rater] * leads + duels.offset
        chance = expit(logits)
        gradient = np.bincount(rater, duels.weight * (duels.won - chance) * leads)
        curvature = np.bincount(rater, duels.weight * chance * (1 - chance) * leads**2)
        step = (gradient - (slope - mean) / spread**2) / (curvature + spread**-2)
        if np.abs(step).max() < 1e-3:
            break
        slope += np.clip(step, -0.5, 0.5)
    loss = np.bincount(rater, duels.weight * (np.logaddexp(0, logits) - duels.won * logits))
    return slope, -loss - 0.5 * ((slope - mean) / spread) ** 2


def side_biased_raters(votes: Comparisons, features: Callable[[], Floats]) -> Iterator[str]:
    """Describe each rater who picks one side more often than the items' strengths explain.

    `features` gives a few linear ones for each item. Votes that list the winner first say nothing.
    """
    if votes.sided or not ((votes.outcome == 1).any() and (votes.outcome == -1).any()):
        return
    named = votes.rater is not None
    keys = as_keys(votes.rater) if votes.rater is not None else np.zeros(len(votes.first), str)
    names, rater = np.unique(keys, return_inverse=True)
    # A count may be one vote repeated, which is no further sign of a bias.
    weight = np.minimum(votes.weight, 1.0)
    decided = np.bincount(rater, weight * np.abs(votes.outcome)) + 1e-9
    excess = np.bincount(rater, weight * votes.outcome)
    z_score = np.abs(excess) / np.sqrt(decided) * (np.abs(excess) > 0.1 * decided)
    suspects = np.argsort(-z_score)[: min(MAX_NAMED, (z_score > BIAS_ERRORS).sum())]
    if not len(suspects):
        return
    first, second = votes.first.astype(np.uint32), votes.second.astype(np.uint32)
    duels = Duels(first, second, 0.5 + 0.5 * votes.outcome, weight, 0 * weight)
    sides = Sides(np.ones(len(rater)), rater)
    problem = StrengthProblem(duels, len(votes.items), 3.0, sides, features())
    biases = problem.solve().biases
    for at in suspects:
        if abs(biases[at]) > max(BIAS_LOGITS, BIAS_ERRORS * problem.bias_error(at)):
            who = f"rater {str(names[at])!r}" if named and names[at] else "the raters"
            share = 0.5 + 0.5 * abs(excess[at]) / decided[at]
            yield f"{who} ({'first' if excess[at] > 0 else 'second'} in {share:.0%} of votes)"
