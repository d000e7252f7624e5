"""A linear plus RBF score, learned from duels, with its view, metric, width and penalty chosen.

Each choice is judged by the duels' loss under scores that leave each item's own duels out.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.randomness import stream
from ordcore.models.fusion.scores.views import View
from ordcore.solvers.paired.duel_ridge import RidgeFit, fit_blend, fit_features
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.features import turn_into_similarities

N_LANDMARKS = 300
PENALTY_STEP = 4.0
WALKS = (1 / PENALTY_STEP, PENALTY_STEP)
MAX_AXES = 100
# Of many more than these, a sample chooses the view, the metric, the width and the penalty.
SEARCH_ITEMS, SEARCH_DUELS = 5000, 20_000
# Closer to interpolation than this, first-order held-out scores are too good to be true.
# With few duels for each item, it is the duels that are interpolated first.
MAX_LEVERAGE, MAX_DUEL_LEVERAGE = 0.65, 1 / 3


class Basis(NamedTuple):
    """Linear features, then the similarity to each landmark. `axes` is the learned metric."""

    view: View
    axes: Floats
    landmarks: Floats

    def __call__(self, X: Floats) -> Floats:
        return self.of_viewed(self.view(X))

    def of_viewed(self, viewed: Floats) -> Floats:
        width, scales = self.axes.shape[1], self.axes.diagonal()
        is_diagonal = np.count_nonzero(self.axes) == np.count_nonzero(scales)
        rows = viewed * scales if is_diagonal else viewed @ self.axes
        features = np.empty((len(rows), width + len(self.landmarks)))
        features[:, :width] = rows
        for at in range(0, len(rows), 2048):
            features[at : at + 2048, width:] = similarity(rows[at : at + 2048], self.landmarks)
        return features


class SmoothScore(NamedTuple):
    basis: Basis
    coef: Floats

    def __call__(self, X: Floats) -> Floats:
        parts = [self.basis(X[at : at + 4096]) @ self.coef for at in range(0, len(X), 4096)]
        return np.concatenate([np.empty(0), *parts])


class Candidate(NamedTuple):
    loss: float
    basis: Basis
    penalty: float
    fit: RidgeFit
    centre: Floats


def similarity(rows: Floats, landmarks: Floats) -> Floats:
    products = rows @ landmarks.T
    turn_into_similarities(
        products, np.ascontiguousarray(rows), np.require(landmarks, float, ["C", "W"])
    )
    return products


def pick_landmarks(X: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Distinct rows, at random."""
    firsts: dict[bytes, int] = {}
    for row in rng.permutation(len(X))[: 10 * count]:
        firsts.setdefault((X[row] + 0.0).tobytes(), row)  # No -0.0.
        if len(firsts) == count:
            break
    return np.array(list(firsts.values()), np.int64)


def search_smooth(
    X: Floats, duels: Duels, views: list[View], rng: np.random.Generator
) -> tuple[Candidate, Candidate]:
    """The best linear score, and the best that has landmarks too."""
    if (sample := dense_sample(duels, len(X), SEARCH_ITEMS, SEARCH_DUELS)) is None:
        return _search(X, duels, views, rng, is_quick=False)
    items, among = sample
    linear, smooth = (
        _best_penalty(each.basis, each.basis(X), duels, each.penalty, (), each.fit.coef)
        for each in _search(X[items], among, views, rng, is_quick=True)
    )
    return linear, smooth


def _search(
    X: Floats, duels: Duels, views: list[View], rng: np.random.Generator, is_quick: bool
) -> tuple[Candidate, Candidate]:
    """If it `is_quick`, the views and metrics share one penalty. With many items that is enough."""
    chosen, identity = pick_landmarks(X, N_LANDMARKS, rng), np.eye(X.shape[1])
    viewed = {id(view): view(X) for view in views}

    def attempt(
        view: View, axes: Floats, penalty: float, curved: bool = True, walks: bool = True
    ) -> Candidate:
        rows = viewed[id(view)]
        basis = Basis(view, axes, rows[chosen if curved else chosen[:0]] @ axes)
        return _best_penalty(basis, basis.of_viewed(rows), duels, penalty, WALKS if walks else ())

    linear = min(
        (attempt(view, identity, 0.1, curved=False) for view in views), key=attrgetter("loss")
    )
    best = attempt(linear.basis.view, identity, 0.1)
    others = [view for view in views if view is not linear.basis.view]
    trials = [attempt(view, identity, best.penalty, walks=not is_quick) for view in others]
    best = min([best, *trials], key=attrgetter("loss"))
    view = best.basis.view
    # A metric learned from all items biases their held-out loss down, by about its size.
    full = len(X) > 20 * X.shape[1] and X.shape[1] <= MAX_AXES
    handicap = 1 + X.shape[1] / len(X)
    for power in (0.25, 0.5):
        axes = _relevant_axes(best, viewed[id(view)], power, full)
        trial = attempt(view, axes, best.penalty, walks=not is_quick)
        if trial.loss * handicap >= best.loss:
            break
        best, handicap = trial, 1.0
    for factor in (2.0, 0.5):
        start = best
        for _ in range(2):
            trial = attempt(view, best.basis.axes * factor, best.penalty * factor**2)
            if trial.loss >= best.loss:
                break
            best = trial
        if best is not start:
            break
    return linear, best


