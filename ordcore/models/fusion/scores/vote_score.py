"""What the features say of who wins a duel: a blend of a linear, a smooth and a tree score."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.scores.smooth_score import (
    Candidate,
    SmoothScore,
    dense_sample,
    search_smooth,
)
from ordcore.models.fusion.scores.views import View
from ordcore.solvers.paired.duel_ridge import fit_blend
from ordcore.solvers.paired.duels import Duels, duel_derivatives
from ordcore.solvers.paired.features import N_BINS, forest_scores, grow_tree

N_FORESTS = 4
MAX_ROUNDS = 400
CHECK_EVERY = 20
RATE = 0.15
RIDGE = 3.0
MAX_OFFERED = 12
MIN_ITEMS_FOR_TREES = 150
# Of many more than these, a sample teaches the score. Every duel still counts for its own items.
ENOUGH_ITEMS, ENOUGH_DUELS = 100_000, 500_000


class TreeScore(NamedTuple):
    """Boosted trees: the mean of several cross-fitted forests."""

    features: Ints
    cuts: Floats
    values: Floats

    def __call__(self, X: Floats) -> Floats:
        parts = [forest_scores(X[at : at + 2048].T.copy(), *self) for at in range(0, len(X), 2048)]
        return np.concatenate([np.empty(0), *parts])


def fit_trees(X: Floats, duels: Duels, rng: np.random.Generator) -> tuple[TreeScore, Floats]:
    """The score, and each item's score from the forest that saw none of its duels."""
    edges = _bin_edges(X)
    bins = np.array([e.searchsorted(x) for e, x in zip(edges, X.T, strict=True)], np.uint8)
    fold = _item_folds(len(X), duels, rng)
    seen = [
        duels.where((fold[duels.first] != k) & (fold[duels.second] != k)) for k in range(N_FORESTS)
    ]
    depth = int(np.clip(np.log2(len(X)) - 5.5, 3, 6))
    n_offered = min(MAX_OFFERED, (2 * X.shape[1] + 2) // 3)
    # Among many features, those that proved useful are offered more often.
    credit = np.where(np.ptp(bins, axis=1) > 0, 5.0, 1e-9)
    scores, trees = np.zeros((N_FORESTS, len(X))), []
    best_loss, best_round, best_held_out = np.inf, 0, scores[0]
    for round_ in range(1, MAX_ROUNDS + 1):
        for forest in range(N_FORESTS):
            gradient, curvature, _ = duel_derivatives(seen[forest], scores[forest])
            drawn = rng.random(len(X)) < 0.6
            offered = np.argsort(rng.exponential(size=(depth, len(credit))) / np.sqrt(credit))
            features, cuts, values, leaf = grow_tree(
                bins,
                gradient * drawn,
                curvature * drawn,
                offered[:, :n_offered].copy(),
                1 + 0.5 * rng.random((depth, n_offered, N_BINS)),
                RIDGE,
            )
            scores[forest] += RATE * values[leaf]
            credit[features] += 1
            trees.append((features, edges[features, cuts], RATE * values / N_FORESTS))
        if round_ % CHECK_EVERY == 0:
            held_out = (scores - scores.mean(axis=1, keepdims=True))[fold, np.arange(len(X))]
            loss = fit_blend(held_out[:, None], duels)[1]
            if not loss < 0.997 * best_loss and round_ > best_round + CHECK_EVERY:
                break
            if loss < 0.998 * best_loss:
                best_loss, best_round, best_held_out = loss, round_, held_out
    kept = zip(*trees[: best_round * N_FORESTS], strict=True)
    return TreeScore(*map(np.array, kept)), best_held_out


def _bin_edges(X: Floats) -> Floats:
    """For each feature, the points midway between neighbouring values at its quantiles."""
    edges = np.empty((X.shape[1], N_BINS - 1))
    for at, column in enumerate(X.T):
        distinct = np.unique(column)
        lower = np.quantile(column, np.arange(1, N_BINS) / N_BINS, method="lower")
        below = np.arange(N_BINS - 1) if len(distinct) <= N_BINS else distinct.searchsorted(lower)
        edges[at] = 0.5 * (
            distinct.take(below, mode="clip") + distinct.take(below + 1, mode="clip")
        )
    return edges


def _item_folds(n_items: int, duels: Duels, rng: np.random.Generator) -> Ints:
    """Small groups of items that meet only each other stay together, so no duel is lost."""
    links = coo_array((np.ones(len(duels.won)), (duels.first, duels.second)), (n_items, n_items))
    group = connected_components(links, directed=False)[1]
    large = np.bincount(group)[group] > n_items / (3 * N_FORESTS)
    group = np.unique(np.where(large, n_items + np.arange(n_items), group), return_inverse=True)[1]
    return rng.permutation(group.max() + 1)[group] % N_FORESTS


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
    X: Floats, duels: Duels, views: list[View], parts: Parts, rng: np.random.Generator
) -> VoteFit:
    if (sample := dense_sample(duels, len(X), ENOUGH_ITEMS, ENOUGH_DUELS)) is None:
        return _fit(X, duels, views, parts, rng)
    items, among = sample
    fit = _fit(X[items], among, views, parts, rng)
    held_out = fit.score(X)
    held_out[items] = fit.held_out
    score = fit.score._replace(offset=fit.score.offset - held_out.mean())
    return VoteFit(score, held_out - held_out.mean(), fit.smooth)


def _fit(
    X: Floats, duels: Duels, views: list[View], parts: Parts, rng: np.random.Generator
) -> VoteFit:
    with progress.stage("Fitting a smooth score"):
        linear, smooth = search_smooth(X, duels, views, rng)
    trees = TreeScore(np.zeros((0, 1), np.int64), np.zeros((0, 1)), np.zeros((0, 2)))
    by_trees = np.zeros(len(X))
    if parts.trees and len(X) >= MIN_ITEMS_FOR_TREES and np.ptp(X, axis=0).any():
        with progress.stage("Growing trees"):
            trees, by_trees = fit_trees(X, duels, rng)
    columns = np.column_stack([linear.fit.held_out, parts.smooth * smooth.fit.held_out, by_trees])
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
