"""A fold's fitted estimator, behind the encoding and scaling that the fold gave it."""

from collections.abc import Mapping
from typing import Any, NoReturn

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from ordcore.core.arrays import Floats
from ordcore.core.comparisons import as_keys, as_names
from ordcore.core.errors import InputError
from ordcore.evaluation.grid_search import predict_positions, predict_probabilities
from ordcore.studies.results.fold_features import FoldFeatures


class FoldModel(ClassifierMixin, BaseEstimator):
    """It takes rows as the dataset's file has them, and gives grades as the file has them.

    Attributes
    ----------
    estimator_ : the method itself, fitted to standardised features and to positions from 0.
        Its attributes, such as `coef_`, can be read from this object too.
    params_ : what tuning chose
    classes_ : the grades, from low to high
    """

    estimator_: Any
    params_: Mapping[str, Any]
    classes_: NDArray[Any]
    # If the estimator knows compared items by their rows in the dataset, the row of each id.
    item_rows_: Mapping[str, int] | None = None
    _features: FoldFeatures
    # Which measure to aim for, if the estimator asks.
    _decision: Mapping[str, str]

    @classmethod
    def of(
        cls,
        estimator: Any,
        params: Mapping[str, Any],
        grades: NDArray[Any],
        features: FoldFeatures,
        decision: Mapping[str, str],
    ) -> "FoldModel":
        model = cls()
        model.estimator_, model.params_, model.classes_ = estimator, params, grades
        model._features, model._decision = features, decision
        return model

    def fit(self, X: Any, y: Any) -> NoReturn:
        raise InputError("This is one fold's model. To fit again, clone its estimator_.")

    def transform(self, X: Any) -> Floats:
        """The features as `estimator_` sees them."""
        return self._features(X)

    def predict(self, X: Any, ids: Any = None) -> NDArray[Any]:
        """With `ids`, an item that had real votes in training is judged by those too."""
        rows, size = self.transform(X), len(self.classes_)
        arguments = {**self._decision, **self._known(ids, len(rows))}
        return self.classes_[predict_positions(self.estimator_, rows, size, **arguments)]

    @available_if(lambda self: hasattr(self.estimator_, "predict_proba"))
    def predict_proba(self, X: Any, ids: Any = None) -> Floats:
        """One column for each of `classes_`."""
        rows, size = self.transform(X), len(self.classes_)
        return predict_probabilities(self.estimator_, rows, size, **self._known(ids, len(rows)))

    def _known(self, ids: Any, n_rows: int) -> dict[str, Any]:
        if self.item_rows_ is None:
            return {}
        names = [""] * n_rows if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))
        return {"ids": [self.item_rows_.get(name, -1) for name in names]}

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"FoldModel has no {name}. Look in its estimator_.")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"FoldModel({self.estimator_!r})"
