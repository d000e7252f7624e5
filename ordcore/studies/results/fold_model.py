"""A fold's fitted estimator, behind the encoding and scaling that the fold gave it."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from ordcore.core.arrays import Floats
from ordcore.core.checks import as_numbers
from ordcore.core.errors import InputError
from ordcore.data.votes import as_keys, as_names
from ordcore.datasets.components import Components
from ordcore.datasets.embedded_columns import embed_columns
from ordcore.evaluation.grid_search import predict_positions, predict_probabilities
from ordcore.features.blocks import Feature, encode_features
from ordcore.features.encoders.source import Encoder
from ordcore.features.picture_measures import measure_pictures
from ordcore.features.scaling import Scaling
from ordcore.features.text_measures import measure_texts
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.sheet import Sheet
from ordcore.pipeline.provenance.encoders import recorded_encoder
from ordcore.pipeline.provenance.records import EncoderRecord
from ordcore.pipeline.training.task import Task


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


class FoldFeatures:
    """`encoders` are those that the run in `out` recorded. Each is sought when first needed."""

    def __init__(
        self, task: Task, fold: int, encoders: Mapping[str, EncoderRecord], out: Path
    ) -> None:
        dataset, train = task.dataset, task.split[f"{fold}/train"]
        self.columns, self._components = dataset.columns, Components(dataset, train)
        self._texts, self._pictures = list(dataset.texts), list(dataset.pictures)
        self._measured = list(dataset.measures)
        self._recorded, self._out = encoders, out
        self._hidden = task.split.get(f"{fold}/hidden", np.empty(0, np.int64))
        if dataset.series is None:
            self._scaling = dataset.scaling(task.scaling_rows(fold), task.blocks(fold))
        else:
            self._scaling = Scaling.fit(task.split["X"][train])
            self.columns = [f"difference {at + 1}" for at in range(task.split["X"].shape[1])]

    def __call__(self, X: Any) -> Floats:
        table = self._from_frame(X) if isinstance(X, pd.DataFrame) else self._from_array(X)
        return np.delete(self._scaling.apply(table), self._hidden, axis=1)

    def _from_array(self, X: Any) -> Floats:
        advice = "Pass a DataFrame with the dataset's columns"
        if self._texts or self._pictures:
            raise InputError(f"{advice}.")
        table = as_numbers(X, "X", 2)
        if table.shape[1] != len(self.columns):
            raise InputError(f"{advice}, or an array of {len(self.columns)} features.")
        return table

    def _from_frame(self, frame: pd.DataFrame) -> Floats:
        cells = {str(name): list(map(as_cell, column)) for name, column in frame.items()}
        sheet = Sheet("X", cells, list(range(len(frame))), ",", "DataFrame")
        levels: dict[str, list[str] | None] = {}
        for name in self.columns:
            column, equals, level = name.partition(" = ")
            if sheet.get(name) or not equals:
                levels[name] = None
            else:
                levels[column] = [*(levels.get(column) or []), level]
        encoded = encode_features(sheet, [Feature(*each) for each in levels.items()])
        for warning in encoded.warnings:
            warnings.warn(warning, stacklevel=5)
        return np.hstack([encoded.X, *self._blocks(sheet)])

    def _blocks(self, sheet: Sheet) -> list[Floats]:
        """In the order of `Dataset.blocks`."""
        texts = {name: sheet.columns[sheet.find(name)] for name in self._texts}
        pictures = {name: pictures_in(sheet, sheet.find(name)) for name in self._pictures}
        embeddings = embed_columns(texts, pictures, self._encoders)
        measures = [
            measure_texts(texts[name]) if name in texts else measure_pictures(pictures[name])
            for name in self._measured
        ]
        return [*self._components.apply(texts, embeddings), *measures]

    @cached_property
    def _encoders(self) -> dict[str, Encoder]:
        return {key: recorded_encoder(each, self._out) for key, each in self._recorded.items()}
