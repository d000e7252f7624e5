"""What the features say of who wins a duel: a blend of a linear, a smooth and a tree score."""

from typing import NamedTuple

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.models.fusion.scores.samples import dense_sample
from ordcore.models.fusion.scores.smooth_score import Candidate, SmoothScore, search_smooth
from ordcore.models.fusion.scores.tree_score import TreeScore, fit_trees
from ordcore.models.fusion.scores.views import View
from ordcore.solvers.paired.duel_ridge import fit_blend
from ordcore.solvers.paired.duels import Duels

MIN_ITEMS_FOR_TREES = 150
# Of many more than these, a sample teaches the score. Every duel still counts for its own items.
ENOUGH_ITEMS, ENOUGH_DUELS = 100_000, 500_000


class VoteScore(NamedTuple):
    """In logits of winning. The parts' weights are folded into them."""

    linear: SmoothScore
    smooth: SmoothScore
    trees: TreeScore
    offset: Floats

    def __call__(self, X: Floats) -> Floats:
        return self.linear(X) + self.smooth(X) + self.trees(X) + self.offset


class VoteFit(NamedTuple):
    score: VoteScore
    # Each item's score without its own duels: how it would fare as a new item. Their mean is 0.
    held_out: Floats
    smooth: Candidate


def fit_vote_score(
    X: Floats, duels: Duels, views: dict[str, View], rng: np.random.Generator
) -> VoteFit:
    if (sample := dense_sample(duels, len(X), ENOUGH_ITEMS, ENOUGH_DUELS)) is None:
        return _fit(X, duels, views, rng)
    fit = _fit(X[sample.items], sample.duels, views, rng)
    held_out = fit.score(X)
    held_out[sample.items] = fit.held_out
    score = fit.score._replace(offset=fit.score.offset - held_out.mean())
    return VoteFit(score, held_out - held_out.mean(), fit.smooth)


def _fit(X: Floats, duels: Duels, views: dict[str, View], rng: np.random.Generator) -> VoteFit:
    with progress.stage("Fitting a smooth score"):
        linear, smooth = search_smooth(X, duels, views, rng)
    trees = TreeScore(np.zeros((0, 1), np.int64), np.zeros((0, 1)), np.zeros((0, 2)))
    by_trees = np.zeros(len(X))
    if len(X) >= MIN_ITEMS_FOR_TREES and np.ptp(X, axis=0).any():
        with progress.stage("Growing trees"):
            trees, by_trees = fit_trees(X, duels, rng)
    columns = np.column_stack([linear.fit.held_out, smooth.fit.held_out, by_trees])
    weights = fit_blend(columns, duels)[0]
    if weights[2] == 0:
        trees = TreeScore._make(part[:0] for part in trees)
    score = VoteScore(
        SmoothScore(linear.basis, weights[0] * linear.fit.coef),
        SmoothScore(smooth.basis, weights[1] * smooth.fit.coef),
        trees._replace(values=weights[2] * trees.values),
        np.zeros(1),
    )
    held_out, step = (columns - columns.mean(axis=0)) @ weights, len(X) // 5000 + 1
    offset = np.mean(held_out[::step] - score(X[::step]), keepdims=True)
    return VoteFit(score._replace(offset=offset), held_out, smooth)
