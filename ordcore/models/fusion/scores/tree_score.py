"""A score of boosted trees, learned from duels: the mean of several cross-fitted forests."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.boosting import N_BINS, forest_scores, grow_tree
from ordcore.solvers.paired.duel_ridge import fit_blend
from ordcore.solvers.paired.duels import Duels, duel_derivatives

N_FORESTS = 4
MAX_ROUNDS = 400
CHECK_EVERY = 20
RATE = 0.15
RIDGE = 3.0
MAX_OFFERED = 12


class TreeScore(NamedTuple):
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
