"""What the estimators share that know a compared item again by its id."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.metadata_routing import UNUSED

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.names import as_keys
from ordcore.data.votes import Comparisons
from ordcore.models import targets
from ordcore.models.base import OrdinalClassifier
from ordcore.models.ids import IdIndex, Ids, as_ids
from ordcore.models.same_scale import ADVICE
from ordcore.models.training_set import TrainingSet, read_comparisons


class ClassifierWithIds(OrdinalClassifier):
    """Given ids, X may have no columns."""

    n_features_in_: int
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": UNUSED}

    def score(self, X: Any, y: Any, sample_weight: Any = None, ids: Any = None) -> float:
        """Accuracy on the labelled rows."""
        return targets.accuracy(y, self.predict(X, ids), sample_weight)  # type: ignore[call-arg]

    def _read_rows(self, X: Any, reset: bool = False) -> Floats:
        """A table with no columns becomes one of zeros."""
        if not _has_no_columns(X) or not (reset or self.n_features_in_ == 0):
            return super()._read_rows(X, reset)
        if reset:
            self.n_features_in_ = 0
            self.__dict__.pop("feature_names_in_", None)
        return np.zeros((len(X), 1))

    def _read_with_ids(
        self, X: Any, y: Any, sample_weight: Any, comparisons: Any, ids: Any, may_repeat: bool
    ) -> tuple[TrainingSet, Floats, Ids, Comparisons]:
        """The labelled rows; all rows, and their ids; and the votes, ties included."""
        if X is None:
            raise InputError("X is None. For n items with no features, give np.empty((n, 0)).")
        if _has_no_columns(X) and ids is None:
            raise InputError(
                f"X has 0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required, "
                "unless ids are given."
            )
        data, table = OrdinalClassifier._read(self, X, y, sample_weight), self._read_rows(X)
        names = getattr(self, "feature_names_in_", None)
        votes = read_comparisons(
            comparisons, table[:, : self.n_features_in_], names, None if may_repeat else ids
        )
        keys = as_ids(ids, len(table))
        if keys is not None:
            _check_repeats(keys, table, may_repeat)
            if len(votes.first) and votes.ids is None:
                raise InputError(
                    "ids were given for X, so Comparisons needs ids for its items too."
                )
            if votes.ids is not None and self.n_features_in_:
                _check_same_features(table, IdIndex(as_keys(votes.ids))(keys), votes.items)
        return data, table, keys, votes


def _has_no_columns(X: Any) -> bool:
    shape = getattr(X, "shape", None)
    if shape is None and isinstance(X, list) and X:
        return all(isinstance(row, list) and not row for row in X)
    return shape is not None and len(shape) == 2 and shape[1] == 0


def _check_same_features(X: Floats, places: Ints, items: Floats) -> None:
    """`places` are those of the rows of X among the compared items, or -1."""
    own, compared = X[places >= 0], items[places[places >= 0]]
    differs = ~np.isclose(own, compared, rtol=1e-3, atol=1e-3 * X.std(axis=0))
    if len(own) > 1 and (is_other := differs.mean(axis=0) > 0.9).any():
        raise InputError(
            f"Column {is_other.argmax()} of X is not that of the compared items with the same ids. "
            + ADVICE
        )


def _check_repeats(ids: NDArray[np.str_], table: Floats, may_repeat: bool) -> None:
    again = np.flatnonzero(pd.Index(ids).duplicated() & (ids != ""))
    if not len(again):
        return
    if not may_repeat:
        raise InputError(
            f"ids repeats {str(ids[again[0]])!r} in row {again[0]}. If the rows are several "
            "graders' grades of one item, give Fusion `graders` too."
        )
    _, firsts, item = np.unique(ids, return_index=True, return_inverse=True)
    changed = again[(table[again] != table[firsts[item[again]]]).any(axis=1)]
    if len(changed):
        row, earlier = changed[0], firsts[item[changed[0]]]
        raise InputError(
            f"Rows {earlier} and {row} have the id {str(ids[row])!r}, but other features."
        )
