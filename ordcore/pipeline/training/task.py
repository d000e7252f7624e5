"""What a study's protocol is given to fit a fold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays
from ordcore.core.randomness import repeat_stream
from ordcore.datasets.dataset import Dataset
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.models.interface import is_ours
from ordcore.pipeline.fits.fit import Fitter
from ordcore.pipeline.methods.estimators import build, in_its_folder
from ordcore.pipeline.training.splits import place_of, read_split, using_components
from ordcore.pipeline.user_functions import Functions
from ordcore.storage.dataset_file import read_dataset_file


@dataclass
class Task:
    dataset: Dataset
    split: Arrays
    # The method's entry in the config.
    method: Mapping[str, Any]
    settings: Mapping[str, Any]
    seed: int
    # The name that the dataset's random streams derive from.
    name: str
    # The user's functions that the settings name.
    functions: Functions = field(default_factory=dict)
    # Every fit goes through this. A training job sets it.
    cache: Fitter | None = None

    @classmethod
    def of(cls, params: Mapping[str, Any], data: Path, split: Path, estimator_folder: str) -> Self:
        """From a training job's parameters and inputs."""
        method = params["method"] | {"folder": estimator_folder}
        names = params["settings"], params["seed"], params.get("like", params["dataset"])
        return cls(read_dataset_file(data), read_split(split), method, *names)

    @property
    def fitter(self) -> Fitter:
        return self.cache or Fitter(partial(in_its_folder, self.method))

    @property
    def raw_features(self) -> RawFeatures:
        """Those of a series are the patterns that its split made."""
        if self.dataset.series is None:
            return self.dataset.features
        patterns = self.split["X"]
        names = (f"difference {at + 1}" for at in range(patterns.shape[1]))
        return RawFeatures.of_numbers(names, patterns)

    def encode(self, fold: int, raw: RawFeatures | None = None) -> tuple[Encoding, Floats]:
        """The encoding that the fold learns from its training rows, and every row's features.

        Unless `raw` is given, it takes the components that the split has stored.
        """
        rows = train = self.split[f"{fold}/train"]
        if self.settings.get("scaling") == "all":  # As in the comparison paper.
            rows = np.union1d(train, self.split[f"{fold}/test"])
        return Encoding.fit(
            raw or using_components(self.raw_features, self.split, fold), train, rows
        )

    def features(self, fold: int) -> Floats:
        """Of every row, as this fold's fits see them."""
        return self.encode(fold)[1]

    def stream(self, fold: int, purpose: str) -> np.random.Generator:
        place = place_of(self.split, fold)
        return repeat_stream(self.seed, self.name, place.get("repeat", 0), place["fold"], purpose)

    def model_seed(self, fold: int) -> int:
        return int(self.stream(fold, "model").integers(2**31))

    def model(self, fold: int) -> Any:
        """A new estimator, seeded for this fold."""
        with self.fitter.calling():
            model = build(self.method, self.model_seed(fold), self.dataset.grades.size)
        has_blocks = not all(block.IS_TABULAR for block in self.dataset.features.blocks)
        if has_blocks and is_ours(model) and getattr(model, "blocks", ()) is None:
            numbers: Any = self.encode(fold)[0].block_numbers()
            model.set_params(
                blocks=np.delete(numbers, self.split.get(f"{fold}/hidden", [])).tolist()
            )
        return model
