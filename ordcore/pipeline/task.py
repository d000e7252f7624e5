"""What a study's protocol is given to fit a fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.randomness import repeat_stream
from ordcore.core.storage import Arrays
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.estimators import build
from ordcore.pipeline.splits import place_of, read_split, text_features
from ordcore.pipeline.user_functions import Functions

# Takes a name and a function. It gives the function's array, or the one that an interrupted job
# saved under that name.
Memo = Callable[[str, Callable[[], Floats]], Floats]


@dataclass
class Task:
    dataset: Dataset
    split: Arrays
    # The method's entry in the config.
    method: Mapping[str, Any]
    settings: Mapping[str, Any]
    seed: int
    # The dataset's name.
    name: str
    # The user's functions that the settings name.
    functions: Functions = field(default_factory=dict)
    memo: Memo = lambda name, compute: compute()

    @classmethod
    def of(cls, params: Mapping[str, Any], data: Path, split: Path, estimator_folder: str) -> Self:
        """From a training job's parameters and inputs."""
        method = params["method"] | {"folder": estimator_folder}
        names = params["settings"], params["seed"], params["dataset"]
        return cls(Dataset.read(data), read_split(split), method, *names)

    def scaling_rows(self, fold: int) -> Ints:
        """The training rows; or, as in the comparison paper, the test rows too."""
        train = self.split[f"{fold}/train"]
        if self.settings.get("scaling") == "all":
            return np.union1d(train, self.split[f"{fold}/test"])
        return train

    def features(self, fold: int) -> Floats:
        """Of every row, scaled and with text encoded as this fold's fits see them."""
        texts = text_features(self.split, self.dataset, fold)
        return self.dataset.standardized(self.scaling_rows(fold), texts)

    def stream(self, fold: int, purpose: str) -> np.random.Generator:
        place = place_of(self.split, fold)
        return repeat_stream(self.seed, self.name, place.get("repeat", 0), place["fold"], purpose)

    def memo_at(self, point: object) -> Memo:
        """The memo for one of several grid searches in a fold."""
        return lambda name, compute: self.memo(f"{point}-{name}", compute)

    def model(self, fold: int) -> Any:
        """A new estimator, seeded for this fold."""
        return build(self.method, int(self.stream(fold, "model").integers(2**31)))
