"""A fitted `Fusion`: arrays alone, so that it can be stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from ordcore.models.fusion_parts.decisions import Decider
from ordcore.models.fusion_parts.grade_model import GradeModel
from ordcore.models.fusion_parts.item_terms import BLUR
from ordcore.models.fusion_parts.smooth_score import Basis
from ordcore.models.fusion_parts.vote_score import VoteScore
from ordcore.solvers.arrays import Floats

BLOCK = 4096


class KnownItems(NamedTuple):
    """The compared items, sorted by id, with the strength that their own duels give them."""

    ids: NDArray[np.str_]
    strengths: Floats
    variances: Floats
    # For any other item: the factor on its score from features, and the variance.
    gain: Floats
    prior_variance: Floats


class Describer(NamedTuple):
    """Gives the grade model's features: the scores, then those of the correction."""

    basis: Basis
    reduction: Floats
    centre: Floats
    votes: VoteScore | None = None
    known: KnownItems | None = None
    labels: VoteScore | None = None

    def __call__(self, X: Floats, ids: NDArray[np.str_] | None) -> tuple[Floats, Floats]:
        """The features, and each row's sharpness."""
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
    describe: Describer
    grades: GradeModel
    decide: Decider | None = None

    def probabilities(self, X: Floats, ids: NDArray[np.str_] | None) -> Floats:
        parts = [self.grades.cumulative(*block) for block in self._blocks(X, ids)]
        return np.diff(np.vstack(parts).clip(max=1.0), axis=1, prepend=0.0, append=1.0)

    def scores(self, X: Floats, ids: NDArray[np.str_] | None) -> Floats:
        mean = self.grades.shares @ self.grades.means
        return np.concatenate([rows @ mean[: rows.shape[1]] for rows, _ in self._blocks(X, ids)])

    def _blocks(self, X: Floats, ids: NDArray[np.str_] | None) -> Any:
        for at in range(0, len(X), BLOCK):
            yield self.describe(X[at : at + BLOCK], None if ids is None else ids[at : at + BLOCK])


def flatten(value: Any, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Nested named tuples as arrays with dotted names. These names are part of the model file."""
    if not hasattr(value, "_fields"):
        return {} if value is None else {prefix[:-1]: value}
    return {
        name: array
        for field, part in zip(value._fields, value, strict=True)
        for name, array in flatten(part, f"{prefix}{field}.").items()
    }


def unflatten(kind: Any, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Any:
    if prefix[:-1] in arrays or not any(name.startswith(prefix) for name in arrays):
        return arrays.get(prefix[:-1])
    kind = next(each for each in (kind, *get_args(kind)) if hasattr(each, "_fields"))
    return kind(
        *(
            unflatten(part, arrays, f"{prefix}{name}.")
            for name, part in get_type_hints(kind).items()
        )
    )
