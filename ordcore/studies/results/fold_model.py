"""A fold's fitted estimator, behind the encoding and scaling that the fold gave it."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from ordcore.core.arrays import Floats
from ordcore.core.checks import as_numbers
from ordcore.core.errors import InputError
from ordcore.data.names import as_keys, as_names
from ordcore.evaluation.predicting import predict_positions, predict_probabilities
from ordcore.features.blocks import Components
from ordcore.features.encoders.source import Encoder
from ordcore.features.encoding import RawFeatures
from ordcore.features.reading import read_features
from ordcore.features.unusual import (
    Profile,
    columns_that_differ,
    profile_of,
    warnings_on_new_items,
)
from ordcore.inputs.items import loose_form
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.sheet import Sheet
from ordcore.models.ordered import OrderedClassifierMixin, by_class
from ordcore.pipeline.provenance.encoders import recorded_encoder
from ordcore.pipeline.provenance.records import EncoderRecord
from ordcore.pipeline.training.task import Task


class FoldFeatures:
    """From rows as a dataset's file has them to what one fold's estimator sees.

    `encoders` are those that the run in `out` recorded. Each is sought when first needed.
    """

    def __init__(
        self, task: Task, fold: int, encoders: Mapping[str, EncoderRecord], out: Path
    ) -> None:
        self._encoding, self._raw = task.encode(fold, task.raw_features)[0], task.raw_features
        self._hidden = task.split.get(f"{fold}/hidden", np.empty(0, np.int64))
        self._recorded, self._out = encoders, out

    def __call__(self, X: Any) -> Floats:
        if not isinstance(X, pd.DataFrame):
            features = self._encoding.transform(self._from_array(X))
        else:
            cells = {str(name): list(map(as_cell, column)) for name, column in X.items()}
            sheet = Sheet("X", cells, list(range(len(X))), ",", "DataFrame")
            raw = read_features(sheet, self._encoding.blocks, self._encoders)
            features = self._encoding.transform(raw)
            differences = self._profile.differences(features)
            differing = columns_that_differ(self._encoding, differences)
            for warning in warnings_on_new_items(sheet, raw, differing):
                warnings.warn(warning, stacklevel=4)
        return np.delete(features, self._hidden, axis=1)

    def _from_array(self, X: Any) -> RawFeatures:
        """It has an indicator for each category of the whole dataset."""
        advice = "Pass a DataFrame with the dataset's columns"
        if not all(each.IS_TABULAR or isinstance(each, Components) for each in self._raw.blocks):
            raise InputError(f"{advice}.")
        table, blocks = as_numbers(X, "X", 2), self._raw.fitted().blocks
        if table.shape[1] != (width := sum(block.width for block in blocks)):
            raise InputError(f"{advice}, or an array of {width} features.")
        return RawFeatures.of_table(blocks, table)

    @cached_property
    def _profile(self) -> Profile:
        return profile_of(self._encoding, self._encoding.transform(self._raw))

    @cached_property
    def _encoders(self) -> dict[str, Encoder]:
        return {key: recorded_encoder(each, self._out) for key, each in self._recorded.items()}


class FoldModel(OrderedClassifierMixin, BaseEstimator):
    """It takes rows as the dataset's file has them, and gives grades as the file has them.

    Attributes
    ----------
    estimator_ : the method itself, fitted to standardised features and to positions from 0.
        Its attributes, such as `coef_`, can be read from this object too.
    params_ : what tuning chose
    order_ : the grades, from low to high
    classes_ : the same, sorted
    """

    estimator_: Any
    params_: Mapping[str, Any]
    # If the estimator knows compared items again, the id that it has for each item's name.
    item_ids_: Mapping[str, str] | None = None
    _features: FoldFeatures
    # Which measure to aim for, if the estimator asks.
    _decision: Mapping[str, str]
    # The context in which the estimator's own code runs.
    _calling: Callable[[], AbstractContextManager[Any]]

    @classmethod
    def of(
        cls,
        estimator: Any,
        params: Mapping[str, Any],
        grades: NDArray[Any],
        features: FoldFeatures,
        decision: Mapping[str, str],
        calling: Callable[[], AbstractContextManager[Any]],
    ) -> "FoldModel":
        model = cls()
        model.estimator_, model.params_, model.order_ = estimator, params, grades
        model._features, model._decision, model._calling = features, decision, calling
        return model

    def fit(self, X: Any, y: Any) -> NoReturn:
        raise InputError("This is one fold's model. To fit again, clone its estimator_.")

    def transform(self, X: Any) -> Floats:
        """The features as `estimator_` sees them."""
        return self._features(X)

    def predict(self, X: Any, ids: Any = None) -> NDArray[Any]:
        """With `ids`, an item that had real votes in training is judged by those too."""
        rows, size = self.transform(X), len(self.order_)
        arguments = {**self._decision, **self._known(ids, len(rows))}
        with self._calling():
            return self.order_[predict_positions(self.estimator_, rows, size, **arguments)]

    @available_if(lambda self: hasattr(self.estimator_, "predict_proba"))
    def predict_proba(self, X: Any, ids: Any = None) -> Floats:
        """One column for each of `classes_`."""
        rows, size = self.transform(X), len(self.order_)
        with self._calling():
            known = self._known(ids, len(rows))
            return by_class(
                predict_probabilities(self.estimator_, rows, size, **known), self.order_
            )

    def _known(self, ids: Any, n_rows: int) -> dict[str, Any]:
        if self.item_ids_ is None:
            return {}
        names = [""] * n_rows if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))
        # An id may be a new item's. But one that is only spelt otherwise would lose its votes.
        known = {
            loose_form(spelling): name
            for name in self.item_ids_
            for spelling in (name, name.rpartition(" / ")[2])  # Also without its group.
        }
        unknown = [str(name) for name in names if name and name not in self.item_ids_]
        if alike := [name for name in unknown if loose_form(name) in known]:
            raise InputError(
                f"The id {alike[0]!r} is no item's, but is like {known[loose_form(alike[0])]!r}. "
                'Spell it as `predictions` does, or give "" for a new item.'
            )
        return {"ids": [self.item_ids_.get(name, "") for name in names]}

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"FoldModel has no {name}. Look in its estimator_.")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"FoldModel({self.estimator_!r})"
