"""What a study's protocol is given to fit a fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.files import Arrays
from ordcore.core.randomness import repeat_stream
from ordcore.datasets.dataset import Block, Dataset
from ordcore.models.interface import is_ours
from ordcore.pipeline.training.estimators import build
from ordcore.pipeline.training.splits import component_keys, place_of, read_split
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
    # The name that the dataset's random streams derive from.
    name: str
    # The user's functions that the settings name.
    functions: Functions = field(default_factory=dict)
    memo: Memo = lambda name, compute: compute()

    @classmethod
    def of(cls, params: Mapping[str, Any], data: Path, split: Path, estimator_folder: str) -> Self:
        """From a training job's parameters and inputs."""
        method = params["method"] | {"folder": estimator_folder}
        names = params["settings"], params["seed"], params.get("like", params["dataset"])
        return cls(Dataset.read(data), read_split(split), method, *names)

    def scaling_rows(self, fold: int) -> Ints:
        """The training rows; or, as in the comparison paper, the test rows too."""
        train = self.split[f"{fold}/train"]
        if self.settings.get("scaling") == "all":
            return np.union1d(train, self.split[f"{fold}/test"])
        return train

    def blocks(self, fold: int) -> list[Block]:
        """The features of texts and pictures, of every row, as this fold has learned them."""
        return self.dataset.blocks([self.split[key] for key in component_keys(self.dataset, fold)])

    def features(self, fold: int) -> Floats:
        """Of every row, scaled and with text encoded as this fold's fits see them."""
        return self.dataset.standardized(self.scaling_rows(fold), self.blocks(fold))

    def stream(self, fold: int, purpose: str) -> np.random.Generator:
        place = place_of(self.split, fold)
        return repeat_stream(self.seed, self.name, place.get("repeat", 0), place["fold"], purpose)

    def memo_at(self, point: object) -> Memo:
        """The memo for one of several grid searches in a fold."""
        return lambda name, compute: self.memo(f"{point}-{name}", compute)

    def model(self, fold: int) -> Any:
        """A new estimator, seeded for this fold."""
        model = build(self.method, int(self.stream(fold, "model").integers(2**31)))
        # A run from before texts had measures gave no blocks, and its refits must not either.
        if self.dataset.measures and is_ours(model) and getattr(model, "blocks", ()) is None:
            model.set_params(blocks=self._block_numbers(fold))
        return model

    def _block_numbers(self, fold: int) -> list[int]:
        """For each feature that the estimator sees, its block, or -1 for an ordinary column."""
        widths = [self.dataset.X.shape[1], *(each.values.shape[1] for each in self.blocks(fold))]
        numbers = np.repeat(np.arange(len(widths)) - 1, widths)
        return list(map(int, np.delete(numbers, self.split.get(f"{fold}/hidden", []))))
