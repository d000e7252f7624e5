"""How far a scale would hold if the votes were collected again."""

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.distinct import occurring
from ordcore.core.randomness import stream
from ordcore.grading.ranking.scores import Contests, Scores

N_SPLITS, MIN_ITEMS = 9, 4


def separation_reliability(scores: Floats, variances: Floats) -> float:
    """The share of the true scores' variance that the estimates account for."""
    return float(np.mean(scores**2) / np.mean(scores**2 + variances))


def split_half_reliability(scores: Scores) -> float:
    """The median correlation of scores from two halves of the votes, stepped up to all of them.

    The step is Spearman and Brown's. It is NaN if too few items have votes in both halves.
    """
    rng, duels, found = stream("halves"), scores.contests.duels, []
    n_items = len(scores.component)
    with progress.steps("Halving the votes", range(N_SPLITS)) as each_split:
        for _ in each_split:
            share = _share_in_one_half(scores.contests, rng)
            parts = share, 1 - share
            one, other = (
                occurring(n_items, duels.first[p > 0], duels.second[p > 0]) for p in parts
            )
            in_both = np.intersect1d(one, other, assume_unique=True)
            halves = np.array([scores.refit(part).strengths[in_both] for part in parts])
            if len(in_both) >= MIN_ITEMS and halves.std(axis=1).min() > 1e-9:
                found.append(max(np.corrcoef(halves)[0, 1], 0.0))
    return float(2 * np.median(found) / (1 + np.median(found))) if found else np.nan


def _share_in_one_half(contests: Contests, rng: np.random.Generator) -> Floats:
    """Of each duel. A count is split vote by vote, and a ranking stays whole."""
    count = np.maximum(contests.duels.weight.round(), 1).astype(np.int64)
    _, firsts, ranking = np.unique(contests.ranking, return_index=True, return_inverse=True)
    of_rankings = (rng.random(len(count)) < 0.5)[firsts[ranking]]
    return np.where(contests.ranking >= 0, of_rankings, rng.binomial(count, 0.5) / count)
