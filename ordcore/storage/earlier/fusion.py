"""A `Fusion` of the first release, as model files and folds of format 1 hold it.

It kept the compared items' strengths, where later ones keep their predictions.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays
from ordcore.models.fusion.grade_model import PROBIT_SCALE
from ordcore.models.fusion.predictor import Predictions, Predictor, blocks, find_ids
from ordcore.models.fusion.stored import from_arrays
from ordcore.models.ids import Ids, as_ids

KNOWN = "describe.known."


@dataclass(frozen=True)
class Format1Predictor(Predictor):
    # The compared items' sorted `ids`, `strengths` and `variances`; and for any other item, the
    # `gain` on its score from features and its `prior_variance`. Empty if it had no ids.
    known: Arrays = field(default_factory=dict)

    def __call__(self, X: Floats, ids: Any = None) -> Predictions:
        keys = as_ids([""] * len(X) if ids is None else ids, len(X))
        assert keys is not None
        return Predictions.joined([self._predict(X[at], keys[at]) for at in blocks(len(X))])

    def _predict(self, X: Floats, ids: Ids) -> Predictions:
        features, own, known = self.features(X), np.zeros(len(X)), self.known
        if known:
            rows, places = find_ids(ids, known["ids"])
            features[:, 0] *= known["gain"]
            own += known["prior_variance"]
            features[rows, 0], own[rows] = known["strengths"][places], known["variances"][places]
        cumulative = self.grades.cumulative(features, 1 / np.sqrt(1 + PROBIT_SCALE * own))
        variances = self.grades.correction_variances(features, self.features.n_scores)
        variances += own * self.grades.mean[0] ** 2
        return Predictions(cumulative, self.grades.scores(features), np.sqrt(variances.clip(min=0)))


def predictor_of_any_format(arrays: Arrays) -> Predictor:
    if "variance" in arrays:
        return from_arrays(arrays)
    known = {name.removeprefix(KNOWN): a for name, a in arrays.items() if name.startswith(KNOWN)}
    rest = {name: a for name, a in arrays.items() if not name.startswith(KNOWN)}
    return Format1Predictor(**vars(from_arrays(rest | {"variance": np.array(0.0)})), known=known)
