"""The features, of items and of their groups, by which the labels correct the votes' score."""

from typing import NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.predictor import GradeFeatures
from ordcore.models.fusion.scores.feature_blocks import EvenBlocks, view_for_labels
from ordcore.models.fusion.scores.smooth_score import Basis, pick_landmarks, similarity
from ordcore.models.fusion.scores.views import View, robust_view

N_LANDMARKS = 150
MAX_LINEAR, MAX_SMOOTH, MAX_MAIN = 300, 100, 30
MAX_GROUPS = 300
# If two items are less likely than this to be in different groups, there is in effect one group.
MIN_DIVERSITY = 0.02
# From so many labelled groups, the labels show how far groups differ.
MIN_GROUPS, MANY_UNPLACED = 3, 0.1


class Corrections:
    """Fits the correction's features. Folds have the same items, so they share most of the work."""

    def __init__(self, blocks: Ints | None) -> None:
        self._blocks, self._population = blocks, np.empty(0)

    def fit(
        self,
        population: Floats,
        X: Floats,
        positions: Floats,
        score: Floats | None,
        rng: np.random.Generator,
    ) -> tuple[GradeFeatures, int]:
        """As `fit_correction`. The labelled items `X` weigh any blocks, as in `view_for_labels`.

        The generator must be in the same state at each call.
        """
        if not np.array_equal(population, self._population):
            self._population, view = population, robust_view(population)
            if self._blocks is None:
                self._whole = fit_correction(population, view, rng), rng.bit_generator.state
            else:
                self._even = EvenBlocks.fit(population, view, self._blocks)
        if self._blocks is None:
            correction, rng.bit_generator.state = self._whole
            return correction
        return fit_correction(population, view_for_labels(self._even, X, positions, score), rng)


def fit_correction(
    population: Floats, view: View, rng: np.random.Generator
) -> tuple[GradeFeatures, int]:
    """Linear and smooth features, each kind of unit total variance, on their principal axes.

    It also gives the number of the linear ones, which come first.
    """
    viewed, width = view(population), population.shape[1]
    landmarks = viewed[pick_landmarks(viewed, N_LANDMARKS, rng)]
    basis = Basis(view, np.eye(width), landmarks)
    features = basis.of_viewed(viewed)
    sizes, axes = np.linalg.eigh(similarity(landmarks, landmarks))
    whitening = axes[:, sizes > 1e-7] / np.sqrt(sizes[sizes > 1e-7])
    linear = _principal_axes(_covariance(features[:, :width]), MAX_LINEAR)
    whitened = whitening.T @ _covariance(features[:, width:]) @ whitening
    smooth = whitening @ _principal_axes(whitened, MAX_SMOOTH)
    n_linear = linear.shape[1]
    reduction = np.zeros((features.shape[1], n_linear + smooth.shape[1]))
    reduction[:width, :n_linear], reduction[width:, n_linear:] = linear, smooth
    return GradeFeatures(basis, reduction, features.mean(axis=0) @ reduction), n_linear


class GroupFeatures(NamedTuple):
    """A column for each group that has a label, and a last one for the groups that have none."""

    # The group of each compared item.
    group: Ints
    labelled: Ints
    # The share of the compared items in each of those groups.
    shares: Floats
    # The chance that two compared items are in different groups.
    diversity: float

    @classmethod
    def fit(cls, group: Ints, labelled_items: Ints) -> Self:
        shares = np.bincount(group) / len(group)
        diversity = float(1 - shares @ shares)
        found = np.unique(group[labelled_items if diversity > MIN_DIVERSITY else []])
        largest = found[np.argsort(-shares[found], kind="stable")[:MAX_GROUPS]]
        return cls(group, largest, shares[largest], diversity)

    @property
    def width(self) -> int:
        return len(self.labelled) + bool(len(self.labelled))

    @property
    def unplaced_share(self) -> float:
        """That of the items whose level no label shows, if it is large. Otherwise 0."""
        share = 1 - float(self.shares.sum())
        return share if 0 < len(self.labelled) < MIN_GROUPS and share >= MANY_UNPLACED else 0.0

    def of_items(self, by_column: Floats) -> Floats:
        """For each compared item, the number in its group's column."""
        by_group = np.full(self.group.max() + 1, by_column[-1])
        by_group[self.labelled] = by_column[:-1]
        return by_group[self.group]

    def __call__(self, places: Ints) -> Floats:
        """Centred, so that a row of zeros is an item of any group."""
        member = self.group[places, None] == self.labelled
        return np.column_stack([member - self.shares, ~member.any(axis=1)])[:, : self.width]


def main_features(X: Floats) -> Floats:
    """The leading principal components, of unit total variance."""
    if not X.shape[1]:
        return X
    viewed = robust_view(X)(X)
    return np.asarray(viewed @ _principal_axes(_covariance(viewed), MAX_MAIN))


def _covariance(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    return np.asarray(centred.T @ centred / len(rows))


def _principal_axes(covariance: Floats, limit: int) -> Floats:
    sizes, axes = np.linalg.eigh(covariance)
    kept = np.flatnonzero(sizes > 1e-5 * sizes.sum() + 1e-20)[-limit:]
    return np.asarray(axes[:, kept] / np.sqrt(sizes[kept].sum() or 1.0))
