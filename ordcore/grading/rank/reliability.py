"""How far the scores would hold with other votes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, occurring
from ordcore.core.randomness import stream
from ordcore.latent.model import VoteModel
from ordcore.latent.terms import PROMPTS

N_SPLITS, MIN_ITEMS = 9, 4


def separation_reliability(scores: Floats, variances: Floats) -> float:
    """The share of the true scores' variance that the estimates account for."""
    return float(scores.var() / (scores.var() + variances.mean() + 1e-300))


def split_half_reliability(model: VoteModel) -> float:
    """The median correlation of scores from two halves of the votes, stepped up to all of them.

    The step is Spearman and Brown's. It is NaN if too few items have votes in both halves.
    """
    rng, votes, n_items, found = stream("halves"), model.merged.votes, model.merged.n_items, []
    unit, is_whole = _units(model)
    count = np.maximum(votes.counts().round(), 1).astype(np.int64)
    count = np.where(is_whole, 1, count)[np.unique(unit, return_index=True)[1]]
    is_free = np.isnan(model.fit.items.anchors)
    with progress.steps("Halving the votes", range(N_SPLITS)) as each_split:
        for _ in each_split:
            share = (rng.binomial(count, 0.5) / count)[unit]
            parts = share, 1 - share
            one, other = (
                occurring(n_items, votes.first[p > 0], votes.second[p > 0]) for p in parts
            )
            in_both = np.intersect1d(one[is_free[one]], other, assume_unique=True)
            if len(in_both) < MIN_ITEMS:
                continue
            halves = np.array([model.refitted_scores(part)[in_both] for part in parts])
            if halves.std(axis=1).min() > 1e-9:
                found.append(max(np.corrcoef(halves)[0, 1], 0.0))
    return float(2 * np.median(found) / (1 + np.median(found))) if found else np.nan


def _units(model: VoteModel) -> tuple[Ints, NDArray[np.bool_]]:
    """A number for each row, shared by those that go to the same half.

    Also whether the row goes there whole. If not, its count is split vote by vote.
    """
    votes = model.merged.votes
    kind, number = np.zeros(len(votes.first), np.int64), np.arange(len(votes.first))
    is_whole = np.zeros(len(kind), bool)
    repeats = model.fit.repeats
    if repeats is not None and (is_repeated := repeats.factors < 1).any():
        rows: Any = np.flatnonzero(model.main_rows)[is_repeated]
        kind[rows], number[rows], is_whole[rows] = 1, repeats.question[is_repeated], True
    if votes.ranking is not None:
        rows = votes.ranking >= 0
        kind[rows], number[rows] = 2, votes.ranking[rows]
    if votes.cluster is not None and any(PROMPTS in fit.terms.places for fit in model.fits):
        rows = votes.cluster >= 0
        kind[rows], number[rows], is_whole[rows] = 3, votes.cluster[rows], True
    return distinct_rows([kind, number]).codes, is_whole
