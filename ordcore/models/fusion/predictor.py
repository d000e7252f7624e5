"""A fitted `Fusion`: arrays alone, so that it can be stored."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.models.fusion.decisions import Decider
from ordcore.models.fusion.grade_model import GradeModel
from ordcore.models.fusion.item_terms import BLUR
from ordcore.models.fusion.smooth_score import Basis
from ordcore.models.fusion.vote_score import VoteScore

BLOCK = 4096


class KnownItems(NamedTuple):
    """The compared items, sorted by id, with the strength that their own duels give them."""

    ids: NDArray[np.str_]
    strengths: Floats
    variances: Floats
    # For any other item: the factor on its score from features, and the variance.
    gain: Floats
    prior_variance: Floats


class GradeFeatures(NamedTuple):
    """Turns rows of X into the grade model's input: the scores, then the correction's features."""

    basis: Basis
    reduction: Floats
    centre: Floats
    votes: VoteScore | None = None
    known: KnownItems | None = None
    labels: VoteScore | None = None

    @property
    def width(self) -> int:
        return (self.votes is not None) + (self.labels is not None) + len(self.centre)

    def __call__(self, X: Floats, ids: NDArray[np.str_] | None) -> tuple[Floats, Floats]:
        """The features, and each row's sharpness: a factor on its logits, less if it is unsure."""
        scores = [score(X) for score in (self.votes, self.labels) if score is not None]
        return self.with_scores(X, ids, scores)

    def with_scores(
        self, X: Floats, ids: NDArray[np.str_] | None, scores: list[Floats]
    ) -> tuple[Floats, Floats]:
        variance = np.zeros(len(X))
        if (known := self.known) is not None:
            scores[0], variance = known.gain * scores[0], variance + known.prior_variance
            if ids is not None and len(known.ids):
                place = known.ids.searchsorted(ids).clip(max=len(known.ids) - 1)
                found = known.ids[place] == ids
                scores[0][found] = known.strengths[place[found]]
                variance[found] = known.variances[place[found]]
        features = np.column_stack([*scores, self.basis(X) @ self.reduction - self.centre])
        return features, 1 / np.sqrt(1 + BLUR * variance)


class Predictor(NamedTuple):
    features: GradeFeatures
    grades: GradeModel
    decide: Decider

    def probabilities(self, X: Floats, ids: NDArray[np.str_] | None) -> Floats:
        parts = [self.grades.cumulative(*block) for block in self._blocks(X, ids)]
        return np.diff(np.vstack(parts).clip(max=1.0), axis=1, prepend=0.0, append=1.0)

    def scores(self, X: Floats, ids: NDArray[np.str_] | None) -> Floats:
        mean = self.grades.shares @ self.grades.means
        return np.concatenate([rows @ mean[: rows.shape[1]] for rows, _ in self._blocks(X, ids)])

    def _blocks(self, X: Floats, ids: NDArray[np.str_] | None) -> Any:
        for at in range(0, len(X), BLOCK):
            yield self.features(X[at : at + BLOCK], None if ids is None else ids[at : at + BLOCK])