def linear_candidate(view: View, viewed: Floats, duels: Duels, penalty: float) -> Candidate:
    """The best linear score of rows that are already viewed. Its search starts at `penalty`."""
    basis = Basis(view, np.eye(viewed.shape[1]), viewed[:0])
    return _best_penalty(basis, viewed.copy(), duels, penalty)


def _best_penalty(
    basis: Basis,
    features: Floats,
    duels: Duels,
    penalty: float,
    factors: tuple[float, ...] = WALKS,
    start: Floats | None = None,
) -> Candidate:
    """Walk the penalty by the first of the `factors` that helps, while the held-out loss falls."""
    centre, width = features.mean(axis=0), basis.axes.shape[1]
    features -= centre
    prior = np.eye(features.shape[1])
    prior[width:, width:] = (
        similarity(basis.landmarks, basis.landmarks) + 1e-6 * prior[width:, width:]
    )

    limit = min(MAX_LEVERAGE, MAX_DUEL_LEVERAGE * len(duels.won) / len(features))

    def at(penalty: float, start: Floats) -> Candidate:
        fit = fit_features(features, penalty * prior, duels, start)
        loss = fit_blend(fit.held_out[:, None], duels)[1] if fit.leverage < limit else np.inf
        return Candidate(loss, basis, penalty, fit, centre)

    best = at(penalty, np.zeros(len(prior)) if start is None else start)
    while best.loss == np.inf:
        best = at(best.penalty * PENALTY_STEP, best.fit.coef)
    first = best
    for factor in factors:
        while 1e-5 < best.penalty * factor < 1e6:
            trial = at(best.penalty * factor, best.fit.coef)
            before, best = best, trial if trial.loss < best.loss else best
            if not trial.loss < 0.995 * before.loss:
                break
        if best is not first:
            break
    return best


def _relevant_axes(candidate: Candidate, viewed: Floats, power: float, full: bool) -> Floats:
    """Stretch the directions in which the score changes most: its mean outer gradient product."""
    basis, coef = candidate.basis, candidate.fit.coef
    viewed = viewed[:: len(viewed) // 3000 + 1]
    rows, width = viewed @ basis.axes, basis.axes.shape[1]
    pulls = similarity(rows, basis.landmarks) * coef[width:]
    slopes = (
        coef[:width] + pulls @ basis.landmarks - pulls.sum(axis=1)[:, None] * rows
    ) @ basis.axes.T
    outer = slopes.T @ slopes
    sizes, directions = np.linalg.eigh(outer) if full else (np.diag(outer), np.eye(len(outer)))
    axes = directions * (np.maximum(sizes, 0.0) / (sizes.mean() or 1.0) + 1e-3) ** power
    return np.asarray(axes / (np.sqrt((viewed @ axes).var(axis=0).sum()) or 1.0))


def dense_sample(
    duels: Duels, n_items: int, min_items: int, min_duels: int
) -> tuple[Ints, Duels] | None:
    """Random items, and the duels among them by their places. None if that is over half the items.

    With very many duels, the rest would add time and hardly any accuracy. Random duels would each
    bring two items of their own, and it is the items that cost most.
    """
    if n_items < 2 * min_items or len(duels.won) <= min_duels:
        return None
    turn = stream("sample").permutation(n_items)
    complete_at = np.maximum(turn[duels.first], turn[duels.second])
    kept = duels.where(
        complete_at <= max(np.partition(complete_at, min_duels)[min_duels], min_items)
    )
    items, places = np.unique([kept.first, kept.second], return_inverse=True)
    first, second = places.reshape(2, -1).astype(np.uint32)
    sample = items.astype(np.int64), kept._replace(first=first, second=second)
    return sample if 2 * len(items) <= n_items else None
