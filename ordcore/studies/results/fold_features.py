"""From rows as a dataset's file has them to what one fold's estimator sees."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats
from ordcore.core.checks import as_numbers
from ordcore.core.errors import InputError
from ordcore.datasets.components import Components
from ordcore.datasets.embedded_columns import embed_columns
from ordcore.inputs.cells import as_cell
from ordcore.inputs.encoders.source import Encoder
from ordcore.inputs.features import Feature, encode_features
from ordcore.inputs.picture_measures import measure_pictures
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.scaling import Scaling
from ordcore.inputs.sheet import Sheet
from ordcore.inputs.text_measures import measure_texts
from ordcore.pipeline.provenance.encoders import recorded_encoder
from ordcore.pipeline.provenance.records import EncoderRecord
from ordcore.pipeline.task import Task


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
