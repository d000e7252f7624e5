"""A fitted `Fusion`: arrays alone, so that it can be stored."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.grade_model import Decider, GradeModel, as_chances
from ordcore.models.fusion.scores.smooth_score import Basis
from ordcore.models.fusion.scores.vote_score import VoteScore
from ordcore.models.ids import Ids, as_ids, with_a_column
from ordcore.solvers.paired.features import mean_of_leaves

BLOCK = 4096
# A forest's leaf holds P(grade <= k) as a whole number from 0 to this.
LEAF_STEPS = 255


class Predictions(NamedTuple):
    # P(grade <= k) for each row and cut.
    cumulative: Floats
    scores: Floats
    # The scores' standard errors.
    errors: Floats

    @classmethod
    def joined(cls, parts: "list[Predictions]") -> "Predictions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, rows: Ints) -> "Predictions":
        return Predictions._make(part[rows] for part in self)

    def with_rows(self, rows: Ints, others: "Predictions") -> "Predictions":
        """A copy in which those rows are replaced."""
        found = Predictions._make(part.copy() for part in self)
        for part, new in zip(found, others, strict=True):
            part[rows] = new
        return found

    @property
    def chances(self) -> Floats:
        return as_chances(self.cumulative)


class ComparedItems(NamedTuple):
    """The predictions for the items that have votes of their own, sorted by id."""

    ids: NDArray[np.str_]
    predictions: Predictions


class GradeFeatures(NamedTuple):
    """Turns rows of X into the grade model's input: the scores, then the correction's features."""

    basis: Basis
    reduction: Floats
    centre: Floats
    votes: VoteScore | None = None
    labels: VoteScore | None = None

    @property
    def n_scores(self) -> int:
        return (self.votes is not None) + (self.labels is not None)

    @property
    def width(self) -> int:
        return self.n_scores + len(self.centre)

    def __call__(self, X: Floats, by_votes: Floats | None = None) -> Floats:
        """`by_votes` stands in for the votes' score, such as one that left out the item's votes."""
        scores = [] if self.votes is None else [self.votes(X) if by_votes is None else by_votes]
        scores += [] if self.labels is None else [self.labels(X)]
        return np.column_stack([*scores, self.basis(X) @ self.reduction - self.centre])


class Forest(NamedTuple):
    """Extra trees that predict grade probabilities, as the arrays of `mean_of_leaves`."""

    roots: Ints
    features: NDArray[np.int32]
    cuts: Floats
    children: NDArray[np.int32]
    leaves: NDArray[np.uint8]

    def cumulative(self, X: Floats) -> Floats:
        return mean_of_leaves(np.ascontiguousarray(X, np.float32), *self) / LEAF_STEPS

    def check(self, n_features: int) -> None:
        """Raise a ValueError unless every walk ends at a leaf, as compiled code checks nothing."""
        n_nodes, nodes = len(self.cuts), np.append(self.roots, self.children).astype(np.int64)
        if not (
            self.features.shape == (n_nodes,)
            and self.children.shape == (n_nodes, 2)
            and ((self.features >= 0) & (self.features < n_features)).all()
            and ((nodes >= -len(self.leaves)) & (nodes < n_nodes)).all()
            and ((self.children < 0) | (self.children > np.arange(n_nodes)[:, None])).all()
        ):
            raise ValueError("its trees are damaged")


class Trees(NamedTuple):
    """A forest on the scaled features and the score, and its share in the probabilities."""

    forest: Forest
    share: Floats


@dataclass(frozen=True)
class Predictor:
    features: GradeFeatures
    grades: GradeModel
    decide: Decider
    # The variance of a new item's score about its true one, beside that of the correction.
    variance: Floats
    compared: ComparedItems | None = None
    trees: Trees | None = None

    @property
    def thresholds(self) -> Floats:
        return self.grades.mean[1 - len(self.decide.shares) :]

    def __call__(self, X: Floats, ids: Any = None) -> Predictions:
        """An item whose id had no votes is judged by its features alone."""
        X, keys = with_a_column(X), as_ids(ids, len(X))
        if self.compared is None:
            return self._by_blocks(X)
        rows, places = find_ids(keys, self.compared.ids)
        if not len(rows):
            return self._by_blocks(X)
        others = np.delete(np.arange(len(X)), rows)
        known = self.compared.predictions.at(places)
        found = Predictions.joined([known, self._by_blocks(X[others])])
        return found.at(np.argsort(np.append(rows, others)))

    def _by_blocks(self, X: Floats) -> Predictions:
        with progress.steps("Grading by the features", blocks(len(X))) as each_block:
            return Predictions.joined([self._from_features(X[at]) for at in each_block])

    def _from_features(self, X: Floats) -> Predictions:
        features = self.features(X)
        cumulative = self.grades.cumulative(features, np.ones(len(X)))
        scores = self.grades.scores(features)
        if self.trees is not None:
            by_trees = self.trees.forest.cumulative(tree_input(self.features, X, scores))
            cumulative += self.trees.share * (by_trees - cumulative)
        variances = self.grades.correction_variances(features, self.features.n_scores)
        return Predictions(cumulative, scores, np.sqrt((variances + self.variance).clip(min=0.0)))


def tree_input(features: GradeFeatures, X: Floats, scores: Floats) -> Floats:
    return np.column_stack([features.basis.view(X), scores])


def blocks(n_rows: int) -> list[slice]:
    """Split the rows, so that the features of all of them are never in memory at once."""
    return [slice(at, at + BLOCK) for at in range(0, max(n_rows, 1), BLOCK)]


def find_ids(ids: Ids, sorted_ids: NDArray[np.str_]) -> tuple[Ints, Ints]:
    """The rows whose id is among the sorted ones, and their places there."""
    if ids is None or not len(sorted_ids):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    places = sorted_ids.searchsorted(ids).clip(max=len(sorted_ids) - 1)
    rows = np.flatnonzero(sorted_ids[places] == ids)
    return rows, places[rows]
